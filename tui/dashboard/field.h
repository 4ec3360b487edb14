/* field.h - one line of text being edited, with readline's commonest keys. */
#pragma once

#include "core/base/buffer.h"
#include "tui/dashboard/input.h"
#include "tui/dashboard/pen.h"

/* Bytes; what is typed beyond them is left out. */
#define FIELD_MAX 16384

/* All zeroes is an empty field. */
struct field {
	struct buffer text;
	size_t cursor;
};

void field_set(struct field *field, const char *text);
void field_done(struct field *field);
/* Returns false for a key that is none of its own. Pasted line ends become spaces. */
bool field_edit(struct field *field, const struct input *input);
/* In the rest of the pen's row, scrolled so that the cursor shows. */
void field_draw(const struct field *field, const struct pen *pen, bool focused);
