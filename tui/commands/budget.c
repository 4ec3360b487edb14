/* budget.c - the `budget` command: change what a session's agent may spend. */
#include "tui/commands/run_operation.h"

#include <stdio.h>

static void print_summary(const struct operation_args *args, struct operation_result *result)
{
	puts(result->summary);
}

static int budget_run(const struct args *args, struct error *err)
{
	auto_session struct session session = SESSION_INIT;
	struct operation_args change = { .sessions = { &session.record, 1 },
					 .text = args->operands.items[1] };

	if (registry_find_strict(args->operands.items[0], NULL, &session, err) < 0)
		return -1;
	return run_operation(operation_budget, &change, print_summary, err);
}

const struct command cmd_budget = {
	.name = "budget",
	.help = "Change a session's budget, and let a paused agent go on",
	.usage = "SESSION USD|none",
	.operand = ARG_SESSION,
	.more = ARG_TEXT,
	.min_operands = 2,
	.max_operands = 2,
	.run = budget_run,
};
