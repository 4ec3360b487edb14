/*
 * patch_draw.c - draw a patch.
 *
 * A frame measures and compares only the rows around the visible ones, so its cost does not grow
 * with the patch.
 */
#include "tui/dashboard/widgets/patch_draw.h"

#include <stdio.h>
#include <string.h>

#include "core/base/text.h"
#include "sessions/terminal/style.h"
#include "tui/dashboard/widgets/word_diff.h"

/* In the list of files that starts a patch. */
#define PATH_COLS_MAX 60
#define COUNTS_COLS 22
/* Of a line: more than a screen holds, and than the scroller moves sideways. */
#define DRAWN_BYTES_MAX 16384
/* With less room for the text, there are no line numbers. */
#define TEXT_COLS_MIN 30
#define MARGIN_COLS 2
#define TAB_COLS 4

struct frame {
	const struct patch_view *view;
	struct area area;
	const char *search;
	int left;   /* columns scrolled sideways */
	int margin; /* for the cursor and the picks */
	int digits; /* of a line number; 0 for none */
};

static struct frame frame_of(const struct patch_view *view, const struct scroller *scroller,
			     struct area area)
{
	struct frame frame = { view,
			       area,
			       NULL,
			       scroller->left,
			       scroller->selects ? MARGIN_COLS : 0,
			       snprintf(NULL, 0, "%d", view->diff.last_number) };

	if (area.cols - frame.margin - 2 * (frame.digits + 1) < TEXT_COLS_MIN)
		frame.digits = 0;
	return frame;
}

/* Moves the pen's left edge. */
static void narrow(struct pen *pen, int cols)
{
	pen->area.x += cols;
	pen->area.cols = MAX(pen->area.cols - cols, 0);
	pen->x = 0;
}

static int number_cols(const struct frame *frame)
{
	return frame->digits ? 2 * (frame->digits + 1) : 0;
}

static void write_counts(struct pen *pen, const struct diff_file *file)
{
	if (file->added)
		draw_printf(pen, ROLE_ADDED, " +%d", file->added);
	if (file->removed)
		draw_printf(pen, ROLE_REMOVED, " -%d", file->removed);
	if (file->binary)
		draw_text(pen, ROLE_FAINT, " binary");
}

static void write_summary(struct pen *pen, const struct diff_file *file)
{
	pen->x++;
	write_counts(pen, file);
	draw_text(pen, ROLE_FAINT,
		  file->created    ? " new"
		  : file->deleted  ? " deleted"
		  : file->old_path ? " renamed"
				   : "");
}

static void write_heading(const struct frame *frame, struct pen *pen, int index)
{
	const struct diff_file *file = &frame->view->diff.files[index];
	bool found = frame->search && patch_view_match(file->path, frame->search);

	pen->wraps = true;
	draw_text(pen, found ? ROLE_MATCH : ROLE_STRONG, file->path);
	write_summary(pen, file);
	if (file->old_path)
		draw_printf(pen, ROLE_FAINT, " from %s", file->old_path);
	if (frame->view->marks[index].read)
		draw_text(pen, ROLE_DONE, " ✓ read");
	pen->wraps = false;
	pen->x++;
	draw_repeat(pen, ROLE_BORDER, "─", pen->area.cols - pen->x);
}

/* Without its sign, and with tabs as spaces. */
static char *code_of(const struct diff_line *line)
{
	struct buffer out = { 0 };

	for (const char *at = line->text + 1; *at; at++) {
		if (out.len >= DRAWN_BYTES_MAX) {
			buffer_add_text(&out, "…");
			break;
		}
		if (*at == '\t')
			buffer_printf(&out, "%*s", (int)(TAB_COLS - out.len % TAB_COLS), "");
		else if (*at == '\r' && !at[1])
			buffer_add_text(&out, "␍");
		else
			buffer_add_byte(&out, *at);
	}
	return buffer_take(&out);
}

static size_t find_matches(const char *text, const char *search, struct highlight *spans)
{
	size_t count = 0;

	for (const char *at = text;
	     search && count < WORD_DIFF_MAX && (at = patch_view_match(at, search));
	     at += strlen(search))
		spans[count++] =
			(struct highlight){ at - text, at - text + strlen(search), ROLE_MATCH };
	return count;
}

static size_t find_words(const struct frame *frame, const struct diff_line *line, const char *code,
			 struct highlight *spans)
{
	if (line->partner < 0)
		return 0;

	auto_free char *other = code_of(&frame->view->diff.lines[line->partner]);
	bool added = line->kind == DIFF_ADDED;
	size_t count = word_diff(added ? other : code, added ? code : other, added, spans);

	for (size_t i = 0; i < count; i++)
		spans[i].role = added ? ROLE_ADDED_WORD : ROLE_REMOVED_WORD;
	return count;
}

static void write_code(const struct frame *frame, struct pen *pen, const struct diff_line *line)
{
	enum role role = line->kind == DIFF_ADDED     ? ROLE_ADDED
			 : line->kind == DIFF_REMOVED ? ROLE_REMOVED
						      : ROLE_TEXT;
	auto_free char *code = code_of(line);
	struct highlight spans[WORD_DIFF_MAX];
	size_t count = 0;

	if (frame->digits)
		draw_printf(pen, ROLE_FAINT, "%*.0d %*.0d", frame->digits, line->old, frame->digits,
			    line->new);
	narrow(pen, number_cols(frame));
	draw_printf(pen, role, "%c", *line->text);
	narrow(pen, 1);
	if (pen->area.rows)
		count = find_matches(code, frame->search, spans)
				?: find_words(frame, line, code, spans);
	pen->wraps = pen->keeps_words = !frame->left;
	pen->x = -frame->left;
	draw_styled(pen, role, code, spans, count);
}

static void write_line(const struct frame *frame, struct pen *pen, const struct diff_line *line)
{
	if (line->kind == DIFF_FILE) {
		write_heading(frame, pen, line->file);
	} else if (line->kind >= DIFF_CONTEXT) {
		write_code(frame, pen, line);
	} else if (line->kind == DIFF_HUNK) {
		const char *close = strstr(line->text, " @@");
		struct highlight context = { close ? close - line->text + strlen(" @@") : SIZE_MAX,
					     SIZE_MAX, ROLE_FAINT };

		draw_styled(pen, ROLE_ACCENT, line->text, &context, 1);
	} else {
		auto_free char *text = xstrndup(line->text, DRAWN_BYTES_MAX);

		pen->wraps = true;
		draw_styled(pen, line->kind == DIFF_TEXT ? ROLE_TEXT : ROLE_FAINT, text, NULL, 0);
	}
}

/* The bar is where a line has its sign, so a file cannot imitate a note. */
static void write_note(const struct frame *frame, struct pen *pen, const struct patch_note *note)
{
	narrow(pen, number_cols(frame));

	struct pen bar = *pen;

	narrow(pen, 2);
	draw_words(pen, ROLE_BLOCKED, note->text);
	for (; bar.y <= pen->y; draw_newline(&bar))
		draw_text(&bar, ROLE_BLOCKED, "▎");
}

static void write_row(const struct frame *frame, struct pen *pen, int index)
{
	const struct patch_view *view = frame->view;
	const struct patch_row *row = &view->rows[index];

	narrow(pen, frame->margin);
	if (row->kind == PATCH_MESSAGE) {
		draw_words(pen, ROLE_BLOCKED, view->messages.items[row->index]);
	} else if (row->kind == PATCH_LISTED) {
		draw_fit(pen, ROLE_TEXT, view->diff.files[row->index].path,
			 MIN(view->path_cols, MIN(PATH_COLS_MAX, pen->area.cols - COUNTS_COLS)),
			 ALIGN_TAIL);
		write_summary(pen, &view->diff.files[row->index]);
	} else if (row->kind == PATCH_LINE) {
		write_line(frame, pen, &view->diff.lines[row->index]);
	} else if (row->kind == PATCH_NOTE) {
		write_note(frame, pen, &view->notes[row->index]);
	}
}

/* It may be more than the area has. */
static int height_of(const struct frame *frame, int index)
{
	struct pen pen = draw_in((struct area){ .cols = frame->area.cols });

	write_row(frame, &pen, index);
	return pen.y + 1;
}

/* The first row from which all up to `last` are visible. */
static int top_for(const struct frame *frame, int last)
{
	int top = last, room = frame->area.rows - height_of(frame, last);

	while (top > 0 && (room -= height_of(frame, top - 1)) >= 0)
		top--;
	return top;
}

static void fit(const struct frame *frame, struct scroller *scroller)
{
	int count = frame->view->count, room = frame->area.rows;
	/* The scroller stopped at the end as if all rows were as high as those that it last saw. */
	bool at_end = scroller->top && scroller->top + scroller->rows >= count;
	int top = MIN(at_end ? count : scroller->top, top_for(frame, count - 1));

	scroller->cursor = MAX(0, MIN(scroller->cursor, count - 1));
	if (scroller->selects) {
		int last = scroller->cursor;

		/* A line's note comes into view with it. */
		last += last + 1 < count && frame->view->rows[last + 1].kind == PATCH_NOTE;
		top = MIN(MAX(top, top_for(frame, last)), scroller->cursor);
	}
	scroller->top = top;
	scroller->count = count;
	scroller->rows = 0;
	while (top < count && (room -= height_of(frame, top++)) >= 0)
		scroller->rows++;
	scroller->rows = MAX(scroller->rows, 1);
}

static const char *pick_mark(const struct patch_view *view, int file)
{
	int picked = view->marks[file].picked;

	return !picked ? " " : picked < view->diff.files[file].hunks ? "○" : "●";
}

static void write_margin(const struct patch_view *view, struct pen pen, int row, bool current)
{
	int index = view->rows[row].kind == PATCH_BLANK ? -1 : patch_view_line(view, row);
	const struct diff_line *line = index < 0 ? NULL : &view->diff.lines[index];

	draw_text(&pen, ROLE_KEY, current ? "▶" : " ");
	if (line && line->kind == DIFF_FILE && view->rows[row].kind == PATCH_LINE)
		draw_text(&pen, ROLE_KEY, pick_mark(view, line->file));
	for (; line && line->hunk >= 0 && view->picked[line->hunk] && pen.y < pen.area.rows;
	     pen.y++) {
		pen.x = 1;
		draw_text(&pen, ROLE_KEY, line->kind == DIFF_HUNK ? "●" : "▎");
	}
}

void patch_draw(const struct patch_view *view, struct scroller *scroller, struct area area,
		const char *search)
{
	struct frame frame = frame_of(view, scroller, area);

	if (!view->count) {
		scroller_fit(scroller, 0, area.rows);
		return;
	}
	frame.search = search && *search ? search : NULL;
	fit(&frame, scroller);
	for (int i = scroller->top, y = 0; i < view->count && y < area.rows; i++) {
		int height = height_of(&frame, i);
		struct area rest = { area.x, area.y + y, area.cols, MIN(height, area.rows - y) };
		struct pen pen = draw_in(rest);
		bool current = scroller->selects && i == scroller->cursor;

		/* Reverse video would hide the colours and the changed words. */
		if (current && !(display_theme()->styles[ROLE_SELECTED] & STYLE_REVERSE))
			pen = draw_on(rest, ROLE_SELECTED);
		if (frame.margin)
			write_margin(view, pen, i, current);
		write_row(&frame, &pen, i);
		y += height;
		/* It cannot be scrolled through, so it must not seem to end there. */
		if (y > area.rows && i == scroller->top) {
			pen = draw_on(area_row(area, area.rows - 1), ROLE_TEXT);
			draw_text(&pen, ROLE_BLOCKED, "… this line goes on");
		}
	}
}

int patch_draw_row_at(const struct patch_view *view, const struct scroller *scroller,
		      struct area area, int y)
{
	struct frame frame = frame_of(view, scroller, area);

	for (int i = scroller->top; i < view->count; i++)
		if ((y -= height_of(&frame, i)) < 0)
			return i;
	return -1;
}

static void write_file_marks(const struct patch_view *view, struct pen *pen, int index)
{
	const struct diff_file *file = &view->diff.files[index];

	draw_text(pen, ROLE_KEY, pick_mark(view, index));
	if (view->marks[index].read)
		draw_text(pen, ROLE_DONE, "✓");
	else if (file->created || file->deleted)
		draw_text(pen, file->created ? ROLE_ADDED : ROLE_REMOVED,
			  file->created ? "A" : "D");
	else
		draw_text(pen, ROLE_ACCENT, file->old_path ? "R" : "M");
	pen->x++;
}

static void write_file_counts(const struct patch_view *view, struct pen *pen, int index)
{
	const struct diff_file *file = &view->diff.files[index];

	if (view->marks[index].notes)
		draw_printf(pen, ROLE_BLOCKED, " ◆%d", view->marks[index].notes);
	write_counts(pen, file);
	if (file->old_path && !file->hunks && !file->binary)
		draw_text(pen, ROLE_FAINT, " renamed");
}

/* The folder is faint, and is what a narrow list cuts. */
static void write_path(struct pen *pen, const char *path, int cols, enum role role)
{
	const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
	auto_free char *folder = xstrndup(path, name - path);
	int end = pen->x + cols;

	draw_fit(pen, ROLE_FAINT, folder, MIN(draw_width(folder), cols - draw_width(name)),
		 ALIGN_TAIL);
	draw_fit(pen, role, name, end - pen->x, ALIGN_TAIL);
}

void patch_draw_files(const struct patch_view *view, struct scroller *scroller, struct area area)
{
	scroller_fit(scroller, view->diff.file_count, area.rows);
	for (int i = scroller->top; i < MIN(scroller->count, scroller->top + area.rows); i++) {
		struct pen pen = draw_on(area_row(area, i - scroller->top),
					 i == scroller->cursor ? ROLE_SELECTED : ROLE_TEXT);
		struct pen counts = { 0 };

		write_file_counts(view, &counts, i);
		write_file_marks(view, &pen, i);
		write_path(&pen, view->diff.files[i].path, area.cols - pen.x - counts.x,
			   view->marks[i].read ? ROLE_FAINT : ROLE_TEXT);
		write_file_counts(view, &pen, i);
	}
}
