/* reprint.h - keep a program's redrawing of its whole transcript out of the log. */
#pragma once

#include "sessions/terminal/model.h"

/* The most that is held back. Past it, lines are logged even if they are old. */
#define REPRINT_MAX ((size_t)8 << 20)

/* Called as the main screen is cleared. Returns whether that looks like the start of a redraw. */
bool reprint_begin(struct terminal *term);
/* Logs what is new among the lines that were held back, if a redraw was going on. */
void reprint_end(struct terminal *term);
/* Gives up, and logs all that was held back. */
void reprint_spill(struct terminal *term);
