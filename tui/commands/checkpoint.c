/* checkpoint.c - the `checkpoint list`, `checkpoint save`, `undo` and `redo` commands. */
#include <inttypes.h>
#include <stdio.h>

#include "core/base/message.h"
#include "core/base/text.h"
#include "tui/cli/text_table.h"
#include "tui/commands/run_operation.h"

static const char *wanted_session(const struct args *args)
{
	return args->operands.count ? args->operands.items[0] : NULL;
}

static char *describe(const cJSON *entry)
{
	const cJSON *changes = json_get(entry, "changes");
	int64_t files = json_int(changes, "files", 0);
	struct buffer text = { 0 };

	if (cJSON_IsObject(changes))
		buffer_printf(&text, "%" PRId64 " file%s +%" PRId64 " -%" PRId64, files,
			      files == 1 ? "" : "s", json_int(changes, "added", 0),
			      json_int(changes, "removed", 0));
	buffer_add_text(&text, json_text(entry, "message") ?: "");
	if (json_bool(entry, "undone"))
		buffer_add_text(&text, text_equal(json_text(entry, "cause"), "undo") ? " (redone)"
										     : " (undone)");
	return buffer_take(&text);
}

static void add_number(struct text_table *table, int64_t number)
{
	auto_free char *text = number > 0 ? xasprintf("%" PRId64, number) : NULL;

	text_table_add(table, TONE_PLAIN, text);
}

static void print_list(const struct operation_args *args, struct operation_result *result)
{
	static const struct table_column columns[] = {
		{ .title = "ID" },
		{ .title = "TIME" },
		{ .title = "CAUSE" },
		{ .title = "SESSION", .least = 8 },
		{ .title = "TURN", .right = true },
		{ .title = "FILES", .right = true, .spare = 2 },
		{ .title = "SKIPPED", .right = true, .spare = 1 },
		{ .title = "WHAT", .least = 12 },
		{ 0 },
	};
	auto_json cJSON *list = cJSON_Parse(buffer_text(&result->output));
	auto_text_table struct text_table table = { .columns = columns };
	const cJSON *entry;

	if (text_equal(args->kind, "json")) {
		json_print(list, true);
		return;
	}
	cJSON_ArrayForEach (entry, list) {
		auto_free char *what = describe(entry);

		if (text_equal(args->kind, "plain"))
			puts(json_text(entry, "id"));
		text_table_add(&table, TONE_STRONG, json_text(entry, "id"));
		text_table_add(&table, TONE_PLAIN, json_text(entry, "time"));
		text_table_add(&table, TONE_PLAIN, json_text(entry, "cause"));
		text_table_add(&table, TONE_PLAIN, json_text(entry, "session"));
		add_number(&table, json_int(entry, "turn", 0));
		add_number(&table, json_int(entry, "files", 0));
		add_number(&table, cJSON_GetArraySize(json_get(entry, "skipped")));
		text_table_add(&table, json_bool(entry, "undone") ? TONE_FAINT : TONE_PLAIN,
			       text_trim(what));
	}
	if (text_equal(args->kind, "table") && table.count)
		text_table_print(&table);
	else if (text_equal(args->kind, "table"))
		message_notice(
			"there are no checkpoints yet; 'agenttop checkpoint save' takes one");
}

static int list_run(const struct args *args, struct error *err)
{
	struct operation_args list = { .wanted = wanted_session(args),
				       .kind = args_text(args, "format") };

	return run_operation(operation_checkpoint_list, &list, print_list, err);
}

static void print_id(const struct operation_args *args, struct operation_result *result)
{
	puts(result->items[0].name);
}

static int save_run(const struct args *args, struct error *err)
{
	struct operation_args save = { .wanted = wanted_session(args),
				       .text = args_text(args, "message") };

	return run_operation(operation_checkpoint_save, &save, print_id, err);
}

static int undo_command(const struct args *args, struct error *err)
{
	struct operation_args undo = { .wanted = wanted_session(args),
				       .to = args_text(args, "to"),
				       .dry_run = args_has(args, "dry-run"),
				       .paths = args->command_line };

	return run_operation(operation_undo, &undo, run_operation_print_files, err);
}

static int redo_command(const struct args *args, struct error *err)
{
	struct operation_args redo = { .wanted = wanted_session(args),
				       .dry_run = args_has(args, "dry-run") };

	return run_operation(operation_redo, &redo, run_operation_print_files, err);
}

static const struct flag list_flags[] = {
	LIST_FORMAT_FLAG("table|json|plain", "A table, a JSON array, or one id per line"),
	{ 0 },
};

const struct command cmd_checkpoint_list = {
	.name = "checkpoint list",
	.help = "List the checkpoints of a session's work tree, or of this project",
	.usage = "[SESSION]",
	.operand = ARG_SESSION,
	.max_operands = 1,
	.is_default = true,
	.flags = list_flags,
	.run = list_run,
};

static const struct flag save_flags[] = {
	{ .name = "message", .letter = 'm', .value = ARG_TEXT, .help = "A note to list with it" },
	{ 0 },
};

const struct command cmd_checkpoint_save = {
	.name = "checkpoint save",
	.help = "Take a checkpoint now, and print its id",
	.usage = "[SESSION]",
	.operand = ARG_SESSION,
	.max_operands = 1,
	.flags = save_flags,
	.run = save_run,
};

/* `redo` has all but the first. */
static const struct flag undo_flags[] = {
	{ .name = "to", .value = ARG_CHECKPOINT, .help = "Return every file to this checkpoint" },
	{ .name = "dry-run", .help = "List the files, and change nothing" },
	{ 0 },
};

const struct command cmd_undo = {
	.name = "undo",
	.help = "Reverse a session's last turn, or this project's last turn or apply",
	.usage = "[SESSION] [-- PATH...]",
	.operand = ARG_SESSION,
	.max_operands = 1,
	.takes_paths = true,
	.flags = undo_flags,
	.run = undo_command,
};

const struct command cmd_redo = {
	.name = "redo",
	.help = "Reverse the last undo",
	.usage = "[SESSION]",
	.operand = ARG_SESSION,
	.max_operands = 1,
	.flags = undo_flags + 1,
	.run = redo_command,
};
