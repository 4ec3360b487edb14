/* patch_move.c - move through a patch by files and hunks. */
#include "tui/dashboard/widgets/patch_move.h"

void patch_move_to(struct scroller *scroller, int row, int above)
{
	scroller->cursor = row;
	scroller->top = MAX(row - above, 0);
	/* Until the next frame measures the rows there, this must not count as the end. */
	scroller->rows = MAX(MIN(scroller->rows, scroller->count - scroller->top - 1), above + 1);
}

static void jump(const struct patch_view *view, struct scroller *scroller, enum diff_line_kind kind,
		 int step)
{
	const struct diff_line *lines = view->diff.lines;

	for (int row = scroller->cursor + step; row >= 0 && row < view->count; row += step) {
		int line = view->rows[row].index;

		if (view->rows[row].kind == PATCH_LINE && lines[line].kind == kind) {
			/* A file's first hunk comes with its heading. */
			patch_move_to(scroller, row,
				      kind == DIFF_HUNK && lines[line - 1].kind == DIFF_FILE);
			return;
		}
	}
}

bool patch_move(const struct patch_view *view, struct scroller *scroller, enum action action)
{
	int step = action == ACTION_FILE_NEXT || action == ACTION_HUNK_NEXT ? 1 : -1;

	scroller->count = view->count;
	if (action == ACTION_FILE_NEXT || action == ACTION_FILE_PREVIOUS) {
		jump(view, scroller, DIFF_FILE, step);
	} else if (action == ACTION_HUNK_NEXT || action == ACTION_HUNK_PREVIOUS) {
		jump(view, scroller, DIFF_HUNK, step);
	} else if (action == ACTION_PANE_DOWN || action == ACTION_PANE_UP) {
		struct scroller moved = { .count = view->count, scroller->rows, scroller->top };

		scroller_act(&moved, action == ACTION_PANE_DOWN ? ACTION_DOWN : ACTION_UP);
		scroller->cursor = scroller->selects ? scroller->cursor + moved.top - scroller->top
						     : moved.top;
		scroller->top = moved.top;
	} else {
		if (scroller->selects && (action == ACTION_PAGE_DOWN || action == ACTION_PAGE_UP))
			scroller->top +=
				action == ACTION_PAGE_DOWN ? scroller->rows : -scroller->rows;
		if (!scroller_act(scroller, action))
			return false;
		if (!scroller->selects)
			scroller->cursor = scroller->top;
	}
	return true;
}

void patch_move_follow(const struct patch_view *view, const struct patch_view *old,
		       struct scroller *scroller)
{
	int line = patch_view_line(old, scroller->cursor);

	if (line < 0 || old->diff.lines[line].file < 0 || !scroller->cursor)
		return;

	const struct diff_file *was = &old->diff.files[old->diff.lines[line].file];
	const struct diff_file *file = unified_diff_find(&view->diff, was->path);

	scroller->count = view->count;
	if (file)
		patch_move_to(scroller,
			      view->row_of[file->line + MIN(line - was->line, file->lines - 1)],
			      MAX(scroller->cursor - scroller->top, 0));
}
