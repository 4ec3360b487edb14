/* serve_keeper.c - join a Screen pane, or a `cp`, to a session's keeper. */
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>

#include "core/base/fd.h"
#include "core/control/keeper_client.h"
#include "sessions/transfer/session_copy.h"
#include "tui/cli/exec_ended.h"
#include "tui/serve/serve.h"

/* Frees `json`. */
static int reply(enum frame_type type, cJSON *json, struct error *err)
{
	auto_free char *text = json_to_string(json);
	auto_buffer struct buffer out = { 0 };

	cJSON_Delete(json);
	frame_add(&out, type, text, strlen(text));
	return fd_write_all(STDOUT_FILENO, out.data, out.len) < 0 ? fail(err, errno, "reply") : 0;
}

/* Returns false at the end of either. */
static bool copy(int from, int to)
{
	char bytes[65536];
	ssize_t n = read(from, bytes, sizeof(bytes));

	return n > 0 && fd_write_all(to, bytes, n) == 0;
}

/* It can block, since only one side sends at a time. */
static int relay(int keeper, struct error *err)
{
	struct pollfd ends[] = { { STDIN_FILENO, POLLIN, 0 }, { keeper, POLLIN, 0 } };

	signal(SIGPIPE, SIG_IGN);
	if (reply(FRAME_REPLY, cJSON_CreateObject(), err) < 0)
		return -1;
	for (;;) {
		if (poll(ends, ARRAY_LEN(ends), -1) < 0)
			return fail(err, errno, "wait for input");
		if (ends[1].revents && !copy(keeper, STDOUT_FILENO)) {
			reply(FRAME_EXIT, cJSON_CreateObject(), err);
			return 0;
		}
		/* The keeper's last words are still read after either has closed. */
		if (ends[0].revents && !copy(STDIN_FILENO, keeper)) {
			shutdown(keeper, SHUT_WR);
			ends[0].fd = -1;
		}
	}
}

static int refuse(struct error *err)
{
	cJSON *error = frame_put_error(err);

	json_put_bool(error, "understood", true);
	return reply(FRAME_ERROR, error, err);
}

int serve_pane(const cJSON *request, struct error *err)
{
	auto_session struct session session = SESSION_INIT;
	auto_fd int keeper = -1;

	if (registry_find_same(json_text(request, "name") ?: "",
			       json_text(request, "session_id") ?: "", &session, err) == 0)
		keeper = keeper_client_connect(&session, err);
	return keeper < 0 ? refuse(err) : relay(keeper, err);
}

struct copy_request {
	const char *what;
	bool ended;
};

static int relay_copy(const struct session *running, const void *argument, struct error *err)
{
	const struct copy_request *request = argument;
	auto_fd int keeper = session_copy_connect(running, request->what, request->ended, err);

	return keeper < 0 ? -1 : relay(keeper, err);
}

int serve_copy(const cJSON *request, struct error *err)
{
	auto_session struct session session = SESSION_INIT;

	if (registry_find_strict(json_text(request, "session") ?: "", NULL, &session, err) < 0)
		return refuse(err);
	if (session.record.status == STATUS_QUEUED) {
		registry_fail_queued(session.record.name, err);
		return refuse(err);
	}

	struct copy_request asked = { json_text(request, "what"),
				      record_has_ended(&session.record) };

	return exec_ended_enter(&session, relay_copy, &asked, err) < 0 ? refuse(err) : 0;
}
