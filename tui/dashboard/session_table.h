/* session_table.h - the dashboard's table of sessions. */
#pragma once

#include "tui/dashboard/dashboard.h"

void session_table_init(struct dashboard *dash);
void session_table_draw(struct dashboard *dash, struct area area);
/* Keeps the rows in their places for a moment, and then for as long as a dialog is open. */
void session_table_hold(struct dashboard *dash);
void session_table_act(struct dashboard *dash, enum action action);
void session_table_click(struct dashboard *dash, int x, int y);
/* Also clears the filter, which could hide the session. */
void session_table_select(struct dashboard *dash, const char *name);
