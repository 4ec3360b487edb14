/*
 * exec_ended.c - run a command in a session's work tree, though the session has ended.
 *
 * It runs in a temporary session with the same request, clone, home and private copies, so the
 * ended one keeps its record and logs. That one stays locked meanwhile, against `start` and `rm`.
 */
#include "tui/cli/exec_ended.h"

#include "core/base/text.h"
#include "core/control/control.h"
#include "core/ipc/frame.h"
#include "sessions/clone/clone.h"
#include "sessions/launch/launch.h"

/* Leaves room for the suffix of the temporary session's name. */
#define NAME_KEPT 48

/* Without the agent, whose conversation would be read and counted a second time. */
static void derive_request(struct request *request, const struct request *stored, const char *name)
{
	request_copy(request, stored);
	clone_locate(request, name);
	string_set(&request->copies_of, name);
	free(request->name);
	request->name = xasprintf("%.*s-exec-%d", NAME_KEPT, name, (int)getpid());
	/* It ends when its input does, and so also if this process dies. */
	strlist_done(&request->command);
	strlist_split(&request->command, "/bin/sh,-c,read -r nothing || true", ",");
	request->remove = true;
	request->tty = request->checkpoints = false;
	request->agent.composed = request->agent.headless = false;
	request->timeout_ms = 0;
	string_set(&request->agent.profile, NULL);
	string_set(&request->agent.prompt, NULL);
	string_set(&request->agent.auth_source, NULL);
	string_set(&request->agent.budget, NULL);
	string_set(&request->setup, NULL);
	string_set(&request->check, NULL);
	strlist_done(&request->publish);
}

static void wait_for_end(int sock)
{
	char bytes[4096];

	if (frame_send(sock, FRAME_INPUT_END, "", 0, &(struct error){ 0 }) == 0)
		while (read(sock, bytes, sizeof(bytes)) > 0)
			;
}

int exec_ended_enter(const struct session *session, exec_ended_fn *fn, const void *argument,
		     struct error *err)
{
	static const struct launch_hooks hooks = { "exec --ended", .pipes = { -1, -1 } };
	auto_launch struct launch ended = LAUNCH_INIT, launch = LAUNCH_INIT;
	const struct record *record = &session->record;

	if (!record_has_ended(record))
		return fn(session, argument, err);
	if (record_ticket(record)) {
		fail(err, 0, "session %s has not run yet", record->name);
		return fail_hint(err, "'agenttop start %s' queues it again", record->name);
	}
	if (registry_find_same(record->name, record->id, &ended.session, err) < 0 ||
	    launch_load(&ended, err) < 0)
		return -1;
	derive_request(&launch.request, &ended.request, record->name);
	launch.hooks = &hooks;
	launch.foreground = true;

	auto_fd int sock = launch_prepare(&launch, err) < 0 ? -1 : launch_start(&launch, err);

	if (sock < 0)
		return -1;

	int status = fn(&launch.session, argument, err);

	wait_for_end(sock);
	return status;
}

static int run_command(const struct session *running, const void *options, struct error *err)
{
	return attach_exec(running, options, err);
}

int exec_ended(const struct session *session, const struct exec_options *options, struct error *err)
{
	return exec_ended_enter(session, run_command, options, err);
}
