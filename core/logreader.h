/*
 * logreader.h - read a job's log from any process: forwards or backwards, its streams merged.
 *
 * A reader sees the log as it was when it was opened or last refreshed, less what the writer has
 * dropped since. Its memory is fixed, and no call costs more because the log is long.
 */
#pragma once

#include "core/base/buffer.h"
#include "core/logbook.h"
#include "core/ring.h"

#define STREAM_BIT(stream) (1U << (stream))
#define STREAM_BITS_PIPES (STREAM_BIT(STREAM_STDOUT) | STREAM_BIT(STREAM_STDERR))

/* A place between bytes. All zeroes is the beginning; any offsets may be set by hand. */
struct log_cursor {
	uint64_t at[STREAMS];
};

/* Bytes of one stream that arrived together. They may end inside a line or a character. */
struct log_piece {
	enum stream stream;
	uint64_t offset;
	const char *bytes; /* valid until the reader's next call */
	size_t len;
	uint64_t dropped; /* bytes between the cursor and these that the ring no longer held */
	/* For bytes older than the index, those of its oldest entry; with no index, 0. */
	int64_t time_ms;
	int cols, rows;
};

struct logreader;

/* `dir` stays the caller's and must outlive the reader. `streams` is a set of STREAM_BITs. */
struct logreader *logreader_open(int dir, unsigned streams, struct error *err);
/* The same for rings that are open already, one for each stream. They stay the caller's. */
struct logreader *logreader_open_files(const int rings[STREAMS], int index, unsigned streams,
				       struct error *err);
void logreader_free(struct logreader *reader);

static inline void drop_logreader(struct logreader **reader)
{
	logreader_free(*reader);
}

#define auto_logreader __attribute__((cleanup(drop_logreader)))

/* For a follower: holds even files that are still unwritten, so that a removal takes nothing away.
 */
void logreader_hold(struct logreader *reader);
/* Takes in what has been written since. */
int logreader_refresh(struct logreader *reader, struct error *err);
struct ring_window logreader_window(const struct logreader *reader, enum stream stream);
struct log_cursor logreader_end(const struct logreader *reader);

/* Each moves the cursor over one piece and returns 1, or returns 0 when there is none. */
int logreader_next(struct logreader *reader, struct log_cursor *cursor, struct log_piece *piece,
		   struct error *err);
int logreader_previous(struct logreader *reader, struct log_cursor *cursor, struct log_piece *piece,
		       struct error *err);

/*
 * Moves the cursor back to the start of the `lines`th line before it (an unfinished one counts),
 * but over no more than `limit` bytes. Returns how many lines it passed, in whole or in part.
 */
int64_t logreader_back(struct logreader *reader, struct log_cursor *cursor, int64_t lines,
		       uint64_t limit, struct error *err);

/*
 * Appends to `out` at most `limit` bytes of one stream, in one unbroken run from `since` or from
 * the oldest held, and sets `got` to their offsets. A `since` past the end gives nothing, at the
 * end.
 */
int logreader_copy(struct logreader *reader, enum stream stream, uint64_t since, size_t limit,
		   struct buffer *out, struct ring_window *got, struct error *err);

/* When the byte at `offset` arrived, as in a piece. */
int64_t logreader_time(struct logreader *reader, enum stream stream, uint64_t offset);
