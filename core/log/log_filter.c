/*
 * log_filter.c - strip control sequences from untrusted output.
 *
 * Only printable characters and SGR sequences are ever written, so a sequence that is parsed
 * differently from a terminal leaves at worst some stray text.
 */
#include "core/log/log_filter.h"

#include <string.h>

#include "core/base/text.h"
#include "core/log/overstrike.h"

#define ESC '\033'

enum {
	IN_TEXT,
	IN_CHARACTER,
	IN_ESCAPE,
	IN_INTERMEDIATES,
	IN_SGR, /* a CSI sequence that may be SGR */
	IN_CSI,
	IN_STRING,
};

static void add_backspace(struct log_filter *filter, struct buffer *out)
{
	buffer_add_byte(out, '\b');
	filter->overstruck = true;
}

static void apply_backspaces(struct log_filter *filter, struct buffer *out)
{
	if (filter->overstruck)
		overstrike_apply(out, filter->line_start, filter->before, filter->keeps_colour);
	filter->overstruck = false;
}

static void end_line(struct log_filter *filter, struct buffer *out)
{
	apply_backspaces(filter, out);
	buffer_add_byte(out, '\n');
	filter->line_start = out->len;
	filter->before = 0;
}

static void emit(struct log_filter *filter, const char *bytes, size_t len, struct buffer *out)
{
	if (filter->after_cr && filter->mid_line)
		end_line(filter, out);
	filter->after_cr = false;
	filter->mid_line = true;
	buffer_add(out, bytes, len);
}

static void end_character(struct log_filter *filter, struct buffer *out)
{
	uint32_t c;

	text_decode(filter->pending, filter->pending_len, &c);
	if (c == TEXT_REPLACEMENT)
		emit(filter, "\xef\xbf\xbd", 3, out);
	else if (c >= 0xa0)
		emit(filter, filter->pending, filter->pending_len, out);
	filter->state = IN_TEXT;
}

static void add_utf8_byte(struct log_filter *filter, char byte, struct buffer *out)
{
	if (filter->state != IN_CHARACTER)
		filter->pending_len = 0;
	filter->state = IN_CHARACTER;
	filter->pending[filter->pending_len++] = byte;
	if (text_whole_len(filter->pending, filter->pending_len) == filter->pending_len)
		end_character(filter, out);
}

static int after_escape(unsigned char byte)
{
	if (byte == '[')
		return IN_SGR;
	if (strchr("]PX^_k", byte))
		return IN_STRING;
	return byte < '0' ? IN_INTERMEDIATES : IN_TEXT;
}

static int after_parameter(struct log_filter *filter, char byte, struct buffer *out)
{
	if (byte >= '0' && byte <= ';' && filter->pending_len < sizeof(filter->pending)) {
		filter->pending[filter->pending_len++] = byte;
		return IN_SGR;
	}
	if (byte == 'm' && filter->keeps_colour) {
		buffer_add_text(out, "\033[");
		buffer_add(out, filter->pending, filter->pending_len);
		buffer_add_byte(out, 'm');
		filter->coloured = true;
	}
	return byte < '@' ? IN_CSI : IN_TEXT;
}

/* For a printable ASCII byte. */
static void add_to_sequence(struct log_filter *filter, char byte, struct buffer *out)
{
	if (filter->state == IN_ESCAPE) {
		filter->state = after_escape(byte);
		filter->pending_len = 0;
	} else if (filter->state == IN_SGR) {
		filter->state = after_parameter(filter, byte, out);
	} else if (byte >= (filter->state == IN_CSI ? '@' : '0')) {
		filter->state = IN_TEXT;
	}
}

/* A newline ends any sequence, so that one stray byte cannot hide the rest of a log. */
static void add_control(struct log_filter *filter, char byte, struct buffer *out)
{
	if (byte == ESC) {
		filter->state = IN_ESCAPE;
	} else if (byte == '\n') {
		end_line(filter, out);
		filter->mid_line = filter->after_cr = false;
		filter->state = IN_TEXT;
	} else if (byte == '\a') {
		filter->state = IN_TEXT;
	} else if (byte == '\r' && filter->state == IN_TEXT) {
		filter->after_cr = true;
	} else if (byte == '\t' && filter->state == IN_TEXT) {
		emit(filter, "\t", 1, out);
	} else if (byte == '\b' && filter->state == IN_TEXT && !filter->after_cr) {
		add_backspace(filter, out);
	}
}

static bool is_printable(char byte)
{
	return (unsigned char)byte >= ' ' && (unsigned char)byte < 0x7f;
}

/* Consumes at least one byte, and returns how many. */
static size_t add_some(struct log_filter *filter, const char *bytes, size_t len, struct buffer *out)
{
	unsigned char byte = bytes[0];
	size_t run = 1;

	if (filter->state == IN_CHARACTER && (byte & 0xc0) != 0x80)
		end_character(filter, out);
	if (byte < ' ' || byte == 0x7f) {
		add_control(filter, bytes[0], out);
	} else if (filter->state == IN_STRING) {
		return run;
	} else if (byte >= 0x80) {
		add_utf8_byte(filter, bytes[0], out);
	} else if (filter->state != IN_TEXT) {
		add_to_sequence(filter, bytes[0], out);
	} else {
		while (run < len && is_printable(bytes[run]))
			run++;
		emit(filter, bytes, run, out);
	}
	return run;
}

/* Of text that is not empty. 0 if it may end in an SGR sequence. */
static uint32_t last_character(const char *text, size_t len)
{
	size_t at = len - 1;
	uint32_t character;

	while (at && (text[at] & 0xc0) == 0x80)
		at--;
	text_decode(text + at, len - at, &character);
	return character == 'm' && memchr(text, ESC, len) ? 0 : character;
}

void log_filter_add(struct log_filter *filter, const char *bytes, size_t len, struct buffer *out)
{
	filter->line_start = out->len;
	if (filter->backed)
		add_backspace(filter, out);
	for (size_t at = 0; at < len;)
		at += add_some(filter, bytes + at, len - at, out);
	filter->backed = filter->overstruck && out->data[out->len - 1] == '\b';
	apply_backspaces(filter, out);
	if (out->len > filter->line_start)
		filter->before = last_character(out->data + filter->line_start,
						out->len - filter->line_start);
}

void log_filter_finish(struct log_filter *filter, struct buffer *out)
{
	if (filter->state == IN_CHARACTER)
		end_character(filter, out);
	if (filter->coloured)
		buffer_add_text(out, "\033[m");
	*filter = (struct log_filter){ .keeps_colour = filter->keeps_colour };
}
