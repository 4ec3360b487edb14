/*
 * verbatim.h - a stranger's JSON value, passed on as it is.
 *
 * cJSON accepts more than JSON, rounds large integers and cuts strings at a NUL, so a value that
 * only travels through is checked here and embedded as text.
 */
#pragma once

#include "core/base/memory.h"

#define VERBATIM_DEPTH_MAX 100

/*
 * The value without white space between its tokens, or NULL unless the bytes are exactly one value
 * of RFC 8259, in valid UTF-8 with no lone surrogate. `has_nul` (optional) tells of a \u0000.
 */
char *verbatim_check(const char *bytes, size_t len, bool *has_nul);
