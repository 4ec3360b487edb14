/*
 * gateway_protocol.h - the messages and shared memory between a keeper and its gateway.
 *
 * The keeper makes and records decisions; the gateway handles all of a session's bytes. Both are
 * always of the same release. Payloads are JSON objects.
 */
#pragma once

#include "sessions/credentials/ca_bundle.h"
#include "sessions/gateway/dns.h"

/* The descriptors that the gateway starts with. */
enum {
	GATEWAY_FD_KEEPER = 3,
	GATEWAY_FD_DNS,
	GATEWAY_FD_LISTENER,
	GATEWAY_FD_MEMORY, /* a struct gateway_memory */
	GATEWAY_FD_END,
};

enum gateway_message {
	/* From the keeper. */
	GATEWAY_SETUP = 1, /* first and once: {session, dns_range, web, requests} */
	/* {session, allow, deny, internal, push_hosts}: drop all grants; reset what is denied */
	GATEWAY_RULES,
	/*
	 * {host, port, row, once, unchecked, mirror, to_host, to_port}: allows the waiting
	 * connections, and later ones too unless `once`. A map has `to_host`. With `unchecked`, any
	 * TLS server name is accepted. A `mirror` may have a private address.
	 */
	GATEWAY_GRANT,
	GATEWAY_REFUSE,    /* {host, port, text}: refuses the waiting connections */
	GATEWAY_SECRET,    /* {name, value}, on request; no value if it is unavailable */
	GATEWAY_PROVIDERS, /* {hosts}: each request to these needs a GATEWAY_BUDGET from now on */
	GATEWAY_BUDGET,    /* {ticket, hold}: unless `hold`, the requests up to `ticket` go on */
	GATEWAY_ANSWER, /* {ticket, reason}: releases a held request, or refuses it for `reason` */

	/* From the gateway. */
	GATEWAY_ASK = 64, /* {host, port}, for each connection that no grant covers */
	GATEWAY_BLOCKED,  /* {host, port, reason, internal}: a granted connection failed a check */
	GATEWAY_FAILED,   /* {host, port, reason}: the host could not be reached */
	GATEWAY_FATAL,    /* see frame_put_error: the gateway cannot start */
	GATEWAY_ASK_SECRET, /* {name}: a request uses its placeholder */
	GATEWAY_ASK_BUDGET, /* {ticket}: of the newest request that waits; 0 once none does */
	/*
	 * {ticket, host, port, method, path, summary, repository, refs, reason}: a request is held.
	 * With a `reason`, it was refused instead. `refs` has {ref, change, old, new}.
	 */
	GATEWAY_REQUEST,
	GATEWAY_WITHDRAWN, /* {ticket}: a held or released request ended before it was sent */
};

/* Limit on the refs of a push that are listed. */
#define GATEWAY_REFS_MAX 50

/* Limit on the hosts and ports that have counters of their own. */
#define GATEWAY_ROWS 4096

struct traffic_counters {
	uint64_t cached_count; /* connections allowed by a cached grant */
	uint64_t bytes_in, bytes_out;
};

/* Owned by the keeper, so that it outlives a gateway. Starts zeroed; only the gateway writes it. */
struct gateway_memory {
	struct traffic_counters counters[GATEWAY_ROWS];
	struct dns_names names;
};
