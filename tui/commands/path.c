/* path.c - the `path` command: print where a session's work tree is on the host. */
#include <stdio.h>

#include "tui/commands/run_operation.h"

static void print_path(const struct operation_args *args, struct operation_result *result)
{
	puts(result->items->name);
}

static int path_run(const struct args *args, struct error *err)
{
	auto_session struct session session = SESSION_INIT;
	struct operation_args path = { .sessions = { &session.record, 1 },
				       .force = args_has(args, "force") };

	if (registry_find(args->operands.items[0], &session, err) < 0)
		return -1;
	return run_operation(operation_path, &path, print_path, err);
}

static const struct flag path_flags[] = {
	{ .name = "force",
	  .letter = 'f',
	  .help = "Print it even if git or an editor may run what the session put there" },
	{ 0 },
};

const struct command cmd_path = {
	.name = "path",
	.help = "Print where a session's clone or project is on the host",
	.usage = "SESSION",
	.operand = ARG_SESSION,
	.min_operands = 1,
	.max_operands = 1,
	.flags = path_flags,
	.run = path_run,
};
