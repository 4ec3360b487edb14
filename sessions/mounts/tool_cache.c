/*
 * tool_cache.c - note what a scan of the toolchains looks at, and store its result by that.
 *
 * The result says what is mounted and hidden, so it must never be stale. It depends on every name
 * that was looked up, whether or not that exists, and on every folder that was listed.
 */
#include "sessions/mounts/tool_cache.h"

#include <glob.h>
#include <sys/stat.h>

#include "core/base/fd.h"
#include "core/base/path.h"
#include "core/base/symlinks.h"
#include "core/storage/derived.h"
#include "sessions/policy/environment.h"
#include "sessions/policy/left_out.h"

/* What a scan has looked at. */
struct trace {
	struct strlist names, folders;
	bool has_failure; /* one that may pass with no change to a file */
};

/* NULL unless a scan's result is to be stored. */
static struct trace *trace;

/* Resolving a path traces each name on the way. */
static void note(const char *path)
{
	auto_strlist struct strlist links = { 0 };

	if (trace)
		free(symlinks_resolve(path, &links));
}

static void note_failure(void)
{
	if (trace && errno != ENOENT && errno != ENOTDIR)
		trace->has_failure = true;
}

bool tool_access(const char *path, int mode)
{
	note(path);
	return access(path, mode) == 0;
}

int tool_open(const char *path)
{
	note(path);

	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	if (fd < 0)
		note_failure();
	return fd;
}

DIR *tool_opendir(const char *path)
{
	note(path);

	DIR *list = opendir(path);

	if (!list)
		note_failure();
	else if (trace)
		strlist_add_once(&trace->folders, path);
	return list;
}

bool tool_readlink(const char *path, char target[PATH_MAX])
{
	note(path);

	ssize_t len = readlink(path, target, PATH_MAX - 1);

	target[MAX(len, 0)] = '\0';
	return len > 0;
}

bool tool_is_visible(const struct policy *policy, const char *guest)
{
	const struct mount *mount = mount_list_at(&policy->mounts, guest);
	auto_free char *host = mount && mount->host
				       ? path_join(mount->host, path_within(guest, mount->guest))
				       : NULL;

	note(guest);
	note(host ?: guest);
	return policy_has(policy, guest);
}

static void *glob_opendir(const char *path)
{
	return tool_opendir(path);
}

static struct dirent *glob_readdir(void *list)
{
	return readdir(list);
}

static void glob_closedir(void *list)
{
	closedir(list);
}

static int glob_stat(const char *path, struct stat *st)
{
	note(path);
	return stat(path, st);
}

static int glob_lstat(const char *path, struct stat *st)
{
	note(path);
	return lstat(path, st);
}

void tool_match(const char *top, const char *pattern, struct strlist *paths)
{
	auto_buffer struct buffer whole = { 0 };
	glob_t found = { .gl_opendir = glob_opendir,
			 .gl_readdir = glob_readdir,
			 .gl_closedir = glob_closedir,
			 .gl_stat = glob_stat,
			 .gl_lstat = glob_lstat };

	for (; *top; top++) {
		if (strchr("\\*?[", *top))
			buffer_add_byte(&whole, '\\');
		buffer_add_byte(&whole, *top);
	}
	buffer_printf(&whole, "/%s", pattern);
	if (glob(whole.data, GLOB_ALTDIRFUNC, NULL, &found) != 0)
		return;
	for (size_t i = 0; i < found.gl_pathc; i++)
		strlist_add(paths, found.gl_pathv[i]);
	globfree(&found);
}

/* `kind` is a letter. No text can pass for two, since a newline in it is doubled. */
static void add_input(struct buffer *key, int kind, const char *text)
{
	buffer_add_byte(key, '\n');
	buffer_add_byte(key, (char)kind);
	for (const char *end; text && (end = strchr(text, '\n')); text = end + 1) {
		buffer_add(key, text, end + 1 - text);
		buffer_add_byte(key, '\n');
	}
	buffer_add_text(key, text ?: "");
}

static char *describe_inputs(const struct policy *policy)
{
	const struct request *request = policy->request;
	const char *paths[] = { request->user_home, request->project, policy->real_home,
				policy->home, policy->project_guest };
	const struct strlist *lists[] = { &request->caller_env, &policy->env, &policy->sensitive };
	struct buffer key = { 0 };

	buffer_add_text(&key, "toolchains");
	for (size_t i = 0; i < ARRAY_LEN(paths); i++)
		add_input(&key, 'p', paths[i]);
	for (size_t i = 0; i < ARRAY_LEN(lists); i++)
		strlist_each (text, lists[i])
			add_input(&key, 'a' + (int)i, text);
	mount_list_each (mount, &policy->mounts) {
		add_input(&key, '0' + (int)mount->origin, mount->host);
		add_input(&key, mount->writable ? 'w' : 'r', mount->guest);
	}
	for (size_t i = 0; i < policy->generated_count; i++) {
		const struct generated *file = &policy->generated[i];

		add_input(&key, 'F' + file->is_link + 2 * file->is_copy, file->guest);
	}
	return buffer_take(&key);
}

/* What `scan` adds to a policy that has only the inputs. */
static cJSON *describe_result(const struct policy *before, const struct policy *after)
{
	cJSON *result = cJSON_CreateObject();
	cJSON *mounts = json_put(result, "mounts", cJSON_CreateObject());
	cJSON *guards = json_put(result, "guards", cJSON_CreateObject());
	cJSON *files = json_put(result, "files", cJSON_CreateArray());
	auto_strlist struct strlist env = { 0 };

	for (size_t i = before->mounts.count; i < after->mounts.count; i++)
		cJSON_AddStringToObject(mounts, after->mounts.items[i].guest,
					after->mounts.items[i].host);
	for (size_t i = 0; i < after->guard_count; i++)
		cJSON_AddNumberToObject(guards, after->guards[i].host, after->guards[i].kind);
	for (size_t i = before->generated_count; i < after->generated_count; i++) {
		const struct generated *file = &after->generated[i];
		cJSON *item = json_push_object(files);

		json_put_text(item, "guest", file->guest);
		json_put_text(item, "text", file->text);
		json_put_bool(item, "link", file->is_link);
		json_put_bool(item, "program", file->is_program);
		json_put_bool(item, "copy", file->is_copy);
	}
	strlist_each (pair, &after->env)
		if (!strlist_has(&before->env, pair))
			strlist_add(&env, pair);
	json_put_strings(result, "env", &env);
	json_put_strings(result, "path", &after->path);
	json_put_strings(result, "tools", &after->tools);
	if (after->left_out)
		json_put(result, "left_out", cJSON_Duplicate(after->left_out, true));
	return result;
}

/* The scan gets a policy with nothing but the inputs, so it cannot depend on more. */
static cJSON *derive(const struct policy *policy, void (*scan)(struct policy *policy),
		     const char *key)
{
	const struct request *whole = policy->request;
	struct request request = { .user_home = whole->user_home,
				   .project = whole->project,
				   .caller_env = whole->caller_env };
	struct policy inputs = { .request = &request };
	struct trace seen = { 0 };
	int64_t began = derived_begin();

	string_set(&inputs.real_home, policy->real_home);
	string_set(&inputs.home, policy->home);
	string_set(&inputs.project_guest, policy->project_guest);
	strlist_extend(&inputs.env, &policy->env);
	strlist_extend(&inputs.sensitive, &policy->sensitive);
	mount_list_each (mount, &policy->mounts)
		policy_mount(&inputs, mount->origin, mount->host, mount->guest, mount->writable);
	for (size_t i = 0; i < policy->generated_count; i++) {
		struct generated *file = policy_generate(&inputs, policy->generated[i].guest, "");

		file->is_link = policy->generated[i].is_link;
		file->is_copy = policy->generated[i].is_copy;
	}
	trace = &seen;
	symlinks_trace(&seen.names);
	scan(&inputs);
	symlinks_trace(NULL);
	trace = NULL;

	cJSON *result = describe_result(policy, &inputs);

	if (!seen.has_failure)
		derived_save_lookups(key, began, &seen.folders, &seen.names, result);
	strlist_done(&seen.names);
	strlist_done(&seen.folders);
	policy_done(&inputs);
	return result;
}

static void apply(struct policy *policy, const cJSON *result)
{
	auto_strlist struct strlist env = { 0 };
	const cJSON *item;

	cJSON_ArrayForEach (item, json_get(result, "mounts"))
		policy_mount(policy, MOUNT_TOOL, item->valuestring, item->string, false);
	cJSON_ArrayForEach (item, json_get(result, "guards"))
		policy_guard_real(policy, (enum guard_kind)item->valueint, item->string);
	cJSON_ArrayForEach (item, json_get(result, "files")) {
		struct generated *file =
			policy_generate(policy, json_text(item, "guest"), json_text(item, "text"));

		file->is_link = json_bool(item, "link");
		file->is_program = json_bool(item, "program");
		file->is_copy = json_bool(item, "copy");
	}
	json_strings(result, "env", &env);
	environment_merge(&policy->env, &env);
	json_strings(result, "path", &policy->path);
	json_strings(result, "tools", &policy->tools);
	left_out_extend(policy, json_get(result, "left_out"));
}

/*
 * The mounts of a clone, and of a one-shot sandbox, which has no home, are new each time. And a
 * scan may drop a tool's mount, which a result cannot say.
 */
static bool can_store(const struct policy *policy)
{
	mount_list_each (mount, &policy->mounts)
		if (mount->origin == MOUNT_TOOL)
			return false;
	return !policy->request->clone && !policy->request->no_home;
}

void tool_cache_apply(struct policy *policy, void (*scan)(struct policy *policy))
{
	if (!can_store(policy)) {
		scan(policy);
		return;
	}

	auto_free char *key = describe_inputs(policy);
	auto_json cJSON *result = derived_load(key) ?: derive(policy, scan, key);

	apply(policy, result);
}
