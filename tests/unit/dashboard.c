/*
 * dashboard.c - test the dashboard's log lines, key bindings, colours and themes, without a
 * terminal.
 */
#include "tests/support/unit.h"

#include <stdio.h>
#include <string.h>

#include "core/base/fd.h"
#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "sessions/terminal/style.h"
#include "tui/cli/command_table.h"
#include "tui/dashboard/term/keymap.h"
#include "tui/dashboard/term/theme.h"
#include "tui/model/log_lines.h"

static struct error err;

/* Short lines, empty ones, and some that are several breaks long, in pieces of any size. */
static void write_random_log(const char *name, uint64_t size, struct buffer written[2])
{
	auto_session struct session session = SESSION_INIT;

	snprintf(session.record.name, sizeof(session.record.name), "%s", name);
	assert_int_equal(registry_create(&session, false, &err), 0);

	struct log_writer *writer = log_writer_new(session.dir, size);

	for (int i = 0; i < 300; i++) {
		int stream = (int)(random() % 2);
		size_t len = 1 + random() % (random() % 20 ? 60 : 30000);
		char *bytes = buffer_reserve(&written[stream], len);

		for (size_t at = 0; at < len; at++)
			bytes[at] = len < 100 && random() % 16 == 0 ? '\n' : 'a' + random() % 26;
		log_writer_write(writer, stream, bytes, len);
		buffer_commit(&written[stream], len);
	}
	log_writer_free(writer);
}

static void walk(struct log_lines *logs, bool forwards, const struct buffer written[2],
		 struct strlist *lines)
{
	struct log_position pos = forwards ? (struct log_position){ 0 } : log_lines_end(logs);
	struct log_line line = { 0 };

	while (log_lines_step(logs, &pos, forwards, &line)) {
		const char *bytes = written[line.stream].data;

		assert_int_equal(line.plain.len,
				 line.end - line.start - (bytes[line.end - 1] == '\n'));
		assert_true(!memcmp(buffer_text(&line.plain), bytes + line.start, line.plain.len));
		strlist_adopt(lines, xasprintf("%d %zu %zu %d", line.stream, (size_t)line.start,
					       (size_t)line.end, line.after_gap));
	}
	log_line_done(&line);
}

static void a_log_has_the_same_lines_in_both_directions(void **state)
{
	for (unsigned seed = 0; seed < 12; seed++) {
		auto_free char *name = xasprintf("log-%u", seed);
		auto_strlist struct strlist forwards = { 0 };
		auto_strlist struct strlist backwards = { 0 };
		struct buffer written[2] = { 0 };
		struct log_lines *logs = log_lines_new();

		srandom(seed);
		write_random_log(name, seed % 2 ? 50000 : 16 << 20, written);
		assert_int_equal(log_lines_add(logs, name, NULL, NULL, LOG_OUTPUT, &err), 0);
		walk(logs, true, written, &forwards);
		walk(logs, false, written, &backwards);
		assert_true(forwards.count > 4);
		assert_int_equal(forwards.count, backwards.count);
		for (size_t i = 0; forwards.count == backwards.count && i < forwards.count; i++)
			assert_string_equal(forwards.items[i],
					    backwards.items[forwards.count - 1 - i]);
		log_lines_free(logs);
		buffer_done(&written[0]);
		buffer_done(&written[1]);
	}
}

static void every_action_has_help_a_key_of_its_own_and_a_line_in_the_docs(void **state)
{
	auto_free char *path = path_join(getenv("SOURCE_DIR"), "docs/keys.md");
	auto_buffer struct buffer docs = { 0 };
	struct keymap keymap;

	keymap_init(&keymap);
	assert_int_equal(file_read(AT_FDCWD, path, 1 << 20, &docs, &err), 0);
	for (int action = ACTION_NONE + 1; action < ACTIONS; action++) {
		unsigned scope = SCOPE_BIT(bindings[action].scope);
		auto_free char *row =
			xasprintf("`%s` | %s |", bindings[action].name, bindings[action].help);

		assert_true(keymap.keys[action][0]);
		for (int i = 0; i < KEYS_PER_ACTION && keymap.keys[action][i]; i++) {
			int key = keymap.keys[action][i];

			assert_int_equal(keymap_find(&keymap, scope, key), action);
			assert_int_equal(input_parse(input_name(key).text), key);
		}
		if (!strstr(docs.data, row))
			fail_msg("docs/keys.md lacks: %s", row);
	}
	for (const struct command *const *at = commands; *at; at++)
		if ((*at)->key && !keymap_find(&keymap, ~0U, (*at)->key))
			fail_msg("the key of %s does nothing", (*at)->name);
}

static void a_bad_binding_changes_nothing(void **state)
{
	struct keymap keymap;

	keymap_init(&keymap);
	assert_int_equal(keymap_rebind(&keymap, "stop=X Hyper-Q", &err), -1);
	assert_string_equal(err.text, "ui.keys.stop: 'Hyper-Q' is not a key");
	assert_int_equal(keymap_rebind(&keymap, "stop=a b c d e", &err), -1);
	assert_int_equal(keymap_find(&keymap, SCOPE_BIT(SCOPE_SESSION), 'x'), ACTION_STOP);
	assert_int_equal(keymap_rebind(&keymap, "stop=", &err), 0);
	assert_int_equal(keymap_find(&keymap, SCOPE_BIT(SCOPE_SESSION), 'x'), ACTION_NONE);
}

static void colours_are_reduced_to_what_a_terminal_has(void **state)
{
	static const int cases[][3] = {
		{ COLOUR_DEFAULT, 256, -1 },
		{ COLOUR_BASIC | 1, 0, -1 },
		{ COLOUR_BASIC | 9, 8, 1 },
		{ COLOUR_BASIC | 9, 16, 9 },
		{ COLOUR_BASIC | 1, PALETTE_DIRECT, 1 },
		{ COLOUR_INDEXED | 196, PALETTE_DIRECT, 0xff0000 },
		{ COLOUR_INDEXED | 114, 8, 2 },
		{ COLOUR_RGB | 0x5fafff, 256, 75 },
		{ COLOUR_RGB | 0x1c1c1c, 256, 234 },
		{ COLOUR_RGB | 0x000002, PALETTE_DIRECT, 0x000102 },
	};

	for (size_t i = 0; i < ARRAY_LEN(cases); i++)
		assert_int_equal(palette_number(cases[i][0], cases[i][1]), cases[i][2]);
}

static void no_built_in_theme_hides_text_on_any_terminal(void **state)
{
	static const int depths[] = { 8, 256, PALETTE_DIRECT };
	static const enum role backgrounds[] = { ROLE_TEXT, ROLE_BAR, ROLE_SELECTED };
	auto_strlist struct strlist names = { 0 };
	struct theme theme;

	theme_names(&names);
	assert_int_equal(names.count, 5);
	strlist_each (name, &names) {
		assert_int_equal(theme_load(name, &theme, &err), 0);
		for (int i = 0; i < ROLES * 9; i++) {
			uint64_t background = theme_layer(theme.styles[ROLE_TEXT],
							  theme.styles[backgrounds[i % 3]]);
			uint64_t style = theme_layer(background,
						     i / 9 == ROLE_TEXT ? 0 : theme.styles[i / 9]);
			int fg = palette_number(style_fg(style), depths[i / 3 % 3]);

			if (fg >= 0 && fg == palette_number(style_bg(style), depths[i / 3 % 3]))
				fail_msg("%s hides role %d with %d colours", name, i / 9,
					 depths[i / 3 % 3]);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_log_has_the_same_lines_in_both_directions),
		cmocka_unit_test(every_action_has_help_a_key_of_its_own_and_a_line_in_the_docs),
		cmocka_unit_test(a_bad_binding_changes_nothing),
		cmocka_unit_test(colours_are_reduced_to_what_a_terminal_has),
		cmocka_unit_test(no_built_in_theme_hides_text_on_any_terminal),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
