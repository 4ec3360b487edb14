/* enclosure.h - a session's cgroup, from before its command to after its end. Most have none. */
#pragma once

#include "sessions/keeper/keeper.h"

int enclosure_prepare(struct keeper *keeper, struct error *err);
/* Puts init into it. It must come before init is given a job. */
int enclosure_close(struct keeper *keeper, struct error *err);
/* How many forks the kernel has refused the session. */
int64_t enclosure_refused_forks(const struct keeper *keeper);
/* Sets the reason, if the kernel killed the session for its memory. */
void enclosure_end(struct keeper *keeper);
