/* rename.c - the `rename` command: give a session another name. */
#include <stdio.h>

#include "tui/commands/run_operation.h"

static void print_renamed(const struct operation_args *args, struct operation_result *result)
{
	puts(result->summary);
}

static int rename_run(const struct args *args, struct error *err)
{
	auto_session struct session session = SESSION_INIT;
	struct operation_args rename = { .sessions = { &session.record, 1 },
					 .name = args->operands.items[1] };

	if (registry_find_strict(args->operands.items[0], NULL, &session, err) < 0)
		return -1;
	return run_operation(operation_rename, &rename, print_renamed, err);
}

const struct command cmd_rename = {
	.name = "rename",
	.help = "Give a session another name, whether or not it runs",
	.usage = "SESSION NAME",
	.operand = ARG_SESSION,
	.more = ARG_TEXT,
	.min_operands = 2,
	.max_operands = 2,
	.run = rename_run,
};
