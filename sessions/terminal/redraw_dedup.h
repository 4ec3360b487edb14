/* redraw_dedup.h - keep a program's full redraw from being logged twice. */
#pragma once

#include "sessions/terminal/terminal_private.h"

/* The buffer's limit. Beyond it, lines are logged even if they are duplicates. */
#define REDRAW_DEDUP_BYTES_MAX ((size_t)8 << 20)

/* Call when the main screen is cleared. Returns whether that looks like the start of a redraw. */
bool redraw_dedup_begin(struct terminal *term);
/* Call when the cursor goes home, or before the top row is `erased`: a redraw may start so too. */
void redraw_dedup_begin_in_place(struct terminal *term, bool erased);
/* Whether a redraw has begun, and its text is still to come. */
bool redraw_dedup_is_waiting(const struct terminal *term);
/* Call at the end of a synchronised update, which may end the redraw. */
void redraw_dedup_end_update(struct terminal *term);
/* Ends any redraw in progress, and logs the buffered lines that are new. */
void redraw_dedup_end(struct terminal *term);
/* Ends the redraw, and logs all buffered lines without deduplication. */
void redraw_dedup_flush(struct terminal *term);
