/* command_table.c - look up commands and flags; the table of global options. */
#include "tui/cli/command_table.h"

#include <string.h>

#include "core/base/text.h"

#define HEADING(title)
#define COMMAND(name) extern const struct command cmd_##name;
#include "tui/cli/command_table.def"
#undef COMMAND

const struct command *const commands[] = {
#define COMMAND(name) &cmd_##name,
#include "tui/cli/command_table.def"
#undef COMMAND
	NULL,
};
#undef HEADING

const struct flag global_flags[] = {
	{ .name = "verbose",
	  .letter = 'v',
	  .repeats = true,
	  .help = "Print more detail on stderr" },
	{ .name = "config",
	  .letter = 'c',
	  .value = ARG_FILE,
	  .help = "Read this file instead of your own settings" },
	{ .name = "no-local", .help = "Ignore the project's own settings" },
	{ .name = "trust-local",
	  .help = "Trust the project's own settings for this run, without asking" },
	{ .name = "host",
	  .letter = 'H',
	  .value = ARG_MACHINE,
	  .label = "DESTINATION",
	  .help = "Run the command on another machine, over ssh" },
	{ .name = "help", .letter = 'h', .help = "Show the help for a command" },
	{ .name = "version", .letter = 'V', .help = "Show the version" },
	{ 0 },
};

const struct command *command_find(const char *name)
{
	for (const struct command *const *at = commands; *at; at++)
		if (text_equal((*at)->name, name))
			return *at;
	return NULL;
}

const char *command_subcommand(const struct command *command, const char *group)
{
	const char *rest = skip_prefix(command->name, group);

	return rest && *rest == ' ' ? rest + 1 : NULL;
}

char *command_word(const struct command *command, const char *group)
{
	const char *rest = group ? command_subcommand(command, group) : command->name;

	return rest ? xstrndup(rest, strcspn(rest, " ")) : NULL;
}

bool command_is_group(const char *word)
{
	for (const struct command *const *at = commands; *at; at++)
		if (command_subcommand(*at, word))
			return true;
	return false;
}

const struct command *command_default(const char *group)
{
	for (const struct command *const *at = commands; *at; at++)
		if ((*at)->is_default && command_subcommand(*at, group))
			return *at;
	return NULL;
}

/* Row `*index` of `flags`; or NULL, after subtracting the number of rows from `*index`. */
static const struct flag *row_of(const struct flag *flags, size_t *index)
{
	for (; flags && flags->name; flags++, --*index)
		if (!*index)
			return flags;
	return NULL;
}

const struct flag *command_flag(const struct command *command, size_t index)
{
	const struct flag *flag = command ? row_of(command->flags, &index) : NULL;
	const struct flag_group *group = command ? command->groups : NULL;

	if (!flag && command && command->extends)
		flag = row_of(command->extends->flags, &index);
	for (; !flag && group && group->flags; group++)
		flag = row_of(group->flags, &index);
	return flag ? flag : row_of(global_flags, &index);
}

const struct flag *command_find_flag(const struct command *command, const char *name)
{
	const struct flag *flag;

	for (size_t i = 0; (flag = command_flag(command, i)); i++)
		if (text_equal(flag->name, name) || text_equal(flag->alias, name))
			break;
	return flag;
}

bool flag_excludes(const struct flag *flag, const struct flag *other)
{
	auto_strlist struct strlist names = { 0 };

	strlist_split(&names, flag->excludes ?: "", " ");
	return strlist_has(&names, other->name);
}

int command_fail_unknown(const char *group, const char *word, struct error *err)
{
	auto_strlist struct strlist words = { 0 };
	auto_free char *prefix = group ? xasprintf("%s ", group) : xstrdup("");
	struct suggest nearest = { .typed = word };

	for (const struct command *const *at = commands; *at; at++)
		if (!group || command_subcommand(*at, group))
			strlist_adopt(&words, command_word(*at, group));
	strlist_each (candidate, &words)
		suggest_add(&nearest, candidate);
	fail_usage(err, "unknown command '%s%.*s'", prefix, text_name_len(word), word);
	if (nearest.best)
		return fail_hint(err, "did you mean '%s%s'?", prefix, nearest.best);
	return fail_hint(err, "'agenttop %s--help' lists the commands", prefix);
}
