/* patch_draw.h - draw the visible rows of a patch, and the list of its files. */
#pragma once

#include "tui/dashboard/widgets/patch_view.h"

/*
 * Long lines wrap unless the scroller has moved sideways. If it selects, there is a margin for the
 * cursor and the picked hunks. `search` is highlighted, and may be NULL.
 */
void patch_draw(const struct patch_view *view, struct scroller *scroller, struct area area,
		const char *search);
/* The row that `patch_draw` has put `y` rows into `area`, or -1. */
int patch_draw_row_at(const struct patch_view *view, const struct scroller *scroller,
		      struct area area, int y);
/* One file on each row, with its marks. The scroller's cursor is the current file. */
void patch_draw_files(const struct patch_view *view, struct scroller *scroller, struct area area);
