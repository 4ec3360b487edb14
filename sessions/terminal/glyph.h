/* glyph.h - write characters to screen cells, and read them back as UTF-8. */
#pragma once

#include "sessions/terminal/terminal_private.h"

/* Writes a prefix of the printable ASCII at `at`, and returns the end of that prefix. */
const char *glyph_write_ascii(struct terminal *term, const char *at, const char *end);
/* Writes any non-control character. */
void glyph_write(struct terminal *term, uint32_t character);
/* REP: repeats the last character. Whole rows beyond a screenful are left out. */
void glyph_repeat(struct terminal *term, int count);

enum glyph_joined {
	GLYPH_APART, /* it needs a cell of its own */
	GLYPH_JOINED,
	GLYPH_WIDENED, /* joined, and the cluster now needs a second column */
};

/* Appends `character` to the grapheme cluster before column `x`, if they combine. */
enum glyph_joined glyph_join(struct terminal *term, struct row *row, int x, uint32_t character);
/* The width in a terminal that adds up the widths of a cluster's characters, as xterm does. */
int glyph_summed_width(const struct terminal *term, uint32_t glyph);

/* What few cells have, and so is kept in a pool. */
struct glyph_extra {
	uint32_t underline; /* its colour */
	bool protected;
	const char *link; /* "" for none */
};

struct glyph_extra glyph_extra(const struct terminal *term, uint32_t code);
/* Call after the hyperlink, the underline colour or the protection changes. */
void glyph_update_extra(struct terminal *term);

/* Writes at most TERMINAL_CLUSTER_MAX bytes of UTF-8, and returns their end. */
char *glyph_text(const struct terminal *term, uint32_t glyph, char *out);
