/* line_edit.h - an editor for one line or several, with the common readline keys. */
#pragma once

#include "core/base/buffer.h"
#include "tui/dashboard/term/draw.h"
#include "tui/dashboard/term/input.h"

/* In bytes. Further input is ignored. */
#define LINE_EDIT_MAX 65536

/* All zeroes is an empty field. */
struct line_edit {
	struct buffer text;
	size_t cursor;
	bool multiline; /* it takes newlines and tabs, and is drawn with `line_edit_draw_rows` */
	bool after_cr;  /* the last input was a pasted CR, so an LF is the same newline */
	int cols, top;  /* as last drawn in rows */
};

void line_edit_set(struct line_edit *edit, const char *text);
void line_edit_done(struct line_edit *edit);
/*
 * Returns false if it does not handle the key, as for Up in the first row and Down in the last.
 * In a field of one line, pasted newlines become spaces.
 */
bool line_edit_key(struct line_edit *edit, const struct input *input);
/* Draws in the rest of the pen's row, scrolled to show the cursor. */
void line_edit_draw(const struct line_edit *edit, const struct pen *pen, bool focused);
/* Draws it wrapped between words, scrolled to show the cursor. */
void line_edit_draw_rows(struct line_edit *edit, struct area area, bool focused);
int line_edit_count_rows(const struct line_edit *edit, int cols);
bool line_edit_is_full(const struct line_edit *edit);
