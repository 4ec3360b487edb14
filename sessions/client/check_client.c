/* check_client.c - the client's side of the keeper requests "check" and "recheck". */
#include "sessions/client/check_client.h"

#include "core/base/fd.h"
#include "core/base/text.h"
#include "core/control/keeper_client.h"

#define ITEM_PREFIX "its check "

static int read_until_exit(int sock, bool prints, struct error *err)
{
	auto_buffer struct buffer store = { 0 };
	struct frame frame;

	while (frame_receive(sock, &store, &frame, err) == 0) {
		bool is_output = frame.type == FRAME_STDOUT || frame.type == FRAME_STDERR;
		auto_json cJSON *json = is_output ? NULL : frame_json(&frame);

		if (is_output && prints &&
		    fd_write_all(frame.type == FRAME_STDOUT ? STDOUT_FILENO : STDERR_FILENO,
				 frame.payload, frame.len) < 0)
			return fail(err, errno, "print its output");
		if (frame.type == FRAME_ERROR)
			return frame_get_error(json, err);
		if (frame.type == FRAME_EXIT)
			return (int)json_int(json, "status", EXIT_FAILURE);
	}
	return -1;
}

int check_client_run(const struct session *session, bool foreground, struct error *err)
{
	auto_fd int sock = keeper_client_connect(session, err);

	if (sock < 0)
		return -1;

	cJSON *request = keeper_client_request("check");

	json_put_bool(request, "foreground", foreground);

	auto_json cJSON *reply = keeper_client_call(sock, request, KEEPER_TIMEOUT_MS, err);
	int status = reply ? read_until_exit(sock, foreground, err) : -1;

	return status < 0 ? fail_while(err, "check %s", session->record.name) : status;
}

void check_client_outdate(struct session *session)
{
	bool was_locked = session->lock >= 0;
	struct error ignored;

	if (!was_locked && registry_lock(session, &ignored) < 0) {
		cJSON_Delete(
			keeper_client_ask(session, keeper_client_request("recheck"), &ignored));
		return;
	}
	if (session->record.check) {
		session->record.check = CHECK_NONE;
		check_client_mark_failure(&session->record, false);
		record_save(session->dir, &session->record, &ignored);
	}
	if (!was_locked)
		drop_fd(&session->lock);
}

int check_client_open_log(const struct session *session, struct error *err)
{
	int dir = openat(session->dir, CHECK_DIR, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (dir >= 0 || errno != ENOENT)
		return dir < 0 ? fail(err, errno, "open the log of its check") : dir;
	fail(err, 0, "no check has run in it");
	return fail_hint(err, "'agenttop check %s' runs its sandbox.check", session->record.name);
}

uint64_t check_client_log_start(const struct record *record)
{
	return (uint64_t)json_int(json_get(record->extra, CHECK_KEY), "from", 0);
}

char *check_client_describe_failure(const struct record *record)
{
	const cJSON *run = json_get(record->extra, CHECK_KEY);

	return json_bool(run, "timed_out")
		       ? xstrdup("ran out of time")
		       : xasprintf("failed with status %d", (int)json_int(run, "status", 1));
}

void check_client_mark_failure(struct record *record, bool raised)
{
	auto_free char *how = raised ? check_client_describe_failure(record) : NULL;
	auto_free char *text = raised ? xasprintf(ITEM_PREFIX "%s", how) : NULL;

	for (size_t i = 0; !text && i < record->attention_count; i++)
		if (record->attention[i].kind == ATTENTION_NOTICE &&
		    skip_prefix(record->attention[i].text, ITEM_PREFIX))
			text = xstrdup(record->attention[i].text);
	if (text)
		(raised ? record_raise : record_clear)(record, ATTENTION_NOTICE, text);
}
