/* call.h - one command or one request for another machine, waited for. */
#pragma once

#include "core/base/json.h"
#include "tui/remote/ssh.h"

/*
 * Runs `agenttop WORDS` there on our stdio, and returns its exit status. With `may_use_terminal`,
 * it gets a pty if we are in the foreground of one.
 */
int call_run(const struct ssh_route *route, const struct strlist *words, bool may_use_terminal,
	     struct error *err);
/* Sends a request of parley.h that has one reply. */
int call_ask(const struct ssh_route *route, const cJSON *request, struct error *err);
