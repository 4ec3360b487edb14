/* request_table.h - the keeper's list of the requests that its gateway holds or has refused. */
#pragma once

#include <ev.h>

#include "sessions/gateway/gateway_protocol.h"
#include "sessions/network/net_rule.h"

/* Limits on the requests that are held, and on the others that stay listed. */
#define REQUEST_TABLE_HELD_MAX 16
#define REQUEST_TABLE_DECIDED_MAX 32

struct request_table;

/* Everything that it points to must outlive the table. */
struct request_table_setup {
	struct ev_loop *loop;
	const char *session;
	int64_t hold_ms; /* 0: a request is held for as long as its client waits */
	void (*send_to_gateway)(void *owner, enum gateway_message type, const cJSON *json);
	void (*set_attention)(void *owner, const char *text, bool raised);
	void (*on_held)(void *owner, const cJSON *row);
	void *owner;
};

struct request_table *request_table_new(const struct request_table_setup *setup) never_null;
void request_table_free(struct request_table *table);

/* Handles a GATEWAY_REQUEST or GATEWAY_WITHDRAWN. The message is untrusted. */
void request_table_handle(struct request_table *table, enum gateway_message type,
			  const cJSON *json);

/*
 * Releases or refuses one held request to `host`: that with `id`, or with none the oldest. Returns
 * its summary, which is valid until the next call, or NULL if there is no such request.
 */
const char *request_table_answer(struct request_table *table, const struct net_rule *host,
				 const char *id, bool release);
/* The gateway has ended, and with it every held request. */
void request_table_abandon(struct request_table *table, const char *reason);

/* Appends its rows to the `connections` array described in net_client.h. */
void request_table_list(const struct request_table *table, cJSON *connections);
