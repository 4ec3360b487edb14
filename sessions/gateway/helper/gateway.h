/* gateway.h - the state shared by the modules of the gateway process. */
#pragma once

#include <sys/queue.h>

#include "core/ipc/channel.h"
#include "sessions/gateway/gateway_protocol.h"
#include "sessions/gateway/helper/http/intercept.h"
#include "sessions/gateway/helper/resolver.h"
#include "sessions/gateway/helper/upstream_proxy.h"
#include "sessions/network/request_gate.h"

/* Limit on open connections. Further ones wait in the listen backlog. */
#define GATEWAY_CONNECTIONS_MAX 4096
#define GATEWAY_GRANT_SLOTS 128

/* The keeper's permission for one host and port; see GATEWAY_GRANT. */
struct grant {
	struct net_rule asked;
	struct net_rule target; /* differs for a map */
	bool is_map, is_mirror, unchecked;
	struct traffic_counters *traffic;
};

struct gateway {
	struct ev_loop *loop;
	struct channel *keeper;
	struct gateway_memory *memory;
	char *session;
	struct address_range dns_range;
	struct strlist allow, deny, internal; /* `allow` is only for DNS questions */
	struct request_rules requests;
	struct upstream_proxy proxy;
	struct intercept *intercept;
	struct resolver *resolver;
	struct request_gate gate;
	ev_io dns_socket, listener;
	ev_timer accept_backoff; /* runs while accepting is paused */
	LIST_HEAD(, connection) connections;
	size_t open_count; /* connections, including DNS over TCP */
	struct grant grants[GATEWAY_GRANT_SLOTS];
};

/* Serves on the inherited descriptors until the keeper exits. Returns only if it cannot start. */
int gateway_run(struct error *err);
