/* terminal.c - create, free and inspect a terminal model. `terminal_feed` is in parser.c. */
#include "sessions/terminal/glyph.h"
#include "sessions/terminal/redraw_dedup.h"
#include "sessions/terminal/screen.h"

struct terminal *terminal_new(int cols, int rows)
{
	struct terminal *term = xcalloc(1, sizeof(*term));

	term->grid = &term->main;
	terminal_resize(term, cols, rows);
	return term;
}

void terminal_free(struct terminal *term)
{
	if (!term)
		return;
	screen_grid_done(&term->main, term->rows);
	screen_grid_done(&term->alternate, term->rows);
	string_pool_done(&term->clusters);
	string_pool_done(&term->extras);
	program_status_done(&term->status);
	buffer_done(&term->parser.pending);
	buffer_done(&term->redraw.cleared);
	buffer_done(&term->redraw.lines);
	buffer_done(&term->cut.text);
	for (int i = 0; term->palette && i < PALETTE_SIZE; i++)
		free(term->palette[i]);
	free(term->palette);
	free(term->tabs);
	free(term->title);
	free(term->link);
	free(term);
}

struct terminal_sinks *terminal_sinks(struct terminal *term)
{
	return &term->sinks;
}

void terminal_use_narrow_emoji(struct terminal *term)
{
	term->narrow_emoji = true;
}

void terminal_typed(struct terminal *term)
{
	program_status_acknowledge(&term->status);
	if (!terminal_is_redrawing(term))
		redraw_dedup_end(term);
}

char *terminal_take_notice(struct terminal *term)
{
	bool rang = term->status.rang;

	term->status.rang = false;
	return take_ptr(&term->status.notice) ?: rang ? xstrdup(TERMINAL_BELL) : NULL;
}

unsigned terminal_report_count(const struct terminal *term)
{
	return term->status.serial;
}

void terminal_abandon_reports(struct terminal *term)
{
	program_status_abandon(&term->status);
}

bool terminal_is_redrawing(const struct terminal *term)
{
	return term->modes.flags & MODE_SYNCHRONISED || redraw_dedup_is_waiting(term);
}

bool terminal_holds_lines(const struct terminal *term)
{
	return term->redraw.active;
}

void terminal_flush_log(struct terminal *term)
{
	if (term->redraw.active)
		redraw_dedup_end(term);
}

struct terminal_shape terminal_geometry(const struct terminal *term)
{
	return (struct terminal_shape){
		.cols = term->cols,
		.rows = term->rows,
		.x = cursor_col(term),
		.y = term->cursor.y,
		.alternate = term->modes.alternate != 0,
	};
}

struct terminal_cell terminal_cell(const struct terminal *term, int x, int y)
{
	if (x < 0 || y < 0 || y >= term->rows || x >= term->grid->rows[y].used)
		return (struct terminal_cell){ .text = " ", .width = 1 };

	const struct row *row = &term->grid->rows[y];
	struct terminal_cell cell = { .style = row->styles[x] };

	glyph_text(term, row_glyph(row, x), cell.text);
	if (row_glyph(row, x) != GLYPH_TAIL)
		cell.width = row_glyph(row, x + 1) == GLYPH_TAIL ? 2 : 1;
	return cell;
}

bool terminal_is_blank(const struct terminal *term)
{
	for (int y = 0; y < term->rows; y++)
		if (row_trimmed_len(&term->grid->rows[y]))
			return false;
	return true;
}

const char *terminal_title(const struct terminal *term)
{
	return term->title ? term->title : "";
}

bool terminal_mode(const struct terminal *term, int number)
{
	return modes_get(&term->modes, '?', number) > 0;
}
