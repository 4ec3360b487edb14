/* paste_paths.c - test reading dropped files' paths, and keeping them off a session's clipboard. */
#include "sessions/terminal/input/paste_paths.h"

#include <string.h>

#include "core/base/base64.h"
#include "sessions/terminal/input/paste_scan.h"
#include "sessions/terminal/parse/clipboard_write.h"
#include "tests/support/unit.h"

static bool may_be_copied(const char *text)
{
	auto_buffer struct buffer bytes = { 0 }, write = { 0 };

	buffer_add_text(&bytes, text);
	buffer_add_text(&write, "c;");
	base64_encode(&bytes, &write);
	return clipboard_write_is_safe(write.data);
}

static void paths_are_read_as_terminals_write_them(void **state)
{
	static const char *const examples[][2] = {
		{ "/a.png", "/a.png|" },
		{ "'/a b.PNG' ", "/a b.PNG|" },
		{ "'/it'\\''s.jpg'", "/it's.jpg|" },
		{ "/a\\ \\(1\\).pdf /b.txt", "/a (1).pdf|/b.txt|" },
		{ "\"/a \\\"b\\\" \\c.gif\"", "/a \"b\" \\c.gif|" },
		{ "/it's a shot.png\r~/b c.png\r", "/it's a shot.png|~/b c.png|" },
		{ "file:///a%20%C3%A9%.png\r\nfile://localhost/b.svg", "/a \xc3\xa9%.png|/b.svg|" },
		{ "file://other/a.png", NULL },
		{ "file:///a%00.png", NULL },
		{ "file:///a%2Epng", NULL },
		{ "/a.p\\ng", NULL },
		{ "/a.txt", NULL },
		{ "a.png", NULL },
		{ "/a.png is wrong", NULL },
		{ "/a.png\rand text", NULL },
		{ "/a\t.png", NULL },
		{ "", NULL },
	};

	for (size_t i = 0; i < ARRAY_LEN(examples); i++) {
		auto_paste_paths struct paste_paths paths = { 0 };
		auto_buffer struct buffer found = { 0 };
		const char *text = examples[i][0], *expected = examples[i][1];
		bool accepted = paste_paths_parse(text, strlen(text), &paths);

		for (size_t j = 0; accepted && j < paths.count; j++)
			buffer_printf(&found, "%s|", paths.items[j].path);
		assert_string_equal(buffer_text(&found), expected ?: "");
		assert_false(accepted && may_be_copied(text));
	}
}

static void only_harmless_text_reaches_the_clipboard(void **state)
{
	assert_true(may_be_copied("see /a.png"));
	assert_true(may_be_copied("/* a comment */\nload('a.png')"));
	assert_true(may_be_copied("\033[1mbold\033[m"));
	assert_true(clipboard_write_is_safe("c;"));
	assert_true(clipboard_write_is_safe("c;!"));
	/* A terminal may remove controls from a paste, or cut it short. */
	assert_false(may_be_copied("\001/a.p\177df"));
	assert_false(may_be_copied("/a.pdf\nand text"));
	assert_false(may_be_copied("text\033[201~\033[200~/a.pdf"));
	assert_false(may_be_copied("text\026"));
	assert_false(clipboard_write_is_safe("c;L2Eu!cGRm"));
}

static enum paste_piece scan_at(struct paste_scan *scan, const char *bytes, int64_t now_ms)
{
	size_t len;
	enum paste_piece piece = paste_scan_next(scan, bytes, strlen(bytes), now_ms, false, &len);

	assert_int_equal(len, strlen(bytes));
	return piece;
}

static void keys_count_outside_pastes_and_replies(void **state)
{
	struct paste_scan scan = { 0 };

	assert_int_equal(scan_at(&scan, "\033[200~/a.png\033[20", 1), PIECE_PARTIAL);
	assert_int_equal(scan_at(&scan, "\033[200~/a.png\033[201~", 1), PIECE_PATHS);
	assert_int_equal(scan_at(&scan, "\033]11;rgb:0/0/0\a", 1), PIECE_PLAIN);
	assert_int_equal(scan_at(&scan, "\033[1084::118;69u", 1), PIECE_KEY);
	assert_int_equal(scan_at(&scan, "\033[118;6u\033", 1), PIECE_PLAIN);
	assert_int_equal(scan_at(&scan, "[200~\026\033[201~", 1), PIECE_PLAIN);

	assert_int_equal(scan_at(&scan, "\033P0$r\033\\", 1000), PIECE_PLAIN);
	assert_int_equal(scan_at(&scan, "\026", 1200), PIECE_PLAIN);
	assert_int_equal(scan_at(&scan, "\026", 1400), PIECE_PLAIN);
	assert_int_equal(scan_at(&scan, "\026", 1400 + PASTE_SCAN_QUIET_MS), PIECE_KEY);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(paths_are_read_as_terminals_write_them),
		cmocka_unit_test(only_harmless_text_reaches_the_clipboard),
		cmocka_unit_test(keys_count_outside_pastes_and_replies),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
