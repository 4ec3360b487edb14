/*
 * safe_fs.c - open, size and remove untrusted directory trees.
 *
 * A tree may contain symlinks, FIFOs and unreadable directories, be deeper than PATH_MAX allows,
 * and change concurrently.
 */
#include "core/base/safe_fs.h"

#include <linux/openat2.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "core/base/fd.h"
#include "core/base/file.h"
#include "core/base/random.h"
#include "core/base/strlist.h"

/* The recursion limit; each level holds a descriptor. */
#define DEPTH_MAX 128

int safe_fs_open(int dir, const char *path, int flags, mode_t mode)
{
	struct open_how how = {
		.flags = flags | O_CLOEXEC | (flags & O_PATH ? 0 : O_NONBLOCK | O_NOCTTY),
		.mode = flags & O_CREAT ? mode : 0,
		.resolve = RESOLVE_NO_SYMLINKS | (path[0] == '/' ? 0 : RESOLVE_BENEATH),
	};

	return (int)syscall(SYS_openat2, dir, path, &how, sizeof(how));
}

int safe_fs_read(int dir, const char *path, size_t limit, struct buffer *out, struct error *err)
{
	auto_fd int fd = safe_fs_open(dir, path, O_RDONLY, 0);
	struct stat st;

	if (fd < 0 || fstat(fd, &st) < 0)
		return fail(err, errno, "open %s", path);
	if (!S_ISREG(st.st_mode))
		return fail(err, 0, "read %s: not a regular file", path);
	return file_read_sized(fd, st.st_size, path, limit, out, err);
}

int safe_fs_make_dirs(int dir, const char *path, mode_t mode, struct error *err)
{
	auto_strlist struct strlist names = { 0 };
	const char *start = dir == AT_FDCWD && path[0] == '/' ? "/" : ".";
	auto_fd int at = safe_fs_open(dir, start, O_PATH | O_DIRECTORY, 0);

	if (at < 0)
		return fail(err, errno, "create %s", path);
	strlist_split(&names, path, "/");
	strlist_each (name, &names) {
		if (mkdirat(at, name, mode) < 0 && errno != EEXIST)
			return fail(err, errno, "create %s", path);

		int next = safe_fs_open(at, name, O_PATH | O_DIRECTORY, 0);

		if (next < 0)
			return fail(err, errno, "open %s", path);
		close(at);
		at = next;
	}
	return take_fd(&at);
}

/* Opens a directory to empty it. chmod uses the descriptor, so a symlink cannot redirect it. */
static DIR *open_writable(int dir, const char *name)
{
	auto_fd int fd = safe_fs_open(dir, name, O_PATH | O_DIRECTORY, 0);
	struct stat st;

	if (fd < 0 || fstat(fd, &st) < 0)
		return NULL;
	if ((st.st_mode & S_IRWXU) != S_IRWXU) {
		auto_free char *self = xasprintf("/proc/self/fd/%d", fd);

		if (chmod(self, S_IRWXU) < 0)
			return NULL;
	}
	return fd_list(fd);
}

/* A directory below DEPTH_MAX is moved up into `top`, which is then listed again. */
static int remove_entry(int top, int dir, const char *name, int depth, struct error *err)
{
	if (unlinkat(dir, name, 0) == 0 || errno == ENOENT)
		return 0;
	if (errno != EISDIR)
		return fail(err, errno, "remove %s", name);

	auto_dir DIR *list = open_writable(dir, name);
	char new_name[17];

	if (!list)
		return errno == ENOENT ? 0 : fail(err, errno, "remove %s", name);
	if (depth == DEPTH_MAX) {
		random_hex(new_name, sizeof(new_name));
		return renameat(dir, name, top, new_name) < 0 ? fail(err, errno, "move %s", name)
							      : 0;
	}
	if (depth == 0)
		top = dirfd(list);
	for (;;) {
		size_t seen = 0;

		for (struct dirent *entry; (entry = fd_next_entry(list)); seen++)
			if (remove_entry(top, dirfd(list), entry->d_name, depth + 1, err) < 0)
				return -1;
		if (unlinkat(dir, name, AT_REMOVEDIR) == 0 || errno == ENOENT)
			return 0;
		if (errno != ENOTEMPTY || !seen)
			return fail(err, errno, "remove %s", name);
		rewinddir(list);
	}
}

int safe_fs_remove(int dir, const char *name, struct error *err)
{
	return remove_entry(-1, dir, name, 0, err);
}

static uint64_t size_entry(int dir, const char *name, int depth)
{
	struct stat st;

	if (fstatat(dir, name, &st, AT_SYMLINK_NOFOLLOW) < 0)
		return 0;

	uint64_t bytes = (uint64_t)st.st_blocks * 512;

	if (!S_ISDIR(st.st_mode) || depth == DEPTH_MAX)
		return bytes;

	auto_fd int fd = safe_fs_open(dir, name, O_PATH | O_DIRECTORY, 0);
	auto_dir DIR *list = fd < 0 ? NULL : fd_list(fd);

	drop_fd(&fd);
	for (struct dirent *entry; list && (entry = fd_next_entry(list));)
		bytes += size_entry(dirfd(list), entry->d_name, depth + 1);
	return bytes;
}

uint64_t safe_fs_size(int dir, const char *name)
{
	return size_entry(dir, name, 0);
}
