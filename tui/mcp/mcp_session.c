/*
 * mcp_session.c - start the MCP server's session in a subprocess, and restart it on demand.
 *
 * A start can take minutes, as when it pulls an image, so it must not run in the server's loop. The
 * session's command only reads an input that stays empty. It is not `sleep`, which an agent might
 * kill by name while cleaning up.
 */
#include <poll.h>
#include <sys/socket.h>

#include "core/base/fd.h"
#include "core/base/message.h"
#include "core/control/keeper_client.h"
#include "tui/mcp/tools.h"

#define HOLDER PLAN_OWN_DIR "/mcp"

struct start {
	struct server *server;
	int handover, server_stderr;
};

static int amend(void *owner, struct policy *policy, struct error *err)
{
	policy_generate(policy, HOLDER, "read -r nothing\n");
	strlist_done(&policy->command);
	strlist_split(&policy->command, "/bin/sh " HOLDER, " ");
	return 0;
}

static void init_launch(struct launch *launch, const struct launch *options)
{
	static const struct launch_hooks hooks = { "mcp", .amend = amend, .pipes = { -1, -1 } };

	launch->hooks = &hooks;
	launch->foreground = true;
	launch->policy_out = options->policy_out;
	request_copy(&launch->request, &options->request);
}

int mcp_session_dry_run(const struct launch *options, struct error *err)
{
	auto_launch struct launch launch = LAUNCH_INIT;

	init_launch(&launch, options);
	return launch_dry_run(&launch, err);
}

/* In the subprocess. Sends the session's name, its foreground socket and its directory. */
static int run_start(const void *argument, cJSON *value, struct error *err)
{
	const struct start *start = argument;
	struct mcp_session *session = &start->server->session;
	auto_launch struct launch launch = LAUNCH_INIT;
	bool first = session->entry.dir < 0;

	/* Progress and warnings are printed as they happen. */
	dup2(start->server_stderr, STDERR_FILENO);
	message_collect(NULL, NULL);
	init_launch(&launch, session->options);
	launch.request.cache_fresh &= first;
	/* A restart keeps the name and the logs, unless the session has been removed. */
	launch.restarted = !first && registry_lock(&session->entry, err) == 0;
	if (launch.restarted)
		launch.session = session->entry;

	auto_fd int sock = launch_prepare(&launch, err) < 0 ? -1 : launch_start(&launch, err);

	if (sock < 0)
		return -1;
	json_put_text(value, "clone_dir", session->clone_dir = launch.request.clone_dir);
	if (first)
		json_put_text(value, "code_help",
			      execute_code_describe(start->server, &launch.policy));
	if (fd_send(start->handover, launch.session.record.name, SESSION_NAME_MAX + 1,
		    (int[]){ sock, launch.session.dir }, 2) < 0)
		return fail(err, errno, "pass the session to the server");
	return 0;
}

static int receive_session(struct mcp_session *session, struct error *err)
{
	struct session entry = SESSION_INIT;
	int fds[FD_PASS_MAX];
	size_t count;

	fd_receive(session->handover, entry.record.name, SESSION_NAME_MAX + 1, fds, &count);
	if (count != 2) {
		while (count)
			close(fds[--count]);
		return fail(err, EMFILE, "receive the session's descriptors");
	}
	session->foreground = fds[0];
	entry.dir = fds[1];
	registry_refresh(&entry);
	session_done(&session->entry);
	session->entry = entry;
	return 0;
}

static void on_started(void *owner, struct subprocess_result *result)
{
	struct server *server = owner;
	struct mcp_session *session = &server->session;

	session->error = result->error;
	if (!result->value) {
		fail_while(&session->error, "start the session");
	} else if (!result->status && receive_session(session, &session->error) == 0) {
		string_set(&session->clone_dir, json_text(result->value, "clone_dir"));
		if (!server->code_help)
			string_set(&server->code_help, json_text(result->value, "code_help"));
	}
	drop_fd(&session->handover);
	subprocess_free(take_ptr(&session->starter));
	jsonrpc_notify(server, session);
	if (!server->code_help)
		ev_break(server->loop, EVBREAK_ALL);
}

int mcp_session_start(struct server *server, struct error *err)
{
	struct mcp_session *session = &server->session;
	auto_fd int server_stderr = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
	auto_pipe int pair[2] = { -1, -1 };

	if (server_stderr < 0 ||
	    socketpair(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, pair) < 0)
		return fail(err, errno, "start the session");

	struct subprocess_options options = {
		run_start,
		&(struct start){ server, pair[1], server_stderr },
		.keep = (int[]){ pair[1], server_stderr, session->entry.dir, -1 },
		.death_signal = SIGTERM,
		.on_done = on_started,
		.owner = server,
	};

	drop_fd(&session->foreground);
	if (!(session->starter = subprocess_start(server->loop, &options, err)))
		return -1;
	session->handover = take_fd(&pair[0]);
	return 0;
}

int mcp_session_require(struct jsonrpc_call *call, struct error *err)
{
	struct mcp_session *session = &call->server->session;
	struct pollfd hangup = { .fd = session->foreground, .events = POLLRDHUP };

	if (call->deferred) {
		*err = session->error;
		return *err->text ? -1 : 1;
	}
	/* A keeper gives up the lock before it hangs up. */
	if (session->foreground >= 0 && poll(&hangup, 1, 0) <= 0 &&
	    registry_is_alive(session->entry.dir))
		return 1;
	if (!session->starter && mcp_session_start(call->server, err) < 0)
		return -1;
	jsonrpc_defer(call, session);
	return 0;
}

cJSON *mcp_session_request(const char *script)
{
	const char *words[] = { "/bin/sh", "-c", script };
	cJSON *request = keeper_client_request("exec");

	json_put(request, "command", cJSON_CreateStringArray(words, ARRAY_LEN(words)));
	return request;
}

void mcp_session_done(struct mcp_session *session)
{
	subprocess_cancel(session->starter);
	drop_fd(&session->handover);
	drop_fd(&session->foreground);
	session_done(&session->entry);
	free(session->clone_dir);
}
