/* patch_move.h - move through a patch by files and hunks. */
#pragma once

#include "tui/dashboard/widgets/patch_view.h"

/* Puts the cursor on `row`, and scrolls until `above` rows come before it. */
void patch_move_to(struct scroller *scroller, int row, int above);
/* As `scroller_act`, with the keys of SCOPE_DIFF. The cursor also moves if it is not shown. */
bool patch_move(const struct patch_view *view, struct scroller *scroller, enum action action);
/* After a reload: keeps the cursor at its place in its file. */
void patch_move_follow(const struct patch_view *view, const struct patch_view *old,
		       struct scroller *scroller);
