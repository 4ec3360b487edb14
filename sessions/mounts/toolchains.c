/*
 * toolchains.c - mount the programs on the caller's PATH read-only, and mask secrets among them.
 *
 * Toolchains are too large to walk, so their sockets are found in /proc/net/unix.
 */
#include "sessions/mounts/parts.h"

#include <stdio.h>
#include <string.h>

#include "core/base/fd.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "sessions/mounts/tool_folders.h"
#include "sessions/mounts/tool_mounts.h"
#include "sessions/mounts/tool_settings.h"

/* These would go unnoticed by tool_cache.c. */
#pragma GCC poison access faccessat open opendir readlink glob getenv

#define NVM_NPMRC PLAN_OWN_DIR "/npmrc"

/* Real paths, collected while PATH is scanned. */
struct scan {
	struct strlist subdirs; /* those in directories that are filled by hand, such as ~/bin */
	struct strlist copied;  /* directories whose files are copies, such as a manager's shims */
	struct strlist needed;  /* the entries of PATH, and the targets of symlinks in them */
};

/* The support directories of programs that are unpacked onto PATH, such as Zig and .NET. */
static const char *const program_dirs[] = { "bin",      "lib",       "lib32",     "lib64",
					    "libs",     "libexec",   "include",   "share",
					    "host",     "shared",    "sdk",       "sdk-manifests",
					    "packs",    "templates", "resources", "node_modules",
					    "_internal" };

static bool is_private(const char *path, const struct dirent *entry)
{
	if (entry->d_type == DT_SOCK || entry->d_type == DT_FIFO)
		return true;
	return tool_is_secret_name(entry->d_name) &&
	       (entry->d_type == DT_DIR || !tool_access(path, X_OK));
}

static bool is_needed(const struct policy *policy, const char *dir, const struct strlist *needed)
{
	strlist_each (path, needed)
		if (path_within(path, dir))
			return true;
	mount_list_each (mount, &policy->mounts)
		if (mount->host && path_within(mount->host, dir))
			return true;
	for (size_t i = 0; i < ARRAY_LEN(program_dirs); i++)
		if (strcasecmp(path_base(dir), program_dirs[i]) == 0)
			return true;
	return false;
}

/* NULL asks whether there is any toolchain. */
static bool is_in_toolchain(const struct policy *policy, const char *host)
{
	mount_list_each (mount, &policy->mounts)
		if (mount->origin == MOUNT_TOOL && (!host || path_within(host, mount->host)))
			return true;
	return false;
}

static void mask_sockets(struct policy *policy)
{
	FILE *table = is_in_toolchain(policy, NULL) ? fopen("/proc/net/unix", "re") : NULL;
	auto_strlist struct strlist paths = { 0 };

	for (char line[512]; table && fgets(line, sizeof(line), table);) {
		char *path = strchr(line, '/');

		line[strcspn(line, "\n")] = '\0';
		/* Each connection to a server repeats its path. */
		if (path && path > line && path[-1] == ' ')
			strlist_add_once(&paths, path);
	}
	if (table)
		fclose(table);
	strlist_each (path, &paths) {
		auto_free char *host = mount_list_resolve(&policy->mounts, path);

		/* A socket in the user's own mount stays usable. */
		if (host && is_in_toolchain(policy, host) &&
		    !mount_list_can_write(&policy->mounts, host))
			policy_guard(policy, GUARD_DENY, host);
	}
}

static void mount_target(struct policy *policy, const char *link, struct scan *scan)
{
	char *program = mount_list_resolve(&policy->mounts, link);

	if (!program)
		return;
	strlist_adopt(&scan->needed, program);
	tool_mount_program(policy, link);
}

/* Follows symlinks only in a hand-filled directory: an installation has hundreds of local ones. */
static void scan_dir(struct policy *policy, const char *dir, bool by_hand, struct scan *scan)
{
	auto_dir DIR *list = tool_opendir(dir);

	for (struct dirent *entry; list && (entry = fd_next_entry(list));) {
		auto_free char *path = path_join(dir, entry->d_name);

		if (entry->d_type == DT_LNK && by_hand)
			mount_target(policy, path, scan);
		else if (entry->d_type != DT_LNK && is_private(path, entry))
			policy_guard(policy, GUARD_DENY, path);
		else if (entry->d_type == DT_DIR && by_hand && !path_within(dir, "/usr"))
			strlist_add(&scan->subdirs, path);
	}
}

static void add_entry(struct policy *policy, const char *entry, struct scan *scan)
{
	const struct mount *mount = mount_list_at(&policy->mounts, entry);
	auto_free char *host = NULL;

	if (strlist_has(&scan->copied, entry)) {
		strlist_add_once(&policy->path, entry);
		return;
	}
	/* System, project and version manager directories are already mounted. */
	if ((!mount || mount->origin <= MOUNT_USER) && tool_is_visible(policy, entry)) {
		strlist_add_once(&policy->path, entry);
		if (text_equal(entry, "/usr/local/bin"))
			scan_dir(policy, entry, true, scan);
		if (!mount || mount->origin != MOUNT_TOOL)
			return;
		host = path_join(mount->host, path_within(entry, mount->guest));
		strlist_add(&scan->needed, host);
		scan_dir(policy, host, false, scan);
		return;
	}
	if (!(host = mount_list_resolve(&policy->mounts, entry)))
		return;

	auto_free char *guest = mount_list_to_guest(&policy->mounts, host);

	strlist_add(&scan->needed, host);
	if (!guest && tool_may_mount(policy, host)) {
		bool by_hand = !tool_mount_prefix(policy, host);

		if (tool_mount(policy, host))
			scan_dir(policy, host, by_hand, scan);
		guest = mount_list_to_guest(&policy->mounts, host);
	} else if (is_in_toolchain(policy, host)) {
		scan_dir(policy, host, false, scan);
	}
	if (guest && !strchr(guest, ':'))
		strlist_add_once(&policy->path, guest);
}

/*
 * Mounts what `pip install --user` installed on the host, for its scripts in ~/.local/bin. A .pth
 * file, unlike PYTHONPATH, applies to one version of Python, and to no virtual environment.
 */
static void mount_pythons(struct policy *policy, const struct strlist *entries)
{
	auto_free char *local = path_join(policy->request->user_home, ".local");
	auto_free char *bin = path_join(local, "bin"), *lib = path_join(local, "lib");
	auto_dir DIR *list = strlist_has(entries, bin) ? tool_opendir(lib) : NULL;

	for (struct dirent *entry; list && (entry = fd_next_entry(list));) {
		const char *number = skip_prefix(entry->d_name, "python");

		if (!number || number[strspn(number, "0123456789.t")])
			continue;

		auto_free char *part = xasprintf("lib/%s/site-packages", entry->d_name);
		auto_free char *packages = path_join(local, part);
		auto_free char *file =
			xasprintf("%s/" HOME_PREFIX "/%s/host.pth", policy->home, part);
		auto_free char *line = xasprintf(
			"import os, site; site.addsitedir(os.path.expanduser('~/.local/%s'))\n",
			part);

		if (tool_mount(policy, packages))
			policy_generate(policy, file, line);
	}
}

/* A symlink may have led to a file before its whole folder was mounted. */
static void drop_covered(struct policy *policy)
{
	struct mount_list *mounts = &policy->mounts;

	for (size_t i = mounts->count; i--;) {
		struct mount *mount = &mounts->items[i];
		auto_free char *parent =
			mount->origin == MOUNT_TOOL ? path_parent(mount->guest) : NULL;
		const struct mount *above = parent ? mount_list_at(mounts, parent) : NULL;

		if (!above || above->origin != MOUNT_TOOL || above < mount)
			continue;
		free(mount->host);
		free(mount->guest);
		memmove(mount, mount + 1, (--mounts->count - i) * sizeof(*mount));
	}
}

static void scan_toolchains(struct policy *policy)
{
	const char *search = strlist_get(&policy->request->caller_env, "PATH");
	auto_free char *typed = xasprintf("%s:/usr/bin:/bin", search ?: "/usr/local/bin");
	auto_strlist struct strlist entries = { 0 };
	struct scan scan = { 0 };

	split_each (entry, typed, ":") {
		auto_free char *clean = path_resolve("/", entry);

		if (entry[0] == '/')
			strlist_add_once(&entries, clean);
	}
	tool_folders_mount(policy, &entries, &scan.copied);
	tool_settings_add(policy);
	strlist_each (entry, &entries)
		add_entry(policy, entry, &scan);
	mount_pythons(policy, &entries);
	strlist_each (dir, &scan.subdirs)
		if (!is_needed(policy, dir, &scan.needed))
			policy_guard(policy, GUARD_DENY, dir);
	drop_covered(policy);
	strlist_done(&scan.copied);
	strlist_done(&scan.subdirs);
	strlist_done(&scan.needed);
}

int toolchains_mount(struct policy *policy, struct error *err)
{
	/* They need the host's libraries, and a layer must not depend on them. */
	if (policy->request->root.image)
		return 0;
	if (policy->request->root.staging_dir) {
		strlist_split(&policy->path, "/usr/local/bin:/usr/bin:/bin", ":");
		return 0;
	}
	tool_cache_apply(policy, scan_toolchains);
	mask_sockets(policy);
	return 0;
}

/*
 * nvm is a shell function, which bash takes from the environment. It refuses to work while a
 * variable sets npm's prefix, so that moves to npm's global file.
 */
int toolchains_adapt_nvm(struct policy *policy, struct error *err)
{
	const char *prefix = strlist_get(&policy->env, "npm_config_prefix");
	const char *path = strlist_get(&policy->env, "npm_config_globalconfig") ?: NVM_NPMRC;
	struct generated *file = NULL;

	if (!strlist_has(&policy->tools, "nvm") || !prefix || strpbrk(prefix, "\r\n\"\\"))
		return 0;
	for (size_t i = 0; i < policy->generated_count; i++)
		if (text_equal(policy->generated[i].guest, path))
			file = &policy->generated[i];
	file = file ?: policy_generate(policy, path, "");

	auto_free char *text = xasprintf("%s\nprefix=\"%s\"\n", file->text, prefix);

	string_set(&file->text, text);
	strlist_set(&policy->env, "npm_config_globalconfig", file->guest);
	strlist_set(&policy->env, "npm_config_prefix", NULL);
	strlist_set(&policy->env, "BASH_FUNC_nvm%%",
		    "() { unset -f nvm; . \"$NVM_DIR/nvm.sh\" --no-use && nvm \"$@\"; }");
	return 0;
}
