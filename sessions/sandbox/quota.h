/* quota.h - the limits on processes and CPUs that the kernel gives an ordinary user. */
#pragma once

#include "sessions/sandbox/plan.h"

#define QUOTA_DEFAULT_PIDS 4096
/* So many processes do not fill a session by design. */
#define QUOTA_CROWD 8

struct crowd {
	int64_t threads; /* init's too */
	int64_t running; /* processes */
};

/* Why RLIMIT_NPROC would not bound a session of this user's, or NULL if it would. */
const char *quota_pids_obstacle(void);
/* For init, before it loads the filter. Never raises a limit that it inherited. */
int quota_apply(const struct plan *plan, struct error *err);
/* For init, which has just reaped the command: whether it ended for want of room. */
bool quota_was_full(const struct plan *plan, int wait_status);
/* Counts what is in the sandbox's /proc, which is `path` from `dir`. */
struct crowd quota_count(int dir, const char *path, bool with_running);
