/* base64.h - the standard alphabet of RFC 4648. */
#pragma once

#include "core/base/buffer.h"

/* Appends, with padding. */
void base64_encode(const struct buffer *bytes, struct buffer *out);
/* Appends what the digits at the start of `text` stand for, and returns how many there are. */
size_t base64_decode(const char *text, struct buffer *out);
