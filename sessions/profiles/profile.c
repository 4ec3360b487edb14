/*
 * profile.c - load and validate agent profiles: the built-in ones and the user's, never a
 * project's.
 */
#include "sessions/profiles/profile.h"

#include <string.h>

#include "core/base/embed.h"
#include "core/base/fd.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/settings/jsonc.h"
#include "core/settings/settings.h"
#include "sessions/network/address.h"
#include "sessions/network/net_rule.h"
#include "sessions/network/web_address.h"
#include "sessions/policy/environment.h"
#include "sessions/profiles/agent_config.h"
#include "sessions/terminal/input/keys.h"
#include "sessions/terminal/state_rules.h"

#define USER_FOLDER "profiles"
#define SUFFIX ".json"

EMBED(profile_pi, "sessions/profiles/builtin/pi.json");
EMBED(profile_claude, "sessions/profiles/builtin/claude.json");
EMBED(profile_codex, "sessions/profiles/builtin/codex.json");
EMBED(profile_gemini, "sessions/profiles/builtin/gemini.json");
EMBED(profile_opencode, "sessions/profiles/builtin/opencode.json");

static const struct {
	const char *name, *text;
} builtins[] = {
	{ "claude", profile_claude },     { "codex", profile_codex }, { "gemini", profile_gemini },
	{ "opencode", profile_opencode }, { "pi", profile_pi },
};

enum member_type {
	TYPE_BOOL,
	TYPE_TEXT,
	TYPE_TEXTS,
	TYPE_OBJECT,
	TYPE_STATE,
};

static const struct {
	cJSON_bool (*matches)(const cJSON *value);
	const char *description;
} types[] = {
	[TYPE_BOOL] = { cJSON_IsBool, "true or false" },
	[TYPE_TEXT] = { cJSON_IsString, "a string" },
	[TYPE_TEXTS] = { cJSON_IsArray, "a list of strings" },
	[TYPE_OBJECT] = { cJSON_IsObject, "an object" },
};

/* Tables end with an empty row. */
struct schema_key {
	const char *name; /* "*" is any */
	enum member_type type;
	int (*check)(const char *text, struct error *err);
	int (*check_name)(const char *name, struct error *err);
	const struct schema_key *members;
};

static int check_host(const char *text, struct error *err)
{
	struct net_rule rule;

	return net_rule_parse(text, &rule, err);
}

static int check_path(const char *text, struct error *err)
{
	auto_free char *clean = path_resolve("/", text);

	if (*text && *text != '~' && text_equal(clean + 1, text))
		return 0;
	return fail_usage(err, "'%s' is not a path within the home, such as .agent/skills", text);
}

static int check_source(const char *text, struct error *err)
{
	auto_free char *file = xstrndup(text, strcspn(text, "#"));

	if (*text == '$' || *text == '-')
		return *text == '$' ? environment_check_name(text + 1, err) : 0;
	if (text_equal(file, text))
		return fail_usage(err, "'%s' is not $VARIABLE, -OPTION or FILE#KEY", text);
	return check_path(file, err);
}

static int check_provider_host(const char *text, struct error *err)
{
	auto_free char *host = agent_config_fill(text, "{region}", "region");

	return check_host(host, err);
}

static int check_page(const char *text, struct error *err)
{
	struct web_address address;

	if (web_address_parse(text, &address) && address.tls && !strpbrk(text, "?#"))
		return 0;
	return fail_usage(err, "'%s' is not an https address without a query", text);
}

static int check_when(const char *text, struct error *err)
{
	split_each (term, text, " ") {
		term[strcspn(term, "=")] = '\0';
		if (check_source(term + (*term == '!'), err) < 0)
			return -1;
	}
	return 0;
}

/* A source or a variable's name, with '*' for any name. */
static int check_source_pattern(const char *text, struct error *err)
{
	auto_free char *source = agent_config_fill(text, "*", "NAME");

	return check_source(source, err);
}

static int check_variable_pattern(const char *text, struct error *err)
{
	auto_free char *name = agent_config_fill(text, "*", "NAME");

	return environment_check_name(name, err);
}

static int check_condition(const char *text, struct error *err)
{
	if (*text == '$')
		return environment_check_name(text + 1, err);
	if (text_equal(text, "always") || text_equal(text, "yolo") || text_equal(text, "trusted"))
		return 0;
	return fail_usage(err, "'%s' is not always, yolo, trusted or $VARIABLE", text);
}

static int check_dns_range(const char *text, struct error *err)
{
	return address_parse_range(text, &(struct address_range){ 0 }, err);
}

static const struct schema_key argument_members[] = {
	{ "mode", .type = TYPE_TEXTS },           { "begin", .type = TYPE_TEXTS },
	{ "resume", .type = TYPE_TEXTS },         { "fork", .type = TYPE_TEXTS },
	{ "provider", .type = TYPE_TEXTS },       { "model", .type = TYPE_TEXTS },
	{ "provider_model", .type = TYPE_TEXTS }, { "thinking", .type = TYPE_TEXTS },
	{ "extension", .type = TYPE_TEXTS },      { "yolo", .type = TYPE_TEXTS },
	{ "prompt", .type = TYPE_TEXTS },         { 0 },
};

static const struct schema_key env_members[] = {
	{ "*", TYPE_TEXT, .check_name = environment_check_name },
	{ 0 },
};

static const struct schema_key provider_members[] = {
	{ "hosts", TYPE_TEXTS, .check = check_provider_host },
	{ "refresh_hosts", TYPE_TEXTS, .check = check_host },
	{ "when", TYPE_TEXTS, .check = check_when },
	{ "region", TYPE_TEXTS, .check = check_source },
	{ "variables", TYPE_TEXTS, .check = check_variable_pattern },
	{ "cloud", .type = TYPE_TEXT },
	{ "cloud_env", TYPE_OBJECT, .members = env_members },
	{ "without_key", .type = TYPE_TEXT },
	{ "login_hosts", TYPE_TEXTS, .check = check_host },
	{ "sign_in_pages", TYPE_TEXTS, .check = check_page },
	{ "keys", TYPE_TEXTS, .check = environment_check_name },
	{ "base_url", TYPE_TEXTS, .check = check_source },
	{ 0 },
};

static const struct schema_key provider_settings_members[] = {
	{ "base_url", TYPE_TEXTS, .check = check_source },
	{ "key", TYPE_TEXTS, .check = check_source },
	{ "uses_login", TYPE_TEXTS, .check = check_source },
	{ "selected", TYPE_TEXTS, .check = check_source },
	{ "preset", TYPE_TEXTS, .check = check_source },
	{ "overrides", TYPE_TEXTS, .check = check_source },
	{ "model_urls", TYPE_TEXTS, .check = check_source },
	{ "unknown_with", .type = TYPE_TEXTS },
	{ "header_keys", TYPE_TEXTS, .check = check_source },
	{ "declined", TYPE_TEXTS, .check = check_source },
	{ "variables", TYPE_TEXTS, .check = check_source_pattern },
	{ 0 },
};

static const struct schema_key layers_members[] = {
	{ "*", TYPE_TEXTS, .check_name = check_path },
	{ 0 },
};

static const struct schema_key trust_members[] = {
	{ "source", TYPE_TEXT, .check = check_source },
	{ "yes", .type = TYPE_TEXTS },
	{ "no", .type = TYPE_TEXTS },
	{ "parent", .type = TYPE_TEXTS },
	{ "inherited", .type = TYPE_BOOL },
	{ 0 },
};

static const struct schema_key answer_files_members[] = {
	{ "*", TYPE_OBJECT, .check_name = check_path },
	{ 0 },
};

static const struct schema_key answers_members[] = {
	{ "*", TYPE_OBJECT, .check_name = check_condition, .members = answer_files_members },
	{ 0 },
};

static const struct schema_key providers_members[] = {
	{ "*", TYPE_OBJECT, .members = provider_members },
	{ 0 },
};

static const struct schema_key sandbox_members[] = {
	{ "allow_userns", .type = TYPE_BOOL },
	{ "fixed_hostname", .type = TYPE_BOOL },
	{ "dns_range", TYPE_TEXT, .check = check_dns_range },
	{ 0 },
};

static const struct schema_key login_members[] = {
	{ "folders", TYPE_TEXTS, .check = check_path },
	{ "file", TYPE_TEXT, .check = check_path },
	{ "keys", TYPE_TEXTS, .check = environment_check_name },
	{ "key_member", .type = TYPE_TEXT },
	{ "lists_providers", .type = TYPE_BOOL },
	{ 0 },
};

static int check_format(const char *name, struct error *err)
{
	if (text_matches_any(name, CONVERSATION_FORMATS, 0))
		return 0;
	return fail(err, 0, "'%s' is none of the formats " CONVERSATION_FORMATS, name);
}

static int check_place(const char *pattern, struct error *err)
{
	const char *path =
		skip_prefix(pattern, "{home}/") ?: skip_prefix(pattern, "{conversation}/");

	if (!path)
		return fail(err, 0, "'%s' must begin with {home}/ or {conversation}/", pattern);
	return check_path(path, err);
}

static const struct schema_key conversation_members[] = {
	{ "format", TYPE_TEXT, .check = check_format },
	{ "files", TYPE_TEXTS, .check = check_place },
	{ "subagent_files", TYPE_TEXTS, .check = check_place },
	{ "id_files", TYPE_TEXTS, .check = check_place },
	{ "unsaved_with", .type = TYPE_TEXTS },
	{ "full_screen", .type = TYPE_BOOL },
	{ "private_folders", TYPE_TEXTS, .check = check_path },
	{ "folders", TYPE_TEXTS, .check = check_path },
	{ "project_folders", TYPE_TEXTS, .check = check_path },
	{ "saved", .type = TYPE_TEXT },
	{ "loaded", .type = TYPE_TEXT },
	{ "chosen_by", .type = TYPE_TEXTS },
	{ 0 },
};

static const struct schema_key reason_members[] = {
	{ "*", .type = TYPE_TEXT },
	{ 0 },
};

static const struct schema_key setting_keys_members[] = {
	{ "mcp_servers", .type = TYPE_TEXTS },
	{ "scripts", .type = TYPE_TEXTS },
	{ "instruction_names", .type = TYPE_TEXTS },
	{ "paths", .type = TYPE_TEXTS },
	{ "work_folders", .type = TYPE_TEXTS },
	{ "unusable", TYPE_OBJECT, .members = reason_members },
	{ 0 },
};

static const struct schema_key extract_members[] = {
	{ "from", TYPE_TEXT, .check = check_path },
	{ "keys", .type = TYPE_TEXTS },
	{ "projects", .type = TYPE_TEXT },
	{ 0 },
};

static const struct schema_key extracts_members[] = {
	{ "*", TYPE_OBJECT, .check_name = check_path, .members = extract_members },
	{ 0 },
};

static const struct schema_key profile_members[] = {
	{ "command", .type = TYPE_TEXTS },
	{ "install", .type = TYPE_TEXT },
	{ "places", TYPE_TEXTS, .check = check_path },
	{ "program_folders", TYPE_TEXTS, .check = check_path },
	{ "arguments", TYPE_OBJECT, .members = argument_members },
	{ "interactive", TYPE_OBJECT, .members = argument_members },
	{ "headless", TYPE_OBJECT, .members = argument_members },
	{ "reserved_prompts", .type = TYPE_TEXTS },
	{ "env", TYPE_OBJECT, .members = env_members },
	{ "host_dirs", TYPE_OBJECT, .members = env_members },
	{ "hosts", TYPE_TEXTS, .check = check_host },
	{ "providers", TYPE_OBJECT, .members = providers_members },
	{ "provider_settings", TYPE_OBJECT, .members = provider_settings_members },
	{ "layers", TYPE_OBJECT, .members = layers_members },
	{ "variables", TYPE_TEXTS, .check = check_variable_pattern },
	{ "withheld", TYPE_OBJECT, .members = env_members },
	{ "trust", TYPE_OBJECT, .members = trust_members },
	{ "answers", TYPE_OBJECT, .members = answers_members },
	{ "defaults", TYPE_OBJECT, .members = answers_members },
	{ "telemetry", TYPE_TEXTS, .check = check_host },
	{ "sandbox", TYPE_OBJECT, .members = sandbox_members },
	{ "login", TYPE_OBJECT, .members = login_members },
	{ "instructions", TYPE_TEXTS, .check = check_path },
	{ "project_files", TYPE_TEXTS, .check = check_path },
	{ "parent_instructions", TYPE_TEXTS, .check = check_path },
	{ "parent_settings", TYPE_TEXTS, .check = check_path },
	{ "display_variable", TYPE_TEXT, .check = environment_check_name },
	{ "imports", .type = TYPE_BOOL },
	{ "settings", TYPE_TEXTS, .check = check_path },
	{ "extracts", TYPE_OBJECT, .members = extracts_members },
	{ "setting_keys", TYPE_OBJECT, .members = setting_keys_members },
	{ "conversation", TYPE_OBJECT, .members = conversation_members },
	{ "state", .type = TYPE_STATE },
	{ 0 },
};

static const struct schema_key *find_member(const struct schema_key *members, const char *name,
					    struct error *err)
{
	struct suggest nearest = { .typed = name };

	for (const struct schema_key *member = members; member->name; member++) {
		if (text_equal(member->name, "*") || text_equal(member->name, name))
			return member;
		suggest_add(&nearest, member->name);
	}
	fail_usage(err, "unknown key '%s'", name);
	if (nearest.best)
		fail_hint(err, "did you mean '%s'?", nearest.best);
	return NULL;
}

static int check_texts(const struct schema_key *member, const cJSON *list, const cJSON **bad_item,
		       struct error *err)
{
	const cJSON *item;

	cJSON_ArrayForEach (item, list) {
		*bad_item = item;
		if (!cJSON_IsString(item))
			return fail_usage(err, "%s must be a list of strings", list->string);
		if (member->check && member->check(item->valuestring, err) < 0)
			return -1;
	}
	return 0;
}

static int check_key_names(const cJSON *keys, const cJSON **bad_item, struct error *err)
{
	auto_buffer struct buffer ignored = { 0 };
	const cJSON *list;

	cJSON_ArrayForEach (list, keys) {
		for (const cJSON *item = list->child; item; item = item->next) {
			const char *key = item->valuestring;

			*bad_item = item;
			if (!skip_prefix(key, STATE_KEY_MENU) &&
			    !skip_prefix(key, STATE_KEY_WAIT) &&
			    !text_equal(key, STATE_KEY_NUMBER) &&
			    keys_encode(NULL, key, &ignored, err) < 0)
				return -1;
		}
	}
	return 0;
}

static int check_state(const cJSON *state, const cJSON **bad_item, struct error *err)
{
	const cJSON *rule;

	if (state_rules_check(state, bad_item, err) < 0)
		return -1;
	cJSON_ArrayForEach (rule, json_get(state, "rules"))
		if (check_key_names(json_get(rule, "keys"), bad_item, err) < 0)
			return -1;
	return check_key_names(json_get(state, "keys"), bad_item, err);
}

/* The caller checks an object's members. null removes a built-in value. */
static int check_value(const struct schema_key *member, const cJSON *value, const cJSON **bad_item,
		       struct error *err)
{
	if (member->check_name && member->check_name(value->string, err) < 0)
		return -1;
	if (cJSON_IsNull(value))
		return 0;
	if (member->type == TYPE_STATE)
		return check_state(value, bad_item, err);
	if (!types[member->type].matches(value))
		return fail_usage(err, "%s must be %s", value->string,
				  types[member->type].description);
	if (member->type == TYPE_TEXTS)
		return check_texts(member, value, bad_item, err);
	return member->check ? member->check(value->valuestring, err) : 0;
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than the tables are */
static int check_object(const struct schema_key *members, const cJSON *object,
			const cJSON **bad_item, struct error *err)
{
	const cJSON *value;

	cJSON_ArrayForEach (value, object) {
		const struct schema_key *member = find_member(members, value->string, err);

		*bad_item = value;
		if (!member || check_value(member, value, bad_item, err) < 0 ||
		    (member->members && check_object(member->members, value, bad_item, err) < 0))
			return -1;
	}
	return 0;
}

static void user_names(struct strlist *names)
{
	auto_free char *folder = settings_user_dir(USER_FOLDER);
	auto_dir DIR *list = opendir(folder);

	for (struct dirent *entry; list && (entry = fd_next_entry(list));)
		if (text_ends_with(entry->d_name, SUFFIX) && entry->d_name[0] != '.')
			strlist_adopt(names, xstrndup(entry->d_name,
						      strlen(entry->d_name) - strlen(SUFFIX)));
	strlist_sort(names);
}

void profile_names(struct strlist *names)
{
	auto_strlist struct strlist user = { 0 };

	for (size_t i = 0; i < ARRAY_LEN(builtins); i++)
		strlist_add_once(names, builtins[i].name);
	user_names(&user);
	strlist_each (name, &user)
		strlist_add_once(names, name);
}

static cJSON *load_builtin(const char *name)
{
	for (size_t i = 0; i < ARRAY_LEN(builtins); i++)
		if (strcmp(builtins[i].name, name) == 0)
			return cJSON_Parse(builtins[i].text);
	return NULL;
}

static int load_user(const char *name, struct jsonc *doc, struct error *err)
{
	auto_free char *folder = settings_user_dir(USER_FOLDER);
	auto_free char *path = xasprintf("%s/%s" SUFFIX, folder, name);
	const cJSON *bad_item;

	if (strchr(name, '/'))
		return fail(err, ENOENT, "find the profile %s", name);
	if (jsonc_load(doc, path, err) < 0)
		return -1;
	if (check_object(profile_members, doc->root, &bad_item, err) < 0)
		return jsonc_fail_at(doc, bad_item, err);
	return 0;
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than a built-in profile is */
static void merge(cJSON *base, const cJSON *top)
{
	const cJSON *member;

	cJSON_ArrayForEach (member, top) {
		cJSON *old = json_get(base, member->string);

		if (cJSON_IsObject(old) && cJSON_IsObject(member))
			merge(old, member);
		else
			json_put(base, member->string, cJSON_Duplicate(member, true));
	}
}

cJSON *profile_load(const char *name, struct error *err)
{
	auto_json cJSON *profile = load_builtin(name);
	auto_jsonc struct jsonc user = { 0 };

	if (load_user(name, &user, err) < 0)
		return err->code == ENOENT ? take_ptr(&profile) : NULL;
	if (!profile)
		profile = cJSON_CreateObject();
	merge(profile, user.root);
	return take_ptr(&profile);
}

static cJSON *load_state(const char *name)
{
	struct error ignored;
	auto_json cJSON *profile = profile_load(name, &ignored);

	if (!profile)
		profile = load_builtin(name);
	return cJSON_DetachItemFromObjectCaseSensitive(profile, "state");
}

static bool lists_command(const cJSON *state, const char *program)
{
	auto_strlist struct strlist commands = { 0 };

	json_strings(state, "commands", &commands);
	return strlist_has(&commands, path_base(program));
}

cJSON *profile_state_rules(const char *program)
{
	auto_strlist struct strlist user = { 0 };
	cJSON *named = load_state(path_base(program));

	if (named)
		return named;
	user_names(&user);
	strlist_each (name, &user) {
		auto_json cJSON *state = load_state(name);

		if (lists_command(state, program))
			return take_ptr(&state);
	}
	return NULL;
}

bool profile_is_builtin(const char *program)
{
	for (size_t i = 0; i < ARRAY_LEN(builtins); i++) {
		auto_json cJSON *state = load_state(builtins[i].name);

		if (text_equal(builtins[i].name, path_base(program)) ||
		    lists_command(state, program))
			return true;
	}
	return false;
}

void profile_find_errors(struct strlist *errors)
{
	auto_strlist struct strlist user = { 0 };

	user_names(&user);
	strlist_each (name, &user) {
		auto_jsonc struct jsonc doc = { 0 };
		struct error err;

		if (load_user(name, &doc, &err) < 0)
			strlist_add(errors, err.text);
	}
}
