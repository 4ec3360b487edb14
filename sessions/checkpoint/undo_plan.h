/* undo_plan.h - the plan of an undo, as undo.c and undo_refs.c make it. */
#pragma once

#include "sessions/checkpoint/undo.h"

#define UNDO_STATE_FILE_MAX ((size_t)1 << 20)

struct undo_refs {
	char *git;                  /* the git directory, as a changeset spells it */
	char *head;                 /* the same for this work tree's HEAD */
	struct strlist own_heads;   /* its content before and after the change, and now */
	struct strlist other_heads; /* the content of each other worktree's HEAD */
	/* If packed-refs has changed since: its content before the change, and now. */
	char *packed_before, *packed_now;
};

struct undo {
	struct checkpoints *store;
	const struct undo_options *options;
	const cJSON *entry;
	struct transaction *tx;
	struct dir_cursor cursor;
	const struct changeset *reversed;
	struct changeset later; /* from the entry's tree to the present one; empty for --to */
	struct changeset *plan;
	struct undo_refs refs;
	struct merge *merges;
	size_t merge_count, left_count;
	size_t lost_count; /* paths that are gone, and were not captured */
	bool moves_git;
};

/* Warns that the path stays as it is. */
void undo_leave(struct undo *undo, const char *path, const char *why);
/* Whether the path, which is in a git directory, is in one that the change created. */
bool undo_created_repository(const struct undo *undo, const char *path);

void undo_refs_read(struct undo *undo);
void undo_refs_done(struct undo_refs *refs);
/* Whether the path belongs to another worktree of the repository, which moves on by itself. */
bool undo_refs_is_foreign(const struct undo *undo, const char *path);
/* Returns 1 for a reference that needs nothing more, and 0 if the path is handled like any file. */
int undo_refs_plan(struct undo *undo, const struct change *change, const struct file_state *now,
		   struct error *err);
/* Adds a conflict where the finished plan would break what was done with git since. */
void undo_refs_check(struct undo *undo);
/* Corrects `changeset_describe` of the plan: a reference that stays packed is changed, not deleted.
 */
void undo_refs_describe(const struct undo *undo, cJSON *files);
