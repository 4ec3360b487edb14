/* check.c - the `check` command: run `sandbox.check` in a session now. */
#include "sessions/client/check_client.h"
#include "sessions/clone/changes.h"
#include "tui/cli/exec_ended.h"
#include "tui/commands/run_operation.h"

static int send_failure(const char *wanted, struct error *err)
{
	auto_session struct session session = SESSION_INIT;
	struct operation_args report = { .sessions = { &session.record, 1 } };

	if (registry_find_running(wanted, &session, err) < 0)
		return -1;
	return run_operation(operation_check_report, &report, run_operation_print_files, err);
}

/* Only a keeper logs a check and keeps its result. */
static int check_ended(const struct record *record, struct error *err)
{
	auto_changes struct changes changes = CHANGES_INIT;
	const struct request *request = &changes.request;
	auto_strlist struct strlist command = { 0 };

	if (registry_find_same(record->name, record->id, &changes.session, err) < 0 ||
	    changes_load(&changes, err) < 0)
		return -1;
	if (!request->check || !*request->check)
		return fail(err, 0, "check %s: it was started without sandbox.check", record->name);
	strlist_split(&command, "/bin/sh -c", " ");
	strlist_adopt(&command, xasprintf("exec </dev/null; %s", request->check));

	struct exec_options options = { command,
					.workdir = request->project_at ?: request->project };

	return exec_ended(&changes.session, &options, err);
}

static int check_run(const struct args *args, struct error *err)
{
	auto_session struct session session = SESSION_INIT;

	if (args_has(args, "report"))
		return send_failure(args->operands.items[0], err);
	if (registry_find(args->operands.items[0], &session, err) < 0)
		return -1;
	if (record_has_ended(&session.record))
		return check_ended(&session.record, err);

	int status = check_client_run(&session, true, err);

	if (status == EXIT_TIMEOUT && registry_refresh(&session) &&
	    json_bool(json_get(session.record.extra, CHECK_KEY), "timed_out")) {
		fail(err, 0, "check %s: it ran out of time", session.record.name);
		fail_hint(err, "sandbox.check_timeout sets the limit for new sessions");
		return fail_status(err, status);
	}
	return status;
}

static const struct flag check_flags[] = {
	{ .name = "report", .help = "Run nothing, and send the last failure to the agent" },
	{ 0 },
};

const struct command cmd_check = {
	.name = "check",
	.help = "Run sandbox.check in a session now",
	.usage = "SESSION",
	.operand = ARG_SESSION,
	.min_operands = 1,
	.max_operands = 1,
	.flags = check_flags,
	.run = check_run,
};
