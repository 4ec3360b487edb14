/* terminal_private.h - the terminal model's structs, private to sessions/terminal. */
#pragma once

#include "sessions/terminal/modes.h"
#include "sessions/terminal/program_status.h"
#include "sessions/terminal/row.h"
#include "sessions/terminal/string_pool.h"
#include "sessions/terminal/terminal.h"

#define PALETTE_SIZE 256
/* An entry in the `extras` pool is an underline colour in this many hex digits, then a link. */
#define EXTRA_COLOUR_DIGITS 7
/* A bit above the colour in those digits: selective erase spares the cell. */
#define EXTRA_PROTECTED (1U << 27)

/* Which attached clients receive a piece of output. */
enum route {
	ROUTE_ALL,
	ROUTE_CONTROLLER,
	ROUTE_NONE,
};

struct cursor {
	int x, y; /* `x` equals the width while a wrap is pending */
	uint64_t style;
	uint32_t underline; /* its colour */
	bool protected;     /* by DECSCA */
	bool drawing[2];    /* whether G0 and G1 are the line-drawing set */
	bool shifted;       /* to G1 */
	bool origin;        /* in a saved cursor only */
};

/* A screen's rows. `rows` points into `store`, which is twice as long, and advances to scroll. */
struct screen_grid {
	struct row *rows, *store;
	struct cursor saved;
};

enum parser_state {
	PARSER_GROUND,
	PARSER_UTF8,
	PARSER_ESCAPE,
	PARSER_CSI,
	PARSER_STRING,
	PARSER_STRING_ESCAPE,
};

struct parser {
	enum parser_state state;
	struct buffer pending; /* an incomplete character or sequence */
	bool overflowed;
};

/* See redraw_dedup.c. */
struct redraw_dedup {
	bool expected; /* the screen was resized, and no line has been fed since */
	bool active;
	bool after_resize, in_place; /* how it began */
	bool unfinished;             /* a synchronised update ended before it did */
	struct buffer cleared, lines;
	int64_t clear_ms;  /* when the main screen was last cleared */
	int64_t period_ms; /* the time between the last two clears; 0 if the last was a redraw */
};

/* See cut_rows.c. */
struct cut_rows {
	struct buffer text;
	int cursor_y; /* after the last resize */
	bool erased;  /* something in that row */
};

struct terminal {
	int cols, rows;
	struct screen_grid *grid; /* the visible screen */
	struct cursor cursor;
	uint32_t extra;     /* the high bits of newly written cells */
	uint32_t last_char; /* the character just written, or 0 */
	bool after_cup;     /* the last sequence but SGR was CUP, and no CR has followed it */
	bool narrow_emoji;  /* see `terminal_use_narrow_emoji` */
	int top, bottom;    /* the scrolling region, inclusive */
	int64_t now_ms;
	struct modes modes;
	struct parser parser;
	struct terminal_sinks sinks;

	struct screen_grid main, alternate;
	bool alternate_clipped;    /* no output since it was resized */
	struct cursor main_cursor; /* saved on entering the alternate screen */
	bool *tabs;                /* TERMINAL_COLS_MAX of them; NULL: every eighth column */
	char **palette;            /* NULL, or what OSC 4 has set */
	char *title, *link;
	struct string_pool clusters, extras;
	struct program_status status;

	int64_t timestamp_ms; /* the last timestamp written to the log */
	bool log_mid_line;    /* the log's last line has no LF yet */
	int scrolled;         /* rows scrolled off since the last clear; growing restores them */
	bool has_history;     /* a row has scrolled off since the last ED 3 */
	struct redraw_dedup redraw;
	struct cut_rows cut;
};

static inline struct row *cursor_row(const struct terminal *term)
{
	return &term->grid->rows[term->cursor.y];
}

/* The column in which the cursor is shown. */
static inline int cursor_col(const struct terminal *term)
{
	return MIN(term->cursor.x, term->cols - 1);
}

/* The style of erased cells (background colour erase). */
static inline uint64_t blank_style(const struct terminal *term)
{
	return term->cursor.style & STYLE_BG;
}
