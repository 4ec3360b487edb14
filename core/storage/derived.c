/*
 * derived.c - cache values that are derived from files, and check them with one stat per file.
 *
 * They are in the state area, which no session can see. The program is one of each value's files,
 * since another build may derive another value. So only its writer reads an entry, which has raw
 * structs: the count of files, each one's stamp and path, and then the value. Parsing that as JSON
 * would take six times as long.
 */
#include "core/storage/derived.h"

#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <time.h>

#include "core/base/fd.h"
#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/sha256.h"
#include "core/base/units.h"
#include "core/storage/storage.h"

#define DERIVED_DIR "derived"
#define ENTRY_MAX ((size_t)64 << 20)
#define KEEP_SECONDS (14 * 24 * 3600)
#define SECOND_NS INT64_C(1000000000)
#define ZFS_MAGIC 0x2fc12fc1
/* Of a cJSON's type, without its flags. */
#define TYPE_BITS 0xff

struct stamp {
	int64_t device, inode, size;
	int64_t changed; /* the ctime in nanoseconds, which any write, rename or chmod moves */
	uint32_t mode, owner;
	int32_t error;   /* of stat; the above are then 0 */
	int32_t is_name; /* see `derived_save_lookups` */
};

/* Followed by its key and its text, where it has them, and then by its children. */
struct node {
	double number;
	uint32_t children;
	uint16_t type;
	uint8_t has_key, has_text;
};

/* What is left to read of an entry, which a NUL follows. `at` is NULL once too much was asked. */
struct reader {
	const char *at, *end;
};

static bool is_read_only;

void derived_stop_saving(void)
{
	is_read_only = true;
}

static struct stamp stamp_file(const char *path, bool is_name)
{
	struct stat st;

	if ((is_name ? lstat : stat)(path, &st) < 0)
		return (struct stamp){ .error = errno, .is_name = is_name };

	struct stamp stamp = { .mode = st.st_mode, .owner = st.st_uid, .is_name = is_name };

	if (is_name && S_ISDIR(st.st_mode))
		return stamp;
	stamp.device = (int64_t)st.st_dev;
	stamp.inode = (int64_t)st.st_ino;
	stamp.size = st.st_size;
	stamp.changed = units_ns(st.st_ctim);
	return stamp;
}

static const char *take_bytes(struct reader *reader, size_t len)
{
	const char *start = reader->at;

	reader->at = start && len <= (size_t)(reader->end - start) ? start + len : NULL;
	return reader->at ? start : NULL;
}

static bool take_struct(struct reader *reader, void *out, size_t size)
{
	const char *bytes = take_bytes(reader, size);

	return bytes && memcpy(out, bytes, size);
}

static const char *take_text(struct reader *reader)
{
	return take_bytes(reader, reader->at ? strlen(reader->at) + 1 : 0) ?: "";
}

static bool files_are_unchanged(struct reader *reader)
{
	uint64_t count = 0;
	struct stamp then;

	take_struct(reader, &count, sizeof(count));
	for (uint64_t i = 0; i < count && take_struct(reader, &then, sizeof(then)); i++) {
		struct stamp now = stamp_file(take_text(reader), then.is_name);

		if (memcmp(&now, &then, sizeof(now)) != 0)
			return false;
	}
	return count && reader->at;
}

/* Returns NULL if the entry is damaged. */
static cJSON *take_value(struct reader *reader, int depth)
{
	struct node node;

	if (depth > CJSON_NESTING_LIMIT || !take_struct(reader, &node, sizeof(node)))
		return NULL;

	auto_json cJSON *value = cJSON_CreateNumber(node.number);

	value->type = node.type & TYPE_BITS;
	value->string = node.has_key ? xstrdup(take_text(reader)) : NULL;
	value->valuestring = node.has_text ? xstrdup(take_text(reader)) : NULL;
	while (node.children--)
		if (!cJSON_AddItemToArray(value, take_value(reader, depth + 1)))
			return NULL;
	return reader->at ? take_ptr(&value) : NULL;
}

cJSON *derived_load(const char *key)
{
	auto_buffer struct buffer entry = { 0 };
	char name[SHA256_HEX_SIZE];
	struct error ignored;
	struct stat st;

	sha256_hex(key, strlen(key), name);

	auto_free char *dir = storage_path(STORAGE_STATE, DERIVED_DIR),
		       *path = path_join(dir, name);
	auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0 || fstat(fd, &st) < 0 ||
	    file_read_sized(fd, st.st_size, path, ENTRY_MAX, &entry, &ignored) < 0)
		return NULL;

	struct reader reader = { entry.data, entry.data + entry.len };

	return files_are_unchanged(&reader) ? take_value(&reader, 0) : NULL;
}

/* File times come from the coarse clock, so a later write never has an earlier time than this. */
int64_t derived_begin(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME_COARSE, &now);
	return units_ns(now);
}

static void remove_old(int dir)
{
	auto_dir DIR *list = fd_list(dir);
	struct stat st;

	for (struct dirent *entry; list && (entry = fd_next_entry(list));)
		if (fstatat(dir, entry->d_name, &st, 0) == 0 &&
		    st.st_mtime < time(NULL) - KEEP_SECONDS)
			unlinkat(dir, entry->d_name, 0);
}

static void add_text(struct buffer *entry, const char *text)
{
	if (text)
		buffer_add(entry, text, strlen(text) + 1);
}

/* Returns whether it is as it was at `began`. */
static bool add_stamp(struct buffer *entry, const char *path, bool is_name, int64_t began)
{
	struct stamp stamp = stamp_file(path, is_name);
	/* Without a time of its own, only its folder shows that a name has just come or gone. */
	auto_free char *folder = is_name && !stamp.changed ? path_parent(path) : NULL;

	buffer_add(entry, &stamp, sizeof(stamp));
	add_text(entry, path);

	int64_t changed = (folder ? stamp_file(folder, false) : stamp).changed;

	/* Some file systems keep only whole seconds, or pairs of them. */
	return changed + (changed % SECOND_NS ? 0 : 2 * SECOND_NS) < began;
}

/* Over a network or through FUSE, a folder's ctime may not move when its entries do. */
static bool has_exact_times(const char *path)
{
	static const uint32_t types[] = {
		EXT4_SUPER_MAGIC, BTRFS_SUPER_MAGIC,     XFS_SUPER_MAGIC,
		F2FS_SUPER_MAGIC, OVERLAYFS_SUPER_MAGIC, ZFS_MAGIC,
		TMPFS_MAGIC,      SQUASHFS_MAGIC,        EROFS_SUPER_MAGIC_V1,
	};
	struct statfs filesystem;

	if (statfs(path, &filesystem) < 0)
		return errno == ENOENT || errno == ENOTDIR;
	for (size_t i = 0; i < ARRAY_LEN(types); i++)
		if ((uint32_t)filesystem.f_type == types[i])
			return true;
	return false;
}

static void add_value(struct buffer *entry, const cJSON *value)
{
	struct node node = { value->valuedouble, cJSON_GetArraySize(value), value->type & TYPE_BITS,
			     value->string != NULL, value->valuestring != NULL };
	const cJSON *child;

	buffer_add(entry, &node, sizeof(node));
	add_text(entry, value->string);
	add_text(entry, value->valuestring);
	cJSON_ArrayForEach (child, value)
		add_value(entry, child);
}

/* A folder's ctime moves when a name in it comes or goes, which is all that a link can do. */
static bool is_shown_by_folder(const char *name, const struct strlist *files)
{
	auto_free char *folder = path_parent(name);

	return strlist_has(files, folder) && !S_ISREG(stamp_file(name, true).mode);
}

void derived_save_lookups(const char *key, int64_t began, const struct strlist *files,
			  const struct strlist *names, const cJSON *value)
{
	auto_buffer struct buffer entry = { 0 };
	auto_strlist struct strlist needed = { 0 };
	char name[SHA256_HEX_SIZE];
	struct error ignored;

	if (is_read_only || !value)
		return;
	strlist_each (path, names) {
		if (!has_exact_times(path))
			return;
		if (!is_shown_by_folder(path, files))
			strlist_add_once(&needed, path);
	}

	uint64_t count = files->count + needed.count + 1;

	buffer_add(&entry, &count, sizeof(count));
	add_stamp(&entry, "/proc/self/exe", false, began);
	strlist_each (path, files)
		if (!add_stamp(&entry, path, false, began))
			return;
	strlist_each (path, &needed)
		if (!add_stamp(&entry, path, true, began))
			return;

	auto_fd int dir = storage_open(STORAGE_STATE, DERIVED_DIR, &ignored);

	if (dir < 0)
		return;
	sha256_hex(key, strlen(key), name);
	add_value(&entry, value);
	file_replace(dir, name, entry.data, entry.len, 0600, &ignored);
	remove_old(dir);
}

void derived_save(const char *key, int64_t began, const struct strlist *files, const cJSON *value)
{
	derived_save_lookups(key, began, files, &(struct strlist){ 0 }, value);
}
