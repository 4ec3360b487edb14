/* usage.c - the `usage` command: print tokens, cost and quota. */
#include "tui/commands/run_operation.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "core/base/message.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/storage/storage.h"
#include "sessions/usage/usage_report.h"
#include "sessions/usage/usage_store.h"
#include "tui/cli/text_table.h"

/* 512, 12.3k, 4.5M */
static struct label count_label(int64_t count)
{
	struct label label;
	double value = (double)count;
	const char *unit = " kMGTP";

	for (; value >= 999.95; unit++)
		value /= 1000;
	if (*unit == ' ')
		snprintf(label.text, sizeof(label.text), "%" PRId64, count);
	else
		snprintf(label.text, sizeof(label.text), "%.1f%c", value, *unit);
	return label;
}

/* `session` is the row's JSON, or NULL for the total. */
static void add_row(struct text_table *table, const char *key, const cJSON *session,
		    const struct usage *usage)
{
	const struct tokens *tokens = &usage->tokens;
	const int64_t counts[] = { tokens->input, tokens->output, tokens->cache_read,
				   tokens->cache_write };
	enum table_tone tone = session ? TONE_PLAIN : TONE_STRONG;
	auto_free char *context = xasprintf("%d%%", usage->context_percent);
	bool is_removed = json_bool(session, "removed");

	text_table_add(table, tone, key);
	text_table_add(table, tone, json_text(session, "agent"));
	for (size_t i = 0; i < ARRAY_LEN(counts); i++)
		text_table_add(table, tone, count_label(counts[i]).text);
	text_table_add(table, tone, usage_cost_label(usage).text);
	text_table_add(table, tone,
		       usage->budget_usd > 0 && !is_removed ? usage_dollars(usage->budget_usd).text
							    : NULL);
	text_table_add(table, tone, usage->has_context && !is_removed ? context : NULL);
	text_table_add(table, TONE_FAINT, is_removed ? "removed" : NULL);
}

static void print_table(const cJSON *rows, const char *by)
{
	auto_free char *title = xstrdup(by), *home = storage_user_home();
	const struct table_column columns[] = {
		{ title, .least = 12, .keeps_tail = text_equal(by, "project") },
		{ "AGENT", .spare = 3 },
		{ "INPUT", .right = true },
		{ "OUTPUT", .right = true },
		{ "CACHE READ", .spare = 1, .right = true },
		{ "CACHE WRITE", .spare = 2, .right = true },
		{ "COST", .right = true },
		{ "BUDGET", .spare = 4, .right = true },
		{ "CTX", .spare = 5, .right = true },
		{ "NOTE", .spare = 6 },
		{ 0 },
	};
	auto_text_table struct text_table table = { .columns = columns };
	struct usage total = { 0 };
	const cJSON *row;

	for (char *at = title; *at; at++)
		*at = (char)toupper(*at);
	cJSON_ArrayForEach (row, rows) {
		struct usage used = usage_from_json(row);
		auto_free char *key = path_shorten(json_text(row, "key") ?: "(none)", home);

		add_row(&table, key, row, &used);
		usage_add_row(&total, &(struct usage_row){ 0, NULL, used.tokens, used.cost_usd,
							   used.list_price, used.estimated });
	}
	add_row(&table, "total", NULL, &total);
	text_table_print(&table);
	if (total.list_price)
		puts("* the list price: a subscription is not billed by the token");
	if (total.estimated)
		puts("~ an estimate: a model without a price counts at the highest known one; add "
		     "it "
		     "to prices.json");
}

static bool has_newest_quota(const cJSON *rows, const cJSON *row)
{
	const cJSON *other;

	cJSON_ArrayForEach (other, rows)
		if (text_equal(json_text(other, "agent"), json_text(row, "agent")) &&
		    json_int(other, "quota_ms", 0) > json_int(row, "quota_ms", 0))
			return false;
	return true;
}

/* An agent's sessions share one allowance, so only its newest figures count. */
static void print_quota(const cJSON *rows)
{
	int64_t now_ms = units_now_ms();
	const cJSON *row;

	cJSON_ArrayForEach (row, rows) {
		struct usage used = usage_from_json(row);
		auto_free char *agent = text_sanitise(json_text(row, "agent") ?: "agent");

		for (size_t i = 0; i < used.quota_count && has_newest_quota(rows, row); i++) {
			const struct quota_window *window = &used.quota[i];
			int64_t length_ms = MIN(window->minutes, INT32_MAX) * 60000;

			if ((window->resets_ms ?: json_int(row, "quota_ms", 0) + length_ms) <
			    now_ms)
				continue;
			printf("%s quota: %.0f%% of the %s window", agent, window->used_percent,
			       units_age(length_ms).text);
			if (window->resets_ms)
				printf(", which resets in %s",
				       units_age(window->resets_ms - now_ms).text);
			putchar('\n');
		}
	}
}

static void print_plain(const cJSON *rows)
{
	const cJSON *row;

	cJSON_ArrayForEach (row, rows) {
		struct usage used = usage_from_json(row);
		auto_free char *key = text_sanitise(json_text(row, "key") ?: "");

		printf("%s\t%" PRId64 "\t%" PRId64 "\t%" PRId64 "\t%" PRId64 "\t%.6f\n", key,
		       used.tokens.input, used.tokens.output, used.tokens.cache_read,
		       used.tokens.cache_write, used.cost_usd);
	}
}

static int usage_run(const struct args *args, struct error *err)
{
	auto_operation_result struct operation_result result = { 0 };
	const char *since = args_text(args, "since"), *format = args_text(args, "format");
	struct operation_args query = { .kind = args_text(args, "by"),
					.wanted = args->operands.count ? args->operands.items[0]
								       : NULL };

	if (since && units_parse_since(since, &query.time_ms, err) < 0)
		return fail_while(err, "--since");
	if (operation_usage(&query, &result, err) < 0)
		return -1;

	auto_json cJSON *rows = cJSON_Parse(buffer_text(&result.output));

	if (text_equal(format, "json")) {
		json_print(rows, true);
	} else if (text_equal(format, "plain")) {
		print_plain(rows);
	} else if (cJSON_GetArraySize(rows)) {
		print_table(rows, query.kind);
		print_quota(rows);
	} else {
		message_notice("no usage is recorded%s", since ? " in that time" : "");
	}
	return run_operation_report(&result);
}

static const struct flag usage_flags[] = {
	{ .name = "by",
	  .value = ARG_CHOICE,
	  .choices = USAGE_GROUPINGS,
	  .preset = "session",
	  .help = "Print a row for each of these" },
	{ .name = "since",
	  .value = ARG_TEXT,
	  .label = "TIME",
	  .help = "Count from an age such as 7d, from today, or from a date" },
	LIST_FORMAT_FLAG("table|json|plain", "The output format; plain is tab-separated"),
	{ 0 },
};

const struct command cmd_usage = {
	.name = "usage",
	.help = "Show the tokens and cost of agents, removed sessions included",
	.usage = "[SESSION]",
	.operand = ARG_SESSION,
	.max_operands = 1,
	.flags = usage_flags,
	.run = usage_run,
};
