/*
 * cut_rows.c - keep for the log the rows below the cursor that a shorter screen has no room for.
 *
 * They count as unlogged text after the main screen's, until the program shows what they were. If
 * it redraws, they were a footer, and are dropped. If it just prints on, they are logged.
 */
#include "sessions/terminal/cut_rows.h"

#include "sessions/terminal/row_text.h"
#include "sessions/terminal/screen.h"

void cut_rows_add(struct terminal *term, struct row *rows, int count)
{
	struct screen_grid grid = { .rows = rows };
	auto_buffer struct buffer earlier = term->cut.text;

	term->cut.text = (struct buffer){ 0 };
	row_text_unlogged(term, &grid, screen_grid_text_rows(&grid, count), &term->cut.text);
	buffer_add(&term->cut.text, earlier.data, earlier.len);
}

void cut_rows_take(struct terminal *term, struct buffer *out)
{
	if (out && term->cut.text.len) {
		buffer_add(out, term->cut.text.data, term->cut.text.len);
		term->timestamp_ms = 0;
	}
	buffer_done(&term->cut.text);
	term->cut.erased = false;
}

/* Erasing only the row that the cursor was left in may be no more than a spinner's doing. */
void cut_rows_note_erase(struct terminal *term, bool below)
{
	if (!term->cut.text.len || term->grid != &term->main)
		return;
	term->cut.erased = true;
	if (below || term->cursor.y != term->cut.cursor_y)
		cut_rows_take(term, NULL);
}

/* The screen's text comes before them in the log. */
static void log_screen(struct terminal *term)
{
	int count = screen_grid_text_rows(&term->main, term->rows);

	if (count)
		term->main.rows[count - 1].wrapped = false;
	row_text_unlogged(term, &term->main, count, term->sinks.log);
	for (struct row *row = term->main.rows; row < term->main.rows + count; row++)
		row->logged = row->used + !row->wrapped;
	term->log_mid_line &= !count;
}

void cut_rows_settle(struct terminal *term)
{
	bool redraws =
		term->cut.erased || term->redraw.active || term->modes.flags & MODE_SYNCHRONISED;
	struct buffer *log = redraws ? NULL : term->sinks.log;

	if (term->grid != &term->main)
		return;
	if (log)
		log_screen(term);
	cut_rows_take(term, log);
}
