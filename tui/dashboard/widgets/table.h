/* table.h - a scrolling table that hides columns when it is too narrow. */
#pragma once

#include "tui/cli/text_table.h"
#include "tui/dashboard/widgets/scroller.h"

#define TABLE_COLUMNS_MAX 20

struct table_cell {
	enum role role;
	const char *text; /* may point to `buffer`, or be NULL */
	size_t tail_at;   /* unless it is 0: from this byte on, the text has `tail_role` */
	enum role tail_role;
	char buffer[256];
};

/* Set the first three members and `scroller.selects`, and zero the rest. */
struct table {
	/* Each is between `least` and `most` wide. The last takes all the room that is left. */
	const struct table_column *columns;
	void (*fill)(void *owner, int row, int column, struct table_cell *cell);
	void *owner;
	struct scroller scroller;
	const char *sort_mark; /* follows the title of column `sorted` */
	int sorted;
	bool marks; /* also call `fill` for column -1, a one-character marker */
	/* For many rows: `wanted` still holds, since no text or column has changed. */
	bool is_measured;

	struct area area;
	int wanted[TABLE_COLUMNS_MAX];
	int widths[TABLE_COLUMNS_MAX];
};

void table_set(struct table_cell *cell, enum role role, const char *text);
void table_printf(struct table_cell *cell, enum role role, const char *fmt, ...) printf_like(3, 4);

/* The titles take the first row of `area`. */
void table_draw(struct table *table, int count, struct area area);
/* Selects the clicked row. Returns the column of a clicked title, else -1. */
int table_click(struct table *table, int x, int y);
