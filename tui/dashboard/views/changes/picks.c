/* picks.c - pick the files and hunks that the Changes pane applies. */
#include "core/base/text.h"
#include "tui/dashboard/views/changes/changes_pane.h"

static bool is_all_picked(const struct patch_view *view, int index)
{
	return view->marks[index].picked == MAX(view->diff.files[index].hunks, 1);
}

static void toggle_file(struct patch_view *view, int index)
{
	const struct diff_file *file = &view->diff.files[index];
	bool picks = !is_all_picked(view, index);

	for (int i = 0; i < file->hunks; i++)
		view->picked[file->hunk + i] = picks;
	view->marks[index].picked = picks ? MAX(file->hunks, 1) : 0;
}

bool picks_act(struct pane *pane, enum action action)
{
	struct changes_pane *state = pane->state;
	struct patch_view *view = &state->diff.patch;
	const struct diff_line *line = changes_line(state);

	if (action != ACTION_PICK && action != ACTION_PICK_FILE)
		return false;
	if (state->range != CHANGES_UNAPPLIED) {
		dashboard_notice(pane->dash, ROLE_TEXT,
				 "Pick from the work that is not applied: %s leads back to it",
				 layout_key(pane->dash, ACTION_RANGE).text);
	} else if (!line || line->file < 0) {
		dashboard_notice(pane->dash, ROLE_TEXT, "Move to a file or a hunk first");
	} else if (action == ACTION_PICK_FILE || line->hunk < 0) {
		toggle_file(view, line->file);
	} else {
		view->picked[line->hunk] = !view->picked[line->hunk];
		view->marks[line->file].picked += view->picked[line->hunk] ? 1 : -1;
	}
	return true;
}

bool picks_carry(struct patch_view *view, const struct patch_view *old)
{
	bool all = true;

	for (int i = 0; i < old->diff.file_count; i++) {
		const struct diff_file *was = &old->diff.files[i];
		const struct diff_file *file =
			old->marks[i].picked ? unified_diff_find(&view->diff, was->path) : NULL;

		if (!file || !text_equal(file->ids, was->ids) || file->hunks != was->hunks) {
			all &= !old->marks[i].picked;
			continue;
		}
		view->marks[file - view->diff.files].picked = old->marks[i].picked;
		memcpy(view->picked + file->hunk, old->picked + was->hunk,
		       file->hunks * sizeof(*view->picked));
	}
	return all;
}

char *picks_describe(const struct patch_view *view, struct strlist *hunks)
{
	struct buffer text = { 0 };
	int whole = 0, parts = 0;

	for (int i = 0; i < view->diff.file_count; i++) {
		const struct diff_file *file = &view->diff.files[i];
		bool all = is_all_picked(view, i);

		whole += all;
		parts += all ? 0 : view->marks[i].picked;
		if (hunks && all)
			strlist_adopt(hunks, unified_diff_name_hunk(&view->diff, file, -1));
		for (int j = file->hunk; hunks && !all && j < file->hunk + file->hunks; j++)
			if (view->picked[j])
				strlist_adopt(hunks, unified_diff_name_hunk(&view->diff, file, j));
	}
	if (whole)
		buffer_printf(&text, "%d file%s", whole, whole == 1 ? "" : "s");
	if (parts)
		buffer_printf(&text, "%s%d hunk%s", whole ? " and " : "", parts,
			      parts == 1 ? "" : "s");
	return text.len ? buffer_take(&text) : NULL;
}
