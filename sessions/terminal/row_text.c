/* row_text.c - convert screen rows to text for the log. All scrolling output takes this path. */
#include "sessions/terminal/row_text.h"

#include <ctype.h>

#include "sessions/terminal/glyph.h"
#include "sessions/terminal/redraw_dedup.h"
#include "sessions/terminal/screen.h"
#include "sessions/terminal/text_log.h"

/* Copies a block of cells, and returns 0 if all are unstyled ASCII. The loops vectorise. */
static inline uint64_t copy_block(char *restrict out, const uint32_t *restrict codes,
				  const uint64_t *restrict styles)
{
	uint64_t style_bits = 0;
	uint32_t code_bits = 0;

#pragma GCC unroll 16
	for (int i = 0; i < ROW_BLOCK; i++)
		style_bits |= styles[i];
	for (int i = 0; i < ROW_BLOCK; i++) {
		code_bits |= codes[i] | (codes[i] - 1);
		out[i] = (char)codes[i];
	}
	return style_bits | code_bits >> 7;
}

/* Copies leading blocks of unstyled ASCII, and returns the number of cells copied. */
static inline int copy_plain(char *out, const struct row *row, int from, int len)
{
	for (int done = 0; len >= ROW_BLOCK && !row->styles[from]; done += ROW_BLOCK) {
		int x = MIN(done, len - ROW_BLOCK); /* the last block overlaps */

		if (copy_block(out + x, row->codes + from + x, row->styles + from + x))
			return done;
		if (x + ROW_BLOCK == len)
			return len;
	}
	return 0;
}

void row_text_format(const struct terminal *term, const struct row *row, int from, int to,
		     bool colour, struct buffer *out)
{
	const uint32_t *codes = row->codes;
	const uint64_t *styles = row->styles;
	size_t max_bytes = (size_t)MAX(to - from + 1, 1) * (STYLE_TEXT_MAX + TERMINAL_CLUSTER_MAX);
	char *start = buffer_reserve(out, max_bytes), *at = start;
	uint64_t style = 0;

	at += copy_plain(at, row, from, to - from);
	for (int x = from + (int)(at - start); x < to; x++) {
		if (styles[x] != style && colour) {
			at = style_format(at, style, styles[x]);
			style = styles[x];
		}
		if (codes[x] - 1 < 0x7f)
			*at++ = (char)codes[x];
		else
			at = glyph_text(term, codes[x] & GLYPH_MASK, at);
	}
	if (style)
		at = style_format(at, style, 0);
	buffer_commit(out, at - start);
}

/* Keeps trailing spaces with a visible style, because history is repainted from the log. */
static int visible_len(const struct row *row)
{
	int len = row_written_len(row);

	while (len && row_glyph(row, len - 1) <= ' ' &&
	       !(row->styles[len - 1] & (STYLE_BG | STYLE_REVERSE | STYLE_UNDERLINE)))
		len--;
	return len;
}

static void add_row(const struct terminal *term, const struct row *row, bool ends,
		    int64_t *timestamp_ms, struct buffer *out)
{
	if (row->logged > row->used)
		return;
	if (row->written_ms && (row->written_ms != *timestamp_ms || !out->len)) {
		text_log_timestamp(out, row->written_ms);
		*timestamp_ms = row->written_ms;
	}
	row_text_format(term, row, row->logged, ends ? visible_len(row) : row->used, true, out);
	if (ends)
		buffer_add_byte(out, '\n');
}

void row_text_unlogged(const struct terminal *term, const struct screen_grid *grid, int count,
		       struct buffer *out)
{
	int64_t timestamp_ms = 0;

	for (int y = 0; y < count; y++)
		add_row(term, &grid->rows[y], !grid->rows[y].wrapped || y == count - 1,
			&timestamp_ms, out);
}

void row_text_log(struct terminal *term, const struct row *row)
{
	term->scrolled = MIN(term->scrolled + 1, TERMINAL_ROWS_MAX);
	term->has_history = true;
	if (!term->sinks.log || row->logged > row->used)
		return;
	term->log_mid_line = row->wrapped;
	add_row(term, row, !row->wrapped, &term->timestamp_ms,
		term->redraw.active ? &term->redraw.lines : term->sinks.log);
	if (term->redraw.lines.len > REDRAW_DEDUP_BYTES_MAX)
		redraw_dedup_flush(term);
}

void row_text_finish_line(struct terminal *term)
{
	for (int y = 0; term->log_mid_line && term->sinks.log && y < term->rows; y++) {
		struct row *row = &term->main.rows[y];

		row->wrapped &= y < term->rows - 1;
		row_text_log(term, row);
		row->logged = row->used + 1;
	}
}

void row_text_read_log(const struct terminal *term, size_t len, struct buffer *out)
{
	const struct buffer *log = term->sinks.log;
	size_t pending = log ? MIN(log->len, len) : 0;

	if (term->sinks.read_log && pending < len)
		term->sinks.read_log(term->sinks.owner, len - pending, out);
	if (pending)
		buffer_add(out, log->data + log->len - pending, pending);
	if (out->len >= len)
		buffer_consume(out, text_log_line_len(out->data, out->len));
}

bool row_text_is_letter(uint32_t c)
{
	return c < 0x80 ? isalnum((int)c) : c < 0x2000 || c >= 0x2c00;
}

void row_text_screen(const struct terminal *term, struct buffer *out)
{
	for (const struct row *row = term->grid->rows; row < term->grid->rows + term->rows; row++) {
		row_text_format(term, row, 0, row_line_len(row), false, out);
		if (!row->wrapped)
			buffer_add_byte(out, '\n');
	}
}

void terminal_text(const struct terminal *term, bool colour, struct buffer *out)
{
	for (int y = 0, count = screen_grid_text_rows(term->grid, term->rows); y < count; y++) {
		const struct row *row = &term->grid->rows[y];

		row_text_format(term, row, 0, row_trimmed_len(row), colour, out);
		buffer_add_byte(out, '\n');
	}
}

void terminal_unlogged(const struct terminal *term, struct buffer *out)
{
	row_text_unlogged(term, &term->main, screen_grid_text_rows(&term->main, term->rows), out);
	buffer_add(out, term->cut.text.data, term->cut.text.len);
	if (term->grid != &term->main)
		row_text_unlogged(term, term->grid, screen_grid_text_rows(term->grid, term->rows),
				  out);
}

void terminal_finished_lines(const struct terminal *term, struct buffer *out)
{
	int count = term->grid == &term->main ? term->cursor.y : term->main_cursor.y;

	while (count && term->main.rows[count - 1].wrapped)
		count--;
	row_text_unlogged(term, &term->main, count, out);
}
