/* caller.h - one command or one request for another machine, waited for. */
#pragma once

#include "core/base/json.h"
#include "tui/remote/ssh.h"

enum caller_stdio {
	CALLER_PIPES,
	CALLER_TERMINAL, /* a pty, if we are in the foreground of one */
	CALLER_ATTACH,   /* the same, and our detach key works whatever the host does */
};

/* Runs `agenttop WORDS` there on our stdio, and returns its exit status. */
int caller_run(const struct ssh_route *route, const struct strlist *words, enum caller_stdio stdio,
	       struct error *err);
/* Sends a request of parley.h that has one reply. */
int caller_ask(const struct ssh_route *route, const cJSON *request, struct error *err);
