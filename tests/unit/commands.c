/* commands.c - test the command table, its parser, and the manual that is generated from it. */
#include "tests/support/unit.h"

#include <fcntl.h>
#include <glob.h>
#include <string.h>

#include "core/base/file.h"
#include "core/base/text.h"
#include "tui/cli/command_table.h"
#include "tui/cli/help.h"
#include "tui/cli/parser.h"
#include "tui/manual/manual.h"

static const struct flag own_flags[] = {
	{ .name = "detach", .letter = 'd' },
	{ .name = "name", .letter = 'n', .value = ARG_TEXT },
	{ .name = "tty", .excludes = "detach no-tty" },
	{ .name = "no-tty" },
	{ .name = "mode", .value = ARG_CHOICE, .choices = "project|strict", .preset = "project" },
	{ 0 },
};

static const struct flag shared_flags[] = {
	{ .name = "allow", .alias = "allow-host", .value = ARG_TEXT, .splits = true },
	{ .name = "size", .value = ARG_SIZE, .preset = "16M" },
	{ .name = "grace", .value = ARG_TIME },
	{ .name = "project", .value = ARG_DIR },
	{ 0 },
};

static const struct flag_group groups[] = { { "Shared", shared_flags }, { 0 } };

static const struct command like_run = {
	.name = "run", .takes_command = true, .flags = own_flags, .groups = groups
};
static const struct command like_exec = {
	.name = "exec", .takes_command = true, .max_operands = 1, .flags = own_flags
};
static const struct command like_send = {
	.name = "send", .usage = "SESSION", .min_operands = 1, .max_operands = 2, .flags = own_flags
};

/* "FLAG=TEXT ... | OPERAND ... | COMMAND ...", or "ERROR (HINT)". */
static char *parse(const struct command *command, const char *line)
{
	auto_strlist struct strlist words = { 0 };
	auto_args struct args args = { 0 };
	struct buffer out = { 0 };
	struct error err;

	strlist_split(&words, line, " ");
	if (parser_read_for(command, words.items ? words.items : (char *[]){ NULL }, &args, &err) <
	    0) {
		assert_int_equal(err.status, EXIT_USAGE);
		return xasprintf("%s (%s)", err.text, err.hint);
	}
	for (size_t i = 0; i < args.given_count; i++)
		buffer_printf(&out, "%s%s%s ", args.given[i].flag->name,
			      args.given[i].text ? "=" : "",
			      args.given[i].text ? args.given[i].text : "");

	auto_free char *operands = strlist_join(&args.operands, " ");
	auto_free char *command_line = strlist_join(&args.command_line, " ");

	buffer_printf(&out, "|%s|%s", operands, command_line);
	return buffer_take(&out);
}

static void command_lines_are_read(void **state)
{
	static const struct {
		const struct command *command;
		const char *line, *read;
	} cases[] = {
		{ &like_run, "--name=a=b --name c --name=", "name=a=b name=c name= ||" },
		{ &like_run, "-dvvn a -nb -n=c", "detach verbose verbose name=a name=b name=c ||" },
		{ &like_run, "-n -d", "name=-d ||" },
		{ &like_run, "-d ls -d -- --help", "detach ||ls -d -- --help" },
		{ &like_run, "-- -d -- x", "||-d -- x" },
		{ &like_run, "--allow a,b --allow-host=c,", "allow=a allow=b allow=c ||" },
		{ &like_run, "--mode STRICT", "mode=strict ||" },
		{ &like_exec, "api -d -- ls -d", "detach |api|ls -d" },
		{ &like_exec, "api ls -d", "|api|ls -d" },
		{ &like_exec, "-- ls", "||ls" },
		{ &like_send, "api - -d", "detach |api -|" },
		{ &like_send, "api -- -d", "|api -d|" },
		{ &like_send, "--help", "help ||" },
		{ NULL, "-v list -av", "verbose all verbose ||" },
		{ NULL, "", "||" },
	};

	for (size_t i = 0; i < ARRAY_LEN(cases); i++)
		assert_made(parse(cases[i].command, cases[i].line), cases[i].read);
}

static void mistakes_are_named_with_a_hint(void **state)
{
	static const struct {
		const struct command *command;
		const char *line, *error;
	} cases[] = {
		{ NULL, "lsit", "unknown command 'lsit' (did you mean 'list'?)" },
		{ NULL, "zzzz", "unknown command 'zzzz' ('agenttop --help' lists the commands)" },
		{ &like_run, "--detatch", "unknown option '--detatch' (did you mean '--detach'?)" },
		{ &like_run, "--det", "unknown option '--det' (did you mean '--detach'?)" },
		{ &like_run, "-name x", "unknown option '-name' (did you mean '--name'?)" },
		{ &like_run, "-dé", "unknown option '-é' (see 'agenttop run --help')" },
		{ &like_run, "--name", "--name needs a value (see 'agenttop run --help')" },
		{ &like_run, "--detach=no", "--detach takes no value (see 'agenttop run --help')" },
		{ &like_run, "--no-tty --tty",
		  "--tty cannot go with --no-tty (see 'agenttop run --help')" },
		{ &like_run, "--mode strcit",
		  "--mode: 'strcit' is not one of project, strict (did you mean 'strict'?)" },
		{ &like_run, "--allow ,",
		  "--allow: the list is empty (see 'agenttop run --help')" },
		{ &like_run,
		  "--project=", "--project: the value is empty (see 'agenttop run --help')" },
		{ &like_send, "", "send needs SESSION (see 'agenttop send --help')" },
		{ &like_send, "a b c", "unexpected argument 'c' (see 'agenttop send --help')" },
	};

	for (size_t i = 0; i < ARRAY_LEN(cases); i++)
		assert_made(parse(cases[i].command, cases[i].line), cases[i].error);
}

static void the_last_value_counts_and_else_the_preset(void **state)
{
	char *words[] = { "--grace", "1m", "--grace", "1.5", NULL };
	auto_args struct args args = { 0 };
	struct error err;

	assert_int_equal(parser_read_for(&like_run, words, &args, &err), 0);
	assert_int_equal(args_number(&args, "grace", -1), 1500);
	assert_int_equal(args_number(&args, "size", -1), 16 << 20);
	assert_string_equal(args_text(&args, "mode"), "project");
	assert_false(args_has(&args, "mode"));
	assert_null(args_text(&args, "name"));
}

static void check_flag(const struct command *command, const struct flag *flag)
{
	auto_strlist struct strlist rivals = { 0 };
	auto_args struct args args = { 0 };
	struct error err;

	if (!flag->help || !*flag->help)
		fail_msg("%s --%s has no help", command->name, flag->name);
	if (flag->value && !help_value_word(flag))
		fail_msg("%s --%s has no word for its value", command->name, flag->name);
	if (command_find_flag(command, flag->name) != flag ||
	    (flag->alias && command_find_flag(command, flag->alias) != flag))
		fail_msg("%s has --%s twice", command->name, flag->name);
	if ((flag->value == ARG_CHOICE && !flag->choices) || (flag->splits && !flag->value))
		fail_msg("%s --%s has the wrong type", command->name, flag->name);
	if (flag->preset && args_add(&args, flag, flag->preset, &err) < 0)
		fail_msg("%s: %s", command->name, err.text);
	strlist_split(&rivals, flag->excludes ? flag->excludes : "", " ");
	strlist_each (rival, &rivals)
		if (!command_find_flag(command, rival))
			fail_msg("%s --%s excludes the unknown --%s", command->name, flag->name,
				 rival);
}

static void every_row_is_complete_and_has_no_duplicate(void **state)
{
	bool keys[256] = { 0 };

	for (const struct command *const *at = commands; *at; at++) {
		const struct command *command = *at;
		const struct flag *flag;
		bool letters[256] = { 0 };

		if (!command->help || !*command->help || !command->run ||
		    (command->max_operands && !command->usage))
			fail_msg("%s lacks help, usage or a handler", command->name);
		if (command_find(command->name) != command || command_is_group(command->name))
			fail_msg("the name %s is taken twice", command->name);
		if (command->key && keys[(unsigned char)command->key])
			fail_msg("the key %c is taken twice", command->key);
		keys[(unsigned char)command->key] = true;
		for (size_t i = 0; (flag = command_flag(command, i)); i++) {
			check_flag(command, flag);
			if (flag->letter && letters[(unsigned char)flag->letter])
				fail_msg("%s has -%c twice", command->name, flag->letter);
			letters[(unsigned char)flag->letter] = true;
		}
	}
}

static void the_manual_is_current(void **state)
{
	glob_t pages;

	assert_int_equal(glob("man/*.[1-8]", 0, NULL, &pages), 0);
	for (size_t i = 0; i < pages.gl_pathc; i++) {
		auto_buffer struct buffer old = { 0 };
		auto_buffer struct buffer fresh = { 0 };
		struct error err;

		if (file_read(AT_FDCWD, pages.gl_pathv[i], MANUAL_SIZE_MAX, &old, &err) < 0 ||
		    manual_refresh(buffer_text(&old), &fresh, &err) < 0)
			fail_msg("%s: %s", pages.gl_pathv[i], err.text);
		if (!text_equal(buffer_text(&old), buffer_text(&fresh)))
			fail_msg("%s is stale: run `make man`", pages.gl_pathv[i]);
	}
	globfree(&pages);
}

static void only_marked_parts_are_rewritten(void **state)
{
	auto_buffer struct buffer out = { 0 };
	struct error err;

	assert_int_equal(
		manual_refresh("kept\n.\\\" BEGIN commands\nSTALE\n.\\\" END commands\ntoo\n", &out,
			       &err),
		0);
	assert_non_null(skip_prefix(out.data, "kept\n.\\\" BEGIN commands\n.Bl"));
	assert_non_null(strstr(out.data, ".It Cm list"));
	assert_null(strstr(out.data, "STALE"));
	assert_true(text_ends_with(out.data, ".El\n.\\\" END commands\ntoo\n"));
	assert_int_equal(manual_refresh("\n.\\\" BEGIN commands\n", &out, &err), -1);
	assert_int_equal(manual_refresh("\n.\\\" BEGIN x\n.\\\" END x\n", &out, &err), -1);
}

static void help_text_is_never_markup(void **state)
{
	struct buffer out = { 0 };

	manual_add_sentence(&out, ".envrc and Ctrl-\\ stay. So do they");
	assert_made(buffer_take(&out), "\\&.envrc and Ctrl-\\e stay.\nSo do they.\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(command_lines_are_read),
		cmocka_unit_test(mistakes_are_named_with_a_hint),
		cmocka_unit_test(the_last_value_counts_and_else_the_preset),
		cmocka_unit_test(every_row_is_complete_and_has_no_duplicate),
		cmocka_unit_test(the_manual_is_current),
		cmocka_unit_test(only_marked_parts_are_rewritten),
		cmocka_unit_test(help_text_is_never_markup),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
