/* keeper_network.h - a session's gateway and forwarded credentials. */
#pragma once

#include "sessions/gateway/gateway_protocol.h"
#include "sessions/keeper/peer.h"

int keeper_network_prepare(struct keeper *keeper, struct error *err);
void keeper_network_end(struct keeper *keeper);
void keeper_network_follow_rename(struct keeper *keeper);

/* Descriptors from init: those of `nft_redirect_open`. */
void keeper_network_take_redirect(struct keeper *keeper, int *fds, size_t count);

/* Does nothing while no gateway runs. */
void keeper_network_send(struct keeper *keeper, enum gateway_message type, const cJSON *json);

/* A client has attached from a login whose ssh-agent is at `path`, which may be NULL. */
void keeper_network_switch_ssh_agent(struct keeper *keeper, const char *path);

/* The requests that net_client.h describes. */
int keeper_network_list(struct peer *peer, const cJSON *request, struct error *err);
int keeper_network_allow(struct peer *peer, const cJSON *request, struct error *err);
int keeper_network_answer(struct peer *peer, const cJSON *request, struct error *err);
int keeper_network_deny(struct peer *peer, const cJSON *request, struct error *err);
