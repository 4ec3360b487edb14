/*
 * agent_config.c - look up values in an agent's variables, arguments and settings files.
 *
 * An agent reads one kind of settings from several layers: the system's files, its options, the
 * project's files and the user's. The first layer that has a key decides.
 */
#include "sessions/profiles/agent_config.h"

#include <fnmatch.h>
#include <glob.h>
#include <string.h>

#include "core/base/fd.h"
#include "core/base/path.h"
#include "core/base/process.h"
#include "core/base/safe_fs.h"
#include "core/base/symlinks.h"
#include "core/base/text.h"
#include "core/settings/document.h"
#include "core/settings/value.h"

#define KEY_PATH_MAX 512
/* The name in a key of each object of an array. */
#define ELEMENT "[]"
#define PROJECT_FILE_MAX ((size_t)256 << 10)

struct config_layer {
	const char *file; /* the FILE of the sources that it serves */
	char *path;       /* or the option that holds the text */
	bool in_project;
	bool visible;          /* to the agent in the session */
	struct strlist values; /* DOTTED.KEY=VALUE */
};

char *agent_config_path(const struct request *request, const cJSON *profile, const char *name)
{
	const cJSON *dirs = json_get(profile, "host_dirs"), *dir;
	auto_free char *usual = path_resolve("/", name);

	cJSON_ArrayForEach (dir, dirs) {
		/* A session of an earlier release has not stored it. */
		const char *moved = strlist_get(&request->agent.host_dirs, dir->string)
					    ?: process_getenv(dir->string);
		auto_free char *prefix = path_resolve("/", cJSON_GetStringValue(dir) ?: "");

		if (!cJSON_IsString(dir) || !moved || !*moved || !path_within(usual, prefix))
			continue;

		auto_free char *cwd = getcwd(NULL, 0), *top = value_path(cwd ?: "/", moved);

		return path_join(top, path_within(usual, prefix));
	}
	return path_join(request->user_home, name);
}

const char *agent_config_layered(const cJSON *profile, const char *path)
{
	const cJSON *file, *layer;

	cJSON_ArrayForEach (file, json_get(profile, "layers"))
		cJSON_ArrayForEach (layer, file)
			if (*layer->valuestring == '/' &&
			    (fnmatch(layer->valuestring, path, FNM_PATHNAME) == 0 ||
			     path_within(layer->valuestring, path)))
				return file->string;
	return NULL;
}

const char *agent_config_given(const struct request *request, const char *name)
{
	return strlist_get(&request->env, name) ?: strlist_get(&request->settings_env, name);
}

char *agent_config_workdir(const struct request *request)
{
	if (!request->project)
		return NULL;

	auto_free char *top = path_resolve("/", request->project_at ?: request->project);
	auto_free char *guest = path_resolve(top, request->workdir ?: ".");

	return path_within(guest, top) ? path_join(request->project, path_within(guest, top))
				       : NULL;
}

char *agent_config_fill(const char *text, const char *token, const char *value)
{
	const char *at = strstr(text, token);

	return at ? xasprintf("%.*s%s%s", (int)(at - text), text, value, at + strlen(token))
		  : xstrdup(text);
}

void agent_config_expand(const struct agent_config *config, const char *source,
			 struct strlist *sources)
{
	const cJSON *places = json_get(json_get(config->profile, "provider_settings"), "variables");
	const cJSON *place;

	if (*source != '$' || !cJSON_GetArraySize(places)) {
		strlist_add(sources, source);
		return;
	}
	cJSON_ArrayForEach (place, places)
		strlist_adopt(sources, agent_config_fill(place->valuestring, "*", source + 1));
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than the parsers allow */
static void add_values(const cJSON *parent, const char *prefix, struct strlist *values)
{
	const cJSON *item;

	cJSON_ArrayForEach (item, parent) {
		const char *name = item->string
					   ?: cJSON_IsObject(item) ? ELEMENT
								   : item->valuestring;
		const char *word = cJSON_IsTrue(item) || item->valueint ? "true" : "false";

		if (!name || strlen(prefix) + strlen(name) > KEY_PATH_MAX)
			continue;

		auto_free char *inner = xasprintf("%s%s.", prefix, name);

		if (item->child)
			add_values(item, inner, values);
		else if (!cJSON_IsNull(item) && !cJSON_IsObject(item) && !cJSON_IsArray(item))
			strlist_adopt(values, xasprintf("%s%s=%s", prefix, name,
							item->valuestring ?: word));
	}
}

static struct config_layer *add_layer(struct agent_config *config, const char *path,
				      const cJSON *tree)
{
	struct config_layer *layer = array_push(config->layers, config->layer_count);

	layer->file = config->files.items[config->files.count - 1];
	layer->path = xstrdup(path);
	add_values(tree, "", &layer->values);
	return layer;
}

static void add_file(struct agent_config *config, const char *path, bool in_project, bool visible)
{
	auto_free char *real = access(path, R_OK) == 0 ? realpath(path, NULL) : NULL;
	auto_buffer struct buffer bytes = { 0 };
	struct error err = { 0 };
	size_t limit = in_project ? PROJECT_FILE_MAX : DOCUMENT_SIZE_MAX;
	bool read = real && safe_fs_read(AT_FDCWD, real, limit, &bytes, &err) == 0;
	const char *text = buffer_text(&bytes);
	auto_json cJSON *tree = read ? document_parse(path, text, bytes.len, &err) : NULL;

	if (tree) {
		struct config_layer *layer = add_layer(config, path, tree);

		layer->in_project = in_project;
		layer->visible = visible;
		return;
	}
	/* A malformed file with no URL and no switch like CLAUDE_CODE_USE_* selects no server. */
	if (err.code != EFBIG && !strcasestr(text, "url") && !strstr(text, "_USE_"))
		return;

	auto_free char *shown = path_shorten(path, config->request->user_home);

	config->error = err;
	fail_while(&config->error, "find which server the agent uses");
	fail_hint(&config->error, "repair %s, or move it away", shown);
}

/* A clone lacks the files that git ignores, which such settings often are. */
static void add_project_file(struct agent_config *config, const char *path)
{
	const struct request *request = config->request;

	add_file(config, path, true,
		 request->project && !request->clone && path_within(path, request->project));
}

/* Searches the working directory and its parents, up to the home, whose files are the user's. */
static void add_project_files(struct agent_config *config, const char *name)
{
	auto_free char *home = symlinks_resolve_new(config->request->user_home);
	auto_free char *dir = agent_config_workdir(config->request);

	while (dir && dir[1] && !text_equal(dir, home)) {
		auto_free char *path = path_join(dir, name), *parent = path_parent(dir);

		add_project_file(config, path);
		string_set(&dir, parent);
	}
}

/* Of the files that match, the last in order of name comes first. */
static void add_system_files(struct agent_config *config, const char *pattern)
{
	glob_t found;

	if (glob(pattern, 0, NULL, &found) != 0)
		return;
	for (size_t i = found.gl_pathc; i--;)
		add_file(config, found.gl_pathv[i], false, !config->request->root.image);
	globfree(&found);
}

/* Accepts "--name VALUE", "--name=VALUE", "-n VALUE" and "-nVALUE". */
static const char *option_at(const struct strlist *words, size_t index, const char *options)
{
	split_each (option, options, " ") {
		const char *rest = skip_prefix(words->items[index], option);

		if (rest && (!*rest || *rest == '=' || option[1] != '-'))
			return *rest ? rest + (*rest == '=') : words->items[index + 1];
	}
	return NULL;
}

/* The last one counts. */
static const char *find_option(const struct request *request, const char *options)
{
	const char *value = NULL;

	for (size_t i = request->command.count; !value && i--;)
		value = option_at(&request->command, i, options);
	return value;
}

/* KEY=VALUE, whose value is TOML or else plain text. */
static void add_assignment(struct agent_config *config, const char *option, const char *text)
{
	auto_free char *copy = xstrdup(text);
	char *value = copy, *key = text_trim(strsep(&value, "="));
	auto_free char *line = xasprintf("value=%s", value ?: "");
	auto_json cJSON *parsed = document_parse(".toml", line, strlen(line), &(struct error){ 0 });
	auto_json cJSON *tree = cJSON_CreateObject();

	json_put(tree, key,
		 parsed ? cJSON_Duplicate(parsed->child, true)
			: cJSON_CreateString(value ? text_trim(value) : ""));
	add_layer(config, option, tree)->visible = true;
}

/* An option holds an assignment for TOML settings. For others it holds the text or a file's path.
 */
static void add_options(struct agent_config *config, const char *file, const char *options)
{
	const struct strlist *words = &config->request->command;
	auto_free char *option = xstrndup(options, strcspn(options, " "));
	auto_free char *dir = agent_config_workdir(config->request);

	for (size_t i = words->count; i--;) {
		const char *text = option_at(words, i, options);

		if (text && text_ends_with(file, ".toml")) {
			add_assignment(config, option, text);
		} else if (text && text[strspn(text, " \t\r\n")] == '{') {
			auto_json cJSON *tree = cJSON_Parse(text);

			add_layer(config, option, tree)->visible = true;
		} else if (text) {
			auto_free char *path =
				path_resolve(dir ?: config->request->user_home, text);

			add_project_file(config, path);
		}
	}
}

/* A file of `extracts` is at its `from` on the host, unless a variable moves its folder. */
static void add_user_file(struct agent_config *config, const char *name)
{
	const char *from = json_text(json_get(json_get(config->profile, "extracts"), name), "from");
	auto_free char *usual = path_join(config->request->user_home, name);
	auto_free char *path = agent_config_path(config->request, config->profile, name);
	auto_strlist struct strlist copied = { 0 };
	bool visible = false;

	if (from && text_equal(path, usual)) {
		free(path);
		path = path_join(config->request->user_home, from);
	}
	json_strings(config->profile, "settings", &copied);
	strlist_each (pattern, &copied)
		visible |= fnmatch(pattern, name, FNM_PATHNAME) == 0;
	add_file(config, path, false, visible);
}

/* Only an option selects it, since the settings are not read yet. */
static void add_preset_file(struct agent_config *config, const char *template)
{
	auto_strlist struct strlist sources = { 0 };

	json_strings(json_get(config->profile, "provider_settings"), "preset", &sources);
	strlist_each (source, &sources) {
		const char *preset = *source == '-' ? find_option(config->request, source) : NULL;
		auto_free char *name =
			preset ? agent_config_fill(template, "{preset}", preset) : NULL;

		if (name)
			add_user_file(config, name);
	}
}

/* Returns the source's FILE, as its layers have it. */
static const char *load_layers(struct agent_config *config, const char *source)
{
	auto_free char *file = xstrndup(source, strcspn(source, "#"));
	auto_strlist struct strlist names = { 0 };

	strlist_each (loaded, &config->files)
		if (text_equal(loaded, file))
			return loaded;
	strlist_add(&config->files, file);
	json_strings(json_get(config->profile, "layers"), file, &names);
	if (!names.count)
		strlist_add(&names, file);
	strlist_each (name, &names) {
		if (*name == '-')
			add_options(config, file, name);
		else if (*name == '/')
			add_system_files(config, name);
		else if (skip_prefix(name, "./"))
			add_project_files(config, name + 2);
		else if (strstr(name, "{preset}"))
			add_preset_file(config, name);
		else
			add_user_file(config, name);
	}
	return config->files.items[config->files.count - 1];
}

static const char *key_of(const char *source)
{
	return *source == '$' || *source == '-' ? NULL : strchr(source, '#') + 1;
}

/* The first layer that decides the source. Of .env files, only the first one found is read. */
static const struct config_layer *find_layer(struct agent_config *config, const char *source,
					     bool with_project)
{
	const char *key = key_of(source), *file = key ? load_layers(config, source) : NULL;

	for (size_t i = 0; file && i < config->layer_count; i++) {
		const struct config_layer *layer = &config->layers[i];

		if (layer->file == file && (with_project || !layer->in_project) &&
		    (strlist_get(&layer->values, key) || text_ends_with(file, ".env")))
			return layer;
	}
	return NULL;
}

const char *agent_config_get(struct agent_config *config, const char *source)
{
	const struct config_layer *layer = find_layer(config, source, false);
	const char *value = layer ? strlist_get(&layer->values, key_of(source)) : NULL;

	if (*source == '$')
		value = agent_config_given(config->request, source + 1) ?: getenv(source + 1);
	else if (*source == '-')
		value = find_option(config->request, source);
	return value && *value ? value : NULL;
}

const char *agent_config_first(struct agent_config *config, const struct strlist *sources)
{
	strlist_each (source, sources)
		if (agent_config_get(config, source))
			return source;
	return NULL;
}

bool agent_config_stores(struct agent_config *config, const char *name)
{
	auto_free char *variable = xasprintf("$%s", name);
	auto_strlist struct strlist sources = { 0 };

	agent_config_expand(config, variable, &sources);
	strlist_each (source, &sources)
		if (*source != '$' && agent_config_get(config, source))
			return true;
	return false;
}

bool agent_config_is_on(const char *value)
{
	return value && *value && !text_equal(value, "0") && strcasecmp(value, "false") != 0;
}

void agent_config_match(struct agent_config *config, const char *source, struct strlist *names)
{
	const char *pattern = key_of(source), *star = pattern ? strchr(pattern, '*') : NULL;
	const char *file = star ? load_layers(config, source) : NULL;

	for (size_t i = 0; file && i < config->layer_count; i++) {
		if (config->layers[i].file != file)
			continue;
		strlist_each (pair, &config->layers[i].values) {
			auto_free char *key = xstrndup(pair, strcspn(pair, "="));

			if (strlen(key) < strlen(pattern) || strstr(key, "." ELEMENT ".") ||
			    strncmp(key, pattern, star - pattern) != 0 ||
			    !text_ends_with(key, star + 1))
				continue;
			key[strlen(key) - strlen(star + 1)] = 0;
			strlist_add_once(names, key + (star - pattern));
		}
	}
}

void agent_config_collect(struct agent_config *config, const char *source, struct strlist *values)
{
	const char *pattern = key_of(source), *file = pattern ? load_layers(config, source) : NULL;

	for (size_t i = 0; file && i < config->layer_count; i++) {
		if (config->layers[i].file != file)
			continue;
		strlist_each (pair, &config->layers[i].values) {
			auto_free char *key = xstrndup(pair, strcspn(pair, "="));

			if (fnmatch(pattern, key, 0) == 0)
				strlist_add_once(values, pair + strlen(key) + 1);
		}
	}
}

static char *describe_in(const struct agent_config *config, const char *source,
			 const struct config_layer *layer)
{
	if (!layer)
		return xstrdup(source + (*source == '$'));

	auto_free char *shown = path_shorten(layer->path, config->request->user_home);
	auto_free char *text = xasprintf("%s in %s", key_of(source), shown);

	return text_sanitise(text);
}

char *agent_config_find_project(struct agent_config *config, const struct strlist *sources,
				bool *visible)
{
	const char *first = agent_config_first(config, sources);
	const char *usual = first ? agent_config_get(config, first) : NULL;

	strlist_each (source, sources) {
		const struct config_layer *layer = find_layer(config, source, true);
		const char *value = layer ? strlist_get(&layer->values, key_of(source)) : NULL;

		if (layer && layer->in_project && (value || source == first) &&
		    !text_equal(value, usual) &&
		    (agent_config_is_on(value) || agent_config_is_on(usual))) {
			*visible = layer->visible;
			return describe_in(config, source, layer);
		}
		if (source == first)
			break;
	}
	return NULL;
}

const char *agent_config_origin(struct agent_config *config, const char *source)
{
	const struct config_layer *layer = find_layer(config, source, false);

	return layer && *layer->path == '/' ? layer->path : NULL;
}

bool agent_config_is_visible(struct agent_config *config, const char *source)
{
	const struct config_layer *layer = find_layer(config, source, false);

	if (*source == '$')
		return agent_config_given(config->request, source + 1);
	return !layer || layer->visible;
}

char *agent_config_describe(struct agent_config *config, const char *source)
{
	return describe_in(config, source, find_layer(config, source, false));
}

void agent_config_done(struct agent_config *config)
{
	for (size_t i = 0; i < config->layer_count; i++) {
		free(config->layers[i].path);
		strlist_done(&config->layers[i].values);
	}
	free(config->layers);
	strlist_done(&config->files);
}
