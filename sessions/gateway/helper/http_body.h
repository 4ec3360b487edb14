/* http_body.h - find where a message's body ends, while passing it on as it comes. */
#pragma once

#include "sessions/gateway/helper/http_head.h"

/* The longest line that announces a chunk. */
#define HTTP_CHUNK_LINE_MAX 1024

enum http_body_step {
	HTTP_BODY_OVER,
	HTTP_BODY_COUNTED,
	HTTP_BODY_ENDLESS, /* until the connection closes */
	HTTP_BODY_CHUNK_LINE,
	HTTP_BODY_CHUNK,
	HTTP_BODY_CHUNK_END,
	HTTP_BODY_TRAILER, /* the chunks are over; the caller reads the fields that follow */
};

struct http_body {
	enum http_body_step step;
	uint64_t left;
};

/* Learns the framing from `head`, and fails if there is more than one way to read it. */
int http_body_init(struct http_body *body, const struct http_head *head, struct error *err);

/* Moves from `in` to `out` as much as belongs to the body. Chunk extensions are left out. */
int http_body_pass(struct http_body *body, struct buffer *in, struct buffer *out,
		   struct error *err);
