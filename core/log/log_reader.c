/*
 * log_reader.c - read a log's rings, merged in the order of its time index.
 *
 * The byte at an offset never changes, so a cached block stays valid. The index only orders and
 * dates bytes: even if it is damaged, every byte in the rings is returned.
 */
#include "core/log/log_reader.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#define ENTRY_SIZE sizeof(struct log_index_entry)
#define STREAM_BLOCK (64 << 10)
#define INDEX_BLOCK (128 * ENTRY_SIZE)

/* A ring, and its one cached block. */
struct log_source {
	struct ring ring;
	struct ring_window window, cached;
	char *block;
};

/* The bytes of one stream that one index entry describes. */
struct segment {
	uint64_t rank; /* the number of entries written before its bytes */
	struct ring_window range;
	struct log_index_entry entry;
};

struct log_reader {
	int dir;
	unsigned streams;
	struct log_source sources[STREAMS], index;
	struct segment segments[STREAMS]; /* the last one looked up */
};

static int source_refresh(struct log_source *source, int dir, struct error *err)
{
	if (source->ring.fd < 0 && ring_open(&source->ring, dir, source->ring.name, err) < 0)
		return err->code == ENOENT ? 0 : -1;
	return ring_get_window(&source->ring, &source->window, err);
}

static bool contains(struct ring_window range, uint64_t offset)
{
	return offset >= range.start && offset < range.end;
}

/* Caches the block around `offset`. Returns 0, with the window narrowed, if that byte is gone. */
static int source_fetch(struct log_source *source, uint64_t offset, size_t size, struct error *err)
{
	if (contains(source->cached, offset))
		return 1;

	uint64_t first = offset - offset % size;
	struct ring_window range = { MAX(first, source->window.start),
				     MIN(first + size, source->window.end) };

	if (!source->block)
		source->block = xmalloc(size);
	source->cached = (struct ring_window){ 0 };
	if (ring_read(&source->ring, &range, source->block, err) < 0)
		return -1;
	source->cached = range;
	if (contains(range, offset))
		return 1;
	source->window.start = MIN(MAX(range.start, offset + 1), source->window.end);
	return 0;
}

static void source_done(struct log_source *source)
{
	ring_done(&source->ring);
	free(source->block);
}

static bool read_entry(struct log_reader *reader, uint64_t number, struct log_index_entry *entry)
{
	struct log_source *index = &reader->index;
	uint64_t offset = number * ENTRY_SIZE;
	struct error ignored;

	if (!contains(index->window, offset) ||
	    source_fetch(index, offset, INDEX_BLOCK, &ignored) <= 0 ||
	    offset + ENTRY_SIZE > index->cached.end)
		return false;
	memcpy(entry, index->block + (offset - index->cached.start), ENTRY_SIZE);
	return true;
}

static uint64_t refresh_index(struct log_reader *reader)
{
	struct error ignored;

	if (source_refresh(&reader->index, reader->dir, &ignored) < 0)
		reader->index.window = (struct ring_window){ 0 };
	return reader->index.window.end / ENTRY_SIZE;
}

/*
 * The ends must be a consistent snapshot, or a byte could be returned before an earlier one of the
 * other stream. Within a segment, reading stderr's end first ensures that; a new entry is itself a
 * snapshot.
 */
int log_reader_refresh(struct log_reader *reader, struct error *err)
{
	uint64_t before = refresh_index(reader);
	struct log_index_entry newest;

	for (int stream = STREAMS; stream--;) {
		reader->segments[stream].range = (struct ring_window){ 0 };
		if ((reader->streams & STREAM_BIT(stream)) &&
		    source_refresh(&reader->sources[stream], reader->dir, err) < 0)
			return -1;
	}

	uint64_t after = refresh_index(reader);

	if (after == before || (reader->streams & STREAM_BITS_PIPES) != STREAM_BITS_PIPES ||
	    !read_entry(reader, after - 1, &newest))
		return 0;
	for (int stream = STREAM_STDOUT; stream <= STREAM_STDERR; stream++) {
		struct log_source *source = &reader->sources[stream];

		if (source_refresh(source, reader->dir, err) < 0)
			return -1;
		source->window.end = MIN(source->window.end, newest.offsets[stream]);
		source->window.start = MIN(source->window.start, source->window.end);
	}
	return 0;
}

/* Without `rings`, the files are opened in `dir`. */
static struct log_reader *reader_new(int dir, const int *rings, int index, unsigned streams,
				     struct error *err)
{
	auto_log_reader struct log_reader *reader = xcalloc(1, sizeof(*reader));

	reader->dir = dir;
	reader->streams = streams;
	reader->index.ring = (struct ring){ rings ? fcntl(index, F_DUPFD_CLOEXEC, 0) : -1,
					    .name = LOG_INDEX_FILE };
	for (int i = 0; i < STREAMS; i++)
		reader->sources[i].ring =
			(struct ring){ rings ? fcntl(rings[i], F_DUPFD_CLOEXEC, 0) : -1,
				       .name = log_index_stream_files[i] };
	return log_reader_refresh(reader, err) < 0 ? NULL : take_ptr(&reader);
}

struct log_reader *log_reader_open(int dir, unsigned streams, struct error *err)
{
	return reader_new(dir, NULL, -1, streams, err);
}

struct log_reader *log_reader_open_files(const int rings[STREAMS], int index, unsigned streams,
					 struct error *err)
{
	return reader_new(-1, rings, index, streams, err);
}

void log_reader_free(struct log_reader *reader)
{
	if (!reader)
		return;
	for (int stream = 0; stream < STREAMS; stream++)
		source_done(&reader->sources[stream]);
	source_done(&reader->index);
	free(reader);
}

/* The writer too treats an empty file as an empty ring. */
static void source_create(struct log_source *source, int dir)
{
	struct error ignored;

	if (source->ring.fd >= 0)
		return;
	mknodat(dir, source->ring.name, S_IFREG | 0600, 0);
	ring_open(&source->ring, dir, source->ring.name, &ignored);
}

void log_reader_open_all(struct log_reader *reader)
{
	source_create(&reader->index, reader->dir);
	for (int stream = 0; stream < STREAMS; stream++)
		if (reader->streams & STREAM_BIT(stream))
			source_create(&reader->sources[stream], reader->dir);
}

struct ring_window log_reader_window(const struct log_reader *reader, enum stream stream)
{
	return reader->sources[stream].window;
}

struct log_cursor log_reader_end(const struct log_reader *reader)
{
	struct log_cursor cursor;

	for (int stream = 0; stream < STREAMS; stream++)
		cursor.at[stream] = reader->sources[stream].window.end;
	return cursor;
}

/* Exponential search from the last result, so a sequential read needs few probes. */
static uint64_t find_rank(struct log_reader *reader, enum stream stream, uint64_t offset)
{
	uint64_t low = reader->index.window.start / ENTRY_SIZE;
	uint64_t high = reader->index.window.end / ENTRY_SIZE;
	uint64_t probe = reader->segments[stream].rank;

	for (uint64_t stride = 1; low < high; stride *= 2) {
		struct log_index_entry entry;

		if (probe < low || probe >= high)
			probe = low + (high - low) / 2;
		if (!read_entry(reader, probe, &entry) || entry.offsets[stream] <= offset) {
			low = probe + 1;
			probe += stride;
		} else {
			high = probe;
			probe -= stride;
		}
	}
	return low;
}

/* The resulting range always contains `offset`. */
static const struct segment *find_segment(struct log_reader *reader, enum stream stream,
					  uint64_t offset)
{
	struct segment *segment = &reader->segments[stream];
	struct log_index_entry entry;

	if (contains(segment->range, offset))
		return segment;
	*segment = (struct segment){
		.rank = find_rank(reader, stream, offset),
		.range = { 0, UINT64_MAX },
	};
	if (read_entry(reader, segment->rank, &entry) && entry.offsets[stream] > offset) {
		segment->entry = entry;
		segment->range.end = entry.offsets[stream];
	}
	if (segment->rank && read_entry(reader, segment->rank - 1, &entry) &&
	    entry.offsets[stream] <= offset) {
		segment->entry = entry;
		segment->range.start = entry.offsets[stream];
	}
	return segment;
}

int64_t log_reader_time(struct log_reader *reader, enum stream stream, uint64_t offset)
{
	return find_segment(reader, stream, offset)->entry.time_ms;
}

uint64_t log_reader_rank(struct log_reader *reader, enum stream stream, uint64_t offset)
{
	return find_segment(reader, stream, offset)->rank;
}

struct log_cursor log_reader_find_time(struct log_reader *reader, int64_t time_ms)
{
	uint64_t oldest = roundup(reader->index.window.start, ENTRY_SIZE) / ENTRY_SIZE;
	uint64_t low = oldest, high = reader->index.window.end / ENTRY_SIZE;
	struct log_cursor cursor = log_reader_end(reader);

	while (low < high) {
		uint64_t probe = low + (high - low) / 2;
		struct log_index_entry entry;

		if (!read_entry(reader, probe, &entry) || entry.time_ms < time_ms) {
			low = probe + 1;
			continue;
		}
		high = probe;
		for (int stream = 0; stream < STREAMS; stream++)
			cursor.at[stream] = MIN(cursor.at[stream], entry.offsets[stream]);
	}
	/* Bytes that are older than the index count as having its oldest time. */
	return low == oldest ? (struct log_cursor){ 0 } : cursor;
}

/* Finds the byte that is next to the cursor in the merged order. Returns its stream, or -1. */
static int choose_stream(struct log_reader *reader, const struct log_cursor *cursor, bool forwards,
			 uint64_t *offset)
{
	int best = -1;

	for (int stream = 0; stream < STREAMS; stream++) {
		struct ring_window window = reader->sources[stream].window;
		uint64_t at = forwards ? MAX(cursor->at[stream], window.start)
				       : MIN(cursor->at[stream], window.end) - 1;

		if (!contains(window, at))
			continue;

		uint64_t rank = find_segment(reader, stream, at)->rank;

		if (best < 0 || (rank < reader->segments[best].rank) == forwards) {
			best = stream;
			*offset = at;
		}
	}
	return best;
}

static void fill_piece(const struct log_reader *reader, enum stream stream,
		       struct ring_window range, struct log_piece *piece)
{
	const struct log_source *source = &reader->sources[stream];
	const struct segment *segment = &reader->segments[stream];

	range.start = MAX(range.start, MAX(segment->range.start, source->cached.start));
	range.end = MIN(range.end, MIN(segment->range.end, source->cached.end));
	*piece = (struct log_piece){
		.stream = stream,
		.offset = range.start,
		.bytes = source->block + (range.start - source->cached.start),
		.len = range.end - range.start,
		.time_ms = segment->entry.time_ms,
		.cols = (int)MIN(segment->entry.cols, UINT16_MAX),
		.rows = (int)MIN(segment->entry.rows, UINT16_MAX),
	};
}

static int step(struct log_reader *reader, const struct log_cursor *cursor, bool forwards,
		struct log_piece *piece, struct error *err)
{
	uint64_t offset = 0;

	for (int stream; (stream = choose_stream(reader, cursor, forwards, &offset)) >= 0;) {
		struct log_source *source = &reader->sources[stream];
		int found = source_fetch(source, offset, STREAM_BLOCK, err);
		struct ring_window after = { offset, source->window.end };
		struct ring_window before = { source->window.start, offset + 1 };

		if (found > 0)
			fill_piece(reader, stream, forwards ? after : before, piece);
		if (found)
			return found;
	}
	return 0;
}

int log_reader_next(struct log_reader *reader, struct log_cursor *cursor, struct log_piece *piece,
		    struct error *err)
{
	int found = step(reader, cursor, true, piece, err);

	if (found > 0) {
		piece->dropped = piece->offset - cursor->at[piece->stream];
		cursor->at[piece->stream] = piece->offset + piece->len;
	}
	return found;
}

int log_reader_previous(struct log_reader *reader, struct log_cursor *cursor,
			struct log_piece *piece, struct error *err)
{
	int found = step(reader, cursor, false, piece, err);

	if (found > 0)
		cursor->at[piece->stream] = piece->offset;
	return found;
}

int64_t log_reader_back(struct log_reader *reader, struct log_cursor *cursor, int64_t lines,
			uint64_t limit, struct error *err)
{
	struct log_piece piece;
	int64_t passed = 0;
	int found = 0;

	while (lines > 0 && limit &&
	       (found = log_reader_previous(reader, cursor, &piece, err)) > 0) {
		const char *first = piece.bytes + piece.len - MIN(piece.len, limit);
		const char *at = piece.bytes + piece.len;

		limit -= at - first;
		/* The byte before the cursor belongs to the first line, even if it is a newline. */
		if (!passed) {
			passed++;
			at--;
		}
		while ((at = memrchr(first, '\n', at - first)) && passed < lines)
			passed++;
		cursor->at[piece.stream] += (at ? at + 1 : first) - piece.bytes;
		if (at)
			break;
	}
	return found < 0 ? -1 : passed;
}

int log_reader_copy(struct log_reader *reader, enum stream stream, uint64_t since, size_t limit,
		    struct buffer *out, struct ring_window *got, struct error *err)
{
	struct log_source *source = &reader->sources[stream];

	got->start = MIN(MAX(since, source->window.start), source->window.end);
	got->end = got->start + MIN(limit, source->window.end - got->start);
	if (got->start == got->end)
		return 0;
	if (ring_read(&source->ring, got, buffer_reserve(out, got->end - got->start), err) < 0)
		return -1;
	buffer_commit(out, got->end - got->start);
	return 0;
}
