/* remote_client.h - run one command or request on another machine, and wait for it. */
#pragma once

#include "sessions/operations/operation.h"
#include "tui/remote/ssh.h"

enum remote_stdio {
	REMOTE_PIPES,
	REMOTE_TERMINAL, /* a pty, if we are in the foreground of one */
	REMOTE_ATTACH,   /* the same, and our detach key works even if the host hangs */
};

/* Runs `agenttop WORDS` there on our stdio, and returns its exit status. */
int remote_client_run(const struct ssh_route *route, const struct strlist *words,
		      enum remote_stdio stdio, struct error *err);
/*
 * As `operation_run`, on the host, with the request `name` of remote_protocol.h. Returns 1, with
 * `err` set, if the host refused the request.
 */
int remote_client_operate(const struct ssh_route *route, const char *name,
			  const struct operation_args *args, cJSON *value, struct error *err);

typedef int remote_copy_fn(int sock, const void *argument, struct error *err);

/* Calls `fn` with a socket that takes the requests of session_copy.h, and returns what it does. */
int remote_client_copy(const struct ssh_route *route, const char *session, const char *what,
		       remote_copy_fn *fn, const void *argument, struct error *err);
