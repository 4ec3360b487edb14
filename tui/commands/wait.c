/* wait.c - the `wait` command: wait for sessions to end, or to reach a state. */
#include <stdio.h>

#include "tui/commands/run_operation.h"

static void print_first(const struct operation_args *args, struct operation_result *result)
{
	if (args->any && result->item_count)
		puts(result->items->name);
}

static int wait_run(const struct args *args, struct error *err)
{
	auto_records struct records sessions = { 0 };

	strlist_each (wanted, &args->operands) {
		auto_session struct session session = SESSION_INIT;

		if (registry_find(wanted, &session, err) < 0)
			return -1;
		run_operation_select_once(&sessions, &session.record);
	}

	struct operation_args wait = { .sessions = sessions,
				       .kind = args_text(args, "for"),
				       .any = args_has(args, "any"),
				       .has_time = args_has(args, "timeout"),
				       .time_ms = args_number(args, "timeout", 0) };

	return run_operation(operation_wait, &wait, print_first, err);
}

static const struct flag wait_flags[] = {
	{ .name = "for",
	  .value = ARG_CHOICE,
	  .choices = "exit|idle|blocked|attention",
	  .preset = "exit",
	  .help = "What to wait for; idle includes done, and error with status 1" },
	{ .name = "any", .help = "Wait only for the first of the sessions, and print its name" },
	{ .name = "timeout",
	  .value = ARG_TIME,
	  .help = "Time out after this long, with status 124" },
	{ 0 },
};

const struct command cmd_wait = {
	.name = "wait",
	.help = "Wait for sessions to end and exit with their status, or wait for a state",
	.usage = "SESSION...",
	.operand = ARG_SESSION,
	.more = ARG_SESSION,
	.min_operands = 1,
	.max_operands = -1,
	.flags = wait_flags,
	.run = wait_run,
};
