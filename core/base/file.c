/* file.c - read a file with a size limit, and replace one atomically. */
#include "core/base/file.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "core/base/fd.h"
#include "core/base/path.h"
#include "core/base/random.h"

int file_read_sized(int fd, size_t size, const char *name, size_t limit, struct buffer *out,
		    struct error *err)
{
	size_t step = size ? MIN(size, limit) + 1 : 2000;

	for (size_t total = 0;; step = total < 1000 ? 2000 - total : total) {
		ssize_t n = TEMP_FAILURE_RETRY(read(fd, buffer_reserve(out, step), step));

		if (n < 0)
			return fail(err, errno, "read %s", name);
		buffer_commit(out, n);
		total += n;
		if (total > limit)
			return fail(err, EFBIG, "read %s (at most %zu bytes)", name, limit);
		if (n == 0 || (total == size && (size_t)n < step))
			return 0;
	}
}

int file_read_fd(int fd, const char *name, size_t limit, struct buffer *out, struct error *err)
{
	return file_read_sized(fd, 0, name, limit, out, err);
}

int file_read(int dir, const char *path, size_t limit, struct buffer *out, struct error *err)
{
	auto_fd int fd = openat(dir, path, O_RDONLY | O_CLOEXEC | O_NOCTTY);

	if (fd < 0)
		return fail(err, errno, "open %s", path);
	return file_read_fd(fd, path, limit, out, err);
}

void file_read_words(int dir, const char *path, size_t limit, const char *separators,
		     struct strlist *words)
{
	auto_buffer struct buffer text = { 0 };
	struct error ignored;

	if (file_read(dir, path, limit, &text, &ignored) == 0)
		strlist_split(words, buffer_text(&text), separators);
}

enum replace_mode {
	REPLACE_PLAIN,
	REPLACE_LAZY,
	REPLACE_DURABLE,
};

static int sync_parent(int dir, const char *path)
{
	auto_free char *parent = path_parent(path);
	auto_fd int fd = openat(dir, parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	return fd < 0 ? -1 : fsync(fd);
}

static int replace(int dir, const char *path, const void *bytes, size_t len, mode_t mode,
		   enum replace_mode how, struct error *err)
{
	char suffix[9];

	random_hex(suffix, sizeof(suffix));

	auto_free char *temp = xasprintf("%s.%s.new", path, suffix);
	auto_fd int fd = openat(dir, temp, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);

	if (fd < 0)
		return fail(err, errno, "write %s", path);
	if (fd_write_all(fd, bytes, len) == 0 && (how != REPLACE_DURABLE || fdatasync(fd) == 0)) {
		bool swapped = how == REPLACE_LAZY &&
			       renameat2(dir, temp, dir, path, RENAME_EXCHANGE) == 0;

		if ((swapped ? unlinkat(dir, temp, 0) : renameat(dir, temp, dir, path)) == 0 &&
		    (how != REPLACE_DURABLE || sync_parent(dir, path) == 0))
			return 0;
	}
	fail(err, errno, "write %s", path);
	unlinkat(dir, temp, 0);
	return -1;
}

int file_replace(int dir, const char *path, const void *bytes, size_t len, mode_t mode,
		 struct error *err)
{
	return replace(dir, path, bytes, len, mode, REPLACE_PLAIN, err);
}

int file_replace_lazily(int dir, const char *path, const void *bytes, size_t len, mode_t mode,
			struct error *err)
{
	return replace(dir, path, bytes, len, mode, REPLACE_LAZY, err);
}

int file_replace_durably(int dir, const char *path, const void *bytes, size_t len, mode_t mode,
			 struct error *err)
{
	return replace(dir, path, bytes, len, mode, REPLACE_DURABLE, err);
}

void file_remove_drafts(int dir, const char *prefix)
{
	auto_free char *pattern = xasprintf("%s*.new", prefix);
	auto_dir DIR *list = fd_list(dir);

	for (struct dirent *entry; list && (entry = fd_next_entry(list));)
		if (fnmatch(pattern, entry->d_name, 0) == 0)
			unlinkat(dir, entry->d_name, 0);
}

int file_overwrite(int dir, const char *path, const char *text, struct error *err)
{
	auto_fd int fd = openat(dir, path, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	size_t len = strlen(text);
	struct stat st;

	if (fd < 0 || fstat(fd, &st) < 0 ||
	    ((off_t)len > st.st_size && fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, (off_t)len) < 0))
		return fail(err, errno, "write %s", path);

	auto_free char *padded = xasprintf("%-*s", (int)MIN(st.st_size, INT_MAX / 2), text);

	if (fd_write_all(fd, padded, strlen(padded)) < 0)
		return fail(err, errno, "write %s", path);
	return 0;
}

int file_make_dirs(int dir, const char *path, mode_t mode, struct error *err)
{
	int fd = openat(dir, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd >= 0)
		return fd;
	if (errno != ENOENT)
		return fail(err, errno, "open %s", path);

	auto_free char *part = xstrdup(path);

	for (char *end = part; *end;) {
		end = strchrnul(end + 1, '/');

		char saved = *end;

		*end = '\0';
		if (mkdirat(dir, part, mode) < 0 && errno != EEXIST)
			return fail(err, errno, "create %s", part);
		*end = saved;
	}
	fd = openat(dir, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return fd < 0 ? fail(err, errno, "open %s", path) : fd;
}
