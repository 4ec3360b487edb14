/*
 * screen.c - cursor movement, scrolling, erasing and resets in the terminal model.
 *
 * Where terminals disagree this follows xterm; docs/terminal.md lists the exceptions. After a write
 * to the last column the cursor stays in it, with a wrap pending, which any move cancels.
 */
#include "sessions/terminal/screen.h"

#include <string.h>

#include "sessions/terminal/cut_rows.h"
#include "sessions/terminal/glyph.h"
#include "sessions/terminal/redraw_dedup.h"
#include "sessions/terminal/row_text.h"

void screen_grid_init(struct screen_grid *grid, int rows)
{
	grid->rows = grid->store = xcalloc((size_t)rows * 2, sizeof(*grid->store));
}

void screen_grid_done(struct screen_grid *grid, int rows)
{
	for (int y = 0; grid->store && y < rows; y++)
		row_done(&grid->rows[y]);
	free(grid->store);
	grid->rows = grid->store = NULL;
}

int screen_grid_text_rows(const struct screen_grid *grid, int rows)
{
	while (rows && !row_trimmed_len(&grid->rows[rows - 1]))
		rows--;
	return rows;
}

static int clamp(int value, int min, int max)
{
	return MAX(min, MIN(value, max));
}

void screen_move(struct terminal *term, int x, int y)
{
	term->cursor.x = clamp(x, 0, term->cols - 1);
	term->cursor.y = clamp(y, 0, term->rows - 1);
}

void screen_move_origin(struct terminal *term, int x, int y)
{
	screen_move(term, x,
		    term->modes.flags & MODE_ORIGIN ? MIN(y + term->top, term->bottom) : y);
}

void screen_move_rows(struct terminal *term, int count)
{
	int y = term->cursor.y;

	screen_move(term, term->cursor.x,
		    clamp(y + count, y >= term->top ? term->top : 0,
			  y <= term->bottom ? term->bottom : term->rows - 1));
}

/* The row at whose end a move past the left edge continues, or -1. */
static int reverse_wrap_row(const struct terminal *term)
{
	int y = term->cursor.y;

	if (terminal_mode(term, 1045))
		return y == term->top ? term->bottom : y - 1;
	return y > 0 && y != term->top && term->grid->rows[y - 1].wrapped ? y - 1 : -1;
}

void screen_move_left(struct terminal *term, int count)
{
	bool wraps = !(term->modes.flags & MODE_NO_WRAP) &&
		     (terminal_mode(term, 45) || terminal_mode(term, 1045));
	int x = (wraps ? term->cursor.x : cursor_col(term)) - count;

	for (int y; wraps && x < 0 && (y = reverse_wrap_row(term)) >= 0; x += term->cols)
		term->cursor.y = y;
	screen_move(term, x, term->cursor.y);
}

static bool is_tab_stop(const struct terminal *term, int x)
{
	return term->tabs ? term->tabs[x] : x % TAB_WIDTH == 0;
}

void screen_tab(struct terminal *term, int count)
{
	int *x = &term->cursor.x;

	while (count > 0 && *x < term->cols - 1)
		count -= is_tab_stop(term, ++*x);
	if (count < 0)
		*x = cursor_col(term);
	while (count < 0 && *x > 0)
		count += is_tab_stop(term, --*x);
}

void screen_set_tab(struct terminal *term, int x, bool on)
{
	if (!term->tabs) {
		term->tabs = xcalloc(TERMINAL_COLS_MAX, sizeof(*term->tabs));
		for (int stop = TAB_WIDTH; stop < TERMINAL_COLS_MAX; stop += TAB_WIDTH)
			term->tabs[stop] = true;
	}
	if (x < 0)
		memset(term->tabs, on, TERMINAL_COLS_MAX);
	else
		term->tabs[x] = on;
}

static void blank_row(const struct terminal *term, struct row *row, uint64_t blank)
{
	row_clear(row);
	if (blank)
		row_erase(row, 0, term->cols, blank);
}

static void end_line_above(struct terminal *term, int y)
{
	if (y > 0)
		term->grid->rows[y - 1].wrapped = false;
}

static void rotate_up(struct terminal *term, int top, uint64_t blank)
{
	struct screen_grid *grid = term->grid;
	struct row spare = grid->rows[top];

	if (top > 0 || term->bottom < term->rows - 1)
		memmove(grid->rows + top, grid->rows + top + 1,
			(term->bottom - top) * sizeof(spare));
	else if (++grid->rows > grid->store + term->rows)
		grid->rows = memmove(grid->store, grid->rows, term->bottom * sizeof(spare));
	grid->rows[term->bottom] = spare;
	blank_row(term, &grid->rows[term->bottom], blank);
}

static void rotate_down(struct terminal *term, int top, uint64_t blank)
{
	struct row *rows = term->grid->rows, spare = rows[term->bottom];

	memmove(rows + top + 1, rows + top, (term->bottom - top) * sizeof(spare));
	rows[top] = spare;
	blank_row(term, &rows[top], blank);
}

static void scroll_up(struct terminal *term, uint64_t blank)
{
	if (term->top == 0 && term->grid == &term->main)
		row_text_log(term, &term->main.rows[0]);
	rotate_up(term, term->top, blank);
}

void screen_index(struct terminal *term)
{
	if (term->cut.text.len)
		cut_rows_settle(term);
	term->redraw.expected = false;
	term->cursor.x = cursor_col(term);
	if (term->cursor.y == term->bottom)
		scroll_up(term, blank_style(term));
	else if (term->cursor.y < term->rows - 1)
		term->cursor.y++;
}

/* Moves the rows from `top` to the region's bottom down, or up if `count` is negative. */
static void shift_rows(struct terminal *term, int top, int count)
{
	end_line_above(term, top);
	for (int left = MIN(abs(count), term->bottom - top + 1); left > 0; left--)
		(count < 0 ? rotate_up : rotate_down)(term, top, blank_style(term));
}

void screen_reverse_index(struct terminal *term)
{
	term->cursor.x = cursor_col(term);
	if (term->cursor.y == term->top)
		shift_rows(term, term->top, 1);
	else if (term->cursor.y > 0)
		term->cursor.y--;
}

static bool is_in_region(const struct terminal *term)
{
	return term->cursor.y >= term->top && term->cursor.y <= term->bottom;
}

void screen_insert_rows(struct terminal *term, int count)
{
	if (!is_in_region(term))
		return;
	shift_rows(term, term->cursor.y, count);
	term->cursor.x = 0;
}

void screen_insert_cols(struct terminal *term, int x, int count)
{
	for (int y = term->top; is_in_region(term) && y <= term->bottom; y++) {
		struct row *row = &term->grid->rows[y];

		(count > 0 ? row_insert : row_delete)(row, x, abs(count), term->cols,
						      blank_style(term));
		row->wrapped = false;
	}
}

void screen_scroll(struct terminal *term, int count)
{
	if (count < 0)
		shift_rows(term, term->top, -count);
	for (int left = MIN(count, term->bottom - term->top + 1); left > 0; left--)
		scroll_up(term, blank_style(term));
}

void screen_set_region(struct terminal *term, int top, int bottom)
{
	bottom = MIN(bottom, term->rows - 1);
	if (top >= bottom)
		return;
	term->top = top;
	term->bottom = bottom;
	screen_move_origin(term, 0, 0);
}

static void erase_unprotected(struct terminal *term, struct row *row, int from, int to)
{
	for (int x = from; x < to; x++)
		if (x >= row->used || !glyph_extra(term, row->codes[x]).protected)
			row_erase(row, x, x + 1, blank_style(term));
}

static void erase_rows(struct terminal *term, int from, int to, bool selective)
{
	if (from < to)
		end_line_above(term, from);
	for (struct row *row = term->grid->rows + from; row < term->grid->rows + to; row++) {
		if (selective)
			erase_unprotected(term, row, 0, term->cols);
		else
			blank_row(term, row, blank_style(term));
		row->wrapped = false;
	}
}

/* Clears the screen, first logging the main screen's content. */
static void clear(struct terminal *term)
{
	if (term->grid == &term->main) {
		int count = screen_grid_text_rows(term->grid, term->rows);

		if (count)
			term->grid->rows[count - 1].wrapped = false;
		row_text_finish_line(term);
		if (!redraw_dedup_begin(term)) {
			for (int y = 0; y < count; y++)
				row_text_log(term, &term->grid->rows[y]);
			cut_rows_take(term, term->sinks.log);
		}
		term->scrolled = 0;
	}
	erase_rows(term, 0, term->rows, false);
}

static bool has_protected_cells(const struct terminal *term)
{
	for (const struct row *row = term->grid->rows; row < term->grid->rows + term->rows; row++)
		for (int x = 0; x < row->used; x++)
			if (glyph_extra(term, row->codes[x]).protected)
				return true;
	return false;
}

void screen_erase(struct terminal *term, int how, bool selective)
{
	/* Erasing after a relative move to the top is a redraw of the last lines, not a clear. */
	bool from_home = term->after_cup && term->cursor.x == 0 && term->cursor.y == 0;

	if (how == 2 || (how == 0 && from_home)) {
		term->cursor.x = cursor_col(term);
		if (selective && has_protected_cells(term))
			erase_rows(term, 0, term->rows, true);
		else
			clear(term);
	} else if (how == 0) {
		cut_rows_note_erase(term, true);
		screen_erase_line(term, 0, selective);
		erase_rows(term, term->cursor.y + 1, term->rows, selective);
	} else if (how == 1) {
		erase_rows(term, 0, term->cursor.y, selective);
		screen_erase_line(term, 1, selective);
	} else if (how == 3) {
		term->scrolled = 0;
		term->has_history = false;
	}
}

/* With a wrap pending, EL 0 spares the last column, as in xterm.js: grep and gcc send it there. */
void screen_erase_line(struct terminal *term, int how, bool selective)
{
	struct row *row = cursor_row(term);
	int from = how == 0 ? term->cursor.x : 0;
	int to = how == 1 ? cursor_col(term) + 1 : term->cols;

	if (how > 2 || from == to)
		return;
	cut_rows_note_erase(term, false);
	term->cursor.x = cursor_col(term);
	if (from == 0 && to == term->cols) {
		if (term->cursor.y == 0)
			redraw_dedup_begin_in_place(term, true);
		erase_rows(term, term->cursor.y, term->cursor.y + 1, selective);
		return;
	}
	row->wrapped &= to < term->cols;
	if (selective)
		erase_unprotected(term, row, from, to);
	else
		row_erase(row, from, to, blank_style(term));
}

void screen_clear_page(struct terminal *term)
{
	term->top = 0;
	term->bottom = term->rows - 1;
	screen_move(term, 0, 0);
	clear(term);
}

void screen_show_alignment(struct terminal *term)
{
	term->modes.flags &= ~MODE_ORIGIN;
	screen_clear_page(term);
	for (struct row *row = term->grid->rows; row < term->grid->rows + term->rows; row++) {
		row_clear(row);
		row_extend(row, term->cols);
		for (int x = 0; x < term->cols; x++)
			row->codes[x] = 'E';
		row->written_ms = term->now_ms;
	}
}

void screen_save_cursor(struct terminal *term)
{
	term->grid->saved = term->cursor;
	term->grid->saved.origin = term->modes.flags & MODE_ORIGIN;
}

/* A wrap that was pending stays so. */
static void set_cursor(struct terminal *term, const struct cursor *cursor)
{
	term->cursor = *cursor;
	if (cursor->x != term->cols)
		term->cursor.x = cursor_col(term);
	term->cursor.y = MIN(cursor->y, cursor->origin ? term->bottom : term->rows - 1);
	term->cursor.origin = false;
	glyph_update_extra(term);
}

void screen_restore_cursor(struct terminal *term)
{
	set_cursor(term, &term->grid->saved);
	modes_set(&term->modes, '?', 6, term->grid->saved.origin);
}

static void enter_alternate(struct terminal *term, int mode)
{
	if (mode == 1049)
		screen_save_cursor(term);
	if (!term->modes.alternate) {
		term->main_cursor = term->cursor;
		screen_grid_init(&term->alternate, term->rows);
		term->grid = &term->alternate;
		term->modes.alternate = mode;
	}
	if (mode == 1049)
		screen_erase(term, 2, false);
}

static void leave_alternate(struct terminal *term, int mode)
{
	if (term->modes.alternate) {
		screen_grid_done(&term->alternate, term->rows);
		term->modes.keys[1] = (struct key_stack){ 0 };
		term->grid = &term->main;
		term->modes.alternate = 0;
	}
	if (mode == 1049)
		screen_restore_cursor(term);
}

void screen_use_alternate(struct terminal *term, int mode, bool on)
{
	(on ? enter_alternate : leave_alternate)(term, mode);
}

void screen_soft_reset(struct terminal *term)
{
	term->modes.flags &= ~(MODE_ORIGIN | MODE_NO_WRAP | MODE_INSERT | MODE_HIDDEN_CURSOR);
	modes_set(&term->modes, '?', 1, false);
	modes_set(&term->modes, '?', 45, false);
	modes_set(&term->modes, '?', 1045, false);
	term->modes.keypad = false;
	term->top = 0;
	term->bottom = term->rows - 1;
	term->grid->saved = (struct cursor){ 0 };
	set_cursor(term, &(struct cursor){ .x = term->cursor.x, .y = term->cursor.y });
}

void screen_reset(struct terminal *term)
{
	screen_use_alternate(term, 1049, false);
	redraw_dedup_end(term);
	string_set(&term->link, NULL);
	free(take_ptr(&term->tabs));
	term->modes = (struct modes){ 0 };
	term->alternate.saved = (struct cursor){ 0 };
	screen_soft_reset(term);
	screen_clear_page(term);
}
