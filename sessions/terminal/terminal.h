/*
 * terminal.h - an in-memory terminal emulator (the "model"). It does no I/O.
 *
 * Input may be any bytes, split anywhere: the result is the same and memory stays bounded. To show
 * a session's screen, feed the keeper's `paint_screen` output to a new model and read it back with
 * `terminal_cell`.
 */
#pragma once

#include "core/base/buffer.h"
#include "sessions/terminal/style.h"

/* Sizes are clamped to these, and to at least 2 columns and 1 row. */
#define TERMINAL_COLS_MAX 2048
#define TERMINAL_ROWS_MAX 1024
/* Bytes in one cell: a character and the marks that combine with it. */
#define TERMINAL_CLUSTER_MAX 32

#define TERMINAL_BELL "rang the bell"

struct terminal;

/* The outputs of `terminal_feed`. Any member may be NULL, and may change between calls. */
struct terminal_sinks {
	/* The output for clients: complete sequences only, with unsafe ones removed. */
	struct buffer *controller; /* with queries */
	struct buffer *others;     /* without */
	/* Input for the program: replies to queries while there is no `controller`. */
	struct buffer *answers;
	/* Replies to the queries sent to `controller`, for use if it does not reply. */
	struct buffer *fallback_answers;
	/* Lines that have scrolled off the screen, in the format of text_log.h. */
	struct buffer *log;
	/* Appends whole lines from the last `len` bytes that the owner drained from `log`. */
	void (*read_log)(void *owner, size_t len, struct buffer *out);
	void *owner;
};

struct terminal *terminal_new(int cols, int rows);
void terminal_free(struct terminal *term);
struct terminal_sinks *terminal_sinks(struct terminal *term);
/* To replay a paint of release 0.1: emoji sequences are two columns wide only in mode 2027. */
void terminal_use_narrow_emoji(struct terminal *term);

/* `now_ms` is the Unix time with which the log stamps this output, or 0 for none. */
void terminal_feed(struct terminal *term, const char *bytes, size_t len, int64_t now_ms);
/* Rewraps the main screen. Lines move to or from the log as the space changes. */
void terminal_resize(struct terminal *term, int cols, int rows);
/* Call when the user types. */
void terminal_typed(struct terminal *term);
/* The latest notification (OSC 9 or 777) since the last call, else TERMINAL_BELL, else NULL. */
char *terminal_take_notice(struct terminal *term);
/* The number of OSC 7501 reports so far. */
unsigned terminal_report_count(const struct terminal *term);
/* Call when the program that sent them has exited. */
void terminal_abandon_reports(struct terminal *term);
/* Whether more output is due: in a synchronised update, or between a clear and its redraw. */
bool terminal_is_redrawing(const struct terminal *term);
/* Whether a redraw has yet to be compared with the log, so that the screen may repeat it. */
bool terminal_holds_lines(const struct terminal *term);
/* Call when output pauses: logs the lines buffered during a redraw. */
void terminal_flush_log(struct terminal *term);

struct terminal_shape {
	int cols, rows;
	int x, y;       /* the cursor, from 0 */
	bool alternate; /* the alternate screen is active */
};

struct terminal_cell {
	char text[TERMINAL_CLUSTER_MAX + 1]; /* UTF-8 without controls; " " when blank */
	int width;                           /* 1 or 2; 0 for the right half of a wide one */
	uint64_t style;                      /* see style.h */
};

struct terminal_shape terminal_geometry(const struct terminal *term);
struct terminal_cell terminal_cell(const struct terminal *term, int x, int y);
/* Without controls; "" if none is set. */
const char *terminal_title(const struct terminal *term);
/* Whether a DEC private mode that modes.c lists, such as 2004, is set. */
bool terminal_mode(const struct terminal *term, int number);

/* Whether the visible screen has no text. */
bool terminal_is_blank(const struct terminal *term);
/* The screen, a line for each row down to the last that holds text. */
void terminal_text(const struct terminal *term, bool colour, struct buffer *out);
/* The text not yet logged: that of the main screen, then that of the alternate screen. */
void terminal_unlogged(const struct terminal *term, struct buffer *out);
/* The same, but only the main screen's lines above the cursor's, which are likely to stay. */
void terminal_finished_lines(const struct terminal *term, struct buffer *out);
