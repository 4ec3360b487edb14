/*
 * unified_diff.c - fuzz the parser of patches, and the drawing of one, with display.c replaced.
 *
 * No patch puts a control character on the display, or anything outside its area.
 */
#include "sessions/review/unified_diff.h"

#include <locale.h>

#include "tests/support/fuzz.h"
#include "tui/dashboard/widgets/patch_draw.h"
#include "tui/dashboard/widgets/patch_move.h"

static struct area box = { 3, 2, 0, 6 };

bool display_is_unicode(void)
{
	return true;
}

const struct theme *display_theme(void)
{
	static const struct theme plain;

	return &plain;
}

void display_blank(struct area area, uint64_t style)
{
}

void display_put(int x, int y, const wchar_t *cluster, uint64_t style)
{
	assert(area_contains(box, x, y) &&
	       area_contains(box, x + wcswidth(cluster, DISPLAY_CLUSTER_MAX) - 1, y));
	for (; *cluster; cluster++)
		assert(*cluster >= L' ' && (*cluster < 0x7f || *cluster >= 0xa0));
}

static void check_indices(const struct unified_diff *diff)
{
	for (int i = 0; i < diff->line_count; i++) {
		const struct diff_line *line = &diff->lines[i];
		const struct diff_file *file = line->file < 0 ? NULL : &diff->files[line->file];

		assert(line->partner < 0 || diff->lines[line->partner].partner == i);
		assert(!file || (i >= file->line && i < file->line + file->lines));
		assert(line->hunk < 0 ||
		       (file && line->hunk >= file->hunk && line->hunk < file->hunk + file->hunks));
		if (file && (line->kind == DIFF_FILE || line->kind == DIFF_HUNK))
			free(unified_diff_name_hunk(diff, file, line->hunk));
	}
	free(unified_diff_version(diff));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const enum action moves[] = { ACTION_HUNK_NEXT,     ACTION_PAGE_DOWN,
					     ACTION_FILE_NEXT,     ACTION_BOTTOM,
					     ACTION_FILE_PREVIOUS, ACTION_RIGHT,
					     ACTION_PANE_UP,       ACTION_PAGE_UP };
	struct patch_view view = { .lists_files = true };
	struct scroller scroller = { .selects = size % 2 }, files = { .selects = true };
	struct buffer patch = { 0 };

	if (!setlocale(LC_CTYPE, "C.UTF-8"))
		abort();
	box.cols = (int)(size % 61);
	buffer_add(&patch, data, size);
	patch_view_set(&view, &patch, &(struct strlist){ 0 });
	check_indices(&view.diff);
	patch_draw_files(&view, &files, box);
	for (size_t i = 0; i < ARRAY_LEN(moves); i++) {
		patch_draw(&view, &scroller, box, i % 2 ? "a" : NULL);
		assert(scroller.top >= 0 && scroller.cursor < MAX(view.count, 1));
		patch_move(&view, &scroller, moves[i]);
	}
	patch_view_done(&view);
	return 0;
}
