/*
 * merge.c - print the logs of several sessions as one, ordered by time.
 *
 * A child process prints each log, as for a single session, but into a pipe and with a header
 * before each line. A full pipe stops its child, so memory use does not depend on a log's length.
 */
#include <poll.h>
#include <signal.h>
#include <string.h>

#include "core/base/child.h"
#include "core/base/fd.h"
#include "core/base/message.h"
#include "tui/commands/logs/logs.h"

#define RESTART_POLL_MS 200

struct line_header {
	int64_t time_ms;
	uint32_t len; /* 0: what follows is new output */
	int16_t fd;
	int16_t ended; /* with no `len`: nothing follows, unless the session starts again */
};

struct source {
	pid_t pid;
	int pipe; /* -1 after its end */
	struct buffer lines;
	bool live;  /* the others do not wait for its next line */
	bool ended; /* its child only waits for a restart */
};

void merge_add_line(int fd, int64_t time_ms, const struct buffer *line, struct buffer *out)
{
	struct line_header header = { time_ms, (uint32_t)line->len, .fd = (int16_t)fd };

	buffer_add(out, &header, sizeof(header));
	buffer_add(out, line->data, line->len);
}

void merge_mark_live(const struct logs_options *options)
{
	if (options->merged)
		fd_write_all(STDOUT_FILENO, &(struct line_header){ 0 }, sizeof(struct line_header));
}

bool merge_await_restart(struct session *session)
{
	int64_t started_ms = session->record.started_ms;
	struct pollfd parent_gone = { .fd = STDOUT_FILENO };

	for (bool told = false; registry_refresh(session); told = true) {
		if (!record_has_ended(&session->record) || session->record.started_ms != started_ms)
			return true;
		if (!told)
			fd_write_all(STDOUT_FILENO, &(struct line_header){ .ended = true },
				     sizeof(struct line_header));
		if (poll(&parent_gone, 1, RESTART_POLL_MS) > 0)
			return false;
	}
	message_notice("%s has been removed", session->record.name);
	return false;
}

/* Returns false unless a whole line has been read. */
static bool peek_line(struct source *source, struct line_header *header)
{
	while (source->lines.len >= sizeof(*header)) {
		memcpy(header, source->lines.data, sizeof(*header));
		if (header->len)
			return source->lines.len - sizeof(*header) >= header->len;
		source->live = true;
		source->ended = header->ended;
		buffer_consume(&source->lines, sizeof(*header));
	}
	return false;
}

/* The source of the earliest line, or NULL if one that is not read yet may be earlier. */
static struct source *find_earliest(struct source *sources, size_t count, struct line_header *line)
{
	struct source *earliest = NULL;

	for (struct source *source = sources; source < sources + count; source++) {
		struct line_header header;

		if (!peek_line(source, &header)) {
			if (source->pipe >= 0 && !source->live)
				return NULL;
		} else if (!earliest || header.time_ms < line->time_ms) {
			earliest = source;
			*line = header;
		}
	}
	return earliest;
}

/* Stops when a source has no line left, since its pipe may hold the next one. */
static int print_lines(struct source *sources, size_t count, struct error *err)
{
	auto_buffer struct buffer out = { 0 };
	struct line_header line;
	int fd = STDOUT_FILENO;

	for (struct source *source; (source = find_earliest(sources, count, &line));) {
		if (line.fd != fd && print_stream_flush(fd, &out, err) < 0)
			return -1;
		fd = line.fd;
		buffer_add(&out, source->lines.data + sizeof(line), line.len);
		buffer_consume(&source->lines, sizeof(line) + line.len);
		if (!peek_line(source, &line))
			break;
	}
	return print_stream_flush(fd, &out, err);
}

/* Returns false once every line is printed, or stdout has no reader. */
static bool read_sources(struct source *sources, size_t count)
{
	auto_free struct pollfd *fds = xcalloc(count + 1, sizeof(*fds));
	struct line_header line;
	bool ready = find_earliest(sources, count, &line), open = false;

	for (size_t i = 0; i < count; i++) {
		fds[i] = (struct pollfd){ peek_line(&sources[i], &line) ? -1 : sources[i].pipe,
					  .events = POLLIN };
		open |= sources[i].pipe >= 0 && !sources[i].ended;
	}
	if (!open)
		return ready;
	fds[count].fd = STDOUT_FILENO;
	poll(fds, count + 1, ready ? 0 : -1);
	for (size_t i = 0; i < count; i++) {
		struct buffer *lines = &sources[i].lines;

		if (!fds[i].revents)
			continue;

		ssize_t got = read(fds[i].fd, buffer_reserve(lines, LOGS_CHUNK), LOGS_CHUNK);

		if (got > 0)
			buffer_commit(lines, got);
		else
			drop_fd(&sources[i].pipe);
	}
	return !fds[count].revents;
}

static int start_source(const struct logs_options *options, struct session *session,
			struct source *source, struct error *err)
{
	auto_pipe int ends[2] = { -1, -1 };

	if (pipe2(ends, O_CLOEXEC) < 0)
		return fail(err, errno, "create a pipe for the log of %s", session->record.name);
	source->pid = child_fork(&(struct child_options){ .stdio = (int[]){ -1, ends[1], -1 },
							  .keep = (int[]){ session->dir, -1 },
							  .death_signal = SIGTERM });
	if (source->pid == 0)
		_exit(logs_print_session(options, session, err) < 0 ? message_error(err) : 0);
	if (source->pid < 0)
		return fail(err, errno, "start a reader for the log of %s", session->record.name);
	source->pipe = take_fd(&ends[0]);
	return 0;
}

/* Returns whether it failed by itself; it has then said why. */
static bool stop_source(struct source *source)
{
	bool ended = source->pipe < 0;

	if (!ended)
		kill(source->pid, SIGTERM);
	drop_fd(&source->pipe);
	buffer_done(&source->lines);
	return child_wait(source->pid) != 0 && ended;
}

int merge_print(const struct logs_options *options, struct session *sessions, size_t count,
		struct error *err)
{
	auto_free struct source *sources = xcalloc(count, sizeof(*sources));
	size_t started = 0;
	int status = 0;

	while (started < count &&
	       (status = start_source(options, &sessions[started], &sources[started], err)) == 0)
		started++;
	while (status == 0 && read_sources(sources, count))
		status = print_lines(sources, count, err);
	for (size_t i = 0; i < started; i++)
		if (stop_source(&sources[i]) && status == 0)
			status = 1;
	return status;
}
