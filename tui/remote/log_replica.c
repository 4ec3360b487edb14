/*
 * log_replica.c - copy a remote log's rings into memfds, at their original offsets.
 *
 * A ring's window starts at its header's end minus its capacity, and a byte's position depends only
 * on capacity plus slack. Keeping that sum fixed lets the window grow at either side. Its end never
 * decreases, whatever the host sends.
 */
#include "tui/remote/log_replica.h"

#include <sys/mman.h>

#include "core/base/base64.h"
#include "core/base/fd.h"
#include "core/log/log_writer.h"

/* The streams, then the index. */
#define RINGS (STREAMS + 1)
#define PART_MAX (6144 * sizeof(struct log_index_entry))
#define SPAN (LOG_REPLICA_BYTES_MAX + PART_MAX)

struct log_replica {
	int fds[RINGS];
	struct ring_window kept[RINGS];
	enum log_source source;
	bool whole, complete;
};

static const char *file_of(int ring)
{
	return ring < STREAMS ? log_index_stream_files[ring] : LOG_INDEX_FILE;
}

struct log_replica *log_replica_new(enum log_source source, struct error *err)
{
	struct log_replica *replica = xcalloc(1, sizeof(*replica));
	int code = 0;

	replica->source = source;
	for (int ring = 0; ring < RINGS; ring++)
		if ((replica->fds[ring] = memfd_create("replica", MFD_CLOEXEC)) < 0)
			code = errno;
	if (!code)
		return replica;
	fail(err, code, "create a memfd for a remote log");
	log_replica_free(replica);
	return NULL;
}

void log_replica_free(struct log_replica *replica)
{
	for (int ring = 0; replica && ring < RINGS; ring++)
		drop_fd(&replica->fds[ring]);
	free(replica);
}

struct log_reader *log_replica_read(const struct log_replica *replica, unsigned streams,
				    struct error *err)
{
	return log_reader_open_files(replica->fds, replica->fds[STREAMS], streams, err);
}

bool log_replica_want_whole(struct log_replica *replica)
{
	if (replica->whole)
		return false;
	replica->whole = true;
	replica->complete = false;
	return true;
}

bool log_replica_is_complete(const struct log_replica *replica)
{
	return replica->complete;
}

bool log_replica_is_cut(const struct log_replica *replica)
{
	for (int ring = 0; replica && ring < STREAMS; ring++)
		if (replica->kept[ring].start &&
		    replica->kept[ring].end - replica->kept[ring].start == LOG_REPLICA_BYTES_MAX)
			return true;
	return false;
}

cJSON *log_replica_describe(const struct log_replica *replica)
{
	cJSON *description = cJSON_CreateObject();

	json_put_bool(description, "whole", replica->whole);
	json_put_text(description, "source", log_source_names[replica->source]);
	for (int ring = 0; ring < RINGS; ring++) {
		cJSON *kept = json_put(description, file_of(ring), cJSON_CreateObject());

		json_put_int(kept, "start", (int64_t)replica->kept[ring].start);
		json_put_int(kept, "end", (int64_t)replica->kept[ring].end);
	}
	return description;
}

/* A replica that has fallen too far behind restarts from the end. */
static struct ring_window choose_part(struct ring_window kept, struct ring_window log, bool whole)
{
	uint64_t oldest =
		MAX(log.start, log.end - MIN(log.end, whole ? LOG_REPLICA_BYTES_MAX : PART_MAX));

	if (!kept.end || kept.end < oldest)
		return (struct ring_window){ log.end - MIN(log.end - oldest, PART_MAX), log.end };
	if (kept.end < log.end)
		return (struct ring_window){ kept.end, MIN(kept.end + PART_MAX, log.end) };
	if (kept.start <= oldest || kept.end > log.end)
		return (struct ring_window){ 0 };
	return (struct ring_window){ kept.start - MIN(kept.start - oldest, PART_MAX), kept.start };
}

/* Returns whether the replica needs more after this part. */
static bool supply_ring(const cJSON *description, int dir, const char *file, cJSON *parts)
{
	const cJSON *json = json_get(description, file);
	struct ring_window kept = { json_int(json, "start", 0), json_int(json, "end", 0) }, log;
	bool whole = json_bool(description, "whole");
	auto_ring struct ring ring = { .fd = -1 };
	auto_buffer struct buffer bytes = { 0 }, text = { 0 };
	struct error ignored;

	if (ring_open(&ring, dir, file, &ignored) < 0 || ring_get_window(&ring, &log, &ignored) < 0)
		return false;

	struct ring_window part = choose_part(kept, log, whole);

	if (ring_read(&ring, &part, buffer_reserve(&bytes, PART_MAX), &ignored) < 0 ||
	    part.start == part.end)
		return false;
	buffer_commit(&bytes, part.end - part.start);
	base64_encode(&bytes, &text);

	cJSON *item = json_put(parts, file, cJSON_CreateObject());

	json_put_int(item, "start", (int64_t)part.start);
	json_put_text(item, "bytes", text.data);
	kept.start = kept.end && part.start == kept.end ? kept.start : part.start;
	kept.end = MAX(kept.end, part.end);
	return choose_part(kept, log, whole).end;
}

bool log_replica_supply(const cJSON *description, int dir, bool tty, cJSON *reply)
{
	cJSON *parts = json_put(reply, "parts", cJSON_CreateObject());
	bool more = false;

	for (int ring = 0; ring < RINGS; ring++)
		if ((ring == STREAM_TEXT) == tty)
			more |= supply_ring(description, dir, file_of(ring), parts);
	json_put_bool(reply, "more", more);
	return parts->child;
}

static bool store(int fd, uint64_t offset, const struct buffer *bytes, struct ring_window window)
{
	struct ring_header header = { .capacity = window.end - window.start, .end = window.end };

	header.slack = SPAN - header.capacity;
	ring_seal(&header);
	if (ftruncate(fd, (off_t)(sizeof(header) + SPAN)) < 0)
		return false;
	for (size_t done = 0, len; done < bytes->len; done += len) {
		uint64_t position = (offset + done) % SPAN;

		len = MIN(bytes->len - done, SPAN - position);
		if (pwrite(fd, bytes->data + done, len, (off_t)(sizeof(header) + position)) !=
		    (ssize_t)len)
			return false;
	}
	return pwrite(fd, &header, sizeof(header), 0) == sizeof(header);
}

static void store_part(int fd, struct ring_window *kept, const cJSON *item)
{
	auto_buffer struct buffer bytes = { 0 };
	int64_t start = json_int(item, "start", -1);

	if (start < 0 || !json_text(item, "bytes"))
		return;
	base64_decode(json_text(item, "bytes"), &bytes);

	struct ring_window part = { start, start + bytes.len }, window = part;

	if (part.start == kept->end)
		window.start = MAX(kept->start, part.end - MIN(part.end, LOG_REPLICA_BYTES_MAX));
	else if (part.end == kept->start)
		window.end = kept->end;
	else if (part.start < kept->end)
		return;
	if (bytes.len && bytes.len <= PART_MAX &&
	    window.end - window.start <= LOG_REPLICA_BYTES_MAX &&
	    store(fd, part.start, &bytes, window))
		*kept = window;
}

void log_replica_store(struct log_replica *replica, const cJSON *reply)
{
	for (int ring = 0; ring < RINGS; ring++)
		store_part(replica->fds[ring], &replica->kept[ring],
			   json_get(json_get(reply, "parts"), file_of(ring)));
	replica->complete = !json_bool(reply, "more");
}
