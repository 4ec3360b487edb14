/* diff.c - the `diff` command. */
#include <errno.h>

#include "tui/commands/run_operation.h"

static int diff_run(const struct args *args, struct error *err)
{
	auto_session struct session session = SESSION_INIT;
	struct operation_args diff = { .sessions = { &session.record, 1 } };

	diff.kind = args_has(args, "stat") ? "stat" : args_has(args, "binary") ? "binary" : NULL;
	if (args_has(args, "unapplied"))
		diff.kind = args_has(args, "stat") ? "unapplied-stat" : "unapplied";
	diff.turn = args_text(args, "turn");
	diff.paths = args->command_line;
	diff.wanted = args->operands.items[0];
	/* The checkpoints of a session outlive it. */
	diff.sessions.count = registry_find(diff.wanted, &session, err) == 0;
	if (!diff.sessions.count && err->code != ENOENT)
		return -1;
	return run_operation(operation_diff, &diff, run_operation_print_patch, err);
}

static const struct flag diff_flags[] = {
	{ .name = "stat", .excludes = "binary", .help = "List the files, with line counts" },
	{ .name = "binary", .help = "Include binary files, for git apply" },
	{ .name = "unapplied",
	  .excludes = "binary turn",
	  .help = "Show only the work of a clone that is not yet applied" },
	{ .name = "turn",
	  .value = ARG_TURN,
	  .label = "N|last",
	  .help = "Show only what that turn changed, ignored files too" },
	{ 0 },
};

const struct command cmd_diff = {
	.name = "diff",
	.help = "Show what a session changed in its project",
	.usage = "SESSION [-- PATH...]",
	.operand = ARG_SESSION,
	.min_operands = 1,
	.max_operands = 1,
	.takes_paths = true,
	.flags = diff_flags,
	.run = diff_run,
};
