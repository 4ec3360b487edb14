/* json_lines.c - read the whole lines that a file has gained, in memory that one line bounds. */
#include "core/base/fd.h"
#include "sessions/conversation/helper/reader.h"

#define CHUNK_BYTES ((size_t)256 << 10)

/* The new content may repeat the old, under times that have been seen. */
static void begin_again(struct source *source)
{
	source->since_ms = MAX(source->since_ms, source->thread.time_ms);
	source->offset = source->sent = 0;
	source->skipping = false;
	source->thread.time_ms = 0;
}

static void pass(struct reader *reader, struct source *source, struct buffer *bytes, size_t len)
{
	buffer_consume(bytes, len);
	source->offset += (int64_t)len;
	/* A cursor is never inside a line. */
	if (!source->skipping)
		source->sent = MAX(source->sent, source->offset);
	reader_send_if_full(reader);
}

/* The first `searched` bytes hold no newline. */
static void read_lines(struct reader *reader, struct source *source, struct buffer *bytes,
		       size_t searched)
{
	for (const char *end;
	     (end = memchr(buffer_text(bytes) + searched, '\n', bytes->len - searched));
	     searched = 0) {
		size_t len = end - bytes->data;
		bool silent = source->offset < source->sent;

		if (source->skipping) {
			batch_begin_record(&reader->batch, silent);
			batch_skip(&reader->batch, true);
		} else {
			format_read_line(reader->read, &reader->batch, &source->thread, bytes->data,
					 len, silent, source->since_ms);
		}
		source->skipping = false;
		pass(reader, source, bytes, len + 1);
	}
	source->skipping |= bytes->len > RECORD_BYTES_MAX;
	if (source->skipping)
		pass(reader, source, bytes, bytes->len);
}

void json_lines_read(struct reader *reader, struct source *source, const struct stat *st)
{
	auto_fd int fd = open(source->name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	auto_buffer struct buffer bytes = { 0 };

	if (fd < 0)
		return;
	if (source->inode && (source->inode != st->st_ino || st->st_size < source->offset))
		begin_again(source);
	source->inode = st->st_ino;
	for (int64_t at; (at = source->offset + (int64_t)bytes.len) < st->st_size;) {
		size_t wanted = MIN(CHUNK_BYTES, (size_t)(st->st_size - at)), searched = bytes.len;
		ssize_t n = pread(fd, buffer_reserve(&bytes, wanted), wanted, at);

		if (n <= 0)
			break;
		buffer_commit(&bytes, n);
		read_lines(reader, source, &bytes, searched);
	}
	/* It was shortened while no reader ran, and all that it has is history. */
	if (source->sent > st->st_size)
		source->sent = source->offset;
}
