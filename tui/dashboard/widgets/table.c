/* table.c - compute column widths and draw a scrolling table. */
#include "tui/dashboard/widgets/table.h"

#define GAP 2
#define GUTTER 3

void table_set(struct table_cell *cell, enum role role, const char *text)
{
	cell->role = role;
	cell->text = text;
	cell->tail_at = 0;
}

void table_printf(struct table_cell *cell, enum role role, const char *fmt, ...)
{
	va_list ap;

	va_start(ap, fmt);
	vsnprintf(cell->buffer, sizeof(cell->buffer), fmt, ap);
	va_end(ap);
	table_set(cell, role, cell->buffer);
}

static int gutter(const struct table *table)
{
	return table->scroller.selects ? GUTTER - !table->marks : 0;
}

static void fill(const struct table *table, int row, int column, struct table_cell *cell)
{
	table_set(cell, ROLE_TEXT, NULL);
	table->fill(table->owner, row, column, cell);
}

static int wanted_width(const struct table *table, int column)
{
	const struct table_column *spec = &table->columns[column];
	int width = draw_width(spec->title) + 1;
	struct table_cell cell;

	if (spec->least == spec->most)
		return spec->least;
	for (int row = 0; row < table->scroller.count && width < spec->most; row++) {
		fill(table, row, column, &cell);

		int cols = draw_width(cell.text);

		width = MAX(width, cols);
	}
	return MIN(width, spec->most);
}

/* The shown column that is furthest above its least width, or -1. */
static int widest_column(const struct table *table, int count, bool only_spare)
{
	int best = -1, most = 0;

	for (int i = 0; i < count; i++) {
		if (table->widths[i] - table->columns[i].least > most &&
		    (table->columns[i].spare || !only_spare)) {
			most = table->widths[i] - table->columns[i].least;
			best = i;
		}
	}
	return best;
}

/* The next column to hide, or -1. */
static int column_to_hide(const struct table *table, int count, bool only_yielding)
{
	int best = -1, most = 0;

	for (int i = 0; i < count; i++) {
		if (table->widths[i] && table->columns[i].spare > most &&
		    (table->columns[i].yields || !only_yielding)) {
			most = table->columns[i].spare;
			best = i;
		}
	}
	return best;
}

static int cols_left(const struct table *table, int count, bool minimal)
{
	int room = table->area.cols - gutter(table);

	for (int i = 0; i < count; i++)
		if (table->widths[i])
			room -= GAP + (minimal ? MIN(table->widths[i], table->columns[i].least)
					       : table->widths[i]);
	return room;
}

static void lay_out(struct table *table)
{
	int last = 0, column;

	for (; table->columns[last + 1].title; last++) {
		if (!table->is_measured)
			table->wanted[last] = wanted_width(table, last);
		table->widths[last] = table->wanted[last];
	}

	int least = table->columns[last].least;

	while (cols_left(table, last, false) <
		       MIN(table->columns[last].most, table->area.cols / 3) &&
	       (column = column_to_hide(table, last, true)) >= 0)
		table->widths[column] = 0;
	while (cols_left(table, last, true) < least &&
	       (column = column_to_hide(table, last, false)) >= 0)
		table->widths[column] = 0;
	while (cols_left(table, last, false) < least &&
	       (column = widest_column(table, last, false)) >= 0)
		table->widths[column]--;
	while (cols_left(table, last, false) <
		       MIN(table->columns[last].most, table->area.cols / 4) &&
	       (column = widest_column(table, last, true)) >= 0)
		table->widths[column]--;
	table->widths[last] = cols_left(table, last, false);
}

static void draw_cell(const struct table *table, struct pen *pen, int column,
		      const struct table_cell *cell)
{
	const struct table_column *spec = &table->columns[column];
	int padding = cell->tail_at ? table->widths[column] - draw_width(cell->text) : -1;
	struct pen tail = *pen;

	draw_fit(pen, cell->role, cell->text, table->widths[column],
		 spec->right        ? ALIGN_RIGHT
		 : spec->keeps_tail ? ALIGN_TAIL
				    : ALIGN_LEFT);
	if (padding >= 0) {
		tail.x = pen->x - (spec->right ? 0 : padding) -
			 draw_width(cell->text + cell->tail_at);
		draw_text(&tail, cell->tail_role, cell->text + cell->tail_at);
	}
	pen->x += table->widths[column] > 0 ? GAP : 0;
}

static void draw_titles(const struct table *table)
{
	struct pen pen = draw_in(area_row(table->area, 0));
	struct table_cell cell;

	pen.x = gutter(table);
	for (int i = 0; table->columns[i].title; i++) {
		bool sorted = table->sort_mark && i == table->sorted;

		table_printf(&cell, sorted ? ROLE_KEY : ROLE_HEADING, "%s%s",
			     table->columns[i].title, sorted ? table->sort_mark : "");
		draw_cell(table, &pen, i, &cell);
	}
}

static void draw_row(const struct table *table, int row, struct area area)
{
	bool selected = table->scroller.selects && row == table->scroller.cursor;
	struct pen pen = selected ? draw_on(area, ROLE_SELECTED) : draw_in(area);
	struct table_cell cell;

	draw_text(&pen, ROLE_KEY, selected ? "▶" : " ");
	if (table->marks) {
		fill(table, row, -1, &cell);
		draw_text(&pen, cell.role, cell.text);
	}
	pen.x = gutter(table);
	for (int i = 0; table->columns[i].title; i++) {
		fill(table, row, i, &cell);
		draw_cell(table, &pen, i, &cell);
	}
}

void table_draw(struct table *table, int count, struct area area)
{
	const struct scroller *scroller = &table->scroller;

	table->area = area;
	scroller_fit(&table->scroller, count, area.rows - 1);
	lay_out(table);
	draw_titles(table);
	for (int y = 0; y < scroller->rows && scroller->top + y < count; y++)
		draw_row(table, scroller->top + y, area_row(area, y + 1));
}

int table_click(struct table *table, int x, int y)
{
	int row = table->scroller.top + y - table->area.y - 1;
	int edge = table->area.x + gutter(table);

	if (!area_contains(table->area, x, y))
		return -1;
	if (y > table->area.y) {
		if (row < table->scroller.count)
			table->scroller.cursor = row;
		return -1;
	}
	for (int i = 0; table->columns[i].title; i++)
		if (table->widths[i] > 0 && x < (edge += table->widths[i] + GAP))
			return i;
	return -1;
}
