/* start.c - the `start` command: run ended sessions again. */
#include <stdio.h>

#include "core/base/message.h"
#include "sessions/operations/create.h"
#include "sessions/policy/request_validate.h"
#include "tui/commands/run.h"
#include "tui/commands/run_operation.h"

static int start_one(const struct args *args, struct error *err)
{
	auto_launch struct launch launch = LAUNCH_INIT;

	if (registry_find_strict(args->operands.items[0], NULL, &launch.session, err) < 0 ||
	    launch_load(&launch, err) < 0 ||
	    (args_has(args, "project") &&
	     request_move_project(&launch.request, args_text(args, "project"), err) < 0))
		return -1;
	if (record_ticket(&launch.session.record)) {
		if (create_resume(&launch, err) < 0)
			return -1;
		puts(launch.session.record.name);
		return 0;
	}
	/* A headless agent is resumed as an interactive one. */
	launch.request.tty |= launch.request.agent.headless && run_wants_tty(args);
	return run_launch(args, &launch, err);
}

static int start_detached(struct record *record)
{
	auto_operation_result struct operation_result result = { 0 };
	struct operation_args start = { .operation = "start", .sessions = { record, 1 } };

	operation_in_child(operation_run, &start, &result);
	if (result.item_count)
		puts(result.items->name);
	fflush(stdout);
	return run_operation_report(&result);
}

/* Those that had run, oldest first, and then those that were queued, in their order. */
static int compare_for_start(const void *left, const void *right)
{
	int64_t a = record_ticket(left), b = record_ticket(right);

	return a == b ? records_compare(right, left) : a < b ? -1 : 1;
}

/* One that fails does not stop the others. */
static int start_each(const struct args *args, struct error *err)
{
	auto_records struct records records = { 0 }, selected = { 0 };
	int status = 0;

	if (args_has(args, "lost") && registry_list(&records, err) < 0)
		return -1;
	if (records.count)
		qsort(records.items, records.count, sizeof(struct record), compare_for_start);
	for (size_t i = 0; i < records.count; i++)
		if (records.items[i].status == STATUS_LOST)
			run_operation_select_once(&selected, &records.items[i]);
	strlist_each (wanted, &args->operands) {
		auto_session struct session session = SESSION_INIT;

		if (registry_find_strict(wanted, &records, &session, err) == 0)
			run_operation_select_once(&selected, &session.record);
		else
			status = message_error(err);
	}
	if (!status && !selected.count)
		message_notice("no session is lost");
	for (size_t i = 0; i < selected.count; i++)
		status = start_detached(&selected.items[i]) ?: status;
	return status;
}

static int start_run(const struct args *args, struct error *err)
{
	if (args_has(args, "lost") == (args->operands.count > 0)) {
		fail_usage(err, "start needs either sessions or --lost");
		return fail_hint(err, "see 'agenttop start --help'");
	}
	if (args->operands.count == 1)
		return start_one(args, err);
	if (args_has(args, "project")) {
		fail_usage(err, "--project goes with only one session");
		return fail_hint(err, "start each of them with a command of its own");
	}
	return start_each(args, err);
}

static const struct flag start_flags[] = {
	{ .name = "detach",
	  .letter = 'd',
	  .help = "Print the name and return once it runs; several sessions always do" },
	{ .name = "lost", .help = "Start every session that is lost, as after a reboot" },
	{ .name = "project",
	  .letter = 'p',
	  .value = ARG_DIR,
	  .help = "Where the project is now, if it has moved" },
	{ 0 },
};

const struct command cmd_start = {
	.name = "start",
	.help = "Run ended sessions again, with the same policy and volumes",
	.usage = "SESSION... | --lost",
	.operand = ARG_ENDED,
	.more = ARG_ENDED,
	.max_operands = -1,
	.flags = start_flags,
	.run = start_run,
};
