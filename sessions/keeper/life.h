/* life.h - a session from its start to its end. */
#pragma once

#include "sessions/keeper/keeper.h"

void life_init(struct keeper *keeper);

/* What can happen. Each does what is right for the stage that the session is in. */
void life_started(struct keeper *keeper);
void life_fail(struct keeper *keeper, const struct error *why);
/* The first reason counts, and the shortest grace. */
void life_stop(struct keeper *keeper, const char *reason, int64_t grace_ms);
/* Every process of the sandbox is gone. */
void life_gone(struct keeper *keeper);

/* After the end: lets the keeper exit if it owes no client anything. */
void life_leave_if_done(struct keeper *keeper);
