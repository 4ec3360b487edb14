/* draw.h - draw untrusted text inside an area of the display. */
#pragma once

#include "tui/dashboard/term/display.h"

/* A drawing position. `x` and `y` are relative to the area, and may be outside it, to scroll. */
struct pen {
	struct area area;
	int x, y;
	uint64_t base; /* the style that each role is layered on */
	bool wraps;
	bool keeps_words; /* `draw_styled` wraps at a space, if one is in a row's second half */
	int indent;       /* the column at which wrapped lines start */
};

/* Byte offsets that do not count escape sequences. */
struct highlight {
	size_t start, end;
	enum role role;
};

enum align {
	ALIGN_LEFT,
	ALIGN_RIGHT,
	ALIGN_TAIL, /* left-aligned, truncated at the start */
};

struct area area_row(struct area area, int y);
struct area area_inset(struct area area, int cols, int rows);
bool area_contains(struct area area, int x, int y);

struct pen draw_in(struct area area);
/* Clears the area, and makes `role` the pen's base style. */
struct pen draw_on(struct area area, enum role role);
void draw_newline(struct pen *pen);

/* Controls show as '?'; outside a UTF-8 locale, everything shows as ASCII. `text` may be NULL. */
void draw_text(struct pen *pen, enum role role, const char *text);
void draw_printf(struct pen *pen, enum role role, const char *fmt, ...) printf_like(3, 4);
void draw_repeat(struct pen *pen, enum role role, const char *text, int count);
/* Pads or truncates to `cols` columns. */
void draw_fit(struct pen *pen, enum role role, const char *text, int cols, enum align align);
void draw_words(struct pen *pen, enum role role, const char *text);
/* Draws a line with tabs and SGR, highlighting `matches`, which must be sorted. */
void draw_styled(struct pen *pen, enum role role, const char *text, const struct highlight *matches,
		 size_t count);
/* A blank box, with its border just inside `area`. */
void draw_box(struct area area, enum role role);

int draw_width(const char *text);
