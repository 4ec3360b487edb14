/* attach_client.h - connect this process's stdio to a job, for `run`, `attach` and `exec`. */
#pragma once

#include "core/base/memory.h"

struct attach_client_options {
	const char *name; /* of the session */
	bool tty;         /* the job has a pty */
	bool owner;       /* this client started the job, which gets its signals */
	bool view;
	bool detachable; /* the job is the session's command, and outlives this client */
	bool remote;     /* the peer is another machine, so its output is filtered here */
	bool agent;      /* the job is an agent, which may be pasted pictures */
};

/* The size of the user's terminal; 0 by 0 if there is none. */
void attach_client_size(int *cols, int *rows);

/* Installs handlers that record signals for `attach_client_run`. */
void attach_client_catch_signals(void);

/* Call after the keeper's reply. Returns the job's exit status, or 0 on detaching. */
int attach_client_run(int sock, const struct attach_client_options *options, struct error *err);
