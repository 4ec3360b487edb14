/*
 * remote_client.c - the client side of `--host`.
 *
 * The server uses the same frames as a keeper's `exec`, so attach_client.c carries the streams,
 * signals and exit status. A status in a frame is the command's; any other end is ssh's failure.
 */
#include "tui/remote/remote_client.h"

#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>

#include "core/base/child.h"
#include "core/base/fd.h"
#include "core/base/process.h"
#include "core/base/text.h"
#include "core/control/keeper_client.h"
#include "tui/cli/attach_client.h"
#include "tui/remote/remote_protocol.h"

#define READ_SIZE 4096
/* More than a pty buffers. A proxy that outlives ssh could write forever. */
#define DRAIN_READS 32
/* How long ssh gets to close its connection cleanly. */
#define CLOSE_TIMEOUT_MS 1000

/*
 * A child process that sanitises ssh's stderr. ssh forwards whatever the host writes there, which
 * could be a terminal query whose reply we would relay. ssh gets a pty, because it prompts for a
 * security key's touch only on a terminal.
 */
struct ssh_stderr {
	int fd;        /* to become ssh's stderr */
	int keepalive; /* a pipe: the child exits when it is closed */
	pid_t pid;     /* 0 if our stderr is not a terminal; `fd` is then our stderr */
};

/* Our terminal may be raw, so a line ends in CR LF. */
static bool copy_sanitised(int from)
{
	auto_buffer struct buffer out = { 0 };
	char bytes[READ_SIZE + 1], *rest = bytes;
	ssize_t n = read(from, bytes, READ_SIZE);
	size_t len = 0;

	for (ssize_t i = 0; i < n; i++)
		if (bytes[i] && bytes[i] != '\r')
			bytes[len++] = (char)(bytes[i] == '\t' ? ' ' : bytes[i]);
	bytes[len] = '\0';
	while (rest) {
		auto_free char *line = text_sanitise(strsep(&rest, "\n"));

		buffer_printf(&out, "%s%s", line, rest ? "\r\n" : "");
	}
	fd_write_all(STDERR_FILENO, out.data, out.len);
	return n > 0;
}

static _Noreturn void run_filter(int from, int keepalive)
{
	struct pollfd fds[] = { { from, POLLIN, 0 }, { keepalive, POLLIN, 0 } };

	signal(SIGINT, SIG_IGN);
	signal(SIGQUIT, SIG_IGN);
	process_set_title("agenttop ssh-stderr");
	fd_set_nonblocking(from);
	while (TEMP_FAILURE_RETRY(poll(fds, ARRAY_LEN(fds), -1)) > 0 && !fds[1].revents &&
	       copy_sanitised(from))
		;
	for (int i = 0; i < DRAIN_READS && copy_sanitised(from); i++)
		;
	_exit(0);
}

static int ssh_stderr_open(struct ssh_stderr *filter, struct error *err)
{
	auto_fd int master = -1, slave = -1;
	auto_pipe int ends[2] = { -1, -1 };

	*filter = (struct ssh_stderr){ .fd = STDERR_FILENO, .keepalive = -1 };
	if (!isatty(STDERR_FILENO))
		return 0;
	if (openpty(&master, &slave, NULL, NULL, NULL) < 0 || pipe2(ends, O_CLOEXEC) < 0)
		return fail(err, errno, "open a terminal for ssh's messages");

	pid_t pid = child_fork(&(struct child_options){ .keep = (int[]){ master, ends[0], -1 } });

	if (pid < 0)
		return fail(err, errno, "start a process for ssh's messages");
	if (pid == 0)
		run_filter(master, ends[0]);
	*filter = (struct ssh_stderr){ take_fd(&slave), take_fd(&ends[1]), pid };
	return 0;
}

/* Returns once all that ssh wrote has been shown. */
static void ssh_stderr_done(struct ssh_stderr *filter)
{
	if (!filter->pid)
		return;
	drop_fd(&filter->fd);
	drop_fd(&filter->keepalive);
	child_wait(filter->pid);
}

/* For the signal handler. */
static volatile pid_t connecting;

static void on_signal(int number)
{
	ssh_abort(connecting);
	signal(number, SIG_DFL);
	raise(number);
}

static void set_signal_handlers(void (*handler)(int))
{
	static const int numbers[] = { SIGINT, SIGQUIT, SIGTERM, SIGHUP };

	for (size_t i = 0; i < ARRAY_LEN(numbers); i++)
		if (signal(numbers[i], handler) == SIG_IGN)
			signal(numbers[i], SIG_IGN);
}

/* Returns ssh's exit status. */
static int disconnect(int sock, pid_t ssh)
{
	shutdown(sock, SHUT_RDWR);
	if (!child_ends_within(ssh, CLOSE_TIMEOUT_MS))
		ssh_abort(ssh);
	return child_wait(ssh);
}

/* Like remote_read_greeting, but 0 is the end of input. */
static int read_greeting(int sock, struct error *err)
{
	struct greeting greeting = { 0 };
	char bytes[4096];
	int greeted = 0;

	for (ssize_t n; !greeted && (n = TEMP_FAILURE_RETRY(read(sock, bytes, sizeof(bytes)))) > 0;)
		greeted = remote_read_greeting(&greeting, bytes, n, err);
	buffer_done(&greeting.received);
	return greeted;
}

static int connect_host(const struct ssh_route *route, int errors, pid_t *ssh, struct error *err)
{
	auto_fd int sock = ssh_start(route, errors, ssh, err);

	if (sock < 0)
		return -1;
	connecting = *ssh;
	set_signal_handlers(on_signal);

	int greeted = read_greeting(sock, err);

	set_signal_handlers(SIG_DFL);
	if (greeted > 0)
		return take_fd(&sock);

	int status = disconnect(sock, *ssh);

	if (!route->destination)
		return fail(err, 0, "run agenttop: it ended with status %d", status);
	if (!greeted)
		ssh_explain(route->destination, status, err);
	fail_while(err, "reach %s", route->destination);
	return fail_status(err, err->status ? err->status : EXIT_UNREACHABLE);
}

static cJSON *run_request(const struct strlist *words, const struct attach_client_options *options)
{
	cJSON *request = keeper_client_request("run");
	cJSON *env = json_put(request, "env", cJSON_CreateObject());
	int cols, rows;

	for (const char *const *name = remote_variables; *name; name++)
		json_put_text(env, *name, getenv(*name));
	attach_client_size(&cols, &rows);
	json_put_strings(request, "words", words);
	json_put_text(request, "host", options->name);
	json_put_int(request, "cols", cols);
	json_put_int(request, "rows", rows);
	json_put_bool(request, "terminal", options->tty);
	json_put_bool(request, "detachable", options->tty && options->detachable);
	json_put_bool(request, "errors_apart", !isatty(STDERR_FILENO));
	return request;
}

static bool has_terminal(void)
{
	pid_t foreground = tcgetpgrp(STDIN_FILENO);

	return isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) &&
	       (foreground < 0 || foreground == getpgrp());
}

static int fail_lost(const char *destination, struct error *err)
{
	fail(err, 0, "the connection to %s is lost", destination);
	fail_hint(err, "'agenttop -H %s list' shows what still runs there", destination);
	return fail_status(err, EXIT_UNREACHABLE);
}

int remote_client_run(const struct ssh_route *route, const struct strlist *words,
		      enum remote_stdio stdio, struct error *err)
{
	pid_t ssh;
	__attribute__((cleanup(ssh_stderr_done))) struct ssh_stderr filter;
	auto_fd int sock =
		ssh_stderr_open(&filter, err) < 0 ? -1 : connect_host(route, filter.fd, &ssh, err);

	if (sock < 0)
		return -1;

	const struct attach_client_options options = {
		.name = route->destination,
		.tty = stdio != REMOTE_PIPES && has_terminal(),
		.owner = true,
		.detachable = stdio == REMOTE_ATTACH,
		.remote = true,
	};
	auto_json cJSON *request = run_request(words, &options);

	attach_client_catch_signals();

	int status = frame_send_json(sock, FRAME_REQUEST, request, err) < 0
			     ? -1
			     : attach_client_run(sock, &options, err);

	disconnect(sock, ssh);
	if (status < 0 &&
	    (!err->code || err->code == EPIPE || err->code == ECONNRESET || err->code == EMSGSIZE))
		return fail_lost(route->destination, err);
	return status;
}

/* Returns 1 for a FRAME_ERROR, which is in `err`. */
static int exchange(int sock, const cJSON *request, cJSON *value, struct error *err)
{
	auto_operation_result struct operation_result result = { 0 };
	auto_buffer struct buffer store = { 0 };
	struct frame frame;
	char bytes[16384];

	if (frame_send_json(sock, FRAME_REQUEST, request, err) < 0 ||
	    frame_receive(sock, &store, &frame, err) < 0)
		return -1;

	auto_json cJSON *reply = frame.len <= REMOTE_REPLY_MAX ? frame_json(&frame) : NULL;

	if (!reply || (frame.type != FRAME_REPLY && frame.type != FRAME_ERROR))
		return fail(err, 0, "it sent an invalid reply");
	if (frame.type == FRAME_ERROR)
		return -frame_get_error(reply, err);
	/* Encoding it again applies our own limits. */
	operation_get_result(reply, &result);
	for (size_t i = 0; json_text(request, "host") && i < result.error_count; i++)
		fail_while(&result.errors[i], "%s", json_text(request, "host"));
	operation_put_result(value, &result);
	for (ssize_t n; result.output_size > 0 && (n = read(sock, bytes, sizeof(bytes))) > 0;)
		if (fd_write_all(STDOUT_FILENO, bytes, n) < 0)
			break;
	return 0;
}

int remote_client_operate(const struct ssh_route *route, const char *name,
			  const struct operation_args *args, cJSON *value, struct error *err)
{
	auto_json cJSON *request = keeper_client_request(name);
	pid_t ssh;
	auto_fd int sock = connect_host(route, STDERR_FILENO, &ssh, err);

	if (sock < 0)
		return -1;
	operation_put_args(request, args);
	json_put_text(request, "host", route->destination);

	int result = exchange(sock, request, value, err);

	disconnect(sock, ssh);
	if (result && route->destination) {
		/* The host's status might be 256, which reads as success. */
		fail_status(err, EXIT_FAILURE);
		fail_while(err, "%s", route->destination);
	}
	return result;
}

static int start_copy(int sock, const struct ssh_route *route, const cJSON *request,
		      struct error *err)
{
	auto_buffer struct buffer store = { 0 };
	struct frame frame;

	if (frame_send_json(sock, FRAME_REQUEST, request, err) < 0 ||
	    frame_receive(sock, &store, &frame, err) < 0)
		return route->destination ? fail_lost(route->destination, err) : -1;
	if (frame.type == FRAME_REPLY)
		return 0;

	auto_json cJSON *reply = frame.len <= REMOTE_NOISE_MAX ? frame_json(&frame) : NULL;

	if (json_bool(reply, "understood"))
		frame_get_error(reply, err);
	else
		fail(err, 0, "copying files needs a newer agenttop on %s",
		     route->destination ?: "");
	return fail_status(err, EXIT_FAILURE);
}

int remote_client_copy(const struct ssh_route *route, const char *session, const char *what,
		       remote_copy_fn *fn, const void *argument, struct error *err)
{
	pid_t ssh;
	auto_json cJSON *request = keeper_client_request("copy");
	__attribute__((cleanup(ssh_stderr_done))) struct ssh_stderr filter;
	auto_fd int sock =
		ssh_stderr_open(&filter, err) < 0 ? -1 : connect_host(route, filter.fd, &ssh, err);

	if (sock < 0)
		return -1;
	json_put_text(request, "session", session);
	json_put_text(request, "what", what);

	int result = start_copy(sock, route, request, err) < 0 ? -1 : fn(sock, argument, err);

	disconnect(sock, ssh);
	return result;
}
