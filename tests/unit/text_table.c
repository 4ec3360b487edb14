/* text_table.c - test the alignment of text tables, and how they shrink to a width. */
#include "tests/support/unit.h"

#include "tui/cli/text_table.h"

static char *written(struct text_table *table, int width)
{
	char *text;
	size_t len;
	FILE *out = open_memstream(&text, &len);

	text_table_write(table, out, width, false);
	fclose(out);
	return text;
}

static char *table_at(int width)
{
	static const struct table_column columns[] = {
		{ .title = "NAME" },
		{ .title = "UNUSED" },
		{ .title = "PATH", .least = 7, .spare = 1, .keeps_tail = true },
		{ .title = "TEXT", .least = 7 },
		{ .title = "AGE", .spare = 2, .right = true },
		{ 0 },
	};
	static const char *const cells[] = {
		"first", NULL,          "/a/日本語です", "日本語のテキスト", "1s", "e\u0301", "",
		"/b",    "x\033[2J\ny", "10m",
	};
	auto_text_table struct text_table table = { .columns = columns };

	for (size_t i = 0; i < ARRAY_LEN(cells); i++)
		text_table_add(&table, TONE_PLAIN, cells[i]);
	return written(&table, width);
}

static void wide_and_combining_characters_line_up(void **state)
{
	assert_made(table_at(0), "NAME   PATH           TEXT              AGE\n"
				 "first  /a/日本語です  日本語のテキスト   1s\n"
				 "e\u0301      /b             x?[2J y           10m\n");
}

static void cells_are_cut_before_columns_go(void **state)
{
	assert_made(table_at(28), "NAME   PATH     TEXT     AGE\n"
				  "first  ..です   日本..    1s\n"
				  "e\u0301      /b       x?[2J y  10m\n");
	assert_made(table_at(20), "NAME   TEXT\n"
				  "first  日本語のテ..\n"
				  "e\u0301      x?[2J y\n");
	assert_made(table_at(10), "NAME  TEXT\n"
				  "fi..  日..\n"
				  "e\u0301     x?..\n");
}

static void an_emoji_sequence_is_two_columns_and_is_not_split(void **state)
{
	static const struct table_column columns[] = {
		{ .title = "TEXT", .least = 4 },
		{ .title = "N" },
		{ 0 },
	};
	static const char *const sequences[] = { "👍🏽", "⚠️", "👩‍💻", "🇯🇵",
						 "1️⃣" };

	for (size_t i = 0; i < ARRAY_LEN(sequences); i++) {
		const char *one = sequences[i];
		auto_free char *many = xasprintf("%s%s%s%s", one, one, one, one);
		auto_free char *expected = xasprintf("TEXT   N\n%s     1\n%s..   2\n", one, one);
		auto_text_table struct text_table table = { .columns = columns };

		text_table_add(&table, TONE_PLAIN, one);
		text_table_add(&table, TONE_PLAIN, "1");
		text_table_add(&table, TONE_PLAIN, many);
		text_table_add(&table, TONE_PLAIN, "2");
		assert_made(written(&table, 8), expected);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(wide_and_combining_characters_line_up),
		cmocka_unit_test(cells_are_cut_before_columns_go),
		cmocka_unit_test(an_emoji_sequence_is_two_columns_and_is_not_split),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
