/*
 * attach_client.c - copy between this process's stdio and a job, until it exits or we detach.
 *
 * Our descriptors never reach the sandbox, and are never made non-blocking: other processes share
 * them. Input is limited by the keeper's credit, so a signal or a detach never queues behind it.
 */
#include "tui/cli/attach_client.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>

#include "core/base/fd.h"
#include "core/base/message.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/control/keeper_client.h"
#include "core/settings/settings.h"
#include "sessions/terminal/input/detach_key.h"
#include "sessions/terminal/paint.h"
#include "tui/paste/picture_paste.h"

#define READ_SIZE 65536
/* Terminal input is buffered while the job does not read, so the detach key is still seen. */
#define TYPEAHEAD_MAX (64 << 20)
/* After a detach or a fatal signal: how long to wait for a stalled keeper or reader. */
#define DETACH_TIMEOUT_MS 3000
/* How long the detach key waits for a picture: longer than the clipboard may take. */
#define PICTURE_TIMEOUT_MS 8000

struct attach {
	const struct attach_client_options *options;
	int sock;
	struct buffer received, input;
	size_t credit;
	bool reading;     /* stdin */
	bool eof_pending; /* send FRAME_INPUT_END once `input` is empty */
	bool closed[2];   /* our stdout or stderr has no reader */
	bool raw;
	struct termios modes;
	struct detach_key key;
	struct picture_paste *paste; /* optional: input passes through it */
	int64_t detach_at_ms;        /* the detach key waits this long for a picture; or 0 */
	bool dropped_input;          /* that time ran out */
	int64_t read_ms;             /* time of the last read from stdin */
	struct buffer undo;          /* resets the modes that the output so far has set */
	struct buffer next_undo;
	bool undo_pending;      /* `next_undo` applies from the next output on */
	struct terminal *model; /* of our terminal, for a remote pty */
	int64_t deadline_ms;    /* 0 until FRAME_DETACH is sent */
	int fatal_signal;       /* a terminating signal that we caught */
	int write_error;
	cJSON *exit;
};

static const int forwarded[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2 };

static volatile sig_atomic_t caught[NSIG];

static void on_signal(int number)
{
	caught[number] = 1;
	/* Interrupts a write that began just after this handler ran. */
	if (number != SIGALRM)
		alarm(1);
}

static void catch_signal(int number)
{
	struct sigaction action = { .sa_handler = on_signal }, before;

	/* Under nohup, SIGHUP stays ignored. */
	if (number == SIGHUP && sigaction(number, NULL, &before) == 0 &&
	    before.sa_handler == SIG_IGN)
		return;
	sigaction(number, &action, NULL);
}

void attach_client_catch_signals(void)
{
	for (size_t i = 0; i < ARRAY_LEN(forwarded); i++)
		catch_signal(forwarded[i]);
	catch_signal(SIGWINCH);
	catch_signal(SIGCONT);
	catch_signal(SIGALRM);
	signal(SIGPIPE, SIG_IGN);
	/* In the background, a read from the terminal fails instead of stopping us. */
	signal(SIGTTIN, SIG_IGN);
}

void attach_client_size(int *cols, int *rows)
{
	struct winsize size = { 0 };

	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) < 0 &&
	    ioctl(STDIN_FILENO, TIOCGWINSZ, &size) < 0)
		ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
	*cols = size.ws_col;
	*rows = size.ws_row;
}

/* A dead keeper is detected by the read, after its last frames. */
static void send_frame(struct attach *client, enum frame_type type, const void *payload, size_t len)
{
	struct error ignored;

	frame_send(client->sock, type, payload, len, &ignored);
}

printf_like(3, 4) static void send_object(struct attach *client, enum frame_type type,
					  const char *fmt, ...)
{
	va_list ap;

	va_start(ap, fmt);
	auto_free char *text = xvasprintf(fmt, ap);
	va_end(ap);
	send_frame(client, type, text, strlen(text));
}

static void detach(struct attach *client)
{
	if (client->deadline_ms)
		return;
	send_frame(client, FRAME_DETACH, NULL, 0);
	client->reading = false;
	client->deadline_ms = units_monotonic_ms() + DETACH_TIMEOUT_MS;
}

static void make_raw(struct attach *client)
{
	struct termios raw = client->modes;

	cfmakeraw(&raw);
	tcsetattr(STDIN_FILENO, TCSANOW, &raw);
}

static bool take_signal(int number)
{
	bool was_caught = caught[number];

	if (was_caught)
		caught[number] = 0;
	return was_caught;
}

static void handle_signals(struct attach *client)
{
	const struct attach_client_options *options = client->options;
	bool continued = take_signal(SIGCONT);
	int cols, rows;

	for (size_t i = 0; i < ARRAY_LEN(forwarded); i++) {
		int number = forwarded[i];

		if (!take_signal(number))
			continue;
		/* A session does not end because its terminal was closed. */
		if (options->owner && !(number == SIGHUP && options->tty && options->detachable))
			send_object(client, FRAME_SIGNAL, "{\"signal\":%d}", number);
		else
			detach(client);
		if (number == SIGTERM || number == SIGHUP || (!options->owner && number != SIGQUIT))
			client->fatal_signal = number;
	}
	if (continued && client->raw)
		make_raw(client);
	if ((take_signal(SIGWINCH) || continued) && options->tty) {
		attach_client_size(&cols, &rows);
		send_object(client, FRAME_RESIZE, "{\"cols\":%d,\"rows\":%d}", cols, rows);
	}
}

static void close_output(struct attach *client, int stream, int code)
{
	client->closed[stream] = true;
	if (code != EPIPE && code != EIO)
		client->write_error = code;
	if (client->options->owner && !client->options->tty)
		send_object(client, FRAME_CLOSE, "{\"stream\":%d}", stream);
	else
		detach(client);
}

static void write_output(struct attach *client, int stream, const char *bytes, size_t len)
{
	struct pollfd writable = { .fd = STDOUT_FILENO + stream, .events = POLLOUT };

	for (int stalls = 0; len && !client->closed[stream];) {
		ssize_t n = write(writable.fd, bytes, len);
		int code = errno;

		if (n < 0 && code == EAGAIN)
			poll(&writable, 1, -1);
		else if (n < 0 && code != EINTR)
			close_output(client, stream, code);
		bytes += MAX(n, 0);
		len -= MAX(n, 0);
		handle_signals(client);
		stalls = n > 0 ? 0 : stalls + take_signal(SIGALRM);
		if (len && client->fatal_signal)
			alarm(1);
		if (client->fatal_signal && stalls > DETACH_TIMEOUT_MS / 1000)
			close_output(client, stream, EPIPE);
	}
}

static void note_modes(struct attach *client)
{
	detach_key_set_modes(&client->key, buffer_text(&client->undo));
	if (client->paste)
		client->paste->bracketed = strstr(buffer_text(&client->undo), "\033[?2004l");
}

static void apply_next_undo(struct attach *client)
{
	if (!client->undo_pending)
		return;
	buffer_done(&client->undo);
	client->undo = client->next_undo;
	client->next_undo = (struct buffer){ 0 };
	client->undo_pending = false;
	note_modes(client);
}

/* Filters as a keeper does: passes only whole, safe sequences, and tracks how to undo them. */
static void filter_output(struct attach *client, const struct frame *frame)
{
	auto_buffer struct buffer safe = { 0 };
	struct paint_target target = { 0 };

	attach_client_size(&target.cols, &target.rows);
	terminal_resize(client->model, target.cols, target.rows);
	terminal_sinks(client->model)->controller = &safe;
	terminal_feed(client->model, frame->payload, frame->len, 0);
	terminal_sinks(client->model)->controller = NULL;
	paint_track_modes(client->model, &target);
	buffer_truncate(&client->undo, 0);
	paint_undo(&target, &client->undo);
	note_modes(client);
	write_output(client, 0, safe.data, safe.len);
}

static void handle_frame(struct attach *client, const struct frame *frame)
{
	if (client->model && (frame->type == FRAME_STDOUT ||
			      (frame->type == FRAME_STDERR && isatty(STDERR_FILENO)))) {
		filter_output(client, frame);
	} else if (frame->type == FRAME_STDOUT || frame->type == FRAME_STDERR) {
		apply_next_undo(client);
		write_output(client, frame->type - FRAME_STDOUT, frame->payload, frame->len);
	} else if (frame->type == FRAME_UNDO && !client->options->remote) {
		buffer_truncate(&client->next_undo, 0);
		buffer_add(&client->next_undo, frame->payload, frame->len);
		client->undo_pending = true;
	} else if (frame->type == FRAME_CREDIT) {
		auto_json cJSON *json = frame_json(frame);

		client->credit += json_int(json, "bytes", 0);
	} else if (frame->type == FRAME_EXIT) {
		apply_next_undo(client);
		client->exit = frame_json(frame);
	} else if (client->paste && client->options->remote) {
		picture_paste_take_frame(client->paste, frame);
	}
}

static int read_keeper(struct attach *client, struct error *err)
{
	struct buffer *received = &client->received;
	ssize_t n = read(client->sock, buffer_reserve(received, 2 * (size_t)READ_SIZE),
			 2 * (size_t)READ_SIZE);
	struct frame frame;

	if (n < 0 && errno == EINTR)
		return 0;
	if (n <= 0) {
		fail(err, 0, "session %s is lost: its keeper died", client->options->name);
		return fail_hint(err, "'agenttop start %s' runs it again", client->options->name);
	}
	buffer_commit(received, n);
	while (!client->exit && (n = frame_parse(received->data, received->len, &frame, err)) > 0) {
		handle_frame(client, &frame);
		buffer_consume(received, n);
	}
	return n < 0 ? -1 : 0;
}

static void send_input(struct attach *client)
{
	if (client->options->view)
		buffer_truncate(&client->input, 0);
	while (client->input.len && client->credit) {
		size_t len = MIN(MIN(client->input.len, client->credit), READ_SIZE);

		send_frame(client, FRAME_INPUT, client->input.data, len);
		buffer_consume(&client->input, len);
		client->credit -= len;
	}
	if (client->eof_pending && !client->input.len) {
		send_frame(client, FRAME_INPUT_END, NULL, 0);
		client->eof_pending = false;
	}
}

static struct buffer *typed(struct attach *client)
{
	return client->paste ? &client->paste->held : &client->input;
}

static void read_input(struct attach *client)
{
	static char bytes[READ_SIZE]; /* on the stack, every page of it would be probed */
	ssize_t n = read(STDIN_FILENO, bytes, sizeof(bytes));

	if (n < 0 && (errno == EINTR || errno == EAGAIN))
		return;
	if (n <= 0) {
		/* A signal that came before the end of input goes first. */
		handle_signals(client);
		detach_key_flush(&client->key, typed(client));
		client->reading = false;
		if (client->raw)
			detach(client);
		else
			client->eof_pending = true;
		return;
	}

	bool found = false;

	client->read_ms = units_monotonic_ms();
	if (client->options->tty && client->options->detachable)
		found = detach_key_scan(&client->key, bytes, n, typed(client));
	else
		buffer_add(typed(client), bytes, n);
	if (found) {
		client->reading = false;
		client->detach_at_ms = client->read_ms + PICTURE_TIMEOUT_MS;
	}
}

/* Over the program's first row, until it draws there again. */
static void show_line(struct attach *client, const char *line)
{
	auto_free char *safe = text_sanitise(line);
	auto_free char *bytes =
		xasprintf("\0337\033[H\033[0%s%s\033[K\0338", *safe ? ";7magenttop: " : "m", safe);

	write_output(client, 0, bytes, strlen(bytes));
}

static void show_error(struct attach *client, const struct error *err)
{
	auto_free char *line = xasprintf("%s%s%s", err->text, *err->hint ? "; " : "", err->hint);

	write_output(client, 0, "\a", 1);
	show_line(client, line);
}

static void step_paste(struct attach *client, const struct pollfd *sources)
{
	bool was_slow = client->paste->is_slow;
	struct error err;

	if (picture_paste_step(client->paste, sources, &client->input, &err) < 0)
		show_error(client, &err);
	else if (client->paste->is_slow != was_slow)
		show_line(client, was_slow ? "" : "waiting for the picture; your input follows it");
	if (client->detach_at_ms && units_monotonic_ms() >= client->detach_at_ms)
		client->dropped_input |= picture_paste_abandon(client->paste, &client->input);
}

static int poll_timeout_ms(const struct attach *client, int64_t paste_at_ms)
{
	int64_t at_ms = paste_at_ms ?: client->detach_at_ms;

	if (client->deadline_ms)
		return DETACH_TIMEOUT_MS;
	if (detach_key_has_pending(&client->key))
		return DETACH_KEY_TIMEOUT_MS;
	return at_ms ? (int)MAX(at_ms - units_monotonic_ms(), 0) : -1;
}

static int step(struct attach *client, struct error *err)
{
	size_t unsent = client->input.len + (client->paste ? client->paste->held.len : 0);
	bool has_room = unsent < (client->raw ? TYPEAHEAD_MAX : 1);
	struct pollfd sources[2 + PICTURE_PASTE_FDS] = {
		{ .fd = client->sock, .events = POLLIN },
		{ .fd = client->reading && has_room ? STDIN_FILENO : -1, .events = POLLIN },
	};

	/* A signal just before the poll is handled a second late, at SIGALRM. */
	handle_signals(client);

	int64_t paste_at_ms = client->paste ? picture_paste_watch(client->paste, sources + 2) : 0;

	if (poll(sources, client->paste ? ARRAY_LEN(sources) : 2,
		 poll_timeout_ms(client, paste_at_ms)) < 0)
		return errno == EINTR ? 0 : fail(err, errno, "wait for the session");
	if (sources[1].revents)
		read_input(client);
	else if (detach_key_has_pending(&client->key) &&
		 units_monotonic_ms() - client->read_ms >= DETACH_KEY_TIMEOUT_MS)
		detach_key_flush(&client->key, typed(client));
	if (client->paste)
		step_paste(client, sources + 2);
	send_input(client);
	if (client->detach_at_ms && !(client->paste && client->paste->held.len))
		detach(client);
	if (sources[0].revents && read_keeper(client, err) < 0)
		return -1;
	send_input(client);
	if (!client->exit && client->deadline_ms && units_monotonic_ms() >= client->deadline_ms)
		client->exit = cJSON_Parse("{\"detached\":true}");
	return 0;
}

/* Returns whether the pasting is left to the person's own machine. */
static bool start_pasting(struct attach *client)
{
	const struct attach_client_options *options = client->options;
	auto_session struct session session = SESSION_INIT;
	struct error ignored;

	if (!client->raw || options->view || !(options->agent || options->remote))
		return false;
	if (options->agent && registry_find_named(options->name, &session, &ignored) < 0)
		return false;
	if (paste_announce(session.record.id))
		return true;
	if (paste_is_enabled())
		client->paste =
			picture_paste_new(session.record.id, options->remote ? client->sock : -1);
	return false;
}

static int report_exit(struct attach *client, struct error *err)
{
	const char *name = client->options->name;

	keeper_client_print_notes(client->exit);
	if (client->dropped_input)
		message_warning("a picture took too long: it and the input after it were not sent");
	if (text_equal(json_text(client->exit, "outcome"), "timed out"))
		message_notice("session %s timed out", name);
	if (client->write_error)
		return fail(err, client->write_error, "write the output of session %s", name);
	if (!json_bool(client->exit, "detached"))
		return (int)json_int(client->exit, "status", 1);
	if (client->options->remote)
		message_notice("detached; %s did not answer", name);
	else if (client->options->detachable)
		message_notice("detached from %s; 'agenttop attach %s' returns to it", name, name);
	return client->fatal_signal ? 128 + client->fatal_signal : 0;
}

int attach_client_run(int sock, const struct attach_client_options *options, struct error *err)
{
	struct attach client = { .options = options, .sock = sock, .credit = CONTROL_INPUT_WINDOW };
	int status = 0;

	if (options->tty && options->detachable) {
		auto_settings struct settings *settings = settings_load_or_defaults();

		detach_key_init(&client.key, settings_text(settings, "session.detach_key"));
	}
	if (options->tty && options->remote)
		client.model = terminal_new(0, 0);
	client.reading = options->tty || !options->view;
	client.raw = options->tty && tcgetattr(STDIN_FILENO, &client.modes) == 0;
	if (client.raw)
		make_raw(&client);

	bool announced = start_pasting(&client);

	while (status == 0 && !client.exit)
		status = step(&client, err);
	if (announced)
		paste_announce("");
	picture_paste_free(client.paste);
	write_output(&client, 0, client.undo.data, client.undo.len);
	if (client.raw)
		tcsetattr(STDIN_FILENO, TCSANOW, &client.modes);
	alarm(0);
	if (status == 0)
		status = report_exit(&client, err);
	buffer_done(&client.received);
	buffer_done(&client.input);
	buffer_done(&client.undo);
	buffer_done(&client.next_undo);
	terminal_free(client.model);
	cJSON_Delete(client.exit);
	return status;
}
