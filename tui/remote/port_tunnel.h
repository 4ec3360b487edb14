/* port_tunnel.h - bring a port of another machine's loopback to this one's, with ssh -L. */
#pragma once

#include "tui/remote/ssh.h"

struct port_tunnel {
	const struct ssh_route *route;
	int local_port, remote_port;
	pid_t ssh; /* 0 unless it has a connection of its own, which ends with this process */
	int sock;
};

/* Set the first three members. Through a dashboard's connection, it lasts as long as that. */
int port_tunnel_open(struct port_tunnel *tunnel, struct error *err);
/* Returns once a connection of its own has ended. */
void port_tunnel_wait(struct port_tunnel *tunnel);
/* Accepts one that is not open, if its `local_port` is 0. */
void port_tunnel_close(struct port_tunnel *tunnel);
