/*
 * screen_snapshot.c - get a session's screen from its keeper or from disk.
 *
 * A keeper saves its last screen when it exits. If it was killed, the screen is rebuilt by
 * replaying the raw ring from the offset of the last saved one.
 */
#include "sessions/client/screen_snapshot.h"

#include <errno.h>
#include <string.h>

#include "core/base/procfs.h"
#include "core/base/text.h"
#include "core/control/keeper_client.h"
#include "core/log/log_reader.h"
#include "sessions/terminal/paint.h"
#include "sessions/terminal/state_rules.h"
#include "sessions/terminal/text_log.h"

#define SAVED_FILE "screen.json"
#define SAVED_VERSION 1
#define REPLAY_MAX ((uint64_t)16 << 20)
#define TAIL_BYTES 4096
/* More than one batch of text log lines. */
#define BATCH_MAX ((size_t)512 << 10)

static const char *const form_names[SNAPSHOT_FORMS] = { "summary", "text", "colour", "paint",
							"lines" };

static int64_t ring_end(int dir, enum stream stream)
{
	uint64_t start, end;

	log_writer_window(dir, stream, &start, &end);
	return (int64_t)end;
}

static void add_lines(const struct terminal *term, int dir, cJSON *snapshot, struct buffer *text)
{
	auto_buffer struct buffer finished = { 0 };

	terminal_unlogged(term, text);
	terminal_finished_lines(term, &finished);
	json_put_text(snapshot, "finished", buffer_text(&finished));
	json_put_bool(snapshot, "redrawing", terminal_holds_lines(term));
	json_put_int(snapshot, "end", ring_end(dir, STREAM_TEXT));
}

static cJSON *snapshot_new(struct terminal *term, int dir, enum snapshot_form form)
{
	struct terminal_shape shape = terminal_geometry(term);
	struct paint_target target = { .cols = shape.cols, .rows = shape.rows };
	auto_free char *summary = state_rules_summary(term);
	auto_buffer struct buffer text = { 0 };
	cJSON *snapshot = cJSON_CreateObject();

	if (form == SNAPSHOT_TEXT || form == SNAPSHOT_COLOUR)
		terminal_text(term, form == SNAPSHOT_COLOUR, &text);
	else if (form == SNAPSHOT_PAINT)
		paint_screen(term, &target, PAINT_BOTH_SCREENS, &text);
	else if (form == SNAPSHOT_LINES)
		add_lines(term, dir, snapshot, &text);
	if (form == SNAPSHOT_COLOUR && terminal_mode(term, 25)) {
		json_put_int(snapshot, "cursor_x", shape.x);
		json_put_int(snapshot, "cursor_y", shape.y);
	}
	json_put_int(snapshot, "cols", shape.cols);
	json_put_int(snapshot, "rows", shape.rows);
	json_put_text(snapshot, "summary", summary);
	json_put_text(snapshot, "text", buffer_text(&text));
	return snapshot;
}

cJSON *snapshot_request(enum snapshot_form form)
{
	cJSON *request = keeper_client_request("screen");

	json_put_text(request, "form", form_names[form]);
	return request;
}

cJSON *snapshot_reply(struct terminal *term, int dir, const cJSON *request)
{
	int form = SNAPSHOT_FORMS - 1;

	while (form > SNAPSHOT_SUMMARY && !text_equal(form_names[form], json_text(request, "form")))
		form--;
	return snapshot_new(term, dir, form);
}

/* The file is written first and has the lines too, so a kill neither loses nor repeats them. */
void snapshot_save(struct terminal *term, int dir, struct log_writer *log)
{
	auto_json cJSON *saved = snapshot_new(term, dir, SNAPSHOT_PAINT);
	auto_buffer struct buffer lines = { 0 };
	struct error ignored; /* without the file, the ring is replayed */

	terminal_unlogged(term, &lines);
	cJSON_AddTrueToObject(saved, "wide_emoji");
	json_put_int(saved, "offset", ring_end(dir, STREAM_STDOUT));
	json_put_text(saved, "lines", buffer_text(&lines));
	json_put_int(saved, "lines_at", ring_end(dir, STREAM_TEXT));
	if (json_save(dir, SAVED_FILE, SAVED_VERSION, saved, &ignored) == 0)
		log_writer_write(log, STREAM_TEXT, lines.data, lines.len);
}

static cJSON *from_saved(const cJSON *saved, int dir, enum snapshot_form form)
{
	struct terminal *term =
		terminal_new((int)json_int(saved, "cols", 80), (int)json_int(saved, "rows", 24));
	const char *paint = json_text(saved, "text");

	if (!cJSON_HasObjectItem(saved, "wide_emoji"))
		terminal_use_narrow_emoji(term);
	if (paint && form != SNAPSHOT_LINES)
		terminal_feed(term, paint, strlen(paint), 0);

	cJSON *snapshot = snapshot_new(term, dir, form);

	json_put_text(snapshot, "summary", json_text(saved, "summary"));
	if (form == SNAPSHOT_LINES &&
	    json_int(saved, "lines_at", -1) == json_int(snapshot, "end", 0))
		json_put_text(snapshot, "text", json_text(saved, "lines") ?: "");
	terminal_free(term);
	return snapshot;
}

void snapshot_read_log(int dir, size_t len, struct buffer *out)
{
	struct error ignored;
	struct ring_window got;
	auto_log_reader struct log_reader *reader =
		log_reader_open(dir, STREAM_BIT(STREAM_TEXT), &ignored);
	uint64_t end = reader ? log_reader_window(reader, STREAM_TEXT).end : 0;
	uint64_t start = end - MIN(end, len);

	if (end && log_reader_copy(reader, STREAM_TEXT, start, len, out, &got, &ignored) == 0 &&
	    got.start > 0)
		buffer_consume(out, text_log_line_len(out->data, out->len));
}

/* A replay does not reproduce timestamps exactly. */
static void strip_timestamps(const struct buffer *lines, struct buffer *out)
{
	for (size_t at = 0, len; at < lines->len; at += len) {
		len = text_log_line_len(lines->data + at, lines->len - at);
		text_log_render(lines->data + at, len, true, NULL, out);
	}
}

/* The length of the longest prefix of `lines` that ends as `tail` does, or 0. */
static size_t find_tail(const struct buffer *lines, const struct buffer *tail)
{
	for (size_t len = lines->len; len && tail->len; len--) {
		size_t shared = MIN(len, tail->len);

		if (!memcmp(lines->data + len - shared, tail->data + tail->len - shared, shared))
			return len;
	}
	return 0;
}

/*
 * Lines reach the text ring in batches, after the raw bytes, so a kill can lose the last batch. Its
 * start is found by matching the ring's last text, so repetitive output can lose some repetitions.
 * An earlier release's model may have logged lines that are still on this one's screen. They are
 * looked for only in a `first_run`, since a later run can print what the one before it logged.
 */
static void prepend_lost_lines(cJSON *snapshot, int dir, const struct buffer *replayed,
			       bool first_run)
{
	auto_buffer struct buffer lines = { 0 }, logged = { 0 }, tail = { 0 };

	snapshot_read_log(dir, TAIL_BYTES, &logged);
	strip_timestamps(&logged, &tail);
	strip_timestamps(replayed, &lines);

	size_t stored = find_tail(&lines, &tail);
	auto_buffer struct buffer plain = { 0 };

	if (lines.len - stored > BATCH_MAX)
		return;
	buffer_add_text(&lines, json_text(snapshot, "text"));
	if (!stored && first_run)
		strip_timestamps(&lines, &plain);

	size_t shown = find_tail(&plain, &tail);

	json_put_text(snapshot, "text",
		      shown ? buffer_text(&plain) + shown : buffer_text(&lines) + stored);
}

static cJSON *from_ring(uint64_t since, int dir, enum snapshot_form form, struct error *err)
{
	auto_log_reader struct log_reader *reader =
		log_reader_open(dir, STREAM_BIT(STREAM_STDOUT), err);

	if (!reader)
		return NULL;

	struct ring_window window = log_reader_window(reader, STREAM_STDOUT);
	uint64_t first = MAX(window.start, window.end - MIN(window.end, REPLAY_MAX));
	struct log_cursor cursor = { .at[STREAM_STDOUT] = MAX(since, first) };
	struct terminal *term = terminal_new(80, 24);
	auto_buffer struct buffer replayed = { 0 };
	struct log_piece piece;
	int found;

	if (form == SNAPSHOT_LINES)
		terminal_sinks(term)->log = &replayed;
	while ((found = log_reader_next(reader, &cursor, &piece, err)) > 0) {
		if (piece.cols)
			terminal_resize(term, piece.cols, piece.rows);
		terminal_feed(term, piece.bytes, piece.len, piece.time_ms);
		if (replayed.len > 4 * BATCH_MAX)
			buffer_consume(&replayed, replayed.len - 2 * BATCH_MAX);
	}
	terminal_flush_log(term);
	/* The replay began in the middle of a line. */
	if (first > since && replayed.len)
		buffer_consume(&replayed, text_log_line_len(replayed.data, replayed.len));

	cJSON *snapshot = found < 0 ? NULL : snapshot_new(term, dir, form);

	if (snapshot && form == SNAPSHOT_LINES)
		prepend_lost_lines(snapshot, dir, &replayed, since == 0);
	terminal_free(term);
	return snapshot;
}

static cJSON *from_disk(int dir, enum snapshot_form form, struct error *err)
{
	auto_json cJSON *saved = json_load(dir, SAVED_FILE, SAVED_VERSION, err);
	int64_t offset = json_int(saved, "offset", 0);

	if (offset == ring_end(dir, STREAM_STDOUT))
		return from_saved(saved, dir, form);
	return from_ring(offset, dir, form, err);
}

void snapshot_recover(struct terminal *fresh, int dir, struct log_writer *log)
{
	struct error ignored;
	auto_json cJSON *lost = from_disk(dir, SNAPSHOT_LINES, &ignored);
	const char *lines = json_text(lost, "text");

	if (!lines || !*lines)
		return;
	log_writer_write(log, STREAM_TEXT, lines, strlen(lines));
	snapshot_save(fresh, dir, log);
}

cJSON *snapshot_take(const struct session *session, enum snapshot_form form, struct error *err)
{
	if (!session->record.tty) {
		fail(err, 0, "session %s has no screen: it writes to pipes", session->record.name);
		fail_hint(err, "see its output with: agenttop logs %s", session->record.name);
		return NULL;
	}

	struct procfs_stat keeper;

	if (record_has_ended(&session->record) ||
	    (procfs_stat(PROCFS_OWN, session->record.keeper_pid, &keeper) && keeper.state == 'T'))
		return from_disk(session->dir, form, err);

	cJSON *snapshot = keeper_client_ask(session, snapshot_request(form), err);

	/* A keeper that is stuck, or has disconnected, has written all its output to the ring. */
	return snapshot ?: from_disk(session->dir, form, err);
}
