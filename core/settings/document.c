/* document.c - read and write another program's settings: JSON, TOML or NAME=VALUE lines. */
#include "core/settings/document.h"

#include <string.h>

#include "core/base/fd.h"
#include "core/base/text.h"
#include "core/settings/jsonc.h"
#include "core/settings/toml.h"

#define UTF8_BOM "\xef\xbb\xbf"

bool document_has_format(const char *name)
{
	split_each (suffix, ".json .jsonc .toml .env", " ")
		if (text_ends_with(name, suffix))
			return true;
	return false;
}

/* Skips malformed lines, as the programs that read these files do. */
static cJSON *parse_variables(const char *bytes, size_t len)
{
	auto_free char *text = xstrndup(bytes, len);
	cJSON *root = cJSON_CreateObject();

	split_each (line, skip_prefix(text, UTF8_BOM) ?: text, "\r\n") {
		char *value = strchr(line, '='), *name, *end;

		if (!value)
			continue;
		*value = '\0';
		name = text_trim(line);
		name = text_trim(name + (skip_prefix(name, "export ") ? strlen("export ") : 0));
		value = text_trim(value + 1);
		if (*value && strchr("\"'`", *value) && (end = strchr(value + 1, *value))) {
			*end = '\0';
			value++;
		} else {
			value[strcspn(value, "#")] = '\0';
			value = text_trim(value);
		}
		if (*name && !strpbrk(name, "# \t"))
			json_put_text(root, name, value);
	}
	return root;
}

static char *format_variables(const cJSON *root)
{
	auto_buffer struct buffer out = { 0 };
	const cJSON *item;

	cJSON_ArrayForEach (item, root) {
		const char *value = cJSON_GetStringValue(item);
		const char *quote = value && strchr(value, '\'') ? "\"" : "'";

		if (value)
			buffer_printf(&out, "%s=%s%s%s\n", item->string, quote, value, quote);
	}
	return buffer_take(&out);
}

static bool is_surrogate(const char *escape, const char *third_digits)
{
	return strncasecmp(escape, "\\ud", 3) == 0 && strnlen(escape, 6) == 6 &&
	       strchr(third_digits, escape[3]);
}

/* JavaScript writes half of a surrogate pair where it has cut a string, and cJSON refuses that. */
static void replace_lone_surrogates(char *text)
{
	for (char *at = text; (at = strchr(at, '\\')) && at[1]; at += 2) {
		if (is_surrogate(at, "89abAB") && is_surrogate(at + 6, "cdefCDEF"))
			at += 6;
		else if (is_surrogate(at, "89abcdefABCDEF"))
			memset(at + 2, 'f', 3), at[5] = 'd';
	}
}

/* In JavaScript, the last of two equal keys counts. */
/* NOLINTNEXTLINE(misc-no-recursion): at most JSONC_DEPTH_MAX deep */
static bool keep_last_keys(cJSON *parent, int depth)
{
	for (cJSON *item = parent->child; item; item = item->next) {
		cJSON *first = item->string ? json_get(parent, item->string) : item;

		if (first != item)
			cJSON_Delete(cJSON_DetachItemViaPointer(parent, first));
		if (depth > JSONC_DEPTH_MAX || !keep_last_keys(item, depth + 1))
			return false;
	}
	return true;
}

static cJSON *parse_json(const char *name, const char *bytes, size_t len, struct error *err)
{
	auto_free char *text = xstrndup(bytes, len);
	auto_jsonc struct jsonc doc = { 0 };

	replace_lone_surrogates(text);

	auto_json cJSON *plain = strlen(text) == len ? cJSON_ParseWithOpts(text, NULL, true) : NULL;

	if (plain && cJSON_IsObject(plain) && keep_last_keys(plain, 0))
		return take_ptr(&plain);
	return jsonc_parse(&doc, name, bytes, len, err) < 0 ? NULL : take_ptr(&doc.root);
}

cJSON *document_parse(const char *name, const char *bytes, size_t len, struct error *err)
{
	if (text_ends_with(name, ".toml"))
		return toml_parse(name, bytes, len, err);
	if (text_ends_with(name, ".env"))
		return parse_variables(bytes, len);
	return parse_json(name, bytes, len, err);
}

char *document_format(const char *name, const cJSON *root)
{
	if (text_ends_with(name, ".toml"))
		return toml_format(root);
	if (text_ends_with(name, ".env"))
		return format_variables(root);
	return json_to_display(root, true);
}
