/*
 * host_audit.c - find what a session has configured in its clone for the host's git or an editor.
 *
 * Private copies keep a session from the files that exist at its start. It can still add an
 * editor's folder or a nested repository, and a clone of the first release had no copies. So this
 * reads the tree, which is untrusted. A file is the user's if the project has the same, or if its
 * ctime, which no process can set, is from the making of the clone.
 */
#include "sessions/clone/host_audit.h"

#include "core/base/fd.h"
#include "core/base/path.h"
#include "core/base/safe_fs.h"
#include "core/base/symlinks.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "sessions/checkpoint/scan.h"
#include "sessions/clone/clone.h"
#include "sessions/clone/clone_config.h"
#include "sessions/clone/warm.h"
#include "sessions/git/git_credential.h"
#include "sessions/git/repository.h"
#include "sessions/git/user_config.h"
#include "sessions/mounts/autorun_paths.h"
#include "sessions/mounts/host_config.h"
#include "sessions/mounts/watched_config.h"
#include "sessions/private/file_set.h"

#define TEXT_MAX ((size_t)4 << 20)

static const char editor_files[] =
	".vscode .idea .zed .helix .exrc .nvimrc .nvim.lua .lazy.lua .dir-locals.el";
/* Besides those of watched_config.c: what `git init` writes, and what only makes git fail. */
static const char inert_keys[] = "core.bare core.symlinks extensions.objectformat "
				 "extensions.worktreeconfig filter.required";

struct audit {
	const struct request *request;
	char *tree, *git_dir;
	char *project_git; /* NULL if the project is gone */
	int64_t made_ns;   /* 0 if that is unknown */
	struct strlist own_settings, linked;
	struct strlist *found;
};

static void add_found(struct audit *audit, const char *path)
{
	const char *inside = path_within(path, audit->tree);

	strlist_add(audit->found, inside && *inside ? inside : ".");
}

static bool has_entry(const char *dir, const char *name)
{
	auto_free char *path = path_join(dir, name);

	return faccessat(AT_FDCWD, path, F_OK, AT_SYMLINK_NOFOLLOW) == 0;
}

/* Also if it does not exist. */
static bool is_unchanged(const struct audit *audit, const char *path)
{
	struct stat st;

	return lstat(path, &st) < 0 ? errno == ENOENT || errno == ENOTDIR
				    : units_ns(st.st_ctim) < audit->made_ns;
}

static char *path_in_project(const struct audit *audit, const char *path)
{
	const char *in_git = audit->project_git ? path_within(path, audit->git_dir) : NULL;

	return in_git ? path_join(audit->project_git, in_git)
		      : path_join(audit->request->project, path_within(path, audit->tree));
}

static void check_files(struct audit *audit, const char *path);

/* A hook is often a link to a tracked script. */
static void check_target(struct audit *audit, const char *link)
{
	auto_strlist struct strlist steps = { 0 };
	char *real = symlinks_resolve(link, &steps);

	if (real)
		strlist_adopt(&steps, real);
	strlist_each (step, &steps) {
		if (text_equal(step, link) || !path_within(step, audit->tree) ||
		    strlist_has(&audit->linked, step))
			continue;
		strlist_add(&audit->linked, step);
		check_files(audit, step);
	}
}

/* `path` is a file or a folder, and need not exist. */
static void check_files(struct audit *audit, const char *path)
{
	auto_file_set struct file_set files = { 0 }, originals = { 0 };
	auto_free char *original = path_in_project(audit, path);
	const char *skipped = text_equal(path_base(path), "hooks") ? ".sample" : NULL;
	struct error ignored;

	if (file_set_read(&files, path, skipped, NULL, &ignored) < 0)
		add_found(audit, path);
	if (files.count)
		file_set_read(&originals, original, skipped, NULL, &ignored);
	file_set_each (file, &files) {
		auto_free char *inner = path_join(path, file->path);

		if (!is_unchanged(audit, inner) &&
		    !held_file_equal(file, file_set_find(&originals, file->path)))
			add_found(audit, inner);
		else if (S_ISLNK(file->mode))
			check_target(audit, inner);
	}
}

static bool is_inert(const char *setting)
{
	const char *value = gitconfig_value(setting);

	if (gitconfig_key_matches(setting, "remote.url remote.pushurl"))
		return text_matches_any(value, "https://* ssh://* git@*", 0);
	/* clone_config.c writes that in place of a command with a password. */
	if (gitconfig_key_matches(setting, "filter.clean filter.smudge filter.process"))
		return text_equal(value, "false");
	return gitconfig_key_matches(setting, inert_keys) || watched_config_is_inert(setting);
}

static void check_config(struct audit *audit, const char *git_dir, const char *name)
{
	auto_free char *path = path_join(git_dir, name);
	auto_strlist struct strlist settings = { 0 };
	auto_buffer struct buffer text = { 0 };

	if (is_unchanged(audit, path))
		return;

	bool is_safe = safe_fs_read(AT_FDCWD, path, TEXT_MAX, &text, &(struct error){ 0 }) == 0 &&
		       gitconfig_parse(buffer_text(&text), text.len, &settings);

	strlist_each (setting, &settings)
		is_safe = is_safe &&
			  (is_inert(setting) || (text_equal(git_dir, audit->git_dir) &&
						 strlist_has(&audit->own_settings, setting)));
	if (!is_safe)
		add_found(audit, path);
}

/* A file or link that names a git directory must name none, or one that the walk checks. */
static void check_pointer(struct audit *audit, const char *dir, const char *name,
			  const char *prefix)
{
	auto_free char *path = path_join(dir, name);
	auto_buffer struct buffer text = { 0 };

	if (!has_entry(dir, name))
		return;
	if (safe_fs_read(AT_FDCWD, path, PATH_MAX, &text, &(struct error){ 0 }) < 0) {
		add_found(audit, path);
		return;
	}
	while (text.len && strchr("\r\n", text.data[text.len - 1]))
		buffer_truncate(&text, text.len - 1);

	const char *named = skip_prefix(buffer_text(&text), prefix);
	auto_free char *typed = named ? path_join(*named == '/' ? "" : dir, named) : NULL;
	auto_free char *real = typed ? realpath(typed, NULL) : NULL;

	if (real ? !path_within(real, audit->tree) || !has_entry(real, "HEAD")
		 : typed && errno != ENOENT)
		add_found(audit, path);
}

/* `git rebase --continue` runs the commands in this list. */
static void check_rebase(struct audit *audit, const char *git_dir)
{
	auto_free char *path = path_join(git_dir, "rebase-merge/git-rebase-todo");
	auto_buffer struct buffer text = { 0 };
	bool is_safe = is_unchanged(audit, path) ||
		       (safe_fs_read(AT_FDCWD, path, TEXT_MAX, &text, &(struct error){ 0 }) == 0 &&
			strlen(buffer_text(&text)) == text.len);

	split_each (line, buffer_text(&text), "\n")
		is_safe = is_safe && !text_matches_any(text_trim(line), "x* exec*", 0);
	if (!is_safe)
		add_found(audit, path);
}

static void check_git_dir(struct audit *audit, const char *dir)
{
	auto_free char *hooks = path_join(dir, "hooks"), *commondir = path_join(dir, "commondir");

	/* Or the hooks and programs that were checked would be those of another configuration. */
	if (text_equal(dir, audit->git_dir) && has_entry(dir, "commondir"))
		add_found(audit, commondir);
	else
		check_pointer(audit, dir, "commondir", "");
	check_config(audit, dir, "config");
	check_config(audit, dir, "config.worktree");
	check_files(audit, hooks);
	check_rebase(audit, dir);
}

/* git also takes any folder for a bare repository, if it has these entries. */
static void walk(struct audit *audit, const char *path, int depth)
{
	auto_fd int dir = safe_fs_open(AT_FDCWD, path, O_PATH | O_DIRECTORY, 0);
	auto_dir DIR *list = dir < 0 || depth > SCAN_DEPTH_MAX ? NULL : fd_list(dir);
	struct stat st;

	if (!list && (dir >= 0 || errno != ENOENT))
		add_found(audit, path);
	for (struct dirent *entry; list && (entry = fd_next_entry(list));) {
		const char *name = entry->d_name;
		bool is_dir = entry->d_type == DT_UNKNOWN
				      ? !fstatat(dir, name, &st, AT_SYMLINK_NOFOLLOW) &&
						S_ISDIR(st.st_mode)
				      : entry->d_type == DT_DIR;
		auto_free char *inner = is_dir ? path_join(path, name) : NULL;

		if (text_equal(name, "HEAD") &&
		    (has_entry(path, "commondir") ||
		     (has_entry(path, "refs") && has_entry(path, "objects"))))
			check_git_dir(audit, path);
		if (is_dir)
			walk(audit, inner, depth + 1);
		else if (text_equal(name, ".git"))
			check_pointer(audit, path, name, "gitdir: ");
	}
}

/* The hooks' folder and the programs that the user's own settings name in a work tree. */
static void check_configured(struct audit *audit)
{
	auto_strlist struct strlist paths = { 0 };
	struct request in_clone = *audit->request;

	in_clone.project = audit->tree;
	if (autorun_paths_of_checkout(&in_clone, audit->tree, &paths, &(struct error){ 0 }) < 0)
		add_found(audit, audit->git_dir);
	clone_config_list_named(&in_clone, audit->tree, host_config_command_keys, &paths);
	strlist_each (path, &paths)
		if (path_within(path, audit->tree) && !path_within(path, audit->git_dir) &&
		    !autorun_paths_has_name(path_base(path)))
			check_files(audit, path);
}

static void read_project(struct audit *audit)
{
	auto_user_config struct user_config config = { 0 };
	auto_git_dirs struct git_dirs dirs = { 0 };

	if (!repository_find_dirs(audit->request->project, &dirs))
		return;
	audit->project_git = take_ptr(&dirs.common);
	user_config_read(&config, audit->request, audit->request->project);
	strlist_each (setting, &config.local.settings) {
		char *stripped = git_credential_strip(setting);

		if (stripped)
			strlist_adopt(&audit->own_settings, stripped);
	}
}

void host_audit_list(const struct request *request, struct strlist *paths)
{
	auto_free char *tree = clone_path(request, CLONE_TREE), *git_dir = path_join(tree, ".git");
	auto_free char *mark = clone_path(request, CLONE_APPLY_STATE "/" WARM_FILE);
	struct audit audit = { request, tree, git_dir, .found = paths };
	struct stat st;

	if (stat(mark, &st) == 0)
		audit.made_ns = units_ns(st.st_mtim);
	read_project(&audit);
	if (lstat(git_dir, &st) == 0 && !S_ISDIR(st.st_mode))
		add_found(&audit, git_dir);
	walk(&audit, tree, 0);
	check_configured(&audit);
	split_each (name, editor_files, " ") {
		auto_free char *path = path_join(tree, name);

		check_files(&audit, path);
	}
	strlist_sort(paths);
	for (size_t i = paths->count; i > 1; i--)
		if (text_equal(paths->items[i - 1], paths->items[i - 2]))
			strlist_remove(paths, i - 1);
	free(audit.project_git);
	strlist_done(&audit.own_settings);
	strlist_done(&audit.linked);
}
