/* changes.h - diff a session's changes, and find those that the host may execute. */
#pragma once

#include "core/registry/registry.h"
#include "sessions/clone/git_script.h"

/* Declare it as `auto_changes struct changes changes = CHANGES_INIT`. */
struct changes {
	struct session session;
	struct request request;
	char *top; /* of the project's work tree; NULL if git has none */
	struct script_result result;
	struct strlist executed; /* the changed paths that the host may execute */
};

#define CHANGES_INIT                                                                               \
	{                                                                                          \
		.session = SESSION_INIT                                                            \
	}
#define auto_changes __attribute__((cleanup(changes_done)))

/* Call once `changes->session` is open. */
int changes_load(struct changes *changes, struct error *err);
void changes_done(struct changes *changes);

/*
 * Fills `changes->result`. `options` are those of git diff; `paths`, in the project, narrow it.
 * With `unapplied`, a clone's patch has only the bytes that no `apply` has taken.
 */
int changes_diff(struct changes *changes, bool unapplied, const struct strlist *options,
		 const struct strlist *paths, struct error *err);
/* {files, added, removed} of a clone whose base a sync or a pull has moved; else NULL. */
cJSON *changes_count_moved(const struct record *record);

/*
 * Lists the checkout's auto-run paths, relative to its top: those that git runs or reads, and the
 * others. The target of a symlink is included.
 */
int changes_list_executed(const struct changes *changes, struct strlist *git_paths,
			  struct strlist *others, struct error *err);
/* Fills `executed` from `result.changed`. */
void changes_find_executed(struct changes *changes);

/* Whether `apply` leaves out one of `paths`, as a git hook or git configuration. */
bool changes_withholds_any(const struct changes *changes, const struct strlist *paths);
