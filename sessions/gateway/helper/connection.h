/* connection.h - handle one TCP connection from the session, from accept to close. */
#pragma once

#include "sessions/gateway/helper/gateway.h"

/* Takes ownership of an accepted socket whose original destination is `address`. */
void connection_open(struct gateway *gateway, int sock, const struct address *address, int port);

/* Each continues the connections that were waiting for this. A grant is cached unless `once`. */
void connections_admit(struct gateway *gateway, const struct grant *grant, bool once);
void connections_refuse(struct gateway *gateway, const struct net_rule *asked, const char *text);
resolver_done connections_resolved; /* its owner is the gateway */

/* Resets every admitted connection that the deny rules now match. */
void connections_reset_denied(struct gateway *gateway);
/* After the hosts of the request gate have changed. */
void connections_update_gates(struct gateway *gateway);
