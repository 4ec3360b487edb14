/*
 * tree_copy.c - copy a list of files, symlinks and folders with their times, on every core.
 *
 * copy_file_range makes a reflink where the file system has them. Unlike FICLONE it does so across
 * two mounts, also before Linux 5.18. Nothing is hard-linked, so no write reaches an original.
 */
#include "sessions/clone/helper/tree_copy.h"

#include <endian.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/sendfile.h>

#include "core/base/fd.h"
#include "core/base/path.h"
#include "core/base/strlist.h"
#include "core/base/units.h"

#define THREADS_MAX 32
/* Neighbours share a folder, and files are created in one folder by one thread at a time. */
#define BATCH_ITEMS 128

/* One thread's state. */
struct copier {
	struct tree_copy *copy;
	char *folder; /* that `from` and `to` are open at */
	int from, to;
	bool lacks_range; /* copy_file_range does not work between these file systems */
};

static void leave_folder(struct copier *copier)
{
	free(take_ptr(&copier->folder));
	drop_fd(&copier->from);
	drop_fd(&copier->to);
}

int tree_copy_open(int top, const char *path, bool create)
{
	auto_fd int at = -1;

	split_each (name, *path ? path : ".", "/") {
		int parent = at < 0 ? top : at;

		if (create && mkdirat(parent, name, 0777) < 0 && errno != EEXIST)
			return -1;

		int next = openat(parent, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

		if (next < 0)
			return -1;
		drop_fd(&at);
		at = next;
	}
	return take_fd(&at);
}

static int enter_folder(struct copier *copier, const char *path, size_t len)
{
	if (copier->folder && strlen(copier->folder) == len && !memcmp(copier->folder, path, len))
		return 0;
	leave_folder(copier);

	auto_free char *folder = xstrndup(path, len);

	if ((copier->from = tree_copy_open(copier->copy->from, folder, false)) < 0 ||
	    (copier->to = tree_copy_open(copier->copy->to, folder, true)) < 0)
		return -1;
	copier->folder = take_ptr(&folder);
	return 0;
}

static int copy_bytes(struct copier *copier, int in, int out, off_t left)
{
	while (left > 0) {
		ssize_t n = copier->lacks_range ? sendfile(out, in, NULL, left)
						: copy_file_range(in, NULL, out, NULL, left, 0);

		if (n > 0)
			left -= n;
		else if (copier->lacks_range)
			return (int)n;
		else
			copier->lacks_range = true;
	}
	return 0;
}

/* The ten numbers that start an entry of git's index. The seventh is git's own mode. */
static void put_stat(unsigned char *entry, const struct stat *st)
{
	const uint32_t values[] = { st->st_ctim.tv_sec,
				    st->st_ctim.tv_nsec,
				    st->st_mtim.tv_sec,
				    st->st_mtim.tv_nsec,
				    st->st_dev,
				    st->st_ino,
				    0,
				    st->st_uid,
				    st->st_gid,
				    st->st_size };

	for (size_t i = 0; i < ARRAY_LEN(values); i++)
		if (i != 6)
			memcpy(entry + 4 * i, &(uint32_t){ htobe32(values[i]) }, 4);
}

/*
 * Call it once the bytes were read: git's snapshot has them only if they have not changed. With an
 * empty `name`, the descriptors are of the files themselves.
 */
static int update_index(const struct tree_copy *copy, const struct copy_item *item, int from,
			int to, const char *name)
{
	struct stat st;

	if (!item->indexed)
		return 0;
	if (fstatat(from, name, &st, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) < 0)
		return -1;
	if (units_ns(st.st_ctim) >= copy->began_ns) {
		errno = ESTALE;
		return -1;
	}
	if (fstatat(to, name, &st, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) < 0)
		return -1;
	put_stat(item->indexed, &st);
	return 0;
}

static int copy_file(struct copier *copier, const struct copy_item *item, const char *name)
{
	auto_fd int in = openat(copier->from, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	mode_t mode = item->mode & 0777;
	struct stat st;

	if (in < 0 || fstat(in, &st) < 0)
		return -1;
	if (!S_ISREG(st.st_mode)) {
		errno = ENOENT;
		return -1;
	}

	auto_fd int out = openat(copier->to, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);

	if (out < 0 || copy_bytes(copier, in, out, st.st_size) < 0 ||
	    (mode & copier->copy->umask && fchmod(out, mode) < 0) ||
	    futimens(out, (struct timespec[]){ st.st_atim, st.st_mtim }) < 0)
		return -1;
	return update_index(copier->copy, item, in, out, "");
}

static int copy_times(const struct copier *copier, const char *name)
{
	struct stat st;

	if (fstatat(copier->from, name, &st, AT_SYMLINK_NOFOLLOW) < 0)
		return -1;
	return utimensat(copier->to, name, (struct timespec[]){ st.st_atim, st.st_mtim },
			 AT_SYMLINK_NOFOLLOW);
}

static int copy_link(const struct copier *copier, const struct copy_item *item, const char *name)
{
	char target[PATH_MAX];
	ssize_t len = readlinkat(copier->from, name, target, sizeof(target) - 1);

	if (len < 0)
		return -1;
	target[len] = '\0';
	if (symlinkat(target, copier->to, name) < 0 || copy_times(copier, name) < 0)
		return -1;
	return update_index(copier->copy, item, copier->from, copier->to, name);
}

/* Opens the item's folders, and returns its name in them; or NULL. */
static const char *locate(struct copier *copier, const struct copy_item *item)
{
	const char *name = path_base(item->path);
	size_t len = name == item->path ? 0 : (size_t)(name - item->path) - 1;

	return enter_folder(copier, item->path, len) < 0 ? NULL : name;
}

static int copy_item(struct copier *copier, const struct copy_item *item)
{
	if (S_ISDIR(item->mode))
		return enter_folder(copier, item->path, strlen(item->path));

	const char *name = locate(copier, item);

	if (!name)
		return -1;
	if ((S_ISLNK(item->mode) ? copy_link(copier, item, name) : copy_file(copier, item, name)) ==
	    0)
		return 0;

	int code = errno;

	if (code != EEXIST)
		unlinkat(copier->to, name, 0);
	errno = code;
	return -1;
}

static void *copy_batches(void *argument)
{
	struct tree_copy *copy = argument;
	struct copier copier = { copy, .from = -1, .to = -1 };

	for (size_t first; (first = (copy->next += BATCH_ITEMS) - BATCH_ITEMS) < copy->count;)
		for (size_t i = first; i < MIN(first + BATCH_ITEMS, copy->count); i++)
			if (copy_item(&copier, &copy->items[i]) < 0)
				copy->items[i].error = errno ?: EIO;
	leave_folder(&copier);
	return NULL;
}

/* cargo compares the times of folders too. Each stays writable, so that it can be removed. */
static void finish_folders(struct tree_copy *copy)
{
	struct copier copier = { copy, .from = -1, .to = -1 };

	for (const struct copy_item *item = copy->items; item < copy->items + copy->count; item++) {
		const char *name =
			S_ISDIR(item->mode) && !item->error ? locate(&copier, item) : NULL;
		mode_t mode = (item->mode & 0777) | 0700;

		if (name && (mode == (0777 & ~copy->umask) || !fchmodat(copier.to, name, mode, 0)))
			copy_times(&copier, name);
	}
	leave_folder(&copier);
}

void tree_copy_run(struct tree_copy *copy)
{
	pthread_t threads[THREADS_MAX];
	size_t wanted = 1, started = 0;
	cpu_set_t cpus;

	if (sched_getaffinity(0, sizeof(cpus), &cpus) == 0)
		wanted = MIN(MIN((size_t)CPU_COUNT(&cpus), THREADS_MAX), copy->count / BATCH_ITEMS);
	while (started + 1 < wanted && !pthread_create(&threads[started], NULL, copy_batches, copy))
		started++;
	copy_batches(copy);
	while (started)
		pthread_join(threads[--started], NULL);
	finish_folders(copy);
}
