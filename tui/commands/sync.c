/* sync.c - the `sync` command: move clones' work onto their projects. */
#include <stdio.h>

#include "core/base/message.h"
#include "tui/commands/run_operation.h"

static void print_synced(const struct operation_args *args, struct operation_result *result)
{
	for (size_t i = 0; i < result->item_count; i++)
		printf("%s: %s\n", result->items[i].name, result->items[i].detail);
	fflush(stdout);
}

static int sync_run(const struct args *args, struct error *err)
{
	auto_records struct records selected = { 0 };
	struct operation_args sync = { .resolve = args_has(args, "resolve") };
	int unknown = 0;

	strlist_each (wanted, &args->operands) {
		auto_session struct session session = SESSION_INIT;

		if (registry_find_strict(wanted, NULL, &session, err) == 0)
			run_operation_select_once(&selected, &session.record);
		else
			unknown = message_error(err);
	}
	sync.sessions = selected;
	return run_operation(operation_sync, &sync, print_synced, err) ?: unknown;
}

static const struct flag sync_flags[] = {
	{ .name = "resolve", .help = "On a conflict, ask the session's agent to resolve it" },
	{ 0 },
};

const struct command cmd_sync = {
	.name = "sync",
	.help = "Move a clone's work onto the project as it is now",
	.usage = "SESSION...",
	.operand = ARG_SESSION,
	.more = ARG_SESSION,
	.min_operands = 1,
	.max_operands = -1,
	.flags = sync_flags,
	.run = sync_run,
};
