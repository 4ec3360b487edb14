/*
 * serve_run.c - run one command for a remote client, and relay its stdio, signals and exit status.
 *
 * Nothing blocks, and input is limited by credit, so a signal never queues behind data. Output is
 * read only as fast as it is sent.
 */
#include "tui/serve/serve.h"

#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "core/base/child.h"
#include "core/base/ctrl_key.h"
#include "core/base/fd.h"
#include "core/base/message.h"
#include "core/base/process.h"
#include "core/control/control.h"
#include "core/exec/browser.h"
#include "core/exec/self_exec.h"
#include "core/settings/settings.h"
#include "tui/paste/paste_job.h"
#include "tui/remote/remote_protocol.h"
#include "tui/serve/paste_relay.h"

#define PASTE_VARIABLE "AGENTTOP_PASTE_PIPE"
#define READ_SIZE 65536

struct serve_run {
	pid_t pid;
	int pidfd;
	int stdio[3]; /* our ends of the command's; -1 once closed */
	struct buffer received, input, unsent;
	bool input_ended, detachable;
	bool disconnected;
	struct paste_relay paste;
};

bool serve_run_is_parent(void)
{
	const char *host = getenv(HOST_VARIABLE);

	if (!host)
		return false;
	message_set_host(host);
	paste_set_announcements(getenv(PASTE_VARIABLE) ?: "");
	unsetenv(HOST_VARIABLE);
	unsetenv(PASTE_VARIABLE);
	return true;
}

static struct winsize size_of(const cJSON *json)
{
	return (struct winsize){ .ws_col = (unsigned short)json_int(json, "cols", 0),
				 .ws_row = (unsigned short)json_int(json, "rows", 0) };
}

static int open_terminal(const cJSON *request, int ours[3], int theirs[3])
{
	struct winsize size = size_of(request);
	struct termios modes;

	if (openpty(&ours[0], &theirs[0], NULL, NULL, &size) < 0 ||
	    tcgetattr(theirs[0], &modes) < 0)
		return -1;
	modes.c_iflag |= IUTF8;
	tcsetattr(theirs[0], TCSANOW, &modes);
	ours[1] = fcntl(ours[0], F_DUPFD_CLOEXEC, 0);
	theirs[1] = fcntl(theirs[0], F_DUPFD_CLOEXEC, 0);
	if (!json_bool(request, "errors_apart"))
		theirs[2] = fcntl(theirs[0], F_DUPFD_CLOEXEC, 0);
	return MIN(ours[1], theirs[1]);
}

static int open_stdio(const cJSON *request, int ours[3], int theirs[3])
{
	if (json_bool(request, "terminal") && open_terminal(request, ours, theirs) < 0)
		return -1;
	for (int fd = 0, ends[2]; fd <= STDERR_FILENO; fd++) {
		if (theirs[fd] < 0) {
			if (pipe2(ends, O_CLOEXEC) < 0)
				return -1;
			theirs[fd] = ends[fd != STDIN_FILENO];
			ours[fd] = ends[fd == STDIN_FILENO];
		}
		if (ours[fd] >= 0)
			fd_set_nonblocking(ours[fd]);
	}
	return 0;
}

static _Noreturn void exec_command(const cJSON *request, int announcements)
{
	struct strlist words = { 0 };
	struct error err = { 0 };

	if (isatty(STDIN_FILENO))
		ioctl(STDIN_FILENO, TIOCSCTTY, 0);
	for (const char *const *name = remote_variables; *name; name++)
		if (json_text(json_get(request, "env"), *name))
			setenv(*name, json_text(json_get(request, "env"), *name), 1);
	setenv(HOST_VARIABLE, json_text(request, "host") ?: "", 1);
	/* By its path, so that it survives each closing of descriptors on the way to an attach. */
	setenv(PASTE_VARIABLE, xasprintf("/proc/%d/fd/%d", (int)getppid(), announcements), 1);
	json_strings(request, "words", &words);
	self_exec(&words, &err);
	_exit(message_error(&err));
}

static int start(struct serve_run *run, const cJSON *request, struct error *err)
{
	int theirs[3] = { -1, -1, -1 };

	run->pid = open_stdio(request, run->stdio, theirs) < 0
			   ? -1
			   : child_fork(&(struct child_options){ theirs, .new_session = true });
	if (run->pid == 0)
		exec_command(request, run->paste.announcements[1]);
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		drop_fd(&theirs[fd]);
	if (run->pid < 0 || (run->pidfd = xpidfd_open(run->pid)) < 0)
		return fail(err, errno, "start the command");
	return 0;
}

static void queue_number(struct serve_run *run, enum frame_type type, const char *key, long number)
{
	char text[64];

	frame_add(&run->unsent, type, text,
		  snprintf(text, sizeof(text), "{\"%s\":%ld}", key, number));
}

/* The signals that a terminal generates go to the process group. */
static void send_signal(const struct serve_run *run, int number)
{
	bool to_all = number == SIGINT || number == SIGQUIT || number == SIGHUP;

	if (!to_all || kill(-run->pid, number) < 0)
		kill(run->pid, number);
}

/* Types this machine's detach key, so that earlier input still arrives. */
static void detach(struct serve_run *run)
{
	auto_settings struct settings *settings = settings_load_or_defaults();
	int key = ctrl_key_parse(settings_text(settings, "session.detach_key"));
	struct termios modes;

	if (key < 0 || tcgetattr(run->stdio[STDIN_FILENO], &modes) < 0 || modes.c_lflag & ISIG)
		send_signal(run, SIGQUIT);
	else
		buffer_add_byte(&run->input, (char)key);
}

static void handle_frame(struct serve_run *run, const struct frame *frame)
{
	auto_json cJSON *json = frame->type == FRAME_INPUT || frame->type == FRAME_PASTE_DATA
					? NULL
					: frame_json(frame);
	struct winsize size = size_of(json);

	if (frame->type == FRAME_INPUT && run->stdio[STDIN_FILENO] >= 0)
		buffer_add(&run->input, frame->payload, frame->len);
	else if (frame->type == FRAME_INPUT_END)
		run->input_ended = true;
	else if (frame->type == FRAME_PASTE_DATA)
		paste_relay_take(&run->paste, frame, &run->unsent);
	else if (frame->type == FRAME_RESIZE)
		ioctl(run->stdio[STDIN_FILENO], TIOCSWINSZ, &size);
	else if (frame->type == FRAME_SIGNAL)
		send_signal(run, (int)json_int(json, "signal", 0));
	else if (frame->type == FRAME_CLOSE)
		drop_fd(&run->stdio[json_int(json, "stream", 0) ? STDERR_FILENO : STDOUT_FILENO]);
	else if (frame->type == FRAME_DETACH && run->detachable)
		detach(run);
	else if (frame->type == FRAME_DETACH)
		run->disconnected = true;
	run->disconnected |= run->input.len > 2 * (size_t)CONTROL_INPUT_WINDOW;
}

static void read_client(struct serve_run *run)
{
	struct buffer *received = &run->received;
	ssize_t n = read(STDIN_FILENO, buffer_reserve(received, READ_SIZE), READ_SIZE);
	struct frame frame;
	struct error ignored;

	if (n <= 0) {
		run->disconnected |= n == 0 || errno != EAGAIN;
		return;
	}
	buffer_commit(received, n);
	while ((n = frame_parse(received->data, received->len, &frame, &ignored)) > 0) {
		handle_frame(run, &frame);
		buffer_consume(received, n);
	}
	run->disconnected |= n < 0;
}

static void write_client(struct serve_run *run)
{
	ssize_t n = write(STDOUT_FILENO, run->unsent.data, run->unsent.len);

	buffer_consume(&run->unsent, MAX(n, 0));
	run->disconnected |= n < 0 && errno != EAGAIN;
}

static void write_command(struct serve_run *run)
{
	ssize_t n = write(run->stdio[STDIN_FILENO], run->input.data, run->input.len);

	if (n > 0) {
		buffer_consume(&run->input, n);
		queue_number(run, FRAME_CREDIT, "bytes", n);
	} else if (errno != EAGAIN) {
		drop_fd(&run->stdio[STDIN_FILENO]);
	}
}

/* Returns whether it read any bytes. */
static bool read_command(struct serve_run *run, int fd)
{
	char bytes[READ_SIZE];
	ssize_t n = read(run->stdio[fd], bytes, sizeof(bytes));

	if (n > 0)
		frame_add(&run->unsent, fd == STDOUT_FILENO ? FRAME_STDOUT : FRAME_STDERR, bytes,
			  n);
	else if (n == 0 || errno != EAGAIN)
		drop_fd(&run->stdio[fd]);
	return n > 0;
}

/* Returns whether the command has ended. */
static bool step(struct serve_run *run)
{
	enum {
		FROM_CLIENT = STDERR_FILENO + 1,
		TO_CLIENT,
		EXITED,
		PASTE
	};
	bool sending = run->unsent.len;
	struct pollfd fds[PASTE + PASTE_RELAY_FDS] = {
		{ run->input.len ? run->stdio[STDIN_FILENO] : -1, POLLOUT, 0 },
		{ sending ? -1 : run->stdio[STDOUT_FILENO], POLLIN, 0 },
		{ sending ? -1 : run->stdio[STDERR_FILENO], POLLIN, 0 },
		[FROM_CLIENT] = { STDIN_FILENO, POLLIN, 0 },
		[TO_CLIENT] = { sending ? STDOUT_FILENO : -1, POLLOUT, 0 },
		[EXITED] = { run->pidfd, POLLIN, 0 },
	};

	paste_relay_watch(&run->paste, fds + PASTE);
	if (poll(fds, ARRAY_LEN(fds), -1) < 0)
		return false;
	paste_relay_step(&run->paste, fds + PASTE, &run->unsent);
	if (fds[STDIN_FILENO].revents)
		write_command(run);
	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
		if (fds[fd].revents)
			read_command(run, fd);
	if (fds[FROM_CLIENT].revents)
		read_client(run);
	if (run->unsent.len)
		write_client(run);
	/* Truncated input must not look complete: after a disconnect, SIGHUP precedes EOF. */
	if (run->input_ended && !run->input.len)
		drop_fd(&run->stdio[STDIN_FILENO]);
	return fds[EXITED].revents;
}

static void flush(struct serve_run *run)
{
	run->disconnected |= fd_write_all(STDOUT_FILENO, run->unsent.data, run->unsent.len) < 0;
	buffer_truncate(&run->unsent, 0);
}

static void finish(struct serve_run *run)
{
	int status = child_wait(run->pid);

	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
		while (!run->disconnected && run->stdio[fd] >= 0 && read_command(run, fd))
			flush(run);
	queue_number(run, FRAME_EXIT, "status", status);
	flush(run);
}

int serve_run_command(const cJSON *request, struct error *err)
{
	struct serve_run run = { .pidfd = -1,
				 .stdio = { -1, -1, -1 },
				 .detachable = json_bool(request, "detachable") };
	int result = paste_relay_init(&run.paste, err) ?: start(&run, request, err);
	bool ended = false;

	signal(SIGPIPE, SIG_IGN);
	fd_set_nonblocking(STDOUT_FILENO);
	while (result == 0 && !ended && !run.disconnected)
		ended = step(&run);
	if (ended)
		finish(&run);
	else if (result == 0)
		send_signal(&run, SIGHUP);
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		drop_fd(&run.stdio[fd]);
	drop_fd(&run.pidfd);
	paste_relay_done(&run.paste);
	buffer_done(&run.received);
	buffer_done(&run.input);
	buffer_done(&run.unsent);
	return result;
}
