/* check_client.h - run a session's `sandbox.check` through its keeper, and find its log. */
#pragma once

#include "core/registry/registry.h"

/* In a session's directory: a log whose stdout has both streams of every run. */
#define CHECK_DIR "check"
/*
 * A member of a record's `extra`, about the latest run: {command, from}, and once it has ended
 * {status, timed_out}. `from` is its offset in the log.
 */
#define CHECK_KEY "last_check"

/*
 * Runs it, and returns its exit status. With `foreground` its output goes to our stdout and stderr,
 * and it ends if we do.
 */
int check_client_run(const struct session *session, bool foreground, struct error *err);
/* Its files have changed outside a turn: drops the result, and a running session checks again. */
void check_client_outdate(struct session *session);

/* Opens CHECK_DIR. Fails if no check has run. */
int check_client_open_log(const struct session *session, struct error *err);
/* Where the latest run begins in that log. */
uint64_t check_client_log_start(const struct record *record);
/* "failed with status 1" or "ran out of time", for a record whose check has failed. */
char *check_client_describe_failure(const struct record *record);
/* Raises the attention item of that failure; or, with `raised` false, clears that of any. */
void check_client_mark_failure(struct record *record, bool raised);
