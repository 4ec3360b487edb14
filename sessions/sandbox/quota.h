/* quota.h - the limits on processes and CPUs that the kernel gives an ordinary user. */
#pragma once

#include "sessions/sandbox/plan.h"

#define QUOTA_DEFAULT_PIDS 4096

/* Why RLIMIT_NPROC would not bound a session of this user's, or NULL if it would. */
const char *quota_pids_obstacle(void);
/* For init, before it loads the filter. Never raises a limit that it inherited. */
int quota_apply(const struct plan *plan, struct error *err);
/* For init, which has just reaped a process: whether the session was full until then. */
bool quota_was_full(const struct plan *plan);
