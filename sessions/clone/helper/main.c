/*
 * main.c - agenttop-copy, which fills a new clone with the project's files for create.sh.
 *
 *   agenttop-copy FROM TO INDEX BEGAN
 *
 * It copies the files of INDEX that are older than the file BEGAN, and gives their entries the
 * copies' stat data, so git need not read them. git must then write INDEX again, for its checksum.
 * Each record on stdin and stdout is "KIND PATH" and a NUL:
 *
 *   in   hidden   is not copied
 *        named    is copied too, whatever its size
 *        folder   the same, unless it is past a limit. These are sorted
 *   out  stale    an entry of INDEX that git must check out
 *        large, full, failed   a folder that is left out, of which parts may be there
 */
#include <stdio.h>
#include <string.h>
#include <sys/statvfs.h>

#include "core/base/fd.h"
#include "core/base/file.h"
#include "core/base/message.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "sessions/clone/helper/tree_copy.h"
#include "sessions/clone/warm.h"
#include "sessions/git/git_index.h"

#define INPUT_MAX ((size_t)1 << 30)
#define INDEX_HEADER_BYTES 12
#define INDEX_MODE_OFFSET 24
/* Without the object name: the stat data and the flags. */
#define INDEX_ENTRY_BYTES 42

/* Its items are adjacent. */
struct folder {
	const char *path;
	size_t first, end;
};

struct job {
	struct tree_copy copy;
	struct strlist hidden, named, wanted;
	struct folder *folders;
	size_t folder_count;
	uint64_t bytes, bytes_max; /* of the path that is being listed */
	size_t count_max;
};

static void report(const char *kind, const char *path)
{
	printf("%s %s%c", kind, path, '\0');
}

static int compare_path(const void *path, const void *item)
{
	return strcmp(path, *(char *const *)item);
}

/* Whether the sorted list has the path or one of its parents. */
static bool is_covered(const struct strlist *sorted, const char *path)
{
	auto_free char *rest = sorted->count ? xstrdup(path) : NULL;

	for (char *slash = rest; slash; slash = strrchr(rest, '/')) {
		if (slash != rest)
			*slash = '\0';
		if (bsearch(rest, sorted->items, sorted->count, sizeof(char *), compare_path))
			return true;
	}
	return false;
}

static struct copy_item *add_item(struct job *job, char *path, mode_t mode)
{
	struct copy_item *item = array_push(job->copy.items, job->copy.count);

	*item = (struct copy_item){ .mode = mode };
	item->path = path;
	return item;
}

static void add_new_parents(struct job *job, const char *path, const char *previous)
{
	for (const char *slash = path; (slash = strchr(slash + 1, '/'));)
		if (strncmp(path, previous, slash - path + 1) != 0)
			add_item(job, xstrndup(path, slash - path),
				 S_IFDIR | (0777 & ~job->copy.umask));
}

/* `bytes` is an index of version 2, whose entries have a fixed part and a padded path. */
static int list_tracked(struct job *job, const struct buffer *bytes, struct error *err)
{
	__attribute__((cleanup(git_index_done))) struct git_index index = { 0 };
	unsigned char *entry = (unsigned char *)bytes->data + INDEX_HEADER_BYTES;
	const char *previous = "";

	if (!git_index_parse(&index, bytes->data, bytes->len) || bytes->data[7] != 2)
		return fail(err, 0, "git wrote an index that is not of version 2");
	for (size_t i = 0; i < index.count; i++) {
		const char *path = index.entries.data + index.paths[i];
		mode_t mode = entry[INDEX_MODE_OFFSET + 2] << 8 | entry[INDEX_MODE_OFFSET + 3];
		mode_t allowed = (mode & S_IXUSR ? 0777 : 0666) & ~job->copy.umask;

		if (is_covered(&job->hidden, path) || !(S_ISREG(mode) || S_ISLNK(mode))) {
			report("stale", path);
		} else {
			add_new_parents(job, path, previous);
			add_item(job, xstrdup(path), (mode & S_IFMT) | allowed)->indexed = entry;
			previous = path;
		}
		entry += (INDEX_ENTRY_BYTES + index.hash_len + strlen(path) + 8) & ~(size_t)7;
	}
	return 0;
}

/* Sets errno: EFBIG past a limit. What vanishes meanwhile is no failure. */
static int list_tree(struct job *job, int parent, const char *path)
{
	const char *name = path_base(path);
	struct stat st;

	if (is_covered(&job->hidden, path))
		return 0;
	if (fstatat(parent, name, &st, AT_SYMLINK_NOFOLLOW) < 0)
		return errno == ENOENT ? 0 : -1;
	if (S_ISREG(st.st_mode) || S_ISLNK(st.st_mode) || S_ISDIR(st.st_mode))
		add_item(job, xstrdup(path), st.st_mode);
	job->bytes += st.st_size;
	if (job->bytes > job->bytes_max || job->copy.count > job->count_max) {
		errno = EFBIG;
		return -1;
	}
	if (!S_ISDIR(st.st_mode))
		return 0;

	auto_fd int dir = tree_copy_open(parent, name, false);
	auto_dir DIR *list = dir < 0 ? NULL : fd_list(dir);

	for (struct dirent *entry; list && (entry = fd_next_entry(list));) {
		auto_free char *inner = path_join(path, entry->d_name);

		if (list_tree(job, dir, inner) < 0)
			return -1;
	}
	return list || errno == ENOENT ? 0 : -1;
}

static int list_path(struct job *job, const char *path, bool is_limited)
{
	auto_free char *parent = path_parent(path);
	auto_fd int dir = tree_copy_open(job->copy.from, parent, false);

	job->bytes = 0;
	job->bytes_max = is_limited ? WARM_BYTES_MAX : UINT64_MAX;
	job->count_max = is_limited ? job->copy.count + WARM_FILES_MAX : SIZE_MAX;
	if (dir < 0)
		return errno == ENOENT ? 0 : -1;
	return list_tree(job, dir, path);
}

static void list_folders(struct job *job)
{
	struct statvfs disk;
	uint64_t room = fstatvfs(job->copy.to, &disk) < 0 || !disk.f_blocks
				? UINT64_MAX
				: (uint64_t)disk.f_bavail * disk.f_frsize / 2;
	const char *previous = NULL;

	strlist_each (path, &job->wanted) {
		size_t first = job->copy.count;

		if ((previous && path_within(path, previous)) || is_covered(&job->named, path))
			continue;
		previous = path;

		int listed = list_path(job, path, true);

		if (listed == 0 && job->bytes <= room) {
			room -= job->bytes;
			*array_push(job->folders, job->folder_count) =
				(struct folder){ path, first, job->copy.count };
			continue;
		}
		report(listed == 0 ? "full" : errno == EFBIG ? "large" : "failed", path);
		while (job->copy.count > first)
			free(job->copy.items[--job->copy.count].path);
	}
}

static int read_lists(struct job *job, struct error *err)
{
	auto_buffer struct buffer input = { 0 };

	if (file_read_fd(STDIN_FILENO, "the list of files", INPUT_MAX, &input, err) < 0)
		return -1;
	for (const char *at = input.data; at && at < input.data + input.len; at += strlen(at) + 1) {
		const char *path = strchr(at, ' ');
		struct strlist *list = *at == 'h'   ? &job->hidden
				       : *at == 'n' ? &job->named
						    : &job->wanted;

		if (path)
			strlist_adopt(list, xstrndup(path + 1,
						     strlen(path + 1) - text_ends_with(path, "/")));
	}
	strlist_sort(&job->hidden);
	strlist_sort(&job->named);
	return 0;
}

/* A file may have vanished, or be in two lists. */
static bool has_failed(const struct copy_item *item)
{
	return item->error && item->error != ENOENT && item->error != EEXIST;
}

/* The tracked items come first, and then the named ones, up to `named_end`. */
static int report_failures(const struct job *job, size_t tracked_end, size_t named_end,
			   struct error *err)
{
	const struct copy_item *items = job->copy.items;

	for (size_t i = 0; i < named_end; i++) {
		if (items[i].indexed && items[i].error)
			report("stale", items[i].path);
		else if (i >= tracked_end && has_failed(&items[i]))
			return fail(err, items[i].error, "copy %s", items[i].path);
	}
	for (size_t i = 0; i < job->folder_count; i++) {
		const struct folder *folder = &job->folders[i];
		size_t at = folder->first;

		while (at < folder->end && !has_failed(&items[at]))
			at++;
		if (at < folder->end)
			report(items[at].error == ENOSPC || items[at].error == EDQUOT ? "full"
										      : "failed",
			       folder->path);
	}
	return 0;
}

static int run(struct job *job, char **argv, struct error *err)
{
	auto_buffer struct buffer index = { 0 };
	struct stat began;

	job->copy.umask = umask(0);
	umask(job->copy.umask);
	job->copy.from = open(argv[1], O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	job->copy.to = open(argv[2], O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (job->copy.from < 0 || job->copy.to < 0 || stat(argv[4], &began) < 0)
		return fail(err, errno, "open the project and its clone");
	job->copy.began_ns = units_ns(began.st_mtim);
	if (read_lists(job, err) < 0 || file_read(AT_FDCWD, argv[3], INPUT_MAX, &index, err) < 0 ||
	    list_tracked(job, &index, err) < 0)
		return -1;

	size_t tracked_end = job->copy.count;

	strlist_each (path, &job->named)
		if (list_path(job, path, false) < 0)
			return fail(err, errno, "read %s", path);

	size_t named_end = job->copy.count;

	list_folders(job);
	tree_copy_run(&job->copy);
	if (report_failures(job, tracked_end, named_end, err) < 0)
		return -1;
	if (fflush(stdout) != 0)
		return fail(err, errno, "write the list of files");
	return file_replace_lazily(AT_FDCWD, argv[3], index.data, index.len, 0644, err);
}

int main(int argc, char **argv)
{
	static struct job job;
	struct error err = { 0 };
	int result = argc == 5 ? run(&job, argv, &err)
			       : fail_usage(&err, "agenttop runs this program itself");

	/* In a sanitized build, a leak check at exit would fail in the sandbox. */
	_exit(result < 0 ? message_error(&err) : 0);
}
