/* port_keys.h - the keys that open a session's address or port, publish one, and add a host port.
 */
#pragma once

#include "tui/dashboard/dashboard.h"

/* `row` may be NULL. */
bool port_keys_can_browse(const struct session_row *row);
void port_keys_browse(struct dashboard *dash, const struct session_row *row);
/* `ports` is [HOSTPORT:]PORT. HOSTPORT is on this machine, wherever the session is. */
int port_keys_publish(struct dashboard *dash, const struct session_row *row, const char *ports,
		      struct error *err);
void port_keys_ask_host_port(struct dashboard *dash, const struct session_row *row);
