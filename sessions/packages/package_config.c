/*
 * package_config.c - carry the files and variables that the table of tools lists for each tool.
 *
 * They hold tokens, so they are read through user_files.h. The reader returns {files, variables,
 * hosts, ca_files, java_stores, left_out}, the last by the name of each tool.
 */
#include "sessions/packages/package_config.h"

#include <errno.h>
#include <fnmatch.h>

#include "core/base/fd.h"
#include "core/base/path.h"
#include "core/base/symlinks.h"
#include "core/base/text.h"
#include "core/exec/host_command.h"
#include "sessions/packages/config_formats.h"
#include "sessions/policy/environment.h"
#include "sessions/policy/left_out.h"
#include "sessions/tools/tool_table.h"

#define FILE_MAX (256 << 10)

static const struct {
	const char *name;
	config_format *rewrite;
} formats[] = {
	{ "npmrc", config_npmrc }, { "yarnrc", config_yarnrc },
	{ "ini", config_ini },     { "properties", config_properties },
	{ "yaml", config_yaml },   { "netrc", config_netrc },
	{ "toml", config_toml },   { "cargo", config_cargo },
	{ "json", config_json },   { "xml", config_xml },
};

static config_format *find_format(const char *name)
{
	for (size_t i = 0; i < ARRAY_LEN(formats); i++)
		if (text_equal(formats[i].name, name))
			return formats[i].rewrite;
	return NULL;
}

/* %PROGRAM/REST, where the program is in PREFIX/bin. */
static char *find_beside(struct user_files *files, const char *place)
{
	auto_free char *name = xstrndup(place + 1, strcspn(place + 1, "/"));
	auto_strlist struct strlist writable = { 0 };

	mount_list_writable(&user_files_policy(files)->mounts, &writable);

	auto_free char *program = host_command_find(name, &writable);
	auto_free char *real = program ? realpath(program, NULL) : NULL;
	auto_free char *path = xasprintf("../..%s", place + 1 + strlen(name));

	if (!real)
		return NULL;
	user_files_depend(files, program);
	return path_resolve(real, path);
}

static char *find_on_host(struct user_files *files, const char *places)
{
	const struct policy *policy = user_files_policy(files);

	split_each (place, places, "|") {
		auto_free char *name = xstrndup(place + 1, strcspn(place + 1, "/"));

		if (*place == '$')
			user_files_getenv(files, name);

		char *path = *place == '%' ? find_beside(files, place)
					   : tool_path(place, policy->request->user_home, NULL);

		if (path)
			return path;
	}
	return NULL;
}

static bool is_seeded(const struct policy *policy, const char *guest)
{
	strlist_each (name, &policy->request->seed) {
		auto_free char *path = path_resolve(policy->home, skip_prefix(name, "~/") ?: name);

		if (path_within(guest, path))
			return true;
	}
	return false;
}

/* One missing folder stands for all the files in it, so that a start has fewer to check. */
static void depend_on(struct user_files *files, const char *path)
{
	auto_free char *parent = path_parent(path);

	if (access(parent, F_OK) < 0 && errno == ENOENT)
		depend_on(files, parent);
	else
		user_files_depend(files, path);
}

/* `entry` is FORMAT:PLACES[>GUEST]. */
static void read_file(struct package_settings *settings, char *entry, cJSON *result)
{
	const struct policy *policy = user_files_policy(settings->files);
	config_format *rewrite = find_format(strsep(&entry, ":"));
	const char *places = strsep(&entry, ">");
	auto_free char *path = find_on_host(settings->files, places);
	auto_free char *source = path ? path_shorten(path, policy->request->user_home) : NULL;
	auto_buffer struct buffer out = { 0 };

	/* An image has system files of its own. */
	if (!path || (policy->image && !entry && strchr("/%", *places)))
		return;
	depend_on(settings->files, path);
	if (access(path, F_OK) < 0 || (!rewrite && is_seeded(policy, path)))
		return;
	settings->source = source;
	settings->only_secrets = skip_prefix(path_base(path), "auth.");
	settings->is_variable = settings->free_form = settings->has_token = false;
	if (!rewrite) {
		package_setting_leave_out(settings, NULL, "it is a program, and may hold secrets",
					  "copy it with home.seed");
		return;
	}

	auto_free char *text = user_files_read(settings->files, path, FILE_MAX);

	if (!text)
		return;
	/* Maven's own file has comments, but none with a secret. */
	settings->changed = rewrite != config_xml && strpbrk(text, "#;");
	rewrite(settings, text, &out);
	if (settings->learning)
		return;

	cJSON *file = json_push_object(json_get(result, "files"));

	json_put_text(file, "path", path);
	json_put_text(file, "guest", entry ?: (*places == '%' ? path : places));
	json_put_text(file, "text", buffer_text(&out));
	json_put_bool(file, "has_token", settings->has_token);
	json_put_bool(file, "changed", settings->changed);
}

static bool names_module(const char *options)
{
	split_each (word, options, " =")
		if (strchr(word, '/') || text_equal(word, "-r") || text_equal(word, "--require") ||
		    text_equal(word, "--import") || text_ends_with(word, "-loader"))
			return true;
	return false;
}

/* In PREFIX*SUFFIX, the star is the name of a registry; in PREFIX*, it is the key. */
static char *carry_variable(struct package_settings *settings, const char *pattern,
			    const char *name)
{
	const char *value = getenv(name), *star = strchr(pattern, '*');
	const char *rest = name + (star ? star - pattern : 0);

	/* No node starts if a module that it names is missing. */
	if (text_equal(name, "NODE_OPTIONS"))
		return names_module(value)
			       ? package_setting_leave_out(settings, NULL,
							   "it names a file or a module",
							   "pass it with --pass-env NODE_OPTIONS")
			       : package_setting_carry(settings, name, value);
	if (text_ends_with(name, "_OPTS") || text_ends_with(name, "_OPTIONS")) {
		auto_free char *words = xstrdup(value);
		struct buffer out = { 0 };

		config_java_options(settings, words, &out);
		return out.len ? buffer_take(&out) : NULL;
	}
	if (skip_prefix(name, "BUNDLE_"))
		return config_bundler_setting(settings, name, value);
	if (!star || !star[1])
		return package_setting_carry(settings, rest, value);
	strlist_adopt(&settings->keys, xstrndup(rest, strlen(rest) - strlen(star + 1)));

	char *carried = package_setting_carry(settings, star + 2, value);

	package_setting_leave_table(settings);
	return carried;
}

static void read_variables(struct package_settings *settings, const char *pattern, cJSON *result)
{
	auto_strlist struct strlist names = { 0 };

	user_files_variables(settings->files, pattern, &names);
	strlist_each (name, &names) {
		auto_free char *source = xasprintf("$%s", name);

		if (environment_check_name(name, &(struct error){ 0 }) < 0 ||
		    json_get(json_get(result, "variables"), name) ||
		    environment_is_given(user_files_policy(settings->files), name))
			continue;
		settings->source = source;
		settings->is_variable = true;
		settings->only_secrets = settings->free_form = false;

		auto_free char *value = carry_variable(settings, pattern, name);

		if (!settings->learning)
			json_put_text(json_get(result, "variables"), name, value);
	}
}

static void report_variables(struct user_files *files, const struct tool *tool)
{
	auto_strlist struct strlist names = { 0 };

	split_each (pattern, tool->host_variables ?: "", " ")
		user_files_variables(files, pattern, &names);
	strlist_each (name, &names) {
		auto_free char *what = xasprintf("$%s", name);
		auto_free char *remedy = xasprintf("pass it with --pass-env %s", name);

		if (*getenv(name) && !environment_is_given(user_files_policy(files), name))
			user_files_leave_out(files, what,
					     "it may name programs or files of the host", remedy);
	}
}

/*
 * keytool puts a company's authority among the JDK's own. So the gateway trusts those too, if it
 * will inspect that tool's requests.
 */
static void read_java_stores(struct package_settings *settings, const struct tool *tool,
			     struct strlist *stores)
{
	const struct policy *policy = user_files_policy(settings->files);

	split_each (place, tool->java_stores ?: "", " ") {
		auto_free char *path = find_on_host(settings->files, place);
		auto_free char *real = path ? mount_list_resolve(&policy->mounts, path) : NULL;
		const struct mount *mount = real ? mount_list_at(&policy->mounts, real) : NULL;

		if (path)
			user_files_depend(settings->files, path);
		if (!real || access(real, R_OK) < 0 || (mount && mount->writable) ||
		    !policy_has(policy, real))
			continue;
		strlist_add_once(stores, real);
		if (settings->has_login)
			strlist_add_once(settings->ca_files, real);
	}
}

static cJSON *read_all(struct user_files *files, const char *argument)
{
	auto_strlist struct strlist hosts = { 0 }, login_hosts = { 0 }, ca_files = { 0 },
				    stores = { 0 };
	cJSON *result = cJSON_CreateObject(),
	      *left_out = json_put(result, "left_out", cJSON_CreateObject());

	json_put(result, "files", cJSON_CreateArray());
	json_put(result, "variables", cJSON_CreateObject());
	tool_each (tool) {
		struct package_settings settings = { files, .hosts = &hosts, .ca_files = &ca_files,
						     .login_hosts = &login_hosts };

		for (int pass = 0; pass < 2; pass++) {
			settings.learning = pass == 0;
			split_each (entry, tool->config ?: "", " ")
				read_file(&settings, entry, result);
			split_each (pattern, tool->config_variables ?: "", " ")
				read_variables(&settings, pattern, result);
		}
		read_java_stores(&settings, tool, &stores);
		report_variables(files, tool);

		auto_json cJSON *items = user_files_take_left_out(files);

		if (items->child)
			json_put(left_out, tool->name, take_ptr(&items));
		strlist_done(&settings.servers);
		strlist_done(&settings.keys);
	}
	json_put_strings(result, "hosts", &hosts);
	json_put_strings(result, "ca_files", &ca_files);
	json_put_strings(result, "java_stores", &stores);
	return result;
}

/* What the reader uses of the policy, besides what user_files.h accounts for. */
static char *describe_inputs(const struct policy *policy)
{
	const struct credential_options *options = &policy->request->credentials;
	const struct strlist *given[] = { &policy->request->env, &policy->request->settings_env,
					  &policy->credentials.env, &policy->request->seed };
	struct buffer text = { 0 };

	buffer_printf(&text, "%d %d %s %s", options->no_registries, options->publish,
		      policy->image ?: "", strlist_get(&policy->request->caller_env, "PATH") ?: "");
	for (size_t i = 0; i < ARRAY_LEN(given); i++)
		strlist_each (pair, given[i])
			buffer_printf(&text, " %.*s", (int)strcspn(pair, "="), pair);
	return buffer_take(&text);
}

static char *find_inside(const struct policy *policy, const char *places)
{
	split_each (place, places, "|") {
		char *path = tool_path(place, policy->home, &policy->env);

		if (path)
			return path;
	}
	return NULL;
}

static void add_file(struct policy *policy, const cJSON *file)
{
	const char *text = json_text(file, "text"), *place = json_text(file, "guest");
	auto_strlist struct strlist links = { 0 };
	auto_free char *real = json_bool(file, "changed")
				       ? symlinks_resolve(json_text(file, "path"), &links)
				       : NULL;
	const struct mount *mount = real ? mount_list_at(&policy->mounts, real) : NULL;
	const char *variable_end = strchr(place, '=');
	auto_free char *guest = find_inside(policy, variable_end ? variable_end + 1 : place);

	/* The session could read the original. */
	if (mount && (mount->origin == MOUNT_SYSTEM || mount->origin == MOUNT_TOOL))
		policy_generate(policy, real, text);
	if (!guest || !*text || is_seeded(policy, guest))
		return;

	struct generated *copy = policy_copy(policy, guest, text);

	/* Other sessions share the home, and must keep their placeholders. */
	if (copy && json_bool(file, "has_token") &&
	    (!net_policy_has_gateway(&policy->net) || policy->request->credentials.no_registries))
		copy->is_copy = false;
	if (!copy || !variable_end)
		return;

	auto_free char *name = environment_name(place);

	strlist_set(&policy->env, name, guest);
}

/* The command's name, and those at the top of the project. */
static void list_signs(const struct request *request, struct strlist *names)
{
	auto_dir DIR *list = request->project ? opendir(request->project) : NULL;

	if (request->command.count)
		strlist_add(names, path_base(request->command.items[0]));
	for (struct dirent *entry; list && (entry = fd_next_entry(list));)
		strlist_add(names, entry->d_name);
}

static bool is_likely_used(const struct policy *policy, const struct tool *tool,
			   const struct strlist *signs)
{
	strlist_each (name, signs)
		if (text_matches_any(name, tool->signs ?: "", FNM_PERIOD))
			return true;
	strlist_each (lockfile, &policy->lockfiles)
		if (tool_for_lockfile(path_base(lockfile)) == tool)
			return true;
	return false;
}

int package_config_generate(struct policy *policy, struct error *err)
{
	auto_free char *inputs = describe_inputs(policy);
	auto_json cJSON *result =
		user_files_derive(policy, "the package managers' configuration", read_all, inputs);
	auto_strlist struct strlist signs = { 0 };
	const cJSON *item;

	cJSON_ArrayForEach (item, json_get(result, "files"))
		add_file(policy, item);
	cJSON_ArrayForEach (item, json_get(result, "variables"))
		if (cJSON_IsString(item))
			strlist_set(&policy->env, item->string, item->valuestring);
	if (cJSON_GetArraySize(json_get(result, "left_out")))
		list_signs(policy->request, &signs);
	cJSON_ArrayForEach (item, json_get(result, "left_out"))
		if (is_likely_used(policy, tool_find(item->string), &signs))
			left_out_extend(policy, item);
	json_strings(result, "ca_files", &policy->credentials.ca_files);
	json_strings(result, "java_stores", &policy->credentials.java_stores);
	if (policy->net.allows_own_mirrors || policy->net.mode == NET_MODE_BRIDGE)
		json_strings(result, "hosts", &policy->net.mirrors);
	return 0;
}
