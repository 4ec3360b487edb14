/*
 * reprint.c - log each line once, although inline agents clear and print everything again.
 *
 * A clearing counts as a redraw inside a synchronised update or straight after a resize; `clear`
 * in a shell is neither. The lines that then scroll away are held back. When the redraw ends, the
 * end of the log is sought among them, and only what follows it is new. Text is compared by its
 * letters and digits alone, since the program wraps and frames it anew for each width.
 */
#include "sessions/terminal/reprint.h"

#include <string.h>

#include "core/base/text.h"
#include "sessions/terminal/lines.h"
#include "sessions/terminal/screen.h"
#include "sessions/terminal/transcript.h"

#define RECALL_BYTES (32 << 10)
/* This many letters stand for the end of the log; if they changed, so many earlier ones are tried.
 */
#define LANDMARK_LEN 160
#define LANDMARK_TRIES 8

static void add_letters(const char *text, size_t len, struct buffer *out)
{
	for (size_t at = 0, size; at < len; at += size) {
		uint32_t c;

		size = text_decode(text + at, len - at, &c);
		if (c == ESC)
			size = transcript_sequence_len(text + at, len - at);
		else if (lines_is_letter(c))
			buffer_add(out, text + at, size);
	}
}

/* How many letters at the start of `drawn` the log has already. */
static size_t known_letters(const struct terminal *term, const struct buffer *drawn)
{
	auto_buffer struct buffer log = { 0 }, old = { 0 };

	lines_recall(term, RECALL_BYTES, &log);
	add_letters(log.data, log.len, &old);

	size_t end = old.len;

	for (int tries = 0; tries < LANDMARK_TRIES && end && drawn->len; tries++) {
		size_t len = MIN(end, LANDMARK_LEN);
		const char *found = memmem(drawn->data, drawn->len, old.data + end - len, len);

		if (found)
			return found - drawn->data + len;
		end = end >= (size_t)2 * LANDMARK_LEN ? end - LANDMARK_LEN : 0;
	}
	return 0;
}

/* Whether most lines of the screen that was cleared have come back. */
static bool has_returned(const struct buffer *cleared, const struct buffer *drawn)
{
	int balance = 0;

	for (size_t at = 0, len; at < cleared->len; at += len) {
		auto_buffer struct buffer letters = { 0 };

		len = transcript_line_len(cleared->data + at, cleared->len - at);
		add_letters(cleared->data + at, len, &letters);
		if (letters.len)
			balance += memmem(buffer_text(drawn), drawn->len, letters.data, letters.len)
					   ? 1
					   : -1;
	}
	return balance >= 0;
}

/* Whether a line lies within the `*known` letters, which it then uses up. */
static bool take_known(const char *line, size_t len, size_t *known)
{
	auto_buffer struct buffer letters = { 0 };

	add_letters(line, len, &letters);

	bool within = *known && letters.len <= *known;

	*known = within ? *known - letters.len : 0;
	return within;
}

static void drop_known(struct terminal *term, size_t known)
{
	struct buffer *lines = &term->reprint.lines;

	while (lines->len) {
		size_t len = transcript_line_len(lines->data, lines->len);

		if (!take_known(lines->data, len, &known))
			return;
		buffer_consume(lines, len);
		term->log_open &= lines->len > 0;
	}
	for (int y = 0; y < term->rows; y++) {
		auto_buffer struct buffer text = { 0 };
		struct row *row = &term->main.rows[y];

		lines_format(term, row, 0, row->used, false, &text);
		if (!take_known(text.data, text.len, &known))
			return;
		row->logged = row->used + !row->wrapped;
	}
}

bool reprint_begin(struct terminal *term)
{
	struct reprint *reprint = &term->reprint;
	bool redraws = reprint->expected || term->modes.flags & MODE_SYNCHRONISED;

	if (reprint->active && !reprint->lines.len && !plane_text_rows(&term->main, term->rows))
		return true;
	reprint_end(term);
	if (!redraws || !term->sinks.log)
		return false;
	lines_unlogged(term, &term->main, plane_text_rows(&term->main, term->rows),
		       &reprint->cleared);
	reprint->active = true;
	term->stamped_ms = 0;
	return true;
}

void reprint_spill(struct terminal *term)
{
	struct reprint *reprint = &term->reprint;

	if (term->sinks.log) {
		buffer_add(term->sinks.log, reprint->cleared.data, reprint->cleared.len);
		buffer_add(term->sinks.log, reprint->lines.data, reprint->lines.len);
	}
	buffer_done(&reprint->cleared);
	buffer_done(&reprint->lines);
	reprint->active = false;
	term->stamped_ms = 0;
}

void reprint_end(struct terminal *term)
{
	struct reprint *reprint = &term->reprint;
	auto_buffer struct buffer screen = { 0 }, drawn = { 0 };

	reprint->expected = false;
	if (!reprint->active)
		return;
	lines_unlogged(term, &term->main, term->rows, &screen);
	add_letters(reprint->lines.data, reprint->lines.len, &drawn);
	add_letters(screen.data, screen.len, &drawn);
	if (has_returned(&reprint->cleared, &drawn))
		buffer_truncate(&reprint->cleared, 0);
	drop_known(term, known_letters(term, &drawn));
	reprint_spill(term);
}
