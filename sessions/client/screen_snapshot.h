/* screen_snapshot.h - get a pty session's screen, whether or not the session still runs. */
#pragma once

#include "core/log/log_writer.h"
#include "core/registry/registry.h"
#include "sessions/terminal/terminal.h"

/*
 * A snapshot is an object with "cols", "rows", "summary" (the status message or the last line with
 * text; it may be null) and, by its form:
 */
enum snapshot_form {
	SNAPSHOT_SUMMARY, /* nothing else */
	SNAPSHOT_TEXT,    /* "text": a line for each row */
	SNAPSHOT_COLOUR,  /* the same with SGR; "cursor_x" and "cursor_y" if it is visible */
	SNAPSHOT_PAINT,   /* "text": to be fed to a new model of that size */
	SNAPSHOT_LINES,   /* "text", "finished" (see terminal_unlogged), the text ring's "end", and
			     "redrawing" (see terminal_holds_lines) */
	SNAPSHOT_FORMS,
};

/* Asks the keeper, or reads the session's files. Fails for a session without a pty. */
cJSON *snapshot_take(const struct session *session, enum snapshot_form form, struct error *err);
/* The request alone, for a client with a loop of its own. The reply is the snapshot. */
cJSON *snapshot_request(enum snapshot_form form);

/* For the keeper, whose session is in `dir`. */
cJSON *snapshot_reply(struct terminal *term, int dir, const cJSON *request);
/* Fills `out` with the whole lines in the last `len` bytes of the text ring. */
void snapshot_read_log(int dir, size_t len, struct buffer *out);
/* Saves the last screen, and logs its lines. Those that scrolled off must be logged already. */
void snapshot_save(struct terminal *term, int dir, struct log_writer *log);
/* Before a restarted session's first output: logs the lines that a killed keeper lost. */
void snapshot_recover(struct terminal *fresh, int dir, struct log_writer *log);
