/*
 * tool_settings.c - copy the user's files that choose versions, without their variables and tokens.
 *
 * Of a TOML file, only the tables that hold no variables and no scripts are carried.
 */
#include "sessions/mounts/tool_settings.h"

#include <errno.h>

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/settings/toml.h"
#include "sessions/mounts/tool_mounts.h"
#include "sessions/policy/environment.h"
#include "sessions/policy/left_out.h"
#include "sessions/tools/tool_table.h"

/* These would go unnoticed by tool_cache.c. */
#pragma GCC poison access faccessat open opendir readlink glob getenv

#define FILE_MAX (256 << 10)
#define TABLES "tools settings alias tool_alias plugins min_version toolchain global whitelist"

static bool has_secret_url(const char *text)
{
	for (const char *url = text; (url = strstr(url, "://")); url += 3)
		if (url[3 + strcspn(url + 3, "@? \t\n")] > ' ' && !skip_prefix(url, "://git@"))
			return true;
	return false;
}

/* `is_name` is for the keys of [tools], such as aws-iam-authenticator. */
static bool may_be_secret(const cJSON *item, bool is_name)
{
	const char *key = item->string ?: "";

	if (cJSON_IsBool(item))
		return false;
	return has_secret_url(key) || has_secret_url(cJSON_GetStringValue(item) ?: "") ||
	       (!is_name && (environment_is_secret(key) || text_ends_with(key, "_env")));
}

static void drop_secrets(cJSON *table, bool has_names, struct strlist *dropped)
{
	for (cJSON *item = table->child, *next; item; item = next) {
		next = item->next;
		if (!may_be_secret(item, has_names)) {
			drop_secrets(item, false, dropped);
			continue;
		}
		strlist_add_once(dropped, item->string && !strstr(item->string, "://")
						  ? item->string
						  : "a URL");
		cJSON_Delete(cJSON_DetachItemViaPointer(table, item));
	}
}

static char *filter_toml(const char *path, const struct buffer *text, cJSON *left_out)
{
	auto_strlist struct strlist tables = { 0 }, dropped = { 0 };
	struct error err;
	auto_json cJSON *top = toml_parse(path, buffer_text(text), text->len, &err);

	if (!top) {
		left_out_push(left_out, path, err.text, "correct it");
		return NULL;
	}
	strlist_split(&tables, TABLES, " ");
	for (cJSON *table = top->child, *next; table; table = next) {
		next = table->next;
		if (strlist_has(&tables, table->string)) {
			drop_secrets(table, text_equal(table->string, "tools"), &dropped);
			continue;
		}
		strlist_adopt(&dropped, xasprintf("[%s]", table->string));
		cJSON_Delete(cJSON_DetachItemViaPointer(top, table));
	}

	auto_free char *names = strlist_join(&dropped, ", ");
	auto_free char *what = xasprintf("%s of %s", names, path);

	if (dropped.count)
		left_out_push(left_out, what, "that can hold secrets",
			      "set variables with sandbox.env or --secret");
	return toml_format(top);
}

/* A list of versions, without its comments. */
static char *filter_lines(struct buffer *text)
{
	auto_buffer struct buffer kept = { 0 };

	for (char *line, *rest = text->data; (line = strsep(&rest, "\n"));) {
		line[strcspn(line, "#")] = '\0';
		if (*text_trim(line) && !has_secret_url(line))
			buffer_printf(&kept, "%s\n", text_trim(line));
	}
	return buffer_take(&kept);
}

static cJSON *derive(const struct policy *policy, const char *path)
{
	cJSON *result = cJSON_CreateObject(),
	      *left_out = json_put(result, "left_out", cJSON_CreateArray());
	auto_erased struct buffer text = { 0 };
	auto_free char *kept = NULL;

	if (!tool_read(policy, path, FILE_MAX, &text))
		left_out_push(left_out, path,
			      errno == EFBIG ? "it is longer than 256K" : strerror(errno),
			      "make it a short file that you can read");
	else
		kept = text_ends_with(path, ".toml") ? filter_toml(path, &text, left_out)
						     : filter_lines(&text);
	json_put_text(result, "text", kept);
	return result;
}

void tool_settings_copy(struct policy *policy, const char *path, const char *guest)
{
	auto_free char *host = mount_list_resolve(&policy->mounts, path);

	if (!host)
		return;
	if (!tool_may_mount(policy, host)) {
		left_out_add(policy, path, "it is among credentials, or a session can write it",
			     "keep it outside the project and the volumes");
		return;
	}

	auto_json cJSON *result = derive(policy, path);

	left_out_extend(policy, json_get(result, "left_out"));
	if (json_text(result, "text"))
		policy_copy(policy, guest, json_text(result, "text"));
}

static void add_pattern(struct policy *policy, const char *pattern)
{
	const struct request *request = policy->request;
	auto_free char *place = path_parent(pattern);
	auto_free char *dir = tool_path(place, request->user_home, &request->caller_env);
	auto_free char *guest_dir = tool_path(place, policy->home, &policy->env);
	auto_strlist struct strlist paths = { 0 };

	tool_match(dir, path_base(pattern), &paths);
	strlist_each (path, &paths) {
		auto_free char *guest = path_join(guest_dir, path_base(path));

		tool_settings_copy(policy, path, guest);
	}
}

void tool_settings_add(struct policy *policy)
{
	strlist_each (name, &policy->tools)
		split_each (pattern, tool_find(name)->settings ?: "", " ")
			add_pattern(policy, pattern);
}
