/* http.h - the HTTP/1 proxy state machine for one connection. No I/O. */
#pragma once

#include "sessions/gateway/helper/http/decision.h"

/* Limit on requests awaiting a response. Later ones stay unread until there is room. */
#define HTTP_PIPELINE_MAX 64
/* Limit on a request's head after secrets are inserted. */
#define HTTP_EXPANDED_HEAD_MAX (4 * (size_t)HTTP_HEAD_MAX)

/* One direction. The owner fills `in` and sets `ended`, then empties `out`. */
struct http_flow {
	struct buffer in, out;
	bool ended;    /* the input has reached EOF */
	bool finished; /* `out` is complete; further input is dropped */
	struct http_body body;
	size_t scanned;
};

/* Limits on the body that is kept while a request waits: for one, and for all connections. */
#define HTTP_KEPT_MAX ((size_t)8 << 20)
#define HTTP_KEPT_TOTAL_MAX ((size_t)64 << 20)

enum http_stage {
	HTTP_READING,  /* its decision needs more of the body */
	HTTP_HELD,     /* until `http_answer` */
	HTTP_RELEASED, /* it is sent as soon as its secrets are known */
	HTTP_DRAINING, /* its refusal follows the end of its body */
	HTTP_REFUSED,
};

/* A request that did not pass on its head alone. The server has none of it, and owes nothing. */
struct http_pending {
	enum http_stage stage;
	struct http_head head;
	struct http_body body;
	struct buffer framed, content; /* its body so far: to send, and to decide by */
	size_t kept;                   /* its part of `kept_total` */
	struct decision decision;
};

/* The owner sets the first two members and zeroes the rest. */
struct http {
	struct decision_basis basis;
	size_t *kept_total; /* shared by all connections; needed with rules */

	struct http_pending *pending; /* or NULL; it stays once it is refused */
	struct http_flow request, response;
	struct http_secret *wanted; /* the next request waits for its value */
	char *refusal;              /* why the gateway is closing it, or NULL */
	int refusal_status;         /* of the error response yet to be written */
	uint8_t awaited[HTTP_PIPELINE_MAX];
	size_t awaited_count;
};

/* Processes all input that it can. Each `in` is then under HTTP_HEAD_MAX bytes, or is waiting. */
void http_advance(struct http *http);

/*
 * Stops forwarding requests. Once the earlier ones have their responses, the next gets `status` and
 * `text`. Only the first refusal counts.
 */
void http_refuse(struct http *http, int status, const char *text);

/* Releases the request that is held, or refuses it if there is a `reason`. */
void http_answer(struct http *http, const char *reason);

void http_done(struct http *http);
