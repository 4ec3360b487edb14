/*
 * draw.c - draw sanitised text, clipped to an area.
 *
 * Names, titles and output are untrusted. Only printable characters inside the pen's area reach
 * ncurses. SGR is converted to a style; no other escape sequence is interpreted.
 */
#include "tui/dashboard/term/draw.h"

#include <string.h>

#include "core/base/text.h"
#include "sessions/terminal/char_width.h"
#include "sessions/terminal/style.h"

#define TAB_COLS 8

struct cluster {
	wchar_t text[DISPLAY_CLUSTER_MAX + 1];
	int cols;
	bool padded; /* its second column is a space */
};

struct area area_row(struct area area, int y)
{
	return (struct area){ area.x, area.y + y, area.cols, y >= 0 && y < area.rows };
}

struct area area_inset(struct area area, int cols, int rows)
{
	return (struct area){ area.x + cols, area.y + rows, MAX(area.cols - 2 * cols, 0),
			      MAX(area.rows - 2 * rows, 0) };
}

bool area_contains(struct area area, int x, int y)
{
	return x >= area.x && x < area.x + area.cols && y >= area.y && y < area.y + area.rows;
}

static wchar_t ascii_for(uint32_t character)
{
	static const wchar_t symbols[] = L"─│╭╮╰╯├└▶◆◇●○✓✗■·…▲▼‹›▎•→▁▂▃▄▅▆▇█";
	static const char ascii[] = "-|++++|`>!^*o+x#-~^v<>|*>_.,:-=+#";
	const wchar_t *found = wcschr(symbols, (wchar_t)character);

	return found ? ascii[found - symbols] : L'?';
}

/*
 * Reads one character and its combining marks from non-empty text. Returns the bytes used.
 *
 * An emoji sequence takes two columns, as on a session's screen. Only its first character is drawn,
 * because ncurses and the terminal may disagree about the rest. They agree about a flag.
 */
static size_t read_cluster(const char *text, struct cluster *cluster)
{
	uint32_t character;
	size_t len = text_decode(text, strnlen(text, 4), &character);

	*cluster = (struct cluster){ .text = { (wchar_t)character }, .cols = 1 };
	if (text_is_control(character))
		cluster->text[0] = L'?';
	else if (character > '~' && !display_is_unicode())
		cluster->text[0] = ascii_for(character);
	else if (character > '~' && (cluster->cols = wcwidth((wchar_t)character)) < 1)
		*cluster = (struct cluster){ .text = { TEXT_REPLACEMENT }, .cols = 1 };

	uint32_t first = character, last = first;
	bool emoji = false;

	for (int count = 1; text[len] & 0x80; last = character) {
		size_t more = text_decode(text + len, strnlen(text + len, 4), &character);

		if (!char_is_emoji_modifier(first) &&
		    char_continues_emoji(first, last, count, character))
			emoji = true;
		else if (text_is_control(character) || char_width(character))
			break;
		len += more;
		if (!emoji && count < DISPLAY_CLUSTER_MAX && wcwidth((wchar_t)character) == 0)
			cluster->text[count++] = (wchar_t)character;
	}
	if (emoji)
		*cluster =
			(struct cluster){ { cluster->text[0] }, 2, .padded = cluster->cols == 1 };
	return len;
}

int draw_width(const char *text)
{
	struct cluster cluster;
	int cols = 0;

	for (; text && *text; cols += cluster.cols)
		text += read_cluster(text, &cluster);
	return cols;
}

/* In reverse video a colour would become the background, so only bold is kept. */
static uint64_t style_of(const struct pen *pen, enum role role)
{
	uint64_t style = role == ROLE_TEXT ? 0 : display_theme()->styles[role];

	return theme_layer(pen->base, pen->base & STYLE_REVERSE ? style & STYLE_BOLD : style);
}

static void put(struct pen *pen, const struct cluster *cluster, uint64_t style)
{
	if (pen->wraps && pen->x + cluster->cols > pen->area.cols && pen->x > pen->indent) {
		pen->x = pen->indent;
		pen->y++;
	}
	if (pen->x >= 0 && pen->x + cluster->cols <= pen->area.cols && pen->y >= 0 &&
	    pen->y < pen->area.rows) {
		display_put(pen->area.x + pen->x, pen->area.y + pen->y, cluster->text, style);
		if (cluster->padded)
			display_put(pen->area.x + pen->x + 1, pen->area.y + pen->y, L" ", style);
	}
	pen->x += cluster->cols;
}

struct pen draw_in(struct area area)
{
	return (struct pen){ .area = area, .base = display_theme()->styles[ROLE_TEXT] };
}

struct pen draw_on(struct area area, enum role role)
{
	struct pen pen = draw_in(area);

	pen.base = style_of(&pen, role);
	display_blank(area, pen.base);
	return pen;
}

void draw_newline(struct pen *pen)
{
	pen->x = 0;
	pen->y++;
}

void draw_text(struct pen *pen, enum role role, const char *text)
{
	uint64_t style = style_of(pen, role);
	struct cluster cluster;

	while (text && *text) {
		text += read_cluster(text, &cluster);
		put(pen, &cluster, style);
	}
}

void draw_printf(struct pen *pen, enum role role, const char *fmt, ...)
{
	va_list ap;

	va_start(ap, fmt);

	auto_free char *text = xvasprintf(fmt, ap);

	va_end(ap);
	draw_text(pen, role, text);
}

void draw_repeat(struct pen *pen, enum role role, const char *text, int count)
{
	while (count-- > 0)
		draw_text(pen, role, text);
}

static const char *skip_cols(const char *text, int cols)
{
	struct cluster cluster;

	for (; *text && cols > 0; cols -= cluster.cols)
		text += read_cluster(text, &cluster);
	return text;
}

void draw_fit(struct pen *pen, enum role role, const char *text, int cols, enum align align)
{
	struct pen cell = *pen;
	int excess = draw_width(text) - cols;

	if (cols <= 0)
		return;
	pen->x += cols;
	cell.wraps = false;
	if (excess <= 0) {
		cell.x -= align == ALIGN_RIGHT ? excess : 0;
		draw_text(&cell, role, text);
	} else if (align == ALIGN_TAIL) {
		draw_printf(&cell, role, "…%s", skip_cols(text, excess + 1));
	} else {
		cell.area.cols = MIN(pen->area.cols, pen->x - 1);
		draw_text(&cell, role, text);
		cell.area = pen->area;
		cell.x = pen->x - 1;
		draw_text(&cell, role, "…");
	}
}

void draw_words(struct pen *pen, enum role role, const char *text)
{
	for (size_t len; text && *text; text += len) {
		len = *text == ' ' ? 1 : strcspn(text, " ");

		auto_free char *word = xstrndup(text, len);
		int cols = draw_width(word);

		pen->wraps = *text != ' ';
		if (pen->wraps && pen->x + cols > pen->area.cols &&
		    pen->indent + cols <= pen->area.cols) {
			pen->x = pen->indent;
			pen->y++;
		}
		draw_text(pen, role, word);
	}
	pen->wraps = false;
}

/* Returns what follows the SGR at `text`, or NULL if there is none. */
static const char *read_style(const char *text, const char *end, uint64_t *style)
{
	struct csi sgr;
	uint32_t underline = 0;

	if (text[0] != ESC || text[1] != '[')
		return NULL;
	text = csi_parse(text + 2, end, &sgr);
	if (!text || sgr.final != 'm' || sgr.prefix || sgr.intermediate)
		return NULL;
	*style = style_apply(*style, &underline, &sgr);
	return text;
}

/* With the space after it, which would else start the next row. */
static bool word_fits(const char *text, const char *end, int cols)
{
	while (text < end && *text != ' ' && cols >= 0) {
		struct cluster cluster = { .cols = 0 };
		const char *after = read_style(text, end, &(uint64_t){ 0 });

		text = after ?: text + read_cluster(text, &cluster);
		cols -= cluster.cols;
	}
	return text < end ? cols > 0 : cols >= 0;
}

void draw_styled(struct pen *pen, enum role role, const char *text, const struct highlight *matches,
		 size_t count)
{
	static const struct cluster blank = { .text = L" ", .cols = 1 };
	const char *end = text + strlen(text);
	uint64_t base = style_of(pen, role), own = 0;
	int left = pen->x;

	for (size_t at = 0, match = 0; text < end && (pen->wraps || pen->x < pen->area.cols);) {
		const char *after = read_style(text, end, &own);
		struct cluster cluster;

		if (after) {
			text = after;
			continue;
		}
		while (match < count && matches[match].end <= at)
			match++;

		bool matched = match < count && matches[match].start <= at;
		uint64_t style =
			matched ? style_of(pen, matches[match].role) : theme_layer(base, own);
		size_t len = read_cluster(text, &cluster);
		int cells = *text == '\t' ? TAB_COLS - (pen->x - left) % TAB_COLS : 1;

		while (cells--)
			put(pen, *text == '\t' ? &blank : &cluster, style);
		if (pen->wraps && pen->keeps_words && *text == ' ' && pen->x > pen->area.cols / 2 &&
		    !word_fits(text + len, end, pen->area.cols - pen->x)) {
			pen->x = pen->indent;
			pen->y++;
		}
		text += len;
		at += len;
	}
}

void draw_box(struct area area, enum role role)
{
	struct pen pen = draw_on(area, ROLE_TEXT);

	for (; pen.y < area.rows; draw_newline(&pen)) {
		bool top = pen.y == 0, bottom = pen.y == area.rows - 1;

		draw_text(&pen, role, top ? "╭" : bottom ? "╰" : "│");
		draw_repeat(&pen, role, "─", top || bottom ? area.cols - 2 : 0);
		pen.x = area.cols - 1;
		draw_text(&pen, role, top ? "╮" : bottom ? "╯" : "│");
	}
}
