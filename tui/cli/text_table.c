/* text_table.c - print a table, narrowing or hiding columns to fit the terminal. */
#include "tui/cli/text_table.h"

#include <assert.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "core/base/message.h"
#include "core/base/text.h"
#include "sessions/terminal/char_width.h"

#define COLUMNS_MAX 20
#define GAP 2
#define ELLIPSIS ".."
#define ELLIPSIS_WIDTH 2

struct text_table_cell {
	char *text;
	int width;
	enum table_tone tone;
};

/* A width of 0 hides a column. */
struct layout {
	const struct table_column *columns;
	size_t count;
	int widths[COLUMNS_MAX];
};

/* The length of the longest prefix of `text` that is at most `room` wide. Sets its width. */
static size_t measure(const char *text, int room, int *width)
{
	size_t at = 0, len = strlen(text);

	/* The last ASCII character before others may begin a keycap. */
	while (at < (size_t)MAX(room, 0) && at < len && !((text[at] | text[at + 1]) & 0x80))
		at++;
	for (*width = (int)at; at < len;) {
		struct char_cluster cluster = char_cluster(text + at, len - at);

		if (*width + cluster.width > room)
			break;
		*width += cluster.width;
		at += cluster.len;
	}
	return at;
}

void text_table_add(struct text_table *table, enum table_tone tone, const char *text)
{
	struct text_table_cell *cell = array_push(table->cells, table->count);

	cell->text = text_sanitise(text ? text : "");
	cell->tone = tone;
	measure(cell->text, INT_MAX, &cell->width);
}

void text_table_done(struct text_table *table)
{
	for (size_t i = 0; i < table->count; i++)
		free(table->cells[i].text);
	free(table->cells);
	*table = (struct text_table){ .columns = table->columns };
}

static struct layout natural_layout(const struct text_table *table)
{
	struct layout layout = { .columns = table->columns };

	while (table->columns[layout.count].title)
		layout.count++;
	assert(layout.count && layout.count <= COLUMNS_MAX && table->count % layout.count == 0);
	for (size_t i = 0; i < table->count; i++) {
		const struct table_column *column = &table->columns[i % layout.count];
		int *width = &layout.widths[i % layout.count];

		if (table->cells[i].width)
			*width =
				MAX(MAX(*width, table->cells[i].width), (int)strlen(column->title));
		if (column->most)
			*width = MIN(*width, column->most);
	}
	return layout;
}

static int total_width(const struct layout *layout)
{
	int total = -GAP;

	for (size_t i = 0; i < layout->count; i++)
		total += layout->widths[i] ? layout->widths[i] + GAP : 0;
	return total;
}

/* Narrows the widest columns until the table fits, and returns whether it does. */
static bool narrow(struct layout *layout, int room, bool force)
{
	for (int excess = total_width(layout) - room; excess > 0; excess--) {
		int *widest = NULL;

		for (size_t i = 0; i < layout->count; i++) {
			int least = force ? ELLIPSIS_WIDTH + 1 : layout->columns[i].least;

			if (least && layout->widths[i] > least &&
			    (!widest || layout->widths[i] > *widest))
				widest = &layout->widths[i];
		}
		if (!widest)
			return false;
		--*widest;
	}
	return true;
}

static bool hide_one(struct layout *layout, bool only_yielding)
{
	size_t chosen = 0;
	int highest = 0;

	for (size_t i = 0; i < layout->count; i++) {
		if (layout->widths[i] && layout->columns[i].spare > highest &&
		    (layout->columns[i].yields || !only_yielding)) {
			highest = layout->columns[i].spare;
			chosen = i;
		}
	}
	if (highest)
		layout->widths[chosen] = 0;
	return highest;
}

static struct layout fit(struct layout layout, int room)
{
	while (total_width(&layout) > room && hide_one(&layout, true))
		;
	do {
		struct layout narrowed = layout;

		if (narrow(&narrowed, room, false))
			return narrowed;
	} while (hide_one(&layout, false));
	narrow(&layout, room, true);
	return layout;
}

/* The cell's text, at most `room` wide. */
static char *cut(const struct text_table_cell *cell, bool keeps_tail, int room, int *width)
{
	int kept = room - ELLIPSIS_WIDTH;

	*width = cell->width;
	if (cell->width <= room)
		return xstrdup(cell->text);
	if (!keeps_tail) {
		size_t len = measure(cell->text, kept, width);

		*width += ELLIPSIS_WIDTH;
		return xasprintf("%.*s" ELLIPSIS, (int)len, cell->text);
	}

	int dropped;
	size_t len = measure(cell->text, cell->width - kept, &dropped);

	/* The cut would split a wide character. */
	if (cell->width - dropped > kept)
		len = measure(cell->text, cell->width - kept + 1, &dropped);
	*width = cell->width - dropped + ELLIPSIS_WIDTH;
	return xasprintf(ELLIPSIS "%s", cell->text + len);
}

static void write_row(const struct layout *layout, const struct text_table_cell *cells, FILE *out,
		      bool colour)
{
	static const char *const tones[TONES] = {
		[TONE_PLAIN] = "",          [TONE_STRONG] = "\033[1m",    [TONE_FAINT] = "\033[2m",
		[TONE_GOOD] = "\033[32m",   [TONE_URGENT] = "\033[1;33m", [TONE_BAD] = "\033[31m",
		[TONE_ACCENT] = "\033[36m", [TONE_IDLE] = "\033[2m",      [TONE_DONE] = "\033[1m",
		[TONE_ADDED] = "",          [TONE_REMOVED] = "",
	};
	int spaces = 0; /* spaces not yet written, so that no line ends in one */

	for (size_t i = 0; i < layout->count; i++) {
		const struct table_column *column = &layout->columns[i];
		const char *tone = colour ? tones[cells[i].tone] : "";
		int width;

		if (!layout->widths[i])
			continue;

		auto_free char *text =
			cut(&cells[i], column->keeps_tail, layout->widths[i], &width);
		int padding = layout->widths[i] - width;

		spaces += column->right ? padding : 0;
		if (*text) {
			for (; spaces > 0; spaces--)
				putc_unlocked(' ', out);
			if (*tone)
				fprintf(out, "%s%s\033[m", tone, text);
			else
				fputs(text, out);
		}
		spaces += GAP + (column->right ? 0 : padding);
	}
	fputc('\n', out);
}

void text_table_write(const struct text_table *table, FILE *out, int width, bool colour)
{
	struct layout layout = natural_layout(table);
	auto_text_table struct text_table titles = { .columns = table->columns };

	if (!table->count)
		return;
	if (width)
		layout = fit(layout, width);
	for (size_t i = 0; i < layout.count; i++)
		text_table_add(&titles, TONE_FAINT, table->columns[i].title);
	write_row(&layout, titles.cells, out, colour);
	for (size_t i = 0; i < table->count; i += layout.count)
		write_row(&layout, &table->cells[i], out, colour);
}

void text_table_print(const struct text_table *table)
{
	struct winsize size = { 0 };

	ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
	text_table_write(table, stdout, size.ws_col, message_uses_colour(STDOUT_FILENO));
}
