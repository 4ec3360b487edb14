/*
 * journal.h - what a transaction stores so that it can be rolled back, and the rollback itself.
 *
 * A journal is a folder in JOURNALS_DIR, which its writer keeps locked. JOURNAL_PLAN names its
 * roots and staging folders. JOURNAL_CHANGES exists while the tree may be half written, and is
 * renamed to JOURNAL_DONE at the commit.
 */
#pragma once

#include <sys/stat.h>

#include "sessions/checkpoint/transaction.h"

#define JOURNALS_DIR "writes"
#define JOURNAL_VERSION 1
#define JOURNAL_PLAN "plan.json" /* {roots, stages} */
#define JOURNAL_RENAMES "renames.json"
#define JOURNAL_CHANGES "changes" /* a packed changeset */
#define JOURNAL_STAMPS "stamps"   /* for each item, the stamp of its staged file */
#define JOURNAL_DONE "done"

/* In a staging folder. An exchange leaves the old file where the new one was staged. */
#define STAGE_NEW "new" /* files by their paths */
#define STAGE_OLD "old" /* files by their position in the changeset */

/* In STAGE_OLD, with its position: a hard link to a new index of git's. */
#define STAGE_INDEX_FORMAT "%zu.index"

/* Tells a staged file from any other, and whether it was edited. A rename leaves it the same. */
struct file_stamp {
	uint64_t inode, size;
	int64_t mtime_s, mtime_ns;
};

/* All zeroes if there is no such file. */
struct file_stamp file_stamp_of(int dir, const char *name);

/* 0 for a path in the work tree, 1 for one in its external git directory. */
static inline int root_of(const struct change *change)
{
	return change->path[0] == '/';
}

/* A rename that replaces nothing. Sets errno. */
int journal_move(int from_dir, const char *from, int to_dir, const char *to);
/* chmod of a directory, which follows no link. Sets errno. */
int journal_chmod_dir(struct dir_cursor *tree, const char *path, mode_t mode);
/* Waits until the roots' file systems have all on disk. */
int journal_sync(const struct transaction *tx, struct error *err);

/* Completes a committed write, or rolls back any other; then removes the journal. */
int journal_close(struct transaction *tx, struct error *err);
