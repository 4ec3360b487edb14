/* pager.c - test the log viewer's shortcuts against reading every line of random logs. */
#include "tests/support/unit.h"

#include <locale.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "core/base/units.h"
#include "tui/dashboard/widgets/pager.h"

static struct error err;

/* Words that only the filter puts together are rare, so most lines can be skipped. */
static void add_random_text(struct buffer *text)
{
	static const char *const common[] = { "ne", "need",  " ",  "\n",
					      "\n", "eedle", "日", "\033[1m" };
	static const char *const rare[] = {
		"needle",
		"NEEDLE",
		"n\033[31meedle",
		"ne\033]0;x\aedle",
		"needl\177e",
		"nee\302\205dle",
		"_\bn_\be_\be_\bdle",
		"a\rb",
		"a\033[m\rb\r\n",
		"ПРИВЕТ",
		"日\033[m本",
		"xyyz",
		"xz",
		"tab\there",
		"a.c",
		"_\bjQ\bQ\033[mk",
		"j\rk",
	};

	if (random() % 20000 == 0)
		buffer_printf(text, "%040000d", 0);
	buffer_add_text(text, random() % 600 ? common[random() % ARRAY_LEN(common)]
					     : rare[random() % ARRAY_LEN(rare)]);
	buffer_add_text(text, random() % 4 ? "-" : "--- some filler ---");
}

static void add_random_log(struct log_lines *logs, const char *name, uint64_t size)
{
	auto_session struct session session = SESSION_INIT;

	snprintf(session.record.name, sizeof(session.record.name), "%s", name);
	assert_int_equal(registry_create(&session, false, &err), 0);

	struct log_writer *writer = log_writer_new(session.dir, size);

	for (int i = 0; i < 200; i++) {
		auto_buffer struct buffer text = { 0 };

		for (long words = 1 + random() % 800; words; words--)
			add_random_text(&text);
		log_writer_write(writer, random() % 4 == 0, text.data, text.len);
		if (i % 50 == 0)
			usleep(11000); /* so that the index has several times */
	}
	log_writer_free(writer);
	assert_int_equal(log_lines_add(logs, name, NULL, NULL, LOG_OUTPUT, &err), 0);
}

/* Two sessions, of which one has lost its start. */
static int open_logs(void **state)
{
	struct log_lines *logs = log_lines_new();

	assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
	add_random_log(logs, "whole", 16 << 20);
	add_random_log(logs, "cut", 300000);
	*state = logs;
	return 0;
}

static int close_logs(void **state)
{
	log_lines_free(*state);
	return 0;
}

static char *list_matches(struct log_lines *logs, const struct pattern *pattern, bool forwards)
{
	struct log_position pos = forwards ? (struct log_position){ 0 } : log_lines_end(logs);
	struct pager pager = { .logs = logs };
	auto_log_line struct log_line line = { 0 };
	struct buffer list = { 0 };

	for (enum pager_read read; (read = pager_read(&pager, pattern, &pos, forwards, &line));)
		if (read == READ_LINE)
			buffer_printf(&list, "%d:%zu ", log_line_part(&line), (size_t)line.start);
	return buffer_take(&list);
}

static void skipping_loses_no_match(void **state)
{
	static const char *const patterns[] = {
		"needle", "NEEDLE|a b", "привет",     "日本",  "xy*z", "tab\th",
		"a\\.c",  "[|]?needle", "(q|x)y{2}z", "xy+?z", "jqk",  "j k",
	};

	for (size_t i = 0; i < 2 * ARRAY_LEN(patterns); i++) {
		struct pattern pattern = { 0 };

		assert_int_equal(pattern_set(&pattern, patterns[i / 2], CASE_SMART, &err), 0);
		assert_true(pattern.literals.count);

		auto_free char *quick = list_matches(*state, &pattern, i % 2);

		assert_true(*quick);
		pattern.literals.count = 0;
		assert_made(list_matches(*state, &pattern, i % 2), quick);
		pattern_done(&pattern);
	}
}

static void a_pattern_that_needs_no_literal_has_none(void **state)
{
	static const char *const patterns[] = { "!a", "a|.",          "a*", "(ab)",
						"a|", "[[:alpha:]x]", "\\w" };

	for (size_t i = 0; i < ARRAY_LEN(patterns); i++) {
		struct pattern pattern = { 0 };

		assert_int_equal(pattern_set(&pattern, patterns[i], CASE_SMART, &err), 0);
		assert_int_equal(pattern.literals.count, 0);
		pattern_done(&pattern);
	}
}

static void assert_goal(struct pager *pager, enum pager_goal goal, int64_t value,
			const struct log_line *line)
{
	pager_to_goal(pager, goal, value);
	while (pager_work(pager))
		;
	assert_int_equal(log_line_part(&pager_edge(pager, false)->line), log_line_part(line));
	assert_int_equal(pager_edge(pager, false)->line.start, line->start);
}

static void each_goal_is_the_first_line_that_reaches_it(void **state)
{
	struct pager pager = { .logs = *state, .rows = 1 };
	struct log_position pos = { 0 };
	auto_log_line struct log_line line = { 0 };
	int64_t number = 1, checked = 0, time_ms = 0, counted;

	while (log_lines_step(pager.logs, &pos, true, &line)) {
		if (number > checked && (number < 3 || random() % 500 == 0))
			assert_goal(&pager, GOAL_LINE, number, &line);
		checked = number;
		if (log_lines_time(pager.logs, &line) > time_ms)
			assert_goal(&pager, GOAL_TIME, time_ms + 1, &line);
		time_ms = log_lines_time(pager.logs, &line);
		number += !line.unfinished ||
			  line.end == log_lines_window(pager.logs, log_line_part(&line)).end;
	}
	while (log_numbers_advance(&pager.numbers, pager.logs, &pos))
		;
	assert_true(log_numbers_before(&pager.numbers, pager.logs, &pos, &counted));
	assert_int_equal(counted, number - 1);
	assert_true(counted > 10000);
	pager_to_goal(&pager, GOAL_LINE, number);
	while (pager_work(&pager))
		;
	assert_int_equal(pager.state, PAGER_BEYOND);
	pager_done(&pager);
}

static void an_early_line_is_found_without_counting_the_rest(void **state)
{
	struct pager pager = { .logs = *state, .rows = 1 };
	struct log_position end = log_lines_end(pager.logs);
	int64_t counted;

	pager_to_goal(&pager, GOAL_LINE, 5);
	while (pager_work(&pager))
		;
	assert_false(log_numbers_before(&pager.numbers, pager.logs, &end, &counted));
	pager_done(&pager);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(skipping_loses_no_match),
		cmocka_unit_test(a_pattern_that_needs_no_literal_has_none),
		cmocka_unit_test(each_goal_is_the_first_line_that_reaches_it),
		cmocka_unit_test(an_early_line_is_found_without_counting_the_rest),
	};

	return cmocka_run_group_tests(tests, open_logs, close_logs);
}
