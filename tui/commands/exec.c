/* exec.c - the `exec` command: run a command in a session. */
#include "sessions/operations/create.h"
#include "sessions/policy/environment.h"
#include "tui/cli/exec_ended.h"
#include "tui/commands/run.h"

static int find_session(const char *wanted, bool ended, struct session *session, struct error *err)
{
	if ((ended ? registry_find : registry_find_running)(wanted, session, err) == 0)
		return 0;
	if (session->dir < 0 || !record_has_ended(&session->record))
		return -1;

	const char *name = session->record.name;

	return fail_hint(err,
			 "add --ended, or 'agenttop start %s' runs it again; 'agenttop logs %s' "
			 "shows its output",
			 name, name);
}

static int exec_run(const struct args *args, struct error *err)
{
	auto_session struct session session = SESSION_INIT;
	auto_strlist struct strlist env = { 0 };
	const char *wanted = args->operands.count ? args->operands.items[0] : NULL;

	args_list(args, "env", &env);
	if (create_check_env(&env, &(struct strlist){ 0 }, err) < 0 ||
	    environment_check_command(&args->command_line, err) < 0 ||
	    find_session(wanted, args_has(args, "ended"), &session, err) < 0)
		return -1;

	struct exec_options options = { args->command_line, env, args_text(args, "workdir"),
					run_wants_tty(args) };

	return exec_ended(&session, &options, err);
}

static const struct flag exec_flags[] = {
	{ .name = "env",
	  .letter = 'e',
	  .value = ARG_TEXT,
	  .label = "NAME=VALUE",
	  .repeats = true,
	  .help = "Set a variable" },
	{ .name = "workdir",
	  .letter = 'w',
	  .value = ARG_TEXT,
	  .label = "DIR",
	  .help = "Start in this directory" },
	{ .name = "ended",
	  .help = "If the session has ended, run CMD in its work tree without starting its "
		  "command" },
	{ .name = "tty", .excludes = "no-tty", .help = "Give CMD a terminal" },
	{ .name = "no-tty", .help = "Give CMD pipes" },
	{ 0 },
};

const struct command cmd_exec = {
	.name = "exec",
	.help = "Run a command, or a shell, inside a running session",
	.usage = "[SESSION] [-- CMD...]",
	.operand = ARG_RUNNING,
	.max_operands = 1,
	.takes_command = true,
	.flags = exec_flags,
	.key = 'e',
	.run = exec_run,
};
