/*
 * log_reader.h - read a job's log forwards or backwards, with its streams merged.
 *
 * A reader sees the log as of its last refresh, minus what the writer has overwritten since. Its
 * memory use and the cost of a call do not depend on the log's length.
 */
#pragma once

#include "core/base/buffer.h"
#include "core/log/log_writer.h"
#include "core/log/ring.h"

#define STREAM_BIT(stream) (1U << (stream))
#define STREAM_BITS_PIPES (STREAM_BIT(STREAM_STDOUT) | STREAM_BIT(STREAM_STDERR))

/* A position between bytes. All zeroes is the beginning; any offsets are valid. */
struct log_cursor {
	uint64_t at[STREAMS];
};

/* Bytes of one stream that arrived together. They may end inside a line or a character. */
struct log_piece {
	enum stream stream;
	uint64_t offset;
	const char *bytes; /* valid until the reader's next call */
	size_t len;
	uint64_t dropped; /* overwritten bytes between the cursor and these */
	/* For bytes older than the index, from its oldest entry; with no index, 0. */
	int64_t time_ms;
	int cols, rows;
};

struct log_reader;

/* `dir` is borrowed and must outlive the reader. `streams` is a set of STREAM_BITs. */
struct log_reader *log_reader_open(int dir, unsigned streams, struct error *err);
/* The same for open ring files, one for each stream. The descriptors are duplicated. */
struct log_reader *log_reader_open_files(const int rings[STREAMS], int index, unsigned streams,
					 struct error *err);
void log_reader_free(struct log_reader *reader);

static inline void drop_log_reader(struct log_reader **reader)
{
	log_reader_free(*reader);
}

#define auto_log_reader __attribute__((cleanup(drop_log_reader)))

/* For a follower: creates and opens unwritten files too, so that a removal loses nothing. */
void log_reader_open_all(struct log_reader *reader);
/* Makes newly written bytes visible. */
int log_reader_refresh(struct log_reader *reader, struct error *err);
struct ring_window log_reader_window(const struct log_reader *reader, enum stream stream);
struct log_cursor log_reader_end(const struct log_reader *reader);

/* Each moves the cursor over one piece and returns 1, or returns 0 when there is none. */
int log_reader_next(struct log_reader *reader, struct log_cursor *cursor, struct log_piece *piece,
		    struct error *err);
int log_reader_previous(struct log_reader *reader, struct log_cursor *cursor,
			struct log_piece *piece, struct error *err);

/*
 * Moves the cursor back to the start of the `lines`th line before it (an unfinished one counts),
 * but over no more than `limit` bytes. Returns how many lines it passed, in whole or in part.
 */
int64_t log_reader_back(struct log_reader *reader, struct log_cursor *cursor, int64_t lines,
			uint64_t limit, struct error *err);

/*
 * Appends at most `limit` contiguous bytes of one stream, from `since` or the oldest byte, and sets
 * `got` to their offsets. A `since` past the end gives an empty range at the end.
 */
int log_reader_copy(struct log_reader *reader, enum stream stream, uint64_t since, size_t limit,
		    struct buffer *out, struct ring_window *got, struct error *err);

/* Of two bytes in different streams, the lower rank arrived first; if equal, the lower stream. */
uint64_t log_reader_rank(struct log_reader *reader, enum stream stream, uint64_t offset);
/* The position before the first bytes that arrived at `time_ms` or later. */
struct log_cursor log_reader_find_time(struct log_reader *reader, int64_t time_ms);
/* When the byte at `offset` arrived, as in a piece. */
int64_t log_reader_time(struct log_reader *reader, enum stream stream, uint64_t offset);
