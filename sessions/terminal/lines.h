/* lines.h - rows as text with colour, for the log. transcript.h describes the form. */
#pragma once

#include "sessions/terminal/model.h"

/* Cells `from` to `to`, ending in the default style. */
void lines_format(const struct terminal *term, const struct row *row, int from, int to, bool colour,
		  struct buffer *out);
/* What the log lacks of the first `count` rows of `plane`. The last line is ended. */
void lines_unlogged(const struct terminal *term, const struct plane *plane, int count,
		    struct buffer *out);
/* Logs a row that leaves the main screen. */
void lines_log(struct terminal *term, const struct row *row);
/* Whole lines from the last `len` bytes of the log; its last line may not have ended. */
void lines_recall(const struct terminal *term, size_t len, struct buffer *out);
