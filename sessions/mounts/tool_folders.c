/*
 * tool_folders.c - mount each version in a tool's folder, and copy the small files around them.
 *
 * The folder itself is then the home volume's, so the tool can install more versions there and
 * change its own settings, and the host's stay read-only at their own paths.
 */
#include "sessions/mounts/tool_folders.h"

#include "core/base/fd.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "sessions/mounts/tool_mounts.h"
#include "sessions/policy/left_out.h"
#include "sessions/tools/tool_table.h"

/* These would go unnoticed by tool_cache.c. */
#pragma GCC poison access faccessat open opendir readlink glob getenv

/* A longer file is mounted. */
#define COPY_MAX (64 << 10)
/* With more matches than this, the folder that has them is mounted, since each costs time. */
#define PARTS_MAX 64
#define COPIES_MAX 512

struct walk {
	struct policy *policy;
	struct strlist *copied;
	struct strlist links; /* one copied symlink for each target */
	struct strlist targets;
};

static bool copy_link(struct walk *walk, const char *path)
{
	char target[PATH_MAX];

	if (!tool_readlink(path, target))
		return false;

	struct generated *copy = policy_copy(walk->policy, path, target);

	if (copy)
		copy->is_link = true;
	if (copy && !strlist_has(&walk->targets, target)) {
		strlist_add(&walk->targets, target);
		strlist_add(&walk->links, path);
	}
	return true;
}

static void copy_file(struct policy *policy, const char *path, bool by_pattern)
{
	auto_buffer struct buffer text = { 0 };
	bool is_program = tool_access(path, X_OK);

	if (by_pattern && !is_program && tool_is_secret_name(path_base(path)))
		return;

	bool read = tool_read(policy, path, COPY_MAX, &text);
	struct generated *copy;

	if (read ? strlen(buffer_text(&text)) < text.len : errno == EFBIG)
		tool_mount(policy, path);
	else if (read && (copy = policy_copy(policy, path, buffer_text(&text))))
		copy->is_program = is_program;
}

/* Mounts the folder in which `pattern` starts to match. */
static bool mount_whole(struct policy *policy, const struct tool *tool, const char *top,
			const char *pattern)
{
	auto_free char *start = xstrndup(pattern, strcspn(pattern, "*"));
	char *slash = strrchr(start, '/');

	if (!slash)
		return false;
	*slash = '\0';

	auto_free char *path = path_join(top, start);
	auto_free char *what = xasprintf("installing with %s", tool->name);
	auto_free char *why = xasprintf("%s has so many entries that it is read-only", path);

	left_out_add(policy, what, why, "install on the host, or remove old versions there");
	return tool_mount(policy, path);
}

static void add_pattern(struct walk *walk, const struct tool *tool, const char *top,
			const char *pattern, bool copies)
{
	auto_strlist struct strlist paths = { 0 };
	bool is_wild = strchr(pattern, '*');

	if (is_wild)
		tool_match(top, pattern, &paths);
	else
		strlist_adopt(&paths, path_join(top, pattern));
	if (paths.count > (copies ? COPIES_MAX : PARTS_MAX) &&
	    mount_whole(walk->policy, tool, top, pattern))
		return;
	strlist_each (path, &paths) {
		if (is_wild && copy_link(walk, path))
			continue;
		if (copies)
			copy_file(walk->policy, path, *path_base(pattern) == '*');
		else
			tool_mount(walk->policy, path);
	}
	if (copies && is_wild) {
		auto_free char *whole = path_join(top, pattern);

		strlist_adopt(walk->copied, path_parent(whole));
	}
}

static void hide(struct policy *policy, const char *top, const char *patterns)
{
	auto_strlist struct strlist paths = { 0 };

	split_each (pattern, patterns, " ")
		tool_match(top, pattern, &paths);
	strlist_each (path, &paths)
		policy_guard(policy, GUARD_HIDE, path);
}

static bool is_used(const struct tool *tool, const char *top, const struct strlist *entries)
{
	strlist_each (entry, entries)
		if (path_within(entry, top))
			return true;
	return !tool->needs_path && tool_access(top, F_OK);
}

static void add_folder(struct walk *walk, const struct tool *tool, const char *top)
{
	struct policy *policy = walk->policy;
	auto_free char *host = mount_list_resolve(&policy->mounts, top);

	if (!host)
		return;
	strlist_add(&policy->tools, tool->name);
	if (tool->folder_variable)
		strlist_set(&policy->env, tool->folder_variable, top);
	if (mount_list_can_write(&policy->mounts, host))
		return;
	split_each (pattern, tool->parts ?: "", " ")
		add_pattern(walk, tool, top, pattern, false);
	split_each (pattern, tool->copies ?: "", " ")
		add_pattern(walk, tool, top, pattern, true);
	hide(policy, top, tool->hidden ?: "");
}

/* A symlink leads to a program, as a shim does, or to an installation, as `mise link` makes it. */
static void follow(struct policy *policy, const char *link)
{
	auto_free char *bin = path_join(link, "bin");
	auto_free char *real = mount_list_resolve(&policy->mounts, bin);

	if (real)
		tool_mount_prefix(policy, real);
	else
		tool_mount_program(policy, link);
}

/* A variable such as JAVA_HOME may name an installation that is not on PATH. */
static void mount_named(struct policy *policy, const char *variable)
{
	const char *top = strlist_get(&policy->request->caller_env, variable);

	if (top && *top == '/')
		follow(policy, top);
}

void tool_folders_mount(struct policy *policy, const struct strlist *entries,
			struct strlist *copied)
{
	const struct request *request = policy->request;
	struct walk walk = { policy, .copied = copied };

	tool_each (tool) {
		auto_free char *top = tool_folder(tool, request->user_home, &request->caller_env);

		if (top && is_used(tool, top, entries))
			add_folder(&walk, tool, top);
	}
	strlist_each (link, &walk.links)
		follow(policy, link);
	tool_each (tool)
		if (tool->locators)
			split_each (variable, tool->locators, " ")
				mount_named(policy, variable);
	strlist_done(&walk.links);
	strlist_done(&walk.targets);
}
