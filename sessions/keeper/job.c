/*
 * job.c - copy bytes between a job, its log and its clients.
 *
 * A pipe is read only as fast as the job's own client accepts it, so nothing is lost. A pty's
 * output goes through console.c.
 */
#include "sessions/keeper/job.h"

#include <signal.h>
#include <sys/ioctl.h>

#include "core/base/process.h"
#include "core/base/timer.h"
#include "core/control/control.h"
#include "sessions/keeper/checks.h"
#include "sessions/keeper/console.h"
#include "sessions/keeper/failure_hint.h"
#include "sessions/keeper/job_log.h"
#include "sessions/keeper/lifecycle.h"
#include "sessions/keeper/peer.h"
#include "sessions/keeper/requests.h"
#include "sessions/terminal/terminal.h"

#define READ_SIZE (128 << 10)
/* More than a pty holds. Bounds the last read, since a background process may go on writing. */
#define PTY_DRAIN_MAX (256 << 10)
#define PTY_BURST 1024
#define PTY_BATCH (32 << 10)
/* Only a full pipe is enlarged, so the job can write on: a user's pipes share one quota. */
#define PIPE_DEFAULT (64 << 10)
#define PIPE_LARGE (256 << 10)

/* On the stack, -fstack-clash-protection would probe each of its pages for every keystroke. */
static char *read_buffer;

void jobs_free_read_buffer(void)
{
	free(take_ptr(&read_buffer));
}

static bool is_open(const ev_io *io)
{
	return io->fd >= 0;
}

static void close_watcher(struct job *job, ev_io *io)
{
	ev_io_stop(job->keeper->loop, io);
	drop_fd(&io->fd);
}

static void job_free(struct job *job)
{
	struct job **link = &job->keeper->jobs;

	while (*link != job)
		link = &(*link)->next;
	*link = job->next;
	ev_timer_stop(job->keeper->loop, &job->grace);
	close_watcher(job, &job->input);
	close_watcher(job, &job->outputs[0]);
	close_watcher(job, &job->outputs[1]);
	buffer_done(&job->pending);
	buffer_done(&job->tail);
	log_writer_free(job->log);
	console_free(job->console);
	free(job);
}

static bool has_owner(const struct job *job)
{
	for (const struct peer *peer = job->keeper->peers; peer; peer = peer->next)
		if (peer->job == job && peer->owner)
			return true;
	return false;
}

static void relay(struct job *job, enum stream stream, const char *bytes, size_t len)
{
	for (struct peer *peer = job->keeper->peers; peer; peer = peer->next) {
		if (peer->job != job || (!peer->owner && peer_is_behind(peer)))
			continue;
		channel_send(peer->channel, FRAME_STDOUT + stream, bytes, len);
		if (peer->owner && peer_is_behind(peer))
			job_pause(job, true);
	}
}

/*
 * A pty returns 4K a read and buffers little more, so each piece is parsed while the kernel fills
 * the next. Under heavy output, only the writes to the log and to clients are batched.
 */
static size_t read_pty(struct job *job, char bytes[READ_SIZE], ssize_t n)
{
	size_t len = 0;

	while (n > 0) {
		console_feed(job->console, bytes + len, n);
		len += n;
		if (n < PTY_BURST || len > PTY_BATCH)
			break;
		n = read(job->outputs[0].fd, bytes + len, READ_SIZE - len);
	}
	return len;
}

/* Returns how much was read. */
static size_t read_output(struct job *job, enum stream stream)
{
	ev_io *io = &job->outputs[stream];
	char *bytes = read_buffer ?: (read_buffer = xmalloc(READ_SIZE));
	ssize_t n = is_open(io) ? read(io->fd, bytes, READ_SIZE) : 0;

	if (n <= 0) {
		if (n == 0 || (errno != EAGAIN && errno != EINTR))
			close_watcher(job, io);
		return 0;
	}
	if (job->exited)
		return n;
	if (job->tty)
		n = (ssize_t)read_pty(job, bytes, n);
	else if (n == PIPE_DEFAULT && fcntl(io->fd, F_GETPIPE_SZ) == PIPE_DEFAULT)
		fcntl(io->fd, F_SETPIPE_SZ, PIPE_LARGE);
	job_log_write(job->job_log, stream, bytes, n);
	checks_note_output(job, bytes, n);
	if (has_owner(job))
		failure_hint_note(&job->tail, bytes, n);
	if (job->log) {
		log_writer_write(job->log, stream, bytes, n);
		peers_notify(job->keeper);
	}
	/* After the log, so that a killed keeper cannot lose what a client has seen. */
	if (job->tty)
		console_flush(job->console);
	else
		relay(job, stream, bytes, n);
	return n;
}

/* A job's background processes may still write. That is read and dropped, to avoid SIGPIPE. */
static void free_if_done(struct job *job)
{
	if (job->exited && job != job->keeper->main &&
	    (job->tty || (!is_open(&job->outputs[0]) && !is_open(&job->outputs[1]))))
		job_free(job);
}

static void on_output(struct ev_loop *loop, ev_io *io, int revents)
{
	struct job *job = io->data;

	read_output(job, io - job->outputs);
	free_if_done(job);
}

static void write_input(struct job *job)
{
	ssize_t n = 0;

	if (!job->started || job->input_held) {
		ev_io_stop(job->keeper->loop, &job->input);
		return;
	}
	if (job->pending.len && is_open(&job->input))
		n = write(job->input.fd, job->pending.data, job->pending.len);
	if (n < 0 && errno != EAGAIN && errno != EINTR)
		close_watcher(job, &job->input);
	buffer_consume(&job->pending, MAX(n, 0));
	if (job->pending.len && is_open(&job->input)) {
		ev_io_start(job->keeper->loop, &job->input);
	} else {
		buffer_done(&job->pending);
		ev_io_stop(job->keeper->loop, &job->input);
		if (job->input_ended)
			close_watcher(job, &job->input);
	}
	if (job->pending.len < CONTROL_INPUT_WINDOW / 2) {
		peers_give_credit(job);
		requests_input_drained(job);
	}
}

static void on_input(struct ev_loop *loop, ev_io *io, int revents)
{
	write_input(io->data);
}

/* An end of input that overtook the signal would make truncated input look complete. */
void job_signal(struct job *job, int number)
{
	sandbox_signal(&job->keeper->sandbox, job->id, number, job->tty ? -1 : job->input.fd);
}

static void on_grace(struct ev_loop *loop, ev_timer *timer, int revents)
{
	job_signal(timer->data, SIGKILL);
}

void job_terminate(struct job *job, double grace_s)
{
	job_signal(job, job->tty ? SIGHUP : SIGTERM);
	timer_ensure(job->keeper->loop, &job->grace, grace_s);
}

struct job *job_new(struct keeper *keeper, bool tty, int cols, int rows)
{
	struct job *job = xmalloc(sizeof(*job));

	*job = (struct job){ .keeper = keeper, .next = keeper->jobs, .id = keeper->next_job++ };
	keeper->jobs = job;
	job->tty = tty;
	job->cols = cols > 0 ? MIN(cols, TERMINAL_COLS_MAX) : 80;
	job->rows = rows > 0 ? MIN(rows, TERMINAL_ROWS_MAX) : 24;
	ev_io_init(&job->outputs[0], on_output, -1, EV_READ);
	ev_io_init(&job->outputs[1], on_output, -1, EV_READ);
	ev_io_init(&job->input, on_input, -1, EV_WRITE);
	ev_init(&job->grace, on_grace);
	job->outputs[0].data = job->outputs[1].data = job->input.data = job->grace.data = job;
	if (tty)
		job->console = console_new(job);
	return job;
}

struct job *job_find(struct keeper *keeper, int id)
{
	struct job *job = keeper->jobs;

	while (job && (job->id != id || job->exited))
		job = job->next;
	return job;
}

int job_spawn(struct job *job, const cJSON *request, struct error *err)
{
	auto_json cJSON *spec = policy_job(job->keeper->policy, request);

	job->job_log = job_log_new(job->keeper, request);
	json_put_bool(spec, "tty", job->tty);
	json_put_int(spec, "cols", job->cols);
	json_put_int(spec, "rows", job->rows);
	return sandbox_spawn(&job->keeper->sandbox, job->id, spec, err);
}

static void set_fd(ev_io *io, int fd, int events)
{
	if (fd >= 0)
		fd_set_nonblocking(fd);
	ev_io_set(io, fd, events);
}

void job_started(struct job *job, struct init_message *message)
{
	int *fds = message->fds;

	set_fd(&job->input, job->tty ? fcntl(fds[0], F_DUPFD_CLOEXEC, 0) : take_fd(&fds[0]),
	       EV_WRITE);
	set_fd(&job->outputs[0], take_fd(&fds[!job->tty]), EV_READ);
	set_fd(&job->outputs[1], take_fd(&fds[2]), EV_READ);
	job->started = true;
	job->pid = message->value;
	if (job->tty && job->log)
		log_writer_resize(job->log, job->cols, job->rows);
	if (job == job->keeper->main) {
		job->input_ended |= !job->tty && !job->keeper->launch->foreground;
		lifecycle_started(job->keeper);
	}
	peers_report_start(job, NULL);
	job_pause(job, false);
	write_input(job);
}

void job_spawn_failed(struct job *job, const struct error *why)
{
	job_log_close(job->job_log, why->status ?: EXIT_SANDBOX);
	checks_note_output(job, why->text, strlen(why->text));
	checks_note_exit(job, why->status ?: EXIT_SANDBOX);
	peers_report_start(job, why);
	job_free(job);
}

static void drain(struct job *job)
{
	for (int stream = 0; stream < 2; stream++) {
		int left = PTY_DRAIN_MAX;

		if (!job->tty && ioctl(job->outputs[stream].fd, FIONREAD, &left) < 0)
			continue;
		for (size_t n = 1; left > 0 && n; left -= (int)n)
			n = read_output(job, stream);
	}
	if (job->console)
		console_end(job->console);
	job->exited = true;
	job_pause(job, false);
	close_watcher(job, &job->input);
	ev_timer_stop(job->keeper->loop, &job->grace);
}

void job_exited(struct job *job, int wait_status)
{
	drain(job);
	job_log_close(take_ptr(&job->job_log), process_status(wait_status));
	peers_report_exit(job, checks_note_exit(job, process_status(wait_status)));
	free_if_done(job);
}

void jobs_end(struct keeper *keeper)
{
	struct error why;

	fail(&why, 0, "session %s has ended", keeper->record->name);
	for (struct job *job = keeper->jobs, *next; job; job = next) {
		next = job->next;
		if (job == keeper->main)
			drain(job);
		else if (!job->started)
			job_spawn_failed(job, &why);
		else if (!job->exited)
			job_exited(job, SIGKILL);
	}
}

void job_input(struct job *job, const char *bytes, size_t len)
{
	buffer_add(&job->pending, bytes, len);
	write_input(job);
}

void job_release_input(struct job *job)
{
	job->input_held = false;
	write_input(job);
}

void job_end_input(struct job *job)
{
	/* On a terminal, end of input is ctrl-d. */
	if (job->tty)
		buffer_add_byte(&job->pending, '\004');
	else
		job->input_ended = true;
	write_input(job);
}

void job_resize(struct job *job, int cols, int rows)
{
	struct winsize size = { MIN(rows, TERMINAL_ROWS_MAX), MIN(cols, TERMINAL_COLS_MAX), 0, 0 };

	if (cols <= 0 || rows <= 0 || (size.ws_col == job->cols && size.ws_row == job->rows))
		return;
	job->cols = size.ws_col;
	job->rows = size.ws_row;
	ioctl(job->outputs[0].fd, TIOCSWINSZ, &size);
	if (job->log)
		log_writer_resize(job->log, job->cols, job->rows);
}

void job_pause(struct job *job, bool paused)
{
	for (size_t i = 0; i < ARRAY_LEN(job->outputs); i++) {
		if (paused)
			ev_io_stop(job->keeper->loop, &job->outputs[i]);
		else if (is_open(&job->outputs[i]))
			ev_io_start(job->keeper->loop, &job->outputs[i]);
	}
}

void job_close_output(struct job *job, enum stream stream)
{
	if (!job->tty)
		close_watcher(job, &job->outputs[stream]);
}

void job_orphan(struct job *job)
{
	struct keeper *keeper = job->keeper;

	job_pause(job, false);
	checks_note_orphan(job);
	if (job != keeper->main)
		job_terminate(job, (double)keeper->request->grace_ms / 1000);
	else if (!job->tty)
		lifecycle_stop(keeper, "stopped", keeper->request->grace_ms);
}
