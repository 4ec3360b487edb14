/* overstrike.h - apply the backspaces in a line, as `man` and progress meters mean them. */
#pragma once

#include "core/base/buffer.h"

/*
 * Rewrites `line` from `start` on. That part is valid UTF-8, SGR sequences and backspaces.
 *
 * A character replaces the one that it is written over, except that the same one is bold and an
 * underscore underlines. Those become SGR if `colour` is set. `before` is the character that
 * precedes that part and cannot be changed any more, or 0.
 */
void overstrike_apply(struct buffer *line, size_t start, uint32_t before, bool colour);
