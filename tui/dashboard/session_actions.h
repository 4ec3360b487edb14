/* session_actions.h - run an operation in a subprocess, on a session's machine, and show the
 * result. */
#pragma once

#include "sessions/operations/operation.h"
#include "tui/dashboard/dashboard.h"

struct action_call {
	struct operation_args args; /* with no `sessions`, the row's */
	/* For a host that lacks the operation: a command line, with "@" for the ids, and its stdin.
	 */
	const char *command, *input;
	subprocess_fn *fn; /* optional: on this machine, runs in place of the operation */
	const void *argument;
	bool whole_machine; /* the row names only the machine, and `sessions` stays empty */
	bool keep_all;      /* `fn` needs our descriptors */

	const char *doing; /* optional: shown meanwhile */
	const char *done;  /* shown after a success; NULL: the result's summary */
	void (*after)(struct dashboard *dash);
};

/* Runs `call` and shows its result in the footer. A NULL `row` is this machine. */
void session_actions_start(struct dashboard *dash, const struct session_row *row,
			   const struct action_call *call);
/*
 * One call for the targets on each machine; its `doing` and `done` are verbs. Does nothing, and
 * returns false, if any of the targets has been removed.
 */
bool session_actions_start_all(struct dashboard *dash, const struct strlist *targets,
			       struct action_call call);
/* Asks "VERB NAMES CONSEQUENCE?" about the marked sessions, or else the selected one. */
void session_actions_confirm(struct dashboard *dash, const char *verb, const char *consequence,
			     struct prompt_options prompt);
/* Only starts it: `options` has the callback. Shows the error and returns NULL on failure. */
struct subprocess *session_actions_spawn(struct dashboard *dash, const struct session_row *row,
					 const struct action_call *call,
					 struct subprocess_options options);
/* Adds a line for each error, warning and notice. */
void session_actions_messages(const struct operation_result *result, struct strlist *lines);
/* Shows them in the footer; after a success, behind `done`, which may be NULL. */
void session_actions_show(struct dashboard *dash, const struct operation_result *result,
			  const char *done);

/* Adds NAME=ID, which identifies a session while a prompt is open. Accepts a NULL `row`. */
void session_actions_add_target(struct strlist *targets, const struct session_row *row);
/* The row of such a target. If that session has been removed, says so and returns NULL. */
struct session_row *session_actions_find(struct dashboard *dash, const char *target);

bool session_actions_is_agent(const struct session_row *row);
/* Whether the footer shows an action for the selected session; see `shown_when`. */
bool session_actions_apply(const struct dashboard *dash, enum action action);
/* Handles a key of SCOPE_SESSION. Returns false for any other. */
bool session_actions_run(struct dashboard *dash, enum action action);
/* Clears the `exit` item of a session whose log has been opened. */
void session_actions_mark_read(struct dashboard *dash, const struct session_row *row);
