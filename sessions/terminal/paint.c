/*
 * paint.c - write the sequences that rebuild a model in another terminal.
 *
 * Lines that wrapped are made to wrap again, so that they can be copied and reflowed as one.
 */
#include "sessions/terminal/paint.h"

#include <string.h>

#include "sessions/terminal/glyph.h"
#include "sessions/terminal/roll.h"
#include "sessions/terminal/screen.h"

/* Modes that would disturb the painting, and so are set after it. */
#define LATE_FLAGS (MODE_ORIGIN | MODE_NO_WRAP | MODE_INSERT | MODE_NEWLINE)
#define LATE_TRACES (TRACE_PEN | TRACE_LINK | TRACE_CHARSET | TRACE_REGION | TRACE_TABS)

struct brush {
	const struct terminal *term;
	struct canvas *canvas;
	struct buffer *out;
	/* As the terminal has them at this point. */
	uint64_t style;
	uint32_t underline;
	const char *link;
	bool drawing;
};

static void use_pen(struct brush *brush, uint64_t style, uint32_t underline, const char *link)
{
	char *start = buffer_reserve(brush->out, (size_t)3 * STYLE_TEXT_MAX), *at = start;

	if (brush->underline && (style != brush->style || !underline)) {
		at = stpcpy(at, "\033[0m");
		brush->style = brush->underline = 0;
	}
	if (style != brush->style)
		at = style_format(at, brush->style, style);
	if (underline != brush->underline)
		at = style_format_underline(at, underline);
	buffer_commit(brush->out, at - start);
	if (link != brush->link && strcmp(link, brush->link) != 0)
		buffer_printf(brush->out, "\033]8;%s\033\\", *link ? link : ";");
	brush->style = style;
	brush->underline = underline;
	brush->link = link;
}

static void use_drawing(struct brush *brush, bool drawing)
{
	if (drawing != brush->drawing)
		buffer_add_text(brush->out, drawing ? "\033(0" : "\033(B");
	brush->drawing = drawing;
}

static void use_cell_pen(struct brush *brush, const struct row *row, int x)
{
	int number = (int)(row->codes[x] >> CODE_EXTRA_SHIFT);
	char colour[EXTRA_COLOUR_DIGITS + 1] = "";
	const char *link = "";

	if (number) {
		link = pool_text(&brush->term->extras, number) + EXTRA_COLOUR_DIGITS;
		memcpy(colour, link - EXTRA_COLOUR_DIGITS, EXTRA_COLOUR_DIGITS);
	}
	use_pen(brush, row->styles[x], number ? strtoul(colour, NULL, 16) : 0, link);
}

static void paint_cells(struct brush *brush, const struct row *row, int from, int to)
{
	for (int x = from; x < to; x++) {
		uint32_t glyph = row_glyph(row, x);
		char text[TERMINAL_CLUSTER_MAX];

		if (glyph == GLYPH_TAIL)
			continue;
		use_cell_pen(brush, row, x);
		use_drawing(brush, glyph >= GLYPH_DRAWING);
		glyph -= brush->drawing ? GLYPH_DRAWING : 0;
		buffer_add(brush->out, text, glyph_text(brush->term, glyph, text) - text);
	}
	use_drawing(brush, false);
}

/* Cells that were erased in a colour are erased again, so that they do not become spaces. */
static void paint_blanks(struct brush *brush, const struct row *row, int from, int to)
{
	for (int end; from < to; from = end) {
		for (end = from; end < to && row->styles[end] == row->styles[from];)
			end++;
		if (!row->styles[from])
			continue;
		use_pen(brush, row->styles[from], 0, "");
		buffer_printf(brush->out, "\033[%dG\033[%dX", from + 1, end - from);
	}
}

/* Returns whether the terminal will go to the next row by itself, when `next` is painted. */
static bool paint_row(struct brush *brush, const struct row *row, const struct row *next)
{
	int cols = brush->canvas->cols, len = MIN(row_written_len(row), cols);

	len -= row_glyph(row, len) == GLYPH_TAIL;
	paint_cells(brush, row, 0, len);
	paint_blanks(brush, row, len, MIN(row->used, cols));
	use_pen(brush, 0, 0, "");
	if (!next || !row->wrapped || len != row->used || !row_written_len(next))
		return false;
	/* A new row takes the colour of the character that wraps into it, in some terminals. */
	if (len == cols)
		buffer_add_text(brush->out, " \r\033[X");
	return len == cols || (len == cols - 1 && row_glyph(next, 1) == GLYPH_TAIL);
}

/* The first row that a canvas with too few of them shows. */
static int first_row(const struct brush *brush, const struct cursor *cursor)
{
	return MAX(cursor->y + 1 - brush->canvas->rows, 0);
}

static void paint_rows(struct brush *brush, const struct plane *plane, const struct cursor *cursor)
{
	int first = first_row(brush, cursor), end = first + brush->canvas->rows;

	for (int y = first; y < end; y++) {
		const struct row *row = y < brush->term->rows ? &plane->rows[y] : NULL;
		bool last = y + 1 >= MIN(end, brush->term->rows);

		if (!(row && paint_row(brush, row, last ? NULL : row + 1)) && y + 1 < end)
			buffer_add_text(brush->out, "\r\n");
	}
}

static void paint_history(struct brush *brush, struct terminal *term)
{
	auto_roll struct roll roll = { 0 };

	roll_recall(&roll, term, PAINT_HISTORY_LINES);
	for (int y = 0; y < roll.count; y++) {
		const struct row *row = &roll.rows[y];

		paint_cells(brush, row, 0,
			    MIN(row->used, MAX(row_text_len(row), brush->canvas->cols)));
		use_pen(brush, 0, 0, "");
		buffer_add_text(brush->out, "\r\n");
	}
}

/* Row by row: some terminals copy a screen that is erased as a whole into their scrollback. */
static void wipe(struct brush *brush)
{
	if (brush->canvas->rows > 1)
		buffer_add_text(brush->out, "\033[2H\033[J");
	buffer_add_text(brush->out, "\033[H\033[2K");
}

static void move_to(struct brush *brush, int x, int y)
{
	buffer_printf(brush->out, "\033[%d;%dH", MAX(y, 0) + 1, x + 1);
}

static void paint_saved(struct brush *brush, const struct cursor *saved, const char *save)
{
	move_to(brush, saved->x, saved->y);
	use_pen(brush, saved->style, saved->underline, "");
	use_drawing(brush, saved->drawing[0]);
	buffer_add_text(brush->out, save);
}

static void lift(struct brush *brush)
{
	use_pen(brush, 0, 0, "");
	use_drawing(brush, false);
}

static void paint_saved_cursor(struct brush *brush, const struct cursor *saved)
{
	if (saved->x || saved->y || saved->style)
		paint_saved(brush, saved, "\0337");
	lift(brush);
}

static void paint_cursor(struct brush *brush, int top, int bottom)
{
	const struct cursor *cursor = &brush->term->cursor;
	const struct row *row = cursor_row(brush->term);
	int x = cursor->x, y = cursor->y - first_row(brush, cursor) - top;

	/* Only writing the last cell leaves a wrap pending. */
	if (x == brush->canvas->cols && row->used == x && cursor->y >= top && cursor->y <= bottom) {
		x -= row_glyph(row, x - 1) == GLYPH_TAIL ? 2 : 1;
		move_to(brush, x, y);
		paint_cells(brush, row, x, row->used);
	} else {
		move_to(brush, x, y);
	}
	use_pen(brush, cursor->style, cursor->underline,
		brush->term->link ? brush->term->link : "");
	use_drawing(brush, cursor->drawing[0]);
	if (cursor->drawing[1])
		buffer_add_text(brush->out, "\033)0");
	if (cursor->shifted)
		buffer_add_text(brush->out, "\016");
}

static void paint_layout(struct brush *brush, const struct modes *modes)
{
	const struct terminal *term = brush->term;

	if (term->tabs)
		buffer_add_text(brush->out, "\033[3g");
	for (int x = 0; term->tabs && x < MIN(term->cols, brush->canvas->cols); x++)
		if (term->tabs[x])
			buffer_printf(brush->out, "\033[%dG\033H", x + 1);
	if (modes->traces & TRACE_REGION)
		buffer_printf(brush->out, "\033[%d;%dr", term->top + 1, term->bottom + 1);
}

static void paint_dressing(struct brush *brush)
{
	const struct terminal *term = brush->term;

	for (int i = 0; term->palette && i < PALETTE_SIZE; i++)
		if (term->palette[i])
			buffer_printf(brush->out, "\033]4;%d;%s\033\\", i, term->palette[i]);
	if (!term->title)
		return;
	if (!brush->canvas->titled)
		buffer_add_text(brush->out, "\033[22;0t");
	brush->canvas->titled = true;
	buffer_printf(brush->out, "\033]0;%s\a", term->title);
}

static struct modes present_modes(const struct terminal *term)
{
	const struct cursor *cursor = &term->cursor;
	struct modes modes = term->modes;

	/* Leaving the alternate screen brings back the pen from before it. */
	if (cursor->style || cursor->underline || (modes.alternate && term->outside.style))
		modes.traces |= TRACE_PEN;
	if (cursor->drawing[0] || cursor->drawing[1] || cursor->shifted)
		modes.traces |= TRACE_CHARSET;
	if (term->top > 0 || term->bottom < term->rows - 1)
		modes.traces |= TRACE_REGION;
	modes.traces |= (term->link ? TRACE_LINK : 0) | (term->tabs ? TRACE_TABS : 0) |
			(term->palette ? TRACE_PALETTE : 0) |
			(term->status.count ? TRACE_STATUS : 0);
	return modes;
}

static void use_modes(struct brush *brush, const struct modes *modes)
{
	modes_switch(&brush->canvas->modes, modes, brush->canvas->cols, brush->out);
}

static void paint_main(struct brush *brush, struct terminal *term, enum paint how)
{
	if (how == PAINT_ARRIVAL) {
		buffer_add_text(brush->out, "\r\033[K\033[C\033[J\r");
		paint_history(brush, term);
	} else {
		wipe(brush);
	}
	paint_rows(brush, &term->main, term->modes.alternate ? &term->outside : &term->cursor);
	paint_saved_cursor(brush, &term->main.saved);
	if (term->modes.alternate)
		paint_saved(brush, &term->outside, "");
}

void paint_screen(struct terminal *term, struct canvas *canvas, enum paint how, struct buffer *out)
{
	struct brush brush = { .term = term, .canvas = canvas, .out = out, .link = "" };
	struct modes final = present_modes(term), early = final;

	early.flags &= ~LATE_FLAGS;
	early.traces &= ~LATE_TRACES;
	if (how != PAINT_VISIBLE || !final.alternate ||
	    canvas->modes.alternate != final.alternate) {
		early.alternate = 0;
		use_modes(&brush, &early);
		paint_main(&brush, term, how);
		early.alternate = final.alternate;
	}
	use_modes(&brush, &early);
	if (final.alternate) {
		lift(&brush);
		wipe(&brush);
		paint_rows(&brush, &term->alternate, &term->cursor);
		paint_saved_cursor(&brush, &term->alternate.saved);
	}
	paint_dressing(&brush);
	paint_layout(&brush, &final);
	early.flags |= final.flags & MODE_ORIGIN;
	use_modes(&brush, &early);
	if (final.flags & MODE_ORIGIN)
		paint_cursor(&brush, term->top, term->bottom);
	else
		paint_cursor(&brush, 0, term->rows - 1);
	use_modes(&brush, &final);
}

bool paint_follow(const struct terminal *term, struct canvas *canvas)
{
	struct modes modes = present_modes(term);
	bool changed = memcmp(&modes, &canvas->modes, sizeof(modes)) != 0;

	canvas->modes = modes;
	return changed;
}

void paint_undo(const struct canvas *canvas, struct buffer *out)
{
	struct modes modes = canvas->modes;

	modes_switch(&modes, &(struct modes){ 0 }, canvas->cols, out);
	if (canvas->titled)
		buffer_add_text(out, "\033[23;0t");
}

void paint_leave(const struct terminal *term, struct buffer *out)
{
	const struct cursor *cursor = term->modes.alternate ? &term->outside : &term->cursor;
	int below = plane_text_rows(&term->main, term->rows) - cursor->y;

	if (below > 1)
		buffer_printf(out, "\033[%dB", below - 1);
	if (below > 0 || cursor->x)
		buffer_add_text(out, "\r\n");
}
