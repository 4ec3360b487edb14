/* http_request.h - what is known of a request when it is decided. */
#pragma once

#include "sessions/gateway/helper/http/http_parse.h"

/* Limit on how much of a body is read to decide its request. */
#define HTTP_CONTENT_MAX ((size_t)1 << 20)

enum http_content {
	HTTP_CONTENT_PARTIAL, /* more will be read if it is needed */
	HTTP_CONTENT_WHOLE,
	HTTP_CONTENT_CUT, /* a limit was reached */
};

struct http_request {
	const struct http_head *head;
	const struct buffer *content; /* the start of its body, without any chunk framing */
	enum http_content extent;
};
