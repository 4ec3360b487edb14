/* conversation.h - run a session's conversation reader, and store what it finds. */
#pragma once

#include "sessions/conversation/conversation_log.h"
#include "sessions/keeper/keeper.h"

/* The hooks of its part. They do nothing unless the profile names a format. */
int conversation_prepare(struct keeper *keeper, struct error *err);
void conversation_start(struct keeper *keeper);
void conversation_end(struct keeper *keeper);

/* Once the sandbox's processes are gone: reads the rest, ends the reader, and calls `next`. */
void conversation_finish(struct keeper *keeper, void (*next)(struct keeper *keeper));

/*
 * Calls back once all that the agent has written so far is in the record and the log: at once if no
 * reader runs, and after a few seconds at most.
 */
void conversation_sync(struct keeper *keeper, void (*on_synced)(void *owner), void *owner);

/*
 * The kind of the latest entry of this run, or ENTRY_KINDS without one. It lags behind the screen,
 * since an agent writes its files a moment after it draws.
 */
enum entry_kind conversation_latest(const struct keeper *keeper);
/* False once it is known that the agent's calls are not being counted. */
bool conversation_is_counting(const struct keeper *keeper);
/* Whether the last sync ran out of time, and the reader has not caught up since. */
bool conversation_is_behind(const struct keeper *keeper);
/* Whether the agent has recorded anything in this run. */
bool conversation_is_recorded(const struct keeper *keeper);
