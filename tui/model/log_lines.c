/*
 * log_lines.c - read ring logs line by line, forwards or backwards.
 *
 * A long line is split at offsets that depend only on nearby bytes, so both directions yield the
 * same lines. Each line is filtered separately, as in `less -R`.
 */
#include "tui/model/log_lines.h"

#include <stdio.h>
#include <string.h>

#include "core/base/text.h"
#include "core/log/log_filter.h"
#include "sessions/terminal/text_log.h"
#include "tui/remote/log_replica.h"

/* A line is split at a multiple of this if that many bytes before it have no newline. */
#define BREAK_BYTES ((uint64_t)8 << 10)
#define MARGIN_BYTES ((uint64_t)24 << 10)
/* A scan reads this much at a time, and leaves the last part of it for finding the next line. */
#define SCAN_BYTES ((uint64_t)256 << 10)
#define SCAN_SPARE_BYTES (2 * BREAK_BYTES)
/* Starts a timestamp; see text_log.h. */
#define STAMP "\033_"
#define STAMP_LEN_MAX 24
/* How many lines log_lines_last examines. */
#define LAST_LINES_MAX 20

struct stream_cache {
	struct ring_window window; /* for the text stream, includes the screen */
	uint64_t block_at;
	struct buffer block;
};

struct session_log {
	struct session session;
	struct log_reader *reader;
	struct stream_cache caches[STREAMS];
	struct buffer screen;
	struct ring_window stamp_range; /* contains no later timestamp than `stamp_ms` */
	int64_t stamp_ms;
};

struct log_lines {
	struct session_log sessions[LOG_MERGE_MAX];
	int count;
	unsigned streams;
};

struct log_lines *log_lines_new(void)
{
	struct log_lines *logs = xcalloc(1, sizeof(*logs));

	log_lines_choose(logs, STREAM_BITS_PIPES);
	return logs;
}

void log_lines_free(struct log_lines *logs)
{
	for (int i = 0; logs && i < logs->count; i++) {
		struct session_log *log = &logs->sessions[i];

		for (int stream = 0; stream < STREAMS; stream++)
			buffer_done(&log->caches[stream].block);
		buffer_done(&log->screen);
		log_reader_free(log->reader);
		session_done(&log->session);
	}
	free(logs);
}

void log_line_done(struct log_line *line)
{
	buffer_done(&line->text);
	buffer_done(&line->plain);
}

static void refresh_log(struct session_log *log, const cJSON *screen)
{
	struct ring_window *text = &log->caches[STREAM_TEXT].window;
	uint64_t screen_at = json_int(screen, "end", 0);
	struct error ignored; /* on failure the old window stays valid */

	log_reader_refresh(log->reader, &ignored);
	for (int stream = 0; stream < STREAMS; stream++) {
		log->caches[stream].window = log_reader_window(log->reader, stream);
		buffer_truncate(&log->caches[stream].block, 0);
	}
	buffer_truncate(&log->screen, 0);
	log->stamp_range = (struct ring_window){ 0 };
	if (json_text(screen, "text") && screen_at >= text->start && screen_at <= text->end) {
		buffer_add_text(&log->screen, json_text(screen, "text"));
		text->end = screen_at + log->screen.len;
	}
}

int log_lines_add(struct log_lines *logs, const char *name, const struct record *record,
		  const struct log_replica *replica, enum log_source source, struct error *err)
{
	if (logs->count == LOG_MERGE_MAX)
		return fail(err, 0, "at most %d logs can be merged", LOG_MERGE_MAX);

	struct session_log *log = &logs->sessions[logs->count];
	struct session *session = &log->session;

	*session = (struct session)SESSION_INIT;
	if (replica) {
		session->record =
			(struct record){ .tty = record->tty, .started_ms = record->started_ms };
		snprintf(session->record.name, sizeof(record->name), "%s", name);
	}
	if (replica || registry_find_named(name, session, err) == 0) {
		log_source_enter(session, source);

		unsigned streams =
			session->record.tty ? STREAM_BIT(STREAM_TEXT) : STREAM_BITS_PIPES;

		log->reader = replica ? log_replica_read(replica, streams, err)
				      : log_reader_open(session->dir, streams, err);
	}
	if (!log->reader) {
		session_done(session);
		return fail_while(err, "show the log of %s", name);
	}
	refresh_log(log, NULL);
	logs->count++;
	return 0;
}

void log_lines_hold(struct log_lines *logs, int session)
{
	if (!record_has_ended(log_lines_record(logs, session)))
		log_reader_open_all(logs->sessions[session].reader);
}

int log_lines_count(const struct log_lines *logs)
{
	return logs->count;
}

const struct record *log_lines_record(const struct log_lines *logs, int session)
{
	return &logs->sessions[session].session.record;
}

void log_lines_choose(struct log_lines *logs, unsigned streams)
{
	logs->streams =
		streams | (streams & STREAM_BIT(STREAM_STDOUT) ? STREAM_BIT(STREAM_TEXT) : 0);
}

static uint64_t ring_end(const struct session_log *log, enum stream stream)
{
	return log->caches[stream].window.end - (stream == STREAM_TEXT ? log->screen.len : 0);
}

static void load_block(struct session_log *log, enum stream stream, uint64_t start, uint64_t end)
{
	struct stream_cache *cache = &log->caches[stream];
	uint64_t split = ring_end(log, stream), stop = MIN(end, split);
	struct ring_window got = { start, start };
	struct error ignored;

	buffer_truncate(&cache->block, 0);
	if (start < split && (log_reader_copy(log->reader, stream, start, stop - start,
					      &cache->block, &got, &ignored) < 0 ||
			      got.end != stop)) {
		buffer_truncate(&cache->block, 0);
		got.start = stop;
	}
	if (got.start > start)
		cache->window.start = got.start;
	cache->block_at = got.start;
	if (end > split)
		buffer_add(&cache->block, log->screen.data + (MAX(start, split) - split),
			   end - MAX(start, split));
}

/* Returns a range of the window, or NULL if the ring has overwritten its start. */
static const char *fetch(struct session_log *log, enum stream stream, uint64_t start, uint64_t end)
{
	struct stream_cache *cache = &log->caches[stream];

	if (start < cache->block_at || end > cache->block_at + cache->block.len)
		load_block(log, stream, start - MIN(MARGIN_BYTES, start - cache->window.start),
			   MIN(end + MARGIN_BYTES, cache->window.end));
	return start < cache->block_at ? NULL : cache->block.data + (start - cache->block_at);
}

static bool line_after(struct session_log *log, enum stream stream, uint64_t at,
		       struct ring_window *line)
{
	const struct ring_window *window = &log->caches[stream].window;
	const char *bytes;

	do {
		line->start = MAX(at, window->start);
		line->end = MIN(roundup(line->start + BREAK_BYTES, BREAK_BYTES), window->end);
		if (line->start >= line->end)
			return false;
	} while (!(bytes = fetch(log, stream, line->start, line->end)));

	const char *newline = memchr(bytes, '\n', line->end - line->start);

	if (newline)
		line->end = line->start + (newline + 1 - bytes);
	return true;
}

static bool line_before(struct session_log *log, enum stream stream, uint64_t at,
			struct ring_window *line)
{
	const struct ring_window *window = &log->caches[stream].window;
	const char *bytes;
	uint64_t boundary;

	do {
		line->end = MIN(at, window->end);
		if (line->end <= window->start)
			return false;
		boundary = (line->end - 1) / BREAK_BYTES * BREAK_BYTES;
		line->start = MAX(boundary - MIN(boundary, BREAK_BYTES), window->start);
	} while (!(bytes = fetch(log, stream, line->start, line->end)));

	const char *newline = memrchr(bytes, '\n', line->end - line->start - 1);

	if (newline)
		line->start += newline + 1 - bytes;
	else if (line->start + BREAK_BYTES == boundary)
		line->start = boundary;
	return true;
}

void log_lines_refresh(struct log_lines *logs, int session, const cJSON *screen,
		       struct log_position *kept)
{
	struct session_log *log = &logs->sessions[session];
	uint64_t *at = &kept->of[session].at[STREAM_TEXT];
	uint64_t split = ring_end(log, STREAM_TEXT);
	struct ring_window line;
	int rows = 0;

	while (*at > split && line_before(log, STREAM_TEXT, *at, &line)) {
		*at = MAX(line.start, split);
		rows++;
	}
	refresh_log(log, screen);
	while (rows-- && line_after(log, STREAM_TEXT, *at, &line))
		*at = line.end;
}

/* Caches the last timestamp that begins between `start` and `end`, if any. */
static bool find_stamp(struct session_log *log, uint64_t start, uint64_t end)
{
	uint64_t limit = MIN(end + STAMP_LEN_MAX, log->caches[STREAM_TEXT].window.end);
	const char *bytes = fetch(log, STREAM_TEXT, start, limit);

	for (size_t len = end - start; bytes && len;) {
		const char *found = memrchr(bytes, STAMP[0], len);

		len = found ? (size_t)(found - bytes) : 0;
		if (found && found[1] == STAMP[1]) {
			log->stamp_range.start = start + len;
			log->stamp_ms = strtoll(found + strlen(STAMP), NULL, 10);
			return true;
		}
	}
	return false;
}

/* The last timestamp before `end`. The cache makes a sequential scan read each byte once. */
static int64_t stamp_before(struct session_log *log, uint64_t end)
{
	const struct ring_window *window = &log->caches[STREAM_TEXT].window;
	uint64_t floor = end - MIN(end, TEXT_LOG_TIMESTAMP_INTERVAL_BYTES);
	bool continues = end > log->stamp_range.start && log->stamp_range.end > floor;

	if (continues && end <= log->stamp_range.end)
		return log->stamp_ms;
	if (continues)
		floor = log->stamp_range.end;
	log->stamp_range.end = end;
	for (uint64_t start; end > MAX(floor, window->start); end = start) {
		start = MAX(MAX(floor, window->start), end - MIN(end, BREAK_BYTES));
		if (find_stamp(log, start, end))
			return log->stamp_ms;
	}
	if (!continues) {
		log->stamp_range.start = floor;
		log->stamp_ms = log->session.record.started_ms;
	}
	return log->stamp_ms;
}

int64_t log_lines_time(struct log_lines *logs, const struct log_line *line)
{
	struct session_log *log = &logs->sessions[line->session];

	if (line->stream == STREAM_TEXT)
		return stamp_before(log, MIN(line->end, log->caches[STREAM_TEXT].window.end));
	return log_reader_time(log->reader, line->stream, line->start);
}

bool log_lines_precedes(struct log_lines *logs, const struct log_line *a, const struct log_line *b)
{
	struct log_reader *reader = logs->sessions[a->session].reader;
	int64_t later;

	if (log_line_part(a) == log_line_part(b))
		return a->start < b->start;
	if (a->session != b->session)
		later = log_lines_time(logs, a) - log_lines_time(logs, b);
	else
		later = (int64_t)(log_reader_rank(reader, a->stream, a->start) -
				  log_reader_rank(reader, b->stream, b->start));
	return later ? later < 0 : log_line_part(a) < log_line_part(b);
}

int log_lines_parts(const struct log_lines *logs)
{
	return logs->count * STREAMS;
}

bool log_lines_is_chosen(const struct log_lines *logs, int part)
{
	return logs->streams & STREAM_BIT(part % STREAMS);
}

struct ring_window log_lines_window(const struct log_lines *logs, int part)
{
	return logs->sessions[part / STREAMS].caches[part % STREAMS].window;
}

uint64_t log_lines_ring_end(const struct log_lines *logs, int part)
{
	return ring_end(&logs->sessions[part / STREAMS], part % STREAMS);
}

bool log_lines_find(struct log_lines *logs, int part, uint64_t offset, struct log_line *line)
{
	struct session_log *log = &logs->sessions[part / STREAMS];
	struct ring_window range;

	if (!line_before(log, part % STREAMS, offset + 1, &range) ||
	    !line_after(log, part % STREAMS, range.start, &range) || range.start > offset ||
	    offset >= log_lines_window(logs, part).end)
		return false;
	*line = (struct log_line){ part / STREAMS, part % STREAMS, range.start,
				   .end = MAX(range.end, offset + 1) };
	return true;
}

int64_t log_lines_newlines(struct log_lines *logs, int part, uint64_t start, uint64_t end)
{
	struct session_log *log = &logs->sessions[part / STREAMS];
	const char *bytes = start < end && start >= log_lines_window(logs, part).start
				    ? fetch(log, part % STREAMS, start, end)
				    : NULL;

	return bytes ? (int64_t)literal_scan_count('\n', bytes, end - start) : 0;
}

static bool find_line(struct log_lines *logs, const struct log_position *pos, bool forwards,
		      struct log_line *best)
{
	bool found = false;

	for (int i = 0; i < logs->count * STREAMS; i++) {
		struct log_line line = { .session = i / STREAMS, .stream = i % STREAMS };
		struct ring_window range;

		if (!(logs->streams & STREAM_BIT(line.stream)) ||
		    !(forwards ? line_after
			       : line_before)(&logs->sessions[line.session], line.stream,
					      pos->of[line.session].at[line.stream], &range))
			continue;
		line.start = range.start;
		line.end = range.end;
		if (!found || log_lines_precedes(logs, best, &line) != forwards)
			*best = line;
		found = true;
	}
	return found;
}

/* Text that a carriage return would overwrite is kept, followed by a space. */
static void filter_line(const char *bytes, size_t len, bool colour, struct buffer *out)
{
	struct log_filter filter = { .keeps_colour = colour };

	buffer_truncate(out, 0);
	log_filter_add(&filter, bytes, len - (bytes[len - 1] == '\n'), out);
	for (char *at = out->data; out->len && (at = strchr(at, '\n'));)
		*at = ' ';
}

bool log_lines_step(struct log_lines *logs, struct log_position *pos, bool forwards,
		    struct log_line *line)
{
	struct log_line next = { 0 };
	const char *bytes = NULL;

	while (!bytes) {
		if (!find_line(logs, pos, forwards, &next))
			return false;

		struct session_log *log = &logs->sessions[next.session];
		uint64_t oldest = log->caches[next.stream].window.start;

		next.after_gap = oldest && next.start == oldest;
		if (next.start >= oldest)
			bytes = fetch(log, next.stream, next.start, next.end);
	}
	next.text = line->text;
	next.plain = line->plain;
	*line = next;
	line->unfinished = bytes[line->end - line->start - 1] != '\n';
	filter_line(bytes, line->end - line->start, true, &line->text);
	filter_line(bytes, line->end - line->start, false, &line->plain);
	pos->of[line->session].at[line->stream] = forwards ? line->end : line->start;
	return true;
}

/* The cached bytes from `line` on, in that direction. Returns NULL if the ring overwrote some. */
static const char *fetch_run(struct session_log *log, const struct log_line *line, bool forwards,
			     struct ring_window *run)
{
	struct stream_cache *cache = &log->caches[line->stream];
	struct ring_window window = cache->window;
	uint64_t low = line->start - MIN(line->start - window.start, SCAN_SPARE_BYTES * 2);
	uint64_t high = MIN(line->end + SCAN_SPARE_BYTES * 2, window.end);

	*run = forwards ? (struct ring_window){ line->start, high }
			: (struct ring_window){ low, line->end };
	if (run->start < cache->block_at || run->end > cache->block_at + cache->block.len) {
		if (forwards)
			load_block(log, line->stream, line->start,
				   MIN(line->start + SCAN_BYTES, window.end));
		else
			load_block(log, line->stream,
				   line->end - MIN(line->end - window.start, SCAN_BYTES),
				   line->end);
	}
	if (cache->window.start != window.start)
		return NULL;

	uint64_t first = cache->block_at, last = first + cache->block.len;

	if (forwards)
		run->end = last < window.end ? last - SCAN_SPARE_BYTES : window.end;
	else
		run->start = first > window.start ? first + SCAN_SPARE_BYTES : window.start;
	return cache->block.data + (run->start - first);
}

/* How many of these bytes are lines without a literal. The first line has `line_len` bytes. */
static size_t skip_forwards(const struct literals *literals, const char *bytes, size_t len,
			    size_t line_len)
{
	const char *newline = memrchr(bytes, '\n', len);

	len = MAX(line_len, newline ? (size_t)(newline + 1 - bytes) : 0);

	const char *found = literal_scan_find(literals, bytes, len, true);

	if (!found)
		return len;
	newline = memrchr(bytes, '\n', found - bytes);
	return newline ? newline + 1 - bytes : 0;
}

/* The same from their end, where the last line has `line_len` bytes. */
static size_t skip_backwards(const struct literals *literals, const char *bytes, size_t len,
			     size_t line_len)
{
	const char *end = bytes + len, *newline = memchr(bytes, '\n', len);

	len = MAX(line_len, newline ? (size_t)(end - newline - 1) : 0);

	const char *found = literal_scan_find(literals, end - len, len, false);

	if (!found)
		return len;
	newline = memchr(found, '\n', end - found);
	return newline ? end - newline - 1 : 0;
}

bool log_lines_skip(struct log_lines *logs, struct log_position *pos, bool forwards,
		    const struct literals *literals)
{
	struct log_line line = { 0 };
	struct ring_window run;

	if (!find_line(logs, pos, forwards, &line) ||
	    line.start < log_lines_window(logs, log_line_part(&line)).start)
		return false;

	const char *bytes = fetch_run(&logs->sessions[line.session], &line, forwards, &run);
	size_t len = bytes ? (forwards ? skip_forwards : skip_backwards)(
				     literals, bytes, run.end - run.start, line.end - line.start)
			   : 0;

	if (len)
		LOG_AT(pos, log_line_part(&line)) = forwards ? line.start + len : line.end - len;
	return len > 0;
}

struct log_position log_lines_end(const struct log_lines *logs)
{
	struct log_position pos = { 0 };

	for (int i = 0; i < logs->count; i++)
		for (int stream = 0; stream < STREAMS; stream++)
			pos.of[i].at[stream] = logs->sessions[i].caches[stream].window.end;
	return pos;
}

struct log_cursor log_lines_stable_end(struct log_lines *logs, int session)
{
	struct session_log *log = &logs->sessions[session];
	struct log_cursor cursor = { 0 };

	for (int stream = 0; stream < STREAMS; stream++) {
		uint64_t end = ring_end(log, stream);
		struct ring_window last;
		const char *byte = line_before(log, stream, end, &last)
					   ? fetch(log, stream, end - 1, end)
					   : NULL;

		cursor.at[stream] = byte && *byte != '\n' ? last.start : end;
	}
	return cursor;
}

uint64_t log_lines_bytes(const struct log_lines *logs, const struct log_position *pos)
{
	uint64_t passed = 0;

	for (int part = 0; part < log_lines_parts(logs); part++) {
		struct ring_window window = log_lines_window(logs, part);

		if (log_lines_is_chosen(logs, part))
			passed += MIN(MAX(LOG_AT(pos, part), window.start), window.end) -
				  window.start;
	}
	return passed;
}

int log_lines_percent(const struct log_lines *logs, const struct log_position *pos)
{
	struct log_position end = log_lines_end(logs);
	uint64_t all = log_lines_bytes(logs, &end);

	return all ? (int)(100 * log_lines_bytes(logs, pos) / all) : 100;
}

char *log_lines_last(const char *name)
{
	struct log_lines *logs = log_lines_new();
	struct log_line line = { 0 };
	struct error ignored; /* the Logs pane reports it */
	char *last = NULL;

	log_lines_add(logs, name, NULL, NULL, LOG_OUTPUT, &ignored);

	struct log_position pos = log_lines_end(logs);

	for (int i = 0; !last && i < LAST_LINES_MAX && log_lines_step(logs, &pos, false, &line);
	     i++) {
		for (char *tab = line.plain.data; line.plain.len && (tab = strchr(tab, '\t'));)
			*tab = ' ';
		if (line.plain.len && *text_trim(line.plain.data))
			last = xstrdup(line.plain.data);
	}
	log_line_done(&line);
	log_lines_free(logs);
	return last;
}
