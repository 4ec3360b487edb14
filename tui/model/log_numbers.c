/* log_numbers.c - count the newlines in each block of a stream, and in the parts at either end. */
#include "tui/model/log_numbers.h"

#define BLOCK ((uint64_t)64 << 10)

void log_numbers_done(struct log_numbers *numbers)
{
	for (int part = 0; part < LOG_PARTS; part++)
		free(numbers->of[part].totals);
}

/* The bytes of a part that lie before `pos`. */
static struct ring_window range_before(const struct log_lines *logs, int part,
				       const struct log_position *pos)
{
	struct ring_window range = log_lines_window(logs, part);

	range.end = MAX(range.start, MIN(range.end, LOG_AT(pos, part)));
	return log_lines_is_chosen(logs, part) ? range : (struct ring_window){ 0 };
}

/*
 * The whole blocks in `range` that can no longer change. Starts afresh if the first is not among
 * the counted ones, because the ring has moved on or a host has sent older bytes.
 */
static struct ring_window find_blocks(struct stream_numbers *stream, const struct log_lines *logs,
				      int part, struct ring_window range)
{
	struct ring_window blocks = { howmany(range.start, BLOCK),
				      MIN(range.end, log_lines_ring_end(logs, part)) / BLOCK };

	if (blocks.start < blocks.end && (blocks.start < stream->first_block ||
					  blocks.start >= stream->first_block + stream->count)) {
		free(stream->totals);
		*stream = (struct stream_numbers){ .first_block = blocks.start };
		*array_push(stream->totals, stream->count) = 0;
	}
	return blocks;
}

bool log_numbers_advance(struct log_numbers *numbers, struct log_lines *logs,
			 const struct log_position *pos)
{
	for (int part = 0; part < log_lines_parts(logs); part++) {
		struct stream_numbers *stream = &numbers->of[part];
		struct ring_window blocks =
			find_blocks(stream, logs, part, range_before(logs, part, pos));
		uint64_t next = stream->first_block + stream->count - 1;

		if (blocks.start >= blocks.end || next >= blocks.end)
			continue;

		int64_t total = stream->totals[stream->count - 1] +
				log_lines_newlines(logs, part, next * BLOCK, (next + 1) * BLOCK);

		*array_push(stream->totals, stream->count) = total;
		return true;
	}
	return false;
}

static bool count_range(struct stream_numbers *stream, struct log_lines *logs, int part,
			struct ring_window range, int64_t *total)
{
	struct ring_window blocks = find_blocks(stream, logs, part, range);
	struct ring_window last = stream->last_range;

	if (last.start == range.start && last.end <= range.end && range.end - last.end < BLOCK) {
		*total = stream->last_total + log_lines_newlines(logs, part, last.end, range.end);
	} else if (blocks.start >= blocks.end) {
		*total = log_lines_newlines(logs, part, range.start, range.end);
	} else {
		uint64_t counted = MIN(blocks.end - stream->first_block, stream->count - 1);

		*total = stream->totals[counted] -
			 stream->totals[blocks.start - stream->first_block];
		if (stream->first_block + counted < blocks.end)
			return false;
		*total += log_lines_newlines(logs, part, range.start, blocks.start * BLOCK) +
			  log_lines_newlines(logs, part, blocks.end * BLOCK, range.end);
	}
	if (range.end <= log_lines_ring_end(logs, part)) {
		stream->last_range = range;
		stream->last_total = *total;
	}
	return true;
}

bool log_numbers_before(struct log_numbers *numbers, struct log_lines *logs,
			const struct log_position *pos, int64_t *lines)
{
	bool exact = true;

	*lines = 0;
	for (int part = 0; part < log_lines_parts(logs); part++) {
		struct ring_window range = range_before(logs, part, pos);
		int64_t total;

		if (range.start == range.end)
			continue;
		exact &= count_range(&numbers->of[part], logs, part, range, &total);
		*lines += total;
		/* An unfinished last line counts too. */
		if (range.end == log_lines_window(logs, part).end)
			*lines += !log_lines_newlines(logs, part, range.end - 1, range.end);
	}
	return exact;
}
