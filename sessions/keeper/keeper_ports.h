/*
 * keeper_ports.h - a session's published ports and host ports.
 *
 * Besides net-publish, which net_client.h describes, it serves (see control.h):
 *
 *   net-host-port  {ports, remove}  "[GUESTPORT:]PORT"
 */
#pragma once

#include "sessions/keeper/peer.h"

int keeper_ports_prepare(struct keeper *keeper, struct error *err);
/* Once init has its plan, and before the first job: opens the host ports inside. */
int keeper_ports_open(struct keeper *keeper, struct error *err);
void keeper_ports_end(struct keeper *keeper);

/* Descriptors from init: those of `port_forward_make_sockets`. */
void keeper_ports_take_sockets(struct keeper *keeper, struct init_message *message);

/* Makes requests to each localhost:PORT among these wait for `budget_hold_check`. */
void keeper_ports_set_providers(struct keeper *keeper, const struct strlist *servers);
/* See `request_gate_decide`. */
void keeper_ports_decide(struct keeper *keeper, int64_t ticket, bool holds);

/* Returns the host's port that leads to `port` inside, and publishes one if need be. */
int keeper_ports_reach(struct keeper *keeper, int port, struct error *err);
/* Whether a server is behind that port of localhost inside. */
bool keeper_ports_is_served(const struct keeper *keeper, int port);
/* Publishes a sign-in's port under its own number, until the session stops listening there. */
int keeper_ports_publish_callback(struct keeper *keeper, int port, struct error *err);

/* Adds `ports`, `published` and `host_ports` to the reply to net-list. */
void keeper_ports_describe(const struct keeper *keeper, cJSON *reply);
int keeper_ports_serve_publish(struct peer *peer, const cJSON *request, struct error *err);
int keeper_ports_serve_host_port(struct peer *peer, const cJSON *request, struct error *err);
