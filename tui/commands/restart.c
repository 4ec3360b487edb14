/* restart.c - the `restart` command: stop sessions and start them again. */
#include <stdio.h>

#include "core/base/message.h"
#include "tui/commands/run_operation.h"

static void print_restarted(const struct operation_args *args, struct operation_result *result)
{
	for (size_t i = 0; i < result->item_count; i++)
		printf("%s: restarted\n", result->items[i].name);
}

static int restart_run(const struct args *args, struct error *err)
{
	auto_records struct records records = { 0 }, selected = { 0 };
	int unknown = 0;

	strlist_each (wanted, &args->operands) {
		auto_session struct session session = SESSION_INIT;

		if (registry_find_strict(wanted, &records, &session, err) == 0)
			run_operation_select_once(&selected, &session.record);
		else
			unknown = message_error(err);
	}

	struct operation_args restart = { .sessions = selected };

	return run_operation(operation_restart, &restart, print_restarted, err) ?: unknown;
}

const struct command cmd_restart = {
	.name = "restart",
	.help = "Stop sessions and start them again, with their published ports",
	.usage = "SESSION...",
	.operand = ARG_SESSION,
	.more = ARG_SESSION,
	.min_operands = 1,
	.max_operands = -1,
	.run = restart_run,
};
