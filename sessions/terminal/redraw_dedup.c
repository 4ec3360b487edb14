/*
 * redraw_dedup.c - avoid logging lines twice when a program clears and redraws everything.
 *
 * A clear counts as a redraw inside a synchronised update or directly after a resize; `clear` in a
 * shell is neither. So does erasing row by row from the top. The old screen, and lines that then
 * scroll off, are buffered. When the redraw ends, the drawn text is aligned with the log and the
 * old screen: what the log has is dropped, and what is left of the old screen above it is logged.
 * Only letters and digits are compared, since wrapping and borders depend on the width.
 * A resize does not make a redraw of a clear that the program's own rhythm accounts for.
 */
#include "sessions/terminal/redraw_dedup.h"

#include <string.h>

#include "core/base/text.h"
#include "sessions/terminal/cut_rows.h"
#include "sessions/terminal/glyph.h"
#include "sessions/terminal/row_text.h"
#include "sessions/terminal/screen.h"
#include "sessions/terminal/text_log.h"

#define LOG_TAIL_BYTES (32 << 10)
/* Match this many letters of the log's tail. On a miss, try earlier runs of that length. */
#define MATCH_LEN 160
#define MATCH_TRIES 8
/* Clears that are closer together count as one; further apart, they are not regular. */
#define PERIOD_MIN_MS 50
#define PERIOD_MAX_MS 10000

static void add_letters(const char *text, size_t len, struct buffer *out)
{
	for (size_t at = 0, size; at < len; at += size) {
		uint32_t c;

		size = text_decode(text + at, len - at, &c);
		if (c == ESC)
			size = text_log_escape_len(text + at, len - at);
		else if (row_text_is_letter(c))
			buffer_add(out, text + at, size);
	}
}

/* The length of the text that holds the first `count` letters, and the rest of that word. */
static size_t letters_end(const char *text, size_t len, size_t count)
{
	size_t at = 0;

	for (size_t size; at < len; at += size) {
		uint32_t c;

		size = text_decode(text + at, len - at, &c);
		if (!count && (c == ' ' || c == '\n' || row_text_is_letter(c)))
			break;
		if (c == ESC)
			size = text_log_escape_len(text + at, len - at);
		else if (row_text_is_letter(c))
			count -= MIN(size, count);
	}
	return at;
}

/* How many leading letters of `drawn` are in the log, if they include its tail; else 0. */
static size_t find_log_tail(const char *log, size_t log_len, const struct buffer *drawn)
{
	size_t end = log_len;

	for (int tries = 0; tries < MATCH_TRIES && end && drawn->len; tries++) {
		size_t len = MIN(end, MATCH_LEN);
		const char *found = memmem(drawn->data, drawn->len, log + end - len, len);

		if (found) {
			size_t at = found - drawn->data + len;

			while (end < log_len && at < drawn->len && log[end++] == drawn->data[at])
				at++;
			return at;
		}
		end = end >= (size_t)2 * MATCH_LEN ? end - MATCH_LEN : 0;
	}
	return 0;
}

struct match {
	size_t at, len;
};

/* The last of the longest prefixes of `drawn` in `old`, by Knuth, Morris and Pratt. */
static struct match find_prefix(const struct buffer *old, const struct buffer *drawn)
{
	size_t most = MIN(drawn->len, old->len);
	auto_free uint32_t *borders = xcalloc(most + 1, sizeof(*borders));
	struct match best = { 0 };

	for (size_t at = 1, len = 0; at < most; at++) {
		while (len && drawn->data[at] != drawn->data[len])
			len = borders[len];
		len += drawn->data[at] == drawn->data[len];
		borders[at + 1] = len;
	}
	for (size_t at = 0, len = 0; most && at < old->len; at++) {
		while (len && (len == most || old->data[at] != drawn->data[len]))
			len = borders[len];
		len += old->data[at] == drawn->data[len];
		if (len && len >= best.len)
			best = (struct match){ at + 1 - len, len };
	}
	return best;
}

/* In letters. At most one of the two is not 0. */
struct alignment {
	size_t logged; /* the start of the drawn text, which the log has */
	size_t above;  /* the start of the old screen, which was not drawn again */
};

static struct alignment align(const struct terminal *term, const struct buffer *drawn)
{
	auto_buffer struct buffer log = { 0 }, old = { 0 };

	row_text_read_log(term, LOG_TAIL_BYTES, &log);
	add_letters(log.data, log.len, &old);

	size_t log_len = old.len;

	add_letters(term->redraw.cleared.data, term->redraw.cleared.len, &old);

	struct match match = find_prefix(&old, drawn);
	bool reaches_screen = match.at + match.len > log_len;

	if (!reaches_screen || match.len < MIN(drawn->len, MATCH_LEN)) {
		size_t logged = find_log_tail(old.data, log_len, drawn);

		/* A short match counts if it is most of what could match. */
		if (logged || match.at + match.len < log_len ||
		    2 * match.len < MIN(drawn->len, MATCH_LEN))
			return (struct alignment){ .logged = logged };
	}
	if (match.at < log_len)
		return (struct alignment){ .logged = log_len - match.at };
	return (struct alignment){ .above = match.at - log_len };
}

/* Whether most lines of the cleared screen, from the byte `from` on, were drawn again. */
static bool was_redrawn(const struct buffer *cleared, size_t from, const struct buffer *drawn)
{
	int balance = 0;

	for (size_t at = from, len; at < cleared->len; at += len) {
		auto_buffer struct buffer letters = { 0 };

		len = text_log_line_len(cleared->data + at, cleared->len - at);
		add_letters(cleared->data + at, len, &letters);
		if (letters.len)
			balance += memmem(buffer_text(drawn), drawn->len, letters.data, letters.len)
					   ? 1
					   : -1;
	}
	return balance >= 0;
}

static size_t count_letters(const char *text, size_t len)
{
	auto_buffer struct buffer letters = { 0 };

	add_letters(text, len, &letters);
	return letters.len;
}

/* Keeps the first `end` bytes, and all that follows them up to a line with more letters. */
static void cut_lines(struct buffer *lines, size_t end)
{
	while (end && end < lines->len) {
		size_t len = text_log_line_len(lines->data + end, lines->len - end);

		if (count_letters(lines->data + end, len))
			break;
		end += len;
	}
	buffer_truncate(lines, end);
	if (end && lines->data[end - 1] != '\n')
		buffer_add_text(lines, "\033[0m\n");
}

/* Drops `count` letters from the buffered lines, and returns how many they lacked. */
static size_t drop_from_lines(struct terminal *term, size_t count)
{
	struct buffer *lines = &term->redraw.lines;

	while (count && lines->len) {
		size_t len = text_log_line_len(lines->data, lines->len);
		size_t letters = count_letters(lines->data, len);

		buffer_consume(lines, letters > count ? letters_end(lines->data, len, count) : len);
		count -= MIN(letters, count);
		term->log_mid_line &= lines->len > 0;
	}
	return count;
}

/* Marks the cells that hold the screen's first `count` unlogged letters as logged. */
static void mark_logged(struct terminal *term, size_t count)
{
	for (struct row *row = term->main.rows; count && row < term->main.rows + term->rows;
	     row++) {
		auto_buffer struct buffer text = { 0 };

		row_text_format(term, row, row->logged, row->used, false, &text);

		size_t letters = count_letters(text.data, text.len);

		if (letters <= count) {
			row->logged = MAX(row->logged, row->used + !row->wrapped);
			count -= letters;
			continue;
		}
		for (size_t len = letters_end(text.data, text.len, count); len;) {
			char cell[TERMINAL_CLUSTER_MAX];
			size_t size = glyph_text(term, row_glyph(row, row->logged++), cell) - cell;

			len -= MIN(size, len);
		}
		return;
	}
}

static bool has_drawn_nothing(const struct terminal *term)
{
	return !term->redraw.lines.len && !screen_grid_text_rows(&term->main, term->rows);
}

static void start(struct terminal *term, bool after_resize, bool in_place)
{
	struct redraw_dedup *redraw = &term->redraw;

	row_text_unlogged(term, &term->main, screen_grid_text_rows(&term->main, term->rows),
			  &redraw->cleared);
	redraw->active = true;
	redraw->after_resize = after_resize;
	redraw->in_place = in_place;
	term->timestamp_ms = 0;
}

/* Whether the program clears at regular intervals anyway, and this clear is due. */
static bool is_due(const struct terminal *term)
{
	int64_t period = term->redraw.period_ms, gap = term->now_ms - term->redraw.clear_ms;

	return period && period <= PERIOD_MAX_MS && llabs(gap - period) <= period / 4;
}

static void note_clear(struct terminal *term, bool redraws)
{
	struct redraw_dedup *redraw = &term->redraw;
	int64_t gap = term->now_ms - redraw->clear_ms;

	if (llabs(gap) < PERIOD_MIN_MS)
		return;
	redraw->period_ms = redraws ? 0 : gap;
	redraw->clear_ms = term->now_ms;
}

bool redraw_dedup_begin(struct terminal *term)
{
	struct redraw_dedup *redraw = &term->redraw;
	bool after_resize = redraw->expected;
	bool redraws = term->modes.flags & MODE_SYNCHRONISED || (after_resize && !is_due(term));

	note_clear(term, redraws);
	if (redraw->active && has_drawn_nothing(term))
		return true;
	redraw_dedup_end(term);
	if (!term->sinks.log || !redraws)
		return false;
	start(term, after_resize, false);
	cut_rows_take(term, &redraw->cleared);
	return true;
}

void redraw_dedup_begin_in_place(struct terminal *term, bool erased)
{
	struct redraw_dedup *redraw = &term->redraw;
	bool redraws = redraw->expected ||
		       (erased && term->after_cup && term->modes.flags & MODE_SYNCHRONISED);

	if (!redraws || redraw->active || !term->sinks.log || term->grid != &term->main)
		return;
	row_text_finish_line(term);
	start(term, redraw->expected, true);
}

bool redraw_dedup_is_waiting(const struct terminal *term)
{
	return term->redraw.active && (term->redraw.unfinished || has_drawn_nothing(term));
}

void redraw_dedup_flush(struct terminal *term)
{
	struct redraw_dedup *redraw = &term->redraw;

	if (term->sinks.log) {
		buffer_add(term->sinks.log, redraw->cleared.data, redraw->cleared.len);
		buffer_add(term->sinks.log, redraw->lines.data, redraw->lines.len);
	}
	buffer_done(&redraw->cleared);
	buffer_done(&redraw->lines);
	redraw->active = redraw->unfinished = false;
	term->timestamp_ms = 0;
}

static void add_drawn_letters(const struct terminal *term, struct buffer *drawn)
{
	auto_buffer struct buffer screen = { 0 };

	row_text_unlogged(term, &term->main, term->rows, &screen);
	add_letters(term->redraw.lines.data, term->redraw.lines.len, drawn);
	add_letters(screen.data, screen.len, drawn);
}

/* Gemini CLI clears in one update, and prints in a later one. */
void redraw_dedup_end_update(struct terminal *term)
{
	struct redraw_dedup *redraw = &term->redraw;
	auto_buffer struct buffer drawn = { 0 };

	if (!redraw->active || has_drawn_nothing(term))
		return;
	if (redraw->after_resize && !redraw->in_place) {
		add_drawn_letters(term, &drawn);
		redraw->unfinished = !was_redrawn(&redraw->cleared, 0, &drawn);
	}
	if (!redraw->unfinished)
		redraw_dedup_end(term);
}

void redraw_dedup_end(struct terminal *term)
{
	struct redraw_dedup *redraw = &term->redraw;
	auto_buffer struct buffer drawn = { 0 };

	redraw->expected = false;
	if (!redraw->active)
		return;
	add_drawn_letters(term, &drawn);

	struct alignment found = align(term, &drawn);
	struct buffer *cleared = &redraw->cleared;
	size_t above = found.above ? letters_end(cleared->data, cleared->len, found.above) : 0;

	if (redraw->in_place ? !has_drawn_nothing(term) : was_redrawn(cleared, above, &drawn))
		cut_lines(cleared, above);
	mark_logged(term, drop_from_lines(term, found.logged));
	redraw_dedup_flush(term);
}
