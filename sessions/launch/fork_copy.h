/* fork_copy.h - fill a fork's directory with the files and the conversation of its source. */
#pragma once

#include "sessions/launch/launch.h"

/*
 * `fork` is registered and locked, and `source` has its stored request. Makes the fork's clone from
 * the source's, or else from the project. `checkpoint` is NULL, or the whole id of one.
 */
int fork_copy(struct launch *fork, const struct launch *source, const char *checkpoint,
	      struct error *err);
