/*
 * query.c - reply to terminal queries as an xterm with a dark background would.
 *
 * A reply becomes the program's input, so no reply echoes text that the program chose.
 */
#include "sessions/terminal/parse/query.h"

#include <string.h>

#include "core/base/version.h"

#define ANY (-1)
#define CELL_WIDTH_PX 8
#define CELL_HEIGHT_PX 16

static void report_cursor(const struct terminal *term, const struct csi *csi, struct buffer *out)
{
	int top = term->modes.flags & MODE_ORIGIN ? term->top : 0;

	buffer_printf(out, "\033[%s%d;%dR", csi->prefix ? "?" : "",
		      MAX(term->cursor.y - top, 0) + 1, cursor_col(term) + 1);
}

static void report_mode(const struct terminal *term, const struct csi *csi, struct buffer *out)
{
	/* Mode 2048 is reported as unsupported: no size reports are sent while detached. */
	int set =
		csi->params[0] == 2048 ? -1 : modes_get(&term->modes, csi->prefix, csi->params[0]);

	buffer_printf(out, "\033[%s%d;%d$y", csi->prefix ? "?" : "", csi->params[0],
		      set < 0 ? 0 : 2 - set);
}

static void report_keys(const struct terminal *term, const struct csi *csi, struct buffer *out)
{
	if (csi->final == 'u')
		buffer_printf(out, "\033[?%du", modes_key_flags(&term->modes));
	else
		buffer_printf(out, "\033[>4;%dm", term->modes.modify_other_keys);
}

static void report_size(const struct terminal *term, const struct csi *csi, struct buffer *out)
{
	int what = csi->params[0], rows = what == 16 ? 1 : term->rows;
	int cols = what == 16 ? 1 : term->cols;
	bool pixels = what < 18;

	buffer_printf(out, "\033[%d;%d;%dt", what - 10, pixels ? rows * CELL_HEIGHT_PX : rows,
		      pixels ? cols * CELL_WIDTH_PX : cols);
}

/* A row with neither `text` nor `report` is a query that goes unanswered, as in most terminals. */
static const struct query {
	char prefix, intermediate, final;
	int param;
	const char *text;
	void (*report)(const struct terminal *term, const struct csi *csi, struct buffer *out);
} queries[] = {
	{ 0, 0, 'c', 0, .text = "\033[?62;22c" },
	{ '>', 0, 'c', 0, .text = "\033[>1;10;0c" },
	{ '=', 0, 'c', 0, .text = "\033P!|00000000\033\\" },
	{ '>', 0, 'q', 0, .text = "\033P>|agenttop " AGENTTOP_VERSION "\033\\" },
	{ 0, 0, 'n', 5, .text = "\033[0n" },
	{ 0, 0, 'n', 6, .report = report_cursor },
	{ '?', 0, 'n', 6, .report = report_cursor },
	{ '?', 0, 'n', 996, .text = "\033[?997;1n" },
	{ '?', 0, 'n', .param = ANY },
	{ 0, '$', 'p', ANY, .report = report_mode },
	{ '?', '$', 'p', ANY, .report = report_mode },
	{ '?', 0, 'u', ANY, .report = report_keys },
	{ '?', 0, 'm', 4, .report = report_keys },
	{ '?', 0, 'm', .param = ANY },
	{ 0, 0, 't', 11, .text = "\033[1t" },
	{ 0, 0, 't', 13, .text = "\033[3;0;0t" },
	{ 0, 0, 't', 14, .report = report_size },
	{ 0, 0, 't', 15, .report = report_size },
	{ 0, 0, 't', 16, .report = report_size },
	{ 0, 0, 't', 18, .report = report_size },
	{ 0, 0, 't', 19, .report = report_size },
	{ 0, 0, 't', 20, .text = "\033]L\033\\" },
	{ 0, 0, 't', 21, .text = "\033]l\033\\" },
	{ '?', 0, 'S', .param = ANY },  /* graphics */
	{ 0, 0, 'x', .param = ANY },    /* line parameters */
	{ 0, '*', 'y', .param = ANY },  /* a checksum */
	{ 0, '$', 'w', .param = ANY },  /* presentation state */
	{ 0, '$', 'u', .param = ANY },  /* terminal state */
	{ 0, '"', 'v', .param = ANY },  /* displayed extent */
	{ 0, '\'', '|', .param = ANY }, /* the locator */
};

/* The buffer for replies, or NULL. */
static struct buffer *answers(const struct terminal *term)
{
	return term->sinks.controller ? term->sinks.fallback_answers : term->sinks.answers;
}

enum route query_csi(struct terminal *term, const struct csi *csi)
{
	for (const struct query *q = queries; q < queries + ARRAY_LEN(queries); q++) {
		if (q->final != csi->final || q->prefix != csi->prefix ||
		    q->intermediate != csi->intermediate ||
		    (q->param != ANY && q->param != csi->params[0]))
			continue;
		if (answers(term) && q->text)
			buffer_add_text(answers(term), q->text);
		if (answers(term) && q->report)
			q->report(term, csi, answers(term));
		return ROUTE_CONTROLLER;
	}
	return ROUTE_ALL;
}

enum route query_dcs(struct terminal *term, const char *text)
{
	struct buffer *out = answers(term);
	char sgr[STYLE_TEXT_MAX] = "";

	if (!out)
		return ROUTE_CONTROLLER;
	if (strcmp(text, "$qm") == 0) {
		style_format(sgr, ~term->cursor.style, term->cursor.style);
		buffer_printf(out, "\033P1$r%s\033\\", sgr + 2);
	} else if (strcmp(text, "$qr") == 0) {
		buffer_printf(out, "\033P1$r%d;%dr\033\\", term->top + 1, term->bottom + 1);
	} else if (strcmp(text, "$q\"q") == 0) {
		buffer_printf(out, "\033P1$r%d\"q\033\\", term->cursor.protected);
	} else if (strcmp(text, "$q q") == 0) {
		buffer_printf(out, "\033P1$r%d q\033\\", term->modes.cursor_shape);
	} else {
		buffer_printf(out, "\033P0%cr\033\\", text[0]);
	}
	return ROUTE_CONTROLLER;
}

static uint32_t palette_colour(int index)
{
	static const uint32_t basic[] = {
		0x000000, 0xcd0000, 0x00cd00, 0xcdcd00, 0x0000ee, 0xcd00cd, 0x00cdcd, 0xe5e5e5,
		0x7f7f7f, 0xff0000, 0x00ff00, 0xffff00, 0x5c5cff, 0xff00ff, 0x00ffff, 0xffffff,
	};
	static const uint32_t levels[] = { 0, 95, 135, 175, 215, 255 };
	int cube = index - 16;

	if (index < 16)
		return basic[index];
	if (index >= 232)
		return 0x010101U * (8 + 10 * (index - 232));
	return levels[cube / 36] << 16 | levels[cube / 6 % 6] << 8 | levels[cube % 6];
}

void query_colour(struct terminal *term, int number, int index, const char *end)
{
	struct buffer *out = answers(term);
	uint32_t rgb = palette_colour(number == 4 ? index : number == 11 ? 0 : 7);

	if (!out)
		return;
	buffer_printf(out, "\033]%d;", number);
	if (number == 4)
		buffer_printf(out, "%d;", index);
	buffer_printf(out, "rgb:%04x/%04x/%04x%s", (rgb >> 16) * 0x101, (rgb >> 8 & 255) * 0x101,
		      (rgb & 255) * 0x101, end);
}
