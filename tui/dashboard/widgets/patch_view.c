/* patch_view.c - arrange a patch, its messages and its notes in rows. patch_draw.c draws them. */
#include "tui/dashboard/widgets/patch_view.h"

#include <string.h>

static void add_row(struct patch_view *view, enum patch_row_kind kind, int index)
{
	*array_push(view->rows, view->count) = (struct patch_row){ kind, index };
}

static void list_files(struct patch_view *view)
{
	for (int i = 0; i < view->diff.file_count; i++) {
		add_row(view, PATCH_LISTED, i);
		view->path_cols = MAX(view->path_cols, draw_width(view->diff.files[i].path));
	}
}

static void arrange(struct patch_view *view)
{
	const struct unified_diff *diff = &view->diff;
	int note = 0;

	free(take_ptr(&view->rows));
	view->count = 0;
	for (int i = 0; i < (int)view->messages.count; i++)
		add_row(view, PATCH_MESSAGE, i);
	for (int i = 0; i < diff->file_count; i++)
		view->marks[i].notes = 0;
	for (; note < view->note_count && view->notes[note].line < 0; note++)
		add_row(view, PATCH_NOTE, note);
	for (int i = 0; i < diff->line_count; i++) {
		const struct diff_line *line = &diff->lines[i];

		if (line->kind == DIFF_FILE && !line->file && view->lists_files &&
		    diff->file_count > 1)
			list_files(view);
		if (line->kind == DIFF_FILE && view->count)
			add_row(view, PATCH_BLANK, i);
		view->row_of[i] = view->count;
		add_row(view, PATCH_LINE, i);
		for (; note < view->note_count && view->notes[note].line == i; note++) {
			add_row(view, PATCH_NOTE, note);
			view->marks[MAX(line->file, 0)].notes++;
		}
	}
}

void patch_view_set(struct patch_view *view, struct buffer *patch, const struct strlist *messages)
{
	patch_view_done(view);
	unified_diff_parse(&view->diff, patch);
	strlist_extend(&view->messages, messages);
	view->marks = xcalloc(view->diff.file_count + 1, sizeof(*view->marks));
	view->picked = xcalloc(view->diff.hunk_count + 1, sizeof(*view->picked));
	view->row_of = xcalloc(view->diff.line_count + 1, sizeof(*view->row_of));
	arrange(view);
}

static void free_notes(struct patch_view *view)
{
	for (int i = 0; i < view->note_count; i++)
		free(view->notes[i].text);
	free(view->notes);
}

static int compare_notes(const void *left, const void *right)
{
	const struct patch_note *a = left, *b = right;

	return a->line - b->line ?: a->id - b->id;
}

void patch_view_set_notes(struct patch_view *view, struct patch_note *notes, int count)
{
	free_notes(view);
	view->notes = notes;
	view->note_count = count;
	if (count)
		qsort(notes, count, sizeof(*notes), compare_notes);
	arrange(view);
}

void patch_view_done(struct patch_view *view)
{
	unified_diff_done(&view->diff);
	strlist_done(&view->messages);
	free_notes(view);
	free(view->marks);
	free(view->picked);
	free(view->rows);
	free(view->row_of);
	*view = (struct patch_view){ .lists_files = view->lists_files };
}

int patch_view_line(const struct patch_view *view, int row)
{
	if (row < 0 || row >= view->count)
		return -1;

	const struct patch_row *at = &view->rows[row];

	if (at->kind == PATCH_NOTE)
		return view->notes[at->index].line;
	return at->kind == PATCH_LINE || at->kind == PATCH_BLANK ? at->index : -1;
}

const char *patch_view_match(const char *line, const char *text)
{
	return strpbrk(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") ? strstr(line, text)
							   : strcasestr(line, text);
}

static const char *searched_text(const struct patch_view *view, const struct patch_row *row)
{
	if (row->kind == PATCH_NOTE)
		return view->notes[row->index].text;
	if (row->kind != PATCH_LINE)
		return "";

	const struct diff_line *line = &view->diff.lines[row->index];

	return line->kind == DIFF_FILE ? view->diff.files[line->file].path : line->text;
}

int patch_view_find(const struct patch_view *view, int row, int step, const char *text)
{
	for (int i = 0; i < view->count; i++) {
		row = (row + step + view->count) % view->count;
		if (patch_view_match(searched_text(view, &view->rows[row]), text))
			return row;
	}
	return -1;
}
