/*
 * print_pty.c - print a pty's text log, each line once as it moves from the screen to the ring.
 *
 * A follower cannot wait for lines to scroll away, so it prints those above the cursor once they
 * are unchanged for STABLE_MS, which a spinner never is. It identifies printed lines by their text,
 * since an agent's input box moves down as the answer grows, and reprints a line only if it
 * changed. After a resize, the same words with other line breaks are not a change.
 */
#include <poll.h>
#include <string.h>

#include "core/base/fd.h"
#include "core/base/message.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "sessions/client/screen_snapshot.h"
#include "sessions/terminal/text_log.h"
#include "tui/commands/logs/logs.h"

#define STABLE_MS 150
/* A longer line is split. */
#define LINE_LEN_MAX ((size_t)8 << 20)

struct pty_printer {
	const struct logs_options *options;
	const struct session *session;
	struct log_reader *reader; /* of the text stream */

	bool unstable; /* a follower must call again soon, even if nothing changes */
	struct log_cursor cursor;
	bool cut;                /* the cursor is inside a line whose start is gone */
	int64_t skip;            /* lines still to skip */
	int64_t time_ms;         /* at the cursor */
	struct buffer partial;   /* an unterminated line from the ring */
	struct strlist printed;  /* the screen's lines that were printed, from its top */
	size_t next_printed;     /* the index after the last match, or SIZE_MAX */
	size_t stable;           /* how many screen lines were stable when printed */
	struct strlist previous; /* the screen's finished lines at `previous_ms` */
	int64_t previous_ms;
	int64_t cols; /* at the start */
	bool resized;
	struct buffer out;
};

static void pty_printer_done(struct pty_printer *log)
{
	buffer_done(&log->partial);
	buffer_done(&log->out);
	strlist_done(&log->printed);
	strlist_done(&log->previous);
}

/* Renders a line into `text`, and returns its time. Advances `*time_ms`. */
static int64_t read_line(const struct pty_printer *log, const char *line, size_t len,
			 int64_t *time_ms, struct buffer *text)
{
	bool colour = log->options->colour[STDOUT_FILENO];

	buffer_truncate(text, 0);
	return text_log_render(line, len, colour, time_ms, text) ?: *time_ms;
}

static void add_line(struct pty_printer *log, const struct buffer *text, int64_t time_ms)
{
	const struct record *record = &log->session->record;
	struct printed_line line = { .name = record->name,
				     .fd = STDOUT_FILENO,
				     .time_ms = time_ms ?: record->started_ms,
				     .text = buffer_text(text),
				     .len = text->len };

	if (log->skip > 0)
		log->skip--;
	else if (line.time_ms >= log->options->since_ms)
		print_line(log->options, &line, &log->out);
}

/* Skips spaces, line ends and SGR. */
static const char *skip_spacing(const char *text)
{
	while (*text == ' ' || *text == '\n' || *text == ESC)
		text += *text == ESC ? text_log_escape_len(text, strlen(text)) : 1;
	return text;
}

/* Removes the text of `line` from the start of the printed lines, wherever those were broken. */
static bool take_rewrapped(struct strlist *printed, const char *line)
{
	const char *old = "";
	size_t count = 0;

	for (; *(line = skip_spacing(line)); line++, old++) {
		while (!*(old = skip_spacing(old)) && count < printed->count)
			old = printed->items[count++];
		if (*old != *line)
			return false;
	}
	if (!count)
		return false;
	if (*skip_spacing(old))
		memmove(printed->items[--count], old, strlen(old) + 1);
	while (count)
		strlist_remove(printed, --count);
	return true;
}

/* Removes `line` from the printed lines. A blank one matches only by its position. */
static bool take_printed(struct pty_printer *log, const char *line)
{
	if (log->resized && take_rewrapped(&log->printed, line)) {
		log->next_printed = 0;
		return true;
	}

	size_t at = line[0] == '\n' ? log->next_printed : 0;
	size_t end = line[0] == '\n' && at < log->printed.count ? at + 1 : log->printed.count;

	while (at < end && strcmp(log->printed.items[at], line) != 0)
		at++;
	log->next_printed = at < end ? at : SIZE_MAX;
	if (at < end)
		strlist_remove(&log->printed, at);
	return at < end;
}

static void take_ring_line(struct pty_printer *log, struct buffer *text)
{
	int64_t time_ms = read_line(log, log->partial.data, log->partial.len, &log->time_ms, text);

	if (!log->cut && !take_printed(log, buffer_text(text)))
		add_line(log, text, time_ms);
	if (log->previous.count)
		strlist_remove(&log->previous, 0);
	log->stable -= log->stable > 0;
	log->cut = false;
	buffer_truncate(&log->partial, 0);
}

static void take_ring_bytes(struct pty_printer *log, const struct buffer *bytes)
{
	auto_buffer struct buffer text = { 0 };

	for (size_t at = 0, len; at < bytes->len; at += len) {
		len = text_log_line_len(bytes->data + at, bytes->len - at);
		buffer_add(&log->partial, bytes->data + at, len);
		if (log->partial.len > LINE_LEN_MAX && bytes->data[at + len - 1] != '\n')
			buffer_add_byte(&log->partial, '\n');
		if (log->partial.data[log->partial.len - 1] == '\n')
			take_ring_line(log, &text);
	}
}

static void report_gap(struct pty_printer *log)
{
	bool named = log->options->merged;

	message_notice("%s%searlier lines are no longer in the log",
		       named ? log->session->record.name : "", named ? ": " : "");
	buffer_truncate(&log->partial, 0);
	strlist_done(&log->printed);
	log->stable = 0;
	log->cut = true;
}

static int print_ring(struct pty_printer *log, uint64_t end, struct error *err)
{
	auto_buffer struct buffer bytes = { 0 };

	for (uint64_t *at = &log->cursor.at[STREAM_TEXT]; *at < end;) {
		struct ring_window got;

		buffer_truncate(&bytes, 0);
		if (log_reader_copy(log->reader, STREAM_TEXT, *at, MIN(end - *at, LOGS_CHUNK),
				    &bytes, &got, err) < 0)
			return -1;
		if (got.start > *at)
			report_gap(log);
		if (!bytes.len)
			break;
		take_ring_bytes(log, &bytes);
		*at = got.end;
		if (print_stream_flush(STDOUT_FILENO, &log->out, err) < 0)
			return -1;
	}
	return 0;
}

/* Splits the screen into lines in the ring's format. The first continues `partial`. */
static void split_screen(const struct pty_printer *log, const char *text, struct strlist *lines)
{
	for (size_t len; text && *text; text += len) {
		len = text_log_line_len(text, strlen(text));
		strlist_adopt(lines,
			      xasprintf("%s%.*s", lines->count ? "" : buffer_text(&log->partial),
					(int)len, text));
	}
}

/* Prints the new lines among the first `count`, and drops printed lines that have gone. */
static void print_screen(struct pty_printer *log, const struct strlist *lines, size_t count)
{
	auto_buffer struct buffer text = { 0 };
	struct strlist printed = { 0 };
	int64_t running_ms = log->time_ms;

	for (size_t i = 0; i < lines->count; i++) {
		const char *line = lines->items[i];
		int64_t time_ms = read_line(log, line, strlen(line), &running_ms, &text);
		bool known = take_printed(log, text.data);

		if (known || i < count)
			strlist_add(&printed, text.data);
		if (!known && i < count)
			add_line(log, &text, time_ms);
	}
	strlist_done(&log->printed);
	log->printed = printed;
	log->next_printed = 0;
}

/* Counts the leading lines that are unchanged since the last call. */
static size_t count_stable(struct pty_printer *log, struct strlist *lines)
{
	size_t count = 0;

	while (count < MIN(lines->count, log->previous.count) &&
	       strcmp(lines->items[count], log->previous.items[count]) == 0)
		count++;
	log->unstable = count < lines->count;
	strlist_done(&log->previous);
	strlist_extend(&log->previous, lines);
	log->previous_ms = units_monotonic_ms();
	return count;
}

static void print_finished(struct pty_printer *log, const cJSON *snapshot)
{
	auto_strlist struct strlist lines = { 0 }, all = { 0 };

	log->unstable = true;
	if (json_bool(snapshot, "redrawing") || units_monotonic_ms() - log->previous_ms < STABLE_MS)
		return;
	split_screen(log, json_text(snapshot, "finished"), &lines);

	size_t count = count_stable(log, &lines);

	if (log->resized && lines.count < log->stable)
		log->stable = 0;
	/* A line that changes in place, such as a clock, is printed only with a new line. */
	if (count <= log->stable)
		return;
	split_screen(log, json_text(snapshot, "text"), &all);
	for (size_t i = lines.count; i < all.count; i++)
		strlist_add(&lines, all.items[i]);
	print_screen(log, &lines, count);
	log->stable = count;
}

static void print_whole(struct pty_printer *log, const cJSON *snapshot)
{
	auto_strlist struct strlist lines = { 0 };
	const char *text = json_text(snapshot, "text");

	split_screen(log, text && *text ? text : log->partial.len ? "\n" : "", &lines);
	print_screen(log, &lines, lines.count);
}

static int64_t count_lines(const char *text)
{
	int64_t count = 0;

	for (; text && *text; text++)
		count += *text == '\n';
	return count;
}

/* Reads the `len` bytes before `end`, or as many as the ring holds. */
static int read_before(struct pty_printer *log, uint64_t end, size_t len, struct buffer *out,
		       struct error *err)
{
	uint64_t start =
		MAX(end - MIN(end, len), log_reader_window(log->reader, STREAM_TEXT).start);
	struct ring_window got;

	return start < end ? log_reader_copy(log->reader, STREAM_TEXT, start, end - start, out,
					     &got, err)
			   : 0;
}

/* Moves the cursor back by `lines` lines, and returns how many whole ones it passed. */
static int64_t seek_back(struct pty_printer *log, int64_t lines, struct error *err)
{
	const struct logs_options *options = log->options;
	auto_buffer struct buffer before = { 0 }, ignored = { 0 };
	bool timed = options->timestamps || options->merged || options->since_ms >= 0;
	uint64_t *at = &log->cursor.at[STREAM_TEXT];
	int64_t passed = log_reader_back(log->reader, &log->cursor, lines, UINT64_MAX, err);

	if (passed < 0 ||
	    read_before(log, *at, timed ? TEXT_LOG_TIMESTAMP_INTERVAL_BYTES : 1, &before, err) < 0)
		return -1;
	text_log_render(before.data, before.len, false, &log->time_ms, &ignored);
	log->cut = *at && !before.len;
	return MAX(passed - log->cut, 0);
}

static int seek_last_lines(struct pty_printer *log, const cJSON *snapshot, int64_t lines,
			   struct error *err)
{
	auto_buffer struct buffer last = { 0 };
	int64_t on_screen = count_lines(json_text(snapshot, "text"));

	log->cursor.at[STREAM_TEXT] = json_int(snapshot, "end", 0);
	if (read_before(log, log->cursor.at[STREAM_TEXT], 1, &last, err) < 0)
		return -1;

	int64_t passed = seek_back(log, MAX(lines, 1), err);

	log->skip = passed + on_screen - lines - (on_screen && last.len && last.data[0] != '\n');
	return passed < 0 ? -1 : 0;
}

/* A line reaches the ring after its own time, so none is missed. `add_line` drops older ones. */
static int seek_time(struct pty_printer *log, const cJSON *snapshot, struct error *err)
{
	struct log_cursor found = log_reader_find_time(log->reader, log->options->since_ms);

	log->cursor.at[STREAM_TEXT] =
		MIN(found.at[STREAM_TEXT], (uint64_t)json_int(snapshot, "end", 0));
	return seek_back(log, 1, err) < 0 ? -1 : 0;
}

static int seek_first(struct pty_printer *log, const cJSON *snapshot, struct error *err)
{
	if (log->options->lines >= 0)
		return seek_last_lines(log, snapshot, log->options->lines, err);
	return log->options->since_ms >= 0 ? seek_time(log, snapshot, err) : 0;
}

static cJSON *take_snapshot(struct pty_printer *log, struct error *err)
{
	auto_json cJSON *snapshot = snapshot_take(log->session, SNAPSHOT_LINES, err);
	int64_t cols = json_int(snapshot, "cols", log->cols);

	log->cols = log->cols ?: cols;
	log->resized |= cols != log->cols;
	return snapshot && log_reader_refresh(log->reader, err) == 0 ? take_ptr(&snapshot) : NULL;
}

static int print_first(struct pty_printer *log, struct error *err)
{
	auto_json cJSON *snapshot = take_snapshot(log, err);

	if (!snapshot || seek_first(log, snapshot, err) < 0 ||
	    print_ring(log, json_int(snapshot, "end", 0), err) < 0)
		return -1;
	print_whole(log, snapshot);
	log->stable = MIN((size_t)count_lines(json_text(snapshot, "finished")), log->printed.count);
	log->skip = 0;
	return print_stream_flush(STDOUT_FILENO, &log->out, err);
}

/* Prints the new lines; with `last`, the unfinished ones too. */
static int print_new(struct pty_printer *log, bool last, struct error *err)
{
	auto_json cJSON *snapshot = take_snapshot(log, err);

	if (!snapshot)
		return -1;

	/* A removed session's snapshot cannot give the end of the ring: its files are unlinked. */
	uint64_t end = last ? log_reader_window(log->reader, STREAM_TEXT).end
			    : (uint64_t)json_int(snapshot, "end", 0);

	if (print_ring(log, end, err) < 0)
		return -1;
	(last ? print_whole : print_finished)(log, snapshot);
	return print_stream_flush(STDOUT_FILENO, &log->out, err);
}

static int follow(struct pty_printer *log, struct session *session, bool last, struct error *err)
{
	struct pollfd reader_gone = { .fd = STDOUT_FILENO };
	auto_fd int sock = -1;

	merge_mark_live(log->options);
	while (!last && poll(&reader_gone, 1, log->unstable ? LOGS_POLL_MS : 0) <= 0 &&
	       (log->unstable || logs_wait_for_change(session, &sock))) {
		last = !registry_refresh(session) || record_has_ended(&session->record);
		if (print_new(log, last, err) < 0)
			return -1;
	}
	return 0;
}

int print_pty(const struct logs_options *options, struct session *session, struct error *err)
{
	auto_log_reader struct log_reader *reader =
		log_reader_open(session->dir, STREAM_BIT(STREAM_TEXT), err);
	__attribute__((cleanup(pty_printer_done))) struct pty_printer log = {
		.session = session,
		.reader = reader,
		.options = options,
	};
	bool last = !options->follows || record_has_ended(&session->record);

	if (reader && !last)
		log_reader_open_all(reader);
	if (!reader || print_first(&log, err) < 0 || follow(&log, session, last, err) < 0)
		return -1;
	while (logs_await_restart(options, session)) {
		log.stable = 0;
		if (follow(&log, session, false, err) < 0)
			return -1;
	}
	return 0;
}
