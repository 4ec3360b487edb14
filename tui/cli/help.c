/* help.c - print the help of commands, for `help` and --help. */
#include "tui/cli/help.h"

#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "core/base/message.h"
#include "tui/cli/command_table.h"

#define COMMAND_COLUMN 19
#define FLAG_COLUMN 30
#define WIDTH_MIN 60
#define WIDTH_MAX 110

const char *help_value_word(const struct flag *flag)
{
	static const char *const words[ARG_CHOICE + 1] = {
		[ARG_TEXT] = "TEXT", [ARG_SESSION] = "SESSION", [ARG_FILE] = "FILE",
		[ARG_DIR] = "DIR",   [ARG_COUNT] = "N",         [ARG_SIZE] = "SIZE",
		[ARG_TIME] = "TIME", [ARG_CHECKPOINT] = "ID",
	};

	if (flag->label)
		return flag->label;
	return flag->value == ARG_CHOICE ? flag->choices : words[flag->value];
}

char *help_describe(const struct flag *flag)
{
	auto_strlist struct strlist notes = { 0 };

	if (flag->alias)
		strlist_adopt(&notes, xasprintf("also --%s", flag->alias));
	if (flag->label && flag->choices)
		strlist_add(&notes, flag->choices);
	if (flag->splits || flag->repeats)
		strlist_add(&notes,
			    flag->splits ? "repeats, or takes a list with commas" : "repeats");
	if (flag->preset)
		strlist_adopt(&notes, xasprintf("default: %s", flag->preset));

	auto_free char *joined = strlist_join(&notes, "; ");

	return notes.count ? xasprintf("%s (%s)", flag->help, joined) : xstrdup(flag->help);
}

static int page_width(void)
{
	struct winsize size;

	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) < 0 || !size.ws_col)
		return 80;
	return MIN(MAX(size.ws_col, WIDTH_MIN), WIDTH_MAX);
}

/* Prints `text` from `indent`, where the cursor is, breaking lines between words. */
static void print_wrapped(const char *text, int indent)
{
	auto_strlist struct strlist words = { 0 };
	int width = page_width(), column = indent;

	strlist_split(&words, text, " ");
	strlist_each (word, &words) {
		if (column > indent && column + 1 + (int)strlen(word) >= width)
			column = printf("\n%*s", indent, "") - 1;
		column += printf("%s%s", column > indent ? " " : "", word);
	}
	putchar('\n');
}

static void print_row(const char *term, const char *text, int indent)
{
	int column = printf("  %s", term);

	if (column + 2 > indent)
		printf("\n%*s", indent, "");
	else
		printf("%*s", indent - column, "");
	print_wrapped(text, indent);
}

static void print_heading(const char *title)
{
	printf(message_uses_colour(STDOUT_FILENO) ? "\n\033[1m%s:\033[m\n" : "\n%s:\n", title);
}

static void print_flags(const char *title, const struct flag *flag)
{
	if (flag && flag->name)
		print_heading(title);
	for (; flag && flag->name; flag++) {
		const char *value = help_value_word(flag);
		const char letter[] = { '-', flag->letter, ',', '\0' };
		auto_free char *term = xasprintf("%3s --%s%s%s", flag->letter ? letter : "",
						 flag->name, value ? " " : "", value ?: "");
		auto_free char *text = help_describe(flag);

		print_row(term, text, FLAG_COLUMN);
	}
}

static void print_command(const struct command *command)
{
	printf("Usage: agenttop %s [OPTION...]%s%s\n\n", command->name, command->usage ? " " : "",
	       command->usage ?: "");
	print_wrapped(command->help, 0);
	print_flags("Options", command->flags);
	if (command->extends)
		print_flags("Session", command->extends->flags);
	for (const struct flag_group *group = command->groups; group && group->flags; group++)
		print_flags(group->title, group->flags);
	print_flags("Options of every command", global_flags);
}

/* The subcommands of `group`, or with NULL every command, by task. */
static void print_commands(const char *group)
{
	/* NULL stands for the next command. */
	static const char *const outline[] = {
#define HEADING(title) title,
#define COMMAND(name) NULL,
#include "tui/cli/command_table.def"
	};
	const struct command *const *next = commands;

	if (group)
		print_heading("Commands");
	for (size_t i = 0; i < ARRAY_LEN(outline); i++) {
		const struct command *command = outline[i] ? NULL : *next++;

		if (!command && !group)
			print_heading(outline[i]);
		else if (command && (!group || command_subcommand(command, group)))
			print_row(command->name, command->help, COMMAND_COLUMN);
	}
	print_flags("Options of every command", global_flags);
	puts("\n'agenttop help COMMAND' shows a command's options; 'man agenttop' has the rest.");
}

static int fail_unknown_topic(const char *topic, struct error *err)
{
	auto_free char *first = xstrndup(topic, strcspn(topic, " "));

	if (command_is_group(first))
		return command_fail_unknown(first, topic + strlen(first) + 1, err);
	return command_fail_unknown(NULL, topic, err);
}

int help_print(const char *topic, struct error *err)
{
	const struct command *command = command_find(topic);

	if (command) {
		print_command(command);
	} else if (!topic) {
		puts("Usage: agenttop [OPTION...] [COMMAND]\n");
		print_wrapped(
			"Run commands and coding agents in sandboxes, as named sessions. With no "
			"command, show the dashboard.",
			0);
		print_commands(NULL);
	} else if (command_is_group(topic)) {
		printf("Usage: agenttop %s COMMAND [OPTION...]\n", topic);
		print_commands(topic);
	} else {
		return fail_unknown_topic(topic, err);
	}
	return 0;
}

static int help_run(const struct args *args, struct error *err)
{
	auto_free char *topic = strlist_join(&args->operands, " ");

	return help_print(args->operands.count ? topic : NULL, err);
}

const struct command cmd_help = {
	.name = "help",
	.help = "List the commands, or show the options of one",
	.usage = "[COMMAND]",
	.operand = ARG_TOPIC,
	.more = ARG_TOPIC,
	.max_operands = 2,
	.run = help_run,
};
