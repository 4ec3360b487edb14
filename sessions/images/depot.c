/*
 * depot.c - drafts, and the locks that keep two starts from doing the same work.
 *
 * A draft is named as a retired volume and held as one in use. So if its maker is killed, the next
 * sweep removes it, and until one rename publishes it no session can find it.
 */
#include "sessions/images/depot.h"

#include <stdio.h>
#include <sys/file.h>

#include "core/base/fd.h"
#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/random.h"
#include "core/base/report.h"
#include "core/base/trail.h"
#include "core/base/tree.h"
#include "core/volume.h"

static int open_stored(const char *folder, const char *name)
{
	auto_free char *sub = path_join(folder, name);
	auto_free char *path = storage_path(STORAGE_DATA, sub);

	return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

bool depot_has(const char *folder, const char *name)
{
	auto_fd int dir = open_stored(folder, name);

	return dir >= 0;
}

cJSON *depot_about(const char *folder, const char *name)
{
	auto_fd int dir = open_stored(folder, name);

	return dir < 0 ? NULL : volume_about(dir);
}

int depot_lock(const char *key, const char *what, struct error *err)
{
	auto_fd int locks = storage_open(STORAGE_STATE, "locks", err);
	auto_fd int fd = locks < 0 ? -1 : openat(locks, key, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

	if (fd < 0)
		return locks < 0 ? -1 : fail(err, errno, "open the lock %s", key);
	if (flock(fd, LOCK_EX | LOCK_NB) == 0)
		return take_fd(&fd);
	report_notice("waiting for another start, which is preparing %s", what);
	return flock(fd, LOCK_EX) < 0 ? fail(err, errno, "take the lock %s", key) : take_fd(&fd);
}

int draft_open(struct draft *draft, const char *folder, struct error *err)
{
	auto_free char *named = storage_path(STORAGE_DATA, folder);
	auto_free char *top = trail_foresee(named);
	char unique[13];

	draft->parent = storage_open(STORAGE_DATA, folder, err);
	if (draft->parent < 0)
		return -1;
	volume_sweep(draft->parent);
	random_hex(unique, sizeof(unique));

	/* A sweep spares a new one, so it takes its lasting name only once it is held. */
	auto_free char *young = xasprintf(STORAGE_DRAFT "%s", unique);

	draft->path = xasprintf("%s/" STORAGE_GRAVE "%s", top, unique);
	draft->dir = file_make_dirs(draft->parent, young, 0700, err);
	if (draft->dir < 0)
		return -1;
	if (flock(draft->dir, LOCK_SH) < 0 ||
	    renameat(draft->parent, young, draft->parent, path_base(draft->path)) < 0)
		return fail(err, errno, "create %s", draft->path);
	return 0;
}

int draft_publish(struct draft *draft, const char *name, cJSON *about, struct error *err)
{
	if (volume_describe(draft->dir, about, err) < 0)
		return -1;
	/* Otherwise a power cut could leave the name on files that never reached the disk. */
	if (syncfs(draft->dir) < 0)
		return fail(err, errno, "write %s to disk", name);
	if (renameat(draft->parent, path_base(draft->path), draft->parent, name) == 0)
		string_set(&draft->path, NULL);
	else if (errno != ENOTEMPTY && errno != EEXIST)
		return fail(err, errno, "store %s", name);
	return 0;
}

void draft_done(struct draft *draft)
{
	struct error ignored;

	if (draft->path)
		tree_remove(draft->parent, path_base(draft->path), &ignored);
	string_set(&draft->path, NULL);
	drop_fd(&draft->dir);
	drop_fd(&draft->parent);
}
