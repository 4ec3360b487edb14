/* row.c - edit one row of screen cells, never leaving half of a wide character. */
#include "sessions/terminal/row.h"

#include <string.h>

void row_done(struct row *row)
{
	free(row->styles);
	*row = (struct row){ 0 };
}

static void copy_cells(struct row *row, int x, const struct row *source, int from, int count)
{
	if (count <= 0)
		return;
	memmove(row->styles + x, source->styles + from, count * sizeof(*row->styles));
	memmove(row->codes + x, source->codes + from, count * sizeof(*row->codes));
}

void row_reserve(struct row *row, int size)
{
	if (size <= row->size)
		return;

	struct row old = *row;

	row->size = roundup(MAX(size, old.size + old.size / 4), ROW_BLOCK);
	row->styles = xcalloc(row->size + ROW_BLOCK, sizeof(*row->styles) + sizeof(*row->codes));
	row->codes = (uint32_t *)(row->styles + row->size + ROW_BLOCK);
	copy_cells(row, 0, &old, 0, old.used);
	row_done(&old);
}

static void fill(struct row *row, int from, int to, uint64_t blank)
{
	for (int x = from; x < to; x++) {
		row->styles[x] = blank;
		row->codes[x] = GLYPH_ERASED;
	}
}

void row_extend(struct row *row, int len)
{
	row_reserve(row, len);
	fill(row, row->used, len, 0);
	row->used = MAX(row->used, len);
}

void row_split(struct row *row, int x)
{
	if (x > 0 && row_glyph(row, x) == GLYPH_TAIL)
		fill(row, x - 1, x + 1, 0);
}

void row_erase(struct row *row, int from, int to, uint64_t blank)
{
	if (from >= to)
		return;
	row_split(row, from);
	row_split(row, to);
	if (from < row->used)
		row->logged = 0;
	if (!blank && to >= row->used && !row->wrapped) {
		row->used = MIN(row->used, from);
		return;
	}
	row_extend(row, to);
	fill(row, from, to, blank);
}

void row_wrap_at(struct row *row, int len)
{
	row_erase(row, len, row->used, 0);
	row_extend(row, len);
	row->used = len;
	row->wrapped = true;
}

void row_insert(struct row *row, int x, int count, int cols, uint64_t blank)
{
	count = MIN(count, cols - x);
	if (count <= 0)
		return;
	row_split(row, x);
	row_split(row, cols - count);
	row_extend(row, MIN(MAX(row->used, x) + count, cols));
	copy_cells(row, x + count, row, x, row->used - x - count);
	fill(row, x, x + count, blank);
	row->logged = 0;
}

void row_delete(struct row *row, int x, int count, int cols, uint64_t blank)
{
	count = MIN(count, cols - x);
	if (count <= 0)
		return;
	row_split(row, x);
	row_split(row, x + count);
	copy_cells(row, x, row, x + count, row->used - x - count);
	row->used = MIN(row->used, MAX(x, row->used - count));
	row_erase(row, cols - count, cols, blank);
	row->logged = 0;
}

void row_append(struct row *row, const struct row *source, int from, int to)
{
	if (from >= to)
		return;
	row_reserve(row, row->used + to - from);
	copy_cells(row, row->used, source, from, to - from);
	row->used += to - from;
}

int row_written_len(const struct row *row)
{
	int len = row->used;

	while (len && row_glyph(row, len - 1) == GLYPH_ERASED)
		len--;
	return len;
}

int row_trimmed_len(const struct row *row)
{
	int len = row->used;

	while (len && (row_glyph(row, len - 1) == GLYPH_ERASED || row_glyph(row, len - 1) == ' '))
		len--;
	return len;
}
