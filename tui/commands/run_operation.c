/* run_operation.c - select sessions from a command line, run an operation, print its messages. */
#include "tui/commands/run_operation.h"

#include <stdio.h>
#include <unistd.h>

#include "core/base/message.h"
#include "core/base/text.h"

int run_operation_report(const struct operation_result *result)
{
	strlist_each (notice, &result->notices)
		message_notice("%s", notice);
	strlist_each (warning, &result->warnings)
		message_warning("%s", warning);
	for (size_t i = 0; i < result->error_count; i++)
		message_error(&result->errors[i]);
	return result->status;
}

void run_operation_print_files(const struct operation_args *args, struct operation_result *result)
{
	for (size_t i = 0; i < result->item_count; i++) {
		auto_free char *safe = text_sanitise(result->items[i].name);

		printf("  %-7s  %s\n", result->items[i].detail, safe);
	}
	puts(result->summary);
}

static const char *colour_of(const char *line, bool *in_hunk)
{
	if (skip_prefix(line, "diff ") || skip_prefix(line, "@@"))
		*in_hunk = line[0] == '@';
	if (!*in_hunk)
		return line[0] == ' ' ? NULL : "1";
	return line[0] == '@' ? "36" : line[0] == '+' ? "32" : line[0] == '-' ? "31" : NULL;
}

static void print_sanitised(char *line)
{
	for (char *piece; (piece = strsep(&line, "\t"));) {
		auto_free char *safe = text_sanitise(piece);

		printf("%s%s", safe, line ? "\t" : "");
	}
}

void run_operation_print_patch(const struct operation_args *args, struct operation_result *result)
{
	struct buffer *patch = &result->output;
	bool colours = message_uses_colour(STDOUT_FILENO), in_hunk = false;
	char *rest = patch->data;

	if (!isatty(STDOUT_FILENO)) {
		fwrite(buffer_text(patch), 1, patch->len, stdout);
		return;
	}
	for (size_t i = 0; i < patch->len; i++)
		if (!rest[i])
			rest[i] = '?';
	for (char *line; (line = strsep(&rest, "\n")) && (rest || *line);) {
		const char *colour = colours ? colour_of(line, &in_hunk) : NULL;

		if (colour)
			printf("\033[%sm", colour);
		print_sanitised(line);
		puts(colour ? "\033[m" : "");
	}
}

int run_operation(operation_fn *operation, const struct operation_args *args, result_printer *print,
		  struct error *err)
{
	auto_operation_result struct operation_result result = { 0 };
	bool failed = operation(args, &result, err) < 0;

	if (!failed && print)
		print(args, &result);

	int status = run_operation_report(&result);

	return failed ? -1 : status;
}

void run_operation_select_once(struct records *selected, struct record *record)
{
	for (size_t i = 0; i < selected->count; i++)
		if (text_equal(selected->items[i].name, record->name))
			return;
	*array_push(selected->items, selected->count) = *record;
	*record = (struct record){ 0 };
}

int run_operation_on_each(const struct args *line, const char *all, bool ended,
			  operation_fn *operation, struct operation_args args,
			  result_printer *print, struct error *err)
{
	auto_records struct records records = { 0 }, selected = { 0 };
	int unknown = 0;

	if (args_has(line, all) == (line->operands.count > 0)) {
		fail_usage(err, "%s needs either sessions or --%s", line->command->name, all);
		return fail_hint(err, "see 'agenttop %s --help'", line->command->name);
	}
	if (args_has(line, all) && registry_list(&records, err) < 0)
		return -1;
	for (size_t i = 0; i < records.count; i++)
		if (record_has_ended(&records.items[i]) == ended)
			run_operation_select_once(&selected, &records.items[i]);
	strlist_each (wanted, &line->operands) {
		auto_session struct session session = SESSION_INIT;

		if (registry_find_strict(wanted, &records, &session, err) == 0)
			run_operation_select_once(&selected, &session.record);
		else
			unknown = message_error(err);
	}
	if (!ended && !unknown && !selected.count)
		message_notice("no session is running");
	args.sessions = selected;
	return run_operation(operation, &args, print, err) ?: unknown;
}
