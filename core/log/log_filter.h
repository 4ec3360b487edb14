/* log_filter.h - reduce a log to lines of valid UTF-8, tabs and optionally colour. */
#pragma once

#include "core/base/buffer.h"

/* Enough for a 24-bit foreground, background and underline, and every attribute. */
#define LOG_FILTER_SEQUENCE_MAX 128

/* One for each stream. All zeroes is a filter that drops colour too. */
struct log_filter {
	bool keeps_colour;
	/* The rest is private. */
	int state;
	bool coloured, mid_line, after_cr;
	bool overstruck;   /* the output's last line has a backspace */
	bool backed;       /* the last call ended with one */
	size_t line_start; /* in the output of this call */
	uint32_t before;   /* the character before that, if it is in the same line */
	char pending[LOG_FILTER_SEQUENCE_MAX]; /* an incomplete character or SGR sequence */
	size_t pending_len;
};

/*
 * Appends the safe text to `out`. Only complete SGR sequences pass. Text after a carriage return
 * starts a new line. The result does not depend on how the input is split, except that a backspace
 * (see overstrike.h) cannot change what an earlier call has appended: pass whole lines if possible.
 */
void log_filter_add(struct log_filter *filter, const char *bytes, size_t len, struct buffer *out);
/* At end of input: replaces an incomplete character, and resets the colour if it was set. */
void log_filter_finish(struct log_filter *filter, struct buffer *out);
