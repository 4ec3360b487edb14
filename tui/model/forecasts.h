/* forecasts.h - keep the forecasts of this machine's clones fresh, for a list of sessions. */
#pragma once

#include "core/exec/subprocess.h"
#include "core/registry/registry.h"

/* All zeroes to begin with. */
struct forecasts {
	struct subprocess *child;
	size_t next; /* where the search for stale ones goes on */
};

/* Call it every few seconds. It looks for a moment, and refreshes what it found in a subprocess. */
void forecasts_update(struct forecasts *forecasts, struct ev_loop *loop,
		      const struct records *records);
void forecasts_done(struct forecasts *forecasts);

/*
 * For a command: refreshes the stale forecasts, and reads those records again. If that is slow, it
 * goes on in the background, and the unfinished ones become unknown, with a warning.
 */
void forecasts_refresh_now(struct records *records);
