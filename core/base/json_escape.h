/* json_escape.h - write any bytes as the inside of a JSON string. */
#pragma once

#include "core/base/buffer.h"

/* Appends them without quotes. Controls are escaped, and invalid UTF-8 becomes U+FFFD. */
void json_escape(struct buffer *out, const char *bytes, size_t len);
