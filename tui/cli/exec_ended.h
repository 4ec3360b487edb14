/* exec_ended.h - run a command in a session's work tree, though the session has ended. */
#pragma once

#include "tui/cli/attach_session.h"

/* `attach_exec`, for a session that may have ended. Its own command is not started. */
int exec_ended(const struct session *session, const struct exec_options *options,
	       struct error *err);

typedef int exec_ended_fn(const struct session *running, const void *argument, struct error *err);

/* Calls `fn` with the session if it runs, or else with a temporary one that has its files. */
int exec_ended_enter(const struct session *session, exec_ended_fn *fn, const void *argument,
		     struct error *err);
