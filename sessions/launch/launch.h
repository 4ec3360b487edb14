/* launch.h - start a session from a request. */
#pragma once

#include "sessions/policy/launch_state.h"

#define LAUNCH_INIT                                                                                \
	{                                                                                          \
		.session = SESSION_INIT                                                            \
	}
#define auto_launch __attribute__((cleanup(launch_done)))

void launch_done(struct launch *launch);

/* Locks `launch->session`, which has ended, and loads its request. */
int launch_load(struct launch *launch, struct error *err);

/* Only reads the stored request of `launch->session`, which may be running. */
int launch_read(struct launch *launch, struct error *err);

/* Fails where a start now would, as far as the policy shows. It leaves `launch` fit for no start.
 */
int launch_check(struct launch *launch, struct error *err);

/* Builds the policy and prints it. Starts and stores nothing. */
int launch_dry_run(struct launch *launch, struct error *err);

/* Builds the policy and creates its volumes. This may be slow, and can be interrupted. */
int launch_prepare(struct launch *launch, struct error *err);
/*
 * Registers the session and forks its keeper. Returns a connection to the keeper once the command's
 * exec has succeeded; in the foreground, output frames follow on it.
 */
int launch_start(struct launch *launch, struct error *err);

/*
 * A faster form of those two: the keeper is forked first, and builds the policy while init sets up.
 * The caller never has the policy. `launch_begin` returns the connection once the launch is
 * prepared, and `launch_wait` returns once the exec has succeeded.
 */
int launch_begin(struct launch *launch, struct error *err);
int launch_wait(struct launch *launch, int sock, struct error *err);

/*
 * For a caller with an event loop: forks the keeper, which does all of the start. The socket gets
 * a reply once the exec has succeeded, or an error. The caller keeps its lock on the session. Each
 * warning that is not in `shown` becomes an attention item.
 */
int launch_fork(struct launch *launch, const struct strlist *shown, pid_t *keeper,
		struct error *err);

/*
 * Registers the session with this status, ahead of its start. A requested name that is taken is an
 * error, unless `numbered`.
 */
int launch_register(struct launch *launch, enum status status, bool numbered, struct error *err);

/*
 * In policy_build.c. Decides the user, the limits, the root and the network mode. `request` must be
 * validated, and outlive the policy. Free the policy even after a failure.
 */
int policy_outline(struct policy *policy, const struct request *request, struct error *err);
/* Adds most of the mounts. */
int policy_add_mounts(struct policy *policy, struct error *err);
/* Decides the rest. */
int policy_complete(struct policy *policy, struct error *err);
