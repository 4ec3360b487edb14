/*
 * repository.c - find and mount a project's git directory, and resolve its HEAD.
 *
 * A session can write a .git file, so its `gitdir:` line is not trusted: the directory that it
 * names must be outside the work tree, and must point back at it.
 */
#include "sessions/git/repository.h"

#include <string.h>
#include <sys/stat.h>

#include "core/base/fd.h"
#include "core/base/message.h"
#include "core/base/path.h"
#include "core/base/safe_fs.h"
#include "core/base/text.h"

#define SYMREFS_MAX 5
#define PACKED_MAX ((size_t)256 << 20)

char *repository_read_pointer(const char *dir, const char *name, const char *prefix)
{
	auto_free char *file = path_join(dir, name);
	auto_buffer struct buffer text = { 0 };
	struct error ignored;

	if (safe_fs_read(AT_FDCWD, file, PATH_MAX, &text, &ignored) < 0)
		return NULL;

	const char *value = skip_prefix(text_trim(text.data), prefix);
	auto_free char *path = value ? path_resolve(dir, value) : NULL;

	return path ? realpath(path, NULL) : NULL;
}

static char *common_of_worktree(const char *own, const char *dot_git)
{
	auto_free char *back = repository_read_pointer(own, "gitdir", "");
	auto_free char *common = repository_read_pointer(own, "commondir", "");
	auto_free char *expected =
		common ? xasprintf("%s/worktrees/%s", common, path_base(own)) : NULL;

	return text_equal(back, dot_git) && text_equal(expected, own) ? take_ptr(&common) : NULL;
}

static char *common_of_submodule(const char *own, const char *top)
{
	auto_gitconfig struct gitconfig config = { .home = "/" };
	auto_free char *file = path_join(own, "config");

	gitconfig_read(&config, file);

	const char *value = gitconfig_get(&config, "core.worktree");
	auto_free char *back = value ? path_resolve(own, value) : NULL;

	return text_equal(back, top) && !path_within(top, own) ? xstrdup(own) : NULL;
}

bool repository_find_dirs(const char *top, struct git_dirs *dirs)
{
	auto_free char *dot_git = path_join(top, ".git");
	struct stat st;

	*dirs = (struct git_dirs){ 0 };
	if (lstat(dot_git, &st) < 0)
		return false;
	if (S_ISDIR(st.st_mode)) {
		*dirs = (struct git_dirs){ xstrdup(dot_git), xstrdup(dot_git) };
		return true;
	}
	dirs->own = repository_read_pointer(top, ".git", "gitdir: ");
	if (dirs->own && !path_within(dirs->own, top) &&
	    !(dirs->common = common_of_worktree(dirs->own, dot_git)))
		dirs->common = common_of_submodule(dirs->own, top);
	if (!dirs->common)
		git_dirs_done(dirs);
	return dirs->common;
}

void git_dirs_done(struct git_dirs *dirs)
{
	string_set(&dirs->own, NULL);
	string_set(&dirs->common, NULL);
}

/* Stops below the home directory, where a repository would hold dotfiles. */
char *repository_find_top(const char *project, const char *real_home)
{
	auto_free char *dir = xstrdup(project);
	struct stat st;

	do {
		auto_free char *dot_git = path_join(dir, ".git");
		auto_free char *parent = path_parent(dir);

		if (lstat(dot_git, &st) == 0)
			return st.st_uid == geteuid() || text_equal(dir, project) ? take_ptr(&dir)
										  : NULL;
		string_set(&dir, parent);
	} while (*dir == '/' && !path_within(real_home, dir));
	return NULL;
}

static void mount_git_path(struct policy *policy, const char *host, bool writable)
{
	const struct mount *mount = mount_list_at(&policy->mounts, host);

	if ((!mount || mount->origin != MOUNT_USER) &&
	    !sensitive_overlaps(&policy->sensitive, host))
		policy_mount(policy, MOUNT_USER, host, host, writable);
}

int repository_mount(struct policy *policy, struct error *err)
{
	const struct request *request = policy->request;
	auto_git_dirs struct git_dirs dirs = { 0 };

	if (!request->project ||
	    !(policy->repository = repository_find_top(request->project, policy->real_home)) ||
	    request->clone)
		return 0;

	const char *top = policy->repository;
	auto_free char *dot_git = path_join(top, ".git");

	if (!repository_find_dirs(top, &dirs)) {
		message_warning("not mounting the repository of %s: none points back at it",
				dot_git);
		return 0;
	}
	if (!text_equal(top, request->project)) {
		/* At another guest path, git would not find the repository above it. */
		if (!text_equal(policy->project_guest, request->project))
			return 0;
		if (!text_equal(dirs.own, dot_git))
			mount_git_path(policy, dot_git, false);
	}
	mount_git_path(policy, dirs.common, !request->project_ro);
	return 0;
}

/* A session may have written these files, so no symlink is followed. */
static char *read_text(const char *dir, const char *name, size_t limit)
{
	auto_fd int fd = safe_fs_open(AT_FDCWD, dir, O_PATH | O_DIRECTORY, 0);
	auto_buffer struct buffer text = { 0 };
	struct error ignored;

	if (fd < 0 || name[0] == '/' || safe_fs_read(fd, name, limit, &text, &ignored) < 0)
		return NULL;
	return buffer_take(&text);
}

static char *copy_id(const char *text)
{
	size_t len = strspn(text, "0123456789abcdef");

	return len == 40 || len == 64 ? xstrndup(text, len) : NULL;
}

static char *find_packed(const char *common, const char *name)
{
	auto_free char *packed = read_text(common, "packed-refs", PACKED_MAX);
	auto_free char *suffix = xasprintf(" %s\n", name);
	const char *at = packed ? strstr(packed, suffix) : NULL;

	/* A reftable repository has this ref in HEAD. */
	if (!at)
		return text_equal(name, "refs/heads/.invalid") ? NULL : xstrdup(GIT_HEAD_UNBORN);
	while (at > packed && at[-1] != '\n')
		at--;
	return copy_id(at);
}

char *git_head_read(const char *top)
{
	auto_git_dirs struct git_dirs dirs;
	auto_free char *text =
		repository_find_dirs(top, &dirs) ? read_text(dirs.own, "HEAD", PATH_MAX) : NULL;

	for (int i = 0; text && i < SYMREFS_MAX; i++) {
		const char *name = skip_prefix(text_trim(text), "ref: ");

		if (!name)
			return copy_id(text);

		auto_free char *next = read_text(dirs.common, name, PATH_MAX);

		if (!next)
			return find_packed(dirs.common, name);
		string_set(&text, next);
	}
	return NULL;
}
