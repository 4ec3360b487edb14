/*
 * executed.c - what git, editors and shells on the host run from a project without asking.
 *
 * The tree is hostile, so the walk follows no link and is bounded.
 */
#include "sessions/launch/executed.h"

#include "core/base/fd.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/base/tree.h"
#include "sessions/launch/repository.h"

#define PATHS_MAX 4096
#define MODULE_DEPTH_MAX 12

static const char in_project[] = ".agenttop.json .agenttop .envrc .mcp.json .vscode .idea";
/* commondir and config.worktree send git to another configuration. */
static const char in_git_dir[] = "hooks config commondir config.worktree";
static const char in_worktree_dir[] = "commondir gitdir config.worktree";

struct search {
	const struct policy *policy;
	struct strlist *paths;
};

static void add_names(struct search *search, const char *dir, const char *names)
{
	auto_strlist struct strlist list = { 0 };

	strlist_split(&list, names, " ");
	strlist_each (name, &list)
		strlist_adopt(search->paths, path_join(dir, name));
}

static void list_subdirs(const struct search *search, const char *dir, struct strlist *subdirs)
{
	auto_fd int fd = tree_open(AT_FDCWD, dir, O_PATH | O_DIRECTORY, 0);
	auto_dir DIR *list = fd < 0 ? NULL : fd_list(fd);

	/* Git needs no listing to reach the hooks in there, so all of it counts. */
	if (fd >= 0 && !list)
		strlist_add(search->paths, dir);
	for (struct dirent *entry; list && subdirs->count + search->paths->count < PATHS_MAX &&
				   (entry = fd_next_entry(list));)
		if (entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN)
			strlist_adopt(subdirs, path_join(dir, entry->d_name));
}

/* `top` is the work tree; a submodule's (NULL) is named by its configuration. */
static void add_configured(struct search *search, const char *git_dir, const char *top)
{
	auto_gitconfig struct gitconfig config = { .git_dir = git_dir };
	auto_free char *file = path_join(git_dir, "config");

	repository_read_global(search->policy, &config);
	config.every = true;
	gitconfig_read(&config, file);
	strlist_each (included, &config.files)
		if (policy_can_write(search->policy, included))
			strlist_add_once(search->paths, included);

	const char *named = gitconfig_get(&config, "core.worktree");
	const char *hooks = gitconfig_get(&config, "core.hookspath");
	auto_free char *tree = top ? xstrdup(top) : named ? path_resolve(git_dir, named) : NULL;

	if (tree && !top)
		add_names(search, tree, ".git");
	if (tree && hooks && *hooks)
		strlist_adopt(search->paths, gitconfig_path(&config, tree, hooks));
}

static void add_git_dir(struct search *search, const char *git_dir, const char *top, int depth);

/* A submodule's name may have slashes, so its directory may lie several levels down. */
static void add_modules(struct search *search, const char *dir, int depth)
{
	auto_strlist struct strlist subdirs = { 0 };

	if (depth < MODULE_DEPTH_MAX)
		list_subdirs(search, dir, &subdirs);
	strlist_each (subdir, &subdirs) {
		auto_free char *head = path_join(subdir, "HEAD");

		if (access(head, F_OK) == 0)
			add_git_dir(search, subdir, NULL, depth + 1);
		else
			add_modules(search, subdir, depth + 1);
	}
}

static void add_git_dir(struct search *search, const char *git_dir, const char *top, int depth)
{
	auto_free char *worktrees = path_join(git_dir, "worktrees");
	auto_free char *modules = path_join(git_dir, "modules");
	auto_strlist struct strlist linked = { 0 };

	add_names(search, git_dir, in_git_dir);
	add_configured(search, git_dir, top);
	add_modules(search, modules, depth);
	list_subdirs(search, worktrees, &linked);
	strlist_each (dir, &linked) {
		auto_free char *own_modules = path_join(dir, "modules");

		add_names(search, dir, in_worktree_dir);
		add_modules(search, own_modules, depth);
	}
}

static void add_work_tree(struct search *search, const char *top)
{
	auto_git_dirs struct git_dirs dirs;
	auto_free char *dot_git = path_join(top, ".git");
	bool found = repository_find_dirs(top, &dirs);

	if (!text_equal(dirs.own, dot_git))
		strlist_add(search->paths, dot_git);
	if (found)
		add_git_dir(search, dirs.common, top, 0);
	else
		add_names(search, dot_git, in_git_dir);
}

void executed_list(const struct policy *policy, struct strlist *paths)
{
	struct search search = { policy, paths };
	const char *project = policy->request->project;

	if (!project || policy->request->clone)
		return;
	add_names(&search, project, in_project);
	add_work_tree(&search, project);
	if (policy->repository && !text_equal(policy->repository, project))
		add_work_tree(&search, policy->repository);
}

bool executed_by_name(const char *name)
{
	auto_strlist struct strlist names = { 0 };

	strlist_split(&names, in_project, " ");
	return strlist_has(&names, name);
}
