/*
 * settings.c - merge the settings files, applying a project's file as far as it is trusted.
 *
 * The user's file is trusted and a project's is not: nothing in it loosens the sandbox until the
 * user has trusted its exact content.
 */
#include "core/settings/settings.h"

#include <assert.h>
#include <string.h>

#include "core/base/fd.h"
#include "core/base/message.h"
#include "core/base/path.h"
#include "core/base/safe_fs.h"
#include "core/base/text.h"
#include "core/storage/storage.h"

/* An entry of `projects` that applies. */
struct entry {
	size_t depth, order;
	cJSON *values;
};

static struct settings_options options;

void settings_set_options(const struct settings_options *given)
{
	options = *given;
}

const struct settings_options *settings_options(void)
{
	return &options;
}

static const char *config_override(void)
{
	const char *named = options.config ? options.config : getenv("AGENTTOP_CONFIG");

	return named && *named ? named : NULL;
}

char *settings_user_path(void)
{
	if (!config_override())
		return storage_path(STORAGE_CONFIG, "config.json");

	auto_free char *cwd = getcwd(NULL, 0);

	return value_path(cwd ? cwd : "/", config_override());
}

char *settings_user_dir(const char *sub)
{
	auto_free char *file = settings_user_path(), *dir = path_parent(file);

	return path_join(dir, sub);
}

static bool has_item(const cJSON *list, const cJSON *wanted)
{
	const cJSON *item;

	cJSON_ArrayForEach (item, list)
		if (cJSON_Compare(item, wanted, true))
			return true;
	return false;
}

static void merge_value(cJSON *values, const cJSON *value)
{
	const struct setting *row = setting_find(value->string);
	enum setting_shape shape = row->shape;
	cJSON *existing = json_get(values, value->string);
	const cJSON *item;

	if (shape == SHAPE_ONE || shape == SHAPE_LIST) {
		json_put(values, value->string, cJSON_Duplicate(value, true));
		return;
	}
	if (!existing)
		existing = json_put(values, value->string, cJSON_Duplicate(value, false));
	cJSON_ArrayForEach (item, value) {
		if (shape == SHAPE_MAP)
			json_put(existing, item->string, cJSON_Duplicate(item, true));
		else if (row->separate || !has_item(existing, item))
			cJSON_AddItemToArray(existing, cJSON_Duplicate(item, true));
	}
	if (row->separate && value->child)
		cJSON_AddItemToArray(existing, cJSON_CreateArray());
}

static void merge(struct settings *settings, const cJSON *values)
{
	const cJSON *value;

	cJSON_ArrayForEach (value, values)
		merge_value(settings->values, value);
}

char *settings_match_project(const char *dir, const char *name, const char *project)
{
	auto_free char *path = value_path(dir, name);

	if (path_within(project, path))
		return take_ptr(&path);

	auto_free char *real = realpath(path, NULL);

	return real && path_within(project, real) ? take_ptr(&real) : NULL;
}

static int compare_entries(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return (a->depth == b->depth ? a->order < b->order : a->depth < b->depth) ? -1 : 1;
}

/* Applies the entries for `project` and the directories above it, outermost first. */
static int apply_projects(struct settings *settings, struct settings_file source,
			  const char *project, struct error *err)
{
	const cJSON *projects = json_get(source.doc->root, "projects"), *item;
	auto_json cJSON *entry_values = cJSON_CreateArray();
	auto_free struct entry *entries = NULL;
	size_t count = 0;

	if (projects && !cJSON_IsObject(projects) && !cJSON_IsNull(projects)) {
		fail(err, 0, "projects: expected an object from paths to settings");
		return jsonc_fail_at(source.doc, projects, err);
	}
	source.for_project = true;
	cJSON_ArrayForEach (item, projects) {
		auto_free char *path =
			project ? settings_match_project(source.origin.dir, item->string, project)
				: NULL;

		if (!path)
			continue;
		source.origin.project = path;

		struct entry entry = { strlen(path), count,
				       settings_file_read(&source, item, err) };

		if (!entry.values)
			return -1;
		cJSON_AddItemToArray(entry_values, entry.values);
		*array_push(entries, count) = entry;
	}
	if (count > 1)
		qsort(entries, count, sizeof(*entries), compare_entries);
	for (size_t i = 0; i < count; i++)
		merge(settings, entries[i].values);
	return 0;
}

static int apply_user(struct settings *settings, const char *project, struct error *err)
{
	auto_free char *path = settings_user_path();
	auto_jsonc struct jsonc doc = { 0 };

	if (jsonc_load(&doc, path, err) < 0)
		return (err->code == ENOENT || err->code == ENOTDIR) && !config_override() ? 0 : -1;

	auto_free char *dir = path_parent(path);
	struct settings_file source = {
		.doc = &doc,
		.origin = { .dir = dir, .project = project },
		.validate = options.validate,
		.warnings = &settings->warnings,
	};
	auto_json cJSON *values = settings_file_read(&source, doc.root, err);

	if (!values)
		return -1;
	merge(settings, values);
	return apply_projects(settings, source, project, err);
}

/* A copy of the effective value. */
static cJSON *current(const struct settings *settings, const struct setting *row)
{
	const cJSON *given = json_get(settings->values, row->key);

	if (given) {
		cJSON *copy = cJSON_Duplicate(given, true);

		/* The nested arrays are only for `settings_patterns`, or end a list. */
		for (cJSON *item = copy->child, *next; item; item = next) {
			next = item->next;
			if (cJSON_IsArray(item))
				cJSON_Delete(cJSON_DetachItemViaPointer(copy, item));
		}
		return copy;
	}
	if (row->shape != SHAPE_ONE)
		return row->shape == SHAPE_MAP ? cJSON_CreateObject() : cJSON_CreateArray();
	return row->preset ? value_constant(row, row->preset) : cJSON_CreateNull();
}

static bool tightens(const struct settings *settings, const struct setting *row, const cJSON *value)
{
	if (row->scope != SETTING_TIGHTENS)
		return false;
	if (row->shape == SHAPE_APPEND)
		return true;

	auto_json cJSON *bound =
		row->tightest ? value_constant(row, row->tightest) : current(settings, row);

	if (row->tightest)
		return cJSON_Compare(value, bound, true);
	if (row->ordered) {
		const char *chosen = strstr(row->choices, cJSON_GetStringValue(value) ?: "");

		return chosen && chosen != row->choices &&
		       chosen >= strstr(row->choices, cJSON_GetStringValue(bound) ?: "");
	}
	return value->valuedouble > 0 &&
	       (bound->valuedouble <= 0 || value->valuedouble <= bound->valuedouble);
}

static bool is_harmless(const struct setting *row, const cJSON *value)
{
	auto_json cJSON *max = row->harmless_max ? value_constant(row, row->harmless_max) : NULL;

	return row->scope == SETTING_HARMLESS && (!max || value->valuedouble <= max->valuedouble);
}

static void add_trust_requests(struct strlist *trust_requests, const cJSON *value)
{
	const cJSON *item = value->child ? value->child : value;

	for (; item; item = item == value ? NULL : item->next) {
		auto_free char *text = json_to_string(item);
		bool named = item != value && item->string;

		strlist_adopt(trust_requests,
			      xasprintf("%s%s%s: %s", value->string, named ? "." : "",
					named ? item->string : "", text));
	}
}

/* Applies what only tightens, and lists what needs trust. */
static void apply_untrusted(struct settings *settings)
{
	const cJSON *value;

	cJSON_ArrayForEach (value, settings->local_values) {
		const struct setting *row = setting_find(value->string);
		auto_json cJSON *now = current(settings, row);

		if (tightens(settings, row, value))
			merge_value(settings->values, value);
		else if (!is_harmless(row, value) && !cJSON_Compare(now, value, true))
			add_trust_requests(&settings->trust_requests, value);
	}
	for (size_t i = 0; i < settings->local.entry_count; i++)
		strlist_adopt(
			&settings->trust_requests,
			xasprintf(PROJECT_SETTINGS_DIR "/%s", settings->local.entries[i].path));
}

/* Parses `bytes`, the content of the .agenttop.json in `dir`. */
static cJSON *parse_local(struct settings *settings, const char *dir, const struct buffer *bytes,
			  struct error *err)
{
	auto_free char *file = path_join(dir, PROJECT_SETTINGS_FILE);
	auto_jsonc struct jsonc doc = { 0 };
	struct settings_file source = {
		.doc = &doc,
		.origin = { .dir = dir },
		.for_project = true,
		.validate = options.validate,
		.warnings = &settings->warnings,
	};

	if (jsonc_parse(&doc, file, bytes->data, bytes->len, err) < 0)
		return NULL;
	return settings_file_read(&source, doc.root, err);
}

static int apply_nearest(struct settings *settings, const char *project, struct error *err)
{
	struct project_settings *local = &settings->local;

	if (project_settings_read(local, project, &settings->warnings, err) < 0)
		return -1;
	if (local->file) {
		settings->local_values = parse_local(settings, local->dir, &local->bytes, err);
		if (!settings->local_values)
			return -1;
	}
	apply_untrusted(settings);
	if (settings->trust_requests.count)
		settings->trust = trust_lookup(settings->local.dir, settings->local.hash);
	if (settings_need_trust(settings) &&
	    (options.trust_local || value_is_true(getenv("AGENTTOP_TRUST_LOCAL")))) {
		settings->trust = TRUST_GRANTED;
		settings->trusted_once = true;
	}
	if (!settings_need_trust(settings))
		merge(settings, settings->local_values);
	return 0;
}

/* Whether an outer file's `value` is tighter than the effective one, which no trusted file set. */
static bool is_shadowed(const struct settings *settings, const struct setting *row,
			const cJSON *value)
{
	auto_json cJSON *now = current(settings, row);

	if (settings->trust == TRUST_GRANTED && json_get(settings->local_values, row->key))
		return false;
	return tightens(settings, row, value) && !cJSON_Compare(now, value, true);
}

/* A session can create a nearer file, which must not remove the guards set in `dir`. */
static int apply_outer(struct settings *settings, const char *dir, struct error *err)
{
	auto_free char *file = path_join(dir, PROJECT_SETTINGS_FILE);
	auto_buffer struct buffer bytes = { 0 };
	auto_fd int fd = safe_fs_open(AT_FDCWD, dir, O_PATH | O_DIRECTORY, 0);
	const cJSON *value;

	if (fd < 0)
		return fail(err, errno, "open %s", dir);
	if (project_settings_read_file(fd, file, &bytes, err) < 0)
		return -1;

	auto_json cJSON *values = parse_local(settings, dir, &bytes, err);

	cJSON_ArrayForEach (value, values) {
		const struct setting *row = setting_find(value->string);

		if (row->shape == SHAPE_APPEND && tightens(settings, row, value))
			merge_value(settings->values, value);
		else if (is_shadowed(settings, row, value))
			strlist_adopt(
				&settings->warnings,
				xasprintf("%s: its tighter %s does not apply, because %s is nearer",
					  file, row->key, settings->local.file));
	}
	return values ? 0 : -1;
}

static int apply_local(struct settings *settings, const char *project, struct error *err)
{
	int result = apply_nearest(settings, project, err);
	auto_free char *dir = settings->local.file ? xstrdup(settings->local.dir) : NULL;

	while (result == 0 && dir) {
		auto_free char *below = take_ptr(&dir);

		dir = project_settings_find_next(project, below, &settings->warnings);
		if (dir)
			result = apply_outer(settings, dir, err);
	}
	if (result < 0 && !err->hint[0])
		return fail_hint(err, "fix the file, or ignore it with --no-local");
	return result;
}

static struct settings *defaults(void)
{
	struct settings *settings = xcalloc(1, sizeof(*settings));

	settings->values = cJSON_CreateObject();
	return settings;
}

struct settings *settings_load(const char *project, struct error *err)
{
	auto_settings struct settings *settings = defaults();

	if (apply_user(settings, project, err) < 0 ||
	    (project && !options.no_local && apply_local(settings, project, err) < 0))
		return NULL;
	return take_ptr(&settings);
}

struct settings *settings_load_or_defaults(void)
{
	struct error err;
	struct settings *settings = settings_load(NULL, &err);

	if (!settings) {
		settings = defaults();
		strlist_add(&settings->warnings, err.text);
	}
	return settings;
}

void settings_free(struct settings *settings)
{
	if (!settings)
		return;
	cJSON_Delete(settings->values);
	cJSON_Delete(settings->local_values);
	strlist_done(&settings->warnings);
	strlist_done(&settings->trust_requests);
	project_settings_done(&settings->local);
	free(settings);
}

bool settings_need_trust(const struct settings *settings)
{
	return settings->trust != TRUST_NOT_NEEDED && settings->trust != TRUST_GRANTED;
}

int settings_decide_trust(struct settings *settings, bool granted, struct error *err)
{
	if (trust_save(settings->local.dir, settings->local.hash, granted, err) < 0)
		return -1;
	settings->trust = granted ? TRUST_GRANTED : TRUST_REFUSED;
	if (granted)
		merge(settings, settings->local_values);
	return 0;
}

void settings_print_warnings(const struct settings *settings)
{
	static const char *const reasons[] = {
		[TRUST_UNKNOWN] = "is not trusted",
		[TRUST_CHANGED] = "has changed and is not trusted",
		[TRUST_REFUSED] = "was refused trust",
	};

	strlist_each (warning, &settings->warnings)
		message_warning("%s", warning);
	if (!settings_need_trust(settings))
		return;

	auto_free char *folder = path_join(settings->local.dir, PROJECT_SETTINGS_DIR);
	auto_free char *dir = text_quote(settings->local.dir);

	message_warning("%s %s: ignoring all but what tightens the sandbox",
			settings->local.file ? settings->local.file : folder,
			reasons[settings->trust]);
	message_hint("to use it: agenttop trust add %s", dir);
}

static cJSON *current_by_key(const struct settings *settings, const char *key)
{
	const struct setting *row = setting_find(key);

	assert(row);
	return current(settings, row);
}

bool settings_bool(const struct settings *settings, const char *key)
{
	auto_json cJSON *value = current_by_key(settings, key);

	return cJSON_IsTrue(value);
}

double settings_number(const struct settings *settings, const char *key)
{
	auto_json cJSON *value = current_by_key(settings, key);

	return value->valuedouble;
}

int64_t settings_int(const struct settings *settings, const char *key)
{
	double number = settings_number(settings, key);

	return (int64_t)(setting_find(key)->type == SETTING_TIME ? number * 1000 + 0.5 : number);
}

const char *settings_text(const struct settings *settings, const char *key)
{
	const struct setting *row = setting_find(key);

	assert(row);
	return settings_is_set(settings, key) ? json_text(settings->values, key) : row->preset;
}

void settings_list(const struct settings *settings, const char *key, struct strlist *out)
{
	const cJSON *list = json_get(settings->values, key), *item;

	assert(setting_find(key));
	cJSON_ArrayForEach (item, list)
		if (!cJSON_IsArray(item))
			strlist_adopt(out, cJSON_IsObject(list) ? xasprintf("%s=%s", item->string,
									    item->valuestring)
								: xstrdup(item->valuestring));
		else if (setting_find(key)->separate)
			strlist_add(out, SETTING_LIST_END);
}

void settings_patterns(const struct settings *settings, const char *key, struct strlist *out)
{
	const cJSON *list = json_get(settings->values, key), *item;

	cJSON_ArrayForEach (item, list)
		if (cJSON_IsArray(item))
			strlist_adopt(out, json_to_string(item));
}

bool settings_is_set(const struct settings *settings, const char *key)
{
	return json_get(settings->values, key) != NULL;
}

cJSON *settings_to_json(const struct settings *settings)
{
	cJSON *root = cJSON_CreateObject();

	for (const struct setting *row = setting_table; row->key; row++) {
		auto_strlist struct strlist names = { 0 };
		cJSON *at = root;

		strlist_split(&names, row->key, ".");
		for (size_t i = 0; i + 1 < names.count; i++) {
			cJSON *section = json_get(at, names.items[i]);

			at = section ? section : json_put(at, names.items[i], cJSON_CreateObject());
		}
		json_put(at, names.items[names.count - 1], current(settings, row));
	}
	return root;
}
