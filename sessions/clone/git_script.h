/* git_script.h - run git scripts on a project and its clone, in a one-shot sandbox. */
#pragma once

#include "core/base/buffer.h"
#include "sessions/policy/request.h"
#include "sessions/sandbox/plan.h"

/* The guest path of a clone's object store, in its session and for the scripts. */
#define SCRIPT_OBJECTS PLAN_OWN_DIR "/objects"
/* git-lfs looks for content beside each alternate store. */
#define SCRIPT_LFS PLAN_OWN_DIR "/lfs"

enum git_script {
	SCRIPT_CREATE,
	SCRIPT_CHECK,
	SCRIPT_SAVE,
	SCRIPT_DIFF,
	SCRIPT_SYNC,
	SCRIPT_FORECAST,
	SCRIPT_APPLY,
	SCRIPT_BRANCH,
	SCRIPT_COMMIT,
	SCRIPT_PROJECT_DIFF,
	SCRIPT_HEAD,
	SCRIPTS,
};

/* A script's output, all of it untrusted. All zeroes is empty. */
struct script_result {
	struct strlist changed; /* paths; for an apply, without the next two */
	struct strlist added, deleted;
	struct strlist placed;     /* paths that a sync writes whether or not they exist */
	struct strlist marked;     /* paths in which an apply writes conflict markers */
	struct strlist unresolved; /* paths that still have a conflict from a sync */
	struct strlist applying;   /* the trees and commits of an apply; see apply.sh */
	struct strlist behind;     /* the number of the project's commits that the clone lacks */
	struct strlist moved;      /* not empty if the clone's base is no longer its first */
	struct strlist kept;       /* paths with work of the user's that the clone dropped */
	struct strlist dropped;    /* the same, where that conflicts with the clone's edits */
	struct strlist replaced;   /* paths in which the clone rewrote most of that work */
	struct strlist reverted;   /* paths that were applied, and are now as before */
	struct strlist large;      /* paths that a diff leaves out */
	struct strlist unreadable; /* folders of the clone */
	struct strlist state;      /* the apply state to save with the files */
	struct strlist conflicts;  /* paths */
	struct strlist withheld;   /* paths that were not applied */
	struct strlist other_refs; /* branches and stashes that are not checked out */
	struct strlist unmatched;  /* patterns of --clone-include */
	struct strlist branch;     /* the commit that the branch is now at */
	struct strlist tip;        /* the same, also if it has not moved */
	struct strlist to_sign;    /* see signing.h */
	struct strlist landed;     /* "made 2 commits on main" */
	struct strlist reflog;     /* the entry for those */
	struct strlist outgoing;   /* a line for each commit that a remote lacks */
	struct strlist pushed;     /* the paths that those change */
	struct strlist plan;       /* a hash of them */
	struct strlist unapplied;  /* not empty if the work tree has unapplied changes */
	struct strlist findings;   /* of check.sh, for removal.c */
	struct strlist warnings;
	struct strlist error, hint;
	struct buffer patch;
};

#define auto_script_result __attribute__((cleanup(script_result_done)))

/* Parses a script's output: pairs of a kind and a text, each ending in NUL. */
void script_result_parse(const struct buffer *out, struct script_result *result);
void script_result_done(struct script_result *result);
/* Whether it reports anything that removing the clone would lose. */
bool script_result_has_work(const struct script_result *result);

/* Real paths of the folders that SCRIPT_APPLY and SCRIPT_SYNC write. */
struct script_folders {
	const char *stage;   /* gets the new files */
	const char *scratch; /* for git objects */
};

/* Runs a script on the work tree `top` and the request's clone. Fills `result` even on failure. */
int git_script_run(enum git_script script, const struct request *request, const char *top,
		   const struct strlist *arguments, struct script_result *result,
		   struct error *err);
/* The same for a script that stages files. */
int git_script_stage(enum git_script script, const struct script_folders *folders,
		     const struct request *request, const struct strlist *arguments,
		     struct script_result *result, struct error *err);
