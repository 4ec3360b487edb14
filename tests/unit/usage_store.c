/* usage_store.c - test the usage store's slots, limits and files, today's cost, and the report. */
#include <string.h>
#include <unistd.h>

#include "tests/support/scratch.h"
#include "tests/support/unit.h"

#include "sessions/usage/usage_report.h"
#include "sessions/usage/usage_store.h"
#include "sessions/usage/usage_today.h"

#define MINUTE_MS INT64_C(60000)
#define DAY_MS (1440 * MINUTE_MS)
#define STORE "storage/state/usage/"

static int enter(void **state)
{
	setenv("TZ", "NPT-5:45", 1);
	tzset();
	return scratch_enter(state) | setenv("AGENTTOP_HOME", "storage", 1);
}

static void add(struct usage_history *history, int64_t time_ms, const char *model, int64_t now_ms)
{
	usage_history_add(
		history,
		(struct usage_row){ time_ms, (char *)model, { 1, 2, 3, 4 }, .cost_usd = 0.25 },
		now_ms);
}

/* `calls` calls of the model `name` now, and one of "old" ten days ago. */
static void save(int number, const char *name, const char *project, int calls)
{
	auto_usage_history struct usage_history history = { .id = xasprintf("%012d", number),
							    .name = xstrdup(name) };
	int64_t now_ms = units_now_ms();
	struct error err;

	string_set(&history.project, project);
	add(&history, now_ms - 10 * DAY_MS, "old", now_ms);
	while (calls--)
		add(&history, now_ms, name, now_ms);
	assert_int_equal(usage_store_save(&history, &err), 0);
}

static char *report(const char *by, const char *wanted, int64_t since_ms)
{
	auto_strlist struct strlist warnings = { 0 };
	auto_buffer struct buffer text = { 0 };
	struct error err;
	auto_json cJSON *rows =
		usage_report(&(struct usage_query){ by, wanted, since_ms }, &warnings, &err);
	const cJSON *row;

	cJSON_ArrayForEach (row, rows)
		buffer_printf(&text, "%s=%g ", json_text(row, "key") ?: "null",
			      usage_from_json(row).cost_usd);
	buffer_printf(&text, "%s", !rows ? "failed" : warnings.count ? "warned" : "ok");
	return buffer_take(&text);
}

static void merging_keeps_each_days_sum_and_few_rows(void **state)
{
	auto_usage_history struct usage_history history = { 0 };
	int64_t start_ms = units_midnight_ms(units_now_ms()), end_ms = start_ms + 6 * DAY_MS;

	for (int64_t now_ms = start_ms; now_ms < end_ms; now_ms += 2 * MINUTE_MS)
		add(&history, now_ms, "m", now_ms);
	assert_in_range(history.row_count, 6, 120 + 192 + 6);
	for (int day = 0; day < 6; day++) {
		struct usage total = usage_history_total(&history, start_ms + day * DAY_MS);

		assert_int_equal(total.tokens.cache_write, (6 - day) * 720 * 4);
		assert_true(total.cost_usd == (6 - day) * 720 * 0.25);
	}
	assert_int_equal(usage_history_total(&history, end_ms - 10 * MINUTE_MS).tokens.input, 5);
}

static void a_session_cannot_grow_its_history_without_limit(void **state)
{
	auto_usage_history struct usage_history history = { 0 };
	int64_t now_ms = units_now_ms();

	for (int i = 0; i < 2200; i++) {
		auto_free char *model = xasprintf("%d%0999d", i, 0);

		add(&history, now_ms - i * DAY_MS, model, now_ms);
	}
	assert_in_range(history.row_count, 1, 2048);
	assert_int_equal(usage_history_total(&history, 0).tokens.input, 2200);
	assert_string_equal(history.rows[0].model, "other");
	assert_int_equal(strlen(history.rows[history.row_count - 1].model), 200);
	for (int i = 0; i < 2; i++)
		usage_history_add(&history,
				  (struct usage_row){ now_ms, .tokens = { INT64_MAX, -5, 0, 0 } },
				  now_ms);
	assert_int_equal(usage_history_total(&history, 0).tokens.input, 999999999999999);
	assert_int_equal(usage_history_total(&history, 0).tokens.output, 4400);
}

static void the_report_groups_and_selects_removed_sessions(void **state)
{
	int64_t now_ms = units_now_ms();
	auto_free char *days =
		xasprintf("%s=0.75 %s=1.75 ok", units_date(now_ms - 10 * DAY_MS).text,
			  units_date(now_ms).text);

	assert_made(report("session", NULL, 0), "ok");
	save(1, "api", "/a", 1);
	save(2, "api", "/a", 2);
	save(3, "docs", NULL, 4);
	assert_made(report("session", NULL, 0), "docs=1.25 api=0.75 api=0.5 ok");
	assert_made(report("project", NULL, 0), "null=1.25 /a=1.25 ok");
	assert_made(report("model", NULL, 0), "docs=1 api=0.75 old=0.75 ok");
	assert_made(report("day", NULL, 0), days);
	assert_made(report("model", "api", now_ms - DAY_MS), "api=0.75 ok");
	assert_made(report("session", "000000000002", 0), "api=0.75 ok");
	assert_made(report("session", NULL, now_ms + DAY_MS), "ok");
	assert_made(report("session", "absent", 0), "failed");
	assert_made(report("week", NULL, 0), "failed");
	scratch_run("sed -i 's/\"version\":1/\"version\":2/' " STORE "*3.json");
	assert_made(report("session", NULL, 0), "api=0.75 api=0.5 warned");
}

static void todays_cost_follows_each_change_and_reads_no_history(void **state)
{
	struct usage_today cache = { 0 };

	assert_true(usage_today(&cache) == 0);
	for (int i = 1; i <= 500; i++) {
		save(i, "api", NULL, 1);
		assert_true(usage_today(&cache) == i * 0.25);
	}
	save(1, "api", NULL, 5);
	scratch_run("rm " STORE "*.json");
	assert_true(usage_today(&cache) == 126);
}

static void the_first_call_of_a_day_removes_what_has_expired(void **state)
{
	save(1, "expired", NULL, 1);
	save(2, "kept", NULL, 1);
	scratch_run("cd " STORE " && mv days/* days/2001-01-01 && "
		    "touch -d '401 days ago' *1.json && touch -d '399 days ago' *2.json");
	save(3, "new", NULL, 1);
	assert_made(report("session", NULL, 0), "kept=0.5 new=0.5 ok");
	assert_int_equal(access(STORE "days/2001-01-01", F_OK), -1);
}

static void a_start_is_an_age_a_date_or_a_time(void **state)
{
	static const char *const cases[][2] = {
		{ "2025-03-31", "2025-03-30T18:15:00.000Z" },
		{ "2025-03-31 14:00", "2025-03-31T08:15:00.000Z" },
		{ "2025-03-31T14:00:07.25Z", "2025-03-31T14:00:07.250Z" },
		{ "2025-03-31T14:00:07-02:00", "2025-03-31T16:00:07.000Z" },
	};
	struct error err;
	int64_t ms;

	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		assert_int_equal(units_parse_since(cases[i][0], &ms, &err), 0);
		assert_string_equal(units_timestamp(ms).text, cases[i][1]);
	}
	assert_int_equal(units_parse_since("7d", &ms, &err), 0);
	assert_in_range(units_now_ms() - ms, 7 * DAY_MS, 7 * DAY_MS + MINUTE_MS);
	split_each (text, "00:00 23:59:59.5", " ") {
		assert_int_equal(units_parse_since(text, &ms, &err), 0);
		assert_in_range(units_now_ms() - ms, 0, DAY_MS + 60 * MINUTE_MS);
	}
	split_each (text, "soon 25:00 -1h 2025-13-01 2025-03-31T 2025-03-31T14:00x 31.3.2025", " ")
		assert_int_equal(units_parse_since(text, &ms, &err), -1);
}

#define TEST(name) cmocka_unit_test_setup(name, enter)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(merging_keeps_each_days_sum_and_few_rows),
		TEST(a_session_cannot_grow_its_history_without_limit),
		TEST(the_report_groups_and_selects_removed_sessions),
		TEST(todays_cost_follows_each_change_and_reads_no_history),
		TEST(the_first_call_of_a_day_removes_what_has_expired),
		TEST(a_start_is_an_age_a_date_or_a_time),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
