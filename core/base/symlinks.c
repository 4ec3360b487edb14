/* symlinks.c - resolve a path one symlink at a time. */
#include "core/base/symlinks.h"

#include <string.h>

#include "core/base/buffer.h"
#include "core/base/fd.h"
#include "core/base/hash.h"
#include "core/base/path.h"
#include "core/base/safe_fs.h"

/* The kernel's limit. */
#define LINKS_MAX 40

#define BUCKETS 256

/* A path whose folder is a real path. */
struct entry {
	struct entry *next;
	size_t len;
	char text[]; /* the path, a NUL, and its target, which is empty if it is no symlink */
};

/* A hash table, or NULL while nothing is remembered. */
static struct entry **remembered;
static struct strlist *traced;

void symlinks_remember(bool on)
{
	for (size_t i = 0; remembered && i < BUCKETS; i++) {
		for (struct entry *entry; (entry = remembered[i]); free(entry))
			remembered[i] = entry->next;
	}
	free(remembered);
	remembered = on ? xcalloc(BUCKETS, sizeof(struct entry *)) : NULL;
}

void symlinks_trace(struct strlist *names)
{
	if (names && remembered)
		symlinks_remember(true);
	traced = names;
}

static struct entry **bucket_of(const char *path, size_t len)
{
	return &remembered[hash_bytes(0, path, len) % BUCKETS];
}

/* The target of the first `len` bytes of `path`, or NULL if that is not known. */
static const char *recall(const char *path, size_t len)
{
	for (const struct entry *entry = remembered ? *bucket_of(path, len) : NULL; entry;
	     entry = entry->next)
		if (entry->len == len && memcmp(entry->text, path, len) == 0)
			return entry->text + len + 1;
	return NULL;
}

static void remember(const struct buffer *path, const char *target)
{
	struct entry **bucket = bucket_of(path->data, path->len);
	struct entry *entry = xmalloc(sizeof(*entry) + path->len + strlen(target) + 2);

	entry->next = *bucket;
	entry->len = path->len;
	stpcpy(stpcpy(entry->text, path->data) + 1, target);
	*bucket = entry;
}

/* Leaves `target` empty if `path` is no symlink. Returns -1 with errno set. */
static int read_link(const struct buffer *path, char target[PATH_MAX])
{
	const char *known = recall(path->data, path->len);

	if (known) {
		stpcpy(target, known);
		return 0;
	}
	if (traced)
		strlist_add(traced, path->data);

	ssize_t len = readlink(path->data, target, PATH_MAX - 1);

	if (len < 0 && errno != EINVAL)
		return -1;
	target[MAX(len, 0)] = '\0';
	if (remembered)
		remember(path, target);
	return 0;
}

/* The length of the longest start of `path` that is remembered to be a real path. */
static size_t known_len(const char *path)
{
	for (const char *end = strchr(path, '\0'); end; end = memrchr(path, '/', end - path)) {
		const char *target = recall(path, end - path);

		if (target && !*target)
			return end - path;
	}
	return 0;
}

/* The parent of `path` if that has no symlink, or else the root. */
static char *find_direct_folder(const char *path)
{
	auto_free char *whole = path_resolve("/", path), *parent = path_parent(whole);
	auto_fd int direct = safe_fs_open(AT_FDCWD, parent, O_PATH, 0);

	return direct < 0 ? xstrdup("/") : take_ptr(&parent);
}

static void remove_last_name(struct buffer *path)
{
	if (path->len)
		buffer_truncate(path, strrchr(path->data, '/') - path->data);
}

/* The first `real_len` bytes of `path` are a real path. So is `direct`, unless it is NULL. */
static char *follow(const char *path, size_t real_len, const char *direct, struct strlist *links)
{
	/* Neither this nor a folder above it is a symlink, so they need no system call. */
	auto_free char *known = direct ? xstrdup(direct) : NULL;
	auto_buffer struct buffer real = { 0 }; /* empty for the root */
	auto_free char *todo = NULL;
	char target[PATH_MAX];
	int followed = 0;

	buffer_reserve(&real, strlen(path));
	buffer_add(&real, path, real_len);
	for (const char *at = path + real_len; *at;) {
		const char *name = at, *end = strchrnul(name, '/');
		size_t len = end - name;

		at = end + (*end == '/');
		if (len <= 2 && strncmp(name, "..", len) == 0) {
			if (len == 2)
				remove_last_name(&real);
			continue;
		}
		buffer_add_byte(&real, '/');
		buffer_add(&real, name, len);
		if (known && path_within(known, real.data))
			continue;
		if (read_link(&real, target) < 0)
			return NULL;
		if (!*target)
			continue;
		if (++followed > LINKS_MAX) {
			errno = ELOOP;
			return NULL;
		}
		strlist_add(links, real.data);
		remove_last_name(&real);
		string_set(&known, real.data);
		if (target[0] == '/')
			buffer_truncate(&real, 0);

		char *rest = path_join(target, at);

		free(todo);
		at = todo = rest;
	}
	return real.len ? buffer_take(&real) : xstrdup("/");
}

char *symlinks_resolve(const char *path, struct strlist *links)
{
	if ((remembered || traced) && *path == '/') {
		size_t len = known_len(path);

		return path[len] ? follow(path, len, NULL, links) : xstrdup(path);
	}

	/* Most paths have no symlink, which one openat2 call confirms. */
	auto_fd int direct = safe_fs_open(AT_FDCWD, path, O_PATH, 0);

	if (direct >= 0)
		return path_resolve("/", path);
	if (errno == ENOENT)
		return NULL;

	auto_free char *folder = find_direct_folder(path);

	return follow(path, 0, folder, links);
}

char *symlinks_resolve_new(const char *path)
{
	auto_strlist struct strlist links = { 0 };
	char *real = symlinks_resolve(path, &links);

	if (real || strcmp(path, "/") == 0)
		return real ? real : xstrdup(path);

	auto_free char *parent = path_parent(path);
	auto_free char *real_parent = symlinks_resolve_new(parent);

	return path_join(real_parent, path_base(path));
}
