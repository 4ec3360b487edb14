/* registry.h - the registry: a directory for each session, named after it. */
#pragma once

#include "core/registry/record.h"

/* A member of a record's `extra`: how many prompts its keeper has yet to type. */
#define REGISTRY_QUEUED_PROMPTS "queued_prompts"

#define REGISTRY_LOCK_FILE "lock"

/* An open session. Declare it as `auto_session struct session s = SESSION_INIT`. */
struct session {
	int dir;
	int lock; /* -1 unless this process may write the record */
	struct record record;
};

#define SESSION_INIT                                                                               \
	{                                                                                          \
		.dir = -1, .lock = -1                                                              \
	}
#define auto_session __attribute__((cleanup(session_done)))

void session_done(struct session *session);

int registry_open(struct error *err);
/* Of the directory that a session of this name has, or would have. */
char *registry_real_path(const char *name);

/*
 * Reads the record of the session `name` from `dir`. It is lost if its keeper died, or if the
 * record is unreadable (the reason then gives the error). Returns false only if it was removed.
 */
bool registry_read(int dir, const char *name, struct record *record);
bool registry_refresh(struct session *session);
bool registry_is_alive(int dir);

/* By full id, then name, then unique id prefix; NULL is the newest running. Else ENOENT. */
int registry_find(const char *wanted, struct session *session, struct error *err);
/* The same, but fails if it has ended or is queued. */
int registry_find_running(const char *wanted, struct session *session, struct error *err);
int registry_fail_queued(const char *name, struct error *err);
/* By name only: for a name found earlier, which must not be matched as an id. */
int registry_find_named(const char *name, struct session *session, struct error *err);
/* The same, but ENOENT if the session of that name has another id. `id` may be NULL. */
int registry_find_same(const char *name, const char *id, struct session *session,
		       struct error *err);

struct records {
	struct record *items;
	size_t count;
};

#define auto_records __attribute__((cleanup(records_done)))

void records_done(struct records *records);
/* Orders two records: the one that started last comes first. */
int records_compare(const void *left, const void *right);
/* In that order. */
int registry_list(struct records *records, struct error *err);
/*
 * `registry_find` for a command that destroys or overwrites: an id prefix needs 4 digits. `cache`
 * is NULL, or starts empty and lets several calls share one listing.
 */
int registry_find_strict(const char *wanted, struct records *cache, struct session *session,
			 struct error *err);

/*
 * Registers `session->record` with a new id. It is alive while `session->lock` is open in any
 * process. If the name is in use, `numbered` adds a suffix such as "-2"; otherwise EEXIST.
 */
int registry_create(struct session *session, bool numbered, struct error *err);

/* For a locked session: false once its lock file or directory has been deleted. */
bool registry_is_intact(const struct session *session);
/* Registers it again, numbered if its name was taken. Its descriptors keep their numbers. */
int registry_restore(struct session *session, struct error *err);

/* Moves a session's directory into the registry as `name`, which is numbered if it is taken. */
int registry_adopt(const char *path, char name[SESSION_NAME_MAX + 1], struct error *err);

/* Locks an ended session for writing, and rereads its record. EBUSY if it is running. */
int registry_lock(struct session *session, struct error *err);
/* Unlike closing the lock, this releases it even while a child still has the descriptor. */
void registry_unlock(struct session *session);
/* For a locked session: marks it alive again. */
int registry_revive(struct session *session, struct error *err);
/*
 * For a locked session: renames its directory. EEXIST if the name is in use, and EAGAIN while
 * someone who writes there by path holds flock() on it.
 */
int registry_rename(struct session *session, const char *name, struct error *err);
/* For a locked session: removes its directory. */
int registry_remove(struct session *session, struct error *err);

/* Removes what an interrupted creation or removal left behind. */
void registry_sweep(void);
