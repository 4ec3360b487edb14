/*
 * transcript.h - the form of the readable log, which the text ring holds.
 *
 * It is lines of UTF-8, each ending in LF and in the default style, with two kinds of sequence:
 * SGR, and a stamp, "ESC _ MILLISECONDS ESC \", that says when the text after it was written.
 */
#pragma once

#include "core/base/buffer.h"

/* The keeper stamps the log at least this often, in bytes. */
#define TRANSCRIPT_STAMP_DISTANCE ((size_t)512 << 10)

void transcript_stamp(struct buffer *out, int64_t unix_ms);

/* Of the first line, with its LF if it has one. */
size_t transcript_line_len(const char *text, size_t len);
/* Of the sequence that starts at `text`, with ESC. */
size_t transcript_sequence_len(const char *text, size_t len);

/*
 * Appends `text` without stamps, final spaces and, unless `colour`, without SGR. Whatever `text`
 * holds, no other control but LF is written. Returns the time of the first stamp in it, or 0;
 * `*last_ms`, if given, receives that of the last.
 */
int64_t transcript_show(const char *text, size_t len, bool colour, int64_t *last_ms,
			struct buffer *out);
