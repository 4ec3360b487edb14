/* base_text.c - test core/base's functions for text, units, SHA-256, paths and errors. */
#include <errno.h>
#include <string.h>

#include "tests/support/unit.h"

#include "core/base/json.h"
#include "core/base/path.h"
#include "core/base/sha256.h"
#include "core/base/text.h"
#include "core/base/units.h"

/* The first four are the examples of FIPS 180; the others lie around the end of a block. */
static void digests_match_known_vectors(void **state)
{
	static const struct {
		const char *piece;
		size_t times;
		const char *hex;
	} cases[] = {
		{ "", 1, "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855" },
		{ "abc", 1, "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad" },
		{ "abcdbcdecdefdefgefghfghighijhijkijkljklmklmnlmnomnopnopq", 1,
		  "248d6a61d20638b8e5c026930c3e6039a33ce45964ff2167f6ecedd419db06c1" },
		{ "a", 1000000,
		  "cdc76e5c9914fb9281a1c7e284d73e67f1809a48a497200e046d39ccc7112cd0" },
		{ "a", 55, "9f4390f8d30c2dd92ec9f095b65e2b9ae9b0a925a5258e241c9f1e910f734318" },
		{ "a", 63, "7d3e74a05d7db15bce4ad9ec0658ea98e3f06eeecf16b4c6fff2da457ddc2f34" },
		{ "a", 64, "ffe054fe7ae0cb6dc65c3af9b61d5209f439851db43d0ba5997337df154668eb" },
		{ "a", 119, "31eba51c313a5c08226adf18d4a359cfdfd8d2e816b13f4af952f7ea6584dcfb" },
	};

	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		auto_buffer struct buffer input = { 0 };
		char hex[SHA256_HEX_SIZE];

		for (size_t n = 0; n < cases[i].times; n++)
			buffer_add_text(&input, cases[i].piece);
		sha256_hex(input.data, input.len, hex);
		assert_string_equal(hex, cases[i].hex);
	}
}

static void every_character_survives_encoding(void **state)
{
	auto_buffer struct buffer bytes = { 0 };

	for (uint32_t c = 0, back; c <= 0x10ffff; c = c == 0xd7ff ? 0xe000 : c + 1) {
		buffer_truncate(&bytes, 0);
		text_encode(&bytes, c);
		assert_int_equal(text_decode(bytes.data, bytes.len, &back), bytes.len);
		assert_int_equal(back, c);
		assert_int_equal(text_whole_len(bytes.data, bytes.len), bytes.len);
		assert_int_equal(text_whole_len(bytes.data, bytes.len - 1), 0);
	}
}

static void bad_utf8_is_replaced_a_byte_at_a_time(void **state)
{
	static const char *const cases[] = {
		"\x80",     "\xc0\xaf", "\xe0\x80\xaf", "\xed\xa0\x80", "\xf4\x90\x80\x80",
		"\xe2\x82", "\xc3(",    "\xff"
	};

	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		uint32_t c;

		assert_int_equal(text_decode(cases[i], strlen(cases[i]), &c), 1);
		assert_int_equal(c, TEXT_REPLACEMENT);
	}
}

static void sanitising_leaves_one_harmless_line(void **state)
{
	auto_buffer struct buffer override = { 0 };

	assert_made(text_sanitise("größe 日本"), "größe 日本");
	assert_made(text_sanitise("a\033[2Jb\r\x7f"), "a?[2Jb??");
	assert_made(text_sanitise("a\tb\nc"), "a b c");
	assert_made(text_sanitise("\xc2\x9b|\x9b"), "?|\ufffd");
	text_encode(&override, 0x202e);
	assert_made(text_sanitise(override.data), "?");
}

static void words_are_quoted_only_where_needed(void **state)
{
	assert_made(text_quote("--out=a/b.c"), "--out=a/b.c");
	assert_made(text_quote(""), "''");
	assert_made(text_quote("a b"), "'a b'");
	assert_made(text_quote("$HOME"), "'$HOME'");
	assert_made(text_quote("~"), "'~'");
	assert_made(text_quote("it's"), "'it'\\''s'");
}

static void ends_of_text(void **state)
{
	assert_made(text_trim(xstrdup(" \ta b\r\n")), "a b");
	assert_made(text_trim(xstrdup("  ")), "");
	assert_string_equal(skip_prefix("prefix", "pre"), "fix");
	assert_null(skip_prefix("pr", "pre"));
	assert_true(text_ends_with("a.json", ".json"));
	assert_false(text_ends_with("son", ".json"));
	assert_true(text_equal(NULL, NULL));
	assert_false(text_equal("", NULL));
}

static void the_nearest_word_is_found(void **state)
{
	static const char *const words[] = { "list", "logs", "attach", "rm", "inspect" };
	static const char *const cases[][2] = {
		{ "lsit", "list" },   { "log", "logs" }, { "ATACH", "attach" },
		{ "ins", "inspect" }, { "x", NULL },     { "deploy", NULL },
	};

	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		struct suggest nearest = { .typed = cases[i][0] };

		for (size_t j = 0; j < ARRAY_LEN(words); j++)
			suggest_add(&nearest, words[j]);
		assert_true(text_equal(nearest.best, cases[i][1]));
	}
}

static void quantities_are_read_or_refused(void **state)
{
	static const struct {
		int (*parse)(const char *, int64_t *, struct error *);
		const char *text;
		int64_t value; /* -1: refused */
	} cases[] = {
		{ units_parse_size, "4096", 4096 },
		{ units_parse_size, "16M", 16 << 20 },
		{ units_parse_size, " 1.5 gib ", INT64_C(3) << 29 },
		{ units_parse_size, "1024G", INT64_C(1) << 40 },
		{ units_parse_size, "1.5", -1 },
		{ units_parse_size, "", -1 },
		{ units_parse_size, "M", -1 },
		{ units_parse_size, "-1", -1 },
		{ units_parse_size, "1X", -1 },
		{ units_parse_size, "99999999999999999999", -1 },
		{ units_parse_time, "90", 90000 },
		{ units_parse_time, "0.25", 250 },
		{ units_parse_time, "500ms", 500 },
		{ units_parse_time, "2m", 120000 },
		{ units_parse_time, "2h", 7200000 },
		{ units_parse_time, "0.0001", 1 },
		{ units_parse_time, "1h30m", 5400000 },
		{ units_parse_time, "1 hour 0.5s", 3600500 },
		{ units_parse_time, "1w", 604800000 },
		{ units_parse_time, "1h30", -1 },
		{ units_parse_time, "1 30m", -1 },
		{ units_parse_time, "", -1 },
		{ units_parse_time, "9999999w9999999w", -1 },
		{ units_parse_time, "1e3", -1 },
		{ units_parse_time, "nan", -1 },
		{ units_parse_count, "0", 0 },
		{ units_parse_count, "1k", -1 },
	};

	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		struct error err;
		int64_t value = -1;

		if (cases[i].parse(cases[i].text, &value, &err) < 0)
			assert_int_equal(err.status, EXIT_USAGE);
		assert_int_equal(value, cases[i].value);
	}
}

static void quantities_are_labelled(void **state)
{
	assert_string_equal(units_size(1023).text, "1023B");
	assert_string_equal(units_size(1536).text, "1.5K");
	assert_string_equal(units_size(412 << 20).text, "412M");
	assert_string_equal(units_size(UINT64_MAX).text, "15E");
	assert_string_equal(units_age(-5).text, "0s");
	assert_string_equal(units_age(59999).text, "59s");
	assert_string_equal(units_age(7200000).text, "2h");
	assert_string_equal(units_timestamp(1000000000007).text, "2001-09-09T01:46:40.007Z");
}

static void paths_are_cleaned_and_compared(void **state)
{
	assert_made(path_resolve("/a/b", "../c/./d//"), "/a/c/d");
	assert_made(path_resolve("/a", "/../../x"), "/x");
	assert_made(path_resolve("/a", ".."), "/");
	assert_made(path_join("/", "a"), "/a");
	assert_made(path_join("/a", ""), "/a");
	assert_made(path_parent("/a"), "/");
	assert_string_equal(path_within("/a/b/c", "/a"), "b/c");
	assert_string_equal(path_within("/a", "/a"), "");
	assert_string_equal(path_within("/a", "/"), "a");
	assert_null(path_within("/ab", "/a"));

	char *moved = xstrdup("/a/b");

	path_rebase(&moved, "/a", "/cd");
	path_rebase(&moved, "/c", "/e");
	assert_made(moved, "/cd/b");
}

static void a_buffer_is_a_queue(void **state)
{
	auto_buffer struct buffer queue = { 0 };
	size_t added = 0, taken = 0;

	for (size_t round = 0; round < 2000; round++) {
		for (size_t n = round * 7 % 97; n; n--)
			buffer_add_byte(&queue, (char)(added++ % 101));

		size_t len = MIN(queue.len, round * 13 % 101);

		for (size_t i = 0; i < len; i++)
			assert_int_equal(queue.data[i], taken++ % 101);
		buffer_consume(&queue, len);
		assert_int_equal(buffer_text(&queue)[queue.len], '\0');
	}
	assert_int_equal(queue.len, added - taken);
	assert_true(queue.size < added / 4);
}

static void a_list_holds_variables(void **state)
{
	auto_strlist struct strlist list = { 0 };

	strlist_split(&list, ",AB=1,,A=2=3,", ",");
	assert_string_equal(strlist_get(&list, "A"), "2=3");
	strlist_set(&list, "AB", NULL);
	strlist_set(&list, "A", "");
	strlist_add_once(&list, "A=");
	assert_made(strlist_join(&list, "|"), "A=");
	assert_null(list.items[list.count]);
}

static void a_long_error_keeps_its_cause(void **state)
{
	struct error err;

	assert_int_equal(fail(&err, EACCES, "open %s", "a.log"), -1);
	fail_while(&err, "start session");
	assert_string_equal(err.text, "start session: open a.log: Permission denied");
	fail_while(&err, "%2000s", "deep");
	assert_true(text_ends_with(err.text, "open a.log: Permission denied"));
	assert_int_equal(err.code, EACCES);
}

static void json_of_any_size_becomes_a_string(void **state)
{
	auto_json cJSON *json = cJSON_CreateArray();
	auto_free char *empty = json_to_string(json);

	for (int i = 0; i < 5000; i++)
		cJSON_AddItemToArray(json, cJSON_CreateString("item"));

	auto_free char *text = json_to_string(json);

	assert_string_equal(empty, "[]");
	assert_int_equal(strlen(text), 5000 * strlen("\"item\",") + 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(digests_match_known_vectors),
		cmocka_unit_test(every_character_survives_encoding),
		cmocka_unit_test(bad_utf8_is_replaced_a_byte_at_a_time),
		cmocka_unit_test(sanitising_leaves_one_harmless_line),
		cmocka_unit_test(words_are_quoted_only_where_needed),
		cmocka_unit_test(ends_of_text),
		cmocka_unit_test(the_nearest_word_is_found),
		cmocka_unit_test(quantities_are_read_or_refused),
		cmocka_unit_test(quantities_are_labelled),
		cmocka_unit_test(paths_are_cleaned_and_compared),
		cmocka_unit_test(a_buffer_is_a_queue),
		cmocka_unit_test(a_list_holds_variables),
		cmocka_unit_test(json_of_any_size_becomes_a_string),
		cmocka_unit_test(a_long_error_keeps_its_cause),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
