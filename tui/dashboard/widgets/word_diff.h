/* word_diff.h - find the words of a line that another version of it lacks. */
#pragma once

#include "tui/dashboard/term/draw.h"

/* Of each line, between their common start and end. With more, all of that part is one change. */
#define WORD_DIFF_MAX 96

/*
 * Fills the offsets of `changed` for `old`, or with `of_new` for `new`, and returns how many there
 * are: none if the two have too little in common for marks to help.
 */
size_t word_diff(const char *old, const char *new, bool of_new,
		 struct highlight changed[WORD_DIFF_MAX]);
