/* layers.c - mount built layers, and apply what their layer.json says. Later ones win. */
#include "sessions/images/layers.h"

#include <ctype.h>

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/volume.h"
#include "sessions/images/depot.h"
#include "sessions/images/ground.h"

/* The length of $NAME or ${NAME} at `text`, or 0. */
static size_t mention(const char *text, const char *name)
{
	bool braced = text[0] == '$' && text[1] == '{';
	const char *end = text[0] == '$' ? text_after(text + 1 + braced, name) : NULL;

	if (!end || (braced ? *end != '}' : isalnum((unsigned char)*end) || *end == '_'))
		return 0;
	return end + braced - text;
}

static char *expand(const char *text, const char *prefix, const char *home)
{
	struct buffer out = { 0 };

	for (size_t len; *text; text += MAX(len, 1)) {
		if ((len = mention(text, "PREFIX")))
			buffer_add_text(&out, prefix);
		else if ((len = mention(text, "HOME")))
			buffer_add_text(&out, home);
		else
			buffer_add_byte(&out, *text);
	}
	return buffer_take(&out);
}

static void set_variables(struct policy *policy, const cJSON *spec, const char *prefix)
{
	const cJSON *env = json_get(spec, "env"), *item;
	auto_strlist struct strlist dirs = { 0 };
	auto_buffer struct buffer path = { 0 };

	cJSON_ArrayForEach (item, env) {
		auto_free char *value = expand(item->valuestring ?: "", prefix, policy->home);

		strlist_set(&policy->env, item->string, value);
	}
	json_strings(spec, "path", &dirs);
	if (!json_get(spec, "path"))
		strlist_add(&dirs, "bin");
	strlist_each (dir, &dirs) {
		auto_free char *whole = path_resolve(prefix, dir);

		buffer_printf(&path, "%s:", whole);
	}
	buffer_add_text(&path, strlist_get(&policy->env, "PATH"));
	strlist_set(&policy->env, "PATH", path.data);
}

static void mount_draft(struct policy *policy, const char *draft, const char *prefix)
{
	auto_free char *files = path_join(draft, "files"), *workshop = path_join(draft, "workshop");

	policy_mount(policy, MOUNT_STORAGE, files, prefix, true);
	policy_mount(policy, MOUNT_TOOL, workshop, LAYER_WORKSHOP, false);
}

int layers_mount(struct policy *policy, struct error *err)
{
	const struct base *base = &policy->request->base;

	strlist_each (packed, &base->formulas) {
		auto_json cJSON *spec = cJSON_Parse(packed);
		const char *name = json_text(spec, "name"), *key = json_text(spec, "key");

		if (!name || !key)
			return fail(err, 0, "the stored request names a damaged layer");

		auto_free char *prefix = path_join(LAYER_PREFIXES, name);

		if (base->draft) {
			mount_draft(policy, base->draft, prefix);
			continue;
		}
		free(ground_hold(policy, DEPOT_LAYERS, key, prefix));
		set_variables(policy, spec, prefix);
	}
	return 0;
}

/* With no project or no caches it is private, so that a variable that names it still works. */
static void mount_cache(struct policy *policy, const char *name)
{
	const struct request *request = policy->request;
	auto_free char *guest = path_join("/cache", name), *label = xasprintf("layer:%s", name);
	auto_free char *key = volume_key(request->project, label);
	auto_free char *sub = path_join("dependencies", key);

	if (policy_mount_at(policy, guest))
		return;
	if (!request->project || request->no_cache) {
		policy_mount(policy, MOUNT_PRIVATE, NULL, guest, true);
		return;
	}

	cJSON *about = cJSON_CreateObject();

	json_put_text(about, "project", request->project);
	json_put_text(about, "ecosystem", label);
	policy_mount_volume(policy, STORAGE_CACHE, sub, guest, about, NULL);
}

int layers_mount_caches(struct policy *policy, struct error *err)
{
	strlist_each (packed, &policy->request->base.formulas) {
		auto_json cJSON *spec = cJSON_Parse(packed);
		auto_strlist struct strlist names = { 0 };

		json_strings(spec, "cache", &names);
		strlist_each (name, &names)
			mount_cache(policy, path_base(name));
	}
	return 0;
}
