/* apply.h - merge a clone's work into its project, or put it on a branch. */
#pragma once

#include "sessions/clone/changes.h"

struct apply_options {
	const char *branch;  /* optional */
	const char *project; /* optional: where the project is now */
	bool dry_run;
	bool again;                      /* all of the work, also what was applied before */
	bool force;                      /* also discard the user's work that the clone dropped */
	bool markers;                    /* on a conflict, write the files with markers */
	struct strlist paths, hunks;     /* borrowed; if there are any, only these are applied */
	const char *message;             /* optional: of a commit that agenttop makes */
	bool commit;                     /* also commit it on the current branch */
	const struct landing_push *push; /* optional, with `branch` */
};

/*
 * Fills `changes->result`, which after a conflict lists the files. On success, `files` is what
 * `changeset_describe` returns.
 */
int apply_changes(struct changes *changes, const struct apply_options *options, cJSON **files,
		  struct error *err);

/*
 * What a `sync` shares. Waits for any other apply or sync, locks an ended session and checks that
 * its project is there, or at `moved_to`. Returns the lock.
 */
int apply_lock(struct changes *changes, const char *moved_to, struct error *err);
/* Notes in the record whether `changes->result` reports unapplied work. */
void apply_mark_record(struct changes *changes);
