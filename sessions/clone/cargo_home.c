/*
 * cargo_home.c - give a clone the crates from which the host built its `target` folder.
 *
 * cargo rebuilds a dependency whose source has moved, so they go to the host's path, in the clone's
 * own home. Cargo.lock is untrusted, and the host may have another project's private crates. So one
 * is copied only if the lockfile has its checksum.
 */
#include "sessions/clone/cargo_home.h"

#include <ctype.h>

#include "core/base/fd.h"
#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/safe_fs.h"
#include "core/base/text.h"
#include "sessions/clone/clone.h"
#include "sessions/tools/tool_table.h"

/* In the apply state: the value of CARGO_HOME. */
#define MARK CLONE_APPLY_STATE "/cargo-home"
#define FILE_MAX ((size_t)256 << 20)
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
#define CHECKSUM_LEN 64

struct crate {
	const char *name, *version, *checksum;
};

struct registries {
	int from, to;
	struct strlist names; /* of the folders in index/ and cache/ */
	size_t copied;
};

static bool write_file(int dir, const char *path, const struct buffer *bytes)
{
	auto_free char *parent = path_parent(path);
	struct error ignored;
	auto_fd int folder = safe_fs_make_dirs(dir, parent, 0755, &ignored);

	return folder >= 0 && file_replace_lazily(folder, path_base(path), buffer_text(bytes),
						  bytes->len, 0644, &ignored) == 0;
}

/* `needed` (optional) is a text that the file must have. */
static bool copy_file(const struct registries *registries, const char *path, const char *needed)
{
	auto_buffer struct buffer bytes = { 0 };

	return safe_fs_read(registries->from, path, FILE_MAX, &bytes, &(struct error){ 0 }) == 0 &&
	       (!needed || memmem(buffer_text(&bytes), bytes.len, needed, strlen(needed))) &&
	       write_file(registries->to, path, &bytes);
}

/* Where a registry's index has the versions of a crate. */
static char *index_path(const char *name)
{
	size_t len = strlen(name);
	char *path = len < 3    ? xasprintf("%zu/%s", len, name)
		     : len == 3 ? xasprintf("3/%c/%s", *name, name)
				: xasprintf("%.2s/%.2s/%s", name, name + 2, name);

	for (char *at = path; *at; at++)
		*at = (char)tolower((unsigned char)*at);
	return path;
}

static bool consists_of(const char *text, const char *characters)
{
	return text && *text && !text[strspn(text, characters)];
}

static void copy_crate(struct registries *registries, const struct crate *crate)
{
	if (!consists_of(crate->name, NAME_CHARACTERS) ||
	    !consists_of(crate->version, NAME_CHARACTERS ".+") ||
	    !consists_of(crate->checksum, "0123456789abcdef") ||
	    strlen(crate->checksum) != CHECKSUM_LEN)
		return;

	auto_free char *versions = index_path(crate->name);

	strlist_each (registry, &registries->names) {
		auto_free char *index = xasprintf("index/%s/.cache/%s", registry, versions);
		auto_free char *archive =
			xasprintf("cache/%s/%s-%s.crate", registry, crate->name, crate->version);

		/* cargo needs the index of every crate, but the archives of only this platform's.
		 */
		if (copy_file(registries, index, crate->checksum))
			registries->copied += copy_file(registries, archive, NULL);
	}
}

/* cargo writes `KEY = "VALUE"`, and a package's checksum after its name and version. */
static void copy_locked(struct registries *registries, char *lockfile)
{
	struct crate crate = { 0 };

	for (char *line; (line = strsep(&lockfile, "\n"));) {
		const char *key = strsep(&line, "\""), *value = strsep(&line, "\"");

		if (text_equal(key, "name = "))
			crate = (struct crate){ .name = value };
		if (text_equal(key, "version = "))
			crate.version = value;
		if (text_equal(key, "checksum = ")) {
			crate.checksum = value;
			copy_crate(registries, &crate);
		}
	}
}

/* Only a sparse index, the default since cargo 1.70, has a file for each crate and no repository.
 */
static void list_registries(struct registries *registries)
{
	auto_fd int dir = safe_fs_open(registries->from, "index", O_PATH | O_DIRECTORY, 0);
	auto_dir DIR *list = dir < 0 ? NULL : fd_list(dir);

	for (struct dirent *entry; list && (entry = fd_next_entry(list));) {
		auto_free char *config = path_join(entry->d_name, "config.json");
		auto_free char *git = path_join(entry->d_name, ".git");

		if (faccessat(dir, config, F_OK, 0) == 0 && faccessat(dir, git, F_OK, 0) < 0)
			strlist_add(&registries->names, entry->d_name);
	}
}

static void list_built_lockfiles(const struct policy *policy, struct strlist *paths)
{
	auto_free char *tree = clone_path(policy->request, CLONE_TREE);

	strlist_each (lockfile, &policy->lockfiles) {
		auto_free char *path = path_join(tree, lockfile), *dir = path_parent(path);
		auto_free char *target = path_join(dir, "target");

		if (text_equal(path_base(path), "Cargo.lock") && access(target, F_OK) == 0)
			strlist_add(paths, path);
	}
}

void cargo_home_fill(const struct policy *policy)
{
	const struct request *request = policy->request;
	auto_strlist struct strlist lockfiles = { 0 };
	auto_free char *home = tool_path("$CARGO_HOME", request->user_home, NULL)
				       ?: path_join(request->user_home, ".cargo");
	auto_free char *registry = path_join(home, "registry");
	const struct mount *mount = mount_list_at(&policy->mounts, registry);
	struct error ignored;

	list_built_lockfiles(policy, &lockfiles);
	if (!lockfiles.count || policy->image || !mount || mount->origin != MOUNT_STORAGE ||
	    !text_equal(mount->guest, policy->home))
		return;

	auto_free char *copy = path_join(mount->host, path_within(registry, policy->home));
	auto_free char *mark = clone_path(request, MARK);
	auto_fd int from = open(registry, O_PATH | O_DIRECTORY | O_CLOEXEC);
	auto_fd int to = from < 0 ? -1 : safe_fs_make_dirs(AT_FDCWD, copy, 0755, &ignored);
	struct registries registries = { from, to, .copied = 0 };

	if (to < 0)
		return;
	list_registries(&registries);
	strlist_each (path, &lockfiles) {
		auto_buffer struct buffer text = { 0 };

		if (safe_fs_read(AT_FDCWD, path, FILE_MAX, &text, &ignored) == 0)
			copy_locked(&registries, text.data);
	}
	strlist_each (name, &registries.names) {
		auto_free char *config = xasprintf("index/%s/config.json", name);
		auto_free char *folder = path_parent(config);

		if (faccessat(to, folder, F_OK, 0) == 0)
			copy_file(&registries, config, NULL);
	}
	if (registries.copied)
		file_replace(AT_FDCWD, mark, home, strlen(home), 0600, &ignored);
	strlist_done(&registries.names);
}

void cargo_home_use(struct policy *policy)
{
	auto_free char *mark = clone_path(policy->request, MARK);
	auto_buffer struct buffer home = { 0 };

	if (file_read(AT_FDCWD, mark, PATH_MAX, &home, &(struct error){ 0 }) == 0)
		strlist_set(&policy->env, "CARGO_HOME", buffer_text(&home));
}
