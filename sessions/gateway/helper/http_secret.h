/* http_secret.h - trade placeholders for secrets in header values, and back. */
#pragma once

#include "sessions/gateway/helper/http_head.h"

struct http_secret {
	const char *placeholder;
	char *value; /* NULL until it is known; never empty, and without control characters */
};

/* Those that one host may receive. */
struct http_secrets {
	struct http_secret **items;
	size_t count;
};

/*
 * Appends the value of a request's field with secrets for placeholders, also inside Basic
 * authorization. Returns a secret that is needed but not known, and then `out` is of no use.
 */
struct http_secret *http_secret_reveal(const struct http_secrets *secrets,
				       const struct http_field *field, struct buffer *out);

/* Appends `text` with placeholders for secrets, also inside base64 words. */
void http_secret_conceal(const struct http_secrets *secrets, const char *text, struct buffer *out);
