/* clone.h - create a private git clone, and mount it in place of the project. */
#pragma once

#include "sessions/policy/launch_state.h"

/* The parts of a clone, which is in its session's directory and is removed with it. */
#define CLONE_TREE "tree"        /* the session's project */
#define CLONE_OBJECTS "objects"  /* read-only in the session */
#define CLONE_LFS "lfs"          /* the same, if the project uses Git LFS */
#define CLONE_APPLY_STATE "book" /* never mounted in a session */

/* Members of a record's `extra`: whether it has a clone, or else its initial commit. */
#define CLONE_COMMIT "commit"
/* Or the session whose clone it shares, as the code that `mcp` runs does. */
#define CLONE_OWNER "clone_of"

/*
 * For a new request whose agent is known: applies `agents.clone`, and makes a clone's project the
 * top of its repository. A second call changes nothing.
 */
void clone_resolve(struct request *request);
/*
 * Sets `clone_dir`: in the session `name`, or for NULL a new temporary directory. A new request is
 * resolved first. If it already has another session's `clone_dir` it keeps that, and shares the
 * clone.
 */
void clone_locate(struct request *request, const char *name);
/* The real path of a part. */
char *clone_path(const struct request *request, const char *part);

/* Parts of a policy: the mounts, and after all other guards those of the clone. */
int clone_mount(struct policy *policy, struct error *err);
int clone_guard(struct policy *policy, struct error *err);

/* The steps of a start. Call them for a session without a clone too. */

/* Once the policy is built: creates a new clone in its temporary directory. */
int clone_prepare(struct launch *launch, struct error *err);
/* Before the record is saved. */
void clone_describe(struct launch *launch);
/* Once the session has its name: moves the clone into its directory. */
int clone_finalise(struct launch *launch, struct error *err);
/* Removes a temporary clone after a failed start. */
void clone_discard(const struct request *request);
