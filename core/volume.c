/*
 * volume.c - name, create and hold volumes.
 *
 * A volume is made under another name and renamed, so that no session sees one half filled and
 * nothing is ever written into one that a session has had.
 */
#include "core/volume.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "core/base/digest.h"
#include "core/base/fd.h"
#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/random.h"
#include "core/base/trail.h"
#include "core/base/tree.h"

#define VOLUME_VERSION 1

char *volume_key(const char *project, const char *variant)
{
	auto_buffer struct buffer identity = { 0 };
	auto_free char *hint = xstrndup(project ? path_base(project) : "none", 32);
	char digest[DIGEST_HEX_SIZE];

	buffer_add_text(&identity, project ? project : "");
	buffer_add_byte(&identity, '\0');
	buffer_add_text(&identity, variant ? variant : "");
	digest_hex(identity.data, identity.len, digest);
	for (char *at = hint; *at; at++)
		if (*at & 0x80 || !isalnum((unsigned char)*at))
			*at = '-';
	return xasprintf("%s-%.24s", hint, digest);
}

char *volume_path(enum storage_area area, const char *sub)
{
	auto_free char *top = storage_path(area, "");
	auto_free char *real = trail_foresee(top);

	return xasprintf("%s/%s/files", real, sub);
}

static int create(int parent, const char *name, cJSON *about,
		  int (*fill)(int files, void *owner, struct error *err), void *owner,
		  struct error *err)
{
	char draft[] = ".new-123456789abc";
	struct error ignored;

	random_hex(strchr(draft, '-') + 1, 13);

	auto_fd int dir = file_make_dirs(parent, draft, 0700, err);
	auto_fd int files = dir < 0 ? -1 : file_make_dirs(dir, "files", 0700, err);
	int result = -1;

	if (files >= 0 && (!fill || fill(files, owner, err) == 0) &&
	    json_save(dir, "volume.json", VOLUME_VERSION, about, err) == 0) {
		if (renameat(parent, draft, parent, name) == 0)
			return 0;
		/* Another start may have been quicker. */
		result = errno == ENOTEMPTY || errno == EEXIST ? 0 : fail(err, errno, "rename");
	}
	tree_remove(parent, draft, &ignored);
	return result < 0 ? fail_while(err, "create the volume %s", name) : 0;
}

int volume_open(enum storage_area area, const char *sub, cJSON *about,
		int (*fill)(int files, void *owner, struct error *err), void *owner,
		struct error *err)
{
	auto_free char *kind = path_parent(sub);
	auto_fd int parent = storage_open(area, kind, err);
	const char *name = path_base(sub);
	struct stat held, named;

	while (parent >= 0) {
		auto_fd int dir = openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

		if (dir < 0 && errno == ENOENT) {
			if (create(parent, name, about, fill, owner, err) < 0)
				return -1;
			continue;
		}
		if (dir < 0 || flock(dir, LOCK_SH) < 0 || fstat(dir, &held) < 0)
			return fail(err, errno, "open the volume %s", sub);
		/* It may have been removed while we waited for the lock. */
		if (fstatat(parent, name, &named, 0) == 0 && named.st_ino == held.st_ino)
			return take_fd(&dir);
	}
	return -1;
}
