/* staged_write.h - run a script that merges and stages files, and write them to a work tree. */
#pragma once

#include "sessions/checkpoint/checkpoint.h"
#include "sessions/clone/changes.h"

/* One attempt. */
struct staged_write {
	struct changes *changes;
	struct checkpoints *store;
	const struct staged_write_options *options;
	struct transaction tx;
	struct dir_cursor tree, staged;
	struct changeset set;
	int64_t began_ns;
	size_t done, total;
};

struct staged_write_options {
	enum git_script script;
	const char *cause;     /* of its checkpoint */
	const char *git_paths; /* optional: what it may write in .git, separated by spaces */
	bool dry_run;
	/* Optional: may add to `set` before it is written. */
	int (*extend)(struct staged_write *write, void *context, struct error *err);
	void *context;
};

/*
 * Writes to the work tree of `store`, and merges again if a file is saved meanwhile. Fills
 * `changes->result`, whose `conflicts` after a failure are the files in the way. `files` is what
 * `changeset_describe` returns. A script that reports no state and no file changes nothing.
 */
int staged_write_run(struct changes *changes, struct checkpoints *store,
		     const struct staged_write_options *options, const struct strlist *arguments,
		     cJSON **files, struct error *err);
