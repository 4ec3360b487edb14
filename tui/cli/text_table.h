/* text_table.h - print rows of untrusted text as a table that fits the terminal. */
#pragma once

#include <stdio.h>

#include "core/base/memory.h"

struct table_column {
	const char *title;
	int least;       /* minimum width; 0: narrowed only if nothing else helps */
	int most;        /* maximum width; 0: no limit */
	int spare;       /* if the table is too wide, the highest is hidden first; 0: never */
	bool right;      /* aligned to the right */
	bool keeps_tail; /* truncated at the front, as for a path */
	bool yields;     /* hidden rather than narrowing any other column */
};

enum table_tone {
	TONE_PLAIN,
	TONE_STRONG,
	TONE_FAINT,
	TONE_GOOD,
	TONE_URGENT,
	TONE_BAD,
	TONE_ACCENT,
	TONE_IDLE,
	TONE_DONE,
	TONE_ADDED,
	TONE_REMOVED,
	TONES,
};

/* Set `columns`, which end with an empty row, and leave the rest zero. */
struct text_table {
	const struct table_column *columns;
	struct text_table_cell *cells;
	size_t count;
};

/* Adds the next cell, row by row. `text` may be NULL. A column without any text is left out. */
void text_table_add(struct text_table *table, enum table_tone tone, const char *text);
/* To stdout, at its width and with colour if it is a terminal. */
void text_table_print(const struct text_table *table);
/* A `width` of 0 is no limit. */
void text_table_write(const struct text_table *table, FILE *out, int width, bool colour);
void text_table_done(struct text_table *table);

#define auto_text_table __attribute__((cleanup(text_table_done)))
