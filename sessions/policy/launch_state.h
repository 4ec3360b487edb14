/* launch_state.h - the state of one start, which the caller, the clone and the keeper share. */
#pragma once

#include "core/base/fd.h"
#include "core/registry/registry.h"
#include "sessions/policy/policy.h"
#include "sessions/sandbox/sandbox.h"

/* The record's `extra` holds the hooks' name under this key. `start` refuses such a session. */
#define LAUNCH_HOOKS_KEY "driver"
#define LAUNCH_HOOKS_PIPES 2

/* Callbacks by which `eval` and `mcp` change a launch. Each is optional. */
struct launch_hooks {
	const char *name;
	void *owner;
	/* Adds to the finished policy. */
	int (*amend)(void *owner, struct policy *policy, struct error *err);
	/* Runs in the keeper, on its copy of `owner`, after the session's last process exits. */
	void (*collect)(void *owner, int root);
	int pipes[LAUNCH_HOOKS_PIPES]; /* become the command's descriptors 3 and 4; or both -1 */
};

/* Declare it as `auto_launch struct launch launch = LAUNCH_INIT`, then fill `request`. */
struct launch {
	struct settings *settings; /* owned; NULL for a restarted session */
	struct request request;
	struct policy policy;
	struct plan plan;
	struct sandbox sandbox; /* if it was started before the plan was ready */
	struct session session;
	bool foreground;                  /* the caller attaches from the first byte */
	int cols, rows;                   /* of the pty; 0 is 80 by 24 */
	const char *policy_out;           /* optional: a file to write the policy to */
	const struct launch_hooks *hooks; /* optional */
	char *commit; /* owned: the commit at which a session without a clone begins */
	bool restarted;
	cJSON *searched; /* owned: NULL, or from `watched_files_search_ahead` */
};

static inline void launch_hooks_close_pipes(struct launch_hooks *hooks)
{
	for (size_t i = 0; i < LAUNCH_HOOKS_PIPES; i++)
		drop_fd(&hooks->pipes[i]);
}
