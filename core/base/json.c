/* json.c - read, build, print and store cJSON values. */
#include "core/base/json.h"

#include <stdio.h>
#include <string.h>

#include "core/base/file.h"
#include "core/base/json_escape.h"
#include "core/base/text.h"

/* Above the largest record: an escaped command line of ARG_MAX. */
#define STORED_MAX ((size_t)64 << 20)
/* A double holds every integer up to here. */
#define EXACT_MAX 9007199254740992.0

__attribute__((constructor)) static void use_our_allocator(void)
{
	cJSON_InitHooks(&(cJSON_Hooks){ .malloc_fn = xmalloc, .free_fn = free });
}

/* Most members differ in their first letter, which saves cJSON's strcmp for each. */
cJSON *json_get(const cJSON *object, const char *key)
{
	cJSON *item = key && cJSON_IsObject(object) ? object->child : NULL;

	while (item && (!item->string || *item->string != *key || strcmp(item->string, key) != 0))
		item = item->next;
	return item;
}

const char *json_text(const cJSON *object, const char *key)
{
	return cJSON_GetStringValue(json_get(object, key));
}

int64_t json_int(const cJSON *object, const char *key, int64_t absent)
{
	const cJSON *item = json_get(object, key);

	if (!cJSON_IsNumber(item) || item->valuedouble > EXACT_MAX ||
	    item->valuedouble < -EXACT_MAX)
		return absent;
	return (int64_t)item->valuedouble;
}

bool json_bool(const cJSON *object, const char *key)
{
	return cJSON_IsTrue(json_get(object, key));
}

void json_strings(const cJSON *object, const char *key, struct strlist *out)
{
	const cJSON *array = json_get(object, key), *item;

	cJSON_ArrayForEach (item, array)
		if (cJSON_IsString(item))
			strlist_add(out, item->valuestring);
}

cJSON *json_put(cJSON *object, const char *key, cJSON *value)
{
	if (json_get(object, key))
		cJSON_ReplaceItemInObjectCaseSensitive(object, key, value);
	else
		cJSON_AddItemToObject(object, key, value);
	return value;
}

void json_put_text(cJSON *object, const char *key, const char *text)
{
	json_put(object, key, text ? cJSON_CreateString(text) : cJSON_CreateNull());
}

void json_put_int(cJSON *object, const char *key, int64_t value)
{
	json_put(object, key, cJSON_CreateNumber((double)value));
}

void json_put_bool(cJSON *object, const char *key, bool value)
{
	json_put(object, key, cJSON_CreateBool(value));
}

void json_put_strings(cJSON *object, const char *key, const struct strlist *list)
{
	cJSON *array = json_put(object, key, cJSON_CreateArray());

	strlist_each (text, list)
		cJSON_AddItemToArray(array, cJSON_CreateString(text));
}

void json_put_bytes(cJSON *object, const char *key, const char *bytes, size_t len)
{
	auto_buffer struct buffer out = { 0 };

	buffer_add_byte(&out, '"');
	json_escape(&out, bytes, len);
	buffer_add_byte(&out, '"');
	json_put(object, key, cJSON_CreateRaw(out.data));
}

cJSON *json_push_object(cJSON *array)
{
	cJSON *object = cJSON_CreateObject();

	cJSON_AddItemToArray(array, object);
	return object;
}

char *json_to_string(const cJSON *json)
{
	char *text = cJSON_PrintUnformatted(json);

	return text ? text : xstrdup("null");
}

char *json_to_display(const cJSON *json, bool indented)
{
	auto_free char *text = indented ? cJSON_Print(json) : json_to_string(json);
	struct buffer out = { 0 };

	for (size_t at = 0, len = text ? strlen(text) : 0; at < len;) {
		size_t start = at;
		uint32_t c;

		while (text[at] >= ' ' && text[at] <= '~')
			at++;
		buffer_add(&out, text + start, at - start);
		if (at == len)
			break;
		at += text_decode(text + at, len - at, &c);
		/* A literal tab is cJSON's indentation: in a string it is escaped. */
		if (c == '\t')
			buffer_add_text(&out, text[at - 2] == ':' ? " " : "  ");
		else if (c >= 0x7f && c < 0xa0)
			buffer_printf(&out, "\\u%04x", c);
		else
			text_encode(&out, c);
	}
	buffer_add_byte(&out, '\n');
	return buffer_take(&out);
}

void json_print(const cJSON *json, bool indented)
{
	auto_free char *text = json_to_display(json, indented);

	fputs(text, stdout);
}

cJSON *json_load(int dir, const char *path, int version, struct error *err)
{
	auto_buffer struct buffer text = { 0 };

	if (file_read(dir, path, STORED_MAX, &text, err) < 0)
		return NULL;

	auto_json cJSON *json = cJSON_ParseWithLength(text.data, text.len);
	int64_t found = json_int(json, "version", 0);

	if (found >= 1 && found <= version)
		return take_ptr(&json);
	fail(err, 0, "read %s: %s", path,
	     found < 1 ? "damaged, or not written by agenttop" : "written by a newer agenttop");
	if (found > version)
		fail_hint(err, "upgrade agenttop");
	return NULL;
}

int json_save(int dir, const char *path, int version, cJSON *object, struct error *err)
{
	json_put_int(object, "version", version);

	auto_free char *text = json_to_string(object);

	return file_replace(dir, path, text, strlen(text), 0600, err);
}

int json_save_durably(int dir, const char *path, int version, cJSON *object, struct error *err)
{
	json_put_int(object, "version", version);

	auto_free char *text = json_to_string(object);

	return file_replace_durably(dir, path, text, strlen(text), 0600, err);
}
