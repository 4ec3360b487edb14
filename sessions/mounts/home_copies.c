/*
 * home_copies.c - write a policy's copies into the home volume, and remove what is left over.
 *
 * A list beside the volume's files, which no session can reach, has each copy and mount point that
 * a start made there. So a start with nothing new writes nothing, a session's edit of a copy lasts
 * until the host's file changes, and a tool that the host has removed leaves no empty folders for
 * its installer to stumble on. The volume itself is hostile: no symlink in it is followed.
 */
#include "sessions/mounts/home_copies.h"

#include <stdio.h>
#include <sys/file.h>

#include "core/base/fd.h"
#include "core/base/hash.h"
#include "core/base/message.h"
#include "core/base/path.h"
#include "core/base/random.h"
#include "core/base/safe_fs.h"
#include "core/base/sha256.h"
#include "core/base/text.h"

/*
 * Its "paths" has, for each path beneath the home, MOUNT_POINT or the digest of a copy. If they are
 * exactly what one start wanted, its "summary" is a hash of that, which is faster to compare.
 */
#define LIST_FILE "copies.json"
#define LIST_VERSION 1
#define MOUNT_POINT "mount"
#define COPY_MAX (1 << 20)

struct update {
	const struct policy *policy;
	const struct mount *home;
	int files;
	cJSON *before; /* what the list had, less what is still wanted */
	cJSON *after;
	bool changed;
	bool inexact; /* the new list lacks a copy, or has what is left over */
};

/* The path beneath the home of a `guest` that is created in the volume; else NULL. */
static const char *name_in_volume(const struct update *update, const char *guest)
{
	const char *name = path_within(guest, update->home->guest);
	auto_free char *parent = name && *name ? path_parent(guest) : NULL;

	return parent && mount_list_at(&update->policy->mounts, parent) == update->home ? name
											: NULL;
}

static int open_parent(int files, const char *name)
{
	const char *base = path_base(name);
	auto_free char *parent = base == name ? xstrdup(".") : xstrndup(name, base - name - 1);

	return safe_fs_open(files, parent, O_PATH | O_DIRECTORY, 0);
}

/* Whether `name` is an empty file, or a file or symlink with that digest. */
static bool is_unedited(int dir, const char *name, const char *digest)
{
	auto_buffer struct buffer bytes = { 0 };
	ssize_t len = readlinkat(dir, name, buffer_reserve(&bytes, PATH_MAX), PATH_MAX);
	char found[SHA256_HEX_SIZE];

	if (len > 0)
		buffer_commit(&bytes, len);
	else if (safe_fs_read(dir, name, COPY_MAX, &bytes, &(struct error){ 0 }) < 0)
		return false;
	sha256_hex(buffer_text(&bytes), bytes.len, found);
	return !bytes.len || text_equal(found, digest);
}

static int write_draft(int dir, const char *draft, const struct generated *copy)
{
	if (copy->is_link)
		return symlinkat(copy->text, dir, draft);

	mode_t mode = (copy->is_secret ? 0600 : 0644) | (copy->is_program ? 0111 : 0);
	auto_fd int fd = safe_fs_open(dir, draft, O_WRONLY | O_CREAT | O_EXCL, mode);

	return fd < 0 ? -1 : fd_write_all(fd, copy->text, strlen(copy->text));
}

/* What a session put there is kept, as NAME.replaced. */
static int write_copy(const struct update *update, const struct generated *copy,
		      const char *old_digest, struct error *err)
{
	auto_free char *parent = path_parent(copy->guest);
	const char *within = path_within(parent, update->home->guest),
		   *name = path_base(copy->guest);
	auto_fd int dir = safe_fs_make_dirs(update->files, *within ? within : ".", 0755, err);
	auto_free char *kept = xasprintf("%.200s.replaced", name);
	char draft[] = ".copy-123456789abc", digest[SHA256_HEX_SIZE];

	if (dir < 0)
		return -1;
	random_hex(strchr(draft, '-') + 1, 13);
	sha256_hex(copy->text, strlen(copy->text), digest);
	if (write_draft(dir, draft, copy) == 0) {
		if (!is_unedited(dir, name, old_digest) && !is_unedited(dir, name, digest))
			renameat(dir, name, dir, kept);
		if (renameat(dir, draft, dir, name) == 0)
			return 0;
	}
	fail(err, errno, "write it");
	unlinkat(dir, draft, 0);
	return -1;
}

static bool exists(int files, const char *name)
{
	return faccessat(files, name, F_OK, AT_SYMLINK_NOFOLLOW) == 0;
}

/* Moves `name` to the new list. `copy` is NULL for a mount point. */
static void keep(struct update *update, const char *name, const struct generated *copy)
{
	auto_json cJSON *old = cJSON_DetachItemFromObjectCaseSensitive(update->before, name);
	char digest[SHA256_HEX_SIZE] = MOUNT_POINT;
	struct error err;

	if (!old && json_get(update->after, name))
		return;
	if (copy)
		sha256_hex(copy->text, strlen(copy->text), digest);
	if (!text_equal(cJSON_GetStringValue(old), digest) ||
	    (copy && !exists(update->files, name))) {
		update->changed = true;
		if (copy && write_copy(update, copy, cJSON_GetStringValue(old), &err) < 0) {
			message_warning("copy ~/%s to the session's home: %s", name, err.text);
			update->inexact = true;
			return;
		}
	}
	cJSON_AddStringToObject(update->after, name, digest);
}

/* Also removes the folders that this leaves empty. */
static void remove_left_over(int files, const cJSON *entry)
{
	auto_free char *name = xstrdup(entry->string ?: "");

	for (bool first = true;; first = false) {
		auto_fd int dir = open_parent(files, name);
		const char *base = path_base(name);
		bool is_file = first && is_unedited(dir, base, cJSON_GetStringValue(entry));

		if (unlinkat(dir, base, is_file ? 0 : AT_REMOVEDIR) < 0 || base == name)
			return;
		name[base - name - 1] = '\0';
	}
}

/* Removing a mount point would unmount it in a session that still runs, so then they wait. */
static void remove_all_left_over(struct update *update, int volume)
{
	bool alone = flock(volume, LOCK_EX | LOCK_NB) == 0;
	const cJSON *entry;

	cJSON_ArrayForEach (entry, update->before) {
		if (alone)
			remove_left_over(update->files, entry);
		else
			json_put_text(update->after, entry->string ?: "",
				      cJSON_GetStringValue(entry));
	}
	update->changed |= alone;
	update->inexact |= !alone;
	/* An attempt that fails gives up the shared lock too. */
	flock(volume, LOCK_SH);
}

struct wanted {
	const char *name;
	const struct generated *copy; /* NULL for a mount point */
};

/* The last item has no name. */
static struct wanted *list_wanted(const struct update *update)
{
	const struct policy *policy = update->policy;
	struct wanted *list =
		xcalloc(policy->mounts.count + policy->generated_count + 1, sizeof(*list));
	struct wanted *end = list;
	const char *name;

	mount_list_each (mount, &policy->mounts)
		if (mount->origin == MOUNT_TOOL && (name = name_in_volume(update, mount->guest)))
			*end++ = (struct wanted){ name, NULL };
	for (size_t i = 0; i < policy->generated_count; i++) {
		const struct generated *file = &policy->generated[i];

		if ((name = name_in_volume(update, file->guest)))
			*end++ = (struct wanted){ name, file->is_copy ? file : NULL };
	}
	return list;
}

static char *summarise(const struct wanted *wanted)
{
	uint64_t hash = 0;

	for (; wanted->name; wanted++) {
		hash = hash_bytes(hash, wanted->name, strlen(wanted->name));
		hash = wanted->copy ? hash_bytes(hash, wanted->copy->text,
						 strlen(wanted->copy->text) + 1)
				    : hash_bytes(hash, "", 0);
	}
	return xasprintf("%jx", (uintmax_t)hash);
}

static bool has_copies(int files, const struct wanted *wanted)
{
	for (; wanted->name; wanted++)
		if (wanted->copy && !exists(files, wanted->name))
			return false;
	return true;
}

static void update_volume(const struct policy *policy, const struct mount *home, int volume)
{
	struct error ignored;
	auto_json cJSON *old = json_load(volume, LIST_FILE, LIST_VERSION, &ignored);
	auto_json cJSON *list = cJSON_CreateObject();
	auto_fd int files = openat(volume, "files", O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct update update = { policy, home, files, json_get(old, "paths"),
				 .after = json_put(list, "paths", cJSON_CreateObject()) };
	auto_free struct wanted *wanted = list_wanted(&update);
	auto_free char *summary = summarise(wanted);

	if (text_equal(json_text(old, "summary"), summary) && has_copies(files, wanted))
		return;
	for (const struct wanted *item = wanted; item->name; item++)
		keep(&update, item->name, item->copy);
	if (update.before && update.before->child)
		remove_all_left_over(&update, volume);
	if (!update.inexact)
		json_put_text(list, "summary", summary);
	if (update.changed || (old && !update.inexact))
		json_save(volume, LIST_FILE, LIST_VERSION, list, &ignored);
}

void home_copies_update(const struct policy *policy)
{
	const struct mount *home = mount_list_at(&policy->mounts, policy->home);

	for (size_t i = 0; home && i < policy->volume_count; i++)
		if (policy->volumes[i].is_home && home->origin == MOUNT_STORAGE)
			update_volume(policy, home, policy->volumes[i].fd);
}
