/*
 * checks.h - run `sandbox.check` between a session's turns, and keep its result current.
 *
 * A session without that setting has a NULL `struct checks`, which each function accepts.
 */
#pragma once

#include "sessions/keeper/job.h"

int checks_prepare(struct keeper *keeper, struct error *err);
void checks_end(struct keeper *keeper);

/* Stops a check that is running, so that what it writes is no part of the turn. */
void checks_note_turn_begin(struct checks *checks);
/* The files are no longer those of the last result. */
void checks_note_change(struct checks *checks);
/* After the turn's checkpoint. `unasked`: nothing but the program's output made it a turn. */
void checks_note_turn_end(struct checks *checks, bool unasked);
/* Call before a save. Without checkpoints, any stretch of `working` counts as a change. */
void checks_note_record(struct checks *checks);

/* These three ignore any job but the check. The second returns the status to report. */
void checks_note_output(struct job *job, const char *bytes, size_t len);
int checks_note_exit(struct job *job, int status);
void checks_note_orphan(struct job *job);

/* The requests "check" and "recheck". */
int checks_serve_check(struct peer *peer, const cJSON *request, struct error *err);
int checks_serve_recheck(struct peer *peer, const cJSON *request, struct error *err);
