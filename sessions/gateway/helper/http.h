/* http.h - one HTTP/1 connection seen from the middle: bytes in, checked bytes out, no I/O. */
#pragma once

#include "sessions/gateway/helper/http_body.h"
#include "sessions/gateway/helper/http_secret.h"

/* Requests that may await their responses. Later ones are left unread meanwhile. */
#define HTTP_PIPELINE_MAX 64
/* A request's head, once its secrets are in. */
#define HTTP_REVEALED_MAX (4 * (size_t)HTTP_HEAD_MAX)

/* One direction. The owner fills `in` and sets `ended`, then empties `out`. */
struct http_flow {
	struct buffer in, out;
	bool ended;    /* nothing more will come in */
	bool finished; /* nothing more will be added to `out`, and what comes in is dropped */
	struct http_body body;
	size_t scanned;
};

/* The owner sets the first three members and zeroes the rest. */
struct http {
	const char *host; /* that every request must name */
	bool websockets;  /* whether a request may ask to change protocol */
	struct http_secrets secrets;

	struct http_flow request, response;
	struct http_secret *wanted; /* the next request waits for its value */
	char *refusal;              /* why we end the connection, or NULL */
	int refusal_status;         /* of the answer that is still to be written */
	uint8_t awaited[HTTP_PIPELINE_MAX];
	size_t awaited_count;
};

/* Gets as far as the input allows. Each `in` then holds under HTTP_HEAD_MAX bytes, or is waiting.
 */
void http_advance(struct http *http);

/*
 * Passes no further request on. Once the earlier ones have their responses, the next is answered
 * with `status` and `text`. Only the first refusal counts.
 */
void http_refuse(struct http *http, int status, const char *text);

void http_done(struct http *http);
