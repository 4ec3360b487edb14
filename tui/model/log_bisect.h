/* log_bisect.h - find a place in merged logs without reading the lines before it. */
#pragma once

#include "tui/model/log_lines.h"

/* The lines between two positions. */
struct log_bisect {
	struct log_position low, high;
	/* Set by `log_bisect_probe`. The line has no text. */
	struct log_line line;
	struct log_position before;
};

/* All lines, also those that are yet to come. */
void log_bisect_init(struct log_bisect *range);
/* Picks a line near the middle of the chosen streams. Returns false if they have none left. */
bool log_bisect_probe(struct log_bisect *range, struct log_lines *logs);
/* Keeps the lines before that one, or those after it. */
void log_bisect_narrow(struct log_bisect *range, bool earlier);

/* The position before `line`, in every stream. */
struct log_position log_bisect_before(struct log_lines *logs, const struct log_line *line);
