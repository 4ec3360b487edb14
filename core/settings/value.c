/* value.c - convert and validate the value of one setting, and resolve its paths. */
#include "core/settings/value.h"

#include <assert.h>
#include <string.h>
#include <unistd.h>

#include "core/base/ctrl_key.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/storage/storage.h"

char *value_path(const char *dir, const char *written)
{
	if (!text_equal(written, "~") && !skip_prefix(written, "~/"))
		return path_resolve(dir, written);

	auto_free char *home = storage_user_home();

	return path_resolve(home, written + 1 + strspn(written + 1, "/"));
}

/* The entry of `choices` that equals `text` ignoring case, or NULL. */
/* Returns where `choices` has it, in any case. */
static const char *find_choice(const char *choices, const char *text)
{
	size_t len = strlen(text);

	for (const char *end; *choices; choices = end + (*end == '|')) {
		end = strchrnul(choices, '|');
		if ((size_t)(end - choices) == len && strncasecmp(choices, text, len) == 0)
			return choices;
	}
	return NULL;
}

bool value_is_true(const char *text)
{
	auto_free char *trimmed = text_trim(xstrdup(text ?: ""));

	return find_choice("true|yes|on|1", trimmed);
}

static cJSON *read_bool(const char *text, struct error *err)
{
	bool no = find_choice("false|no|off|0", text);

	if (no || value_is_true(text))
		return cJSON_CreateBool(!no);
	fail_usage(err, "'%s' is neither true nor false", text);
	return NULL;
}

static cJSON *read_choice(const struct setting *row, const char *text, struct error *err)
{
	const char *found = find_choice(row->choices, text);
	auto_free char *choice = found ? xstrndup(found, strlen(text)) : NULL;

	if (choice)
		return cJSON_CreateString(choice);
	fail_usage(err, "'%s' is not one of %s", text, row->choices);
	return NULL;
}

static cJSON *read_number(const char *text, struct error *err)
{
	auto_json cJSON *number = cJSON_ParseWithOpts(text, NULL, true);

	if (cJSON_IsNumber(number) && number->valuedouble >= 0 && number->valuedouble < 1e9)
		return take_ptr(&number);
	fail_usage(err, "'%s' is not a number from 0 to a billion", text);
	return NULL;
}

static cJSON *read_quantity(enum setting_type type, const char *text, struct error *err)
{
	int64_t n;
	int failed = type == SETTING_TIME   ? units_parse_time(text, &n, err)
		     : type == SETTING_SIZE ? units_parse_size(text, &n, err)
					    : units_parse_count(text, &n, err);

	return failed ? NULL : cJSON_CreateNumber((double)n / (type == SETTING_TIME ? 1000 : 1));
}

/* A pattern with wildcards or a negation, in the form that means the same in any file. */
static char *absolute_pattern(const char *dir, const char *written)
{
	const char *pattern = written + (written[0] == '!');
	const char *slash = strchr(pattern, '/');
	auto_free char *relative = xasprintf("%s%s", slash && slash[1] ? "" : "**/", pattern);
	auto_free char *path = value_path(dir, relative);

	return xasprintf("%s%s%s", pattern == written ? "" : "!", path,
			 text_ends_with(pattern, "/") ? "/" : "");
}

static bool takes_patterns(const struct setting *row)
{
	return row->type == SETTING_PROJECT_PATH && row->shape == SHAPE_APPEND;
}

static cJSON *read_path(const struct setting *row, const char *text,
			const struct value_origin *origin, struct error *err)
{
	if (!*text) {
		fail_usage(err, "a path cannot be empty");
		return NULL;
	}
	if (!origin || (row->type == SETTING_PROGRAM && !strchr(text, '/')))
		return cJSON_CreateString(text);

	bool in_project = row->type == SETTING_PROJECT_PATH && origin->project;
	const char *dir = in_project ? origin->project : origin->dir;
	auto_free char *path = value_path(dir, text);

	if (takes_patterns(row) && (text[0] == '!' || strchr(text, '*')) &&
	    access(path, F_OK) < 0) {
		free(path);
		path = absolute_pattern(dir, text);
	}
	return cJSON_CreateString(path);
}

static cJSON *read_volume(const char *text, const struct value_origin *origin, struct error *err)
{
	const char *guest = NULL;

	for (const char *at = strstr(text, ":/"); at; at = strstr(at + 1, ":/"))
		guest = at;
	if (!guest || guest == text) {
		fail_usage(err, "'%s' is not HOST:GUEST[:ro|rw] with an absolute GUEST", text);
		return NULL;
	}
	if (!origin)
		return cJSON_CreateString(text);

	auto_free char *written = xstrndup(text, guest - text);
	auto_free char *host = value_path(origin->dir, written);
	auto_free char *volume = xasprintf("%s%s", host, guest);

	return cJSON_CreateString(volume);
}

static cJSON *read_text(const struct setting *row, const char *written,
			const struct value_origin *origin, struct error *err)
{
	auto_free char *text = text_trim(xstrdup(written));

	switch (row->type) {
	case SETTING_TEXT:
		return cJSON_CreateString(row->shape == SHAPE_MAP ? written : text);
	case SETTING_BOOL:
		return read_bool(text, err);
	case SETTING_NUMBER:
		return read_number(text, err);
	case SETTING_CHOICE:
		return read_choice(row, text, err);
	case SETTING_HOTKEY:
		return ctrl_key_check(text, err) < 0 ? NULL : cJSON_CreateString(text);
	case SETTING_PROGRAM:
	case SETTING_PROJECT_PATH:
		return read_path(row, text, origin, err);
	case SETTING_VOLUME:
		return read_volume(text, origin, err);
	default:
		return read_quantity(row->type, text, err);
	}
}

cJSON *value_constant(const struct setting *row, const char *text)
{
	struct error err;
	cJSON *value = read_text(row, text, NULL, &err);

	assert(value);
	return value;
}

static int check_bounds(const struct setting *row, const cJSON *value, const char *text,
			struct error *err)
{
	auto_json cJSON *min = row->min ? value_constant(row, row->min) : NULL;
	auto_json cJSON *max = row->max ? value_constant(row, row->max) : NULL;

	if (min && value->valuedouble < min->valuedouble)
		return fail_usage(err, "'%s' is less than %s", text, row->min);
	if (max && value->valuedouble > max->valuedouble)
		return fail_usage(err, "'%s' is more than %s", text, row->max);
	return 0;
}

static cJSON *read_one(const struct setting *row, const cJSON *written,
		       const struct value_origin *origin, struct error *err)
{
	if (cJSON_IsArray(written) || cJSON_IsObject(written) || cJSON_IsNull(written)) {
		fail_usage(err, "expected a single value, found %s",
			   cJSON_IsArray(written)  ? "a list"
			   : cJSON_IsNull(written) ? "null"
						   : "an object");
		return NULL;
	}

	auto_free char *text =
		cJSON_IsString(written) ? xstrdup(written->valuestring) : json_to_string(written);
	auto_json cJSON *value = read_text(row, text, origin, err);

	return !value || check_bounds(row, value, text, err) < 0 ? NULL : take_ptr(&value);
}

/* A relative path in the user's file is also guarded beside that file, if it exists there. */
static void add_config_relative(cJSON *list, const cJSON *written,
				const struct value_origin *origin)
{
	if (!origin || !origin->project || !cJSON_IsString(written))
		return;

	auto_free char *path = value_path(origin->dir, written->valuestring);

	if (access(path, F_OK) == 0)
		cJSON_AddItemToArray(list, cJSON_CreateString(path));
}

static int add_item(const struct setting *row, cJSON *list, const cJSON *written,
		    const struct value_origin *origin, struct error *err)
{
	auto_strlist struct strlist pieces = { 0 };
	auto_json cJSON *item = read_one(row, written, origin, err);

	if (!item)
		return -1;
	if (row->type == SETTING_PROJECT_PATH)
		add_config_relative(list, written, origin);
	if (!row->splits || !cJSON_IsString(item)) {
		cJSON_AddItemToArray(list, take_ptr(&item));
		return 0;
	}
	strlist_split(&pieces, item->valuestring, ",");
	for (size_t i = 0; i < pieces.count; i++)
		if (*text_trim(pieces.items[i]))
			cJSON_AddItemToArray(list, cJSON_CreateString(pieces.items[i]));
	return 0;
}

static cJSON *read_list(const struct setting *row, const cJSON *written,
			const struct value_origin *origin, const cJSON **bad_item,
			struct error *err)
{
	auto_json cJSON *list = cJSON_CreateArray();
	const cJSON *item;

	if (!cJSON_IsArray(written))
		return add_item(row, list, written, origin, err) < 0 ? NULL : take_ptr(&list);
	cJSON_ArrayForEach (item, written) {
		*bad_item = item;
		if (add_item(row, list, item, origin, err) < 0)
			return NULL;
	}
	return take_ptr(&list);
}

static cJSON *read_map(const struct setting *row, const cJSON *written,
		       const struct value_origin *origin, const cJSON **bad_item, struct error *err)
{
	auto_json cJSON *map = cJSON_CreateObject();
	const cJSON *item;

	if (!cJSON_IsObject(written)) {
		fail_usage(err, "expected an object, as in { \"NAME\": \"value\" }");
		return NULL;
	}
	cJSON_ArrayForEach (item, written) {
		cJSON *value = read_one(row, item, origin, err);

		*bad_item = item;
		if (!value)
			return NULL;
		cJSON_AddItemToObject(map, item->string, value);
	}
	return take_ptr(&map);
}

/* Ends `list` with an array of the directory and the items as written, for `settings_patterns`. */
static void add_patterns(cJSON *list, const cJSON *written, const struct value_origin *origin)
{
	cJSON *patterns = cJSON_CreateArray();
	const cJSON *item = cJSON_IsArray(written) ? written->child : written;

	cJSON_AddItemToArray(patterns,
			     cJSON_CreateString(origin->project ? origin->project : origin->dir));
	for (; item; item = item == written ? NULL : item->next) {
		auto_free char *text =
			cJSON_IsString(item) ? xstrdup(item->valuestring) : json_to_string(item);

		cJSON_AddItemToArray(patterns, cJSON_CreateString(text));
	}
	cJSON_AddItemToArray(list, patterns);
}

cJSON *value_read(const struct setting *row, const cJSON *written,
		  const struct value_origin *origin, const cJSON **bad_item, struct error *err)
{
	const cJSON *at = written;
	auto_json cJSON *value = row->shape == SHAPE_ONE ? read_one(row, written, origin, err)
				 : row->shape == SHAPE_MAP
					 ? read_map(row, written, origin, &at, err)
					 : read_list(row, written, origin, &at, err);

	if (cJSON_GetArraySize(value) > VALUE_ITEMS_MAX) {
		fail_usage(err, "more than %d items", VALUE_ITEMS_MAX);
	} else if (value) {
		if (origin && value->child && takes_patterns(row))
			add_patterns(value, written, origin);
		return take_ptr(&value);
	}
	if (bad_item)
		*bad_item = at;
	fail_while(err, "%s", row->key);
	return NULL;
}
