/* fork.c - the `fork` command: continue a session's work and conversation in a new clone. */
#include <stdio.h>

#include "tui/cli/attach_session.h"
#include "tui/commands/run_operation.h"

static int fork_run(const struct args *args, struct error *err)
{
	auto_session struct session source = SESSION_INIT, made = SESSION_INIT;
	auto_operation_result struct operation_result result = { 0 };
	struct operation_args fork = { .sessions = { &source.record, 1 },
				       .name = args_text(args, "name"),
				       .to = args_text(args, "at"),
				       .text = args_text(args, "prompt") };

	if (registry_find(args->operands.items[0], &source, err) < 0 ||
	    operation_fork(&fork, &result, err) < 0)
		return -1;

	int status = run_operation_report(&result);

	if (status || args_has(args, "detach") || !isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO)) {
		puts(result.items->name);
		return status;
	}
	if (registry_find_running(result.items->name, &made, err) < 0)
		return -1;
	return attach_session(&made, false, err);
}

static const struct flag fork_flags[] = {
	{ .name = "name",
	  .letter = 'n',
	  .value = ARG_TEXT,
	  .label = "NAME",
	  .help = "Name the fork; by default SESSION-fork" },
	{ .name = "at",
	  .value = ARG_CHECKPOINT,
	  .help = "Take the files of this checkpoint, and not the present ones" },
	{ .name = "prompt",
	  .value = ARG_TEXT,
	  .help = "The next message to the agent in the fork" },
	{ .name = "detach", .letter = 'd', .help = "Print the name and return once it runs" },
	{ 0 },
};

const struct command cmd_fork = {
	.name = "fork",
	.help = "Start a new clone with a session's files and a copy of its conversation",
	.usage = "SESSION",
	.operand = ARG_SESSION,
	.min_operands = 1,
	.max_operands = 1,
	.flags = fork_flags,
	.run = fork_run,
};
