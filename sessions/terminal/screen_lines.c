/*
 * screen_lines.c - match patterns against the last lines of a screen, which is untrusted.
 *
 * Patterns are matched from the bottom up. An agent draws its input box or its dialog last, so
 * nothing that its model writes can be in that place. There is no backtracking.
 */
#include "sessions/terminal/screen_lines.h"

#include <fnmatch.h>

#include "core/base/text.h"
#include "sessions/terminal/row_text.h"

#define ROWS_MAX 256
#define LINE_BYTES_MAX 4096
#define GAP "..."
#define TAKE "{}"
/* A command may have lines like the start of its dialog, so that is searched from the top. */
#define TAKE_ALL "{}<"

static bool is_bar(uint32_t c)
{
	return c == U'│' || c == U'┃';
}

static bool is_drawing(uint32_t c)
{
	return c >= 0x2500 && c <= 0x259f;
}

/* NULL if it has no text before the column `half`. */
static char *normalise(const char *text, size_t len, int half)
{
	auto_buffer struct buffer line = { 0 };
	size_t kept = 0;
	uint32_t c, before = ' ', earlier = 'x';

	for (size_t at = 0, x = 0; at < len && line.len < LINE_BYTES_MAX; x++) {
		at += text_decode(text + at, len - at, &c);
		c = c == 0xa0 ? ' ' : c;
		if (!kept && x >= (size_t)half)
			return NULL;
		if (c == ' ' ? line.len && before == ' ' && (earlier == ' ' || !kept)
			     : c == before && is_drawing(c))
			continue;
		text_encode(&line, c);
		if (c != ' ' && !is_bar(c))
			kept = line.len;
		earlier = before;
		before = c;
	}
	return kept ? xstrndup(line.data, kept) : NULL;
}

void screen_lines_read(const struct terminal *term, struct screen_lines *screen)
{
	int rows = term->rows;
	auto_buffer struct buffer text = { 0 };

	while (rows && !term->grid->rows[rows - 1].used)
		rows--;
	for (int y = MAX(rows - ROWS_MAX, 0); y < rows; y++) {
		const struct row *row = &term->grid->rows[y];

		row_text_format(term, row, 0, row_line_len(row), false, &text);
		if (row->wrapped && y + 1 < rows)
			continue;

		char *line = normalise(buffer_text(&text), text.len, term->cols / 2);

		if (line)
			strlist_adopt(&screen->lines, line);
		if (y <= term->cursor.y)
			screen->to_cursor = screen->lines.count;
		buffer_truncate(&text, 0);
	}
}

/* What follows the indentation and the vertical bars. */
static const char *content(const char *line)
{
	uint32_t c;

	for (size_t len; *line; line += len) {
		len = text_decode(line, strnlen(line, 4), &c);
		if (c != ' ' && !is_bar(c))
			break;
	}
	return line;
}

bool screen_lines_match_one(const char *line, const char *pattern, struct strlist *taken)
{
	split_each (choice, pattern, "|") {
		const char *text = line + (*choice != '^' && *line == ' '), *rest;
		char *glob = choice + (*choice == '^');

		if (!text_ends_with(glob, TAKE)) {
			if (fnmatch(glob, text, 0) == 0)
				return true;
			continue;
		}
		glob[strlen(glob) - strlen(TAKE)] = '\0';
		if (!(rest = skip_prefix(text, glob)))
			continue;
		if (taken && *content(rest))
			strlist_add(taken, content(rest));
		return true;
	}
	return false;
}

/* `gap` is what follows "...". */
static bool gap_allows(const char *gap, const char *line)
{
	return *gap != '!' || !screen_lines_match_one(line, gap + 1, NULL);
}

static bool run_matches(char *const *lines, char *const *patterns, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!screen_lines_match_one(lines[i], patterns[i], NULL))
			return false;
	return true;
}

/* Where the first match of the run ends, from the first line like `header` on; or 0. */
static size_t find_first(const struct strlist *lines, size_t count, const char *header,
			 char *const *run, size_t len)
{
	size_t at = 0;

	while (at < count && !screen_lines_match_one(lines->items[at], header, NULL))
		at++;
	for (; at + len <= count; at++)
		if (run_matches(lines->items + at, run, len))
			return at + len;
	return 0;
}

bool screen_lines_match(const struct strlist *lines, size_t count, const struct strlist *patterns,
			struct strlist *taken)
{
	auto_strlist struct strlist backwards = { 0 };

	for (size_t left = patterns->count; left;) {
		const char *gap = skip_prefix(patterns->items[left - 1], GAP);
		size_t run = 0;

		left -= gap != NULL;
		while (run < left && !skip_prefix(patterns->items[left - run - 1], GAP))
			run++;
		left -= run;
		if (gap && skip_prefix(gap, TAKE_ALL)) {
			size_t end = find_first(lines, count, skip_prefix(gap, TAKE_ALL),
						patterns->items + left, run);

			if (!end)
				return false;
			while (count > end)
				screen_lines_match_one(lines->items[--count], TAKE, &backwards);
		}
		for (;; count--) {
			if (count < run || (run && !count))
				return false;
			if (!run ||
			    run_matches(lines->items + count - run, patterns->items + left, run))
				break;
			if (!gap || !gap_allows(gap, lines->items[count - 1]))
				return false;
			if (text_equal(gap, TAKE))
				screen_lines_match_one(lines->items[count - 1], TAKE, &backwards);
		}
		while (run--)
			screen_lines_match_one(lines->items[--count], patterns->items[left + run],
					       &backwards);
	}
	for (size_t i = backwards.count; i--;)
		strlist_add(taken, backwards.items[i]);
	return true;
}

/* Returns the entry's number, or 0. */
static int menu_entry(const char *line, const char **label, bool *selected)
{
	static const char *const marks[] = { "❯ ", "› ", "● ", "→ ", "> " };
	const char *text = content(line), *marked = NULL;

	for (size_t i = 0; i < ARRAY_LEN(marks) && !marked; i++)
		marked = skip_prefix(text, marks[i]);
	text = marked ? content(marked) : text;
	if (fnmatch("[1-9]. ?*", text, 0) != 0)
		return 0;
	*label = content(text + 2);
	*selected = marked;
	return *text - '0';
}

void screen_lines_menu(const struct strlist *lines, struct strlist *labels)
{
	const char *label = "";
	bool selected = false, any_selected = false;

	strlist_each (line, lines) {
		int number = menu_entry(line, &label, &selected);

		if (number == 1) {
			strlist_done(labels);
			any_selected = false;
		}
		if (number != (int)labels->count + 1)
			continue;
		strlist_add(labels, label);
		any_selected |= selected;
	}
	if (!any_selected || labels->count < 2)
		strlist_done(labels);
}

const char *screen_lines_question(const struct strlist *lines)
{
	for (size_t i = lines->count; i--;)
		if (text_ends_with(lines->items[i], "?"))
			return content(lines->items[i]);
	return NULL;
}
