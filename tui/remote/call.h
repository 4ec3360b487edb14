/* call.h - one command or one request for another machine, waited for. */
#pragma once

#include "core/base/json.h"
#include "tui/remote/ssh.h"

enum call_stdio {
	CALL_PIPES,
	CALL_TERMINAL, /* a pty, if we are in the foreground of one */
	CALL_ATTACH,   /* the same, and our detach key works whatever the host does */
};

/* Runs `agenttop WORDS` there on our stdio, and returns its exit status. */
int call_run(const struct ssh_route *route, const struct strlist *words, enum call_stdio stdio,
	     struct error *err);
/* Sends a request of parley.h that has one reply. */
int call_ask(const struct ssh_route *route, const cJSON *request, struct error *err);
