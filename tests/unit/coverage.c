/*
 * Every row of the command and settings tables is used by an end-to-end test.
 *
 * This only reads the tests, less their comments and titles. That a test which uses a row would
 * notice its failing is for the test's author to see to.
 */
#include "tests/support/unit.h"

#include <ctype.h>
#include <fcntl.h>
#include <glob.h>
#include <string.h>

#include "core/base/file.h"
#include "core/base/text.h"
#include "core/settings/table.h"
#include "tui/commands/table.h"

/* It would count for every row, and shows of none that it works. */
#define COMPLETION_TESTS "completion"

/* The lines of one test, or of what stands between two. */
struct passage {
	char *text;
	const char *preamble; /* all of its file that is outside the tests */
};

static struct passage *passages;
static size_t passage_count;

static void read_passages(const char *path)
{
	auto_buffer struct buffer content = { 0 }, test = { 0 }, rest = { 0 };
	auto_strlist struct strlist lines = { 0 };
	size_t first = passage_count;
	struct error err;
	bool inside = false;

	assert_int_equal(file_read(AT_FDCWD, path, 1 << 20, &content, &err), 0);
	strlist_split(&lines, buffer_text(&content), "\n");
	strlist_each (line, &lines) {
		const char *body = text_after(line, "@test") ? strstr(line, "\" {") : NULL;

		inside |= body != NULL;
		if (line[strspn(line, " \t")] != '#')
			buffer_printf(inside ? &test : &rest, " %s\n", body ?: line);
		if (inside && (text_equal(line, "}") || (body && text_ends_with(body, "}")))) {
			array_push(passages, passage_count)->text = buffer_take(&test);
			inside = false;
		}
	}

	const char *preamble = array_push(passages, passage_count)->text = buffer_take(&rest);

	for (size_t i = first; i < passage_count; i++)
		passages[i].preamble = preamble;
}

static int read_tests(void **state)
{
	__attribute__((cleanup(globfree))) glob_t files = { 0 };

	assert_int_equal(glob("tests/e2e/*.bats", 0, NULL, &files), 0);
	assert_int_equal(glob("tests/vm/*.bats", GLOB_APPEND, NULL, &files), 0);
	for (size_t i = 0; i < files.gl_pathc; i++)
		if (!strstr(files.gl_pathv[i], COMPLETION_TESTS))
			read_passages(files.gl_pathv[i]);
	return 0;
}

static bool joins(char byte)
{
	return isalnum((unsigned char)byte) || byte == '-' || byte == '_';
}

static bool has_word(const char *text, const char *word)
{
	for (const char *at = text; (at = strstr(at, word)); at++)
		if ((at == text || !joins(at[-1])) && !joins(at[strlen(word)]))
			return true;
	return false;
}

/* Whether one test has `word` and runs `command`, itself or through a function of its file. */
static bool is_used(const char *word, const struct command *command)
{
	auto_free char *call = xasprintf("agenttop %s", command ? command->name : "");

	for (size_t i = 0; i < passage_count; i++)
		if (has_word(passages[i].text, word) &&
		    (!command || has_word(passages[i].text, call) ||
		     has_word(passages[i].preamble, call)))
			return true;
	return false;
}

static void need(struct buffer *unused, const struct command *command, const char *dashes,
		 const char *name)
{
	auto_free char *word = name && *name ? xasprintf("%s%s", dashes, name) : NULL;

	if (word && !is_used(word, command))
		buffer_printf(unused, "%s %s; ", command ? command->name : "", word);
}

static void need_flags(struct buffer *unused, const struct command *command,
		       const struct flag *flags)
{
	for (const struct flag *flag = flags; flag && flag->name; flag++) {
		need(unused, command, "--", flag->name);
		need(unused, command, "--", flag->alias);
		need(unused, command, "-", (char[]){ flag->letter, '\0' });
	}
}

/* A row that several commands share counts for the first of them. */
static bool shares_flags(const struct command *command)
{
	for (const struct command *const *at = commands; *at != command; at++)
		if (command->flags && table_find_flag(*at, command->flags->name) == command->flags)
			return true;
	return false;
}

static void every_command_and_spelling_is_used(void **state)
{
	auto_buffer struct buffer unused = { 0 };

	need_flags(&unused, NULL, global_flags);
	for (const struct command *const *at = commands; *at; at++) {
		if (strstr((*at)->name, COMPLETION_TESTS))
			continue;
		need(&unused, NULL, "agenttop ", (*at)->name);
		if (!shares_flags(*at))
			need_flags(&unused, *at, (*at)->flags);
		for (const struct flag_group *group = (*at)->groups; group && group->flags; group++)
			need_flags(&unused, NULL, group->flags);
	}
	assert_string_equal(buffer_text(&unused), "");
}

/* By its whole key, or as JSON: its name and that of its section, in one test. */
static bool is_set(const char *key)
{
	auto_strlist struct strlist parts = { 0 };

	strlist_split(&parts, key, ".");

	auto_free char *section = xasprintf("\"%s\":", parts.items[parts.count - 2]);
	auto_free char *name = xasprintf("\"%s\":", parts.items[parts.count - 1]);

	for (size_t i = 0; i < passage_count; i++)
		if (strstr(passages[i].text, section) && strstr(passages[i].text, name))
			return true;
	return is_used(key, NULL);
}

static void every_setting_is_used(void **state)
{
	auto_buffer struct buffer unused = { 0 };

	for (const struct setting *setting = setting_table; setting->key; setting++)
		if (!is_set(setting->key))
			buffer_printf(&unused, "%s; ", setting->key);
	assert_string_equal(buffer_text(&unused), "");
}

static void what_no_test_has_is_noticed(void **state)
{
	assert_true(is_used("--grace", table_find("stop")));
	assert_false(is_used("--grac", table_find("stop")));
	assert_false(is_used("--grace", table_find("trust revoke")));
	assert_false(is_set("network.grace_period"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_command_and_spelling_is_used),
		cmocka_unit_test(every_setting_is_used),
		cmocka_unit_test(what_no_test_has_is_noticed),
	};

	return cmocka_run_group_tests(tests, read_tests, NULL);
}
