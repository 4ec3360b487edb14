/* intercept.h - connections whose HTTP the gateway parses: plain HTTP, and intercepted TLS. */
#pragma once

#include <ev.h>

#include "sessions/gateway/gateway_protocol.h"
#include "sessions/network/request_rules.h"

struct intercept;
struct intercept_conn;

/* Sends the keeper a message about a secret or a request. */
typedef void intercept_send(void *owner, enum gateway_message type, const cJSON *json);

/* It lasts as long as the process, and so must `rules`. SIGPIPE must be ignored. */
struct intercept *intercept_new(struct ev_loop *loop, const struct request_rules *rules,
				intercept_send *send, void *owner);
/* Applies the keeper's interception settings. All files are read here, before confinement. */
int intercept_enable_tls(struct intercept *intercept, const cJSON *setup, struct error *err);
/* `value` is NULL if it is unavailable. */
void intercept_set_secret(struct intercept *intercept, const char *name, const char *value);
/* Handles a GATEWAY_ANSWER. */
void intercept_answer(struct intercept *intercept, int64_t ticket, const char *reason);

/*
 * Whether an allowed connection (not a map) needs `intercept_open` whatever the rules for requests
 * say: port 80, or intercepted TLS.
 */
bool intercept_applies(const struct intercept *intercept, const char *host, int port);

/* Called only from the event loop. Only `on_close` may end the connection. */
struct intercept_events {
	/* Bytes since the last call: `in` towards the session, `out` from it. */
	void (*on_bytes)(void *owner, size_t in, size_t out);
	/* The connection is already freed. `refusal` is why it was refused, or NULL. */
	void (*on_close)(void *owner, const char *refusal);
	/* A held request was released, and needs a new connection: see `intercept_set_upstream`. */
	void (*on_release)(void *owner);
};

struct intercept_target {
	const char *host; /* as allowed: lower case, with no trailing dot or brackets */
	int port;
	bool has_tls, is_map; /* a map gets no secrets */
};

/* Takes ownership of both sockets, which are connected, non-blocking and unread. */
struct intercept_conn *intercept_open(struct intercept *intercept, int client, int upstream,
				      const struct intercept_target *target,
				      const struct intercept_events *events, void *owner);
/* Follows `on_release`, with a socket to take ownership of, or else -1 and the `failure`. */
void intercept_set_upstream(struct intercept_conn *conn, int upstream, const char *failure);
/* Takes ownership of a refused plain HTTP socket, and replies 403 with `text` as the body. */
struct intercept_conn *intercept_refuse(struct intercept *intercept, int client, const char *text,
					const struct intercept_events *events, void *owner);
/* Whether the client's bytes may go to the server now. */
typedef bool intercept_gate(void *owner, int client);
/* `gate` may be NULL. After it has refused, call this again to go on. */
void intercept_set_gate(struct intercept_conn *conn, intercept_gate *gate);
/* Whether it forwards nothing more, and only has a request's refusal to deliver. */
bool intercept_is_refusing(const struct intercept_conn *conn);
/* Closes the sockets and frees the connection at once, with no further event. */
void intercept_conn_free(struct intercept_conn *conn);
