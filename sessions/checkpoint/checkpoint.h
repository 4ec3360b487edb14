/*
 * checkpoint.h - a project's checkpoint store and its log.
 *
 * An entry of the log is a JSON object:
 *
 *   id, time_ms, cause, message      as `checkpoint list` shows them
 *   session, session_id, turn        `turn` counts only the turns that changed something
 *   clone                            the work tree: see work_tree.h
 *   tree, files, skipped             a scan; for a write, the one before it, if there was one
 *   changes, from                    for a turn or a write: its changeset, and the tree before it
 *   counts, began_ms                 for a turn; `counts` is {files, added, removed}
 *   reverses, redo, partial          for an undo or redo: the entry that it reverses
 *   state_file, state_old, state_new for a write: a file of agenttop's that changed with it
 */
#pragma once

#include "sessions/checkpoint/scan.h"
#include "sessions/checkpoint/transaction.h"

/* A store is a volume in this folder of the data directory. */
#define CHECKPOINTS_DIR "checkpoints"
/* With less free space than this, no work tree is scanned. */
#define CHECKPOINTS_FREE_MIN ((uint64_t)1 << 30)

/* An open store, which is locked. Declare it as `auto_checkpoints ... = CHECKPOINTS_INIT`. */
struct checkpoints {
	struct work_tree tree;
	char *session, *session_id; /* whom it was opened for; NULL for a project */
	int volume, dir;
	char *path;
	struct object_store *objects;
	cJSON *log;
	cJSON *entries; /* in `log`, oldest first */
	/* In `log`, by id: {name, clone, turns, first, open, open_after, open_ms, last}. */
	cJSON *sessions;
	/* Set it before opening to read only the log: with no lock, no settings and no `objects`.
	 */
	bool peeks;
	bool enabled;
	uint64_t max_bytes;
	int64_t keep_ms;
	struct scan_result scan; /* the latest of this process, if `scanned` */
	bool scanned;
	const cJSON *taken; /* what `checkpoint_take` last returned, which a collection keeps */
};

#define CHECKPOINTS_INIT                                                                           \
	{                                                                                          \
		.volume = -1, .dir = -1                                                            \
	}
#define auto_checkpoints __attribute__((cleanup(checkpoints_done)))

/* The setting, for this project, which may be NULL. */
bool checkpoints_are_enabled(const char *project);

/* These wait for the lock, and create the store. `project` is a real path. */
int checkpoints_open_project(struct checkpoints *store, const char *project, struct error *err);
/* For the work tree of a session: its clone, or its project. */
int checkpoints_open_session(struct checkpoints *store, const struct record *record,
			     struct error *err);
/*
 * For a session by its name or id, also one that was removed; with `strict`, an id prefix needs 4
 * digits. For NULL, the project of the current directory. Without `create`, a project that has no
 * store gets none: `dir` is then -1, and there are no entries.
 */
int checkpoints_find(struct checkpoints *store, const char *wanted, bool strict, bool create,
		     struct error *err);
void checkpoints_done(struct checkpoints *store);

/* Sets `store->scan` and logs nothing. */
int checkpoints_scan(struct checkpoints *store, struct error *err);
/* Whether the session with this id is registered and has not ended. `record` is optional. */
bool checkpoints_session_runs(const char *name, const char *id, struct record *record);
/* Fails if it is in a turn. A session on pipes has no state, and its whole run is one turn. */
int checkpoints_refuse_working(const char *name, const char *id, struct error *err);

/* Whether the entry is of this work tree and, with `own`, of the session if there is one. */
bool checkpoint_is_here(const struct checkpoints *store, const cJSON *entry, bool own);
/* By its whole id, in any work tree; or NULL. */
const cJSON *checkpoint_with_id(const struct checkpoints *store, const char *id);
/* By its id, or a prefix of at least 4 digits, in this work tree. */
const cJSON *checkpoint_find(const struct checkpoints *store, const char *id, struct error *err);
/* The undo that has reversed all of the entry and was not redone; for an undo, its redo. Or NULL.
 */
const cJSON *checkpoint_reversal(const struct checkpoints *store, const cJSON *entry);
int checkpoint_changes(const struct checkpoints *store, const cJSON *entry, struct changeset *set,
		       struct error *err);
/* The entries of this work tree, as `checkpoint list` prints them. */
cJSON *checkpoints_list(const struct checkpoints *store);

/* The limit of `file_state_capture` for this store. */
uint64_t checkpoints_file_limit(const struct checkpoints *store);
/* A new entry for this work tree, with the latest scan if there is one. It is not yet in the log.
 */
cJSON *checkpoint_new(const struct checkpoints *store, const char *cause);
/*
 * Commits `set` with a transaction that has begun. `entry`, which stays the caller's, is logged and
 * its "state_file" gets its "state_new" if and only if the write takes effect.
 */
int checkpoints_write(struct checkpoints *store, struct transaction *tx,
		      const struct changeset *set, cJSON *entry, struct error *err);

/* Saves the log durably. */
int checkpoints_save(struct checkpoints *store, struct error *err);
