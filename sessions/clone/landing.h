/* landing.h - turn a clone's work into commits, on a branch of its own or on the current one. */
#pragma once

#include "sessions/clone/apply.h"
#include "sessions/clone/staged_write.h"
#include "sessions/git/host_git.h"

/* What a branch is compared with, when it is made to be pushed. */
struct landing_push {
	const char *remote;
	const char *known; /* commits that the remote has, separated by spaces */
	const char *tip;   /* its commit for this branch, or "" */
	const char *plan;  /* "", or fail unless this is the `plan` of a dry run */
};

/* Its temporary folders are in the clone's, so that none outlasts the session. */
void landing_init_git(const struct changes *changes, struct host_git *git);

/* `typed` if it is not empty, else a message from the session's task. NULL if it has none. */
char *landing_message(const struct changes *changes, const char *typed);

/* Makes or advances `options->branch`. `flags` are those of apply.sh. */
int landing_write_branch(struct changes *changes, const struct apply_options *options,
			 const char *flags, struct error *err);

/*
 * After the merge of an apply: gives the repository the commits of that work, and adds the current
 * branch, its reflogs and the index to the write, so that they change and are undone with the
 * files.
 */
int landing_add_commit(struct staged_write *write, void *apply_options, struct error *err);
