/*
 * reflow.c - resize the terminal model as xterm.js does: rewrap rows, and load history from the
 * log.
 *
 * The height changes first: shrinking drops rows below the cursor before rows at the top, and
 * growing restores rows from history if the cursor is in the last row. Then the main screen is
 * rewrapped, anchored at the bottom; without history, blank rows below the cursor are used first.
 */
#include "sessions/terminal/reflow.h"

#include <string.h>

#include "core/base/text.h"
#include "sessions/terminal/char_width.h"
#include "sessions/terminal/cut_rows.h"
#include "sessions/terminal/glyph.h"
#include "sessions/terminal/redraw_dedup.h"
#include "sessions/terminal/row_text.h"
#include "sessions/terminal/screen.h"
#include "sessions/terminal/text_log.h"

#define HISTORY_BYTES (256 << 10)

void reflow_done(struct reflow *reflow)
{
	for (int y = 0; y < reflow->count; y++)
		row_done(&reflow->rows[y]);
	free(reflow->rows);
	*reflow = (struct reflow){ 0 };
}

static struct row *reflow_push(struct reflow *reflow)
{
	return array_push(reflow->rows, reflow->count);
}

/* Joins the line that starts at row `y` into `line`, and returns the row after it. */
static int join_line(const struct reflow *reflow, int y, struct row *line, int *cursor_offset)
{
	do {
		const struct row *row = &reflow->rows[y];
		int len = row_line_len(row);

		if (y == reflow->y)
			*cursor_offset = line->used + reflow->x;
		if (row->logged)
			line->logged =
				line->used + MIN(row->logged, len) + (row->logged > row->used);
		line->written_ms = line->written_ms ? line->written_ms : row->written_ms;
		line->wrapped = row->wrapped;
		row_append(line, row, 0, len);
	} while (++y < reflow->count && line->wrapped);
	return y;
}

static void break_line(struct reflow *reflow, const struct row *line, int cols, int cursor_offset)
{
	int from = 0;

	do {
		struct row *row = reflow_push(reflow);
		int to = MIN(from + cols, line->used);

		to -= row_glyph(line, to) == GLYPH_TAIL;
		row_append(row, line, from, to);
		row->wrapped = to < line->used || line->wrapped;
		row->written_ms = line->written_ms;
		row->logged = MIN(MAX(line->logged - from, 0), row->used + (to == line->used));
		if (cursor_offset >= from) {
			/* A wrap is pending only directly after the text. */
			reflow->x = MIN(cursor_offset - from, cols - (cursor_offset != to));
			reflow->y = reflow->count - 1;
		}
		from = to;
	} while (from < line->used);
}

/* Joins the rows of each line and breaks them again at `cols`. */
static void reflow_wrap(struct reflow *reflow, int cols)
{
	auto_reflow struct reflow old = *reflow;

	*reflow = (struct reflow){ 0 };
	for (int y = 0; y < old.count;) {
		struct row line = { 0 };
		int cursor_offset = -1;

		y = join_line(&old, y, &line, &cursor_offset);
		break_line(reflow, &line, cols, cursor_offset);
		row_done(&line);
	}
}

static void add_cell(struct row *row, uint32_t glyph, uint64_t style)
{
	row_extend(row, row->used + 1);
	row->codes[row->used - 1] = glyph;
	row->styles[row->used - 1] = style;
}

static void add_character(struct terminal *term, struct row *row, uint32_t c, uint64_t style)
{
	if (text_is_control(c))
		return;

	enum glyph_joined joined = glyph_join(term, row, row->used, c);

	if (joined == GLYPH_APART)
		add_cell(row, c, style);
	if (joined == GLYPH_APART ? char_width(c) == 2 : joined == GLYPH_WIDENED)
		add_cell(row, GLYPH_TAIL, style);
}

static void decode_line(struct terminal *term, const char *text, size_t len, struct row *row)
{
	uint64_t style = 0;
	uint32_t underline, c;
	struct csi sgr;

	for (size_t at = 0, size; at < len; at += size) {
		size = text_decode(text + at, len - at, &c);
		if (c != ESC) {
			add_character(term, row, c, style);
			continue;
		}
		size = text_log_escape_len(text + at, len - at);
		if (size > 2 && text[at + 1] == '[' &&
		    csi_parse(text + at + 2, text + at + size, &sgr))
			style = style_apply(style, &underline, &sgr);
	}
	row->wrapped = text[len - 1] != '\n';
	row->logged = row->used + !row->wrapped;
}

/* Drops the log's last lines if they are back on the screen because it grew. */
static void drop_shown(struct reflow *reflow, const struct terminal *term)
{
	int head = 0; /* cells of the first line shown, which may have begun above the screen */
	int lines = 0;
	bool open = false;

	for (int y = 0; y < term->rows && term->main.rows[y].logged; y++) {
		const struct row *row = &term->main.rows[y];

		head += lines ? 0 : MIN(row->logged, row->used);
		open = row->logged <= row->used;
		lines += !open;
	}
	for (lines += open; lines && reflow->count; lines--) {
		struct row *last = &reflow->rows[reflow->count - 1];

		if (lines == 1 && last->used > head && head) {
			row_wrap_at(last, last->used - head);
			last->logged = last->used;
		} else {
			row_done(&reflow->rows[--reflow->count]);
		}
	}
}

void reflow_load_history(struct reflow *reflow, struct terminal *term, int count)
{
	auto_buffer struct buffer text = { 0 };

	row_text_read_log(term, HISTORY_BYTES, &text);

	size_t at = text.len;

	for (count += term->rows; count && at; count--) {
		const char *before = memrchr(text.data, '\n', at - 1);

		at = before ? (size_t)(before - text.data) + 1 : 0;
	}
	for (size_t len; at < text.len; at += len) {
		len = text_log_line_len(text.data + at, text.len - at);
		decode_line(term, text.data + at, len, reflow_push(reflow));
	}
	drop_shown(reflow, term);
}

/* Moves a grid's rows to the end of `reflow`, which then tracks the cursor. */
static void move_from_grid(struct reflow *reflow, struct screen_grid *grid, int count,
			   const struct cursor *at)
{
	reflow->x = at->x;
	reflow->y = reflow->count + at->y;
	for (int y = 0; y < count; y++)
		*reflow_push(reflow) = grid->rows[y];
	screen_grid_done(grid, 0);
}

/* Moves the last rows of `reflow` into a grid. */
static void move_to_grid(struct reflow *reflow, struct screen_grid *grid, int count,
			 struct cursor *at)
{
	int first = MAX(reflow->count - count, 0);

	screen_grid_init(grid, count);
	for (int y = first; y < reflow->count; y++)
		grid->rows[y - first] = reflow->rows[y];
	reflow->count = first;
	at->x = reflow->y < first ? 0 : reflow->x;
	at->y = MAX(reflow->y - first, 0);
}

static void change_height(struct reflow *reflow, int change, int retrievable)
{
	for (; change < 0 && reflow->count - 1 > reflow->y; change++)
		row_done(&reflow->rows[--reflow->count]);
	for (; change > retrievable; change--)
		reflow_push(reflow);
}

static void drop_blank_rows(struct reflow *reflow, int keep)
{
	while (reflow->count > MAX(keep, reflow->y + 1) &&
	       !row_trimmed_len(&reflow->rows[reflow->count - 1]))
		row_done(&reflow->rows[--reflow->count]);
}

static void resize_main(struct terminal *term, int cols, int rows, struct cursor *cursor)
{
	auto_reflow struct reflow reflow = { 0 };

	if (term->has_history && !term->redraw.active &&
	    (cols != term->cols || rows > term->rows)) {
		reflow_load_history(&reflow, term, rows);
		reflow_wrap(&reflow, term->cols);
	}

	int above = reflow.count, scrolled = MIN(term->scrolled, above);
	int kept = MAX(MIN(rows, term->rows), cursor->y + 1);

	if (kept < term->rows)
		cut_rows_add(term, term->main.rows + kept, term->rows - kept);
	move_from_grid(&reflow, &term->main, term->rows, cursor);
	change_height(&reflow, rows - term->rows, cursor->y == term->rows - 1 ? scrolled : 0);

	bool all_visible = reflow.count <= rows;

	if (cols != term->cols)
		reflow_wrap(&reflow, cols);
	if (all_visible)
		drop_blank_rows(&reflow, rows);
	move_to_grid(&reflow, &term->main, rows, cursor);
	scrolled = MAX(term->scrolled + reflow.count - above, 0);
	for (int y = 0; y < reflow.count; y++)
		if (!reflow.rows[y].wrapped || reflow.rows[y].logged < reflow.rows[y].used)
			row_text_log(term, &reflow.rows[y]);
	term->scrolled = MIN(scrolled, TERMINAL_ROWS_MAX);
}

/* Clipped cells reappear on a wider screen, unless the program has written meanwhile. */
static void clip_row(struct row *row, int cols, bool was_clipped)
{
	if (!was_clipped)
		row->full_used = row->used;
	row->used = row->full_used;
	row->used = MIN(row->used, cols - (row_glyph(row, cols) == GLYPH_TAIL));
}

static void resize_alternate(struct terminal *term, int cols, int rows)
{
	auto_reflow struct reflow reflow = { 0 };

	move_from_grid(&reflow, &term->alternate, term->rows, &term->cursor);
	change_height(&reflow, rows - term->rows, 0);
	for (int y = 0; y < reflow.count; y++) {
		clip_row(&reflow.rows[y], cols, term->alternate_clipped);
		reflow.rows[y].wrapped &= cols == term->cols;
	}
	term->alternate_clipped = true;
	move_to_grid(&reflow, &term->alternate, rows, &term->cursor);
	term->cursor.x = MIN(term->cursor.x, cols - 1);
}

/* A saved cursor moves as far as the cursor did, and with it if they were in one place. */
static void move_saved(struct cursor *saved, const struct cursor *from, const struct cursor *to,
		       int cols)
{
	saved->x = saved->x == from->x && saved->y == from->y ? to->x : MIN(saved->x, cols - 1);
	saved->y = MAX(saved->y + to->y - from->y, 0);
}

void terminal_resize(struct terminal *term, int cols, int rows)
{
	cols = MAX(2, MIN(cols, TERMINAL_COLS_MAX));
	rows = MAX(1, MIN(rows, TERMINAL_ROWS_MAX));
	if (cols == term->cols && rows == term->rows)
		return;
	if (!terminal_is_redrawing(term))
		redraw_dedup_end(term);

	struct cursor *cursor = term->modes.alternate ? &term->main_cursor : &term->cursor;
	struct cursor before = *cursor;

	resize_main(term, cols, rows, cursor);
	term->cut.cursor_y = cursor->y;
	move_saved(&term->main.saved, &before, cursor, cols);
	if (term->modes.alternate)
		resize_alternate(term, cols, rows);
	term->top = 0;
	term->bottom = rows - 1;
	term->redraw.expected = term->cols != 0;
	term->cols = cols;
	term->rows = rows;
}
