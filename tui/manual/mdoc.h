/* mdoc.h - plain text as lines of a manual page. */
#pragma once

#include "core/base/buffer.h"

/* Adds `text` as a sentence on lines of its own. */
void mdoc_sentence(struct buffer *out, const char *text);
/* Adds a space and `word` as one argument of the macro line that is being written. */
void mdoc_argument(struct buffer *out, const char *word);
