/* unified_diff.c - test the parser of patches, the marks of changed words, and a review's edits. */
#include "tests/support/unit.h"

#include "core/base/text.h"
#include "sessions/review/review.h"
#include "sessions/review/unified_diff.h"
#include "tui/dashboard/widgets/word_diff.h"

#define HEADING "diff --git a/f b/f\nindex 11..22 100644\n--- a/f\n+++ b/f\n"

static struct error err;

static void parse(struct unified_diff *diff, const char *text)
{
	struct buffer patch = { 0 };

	buffer_add_text(&patch, text);
	unified_diff_parse(diff, &patch);
}

static void paths_are_unquoted(void **state)
{
	static const char *const cases[][3] = {
		{ "diff --git a/a b/c b/a b/c\n", "a b/c" },
		{ "diff --git \"a/\\346\\227\\245\\t\\\"\" \"b/\\346\\227\\245\\t\\\"\"\n",
		  "日\t\"" },
		{ "diff --git a/x \"b/y\\n\"\nrename from x\nrename to \"y\\n\"\n", "y\n", "x" },
		{ "diff -u old new\n", "diff -u old new" },
		{ "diff --git \"a/\\", "diff --git \"a/\\" },
	};

	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		auto_unified_diff struct unified_diff diff = { 0 };

		parse(&diff, cases[i][0]);
		assert_string_equal(diff.files[0].path, cases[i][1]);
		assert_true(text_equal(diff.files[0].old_path, cases[i][2]));
	}
}

static void lines_are_numbered_and_content_is_no_heading(void **state)
{
	static const int expected[][3] = {
		{ DIFF_FILE },         { DIFF_HUNK },   { DIFF_CONTEXT, 9, 19 },
		{ DIFF_REMOVED, 10 },  { DIFF_DETAIL }, { DIFF_ADDED, 0, 20 },
		{ DIFF_ADDED, 0, 21 },
	};
	auto_unified_diff struct unified_diff diff = { 0 };

	parse(&diff,
	      HEADING "@@ -9,2 +19,3 @@ a + 1\n @@ x\n--- a/g\n\\ No newline\n+\033[8m\n+-- a/h");
	assert_int_equal(diff.line_count, ARRAY_LEN(expected));
	for (size_t i = 0; i < ARRAY_LEN(expected); i++) {
		assert_int_equal(diff.lines[i].kind, expected[i][0]);
		assert_int_equal(diff.lines[i].old, expected[i][1]);
		assert_int_equal(diff.lines[i].new, expected[i][2]);
	}
	assert_string_equal(diff.lines[5].text, "+?[8m");
	assert_int_equal(diff.lines[3].partner, 6);
	assert_int_equal(diff.lines[5].partner, -1);

	auto_free char *hunk = unified_diff_name_hunk(&diff, diff.files, 0);
	auto_free char *all = unified_diff_name_hunk(&diff, diff.files, -1);

	assert_string_equal(hunk, "11..22 -9,2 +19,3 f");
	assert_string_equal(all, "11..22 all f");
}

static void a_version_follows_the_new_side_only(void **state)
{
	static const struct {
		const char *patch;
		bool same;
	} cases[] = {
		{ "diff --git a/f b/f\nindex 33..22 100644\n", true },
		{ "diff --git a/f b/f\nnew file mode 100644\nindex 00..22\n", true },
		{ "diff --git a/f b/f\nindex 11..33 100644\n", false },
		{ "diff --git a/f b/f\nold mode 100644\nnew mode 100755\nindex 11..22\n", false },
		{ "diff --git a/g b/g\nindex 11..22 100644\n", false },
	};
	auto_unified_diff struct unified_diff diff = { 0 };

	parse(&diff, HEADING);

	auto_free char *first = unified_diff_version(&diff);

	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		parse(&diff, cases[i].patch);

		auto_free char *version = unified_diff_version(&diff);

		assert_int_equal(text_equal(version, first), cases[i].same);
	}
}

static char *bracket(const char *old, const char *new, bool of_new)
{
	struct highlight spans[WORD_DIFF_MAX];
	const char *text = of_new ? new : old;
	size_t count = word_diff(old, new, of_new, spans), at = 0;
	struct buffer out = { 0 };

	for (size_t i = 0; i < count; at = spans[i++].end)
		buffer_printf(&out, "%.*s[%.*s]", (int)(spans[i].start - at), text + at,
			      (int)(spans[i].end - spans[i].start), text + spans[i].start);
	buffer_add_text(&out, text + at);
	return buffer_take(&out);
}

static void changed_words_are_marked(void **state)
{
	static const char *const cases[][4] = {
		{ "if len(a) > max:", "if width(a) >= max:", "if [len](a) > max:",
		  "if [width](a) >[=] max:" },
		{ "say it now please", "say so then please", "say [it now] please",
		  "say [so then] please" },
		{ "日本語の文", "日本人の文", "日本[語]の文", "日本[人]の文" },
		{ "x = 1", "x = 1 ", "x = 1", "x = 1[ ]" },
		{ "nothing alike", "quite different", "nothing alike", "quite different" },
		{ "", "new", "", "new" },
	};

	for (size_t i = 0; i < ARRAY_LEN(cases) * 2; i++) {
		auto_free char *marked = bracket(cases[i / 2][0], cases[i / 2][1], i % 2);

		assert_string_equal(marked, cases[i / 2][2 + i % 2]);
	}
}

static int comment(cJSON *review, int id, const char *members)
{
	auto_free char *text = xasprintf("{\"comment\": {\"id\": \"%d\", %s}}", id, members);
	auto_json cJSON *edit = cJSON_Parse(text);

	return review_edit(review, edit, &err);
}

static void comments_become_one_prompt_without_keys(void **state)
{
	auto_json cJSON *review = cJSON_CreateObject();

	comment(review, 1, "\"path\": \"b\", \"text\": \"first\"");
	comment(review, 2, "\"path\": \"c\", \"text\": \"gone\"");
	comment(review, 3,
		"\"path\": \"a\\r\", \"line\": 7, \"removed\": true, \"text\": \"why?\", "
		"\"quote\": \"\\tx\\ry\\u0003\"");
	comment(review, 1, "\"path\": \"b\", \"text\": \"edited\"");
	comment(review, 2, "\"path\": \"c\"");

	auto_free char *message = review_message(review);

	assert_string_equal(message, "I reviewed your changes. Please address these comments:\n\n"
				     "a:7 (a line that you removed)\n> x?y?\nwhy?\n\nb\nedited");
}

static void comments_have_limits(void **state)
{
	auto_json cJSON *review = cJSON_CreateObject();
	auto_free char *most = xasprintf("\"path\": \"a\", \"text\": \"%*s\"", REVIEW_TEXT_MAX, "");
	auto_free char *more =
		xasprintf("\"path\": \"a\", \"text\": \"%*sx\"", REVIEW_TEXT_MAX, "");

	assert_int_equal(comment(review, 0, more), -1);
	assert_int_equal(comment(review, 0, "\"text\": \"no file\""), -1);
	for (int i = 0; i < REVIEW_COMMENTS_MAX; i++)
		assert_int_equal(comment(review, i, most), 0);
	assert_int_equal(comment(review, REVIEW_COMMENTS_MAX, most), -1);
	assert_int_equal(comment(review, 0, most), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(paths_are_unquoted),
		cmocka_unit_test(lines_are_numbered_and_content_is_no_heading),
		cmocka_unit_test(a_version_follows_the_new_side_only),
		cmocka_unit_test(changed_words_are_marked),
		cmocka_unit_test(comments_become_one_prompt_without_keys),
		cmocka_unit_test(comments_have_limits),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
