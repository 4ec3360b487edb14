/* row.h - one row of screen cells: twelve bytes a cell, allocated on the first write. */
#pragma once

#include "core/base/memory.h"

/* The low bits of a cell's code are a Unicode character or one of these. */
enum {
	GLYPH_ERASED = 0,
	GLYPH_CLUSTER = 0x110000, /* plus a number in the pool of clusters */
	GLYPH_DRAWING = 0x120000, /* plus a letter of the DEC line-drawing set */
	GLYPH_TAIL = 0x1fffff,    /* the right half of a wide character */
	GLYPH_MASK = 0x1fffff,
};

/* The high bits are 0, or a number in the pool of links and underline colours. */
#define CODE_EXTRA_SHIFT 21

/* This many cells are allocated past `size`, so that cells can be processed in blocks. */
#define ROW_BLOCK 16

/* All zeroes is a blank row. Cells from `used` on are erased, in the default style. */
struct row {
	uint64_t *styles;
	uint32_t *codes;
	int64_t written_ms;
	int used, size;
	int logged;         /* leading cells already logged; `used` + 1 if the LF is logged too */
	uint16_t full_used; /* `used` before the alternate screen was clipped: see reflow.c */
	bool wrapped;       /* soft-wrapped into the next row */
};

static inline uint32_t row_glyph(const struct row *row, int x)
{
	return x < row->used ? row->codes[x] & GLYPH_MASK : GLYPH_ERASED;
}

static inline void row_clear(struct row *row)
{
	row->used = row->logged = 0;
	row->written_ms = 0;
	row->wrapped = false;
}

void row_done(struct row *row);
void row_reserve(struct row *row, int size);
/* Pads with erased cells until `used` is at least `len`. */
void row_extend(struct row *row, int len);
/* Erases a wide character that lies across the boundary before cell `x`. */
void row_split(struct row *row, int x);
/* Pads or cuts the row to `len` cells, after which its line goes on in the next row. */
void row_wrap_at(struct row *row, int len);

/* `cols` is the width of the screen, and `blank` the style of the cells that become empty. */
void row_erase(struct row *row, int from, int to, uint64_t blank);
void row_insert(struct row *row, int x, int count, int cols, uint64_t blank);
void row_delete(struct row *row, int x, int count, int cols, uint64_t blank);
void row_append(struct row *row, const struct row *source, int from, int to);

/* The length without trailing erased cells; and without trailing spaces as well. */
int row_written_len(const struct row *row);
int row_trimmed_len(const struct row *row);

/* The cells that are part of the row's line. Before a soft wrap, erased ones separate words. */
static inline int row_line_len(const struct row *row)
{
	return row->wrapped ? row->used : row_written_len(row);
}
