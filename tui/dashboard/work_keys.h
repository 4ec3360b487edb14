/* work_keys.h - the keys that sync, open, check, fork, rename and restart a session. */
#pragma once

#include "tui/dashboard/dashboard.h"

/* `row` is the selected one. Returns false for an action that is not one of these keys. */
bool work_keys_run(struct dashboard *dash, const struct session_row *row, enum action action);
