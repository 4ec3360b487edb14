/* line_edit.c - edit a text of one line or several. */
#include "tui/dashboard/widgets/line_edit.h"

#include <string.h>

#include "core/base/text.h"
#include "sessions/terminal/char_width.h"

void line_edit_set(struct line_edit *edit, const char *text)
{
	buffer_truncate(&edit->text, 0);
	buffer_add_text(&edit->text, text);
	edit->cursor = edit->text.len;
}

void line_edit_done(struct line_edit *edit)
{
	buffer_done(&edit->text);
}

static size_t previous_char(const struct line_edit *edit)
{
	size_t at = edit->cursor;

	while (at && (edit->text.data[--at] & 0xc0) == 0x80)
		;
	return at;
}

static size_t next_char(const struct line_edit *edit)
{
	size_t at = edit->cursor;

	while (at < edit->text.len && (edit->text.data[++at] & 0xc0) == 0x80)
		;
	return at;
}

static size_t word_start(const struct line_edit *edit)
{
	size_t at = edit->cursor;

	while (at && strchr(" /\n", edit->text.data[at - 1]))
		at--;
	while (at && !strchr(" /\n", edit->text.data[at - 1]))
		at--;
	return at;
}

static size_t line_start(const struct line_edit *edit)
{
	const char *text = buffer_text(&edit->text), *newline = memrchr(text, '\n', edit->cursor);

	return newline ? (size_t)(newline - text) + 1 : 0;
}

static size_t line_end(const struct line_edit *edit)
{
	return edit->cursor + strcspn(buffer_text(&edit->text) + edit->cursor, "\n");
}

/* The end of as much of the line from `at` on as fits in `cols` columns. */
static size_t advance(const struct line_edit *edit, size_t at, int cols)
{
	while (at < edit->text.len && edit->text.data[at] != '\n') {
		struct char_cluster cluster =
			char_cluster(edit->text.data + at, edit->text.len - at);

		cols -= cluster.width;
		if (cols < 0)
			break;
		at += cluster.len;
	}
	return at;
}

/* Where the row after the one at `start` begins; beyond the text's end if there is none. */
static size_t next_row(const struct line_edit *edit, size_t start, int cols)
{
	/* The last column is for the cursor, and a row holds at least one wide character. */
	size_t end = advance(edit, start, MAX(cols - 1, 2));

	if (end == edit->text.len || edit->text.data[end] == '\n')
		return end + 1;

	const char *space = memrchr(edit->text.data + start, ' ', end - start + 1);

	return space ? (size_t)(space - edit->text.data) + 1 : end;
}

struct place {
	int row, column;
	size_t start, previous; /* of its row, and of the one above */
};

static char *row_text(const struct line_edit *edit, size_t start, size_t end)
{
	char *text = xstrndup(buffer_text(&edit->text) + start, end - start);

	for (char *at = text; (at = strpbrk(at, "\t\n"));)
		*at = ' ';
	return text;
}

static struct place find_place(const struct line_edit *edit, size_t offset, int cols)
{
	struct place place = { 0 };

	for (size_t next; (next = next_row(edit, place.start, cols)) <= offset; place.row++) {
		place.previous = place.start;
		place.start = next;
	}

	auto_free char *head = row_text(edit, place.start, offset);

	place.column = draw_width(head);
	return place;
}

/* Returns false if there is no such row. */
static bool move_vertically(struct line_edit *edit, bool up)
{
	int cols = edit->cols ?: LINE_EDIT_MAX;
	struct place place = find_place(edit, edit->cursor, cols);
	size_t start = up ? place.previous : next_row(edit, place.start, cols);

	if (up ? !place.row : start > edit->text.len)
		return false;
	edit->cursor = advance(edit, start, place.column);
	if (edit->cursor >= next_row(edit, start, cols)) {
		edit->cursor = next_row(edit, start, cols);
		edit->cursor = previous_char(edit);
	}
	return true;
}

/* Replaces the bytes from `start` to `end` with `character`, or deletes them if it is 0. */
static void replace(struct line_edit *edit, size_t start, size_t end, uint32_t character)
{
	auto_free char *rest = xstrdup(buffer_text(&edit->text) + end);

	buffer_truncate(&edit->text, start);
	if (character)
		text_encode(&edit->text, character);
	edit->cursor = edit->text.len;
	buffer_add_text(&edit->text, rest);
}

bool line_edit_is_full(const struct line_edit *edit)
{
	return edit->text.len >= LINE_EDIT_MAX;
}

/* The character that a key inserts, or 0. */
static uint32_t inserted_by(const struct line_edit *edit, const struct input *input)
{
	if (input_is_text(input->key))
		return input->key;
	if (edit->multiline && input_is_newline(input))
		return '\n';
	if (!input->pasted || input->key >= INPUT_CLICK)
		return 0;
	if (edit->multiline && (input->key == INPUT_ENTER || input->key == INPUT_TAB))
		return input->key == INPUT_TAB ? '\t' : '\n';
	return ' ';
}

bool line_edit_key(struct line_edit *edit, const struct input *input)
{
	int key = input->key;
	uint32_t character = inserted_by(edit, input);
	bool ends_crlf = edit->after_cr && input->pasted && input_is_newline(input);

	edit->after_cr = input->pasted && key == INPUT_ENTER && !input_is_newline(input);
	if (character) {
		if (!line_edit_is_full(edit) && !ends_crlf)
			replace(edit, edit->cursor, edit->cursor, character);
		return true;
	}
	if (edit->multiline && (key == INPUT_UP || key == INPUT_DOWN))
		return move_vertically(edit, key == INPUT_UP);
	if (key == INPUT_LEFT || key == INPUT_CTRL('b'))
		edit->cursor = previous_char(edit);
	else if (key == INPUT_RIGHT || key == INPUT_CTRL('f'))
		edit->cursor = next_char(edit);
	else if (key == INPUT_HOME || key == INPUT_CTRL('a'))
		edit->cursor = line_start(edit);
	else if (key == INPUT_END || key == INPUT_CTRL('e'))
		edit->cursor = line_end(edit);
	else if (key == INPUT_BACKSPACE)
		replace(edit, previous_char(edit), edit->cursor, 0);
	else if (key == INPUT_DELETE || key == INPUT_CTRL('d'))
		replace(edit, edit->cursor, next_char(edit), 0);
	else if (key == INPUT_CTRL('w'))
		replace(edit, word_start(edit), edit->cursor, 0);
	else if (key == INPUT_CTRL('u'))
		replace(edit, line_start(edit), edit->cursor, 0);
	else if (key == INPUT_CTRL('k'))
		replace(edit, edit->cursor, line_end(edit), 0);
	else
		return false;
	return true;
}

void line_edit_draw(const struct line_edit *edit, const struct pen *pen, bool focused)
{
	auto_free char *head = xstrndup(buffer_text(&edit->text), edit->cursor);
	struct pen inner = *pen;
	int cursor = draw_width(head);

	inner.area.x += pen->x;
	inner.area.cols -= pen->x;
	inner.x = MIN(0, inner.area.cols - 1 - cursor);
	if (focused && pen->y >= 0 && pen->y < pen->area.rows)
		display_cursor(inner.area.x + inner.x + cursor, inner.area.y + inner.y);
	draw_text(&inner, ROLE_TEXT, buffer_text(&edit->text));
}

int line_edit_count_rows(const struct line_edit *edit, int cols)
{
	return find_place(edit, edit->text.len, cols).row + 1;
}

void line_edit_draw_rows(struct line_edit *edit, struct area area, bool focused)
{
	struct place cursor = find_place(edit, edit->cursor, area.cols);
	struct pen pen = draw_in(area);

	edit->cols = area.cols;
	edit->top = MIN(edit->top, MAX(line_edit_count_rows(edit, area.cols) - area.rows, 0));
	edit->top = MAX(MIN(edit->top, cursor.row), cursor.row - area.rows + 1);
	pen.y = -edit->top;
	for (size_t at = 0, next; at <= edit->text.len && pen.y < area.rows; at = next) {
		next = next_row(edit, at, area.cols);
		if (pen.y >= 0) {
			auto_free char *text = row_text(edit, at, next);

			draw_text(&pen, ROLE_TEXT, text);
		}
		draw_newline(&pen);
	}
	if (focused && area.rows > 0)
		display_cursor(area.x + cursor.column, area.y + cursor.row - edit->top);
}
