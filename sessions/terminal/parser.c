/*
 * parser.c - cut a program's output into text and controls, and decide who is given each.
 *
 * Text and sequences that lie whole in one read take the quick way, and are passed on in long
 * spans. Anything else is held until it is complete. So a client is only ever given whole
 * characters and whole sequences, as they were understood here: it can join between any two feeds,
 * and nothing that is dropped can be smuggled past in pieces.
 */
#include <string.h>

#include "core/base/text.h"
#include "sessions/terminal/controls.h"
#include "sessions/terminal/glyph.h"
#include "sessions/terminal/sprint.h"

#define CAN 0x18
#define SUB 0x1a
#define DEL 0x7f

/* Longer ones are dropped. Strings are long when they carry an image or a clipboard's content. */
#define SEQUENCE_MAX 512
#define RELAYED_STRING_MAX ((size_t)4 << 20)
#define UNRELAYED_STRING_MAX ((size_t)2 * CONTROL_STRING_MAX)

static void pass(const struct terminal *term, enum route route, const char *bytes, size_t len)
{
	if (term->sinks.lead && route != ROUTE_NONE)
		buffer_add(term->sinks.lead, bytes, len);
	if (term->sinks.others && route == ROUTE_ALL)
		buffer_add(term->sinks.others, bytes, len);
}

static void hold(struct terminal *term, const char *bytes, size_t len, size_t limit)
{
	struct parser *parser = &term->parser;

	if (parser->held.len + len > limit)
		parser->overflowed = true;
	else
		buffer_add(&parser->held, bytes, len);
}

static void finish(struct terminal *term, enum route route)
{
	struct parser *parser = &term->parser;

	pass(term, route, parser->held.data, parser->held.len);
	if (parser->held.size > SEQUENCE_MAX)
		buffer_done(&parser->held);
	buffer_truncate(&parser->held, 0);
	parser->overflowed = false;
	parser->state = PARSER_GROUND;
}

static void begin(struct terminal *term, enum parser_state state, char byte)
{
	finish(term, ROUTE_NONE);
	buffer_add_byte(&term->parser.held, byte);
	term->parser.state = state;
}

/* Some terminals obey U+0080 to U+009F as controls; these start strings, among other things. */
static bool is_c1(uint32_t character)
{
	return character >= 0x80 && character < 0xa0;
}

static bool holds_c1(const char *text, size_t len)
{
	for (const char *at = text; (at = memchr(at, 0xc2, text + len - at)); at++)
		if (is_c1((unsigned char)at[1]))
			return true;
	return false;
}

/* Each step returns how many bytes it took. After 0, the same byte is read in the new state. */

static size_t step_character(struct terminal *term, const char *at)
{
	struct buffer *held = &term->parser.held;
	bool continues = (*at & 0xc0) == 0x80;
	uint32_t character;

	if (continues)
		buffer_add_byte(held, *at);
	if (continues && !text_whole_len(held->data, held->len))
		return 1;
	if (text_decode(held->data, held->len, &character) == 1) {
		buffer_truncate(held, 0);
		text_encode(held, character);
	}
	if (!is_c1(character))
		glyph_write(term, character);
	finish(term, is_c1(character) ? ROUTE_NONE : ROUTE_ALL);
	return continues;
}

/* Controls act even in the middle of a sequence. Returns whether `byte` was one. */
static bool interrupts(struct terminal *term, char byte)
{
	if (byte == ESC)
		begin(term, PARSER_ESCAPE, byte);
	else if (byte == CAN || byte == SUB)
		finish(term, ROUTE_NONE);
	else if ((unsigned char)byte < ' ')
		pass(term, control_byte(term, byte), &byte, 1);
	else if ((unsigned char)byte < DEL)
		return false;
	return true;
}

static size_t step_escape(struct terminal *term, const char *at)
{
	struct parser *parser = &term->parser;

	if (interrupts(term, *at))
		return 1;
	hold(term, at, 1, SEQUENCE_MAX);
	if (parser->held.len == 2 && *at == '[')
		parser->state = PARSER_SEQUENCE;
	else if (parser->held.len == 2 && strchr("]P_^Xk", *at))
		parser->state = PARSER_STRING;
	else if (*at >= '0' && parser->overflowed)
		finish(term, ROUTE_NONE);
	else if (*at >= '0')
		finish(term,
		       control_escape(term, parser->held.len > 2 ? parser->held.data[1] : '\0',
				      *at));
	return 1;
}

static size_t step_sequence(struct terminal *term, const char *at)
{
	struct buffer *held = &term->parser.held;
	struct sequence seq;

	if (interrupts(term, *at))
		return 1;
	hold(term, at, 1, SEQUENCE_MAX);
	if (*at < '@')
		return 1;
	if (!term->parser.overflowed &&
	    sequence_parse(held->data + 2, held->data + held->len, &seq))
		finish(term, control_sequence(term, &seq));
	else
		finish(term, ROUTE_NONE);
	return 1;
}

static void end_string(struct terminal *term, const char *terminator)
{
	struct buffer *held = &term->parser.held;
	enum route route = ROUTE_NONE;

	if (!term->parser.overflowed && !holds_c1(held->data, held->len))
		route = control_string(term, held->data[1], held->data + 2, terminator);
	buffer_add_text(held, terminator);
	finish(term, route);
}

static size_t step_string(struct terminal *term, const char *at, const char *end)
{
	bool relayed = term->sinks.lead || term->sinks.others;
	size_t len = 0;

	while (at + len < end && (unsigned char)at[len] >= ' ' && at[len] != DEL)
		len++;
	if (len)
		hold(term, at, len, relayed ? RELAYED_STRING_MAX : UNRELAYED_STRING_MAX);
	else if (*at == ESC)
		term->parser.state = PARSER_STRING_ESCAPE;
	else if (*at == BEL && term->parser.held.data[1] == ']')
		end_string(term, "\a");
	else if (*at == BEL && term->parser.held.data[1] != 'P')
		end_string(term, "\033\\");
	else if (*at == CAN || *at == SUB)
		finish(term, ROUTE_NONE);
	return MAX(len, 1);
}

static size_t step_string_escape(struct terminal *term, const char *at)
{
	if (*at != '\\') {
		begin(term, PARSER_ESCAPE, ESC);
		return 0;
	}
	end_string(term, "\033\\");
	return 1;
}

static size_t step_ground(struct terminal *term, const char *at)
{
	if ((unsigned char)*at <= DEL) {
		interrupts(term, *at);
		return 1;
	}
	begin(term, PARSER_CHARACTER, *at);
	if (text_whole_len(at, 1))
		step_character(term, ""); /* this byte can start nothing */
	return 1;
}

static size_t step(struct terminal *term, const char *at, const char *end)
{
	switch (term->parser.state) {
	case PARSER_GROUND:
		return step_ground(term, at);
	case PARSER_CHARACTER:
		return step_character(term, at);
	case PARSER_ESCAPE:
		return step_escape(term, at);
	case PARSER_SEQUENCE:
		return step_sequence(term, at);
	case PARSER_STRING:
		return step_string(term, at, end);
	default:
		return step_string_escape(term, at);
	}
}

/* Obeys the text or control at `at` if it is whole and well formed, and returns its end; or NULL.
 */
static inline const char *take_whole(struct terminal *term, const char *at, const char *end,
				     enum route *route)
{
	unsigned char byte = *at;
	struct sequence seq;
	uint32_t character;

	if (byte >= ' ' && byte < DEL)
		return glyph_write_ascii(term, at, end);
	if (byte == ESC) {
		if (end - at < 3 || at[1] != '[')
			return NULL;

		const char *after = sprint_through(term, at, end);

		if (after > at)
			return after;
		at = sequence_parse(at + 2, at + MIN(end - at, SEQUENCE_MAX), &seq);
		if (at)
			*route = control_sequence(term, &seq);
		return at;
	}
	if (byte <= DEL) {
		*route = control_byte(term, *at);
		return at + 1;
	}

	size_t len = text_decode(at, end - at, &character);

	if (len == 1 || is_c1(character))
		return NULL;
	glyph_write(term, character);
	return at + len;
}

static const char *take_span(struct terminal *term, const char *at, const char *end)
{
	const char *span = at;
	enum route route = ROUTE_ALL;

	for (const char *next; at < end && (next = take_whole(term, at, end, &route)); at = next) {
		if (route == ROUTE_ALL)
			continue;
		pass(term, ROUTE_ALL, span, at - span);
		pass(term, route, at, next - at);
		span = next;
		route = ROUTE_ALL;
	}
	pass(term, ROUTE_ALL, span, at - span);
	return at;
}

void terminal_feed(struct terminal *term, const char *bytes, size_t len, int64_t now_ms)
{
	term->now_ms = now_ms;
	term->cut &= !len;
	for (const char *at = bytes, *end = bytes + len; at < end;) {
		if (term->parser.state == PARSER_GROUND)
			at = take_span(term, at, end);
		if (at < end)
			at += step(term, at, end);
	}
}
