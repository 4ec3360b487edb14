/*
 * log_bisect.c - binary search in several sorted streams at once.
 *
 * Every step shortens a range of offsets, so it ends even if the clock was set back.
 */
#include "tui/model/log_bisect.h"

#include <string.h>

void log_bisect_init(struct log_bisect *range)
{
	*range = (struct log_bisect){ 0 };
	memset(&range->high, 0xff, sizeof(range->high));
}

static struct ring_window bytes_of(const struct log_bisect *range, const struct log_lines *logs,
				   int part)
{
	struct ring_window bytes = log_lines_window(logs, part);

	bytes.start = MAX(bytes.start, LOG_AT(&range->low, part));
	bytes.end = MAX(bytes.start, MIN(bytes.end, LOG_AT(&range->high, part)));
	return bytes;
}

/* Returns false if the ring has just overwritten it. */
static bool find_middle(struct log_lines *logs, int part, struct ring_window bytes,
			struct log_line *line)
{
	return log_lines_find(logs, part, bytes.start + (bytes.end - bytes.start) / 2, line);
}

static uint64_t place_in(struct log_lines *logs, int part, struct ring_window bytes,
			 const struct log_line *line)
{
	while (bytes.start < bytes.end) {
		struct log_line other;

		if (!find_middle(logs, part, bytes, &other))
			bytes.start += (bytes.end - bytes.start) / 2 + 1;
		else if (log_lines_precedes(logs, &other, line))
			bytes.start = MIN(other.end, bytes.end);
		else
			bytes.end = MAX(other.start, bytes.start);
	}
	return bytes.start;
}

static void place_line(struct log_bisect *range, struct log_lines *logs)
{
	for (int part = 0; part < log_lines_parts(logs); part++)
		LOG_AT(&range->before, part) =
			part == log_line_part(&range->line)
				? range->line.start
				: place_in(logs, part, bytes_of(range, logs, part), &range->line);
}

bool log_bisect_probe(struct log_bisect *range, struct log_lines *logs)
{
	for (;;) {
		struct ring_window longest = { 0 };
		int chosen = -1;

		for (int part = 0; part < log_lines_parts(logs); part++) {
			struct ring_window bytes = bytes_of(range, logs, part);

			if (log_lines_is_chosen(logs, part) &&
			    bytes.end - bytes.start > longest.end - longest.start) {
				longest = bytes;
				chosen = part;
			}
		}
		if (chosen < 0)
			return false;
		if (find_middle(logs, chosen, longest, &range->line)) {
			place_line(range, logs);
			return true;
		}
	}
}

void log_bisect_narrow(struct log_bisect *range, bool earlier)
{
	*(earlier ? &range->high : &range->low) = range->before;
	if (!earlier)
		LOG_AT(&range->low, log_line_part(&range->line)) = range->line.end;
}

struct log_position log_bisect_before(struct log_lines *logs, const struct log_line *line)
{
	struct log_bisect range;

	log_bisect_init(&range);
	range.line = *line;
	place_line(&range, logs);
	return range.before;
}
