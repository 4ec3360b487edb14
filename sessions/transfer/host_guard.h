/* host_guard.h - keep a copy out of git's files on the host, and name what else may run there. */
#pragma once

#include "core/base/strlist.h"

/* All zeroes is a new one. Its paths are real. */
struct host_guard {
	struct strlist executed; /* what was written that the host may run */
	bool skipped_git;
	/* The rest is private. */
	struct strlist git_paths, other_paths;
};

#define auto_host_guard __attribute__((cleanup(host_guard_done)))

void host_guard_done(struct host_guard *guard);

/* The functions of a `transfer_guard` whose owner is a `host_guard`. */
const char *host_guard_check(void *owner, const char *path, bool is_first);
void host_guard_note(void *owner, const char *path, bool is_folder);
