/* host_ports.h - --host-port: parse and check lists of [GUESTPORT:]PORT. */
#pragma once

#include "sessions/network/net_rule.h"

#define HOST_PORTS_MAX 32

/* `ports->port` is the one inside. Malformed text is a usage error. */
int host_ports_parse(const char *text, struct published_port *ports, struct error *err);
/* Adds `text` to `list` as GUESTPORT:PORT, unless it is there. Fails if the guest port is in use.
 */
int host_ports_add(struct strlist *list, const char *text, struct error *err);
/* The host's port that `list` has at this port inside, or 0. */
int host_ports_find(const struct strlist *list, int port);
/* Makes `list` from a request's `texts`. With the host's network it stays empty. */
int host_ports_collect(const struct strlist *texts, bool host_network, struct strlist *list,
		       struct error *err);
