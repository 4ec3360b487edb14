/* url_path.h - the path of an HTTP request, in the one form that rules are compared with. */
#pragma once

#include "core/base/buffer.h"

/* Where the path of a request's target starts: after the scheme and host of an absolute one. */
const char *url_path_start(const char *target);

/* Appends `len` bytes with their %XX escapes decoded. A bad escape, and %00, are copied. */
void url_path_decode(const char *text, size_t len, struct buffer *out);

/*
 * Appends the path that starts at `path` and ends at any '?', without its ".", ".." and empty
 * segments. Escapes stay as they are. Returns NULL, or else why servers may disagree about it.
 */
const char *url_path_normalize(const char *path, struct buffer *out);
