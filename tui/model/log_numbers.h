/*
 * log_numbers.h - number the lines of merged logs, from the oldest that they still hold.
 *
 * Lines are counted on demand, a little at a time. It keeps 8 bytes for each 64 KiB that is
 * counted.
 */
#pragma once

#include "tui/model/log_lines.h"

struct stream_numbers {
	uint64_t first_block;
	int64_t *totals; /* the newlines between the first block's start and that of each block */
	size_t count;
	struct ring_window last_range; /* of the last lookup, which began at the oldest byte */
	int64_t last_total;
};

/* All zeroes has counted nothing. */
struct log_numbers {
	struct stream_numbers of[LOG_PARTS];
};

void log_numbers_done(struct log_numbers *numbers);
/* Counts a little towards `pos`. Returns false if it has counted that far already. */
bool log_numbers_advance(struct log_numbers *numbers, struct log_lines *logs,
			 const struct log_position *pos);
/* Sets the number of lines before `pos`. Returns false if that is only those counted so far. */
bool log_numbers_before(struct log_numbers *numbers, struct log_lines *logs,
			const struct log_position *pos, int64_t *lines);
