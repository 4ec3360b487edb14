/* cut_rows.h - keep for the log the rows below the cursor that a shorter screen has no room for. */
#pragma once

#include "sessions/terminal/terminal_private.h"

/* Call before a resize drops these rows from the bottom of the main screen. */
void cut_rows_add(struct terminal *term, struct row *rows, int count);
/* Call when the program erases in the cursor's row, or all that is `below` it. */
void cut_rows_note_erase(struct terminal *term, bool below);
/* Call before a line feed, if there are any: logs or drops them. */
void cut_rows_settle(struct terminal *term);
/* Appends them to `out`, unless that is NULL, and forgets them. */
void cut_rows_take(struct terminal *term, struct buffer *out);
