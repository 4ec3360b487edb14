/* overstrike.c - apply backspaces by writing a line into cells, one for each character. */
#include "core/log/overstrike.h"

#include <string.h>

#include "core/base/text.h"

/* No character below it is two columns wide. */
#define WIDE_MIN 0x1100

enum {
	BOLD = 1,
	UNDERLINE = 2,
};

struct cell {
	uint32_t character;
	const char *text; /* with its combining marks; empty if it is printed already */
	size_t len;
	unsigned style;
	struct buffer sequences; /* that came before it */
};

struct row {
	struct cell *cells;
	size_t count, cursor;
	size_t moved; /* backspaces since the last character */
	struct buffer sequences;
};

static size_t cluster_len(const char *text, const char *end, uint32_t *character)
{
	size_t len = text_decode(text, end - text, character);

	while (text + len < end) {
		uint32_t mark;
		size_t more = text_decode(text + len, end - text - len, &mark);

		if ((mark < 0x300 || mark > 0x36f) && mark != 0xfe0f)
			break;
		len += more;
	}
	return len;
}

/* A wide character may come after a backspace for each of its columns. */
static void allow_for_width(struct row *row, uint32_t character)
{
	if (character < WIDE_MIN || row->moved != 2)
		return;
	row->moved = 1;
	if (row->cursor + 2 != row->count)
		return;

	struct cell *last = &row->cells[row->count - 1];

	if (last->character == character)
		row->cursor++;
	else if (last->character == '_' && last[-1].character == '_')
		last->len = 0;
}

static void write_cell(struct row *row, uint32_t character, const char *text, size_t len)
{
	allow_for_width(row, character);

	struct cell *cell = row->cursor < row->count ? &row->cells[row->cursor]
						     : array_push(row->cells, row->count);

	if (cell->character == character) {
		/* A meter that goes back over several characters repeats some by chance. */
		cell->style |= row->moved == 1 ? BOLD : 0;
	} else if (character == '_' && cell->character) {
		cell->style |= UNDERLINE;
	} else {
		*cell = (struct cell){ character, text, len, cell->character == '_' ? UNDERLINE : 0,
				       cell->sequences };
	}
	if (row->sequences.len)
		buffer_add(&cell->sequences, row->sequences.data, row->sequences.len);
	buffer_truncate(&row->sequences, 0);
	row->moved = 0;
	row->cursor += cell->character >= WIDE_MIN && row->cursor + 2 == row->count && !cell[1].len
			       ? 2
			       : 1;
}

static void change_style(unsigned *style, unsigned wanted, struct buffer *out)
{
	if ((*style ^ wanted) & BOLD)
		buffer_add_text(out, wanted & BOLD ? "\033[1m" : "\033[22m");
	if ((*style ^ wanted) & UNDERLINE)
		buffer_add_text(out, wanted & UNDERLINE ? "\033[4m" : "\033[24m");
	*style = wanted;
}

/* Also frees the row. */
static void print_row(struct row *row, bool colour, struct buffer *out)
{
	unsigned style = 0;

	for (size_t i = 0; i < row->count; i++) {
		struct cell *cell = &row->cells[i];

		if (cell->sequences.len)
			change_style(&style, 0, out);
		buffer_add(out, cell->sequences.data, cell->sequences.len);
		if (colour && cell->len)
			change_style(&style, cell->style, out);
		buffer_add(out, cell->text, cell->len);
		buffer_done(&cell->sequences);
	}
	change_style(&style, 0, out);
	buffer_add(out, row->sequences.data, row->sequences.len);
	buffer_done(&row->sequences);
	free(row->cells);
}

void overstrike_apply(struct buffer *line, size_t start, uint32_t before, bool colour)
{
	auto_free char *copy = xstrdup(line->data + start);
	const char *end = copy + strlen(copy);
	struct row row = { 0 };

	if (before)
		write_cell(&row, before, "", 0);
	for (const char *at = copy; at < end;) {
		uint32_t character;
		size_t len = 1;

		if (*at == '\b') {
			row.cursor -= row.cursor > 0;
			row.moved++;
		} else if (*at == '\033') {
			len = strcspn(at, "m") + 1;
			buffer_add(&row.sequences, at, len);
		} else {
			len = cluster_len(at, end, &character);
			write_cell(&row, character, at, len);
		}
		at += len;
	}
	buffer_truncate(line, start);
	print_row(&row, colour, line);
}
