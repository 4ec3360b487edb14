/* grid.h - print rows of untrusted text as a table that fits the terminal. */
#pragma once

#include <stdio.h>

#include "core/base/memory.h"

struct grid_column {
	const char *title;
	int least;       /* it may be cut down to this width; 0: only as a last resort */
	int most;        /* it is always cut to this width; 0: no limit */
	int spare;       /* where room is short, the column with the highest goes first; 0 stays */
	bool right;      /* aligned to the right */
	bool keeps_tail; /* cut at the front, as suits a path */
};

enum grid_tone {
	TONE_PLAIN,
	TONE_STRONG,
	TONE_FAINT,
	TONE_GOOD,
	TONE_URGENT,
	TONE_BAD,
};

/* Set `columns`, which end with an empty row, and leave the rest zero. */
struct grid {
	const struct grid_column *columns;
	struct grid_cell *cells;
	size_t count;
};

/* Adds the next cell, row by row. `text` may be NULL. A column without any text is left out. */
void grid_add(struct grid *grid, enum grid_tone tone, const char *text);
/* To stdout, at its width and with colour if it is a terminal. */
void grid_print(const struct grid *grid);
/* A `width` of 0 is no limit. */
void grid_write(const struct grid *grid, FILE *out, int width, bool colour);
void grid_done(struct grid *grid);

#define auto_grid __attribute__((cleanup(grid_done)))
