/*
 * paint.c - generate the escape sequences that reproduce the model on a real terminal.
 *
 * Soft-wrapped lines are painted so that they wrap again, and so copy and reflow as one line.
 * Terminals disagree about the width of emoji sequences, so none is left to move the cursor.
 */
#include "sessions/terminal/paint.h"

#include <string.h>

#include "sessions/terminal/glyph.h"
#include "sessions/terminal/reflow.h"
#include "sessions/terminal/screen.h"

/* Modes that would disturb the painting, and so are set after it. */
#define LATE_FLAGS (MODE_ORIGIN | MODE_NO_WRAP | MODE_INSERT | MODE_NEWLINE)
#define LATE_DIRTY                                                                                 \
	(DIRTY_SGR | DIRTY_LINK | DIRTY_CHARSET | DIRTY_REGION | DIRTY_TABS | DIRTY_PROTECTION)

struct painter {
	const struct terminal *term;
	struct paint_target *target;
	struct buffer *out;
	/* The target terminal's current state. */
	uint64_t style;
	uint32_t underline;
	const char *link;
	bool drawing, protected;
};

static void set_style(struct painter *painter, uint64_t style, uint32_t underline, const char *link)
{
	char *start = buffer_reserve(painter->out, (size_t)3 * STYLE_TEXT_MAX), *at = start;

	if (painter->underline && (style != painter->style || !underline)) {
		at = stpcpy(at, "\033[0m");
		painter->style = painter->underline = 0;
	}
	if (style != painter->style)
		at = style_format(at, painter->style, style);
	if (underline != painter->underline)
		at = style_format_underline(at, underline);
	buffer_commit(painter->out, at - start);
	if (link != painter->link && strcmp(link, painter->link) != 0)
		buffer_printf(painter->out, "\033]8;%s\033\\", *link ? link : ";");
	painter->style = style;
	painter->underline = underline;
	painter->link = link;
}

static void set_drawing(struct painter *painter, bool drawing)
{
	if (drawing != painter->drawing)
		buffer_add_text(painter->out, drawing ? "\033(0" : "\033(B");
	painter->drawing = drawing;
}

static void set_protection(struct painter *painter, bool protected)
{
	if (protected != painter->protected)
		buffer_printf(painter->out, "\033[%d\"q", protected);
	painter->protected = protected;
}

static void reset_style(struct painter *painter)
{
	set_style(painter, 0, 0, "");
	set_drawing(painter, false);
	set_protection(painter, false);
}

static void set_cell_style(struct painter *painter, const struct row *row, int x)
{
	struct glyph_extra extra = glyph_extra(painter->term, row->codes[x]);

	set_style(painter, row->styles[x], extra.underline, extra.link);
	set_drawing(painter, row_glyph(row, x) >= GLYPH_DRAWING);
	set_protection(painter, extra.protected);
}

static void paint_cell(struct painter *painter, const struct row *row, int x)
{
	uint32_t glyph = row_glyph(row, x);
	char text[TERMINAL_CLUSTER_MAX];

	if (glyph == GLYPH_TAIL)
		return;
	set_cell_style(painter, row, x);
	glyph -= painter->drawing ? GLYPH_DRAWING : 0;
	buffer_add(painter->out, text, glyph_text(painter->term, glyph, text) - text);
}

/* How much wider the cell is in a terminal that does not know emoji sequences. May be negative. */
static int surplus_width(const struct painter *painter, const struct row *row, int x)
{
	uint32_t glyph = row_glyph(row, x);

	if (glyph < GLYPH_CLUSTER || glyph >= GLYPH_DRAWING)
		return 0;
	return glyph_summed_width(painter->term, glyph) -
	       (row_glyph(row, x + 1) == GLYPH_TAIL ? 2 : 1);
}

/* Keeps a cell to its columns, whatever width the terminal gives it. */
static void paint_confined(struct painter *painter, const struct row *row, int x, int surplus)
{
	int cols = painter->target->cols, end = x + (row_glyph(row, x + 1) == GLYPH_TAIL ? 2 : 1);
	bool may_wrap = end + MAX(surplus, 1) > cols;

	set_cell_style(painter, row, x);
	if (surplus < 0)
		buffer_printf(painter->out, "  \033[%dG", x + 1);
	buffer_add_text(painter->out, may_wrap ? "\033[?7l" : "");
	paint_cell(painter, row, x);
	buffer_add_text(painter->out, may_wrap ? "\033[?7h" : "");
	if (end == cols)
		return;
	buffer_printf(painter->out, "\033[%dG", end + 1);
	if (surplus > 0) {
		reset_style(painter);
		buffer_printf(painter->out, "\033[%dX", surplus);
	}
}

/* Returns whether the terminal is sure to wrap after the last cell, if that ends the row. */
static bool paint_cells(struct painter *painter, const struct row *row, int from, int to)
{
	int surplus = 0;

	for (int x = from; x < to; x++) {
		if (row_glyph(row, x) == GLYPH_TAIL)
			continue;
		surplus = surplus_width(painter, row, x);
		if (surplus)
			paint_confined(painter, row, x, surplus);
		else
			paint_cell(painter, row, x);
	}
	return !surplus;
}

/* Cells that were erased in a colour are erased again, so that they do not become spaces. */
static void paint_blanks(struct painter *painter, const struct row *row, int from, int to)
{
	for (int end; from < to; from = end) {
		for (end = from; end < to && row->styles[end] == row->styles[from];)
			end++;
		if (!row->styles[from])
			continue;
		set_style(painter, row->styles[from], 0, "");
		buffer_printf(painter->out, "\033[%dG\033[%dX", from + 1, end - from);
	}
}

/* Returns whether the terminal will auto-wrap when `next` is painted. */
static bool paint_row(struct painter *painter, const struct row *row, const struct row *next)
{
	int cols = painter->target->cols, len = MIN(row_written_len(row), cols);

	len -= row_glyph(row, len) == GLYPH_TAIL;

	bool can_wrap = paint_cells(painter, row, 0, len);

	paint_blanks(painter, row, len, MIN(row->used, cols));
	reset_style(painter);
	if (!next || !row->wrapped || !can_wrap || len != row->used || !row_written_len(next))
		return false;
	/* A new row takes the colour of the character that wraps into it, so a blank does that. */
	if (len == cols)
		buffer_add_text(painter->out, " \r\033[X");
	else if (len == cols - 1 && row_glyph(next, 1) == GLYPH_TAIL)
		buffer_add_text(painter->out, "\u3000\r\033[2X");
	else
		return false;
	return true;
}

/* The first row to paint. It is above 0 when a short target would lose the cursor's row. */
static int first_row(const struct painter *painter, const struct cursor *cursor)
{
	return MAX(cursor->y + 1 - painter->target->rows, 0);
}

static void paint_rows(struct painter *painter, const struct screen_grid *grid,
		       const struct cursor *cursor)
{
	int first = first_row(painter, cursor), end = first + painter->target->rows;

	for (int y = first; y < end; y++) {
		const struct row *row = y < painter->term->rows ? &grid->rows[y] : NULL;
		bool last = y + 1 >= MIN(end, painter->term->rows);

		if (!(row && paint_row(painter, row, last ? NULL : row + 1)) && y + 1 < end)
			buffer_add_text(painter->out, "\r\n");
	}
}

static void paint_history(struct painter *painter, struct terminal *term)
{
	auto_reflow struct reflow reflow = { 0 };

	reflow_load_history(&reflow, term, PAINT_HISTORY_LINES);
	for (int y = 0; y < reflow.count; y++) {
		const struct row *row = &reflow.rows[y];
		int len = MIN(row->used, MAX(row_trimmed_len(row), painter->target->cols));

		for (int x = 0; x < len; x++)
			paint_cell(painter, row, x);
		reset_style(painter);
		buffer_add_text(painter->out, "\r\n");
	}
}

/* Avoids ED 2, on which some terminals copy the screen to their scrollback. */
static void erase_screen(struct painter *painter)
{
	if (painter->target->rows > 1)
		buffer_add_text(painter->out, "\033[2H\033[J");
	buffer_add_text(painter->out, "\033[H\033[2K");
}

static void move_to(struct painter *painter, int x, int y)
{
	buffer_printf(painter->out, "\033[%d;%dH", MAX(y, 0) + 1, x + 1);
}

/* Moves to a cursor's place in `grid` and takes its style. `y` is its row in the target. */
static void paint_position(struct painter *painter, const struct screen_grid *grid,
			   const struct cursor *cursor, int y, bool may_write)
{
	const struct row *row = &grid->rows[MIN(cursor->y, painter->term->rows - 1)];
	int x = cursor->x;

	/* Only writing the last cell leaves a wrap pending. */
	if (may_write && x == painter->target->cols && row->used == x) {
		x -= row_glyph(row, x - 1) == GLYPH_TAIL ? 2 : 1;
		move_to(painter, x, y);
		paint_cells(painter, row, x, row->used);
	} else if (may_write && x == painter->target->cols && row->used < x) {
		move_to(painter, x - 1, y);
		reset_style(painter);
		buffer_add_byte(painter->out, ' ');
	} else {
		move_to(painter, x, y);
	}
	set_style(painter, cursor->style, cursor->underline, "");
	set_drawing(painter, cursor->drawing[0]);
	set_protection(painter, cursor->protected);
}

static void paint_saved(struct painter *painter, const struct screen_grid *grid,
			const struct cursor *saved)
{
	paint_position(painter, grid, saved, saved->y,
		       painter->target->rows >= painter->term->rows &&
			       saved->y < painter->term->rows);
}

static void paint_saved_cursor(struct painter *painter, const struct screen_grid *grid)
{
	if (grid->saved.x || grid->saved.y || grid->saved.style) {
		paint_saved(painter, grid, &grid->saved);
		buffer_add_text(painter->out, "\0337");
	}
	reset_style(painter);
}

static void paint_cursor(struct painter *painter, int top, int bottom)
{
	const struct terminal *term = painter->term;
	const struct cursor *cursor = &term->cursor;

	paint_position(painter, term->grid, cursor, cursor->y - first_row(painter, cursor) - top,
		       cursor->y >= top && cursor->y <= bottom);
	set_style(painter, cursor->style, cursor->underline, term->link ? term->link : "");
	if (cursor->drawing[1])
		buffer_add_text(painter->out, "\033)0");
	if (cursor->shifted)
		buffer_add_text(painter->out, "\016");
}

static void paint_layout(struct painter *painter, const struct modes *modes)
{
	const struct terminal *term = painter->term;

	if (term->tabs)
		buffer_add_text(painter->out, "\033[3g");
	for (int x = 0; term->tabs && x < MIN(term->cols, painter->target->cols); x++)
		if (term->tabs[x])
			buffer_printf(painter->out, "\033[%dG\033H", x + 1);
	if (modes->dirty & DIRTY_REGION)
		buffer_printf(painter->out, "\033[%d;%dr", term->top + 1, term->bottom + 1);
}

static void paint_palette_and_title(struct painter *painter)
{
	const struct terminal *term = painter->term;

	for (int i = 0; term->palette && i < PALETTE_SIZE; i++)
		if (term->palette[i])
			buffer_printf(painter->out, "\033]4;%d;%s\033\\", i, term->palette[i]);
	if (!term->title)
		return;
	if (!painter->target->title_pushed)
		buffer_add_text(painter->out, "\033[22;0t");
	painter->target->title_pushed = true;
	buffer_printf(painter->out, "\033]0;%s\a", term->title);
}

static struct modes current_modes(const struct terminal *term)
{
	const struct cursor *cursor = &term->cursor;
	struct modes modes = term->modes;

	/* Leaving the alternate screen restores the SGR state from before it. */
	if (cursor->style || cursor->underline || (modes.alternate && term->main_cursor.style))
		modes.dirty |= DIRTY_SGR;
	if (cursor->drawing[0] || cursor->drawing[1] || cursor->shifted)
		modes.dirty |= DIRTY_CHARSET;
	if (term->top > 0 || term->bottom < term->rows - 1)
		modes.dirty |= DIRTY_REGION;
	modes.dirty |= (term->link ? DIRTY_LINK : 0) | (term->tabs ? DIRTY_TABS : 0) |
		       (term->palette ? DIRTY_PALETTE : 0) |
		       (cursor->protected ? DIRTY_PROTECTION : 0) |
		       (term->status.count ? DIRTY_STATUS : 0);
	return modes;
}

static void set_modes(struct painter *painter, const struct modes *modes)
{
	modes_switch(&painter->target->modes, modes, painter->target->cols, painter->out);
}

static void paint_main(struct painter *painter, struct terminal *term, enum paint_mode how)
{
	if (how == PAINT_ATTACH) {
		buffer_add_text(painter->out, "\r\033[K\033[C\033[J\r");
		paint_history(painter, term);
	} else {
		erase_screen(painter);
	}
	paint_rows(painter, &term->main,
		   term->modes.alternate ? &term->main_cursor : &term->cursor);
	paint_saved_cursor(painter, &term->main);
	if (term->modes.alternate)
		paint_saved(painter, &term->main, &term->main_cursor);
}

void paint_screen(struct terminal *term, struct paint_target *target, enum paint_mode how,
		  struct buffer *out)
{
	struct painter painter = { .term = term, .target = target, .out = out, .link = "" };
	struct modes final = current_modes(term), early = final;

	early.flags &= ~LATE_FLAGS;
	early.dirty &= ~LATE_DIRTY;
	if (how != PAINT_VISIBLE || !final.alternate ||
	    target->modes.alternate != final.alternate) {
		early.alternate = 0;
		set_modes(&painter, &early);
		paint_main(&painter, term, how);
		early.alternate = final.alternate;
	}
	set_modes(&painter, &early);
	if (final.alternate) {
		reset_style(&painter);
		erase_screen(&painter);
		paint_rows(&painter, &term->alternate, &term->cursor);
		paint_saved_cursor(&painter, &term->alternate);
	}
	paint_palette_and_title(&painter);
	paint_layout(&painter, &final);
	early.flags |= final.flags & MODE_ORIGIN;
	set_modes(&painter, &early);
	if (final.flags & MODE_ORIGIN)
		paint_cursor(&painter, term->top, term->bottom);
	else
		paint_cursor(&painter, 0, term->rows - 1);
	set_modes(&painter, &final);
}

bool paint_track_modes(const struct terminal *term, struct paint_target *target)
{
	struct modes modes = current_modes(term);
	bool changed = memcmp(&modes, &target->modes, sizeof(modes)) != 0;

	target->modes = modes;
	return changed;
}

void paint_undo(const struct paint_target *target, struct buffer *out)
{
	struct modes modes = target->modes;

	modes_switch(&modes, &(struct modes){ 0 }, target->cols, out);
	if (target->title_pushed)
		buffer_add_text(out, "\033[23;0t");
}

void paint_final_newline(const struct terminal *term, struct buffer *out)
{
	const struct cursor *cursor = term->modes.alternate ? &term->main_cursor : &term->cursor;
	int below = screen_grid_text_rows(&term->main, term->rows) - cursor->y;

	if (below > 1)
		buffer_printf(out, "\033[%dB", below - 1);
	if (below > 0 || cursor->x)
		buffer_add_text(out, "\r\n");
}
