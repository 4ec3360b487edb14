/* create.h - build a new session's request from settings and option values, and start it. */
#pragma once

#include "sessions/launch/launch.h"
#include "sessions/operations/operation.h"

struct option_value {
	const char *field; /* a key of the table in request.c */
	const char *text;
	int64_t number;
};

/* Borrows its texts. The caller frees `values`. */
struct create_options {
	struct option_value *values; /* in the order given */
	size_t count;
	/* Decides about project settings that are not trusted yet. NULL: they are ignored. */
	int (*ask_trust)(struct settings *settings, struct error *err);
};

void create_add(struct create_options *options, const char *field, const char *text,
		int64_t number);
/* Refuses a NAME=VALUE or a passed name that is malformed, reserved or given twice. */
int create_check_env(const struct strlist *pairs, const struct strlist *passed, struct error *err);
/* Fills the launch's request from the settings, and then from the values. */
int create_request(const struct create_options *options, struct launch *launch, struct error *err);

/* Runs `launch_check` in a child. `warnings` gets its warnings, which are not printed. */
int create_check(struct launch *launch, struct strlist *warnings, struct error *err);

/* Queues the session, or with `tasks` one for each of these prompts, in that order. */
int create_queue(struct launch *launch, const struct strlist *tasks,
		 void (*on_queued)(const char *name), struct error *err);

/*
 * Starts the session, and returns the connection to its keeper. In the foreground, `on_prepared` is
 * called once the start can no longer be interrupted. If it is NULL, this process prepares the
 * launch, so that it can collect the warnings.
 */
int create_start(struct launch *launch, void (*on_prepared)(void), struct error *err);

/* Starts a loaded session without a client, or queues it again if it has never run. */
int create_resume(struct launch *launch, struct error *err);
