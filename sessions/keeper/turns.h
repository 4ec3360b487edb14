/*
 * turns.h - take a session's checkpoints: at its start and end, and around each turn.
 *
 * A session without checkpoints has a NULL `struct turns`, which each function accepts.
 */
#pragma once

#include "sessions/keeper/keeper.h"
#include "sessions/keeper/pty/agent_state.h"

/* Spawns the session's command: at once, or else after the first checkpoint. */
int turns_start(struct keeper *keeper, struct error *err);
/* Whether the command is waiting for the first checkpoint. */
bool turns_is_starting(const struct turns *turns);
/* Whether a checkpoint is being taken. */
bool turns_is_busy(const struct turns *turns);
/* What the caller of the start has to print. `turns` is not NULL. */
const struct strlist *turns_start_warnings(const struct turns *turns);

/* Call before the command gets `bytes`. If they may begin a turn, it holds the command's input. */
void turns_note_input(struct turns *turns, const char *bytes, size_t len);
/* Returns whether the state may be published. If not, it has the state evaluated again later. */
bool turns_note_state(struct turns *turns, const struct state_reading *reading);

/* Once the sandbox is gone: takes the last checkpoint, then calls `on_done`. */
void turns_end(struct keeper *keeper, void (*on_done)(struct keeper *keeper));
/* The session is being stopped, so the last checkpoint gets less time. */
void turns_hurry(struct turns *turns);
