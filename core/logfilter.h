/* logfilter.h - make a log's bytes safe to show: lines of valid UTF-8, tabs and perhaps colour. */
#pragma once

#include "core/base/buffer.h"

/* Enough for a 24-bit foreground, background and underline, and every attribute. */
#define LOGFILTER_SEQUENCE_MAX 128

/* One for each stream. All zeroes is a filter that drops colour too. */
struct logfilter {
	bool keeps_colour;
	/* The rest is private. */
	int state;
	bool coloured, mid_line, returned;
	char held[LOGFILTER_SEQUENCE_MAX]; /* a character or colour sequence that is still arriving
					    */
	size_t held_len;
};

/*
 * Appends to `out` what may be shown. The only sequence that passes is a whole "ESC [ ... m". Text
 * after a carriage return starts a new line. How the input is split makes no difference.
 */
void logfilter_add(struct logfilter *filter, const char *bytes, size_t len, struct buffer *out);
/* At the end of the input: gives up on a cut character, and turns colour off if it was used. */
void logfilter_finish(struct logfilter *filter, struct buffer *out);
