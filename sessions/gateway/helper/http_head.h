/* http_head.h - the start line and fields of an HTTP/1 message, read strictly. */
#pragma once

#include "core/base/buffer.h"

#define HTTP_HEAD_MAX 65536
#define HTTP_FIELDS_MAX 256

struct http_field {
	const char *name, *value;
};

/* Its strings point into `text`, and hold no control character but tab. */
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
 * The size of the head that `bytes` start with, 0 if it is incomplete, or -1 if it cannot be one.
 * `*scanned` starts at 0, and saves reading the same bytes again when more have come.
 */
ssize_t http_head_measure(const char *bytes, size_t len, size_t *scanned, struct error *err);

/* Reads a head that was measured. The caller calls `http_head_done` whatever the result. */
int http_head_parse(struct http_head *head, enum http_part part, const char *bytes, size_t len,
		    struct error *err);
void http_head_done(struct http_head *head);

#define auto_head __attribute__((cleanup(http_head_done)))

/* How many fields have this name. `*value`, unless NULL, becomes the last one's. */
size_t http_head_find(const struct http_head *head, const char *name, const char **value);
void http_head_remove(struct http_head *head, const char *name);
