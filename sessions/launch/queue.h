/* queue.h - sessions that start, in order, when fewer than agents.max_working agents work. */
#pragma once

#include "sessions/launch/launch.h"

#define QUEUE_MAX 256

/* Fails unless the queue has room for `count` more. */
int queue_check_room(size_t count, struct error *err);

/*
 * Registers the session as queued, or puts a locked one back in its place, and forks the process
 * that waits for its turn. See `launch_register` for `numbered`. At the start, each warning that is
 * not in `shown` becomes an attention item.
 */
int queue_add(struct launch *launch, bool numbered, const struct strlist *shown, struct error *err);

/* Stops the session if it is still queued. */
void queue_cancel(const struct record *record);

/* For queue_waiter.c: locks the queue until the descriptor is closed. */
int queue_lock(struct error *err);
/* Runs in a forked child, and sends `caller` one reply or error. */
_Noreturn void queue_waiter_main(struct launch *launch, const struct strlist *shown, int caller);
