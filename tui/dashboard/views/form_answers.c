/* form_answers.c - turn the new-session form's answers into options, and remember the choices. */
#include "tui/dashboard/views/form_answers.h"

#include <string.h>

#include "core/base/fd.h"
#include "core/base/text.h"
#include "core/settings/settings.h"
#include "core/storage/storage.h"
#include "sessions/profiles/profile.h"
#include "tui/cli/command_table.h"
#include "tui/dashboard/widgets/path_complete.h"

#define SHELL_CHARACTERS "\"'\\$`|&;<>()*?[]{}~#!\n\t"
/* In the state area. */
#define REMEMBERED_FILE "new-session.json"
#define REMEMBERED_VERSION 1
/* Of a prompt or a command, in the command line that is shown. */
#define SHOWN_BYTES_MAX 60

static const struct {
	const char *label, *help, *blank;
	const char *option;   /* the flag that takes the answer */
	const char *choices;  /* separated by '|' */
	const char *switches; /* one for each choice but the first, instead of a value */
	bool forgotten;       /* it belongs to one session */
} field_rows[FORM_FIELDS] = {
	[FORM_TASK] = { .option = "prompt", .forgotten = true },
	[FORM_AGENT] = { "Run", "A command, or a coding agent by its profile",
			 .choices = "command" },
	[FORM_MODEL] = { "Model", "As the agent names it", "its default", .option = "model" },
	[FORM_YOLO] = { "Yolo", "Lets the agent act without asking", .option = "yolo",
			.choices = "no|yes", .switches = "yolo" },
	[FORM_BUDGET] = { "Budget", "Dollars, or none; at the limit it pauses and asks",
			  "as the settings say", .option = "budget" },
	[FORM_NAME] = { "Name", "Letters, digits, _ and -", "after the project", .option = "name",
			.forgotten = true },
	[FORM_MACHINE] = { "Machine", "On a host, the project, settings and keys are that host's",
			   .choices = "this machine" },
	[FORM_PROJECT] = { "Project", "The directory that it may change; Tab completes", "none",
			   .option = "project", .forgotten = true },
	[FORM_NETWORK] = { "Network", "filtered: listed hosts; bridge: any public host; host: all",
			   .option = "network", .choices = "default|filtered|bridge|host|none" },
	[FORM_HOSTS] = { "Only hosts", "HOST[:PORT], comma-separated, instead of the preset",
			 "as the settings say", .option = "network-allow" },
	[FORM_CLONE] = { "Clone", "Work in a copy, and apply the changes when you like them",
			 .option = "clone", .choices = "default|yes|no",
			 .switches = "clone|no-clone" },
	[FORM_GITHUB] = { "GitHub", "Lets it push as you, without seeing your token",
			  .option = "github", .choices = "default|yes|no",
			  .switches = "github|no-github" },
	[FORM_PUSH] = { "Push", "ask: a git push or a write to GitHub waits for your key",
			.option = "push", .choices = "default|ask|deny|allow" },
	[FORM_SSH] = { "SSH agent", "Lets it sign with your keys, without seeing them",
		       .option = "ssh-agent", .choices = "default|yes|no",
		       .switches = "ssh-agent|no-ssh-agent" },
	[FORM_CLOUD] = { "Cloud", "A short-lived token from your login", .option = "aws",
			 .choices = "default|aws|gcp|azure|all",
			 .switches = "aws|gcp|azure|all-clouds" },
	[FORM_SECRET] = { "Secret", "NAME@HOST: your $NAME reaches that host, never the session",
			  "none", .option = "secret", .forgotten = true },
};

static cJSON *load_remembered(void)
{
	struct error ignored;
	auto_fd int dir = storage_open(STORAGE_STATE, "", &ignored);

	return dir < 0 ? NULL : json_load(dir, REMEMBERED_FILE, REMEMBERED_VERSION, &ignored);
}

static bool is_remembered(enum form_field field)
{
	return field_rows[field].option && !field_rows[field].forgotten;
}

/* 0, the default, for a choice that there is not. */
static size_t find_choice(const struct form_item *item, const char *name)
{
	for (size_t i = 0; i < item->choices.count; i++)
		if (text_equal(item->choices.items[i], name))
			return i;
	return 0;
}

void form_answers_choose(struct form_answers *answers, size_t agent)
{
	struct form_item *items = answers->items, *task = &items[FORM_TASK];
	const cJSON *last = json_get(json_get(answers->remembered, "choices"),
				     items[FORM_AGENT].choices.items[agent]);

	items[FORM_AGENT].chosen = agent;
	task->label = agent ? "Prompt" : "Command";
	task->blank = agent ? "none" : "your shell";
	task->help = agent ? "The agent's first task; begin with ! to run a command instead"
			   : "With quotes, pipes or variables, it runs under sh -c";
	for (int i = 0; i < FORM_FIELDS; i++) {
		if (!is_remembered(i) || items[i].edited)
			continue;

		const char *text = json_text(last, field_rows[i].option);

		items[i].chosen = find_choice(&items[i], text);
		line_edit_set(&items[i].field, text && !items[i].choices.count ? text : "");
	}
}

static bool is_installed(const char *name)
{
	split_each (directory, getenv("PATH") ?: "", ":") {
		auto_free char *path = xasprintf("%s/%s", directory, name);

		if (*path == '/' && access(path, X_OK) == 0)
			return true;
	}
	return false;
}

static size_t first_agent(const struct form_answers *answers)
{
	const struct form_item *item = &answers->items[FORM_AGENT];
	auto_settings struct settings *settings = settings_load_or_defaults();
	size_t agent = find_choice(item, json_text(answers->remembered, "agent"))
			       ?: find_choice(item, settings_text(settings, "agents.default"));

	for (size_t i = 1; !agent && i < item->choices.count; i++)
		agent = is_installed(item->choices.items[i]) ? i : 0;
	return agent;
}

int form_answers_remember(const struct form_answers *answers, struct error *err)
{
	const struct form_item *agent = &answers->items[FORM_AGENT];
	const char *name = agent->choices.items[agent->chosen];

	if (!agent->chosen)
		return 0;

	/* Read again, since another dashboard may have started another agent. */
	auto_json cJSON *stored = load_remembered(), *json = cJSON_CreateObject();
	cJSON *others = json_get(stored, "choices");
	cJSON *all = json_put(json, "choices",
			      cJSON_IsObject(others) ? cJSON_Duplicate(others, true)
						     : cJSON_CreateObject());
	cJSON *choices = json_put(all, name, cJSON_CreateObject());
	auto_fd int dir = storage_open(STORAGE_STATE, "", err);

	json_put_text(json, "agent", name);
	for (int i = 0; i < FORM_FIELDS; i++) {
		const struct form_item *item = &answers->items[i];

		if (is_remembered(i))
			json_put_text(choices, field_rows[i].option,
				      item->choices.count ? item->choices.items[item->chosen]
							  : buffer_text(&item->field.text));
	}
	if (dir < 0 || json_save(dir, REMEMBERED_FILE, REMEMBERED_VERSION, json, err) < 0)
		return fail_while(err, "remember these choices");
	return 0;
}

void form_answers_init(struct form_answers *answers)
{
	auto_free char *directory = getcwd(NULL, 0);

	*answers =
		(struct form_answers){ .here = path_complete_shorten(directory ? directory : "/") };
	for (int i = 0; i < FORM_FIELDS; i++) {
		answers->items[i] = (struct form_item){ field_rows[i].label, field_rows[i].help,
							.blank = field_rows[i].blank };
		strlist_split(&answers->items[i].choices,
			      field_rows[i].choices ? field_rows[i].choices : "", "|");
	}
	profile_names(&answers->items[FORM_AGENT].choices);
	line_edit_set(&answers->items[FORM_PROJECT].field, answers->here);
	answers->items[FORM_TASK].field.multiline = true;
	answers->remembered = load_remembered();
	form_answers_choose(answers, first_agent(answers));
}

void form_answers_done(struct form_answers *answers)
{
	for (int i = 0; i < FORM_FIELDS; i++) {
		line_edit_done(&answers->items[i].field);
		strlist_done(&answers->items[i].choices);
	}
	free(answers->here);
	cJSON_Delete(answers->remembered);
}

bool form_answers_show(const struct form_answers *answers, enum form_field field)
{
	const struct form_item *agent = &answers->items[FORM_AGENT];

	if (field == FORM_AGENT || field == FORM_MACHINE)
		return answers->items[field].choices.count > 1;
	if (field == FORM_TASK || field == FORM_BUDGET)
		return field == FORM_TASK || agent->chosen;
	return command_find_flag(command_find(agent->chosen ? "agent" : "run"),
				 field_rows[field].option);
}

static void add_value(struct form_output *out, const char *field, const char *text)
{
	strlist_adopt(&out->options, xasprintf("%s=%s", field, text ?: ""));
}

static void add_option(struct form_output *out, const char *name, const char *value)
{
	const struct flag *flag = command_find_flag(command_find(out->words.items[0]), name);
	auto_strlist struct strlist pieces = { 0 };

	strlist_adopt(&out->words, xasprintf("--%s", name));
	if (value)
		strlist_add(&out->words, value);
	if (flag->splits)
		strlist_split(&pieces, value, ", ");
	strlist_each (piece, &pieces)
		add_value(out, flag->field, piece);
	if (!pieces.count)
		add_value(out, flag->field, value);
}

/* If it is unchanged, the default applies, which handles a start in the user's home. */
static void add_project(const struct form_answers *answers, const char *typed,
			struct form_output *out)
{
	auto_free char *path = path_complete_expand(typed);

	if (!*typed)
		add_option(out, "no-project", NULL);
	else if (answers->items[FORM_MACHINE].chosen)
		add_option(out, "project", typed);
	else if (!text_equal(typed, answers->here))
		add_option(out, "project", path);
}

static void add_command(const char *typed, struct form_output *out)
{
	size_t first = out->words.count + 1;

	if (!typed[strspn(typed, " ")])
		return;
	strlist_add(&out->words, "--");
	if (strpbrk(typed, SHELL_CHARACTERS) || memchr(typed, '=', strcspn(typed, " "))) {
		strlist_split(&out->words, "sh -c", " ");
		strlist_add(&out->words, typed);
	} else {
		strlist_split(&out->words, typed, " ");
	}
	for (size_t i = first; i < out->words.count; i++)
		add_value(out, "command", out->words.items[i]);
}

static void add_answer(const struct form_answers *answers, enum form_field field,
		       struct form_output *out)
{
	const struct form_item *item = &answers->items[field];
	auto_strlist struct strlist switches = { 0 };

	strlist_split(&switches, field_rows[field].switches ?: "", "|");
	if (field == FORM_PROJECT)
		add_project(answers, buffer_text(&item->field.text), out);
	else if (item->chosen && switches.count)
		add_option(out, switches.items[item->chosen - 1], NULL);
	else if (item->chosen)
		add_option(out, field_rows[field].option, item->choices.items[item->chosen]);
	else if (item->field.text.len)
		add_option(out, field_rows[field].option, item->field.text.data);
}

/* The field shows all of it. */
static void abbreviate(char **word)
{
	size_t len = text_whole_len(*word, MIN(strcspn(*word, "\n\t"), SHOWN_BYTES_MAX));
	auto_free char *start = xasprintf("%.*s…", (int)len, *word);

	if ((*word)[len])
		string_set(word, start);
}

void form_output_init(struct form_output *out, const struct form_answers *answers)
{
	const struct form_item *agent = &answers->items[FORM_AGENT];
	const struct form_item *machine = &answers->items[FORM_MACHINE];

	*out = (struct form_output){ 0 };
	strlist_add(&out->words, agent->chosen ? "agent" : "run");
	if (agent->chosen) {
		strlist_add(&out->words, agent->choices.items[agent->chosen]);
		add_value(out, "agent.profile", agent->choices.items[agent->chosen]);
		add_value(out, "agent.composed", NULL);
	}
	if (machine->chosen) {
		strlist_add(&out->words, "-H");
		strlist_add(&out->words, machine->choices.items[machine->chosen]);
	}
	strlist_add(&out->words, "-d");
	add_value(out, "tty", NULL);
	for (int i = FORM_TASK + 1; i < FORM_FIELDS; i++)
		if (field_rows[i].option && form_answers_show(answers, i))
			add_answer(answers, i, out);
	if (agent->chosen)
		add_answer(answers, FORM_TASK, out);
	else
		add_command(buffer_text(&answers->items[FORM_TASK].field.text), out);
	if (answers->items[FORM_TASK].field.text.len)
		abbreviate(&out->words.items[out->words.count - 1]);
}

void form_output_done(struct form_output *out)
{
	strlist_done(&out->words);
	strlist_done(&out->options);
}
