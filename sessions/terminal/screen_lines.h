/*
 * screen_lines.h - match patterns against the last lines of a screen.
 *
 * A line is a row, or rows joined by soft wraps, without the vertical bars at its end. A run of one
 * box-drawing character counts as one, and a run of spaces as two. Lines that have only bars, or
 * start in the right half of the screen, are left out. docs/state.md describes the patterns.
 */
#pragma once

#include "core/base/strlist.h"
#include "sessions/terminal/terminal.h"

struct screen_lines {
	struct strlist lines; /* an indented one starts with a space */
	size_t to_cursor;     /* how many there are, down to the cursor's row */
};

void screen_lines_read(const struct terminal *term, struct screen_lines *screen);

/* Whether the first `count` of `lines` end with `patterns`. If so, adds what each "{}" took. */
bool screen_lines_match(const struct strlist *lines, size_t count, const struct strlist *patterns,
			struct strlist *taken);
/* The same for one pattern and one line. `taken` may be NULL. */
bool screen_lines_match_one(const char *line, const char *pattern, struct strlist *taken);

/* Adds the labels of the last menu whose entries are numbered from 1, and have a selection mark. */
void screen_lines_menu(const struct strlist *lines, struct strlist *labels);
/* The last line that ends in a question mark, or NULL. */
const char *screen_lines_question(const struct strlist *lines);
