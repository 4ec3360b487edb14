/* picture_hint.h - notice a picture that is pasted into a field which takes only text. */
#pragma once

#include "tui/dashboard/dashboard.h"

/* Takes each input, and collects a paste in `pasted`. Returns what to tell the person, or NULL. */
char *picture_hint_take(const struct dashboard *dash, struct buffer *pasted,
			const struct input *input);
