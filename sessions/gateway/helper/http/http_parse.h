/* http_parse.h - strict parser for the head of an HTTP/1 message, and for where its body ends. */
#pragma once

#include "core/base/buffer.h"

#define HTTP_HEAD_MAX 65536
#define HTTP_FIELDS_MAX 256

struct http_field {
	const char *name, *value;
};

/* Its strings point into `text`, and contain no control character except tab. */
struct http_head {
	char *text;
	const char *method, *target; /* of a request */
	int status;                  /* of a response */
	const char *reason;
	int minor; /* HTTP/1.0 or 1.1 */
	struct http_field fields[HTTP_FIELDS_MAX];
	size_t count;
};

enum http_part {
	HTTP_REQUEST,
	HTTP_RESPONSE,
	HTTP_TRAILER, /* fields alone, after a chunked body */
};

/*
 * Returns the size of the head at the start of `bytes`, 0 if it is incomplete, or -1 if it is
 * invalid. `*scanned` starts at 0, and avoids rescanning when more bytes arrive.
 */
ssize_t http_head_measure(const char *bytes, size_t len, size_t *scanned, struct error *err);

/* Parses a head that was measured. Call `http_head_done` whatever the result. */
int http_head_parse(struct http_head *head, enum http_part part, const char *bytes, size_t len,
		    struct error *err);
void http_head_done(struct http_head *head);

#define auto_head __attribute__((cleanup(http_head_done)))

/* How many fields have this name. `*value`, unless NULL, becomes the last one's. */
size_t http_head_find(const struct http_head *head, const char *name, const char **value);
void http_head_remove(struct http_head *head, const char *name);

/* Limit on a chunk-size line. */
#define HTTP_CHUNK_LINE_MAX 1024

enum http_body_step {
	HTTP_BODY_DONE,
	HTTP_BODY_COUNTED,
	HTTP_BODY_UNTIL_CLOSE, /* until the connection closes */
	HTTP_BODY_CHUNK_LINE,
	HTTP_BODY_CHUNK,
	HTTP_BODY_CHUNK_END,
	HTTP_BODY_TRAILER, /* after the last chunk; the caller reads the trailer fields */
};

struct http_body {
	enum http_body_step step;
	uint64_t left;
	struct buffer *content; /* or NULL: also gets the bytes that pass, without their framing */
};

/* Takes the framing from `head`. Fails if it is ambiguous. */
int http_body_init(struct http_body *body, const struct http_head *head, struct error *err);

/* Moves the body's bytes from `in` to `out`. Chunk extensions are dropped. */
int http_body_pass(struct http_body *body, struct buffer *in, struct buffer *out,
		   struct error *err);
