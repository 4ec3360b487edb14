/* config.c - the `config` commands: read and edit settings files. */
#include <stdio.h>

#include "core/base/message.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/registry/registry.h"
#include "core/settings/edit.h"
#include "core/settings/settings.h"
#include "tui/cli/command.h"
#include "tui/model/session_columns.h"

static cJSON *load_merged(const struct args *args, struct error *err)
{
	auto_free char *project = project_settings_resolve_dir(args_text(args, "project"), err);
	auto_settings struct settings *settings = project ? settings_load(project, err) : NULL;

	if (!settings)
		return NULL;
	settings_print_warnings(settings);
	return settings_to_json(settings);
}

static int show_run(const struct args *args, struct error *err)
{
	auto_json cJSON *all = load_merged(args, err);

	if (!all)
		return -1;
	json_print(all, true);
	return 0;
}

static void print_value(const cJSON *value)
{
	auto_free char *safe = cJSON_IsString(value) ? text_sanitise(value->valuestring) : NULL;

	if (safe)
		puts(safe);
	else
		json_print(value, cJSON_IsObject(value) && value->child);
}

static int get_run(const struct args *args, struct error *err)
{
	const char *key = args->operands.items[0], *entry;
	const struct setting *row = setting_find_entry(key, &entry);
	auto_strlist struct strlist names = { 0 };

	if (!row && !setting_is_section(key))
		return edit_fail_unknown_key(key, err);

	auto_json cJSON *all = load_merged(args, err);
	const cJSON *value = all;

	if (!all)
		return -1;
	strlist_split(&names, row ? row->key : key, ".");
	if (entry)
		strlist_add(&names, entry);
	strlist_each (name, &names)
		value = json_get(value, name);
	if (!value)
		return fail(err, 0, "%s is not set", key);
	print_value(value);
	return 0;
}

/* With --local, the directory of the settings file in effect, which a new one would shadow. */
static int choose_file(const struct args *args, char **local, struct error *err)
{
	if (!args_has(args, "local"))
		return 0;

	auto_free char *project = project_settings_resolve_dir(NULL, err);

	if (!project)
		return -1;
	*local = project_settings_find(project, NULL);
	if (!*local)
		*local = take_ptr(&project);
	return 0;
}

static char *file_path(const char *local)
{
	return local ? path_join(local, PROJECT_SETTINGS_FILE) : settings_user_path();
}

static int path_run(const struct args *args, struct error *err)
{
	auto_free char *local = NULL;

	if (choose_file(args, &local, err) < 0)
		return -1;

	auto_free char *path = file_path(local);

	puts(path);
	return 0;
}

/* A user who tightens a rule would expect it to hold at once. */
static void warn_of_running(const char *local, const char *key)
{
	auto_records struct records records = { 0 };
	auto_strlist struct strlist names = { 0 };

	if (skip_prefix(key, "network.") || skip_prefix(key, "credentials."))
		registry_list(&records, &(struct error){ 0 });
	for (size_t i = 0; i < records.count; i++) {
		const struct record *record = &records.items[i];

		if (!record_has_ended(record) &&
		    (!local || (record->project && path_within(record->project, local))))
			strlist_add(&names, record->name);
	}

	auto_free char *list = strlist_join(&names, ", ");

	if (names.count)
		message_warning("this is for new sessions; these keep their settings, also after a "
				"restart: %.300s",
				list);
}

/* Prints the file's path, and any reason why the change has no effect. */
static void report_change(const char *local, const char *key, const char *what)
{
	struct error err;
	auto_free char *path = file_path(local);
	auto_settings struct settings *settings = settings_load(local, &err);

	message_notice("%s %s in %s", key, what, path);
	if (settings)
		settings_print_warnings(settings);
	else
		message_warning("%s", err.text);
	warn_of_running(local, key);
}

/* Only the list knows its columns, and no other command should fail because of them. */
static void warn_of_columns(void)
{
	auto_strlist struct strlist names = { 0 };
	struct column_order order;
	struct error err;
	auto_settings struct settings *settings = settings_load(NULL, &err);

	if (settings)
		settings_list(settings, "ui.columns", &names);
	if (session_columns_parse(&names, &order, &err) < 0)
		message_warning("%s; %s", err.text, err.hint);
}

static int set_run(const struct args *args, struct error *err)
{
	const char *key = args->operands.items[0];
	auto_free char *local = NULL;

	if (choose_file(args, &local, err) < 0 ||
	    edit_set(local, key, args->operands.items[1], err) < 0)
		return -1;
	report_change(local, key, "set");
	if (text_equal(key, "ui.columns"))
		warn_of_columns();
	return 0;
}

static int unset_run(const struct args *args, struct error *err)
{
	const char *key = args->operands.items[0];
	auto_free char *local = NULL;
	int absent = choose_file(args, &local, err) < 0 ? -1 : edit_unset(local, key, err);

	if (absent < 0)
		return -1;
	report_change(local, key, absent ? "was not set" : "unset");
	return 0;
}

static int create(const struct args *args, const char *local, struct error *err)
{
	auto_free char *path = file_path(local), *safe = text_sanitise(path);

	if (edit_create(local, args_has(args, "force"), err) < 0)
		return -1;
	puts(safe);
	return 0;
}

static int user_init_run(const struct args *args, struct error *err)
{
	return create(args, NULL, err);
}

static int project_init_run(const struct args *args, struct error *err)
{
	auto_free char *project = project_settings_resolve_dir(args_text(args, "path"), err);

	return project ? create(args, project, err) : -1;
}

static const struct flag read_flags[] = {
	{ .name = "project",
	  .letter = 'p',
	  .value = ARG_DIR,
	  .help = "For this project, not the current directory" },
	{ 0 },
};

static const struct flag file_flags[] = {
	{ .name = "local", .help = "The project's " PROJECT_SETTINGS_FILE ", not your own file" },
	{ 0 },
};

static const struct flag user_init_flags[] = {
	{ .name = "force", .letter = 'f', .help = "Replace the file if there is one" },
	{ 0 },
};

static const struct flag project_init_flags[] = {
	{ .name = "force", .letter = 'f', .help = "Replace the file if there is one" },
	{ .name = "path",
	  .letter = 'p',
	  .value = ARG_DIR,
	  .help = "Write it here, not in the current directory" },
	{ 0 },
};

const struct command cmd_init = {
	.name = "init",
	.help = "Write a commented " PROJECT_SETTINGS_FILE " for a project",
	.flags = project_init_flags,
	.run = project_init_run,
};

const struct command cmd_config_show = {
	.name = "config show",
	.help = "Print the merged settings as JSON",
	.is_default = true,
	.flags = read_flags,
	.run = show_run,
};

const struct command cmd_config_path = {
	.name = "config path",
	.help = "Print the path of your settings file",
	.flags = file_flags,
	.run = path_run,
};

const struct command cmd_config_init = {
	.name = "config init",
	.help = "Write a commented user settings file",
	.flags = user_init_flags,
	.run = user_init_run,
};

const struct command cmd_config_get = {
	.name = "config get",
	.help = "Print one merged setting, or a section",
	.usage = "KEY",
	.operand = ARG_SETTING,
	.min_operands = 1,
	.max_operands = 1,
	.flags = read_flags,
	.run = get_run,
};

const struct command cmd_config_set = {
	.name = "config set",
	.help = "Validate a value and write it, keeping the file's comments",
	.usage = "KEY VALUE",
	.operand = ARG_SETTING,
	.more = ARG_SETTING_VALUE,
	.min_operands = 2,
	.max_operands = 2,
	.flags = file_flags,
	.run = set_run,
};

const struct command cmd_config_unset = {
	.name = "config unset",
	.help = "Remove a setting from the file",
	.usage = "KEY",
	.operand = ARG_SETTING,
	.min_operands = 1,
	.max_operands = 1,
	.flags = file_flags,
	.run = unset_run,
};
