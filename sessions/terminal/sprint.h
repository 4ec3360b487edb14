/* sprint.h - the quick way through text that changes colour with every word. */
#pragma once

#include "sessions/terminal/model.h"

/*
 * Obeys the commonest SGRs, and the ASCII between them that only lengthens the cursor's row. All of
 * it may reach every client. Returns where it stopped, which may be `at`.
 */
const char *sprint_through(struct terminal *term, const char *at, const char *end);
