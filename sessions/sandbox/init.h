/* init.h - the sandbox's first process. */
#pragma once

#include "sessions/sandbox/plan.h"

/* Just after the clone. `uid` and `gid` are the ids outside; `sock` leads to the keeper. */
_Noreturn void init_main(const struct plan *outline, uid_t uid, gid_t gid, int sock);
