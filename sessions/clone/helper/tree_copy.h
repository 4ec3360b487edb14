/* tree_copy.h - copy a list of files, symlinks and folders with their times, on every core. */
#pragma once

#include <sys/stat.h>

#include "core/base/memory.h"

struct copy_item {
	char *path;
	mode_t mode; /* its type, and the permissions that the copy gets */
	/* For a tracked file: its entry in an index, which gets the copy's stat data. */
	unsigned char *indexed;
	int error; /* an errno, once it has failed */
};

struct tree_copy {
	int from, to;
	/* A tracked file that has changed since then is not copied, and fails with ESTALE. */
	int64_t began_ns;
	mode_t umask;
	struct copy_item *items;
	size_t count;
	_Atomic size_t next;
};

/*
 * Opens a folder beneath `top` with O_PATH, following no symlink. safe_fs.h is of no use here: the
 * seccomp filter of root's sandboxes refuses openat2.
 */
int tree_copy_open(int top, const char *path, bool create);
/* Follows no symlink and overwrites nothing. An item that fails leaves no file. */
void tree_copy_run(struct tree_copy *copy);
