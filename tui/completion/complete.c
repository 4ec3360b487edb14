/*
 * complete.c - list the completions of a partial command line, using the real parser.
 *
 * It reads only tables, session records, checkpoint logs and file names. It loads no settings,
 * takes no lock and contacts no keeper, so nothing that is broken or hung can block a shell's
 * prompt.
 */
#include "tui/completion/complete.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "core/base/embed.h"
#include "core/base/fd.h"
#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/control/net_client.h"
#include "core/gc/trash.h"
#include "core/settings/settings.h"
#include "core/settings/table.h"
#include "core/storage/storage.h"
#include "sessions/checkpoint/checkpoint.h"
#include "sessions/images/layer_spec.h"
#include "sessions/profiles/profile.h"
#include "sessions/terminal/input/keys.h"
#include "tui/cli/command_table.h"
#include "tui/cli/parser.h"
#include "tui/dashboard/term/theme.h"

#define SSH_CONFIG_MAX ((size_t)1 << 20)

struct completion {
	const struct args *args; /* parsed from the earlier words */
	const char *word;
	const char *prefix; /* the part of `word` that is being completed */
	const char *kind;
	struct strlist lines; /* each a candidate, a tab and a description */
};

EMBED(bash_completion, "tui/completion/agenttop.bash");
EMBED(zsh_completion, "tui/completion/agenttop.zsh");
EMBED(fish_completion, "tui/completion/agenttop.fish");

const char *complete_script(const char *shell)
{
	return text_equal(shell, "bash")   ? bash_completion
	       : text_equal(shell, "zsh")  ? zsh_completion
	       : text_equal(shell, "fish") ? fish_completion
					   : NULL;
}

/* Names are untrusted. Only those with no shell metacharacter pass, so the scripts need not quote.
 */
static bool is_plain(const char *word)
{
	for (const char *at = word; *at; at++)
		if (!isalnum((unsigned char)*at) && !strchr("_-.:@/+", *at))
			return false;
	return *word;
}

static void add_word(struct completion *comp, const char *word, const char *help)
{
	if (!skip_prefix(word, comp->prefix) || !is_plain(word))
		return;

	auto_free char *safe = text_sanitise(help ?: "");

	strlist_adopt(&comp->lines, xasprintf("%s\t%s", word, safe));
}

static void add_words(struct completion *comp, const struct strlist *words)
{
	strlist_each (word, words)
		if (*word != '-')
			add_word(comp, word, NULL);
}

static void add_names(struct completion *comp, void (*list)(struct strlist *names))
{
	auto_strlist struct strlist names = { 0 };

	list(&names);
	add_words(comp, &names);
}

static void add_choices(struct completion *comp, const char *choices)
{
	auto_strlist struct strlist words = { 0 };

	strlist_split(&words, choices ?: "", "|");
	add_words(comp, &words);
}

static void add_commands(struct completion *comp, const char *group)
{
	auto_strlist struct strlist seen = { 0 };

	for (const struct command *const *at = commands; *at; at++) {
		auto_free char *word = command_word(*at, group);

		if (word && !strlist_has(&seen, word)) {
			strlist_add(&seen, word);
			add_word(comp, word, (*at)->help);
		}
	}
}

static void add_sessions(struct completion *comp, enum arg_type type)
{
	auto_records struct records records = { 0 };
	struct error ignored;

	if (registry_list(&records, &ignored) < 0)
		return;
	for (size_t i = 0; i < records.count; i++) {
		const struct record *record = &records.items[i];
		enum arg_type own = record_has_ended(record) ? ARG_ENDED : ARG_RUNNING;

		if ((type == ARG_SESSION || type == own) &&
		    !strlist_has(&comp->args->operands, record->name))
			add_word(comp, record->name, status_names[record->status]);
	}
}

static void add_held(struct completion *comp, const struct session *session)
{
	auto_json cJSON *report = net_client_list(session, &(struct error){ 0 });
	const cJSON *row;

	cJSON_ArrayForEach (row, json_get(report, "connections")) {
		const char *host = json_text(row, "host");

		if (json_text(row, "id") && text_equal(json_text(row, "verdict"), "pending") &&
		    host && *host != '-')
			add_word(comp, host, "has a held request");
	}
}

static void add_refused(struct completion *comp, const char *name)
{
	auto_session struct session session = SESSION_INIT;
	struct error ignored;
	bool holds = false;

	if (registry_find(name, &session, &ignored) < 0)
		return;
	for (size_t i = 0; i < session.record.attention_count; i++) {
		const struct attention *item = &session.record.attention[i];

		/* The session chose this name, so it must not look like an option. */
		if (item->kind == ATTENTION_NETWORK && item->text && *item->text != '-')
			add_word(comp, item->text, "refused");
		holds |= item->kind == ATTENTION_REQUEST;
	}
	if (holds)
		add_held(comp, &session);
}

/* The ids of the work tree's checkpoints, or the numbers of the session's turns. */
static void add_checkpoints(struct completion *comp, const char *session, bool turns)
{
	auto_checkpoints struct checkpoints store = CHECKPOINTS_INIT;
	struct error ignored;
	const cJSON *entry;

	store.peeks = true;
	if ((turns && !session) || checkpoints_find(&store, session, false, false, &ignored) < 0)
		return;
	cJSON_ArrayForEach (entry, store.entries) {
		if (!checkpoint_is_here(&store, entry, turns) ||
		    !json_get(entry, turns ? "turn" : "tree"))
			continue;

		auto_free char *number = xasprintf("%" PRId64, json_int(entry, "turn", 0));
		bool is_turn = json_get(entry, "turn");
		auto_free char *help = xasprintf(
			"%s%s, %s ago", is_turn ? "turn " : "",
			is_turn ? number : json_text(entry, "message") ?: json_text(entry, "cause") ?: "",
			units_age(units_now_ms() - json_int(entry, "time_ms", 0)).text);

		add_word(comp, turns ? number : json_text(entry, "id") ?: "", help);
	}
}

static void add_setting_value(struct completion *comp, const char *key)
{
	const struct setting *row = setting_find(key);

	if (text_equal(key, "ui.theme"))
		add_names(comp, theme_names);
	else if (text_equal(key, "sandbox.layers"))
		add_names(comp, layer_spec_names);
	else if (row)
		add_choices(comp, row->type == SETTING_BOOL ? "true|false" : row->choices);
}

static void variable_names(struct strlist *names)
{
	for (char **at = environ; at && *at; at++)
		strlist_adopt(names, xstrndup(*at, strcspn(*at, "=")));
}

/* The Host lines of ~/.ssh/config. `add_word` drops the patterns among them. */
static void ssh_host_names(struct strlist *names)
{
	auto_free char *home = storage_user_home(), *path = path_join(home, ".ssh/config");
	auto_strlist struct strlist lines = { 0 };
	struct stat st;

	if (stat(path, &st) == 0 && S_ISREG(st.st_mode))
		file_read_words(AT_FDCWD, path, SSH_CONFIG_MAX, "\r\n", &lines);
	strlist_each (line, &lines) {
		auto_strlist struct strlist words = { 0 };

		strlist_split(&words, line, " \t=");
		if (!words.count || strcasecmp(words.items[0], "Host") != 0)
			continue;
		for (size_t i = 1; i < words.count && *words.items[i] != '#'; i++)
			strlist_add_once(names, words.items[i]);
	}
}

/* With --host, this machine's sessions, files and variables do not apply. */
static bool is_remote(const struct completion *comp, enum arg_type type)
{
	static const bool is_local[ARG_CHOICE + 1] = {
		[ARG_SESSION] = true,  [ARG_RUNNING] = true, [ARG_ENDED] = true,
		[ARG_REFUSED] = true,  [ARG_FILE] = true,    [ARG_DIR] = true,
		[ARG_VARIABLE] = true, [ARG_TRASHED] = true, [ARG_CHECKPOINT] = true,
		[ARG_TURN] = true,
	};

	return is_local[type] && args_has(comp->args, "host");
}

static void add_type(struct completion *comp, enum arg_type type)
{
	static void (*const lists[ARG_CHOICE + 1])(struct strlist * names) = {
		[ARG_PROFILE] = profile_names,  [ARG_LAYER] = layer_spec_names,
		[ARG_KEY] = keys_names,         [ARG_VARIABLE] = variable_names,
		[ARG_MACHINE] = ssh_host_names, [ARG_TRASHED] = trash_names,
	};
	const char *first = comp->args->operands.count ? comp->args->operands.items[0] : NULL;

	if (type == ARG_TURN)
		add_word(comp, "last", "the newest turn");
	if (type == ARG_ANSWER && comp->args->operands.count == 1) {
		add_word(comp, "approve", "this once");
		add_word(comp, "always", "approve, and do not ask again");
		add_word(comp, "deny", "a reason may follow");
		add_word(comp, "interrupt", "end its turn");
	}
	if (is_remote(comp, type))
		return;
	if (type == ARG_FILE || type == ARG_DIR)
		comp->kind = type == ARG_FILE ? "files" : "dirs";
	else if (type == ARG_SESSION || type == ARG_RUNNING || type == ARG_ENDED)
		add_sessions(comp, args_has(comp->args, "ended") && type == ARG_RUNNING
					   ? ARG_SESSION
					   : type);
	else if (type == ARG_REFUSED)
		add_refused(comp, first);
	else if (type == ARG_CHECKPOINT || type == ARG_TURN)
		add_checkpoints(comp, first, type == ARG_TURN);
	else if (type == ARG_SETTING_VALUE)
		add_setting_value(comp, first);
	else if (type == ARG_TOPIC)
		add_commands(comp, first);
	else if (type == ARG_SHELL)
		add_choices(comp, "bash|zsh|fish");
	else if (lists[type])
		add_names(comp, lists[type]);
	else if (type == ARG_SETTING)
		for (const struct setting *row = setting_table; row->key; row++)
			add_word(comp, row->key, row->help);
}

/* An operand of `cp`: SESSION:, or a file, which is this machine's even with --host. */
static void add_copy_path(struct completion *comp)
{
	auto_records struct records records = { 0 };
	struct error ignored;

	if (comp->word[strcspn(comp->word, ":/")] == ':')
		return;
	comp->kind = "files-and-prefixes";
	if (args_has(comp->args, "host") || registry_list(&records, &ignored) < 0)
		return;
	for (size_t i = 0; i < records.count; i++) {
		auto_free char *prefix = xasprintf("%s:", records.items[i].name);

		add_word(comp, prefix, status_names[records.items[i].status]);
	}
}

static void add_value(struct completion *comp, const struct flag *flag, const char *typed)
{
	const char *comma = flag->splits ? strrchr(typed, ',') : NULL;

	comp->prefix = comma ? comma + 1 : typed;
	if (flag->value == ARG_CHOICE)
		add_choices(comp, flag->choices);
	else
		add_type(comp, flag->value);
}

static bool is_ruled_out(const struct args *args, const struct flag *flag)
{
	for (size_t i = 0; i < args->given_count; i++) {
		const struct flag *given = args->given[i].flag;

		if (given == flag ? !flag->repeats && !flag->splits
				  : flag_excludes(given, flag) || flag_excludes(flag, given))
			return true;
	}
	return false;
}

static void add_flag_name(struct completion *comp, const struct flag *flag)
{
	auto_free char *name = xasprintf("--%s", flag->name);
	auto_free char *alias = flag->alias ? xasprintf("--%s", flag->alias) : NULL;
	const char letter[] = { '-', flag->letter, '\0' };

	if (skip_prefix(name, comp->word))
		add_word(comp, name, flag->help);
	else if (alias && skip_prefix(alias, comp->word))
		add_word(comp, alias, flag->help);
	else if (text_equal(letter, comp->word))
		add_word(comp, letter, flag->help);
}

/* The value attached to `flag` in `word`, as in "--format=js" or "-fjs"; or NULL. */
static const char *attached_value(const char *word, const struct flag *flag)
{
	if (flag->value == ARG_NONE || !word[1])
		return NULL;
	if (word[1] == flag->letter && word[2])
		return word + 2 + (word[2] == '=');

	size_t len = strcspn(word, "=");
	auto_free char *head = xstrndup(word, len);
	const char *name = skip_prefix(head, "--");

	if (word[len] && name && (text_equal(name, flag->name) || text_equal(name, flag->alias)))
		return word + len + 1;
	return NULL;
}

static void add_option(struct completion *comp)
{
	const struct flag *flag;

	for (size_t i = 0; (flag = command_flag(comp->args->command, i)); i++) {
		const char *value = attached_value(comp->word, flag);

		if (value) {
			add_value(comp, flag, value);
			return;
		}
		if (!is_ruled_out(comp->args, flag))
			add_flag_name(comp, flag);
	}
}

static void add_command_line(struct completion *comp)
{
	enum arg_type type = comp->args->command->more;

	if (type != ARG_NONE)
		add_type(comp, type);
	else if (!is_remote(comp, ARG_FILE))
		comp->kind = "command";
}

static void add_at(struct completion *comp, const struct parser_position *position)
{
	const struct args *args = comp->args;
	const struct command *command = args->command;
	bool takes_command = command && command->takes_command;

	/* Profiles and layers are found relative to the settings file. */
	settings_set_options(&(struct settings_options){ .config = args_text(args, "config") });
	if (position->pending)
		add_value(comp, position->pending, comp->word);
	else if (*comp->word == '-' && !position->options_ended && !args->command_line.count)
		add_option(comp);
	else if (!command || position->group)
		add_commands(comp, position->group);
	else if (takes_command && (position->options_ended || !args_take_operand(args)))
		add_command_line(comp);
	else if (command->takes_paths && position->options_ended)
		add_type(comp, ARG_FILE);
	else if (command == command_find("cp"))
		add_copy_path(comp);
	else if (args_take_operand(args))
		add_type(comp, args->operands.count ? command->more : command->operand);
}

void complete_print(const struct strlist *words)
{
	auto_strlist struct strlist before = { 0 };
	auto_args struct args args = { 0 };
	struct parser_position position;
	const char *word = words->count ? words->items[words->count - 1] : "";
	struct completion comp = { &args, word, word, .kind = "words" };

	for (size_t i = 0; i + 1 < words->count; i++)
		strlist_add(&before, words->items[i]);
	if (!strchr(word, '\n') &&
	    parser_read_partial(before.count ? before.items : (char *[]){ NULL }, &args, &position))
		add_at(&comp, &position);

	puts(comp.kind);
	if (text_equal(comp.kind, "command"))
		printf("%zu\n", before.count - args.command_line.count);
	else
		printf("%.*s\n", (int)(comp.prefix - word), word);
	strlist_each (line, &comp.lines)
		puts(line);
	strlist_done(&comp.lines);
}
