/* port_forward.h - forward ports between the host's loopback and a session's, either way. */
#pragma once

#include <ev.h>

#include "core/base/json.h"
#include "sessions/network/net_rule.h"
#include "sessions/network/request_gate.h"

#define PORT_FORWARD_PORTS_MAX 64
/* Limit on open connections. Further ones wait in the listen backlog. */
#define PORT_FORWARD_CLIENTS_MAX 1024

/* The longest that a port is forwarded for a sign-in. */
#define PORT_FORWARD_SIGN_IN_MS INT64_C(600000)

/* An IPv4 socket, and an IPv6 one if the kernel supports it. */
#define PORT_FORWARD_SOCKETS 2

struct port_forward;

/*
 * For --publish, `request_sockets` has init call `port_forward_make_sockets`, and returns false if
 * it cannot. For --host-port it is NULL.
 */
struct port_forward *port_forward_new(struct ev_loop *loop, bool (*request_sockets)(void *owner),
				      void *owner) never_null;
void port_forward_free(struct port_forward *forward);

/* Publishing the same ports again succeeds. */
int port_forward_publish(struct port_forward *forward, struct published_port ports,
			 struct error *err);
/* For --host-port: listens on the PORT_FORWARD_SOCKETS `fds` of the session, and takes those it
 * uses. */
int port_forward_listen(struct port_forward *forward, struct published_port ports, int *fds,
			struct error *err);

/*
 * Requests to a port inside wait at `gate` if its hosts have localhost:PORT. Call it again when
 * they change. The gate must outlive `forward`.
 */
void port_forward_set_gate(struct port_forward *forward, struct request_gate *gate);

/* These four accept a NULL `forward`. Open connections stay, unless it `resets` them. */
void port_forward_remove(struct port_forward *forward, struct published_port ports, bool resets);
bool port_forward_has(const struct port_forward *forward, struct published_port ports);
/* The host's port for this one of the session, or 0. */
int port_forward_find(const struct port_forward *forward, int port);
/* An array of {host_port, port}. */
cJSON *port_forward_json(const struct port_forward *forward);

/* One that nothing on this machine's loopback uses now. */
int port_forward_unused_port(void);

/* For init: creates sockets in the session's network namespace. Returns their count. */
size_t port_forward_make_sockets(int fds[PORT_FORWARD_SOCKETS]);
/* Takes ownership of those sockets, and uses them for one client. */
void port_forward_take_sockets(struct port_forward *forward, int *fds, size_t count);
