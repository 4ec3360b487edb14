/*
 * host_guard.c - judge where a session's files go on the host, as `apply` does.
 *
 * A repository, and the hooks and settings that its configuration names, are never written. What an
 * editor, a shell or an agent runs is written, and listed for a warning.
 */
#include "sessions/transfer/host_guard.h"

#include <fcntl.h>
#include <unistd.h>

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/storage/storage.h"
#include "sessions/clone/changes.h"
#include "sessions/mounts/autorun_paths.h"
#include "sessions/mounts/host_config.h"
#include "sessions/mounts/watched_files.h"
#include "sessions/policy/environment.h"

void host_guard_done(struct host_guard *guard)
{
	strlist_done(&guard->executed);
	strlist_done(&guard->git_paths);
	strlist_done(&guard->other_paths);
}

static bool has_entry(const char *dir, const char *name)
{
	auto_free char *path = path_join(dir, name);

	return faccessat(AT_FDCWD, path, F_OK, AT_SYMLINK_NOFOLLOW) == 0;
}

/* git takes any folder with these entries for a repository. Some file systems ignore case. */
static bool is_git_dir(const char *path)
{
	return strcasecmp(path_base(path), ".git") == 0 ||
	       (has_entry(path, "HEAD") &&
		(has_entry(path, "commondir") ||
		 (has_entry(path, "refs") && has_entry(path, "objects"))));
}

static void describe_user(struct request *request, const char *project)
{
	request->project = xstrdup(project);
	request->user_home = storage_user_home();
	environment_collect(&request->caller_env);
}

/* Returns false if the checkout is too large to search. */
static bool add_checkout(struct host_guard *guard, const char *top)
{
	auto_changes struct changes changes = CHANGES_INIT;
	auto_strlist struct strlist git_paths = { 0 }, others = { 0 };

	changes.top = xstrdup(top);
	describe_user(&changes.request, top);

	int result = changes_list_executed(&changes, &git_paths, &others, &(struct error){ 0 });

	strlist_each (path, &git_paths)
		strlist_adopt(&guard->git_paths, path_join(top, path));
	strlist_each (path, &others)
		strlist_adopt(&guard->other_paths, path_join(top, path));
	return result == 0;
}

/* What the user's shell and other programs load from beneath `top`. */
static void add_user_config(struct host_guard *guard, const char *top)
{
	auto_host_config struct host_config config = { 0 };
	auto_strlist struct strlist tops = { 0 };
	struct request request = { 0 };

	describe_user(&request, top);
	strlist_add(&tops, top);
	host_config_list(&config, &request, top, &tops);
	strlist_extend(&guard->other_paths, &config.paths);
	strlist_extend(&guard->other_paths, &config.folders);
	request_done(&request);
}

static bool lies_in_any(const char *path, const struct strlist *others)
{
	strlist_each (other, others)
		if (path_within(path, other))
			return true;
	return false;
}

static const char *check_place(struct host_guard *guard, const char *path)
{
	if (is_git_dir(path))
		return "a git repository is not written on the host";
	if (has_entry(path, ".git") && !add_checkout(guard, path))
		return "its git configuration is too large to check";
	return lies_in_any(path, &guard->git_paths) ? "the host's git runs or reads it" : NULL;
}

static const char *check_from_root(struct host_guard *guard, const char *path)
{
	auto_free char *parent = path_parent(path);

	return (strlen(path) > 1 ? check_from_root(guard, parent) : NULL)
		       ?: check_place(guard, path);
}

const char *host_guard_check(void *owner, const char *path, bool is_first)
{
	struct host_guard *guard = owner;
	const char *why = (is_first ? check_from_root : check_place)(guard, path);

	if (is_first && !why) {
		auto_free char *parent = path_parent(path);

		add_user_config(guard, parent);
	}
	guard->skipped_git |= !!why;
	return why;
}

static bool is_executed(const struct host_guard *guard, const char *path)
{
	split_each (name, path, "/")
		if (autorun_paths_has_name(name))
			return true;
	/* A link can stand in for a folder on the way. */
	strlist_each (other, &guard->git_paths)
		if (path_within(other, path))
			return true;
	return watched_files_match(path + 1) || lies_in_any(path, &guard->other_paths);
}

void host_guard_note(void *owner, const char *path, bool is_folder)
{
	struct host_guard *guard = owner;

	if (is_folder ? is_git_dir(path) : is_executed(guard, path))
		strlist_add(&guard->executed, path);
}
