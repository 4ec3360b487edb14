/* listening_ports.h - the TCP ports that are listened on at a process's localhost. */
#pragma once

#include "core/registry/record.h"

/* A sorted array for a running session, without the ports that agenttop listens on there. */
cJSON *listening_ports_of(const struct record *record);
bool listening_ports_has(pid_t pid, int port);
/* An array of those `host_ports` that have no server in our own network. */
cJSON *listening_ports_idle(const struct strlist *host_ports);
/* How many TCP sockets the session has. It costs far less than those above. */
int listening_ports_count_sockets(const struct record *record);
