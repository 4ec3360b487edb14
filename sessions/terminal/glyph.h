/* glyph.h - putting characters into cells, and reading them back. */
#pragma once

#include "sessions/terminal/model.h"

/* Writes some of the printable ASCII that starts at `at`, and returns how far it got. */
const char *glyph_write_ascii(struct terminal *term, const char *at, const char *end);
/* Writes any character that is no control. */
void glyph_write(struct terminal *term, uint32_t character);
/* Writes the last character again, at most to the end of the row. */
void glyph_repeat(struct terminal *term, int count);

/* Joins `character` to the last cell before `x` if it belongs there, and says whether it did. */
bool glyph_join(struct terminal *term, struct row *row, int x, uint32_t character);

/* Follows a change of the link or the underline's colour. */
void glyph_update_extra(struct terminal *term);

/* Writes at most TERMINAL_CLUSTER_MAX bytes of UTF-8, and returns their end. */
char *glyph_text(const struct terminal *term, uint32_t glyph, char *out);
