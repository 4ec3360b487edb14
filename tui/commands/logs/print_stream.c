/*
 * print_stream.c - print a log's streams as text, JSON or an asciicast, in constant memory.
 *
 * Output is buffered, but stdout is flushed before each write to stderr.
 */
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "core/base/fd.h"
#include "core/base/json_escape.h"
#include "core/base/message.h"
#include "core/base/text.h"
#include "sessions/terminal/style.h"
#include "sessions/terminal/terminal.h"
#include "sessions/terminal/text_log.h"
#include "tui/commands/logs/logs.h"

int print_stream_flush(int fd, struct buffer *pending, struct error *err)
{
	if (fd_write_all(fd, pending->data, pending->len) < 0)
		return fail(err, errno, "write to %s", fd == STDOUT_FILENO ? "stdout" : "stderr");
	buffer_truncate(pending, 0);
	return 0;
}

static int fd_for(const struct log_printer *print, enum stream stream)
{
	return print->both && stream == STREAM_STDERR ? STDERR_FILENO : STDOUT_FILENO;
}

static uint64_t style_after(uint64_t style, const char *at, const char *end)
{
	uint32_t underline = 0;
	struct csi sgr;

	/* The filter has left only whole SGR sequences. */
	while ((at = memchr(at, ESC, end - at)) && (at = csi_parse(at + 2, end, &sgr)))
		style = style_apply(style, &underline, &sgr);
	return style;
}

/* Each merged line ends its colour, so the next one of that stream has to set it again. */
static void add_styled(const struct log_printer *print, struct printed_line line,
		       struct buffer *out)
{
	auto_buffer struct buffer styled = { 0 };
	char sgr[STYLE_TEXT_MAX];

	if (print->styles[line.stream]) {
		buffer_add(&styled, sgr, style_format(sgr, 0, print->styles[line.stream]) - sgr);
		buffer_add(&styled, line.text, line.len);
		line.text = styled.data;
		line.len = styled.len;
	}
	print_line(print->options, &line, out);
}

static void add_lines(struct log_printer *print, enum stream stream, int64_t time_ms,
		      const struct buffer *text, struct buffer *out)
{
	struct printed_line line = { print->session->record.name, stream, fd_for(print, stream),
				     .time_ms = time_ms };

	for (size_t at = 0; at < text->len; at += line.len) {
		line.text = text->data + at;
		line.len = text_log_line_len(line.text, text->len - at);
		if (!print->mid_line[stream]) {
			print->leaves_out[stream] = print->excess > 0;
			print->excess -= print->leaves_out[stream];
		}
		if (!print->leaves_out[stream]) {
			if (print->mid_line[stream] && !print->options->merged)
				buffer_add(out, line.text, line.len);
			else
				add_styled(print, line, out);
		}
		if (print->options->merged)
			print->styles[stream] =
				style_after(print->styles[stream], line.text, line.text + line.len);
		print->mid_line[stream] = line.text[line.len - 1] != '\n';
	}
}

static void add_bytes(struct log_printer *print, enum stream stream, int64_t time_ms,
		      const char *bytes, size_t len, struct buffer *out)
{
	auto_buffer struct buffer lines = { 0 };
	bool by_line = print->options->timestamps || print->options->merged || print->cuts;
	struct buffer *text = by_line ? &lines : out;

	if (print->raw)
		buffer_add(text, bytes, len);
	else
		log_filter_add(&print->filters[stream], bytes, len, text);
	add_lines(print, stream, time_ms, &lines, out);
}

static void add_held(struct log_printer *print, enum stream stream, struct buffer *out)
{
	struct held_line *held = &print->held[stream];

	if (held->bytes.len)
		add_bytes(print, stream, held->time_ms, held->bytes.data, held->bytes.len, out);
	buffer_truncate(&held->bytes, 0);
}

/* Holds back an unfinished line. */
static void add_piece(struct log_printer *print, const struct log_piece *piece, struct buffer *out)
{
	struct held_line *held = &print->held[piece->stream];
	const char *at = piece->bytes, *end = at + piece->len;

	if (held->bytes.len) {
		at += text_log_line_len(at, piece->len);
		buffer_add(&held->bytes, piece->bytes, at - piece->bytes);
		if (at[-1] == '\n' || held->bytes.len >= LOGS_CHUNK)
			add_held(print, piece->stream, out);
	}

	const char *newline = memrchr(at, '\n', end - at), *rest = newline ? newline + 1 : at;

	add_bytes(print, piece->stream, piece->time_ms, at, rest - at, out);
	if (rest < end) {
		held->time_ms = piece->time_ms;
		buffer_add(&held->bytes, rest, end - rest);
	}
}

/* A script that reads raw bytes expects those at the start to be dropped, and is not told. */
static void report_dropped(const struct log_printer *print, const struct log_piece *piece)
{
	bool named = print->options->merged;

	if (piece->dropped && (print->started || !print->raw || isatty(STDERR_FILENO)))
		message_notice("%s%s%" PRIu64 " bytes of %s are no longer in the log%s",
			       named ? print->session->record.name : "", named ? ": " : "",
			       piece->dropped, stream_names[piece->stream],
			       print->started ? "" : ", so its first line may be cut");
}

static int flush_stream(const struct log_printer *print, enum stream stream, struct buffer *out,
			struct error *err)
{
	return print_stream_flush(print->options->merged ? STDOUT_FILENO : fd_for(print, stream),
				  out, err);
}

/*
 * The cursor was placed by counting newlines. A carriage return, and an unfinished line of the
 * other stream, make more lines than that.
 */
static int count_excess(struct log_printer *print, struct error *err)
{
	auto_buffer struct buffer text = { 0 };
	struct log_cursor cursor = print->cursor;
	struct log_filter filters[STREAMS];
	bool mid_line[STREAMS] = { 0 };
	struct log_piece piece;
	int64_t lines = 0;
	int found;

	memcpy(filters, print->filters, sizeof(filters));
	while ((found = log_reader_next(print->reader, &cursor, &piece, err)) > 0) {
		buffer_truncate(&text, 0);
		log_filter_add(&filters[piece.stream], piece.bytes, piece.len, &text);
		for (size_t at = 0; at < text.len;) {
			lines += !mid_line[piece.stream];
			at += text_log_line_len(text.data + at, text.len - at);
			mid_line[piece.stream] = text.data[at - 1] != '\n';
		}
	}
	print->excess = MAX(lines - print->options->lines, 0);
	print->cuts = print->excess;
	return found;
}

/* All that is written from now on is printed, also the rest of a line that was left out. */
static void stop_cutting(struct log_printer *print)
{
	print->excess = 0;
	for (int stream = 0; stream < STREAMS; stream++) {
		print->mid_line[stream] &= !print->leaves_out[stream];
		print->leaves_out[stream] = false;
	}
}

static bool is_one_output(void)
{
	struct stat out, errors;

	return fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &errors) == 0 &&
	       out.st_dev == errors.st_dev && out.st_ino == errors.st_ino;
}

/* So that the time of a line of `next` is not put in the middle of the other stream's line. */
static void end_other_line(struct log_printer *print, enum stream next, struct buffer *out)
{
	enum stream other = next == STREAM_STDOUT ? STREAM_STDERR : STREAM_STDOUT;

	if (print->options->timestamps && print->mid_line[other] && !print->leaves_out[other] &&
	    is_one_output()) {
		buffer_add_byte(out, '\n');
		print->mid_line[other] = false;
	}
}

/* A single session's unfinished line is printed before any later output, and before waiting. */
int print_stream_text(struct log_printer *print, struct error *err)
{
	auto_buffer struct buffer out = { 0 };
	bool whole_lines = print->options->merged;
	enum stream last = print->stream;
	struct log_piece piece;
	int found;

	for (int stream = STREAM_STDOUT; stream <= STREAM_STDERR; stream++)
		print->filters[stream].keeps_colour = print->options->colour[fd_for(print, stream)];
	if (print->started)
		stop_cutting(print);
	else if (print->options->lines > 0 && !print->raw && count_excess(print, err) < 0)
		return -1;
	while ((found = log_reader_next(print->reader, &print->cursor, &piece, err)) > 0) {
		bool interrupts = piece.stream != last || piece.dropped;

		if (interrupts && !whole_lines)
			add_held(print, last, &out);
		if (!whole_lines)
			end_other_line(print, piece.stream, &out);
		if ((interrupts || out.len >= LOGS_CHUNK) &&
		    flush_stream(print, last, &out, err) < 0)
			return -1;
		last = piece.stream;
		report_dropped(print, &piece);
		if (piece.dropped)
			add_held(print, last, &out);
		add_piece(print, &piece, &out);
	}
	if (!whole_lines)
		add_held(print, last, &out);
	print->started = true;
	return flush_stream(print, last, &out, err) < 0 ? -1 : found;
}

int print_stream_finish(struct log_printer *print, struct error *err)
{
	for (int stream = 0; stream < STREAMS; stream++) {
		auto_buffer struct buffer out = { 0 };

		if (print->options->merged)
			add_held(print, stream, &out);
		else
			log_filter_finish(&print->filters[stream], &out);
		if (flush_stream(print, stream, &out, err) < 0)
			return -1;
	}
	return 0;
}

void print_stream_done(struct log_printer *print)
{
	terminal_free(print->cast.filter);
	for (int stream = 0; stream < STREAMS; stream++)
		buffer_done(&print->held[stream].bytes);
}

/* The object up to the quote that opens its text. */
static void add_json_head(const struct log_printer *print, uint64_t start, struct buffer *out)
{
	auto_json cJSON *whole = record_json(&print->session->record);
	auto_json cJSON *head = cJSON_CreateObject();
	static const char *const shared[] = { "name", "status", "exit_code" };

	for (size_t i = 0; i < ARRAY_LEN(shared); i++)
		json_put(head, shared[i],
			 cJSON_DetachItemFromObjectCaseSensitive(whole, shared[i]));
	json_put_text(head, "stream", stream_names[print->stream]);
	json_put_int(head, "start", (int64_t)start);

	auto_free char *text = json_to_display(head, false);

	buffer_add(out, text, strrchr(text, '}') - text);
	buffer_add_text(out, ",\"text\":\"");
}

/* Replaces `bytes` with the next chunk, ending at a character boundary. */
static int read_chunk(struct log_printer *print, struct buffer *bytes, struct ring_window *got,
		      struct error *err)
{
	uint64_t since = print->cursor.at[print->stream];

	buffer_truncate(bytes, 0);
	if (log_reader_copy(print->reader, print->stream, since, LOGS_CHUNK, bytes, got, err) < 0)
		return -1;
	if (!print->complete || got->end < log_reader_window(print->reader, print->stream).end)
		buffer_truncate(bytes, text_whole_len(buffer_text(bytes), bytes->len));
	got->end = got->start + bytes->len;
	return 0;
}

/* An object's text is contiguous: it ends early if the writer drops the bytes that follow. */
int print_stream_json(struct log_printer *print, struct error *err)
{
	auto_buffer struct buffer bytes = { 0 }, out = { 0 };
	uint64_t *at = &print->cursor.at[print->stream];
	struct ring_window got;

	if (read_chunk(print, &bytes, &got, err) < 0)
		return -1;
	if (print->started && !bytes.len && !print->complete)
		return 0;
	print->started = true;
	add_json_head(print, got.start, &out);
	do {
		json_escape(&out, bytes.data, bytes.len);
		*at = got.end;
		if ((out.len >= LOGS_CHUNK && print_stream_flush(STDOUT_FILENO, &out, err) < 0) ||
		    read_chunk(print, &bytes, &got, err) < 0)
			return -1;
	} while (bytes.len && got.start == *at);
	buffer_printf(&out, "\",\"end\":%" PRIu64 "}\n", *at);
	return print_stream_flush(STDOUT_FILENO, &out, err);
}

static void add_event(const struct asciicast *cast, char code, const struct buffer *data,
		      struct buffer *out)
{
	buffer_printf(out, "[%" PRId64 ".%03" PRId64 ",\"%c\",\"", cast->elapsed_ms / 1000,
		      cast->elapsed_ms % 1000, code);
	json_escape(out, data->data, data->len);
	buffer_add_text(out, "\"]\n");
}

static void begin_cast(struct log_printer *print, const struct log_piece *piece, struct buffer *out)
{
	struct asciicast *cast = &print->cast;

	*cast = (struct asciicast){
		.filter = terminal_new(1, 1),
		.cols = piece->cols ?: 80,
		.rows = piece->rows ?: 24,
		.start_ms = piece->time_ms ?: print->session->record.started_ms,
	};
	buffer_printf(out,
		      "{\"version\":2,\"width\":%d,\"height\":%d,\"timestamp\":%" PRId64
		      ",\"title\":\"%s\"}\n",
		      cast->cols, cast->rows, cast->start_ms / 1000, print->session->record.name);
}

/*
 * A recording is played on a terminal, so it holds what a viewer would be sent: no queries and no
 * unsafe sequences. A pipe's lines get the carriage returns that a pty would add.
 */
static void filter_cast(const struct log_printer *print, const struct log_piece *piece,
			struct buffer *data)
{
	auto_buffer struct buffer bytes = { 0 };

	for (size_t i = 0; i < piece->len; i++) {
		if (piece->bytes[i] == '\n' && !print->session->record.tty)
			buffer_add_byte(&bytes, '\r');
		buffer_add_byte(&bytes, piece->bytes[i]);
	}
	terminal_sinks(print->cast.filter)->others = data;
	terminal_feed(print->cast.filter, bytes.data, bytes.len, 0);
}

static void add_cast_piece(struct log_printer *print, const struct log_piece *piece,
			   struct buffer *out)
{
	auto_buffer struct buffer size = { 0 }, data = { 0 };
	struct asciicast *cast = &print->cast;

	if (!cast->filter)
		begin_cast(print, piece, out);
	cast->elapsed_ms = MAX(cast->elapsed_ms, piece->time_ms - cast->start_ms);
	if (piece->cols && (piece->cols != cast->cols || piece->rows != cast->rows)) {
		cast->cols = piece->cols;
		cast->rows = piece->rows;
		buffer_printf(&size, "%dx%d", cast->cols, cast->rows);
		add_event(cast, 'r', &size, out);
	}
	filter_cast(print, piece, &data);
	if (data.len)
		add_event(cast, 'o', &data, out);
}

int print_stream_cast(struct log_printer *print, struct error *err)
{
	auto_buffer struct buffer out = { 0 };
	struct log_piece piece;
	int found;

	while ((found = log_reader_next(print->reader, &print->cursor, &piece, err)) > 0) {
		add_cast_piece(print, &piece, &out);
		if (out.len >= LOGS_CHUNK && print_stream_flush(STDOUT_FILENO, &out, err) < 0)
			return -1;
	}
	if (!print->cast.filter)
		begin_cast(print, &(struct log_piece){ 0 }, &out);
	return print_stream_flush(STDOUT_FILENO, &out, err) < 0 ? -1 : found;
}
