/* osc52.h - put text on the clipboard of the user's terminal. */
#pragma once

#include "core/base/buffer.h"

void osc52_copy(const struct buffer *text);
/* A terminal does not say whether it took the text. This completes "Copied, if ...". */
const char *osc52_condition(void);
