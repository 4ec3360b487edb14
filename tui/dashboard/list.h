/* list.h - the list of sessions. */
#pragma once

#include "tui/dashboard/dashboard.h"

void list_init(struct dashboard *dash);
void list_draw(struct dashboard *dash, struct area area);
/* Returns false for an action that is not the list's. */
bool list_act(struct dashboard *dash, enum action action);
void list_click(struct dashboard *dash, int x, int y);
/* Also drops the filter, which might hide it. */
void list_select(struct dashboard *dash, const char *name);
