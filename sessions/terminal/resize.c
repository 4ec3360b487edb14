/*
 * resize.c - give the screen a new size, as tmux does.
 *
 * The height changes first: rows below the cursor go before rows at the top do, and growth brings
 * back what scrolled away. Then the main screen's lines are wrapped anew, keeping the bottom row.
 */
#include "sessions/terminal/lines.h"
#include "sessions/terminal/reprint.h"
#include "sessions/terminal/roll.h"
#include "sessions/terminal/screen.h"

/* Moves a plane's rows to the end of `roll`, whose place becomes the cursor. */
static void take_rows(struct roll *roll, struct plane *plane, int count, const struct cursor *at)
{
	roll->x = at->x;
	roll->y = roll->count + at->y;
	for (int y = 0; y < count; y++)
		*roll_push(roll) = plane->rows[y];
	plane_done(plane, 0);
}

/* Moves the last rows of `roll` into a plane. */
static void give_rows(struct roll *roll, struct plane *plane, int count, struct cursor *at)
{
	int first = MAX(roll->count - count, 0);

	plane_init(plane, count);
	for (int y = first; y < roll->count; y++)
		plane->rows[y - first] = roll->rows[y];
	roll->count = first;
	at->x = roll->y < first ? 0 : roll->x;
	at->y = MAX(roll->y - first, 0);
}

static void change_height(struct roll *roll, int change, int retrievable)
{
	for (; change < 0 && roll->count - 1 > roll->y; change++)
		row_done(&roll->rows[--roll->count]);
	for (; change > retrievable; change--)
		roll_push(roll);
}

static void resize_main(struct terminal *term, int cols, int rows, struct cursor *cursor)
{
	auto_roll struct roll roll = { 0 };

	if (term->has_history && (cols != term->cols || rows > term->rows)) {
		roll_recall(&roll, term, rows);
		roll_wrap(&roll, term->cols);
	}

	int above = roll.count, scrolled = MIN(term->scrolled, above);

	take_rows(&roll, &term->main, term->rows, cursor);
	change_height(&roll, rows - term->rows, scrolled);
	if (cols != term->cols)
		roll_wrap(&roll, cols);
	give_rows(&roll, &term->main, rows, cursor);
	scrolled = MAX(term->scrolled + roll.count - above, 0);
	for (int y = 0; y < roll.count; y++)
		if (!roll.rows[y].wrapped || roll.rows[y].logged < roll.rows[y].used)
			lines_log(term, &roll.rows[y]);
	term->scrolled = MIN(scrolled, TERMINAL_ROWS_MAX);
}

/* Cells that no longer fit come back on a wider screen, unless the program writes meanwhile. */
static void cut_row(struct row *row, int cols, bool was_cut)
{
	if (!was_cut)
		row->uncut = row->used;
	row->used = row->uncut;
	row->used = MIN(row->used, cols - (row_glyph(row, cols) == GLYPH_TAIL));
}

static void resize_alternate(struct terminal *term, int cols, int rows)
{
	auto_roll struct roll roll = { 0 };

	take_rows(&roll, &term->alternate, term->rows, &term->cursor);
	change_height(&roll, rows - term->rows, 0);
	for (int y = 0; y < roll.count; y++) {
		cut_row(&roll.rows[y], cols, term->cut);
		roll.rows[y].wrapped &= cols == term->cols;
	}
	term->cut = true;
	give_rows(&roll, &term->alternate, rows, &term->cursor);
	term->cursor.x = MIN(term->cursor.x, cols - 1);
}

void terminal_resize(struct terminal *term, int cols, int rows)
{
	cols = MAX(2, MIN(cols, TERMINAL_COLS_MAX));
	rows = MAX(1, MIN(rows, TERMINAL_ROWS_MAX));
	if (cols == term->cols && rows == term->rows)
		return;
	reprint_end(term);
	resize_main(term, cols, rows, term->modes.alternate ? &term->outside : &term->cursor);
	if (term->modes.alternate)
		resize_alternate(term, cols, rows);
	if (cols != term->cols)
		free(take_ptr(&term->tabs));
	if (rows != term->rows) {
		term->top = 0;
		term->bottom = rows - 1;
	}
	term->reprint.expected = term->cols != 0;
	term->cols = cols;
	term->rows = rows;
}
