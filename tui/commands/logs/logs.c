/*
 * logs.c - the `logs` command: print or follow the output of sessions.
 *
 * The bytes come from the rings. The keeper only signals a change, once for each request, so a
 * stalled follower costs it nothing. The record is read before the rings: if it shows that the
 * session has ended, the rings are complete.
 */
#include "tui/commands/logs/logs.h"

#include <assert.h>
#include <poll.h>

#include "core/base/fd.h"
#include "core/base/message.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/control/keeper_client.h"
#include "sessions/client/check_client.h"
#include "sessions/conversation/conversation_log.h"

typedef int print_fn(struct log_printer *print, struct error *err);

static bool is_format(const struct args *args, const char *format)
{
	return text_equal(args_text(args, "format"), format);
}

/* Whether JSON is to hold a stream's raw text. That of several sessions holds their lines. */
static bool wants_raw_json(const struct logs_options *options)
{
	return options->json && !options->merged;
}

static bool wants_stderr(const struct args *args)
{
	return text_equal(args_text(args, "stream"), stream_names[STREAM_STDERR]);
}

/* A line that was still being written at that point is printed whole. */
static int back_to_line_start(struct log_printer *print, enum stream stream, uint64_t *at,
			      struct error *err)
{
	auto_buffer struct buffer before = { 0 };
	struct ring_window window = log_reader_window(print->reader, stream), got;
	uint64_t start = MAX(*at - MIN(*at, LOGS_CHUNK), window.start);

	if (print->raw || *at <= start || *at >= window.end)
		return 0;
	if (log_reader_copy(print->reader, stream, start, *at - start, &before, &got, err) < 0)
		return -1;
	for (size_t i = before.len; i && before.data[i - 1] != '\n' && before.data[i - 1] != '\r';
	     i--)
		--*at;
	return 0;
}

static int skip_older(struct log_printer *print, struct error *err)
{
	struct log_cursor found = log_reader_find_time(print->reader, print->options->since_ms);

	for (int stream = 0; stream < STREAMS; stream++) {
		if (back_to_line_start(print, stream, &found.at[stream], err) < 0)
			return -1;
		print->cursor.at[stream] = MAX(print->cursor.at[stream], found.at[stream]);
	}
	return 0;
}

static int place_cursor(struct log_printer *print, struct error *err)
{
	const struct logs_options *options = print->options;
	uint64_t *at = &print->cursor.at[print->stream];

	if (options->lines > 0 && args_has(options->args, "conversation") && options->json) {
		if (print_conversation_back(print, options->lines, err) < 0)
			return -1;
	} else if (options->lines >= 0) {
		print->cursor = log_reader_end(print->reader);
		if (log_reader_back(print->reader, &print->cursor, options->lines, UINT64_MAX,
				    err) < 0)
			return -1;
		/* So that the bytes before a ring's oldest are reported as dropped. */
		for (int stream = 0; stream < STREAMS; stream++)
			if (print->cursor.at[stream] ==
			    log_reader_window(print->reader, stream).start)
				print->cursor.at[stream] = 0;
	}
	if (options->since_ms >= 0)
		return skip_older(print, err);
	if (options->offset >= 0)
		*at = MAX(*at, (uint64_t)options->offset);
	else if (args_has(options->args, "check"))
		*at = MAX(*at, check_client_log_start(&print->session->record));
	return 0;
}

bool logs_wait_for_change(const struct session *session, int *sock)
{
	auto_json cJSON *request = keeper_client_request("changes");
	struct error ignored;

	if (*sock < 0)
		*sock = keeper_client_try_connect(session->dir, &ignored);
	if (*sock >= 0 && frame_send_json(*sock, FRAME_REQUEST, request, &ignored) < 0)
		drop_fd(sock);

	struct pollfd fds[] = { { .fd = STDOUT_FILENO }, { .fd = *sock, .events = POLLIN } };

	poll(fds, ARRAY_LEN(fds), *sock < 0 ? LOGS_POLL_MS : -1);

	auto_json cJSON *reply = fds[1].revents ? keeper_client_reply(*sock, -1, &ignored) : NULL;

	if (!reply && *sock >= 0) {
		drop_fd(sock);
		poll(NULL, 0, 1);
	}
	return !fds[0].revents;
}

/* A session with --rm leaves no record, so its exit status must come from the keeper. */
static void read_exit(struct record *record, int sock)
{
	auto_json cJSON *report = keeper_client_read_exit(sock, KEEPER_TIMEOUT_MS);

	record->status = STATUS_LOST;
	for (int status = 0; status < STATUSES; status++)
		if (text_equal(status_names[status], json_text(report, "ended_as")))
			record->status = status;
	record->exit_code = (int)json_int(report, "exit_code", -1);
}

/* `waiter` is a socket from `keeper_client_watch_exit`, or -1. */
static int follow(struct session *session, struct log_printer *print, print_fn *print_more,
		  int waiter, struct error *err)
{
	auto_fd int sock = -1;

	merge_mark_live(print->options);
	while (!print->complete && logs_wait_for_change(session, &sock)) {
		if (!registry_refresh(session))
			read_exit(&session->record, waiter);
		print->complete = record_has_ended(&session->record);
		if (log_reader_refresh(print->reader, err) < 0 || print_more(print, err) < 0)
			return -1;
	}
	return 0;
}

static void mark_read(struct session *session)
{
	struct error why;

	if (record_has_ended(&session->record) &&
	    record_clear(&session->record, ATTENTION_EXIT, NULL) &&
	    keeper_client_dismiss(session, ATTENTION_EXIT, NULL, &why) < 0)
		message_detail(1, "mark the log as read: %s", why.text);
}

bool logs_await_restart(const struct logs_options *options, struct session *session)
{
	if (!options->merged || !options->follows)
		return false;
	mark_read(session);
	return merge_await_restart(session);
}

/* Prints the log in `dir`, as `print` is set up. */
static int print_log(struct session *session, int dir, struct log_printer *print,
		     print_fn *print_more, struct error *err)
{
	bool follows = print->options->follows;
	auto_fd int waiter =
		follows && print->options->json ? keeper_client_watch_exit(session->dir) : -1;
	auto_log_reader struct log_reader *reader = log_reader_open(
		dir, print->both ? STREAM_BITS_PIPES : STREAM_BIT(print->stream), err);

	print->session = session;
	print->reader = reader;
	print->complete = record_has_ended(&session->record);
	if (!reader)
		return -1;
	if (follows && !print->complete)
		log_reader_open_all(reader);
	if (place_cursor(print, err) < 0 || print_more(print, err) < 0)
		return -1;
	for (;; print->complete = false) {
		if ((follows && follow(session, print, print_more, waiter, err) < 0) ||
		    print_stream_finish(print, err) < 0)
			return -1;
		if ((print->yields_if_empty && !log_reader_window(reader, print->stream).end) ||
		    !logs_await_restart(print->options, session))
			return 0;
	}
}

static int print_streams(const struct logs_options *options, struct session *session,
			 struct error *err)
{
	const struct args *args = options->args;
	bool json = wants_raw_json(options), by_offset = json || options->offset >= 0;
	print_fn *print_more = json                      ? print_stream_json
			       : is_format(args, "cast") ? print_stream_cast
							 : print_stream_text;
	auto_log_printer struct log_printer print = {
		.options = options,
		.stream = wants_stderr(args) ? STREAM_STDERR : STREAM_STDOUT,
		.both = !by_offset && !args_has(args, "stream") && !session->record.tty,
		.raw = by_offset || args_has(args, "raw"),
	};

	return print_log(session, session->dir, &print, print_more, err);
}

static int print_conversation(const struct logs_options *options, struct session *session,
			      struct error *err)
{
	auto_log_printer struct log_printer print = { options, .stream = STREAM_STDOUT,
						      .yields_if_empty = !args_has(
							      options->args, "conversation") };
	bool entries = options->json && args_has(options->args, "conversation");

	if (!conversation_log_exists(&session->record)) {
		fail(err, 0,
		     session->record.agent ? "its profile names no conversation format"
					   : "it has no agent whose conversation is read");
		return fail_hint(err, "leave out --conversation to see its output");
	}

	auto_fd int dir = conversation_log_open(session->dir, err);

	return dir < 0 ? -1
		       : print_log(session, dir, &print,
				   entries ? print_conversation_json : print_stream_text, err);
}

static int print_check(const struct logs_options *options, struct session *session,
		       struct error *err)
{
	bool json = wants_raw_json(options);
	auto_log_printer struct log_printer print = {
		.options = options,
		.stream = STREAM_STDOUT,
		.raw = json || args_has(options->args, "raw") || options->offset >= 0,
	};
	auto_fd int dir = check_client_open_log(session, err);

	return dir < 0 ? -1
		       : print_log(session, dir, &print,
				   json ? print_stream_json : print_stream_text, err);
}

/* An agent that failed before its first prompt has said why only on its screen. */
static int print_full_screen(const struct logs_options *options, struct session *session,
			     struct error *err)
{
	if ((options->follows || !conversation_log_is_empty(session->dir)) &&
	    print_conversation(options, session, err) < 0)
		return -1;
	if (conversation_log_is_empty(session->dir) &&
	    (!options->follows || record_has_ended(&session->record)))
		return print_pty(options, session, err);
	return 0;
}

static int print_chosen(const struct logs_options *options, struct session *session,
			struct error *err)
{
	const struct args *args = options->args;

	if (args_has(args, "check"))
		return print_check(options, session, err);
	if (args_has(args, "conversation"))
		return print_conversation(options, session, err);
	if (!session->record.tty || wants_raw_json(options) || is_format(args, "cast") ||
	    args_has(args, "raw") || options->offset >= 0 || wants_stderr(args))
		return print_streams(options, session, err);
	if (conversation_log_is_preferred(&session->record) && !args_has(args, "screen") &&
	    !args_has(args, "stream"))
		return print_full_screen(options, session, err);
	return print_pty(options, session, err);
}

int logs_print_session(const struct logs_options *options, struct session *session,
		       struct error *err)
{
	/* Before the output too, because `| head` or a pager may kill us during it. */
	mark_read(session);
	if (print_chosen(options, session, err) < 0)
		return fail_while(err, "show the log of %s", session->record.name);
	mark_read(session);
	return 0;
}

static int check_flags(const struct logs_options *options, struct error *err)
{
	const struct args *args = options->args;
	const char *other = args_has(args, "raw")      ? "raw"
			    : args_has(args, "screen") ? "screen"
			    : args_has(args, "stream") ? "stream"
			    : is_format(args, "cast")  ? "format cast"
						       : NULL;
	const char *for_one = args_has(args, "raw")     ? "raw"
			      : is_format(args, "cast") ? "format cast"
			      : options->offset >= 0    ? "since OFFSET"
							: NULL;

	if (options->merged && for_one) {
		fail_usage(err, "--%s takes one session", for_one);
		return fail_hint(err, options->offset >= 0 ? "give an age a unit, as in --since 90s"
							   : "run it for each of them");
	}
	if (options->timestamps && !is_format(args, "text"))
		fail_usage(err, "--timestamps cannot go with --format %s",
			   args_text(args, "format"));
	else if (args_has(args, "conversation") && other)
		fail_usage(err, "--conversation cannot go with --%s", other);
	else if (args_has(args, "check") && is_format(args, "cast"))
		fail_usage(err, "--check cannot go with --format cast");
	else
		return 0;
	return fail_hint(err, "leave one of them out");
}

static int64_t wanted_lines(const struct args *args)
{
	if (args_has(args, "tail"))
		return args_number(args, "tail", 0);
	if (!args_has(args, "lines") && (args_has(args, "since") || is_format(args, "cast")))
		return -1;
	return args_number(args, "lines", 0) ?: -1;
}

static int read_options(const struct args *args, struct logs_options *options, struct error *err)
{
	const char *since = args_text(args, "since");

	*options = (struct logs_options){
		.args = args,
		.follows = args_has(args, "follow"),
		.timestamps = args_has(args, "timestamps"),
		.json = is_format(args, "json"),
		.lines = wanted_lines(args),
		.offset = -1,
		.since_ms = -1,
		.merged = args->operands.count > 1,
	};
	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
		options->colour[fd] =
			args_has(args, "color") ||
			(message_uses_colour(fd) && !(options->json && options->merged));
	if (since && units_parse_count(since, &options->offset, err) < 0 &&
	    units_parse_since(since, &options->since_ms, err) < 0)
		return fail_while(err, "--since");
	return check_flags(options, err);
}

struct sessions {
	struct session *items;
	size_t count;
};

static void sessions_done(struct sessions *sessions)
{
	for (size_t i = 0; i < sessions->count; i++)
		session_done(&sessions->items[i]);
	free(sessions->items);
}

static int add_session_once(struct sessions *sessions, const char *name, struct error *err)
{
	struct session *added = array_push(sessions->items, sessions->count);

	*added = (struct session)SESSION_INIT;
	if (registry_find(name, added, err) < 0)
		return -1;
	for (const struct session *other = sessions->items; other < added; other++) {
		if (text_equal(other->record.name, added->record.name)) {
			session_done(&sessions->items[--sessions->count]);
			break;
		}
	}
	return 0;
}

static int logs_run(const struct args *args, struct error *err)
{
	__attribute__((cleanup(sessions_done))) struct sessions sessions = { 0 };
	struct logs_options options;

	if (read_options(args, &options, err) < 0)
		return -1;
	strlist_each (name, &args->operands)
		if (add_session_once(&sessions, name, err) < 0)
			return -1;
	assert(sessions.count);
	for (size_t i = 0; i < sessions.count; i++)
		options.name_len =
			MAX(options.name_len, (int)strlen(sessions.items[i].record.name));
	return options.merged ? merge_print(&options, sessions.items, sessions.count, err)
			      : logs_print_session(&options, sessions.items, err);
}

static const struct flag logs_flags[] = {
	{ .name = "follow", .letter = 'f', .help = "Keep printing until the session ends" },
	{ .name = "lines",
	  .letter = 'l',
	  .value = ARG_COUNT,
	  .preset = "100",
	  .help = "Start this many lines from the end; 0 is all" },
	{ .name = "tail",
	  .letter = 'n',
	  .value = ARG_COUNT,
	  .excludes = "lines",
	  .help = "The same, but 0 is none, as for tail" },
	{ .name = "timestamps", .letter = 't', .help = "Put the time before each line" },
	{ .name = "conversation",
	  .help = "Print an agent's prompts, replies and tool calls; the default for one that "
		  "uses the full screen" },
	{ .name = "screen", .help = "Print the lines of its terminal, also for such an agent" },
	{ .name = "check",
	  .excludes = "conversation screen stream",
	  .help = "Print the output of its latest sandbox.check" },
	{ .name = "raw", .help = "Print the bytes as they were written, control sequences too" },
	{ .name = "color", .help = "Keep colours even when not printing to a terminal" },
	{ .name = "stream",
	  .value = ARG_CHOICE,
	  .choices = "stdout|stderr",
	  .help = "Print only this stream, on stdout" },
	{ .name = "since",
	  .value = ARG_TEXT,
	  .label = "TIME|OFFSET",
	  .help = "Start at a time, such as 5m, 14:00 or a date; a plain number prints one stream "
		  "from that byte on, raw" },
	{ .name = "format",
	  .value = ARG_CHOICE,
	  .choices = "text|json|cast",
	  .preset = "text",
	  .help = "With json, one stream's raw text and its offsets, or a line for each entry "
		  "of a conversation or each line of several sessions; cast is for asciinema" },
	{ 0 },
};

const struct command cmd_logs = {
	.name = "logs",
	.help = "Print a session's output, or several merged",
	.usage = "SESSION...",
	.operand = ARG_SESSION,
	.more = ARG_SESSION,
	.min_operands = 1,
	.max_operands = -1,
	.flags = logs_flags,
	.key = 'l',
	.run = logs_run,
};
