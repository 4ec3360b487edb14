/*
 * trap.h - bring every connection and DNS question of a network namespace to sockets of ours.
 *
 * The namespace has only a loopback device, so whatever is not caught goes nowhere.
 */
#pragma once

#include "core/base/error.h"
#include "sessions/gateway/address.h"

/* Questions over TCP and redirected connections share one port, which a session cannot bind. */
#define TRAP_PORT 53

enum trap_fd {
	TRAP_DNS,
	TRAP_LISTENER,
	TRAP_ROUTES,
	TRAP_NETFILTER,
	TRAP_STRAYS, /* optional: readable once any TCP packet has been sent, so it is time to arm
		      */
	TRAP_FDS,
};

/*
 * For init: inside the new namespace, with loopback up and capabilities still held. Adds the
 * default route and opens the sockets, which init passes to the keeper and then closes.
 */
int trap_open(int fds[TRAP_FDS], struct error *err);

/* For the keeper, on first use: redirects TCP to the listener. Then closes the last three. */
int trap_arm(int fds[TRAP_FDS], struct error *err);

/* Where an accepted connection was going: returns the port, or -1 if it was meant for us. */
int trap_destination(int sock, struct address *address);
