/* browse.h - open a session's address or port in this machine's browser. */
#pragma once

#include "sessions/operations/operation.h"
#include "tui/remote/ssh.h"

/*
 * Runs `operation_address` with `args` on the machine of `route`, prints the address and opens it.
 * It blocks; with a direct route, for as long as it forwards a port.
 */
int browse_run(const struct ssh_route *route, struct operation_args args, struct error *err);
/* Brings a port of `args.sessions` to this machine's loopback, over a dashboard's connection. */
int browse_publish(const struct ssh_route *route, struct operation_args args, int local_port,
		   int port, struct error *err);
