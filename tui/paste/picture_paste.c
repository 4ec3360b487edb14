/*
 * picture_paste.c - hold a person's input while a picture is copied, and then paste its path.
 *
 * Only the terminal's input starts a copy. For another machine the copy goes through the ssh
 * connection that is open already, since a second one might ask for a password.
 */
#include "tui/paste/picture_paste.h"

#include <stdio.h>
#include <sys/socket.h>

#include "core/base/fd.h"
#include "core/base/units.h"
#include "sessions/terminal/input/keys.h"
#include "sessions/transfer/session_copy.h"
#include "tui/paste/clipboard.h"

#define PARTIAL_TIMEOUT_MS 500
#define SLOW_MS 1000
/* Fits in a socket that poll calls writable. */
#define CHUNK_SIZE 32768
#define MARKER_LEN (sizeof(KEYS_PASTE_START) - 1)

enum {
	JOB_DONE,
	TUNNEL_READABLE,
	SERVER_WRITABLE,
};

struct picture_paste *picture_paste_new(const char *id, int server)
{
	struct picture_paste *paste = xmalloc(sizeof(*paste));

	*paste = (struct picture_paste){ .server = server, .tunnel = -1 };
	snprintf(paste->id, sizeof(paste->id), "%s", id ?: "");
	return paste;
}

void picture_paste_free(struct picture_paste *paste)
{
	if (!paste)
		return;
	paste_job_cancel(&paste->job);
	drop_fd(&paste->tunnel);
	buffer_done(&paste->held);
	buffer_done(&paste->unsent);
	free(paste);
}

void picture_paste_take_frame(struct picture_paste *paste, const struct frame *frame)
{
	if (frame->type == FRAME_PASTE_TARGET)
		snprintf(paste->id, sizeof(paste->id), "%.*s", (int)frame->len, frame->payload);
	if (frame->type != FRAME_PASTE_DATA || paste->tunnel < 0)
		return;
	/* Replies are short, so a full socket means a host that misbehaves. */
	if (send(paste->tunnel, frame->payload, frame->len, MSG_DONTWAIT | MSG_NOSIGNAL) <= 0)
		shutdown(paste->tunnel, SHUT_RDWR);
}

static int open_keeper(const void *id, const char *what, paste_copy_fn *fn, const void *argument,
		       struct error *err)
{
	auto_session struct session session = SESSION_INIT;
	auto_fd int sock = registry_find(id, &session, err) < 0
				   ? -1
				   : session_copy_connect(&session, what, false, err);

	return sock < 0 ? -1 : fn(sock, argument, err);
}

static int open_tunnel(const void *end, const char *what, paste_copy_fn *fn, const void *argument,
		       struct error *err)
{
	int sock = *(const int *)end;

	return session_copy_start(sock, what, false, err) < 0 ? -1 : fn(sock, argument, err);
}

static int start_job(struct picture_paste *paste, enum paste_piece piece, struct error *err)
{
	auto_pipe int ends[2] = { -1, -1 };
	struct paste_route route = { open_keeper, paste->id, -1 };
	auto_free char *text = piece == PIECE_KEY ? NULL
						  : xstrndup(paste->held.data + MARKER_LEN,
							     paste->piece_len - 2 * MARKER_LEN);

	if (paste->server >= 0) {
		if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
			return fail(err, errno, "the picture was not pasted");
		route = (struct paste_route){ open_tunnel, &ends[1], ends[1] };
	}
	if (paste_job_start(&paste->job, text, &route, err) < 0)
		return -1;
	paste->tunnel = take_fd(&ends[0]);
	paste->slow_at_ms = units_monotonic_ms() + SLOW_MS;
	return 0;
}

static void move_piece(struct picture_paste *paste, struct buffer *out)
{
	buffer_add(out, paste->held.data, paste->piece_len);
	buffer_consume(&paste->held, paste->piece_len);
}

/* Agents take a path as a picture only if it is a paste of its own. */
static int finish_job(struct picture_paste *paste, struct buffer *out, struct error *err)
{
	auto_strlist struct strlist paths = { 0 };
	int result = paste_job_finish(&paste->job, &paths, err);

	for (size_t i = 0; i < paths.count; i++)
		buffer_printf(out, "%s%s%s%s", i ? " " : "",
			      paste->bracketed ? KEYS_PASTE_START : "", paths.items[i],
			      paste->bracketed ? KEYS_PASTE_END : "");
	if (paths.count)
		buffer_consume(&paste->held, paste->piece_len);
	else
		move_piece(paste, out);
	return result;
}

static void read_tunnel(struct picture_paste *paste)
{
	char bytes[CHUNK_SIZE];
	ssize_t n = read(paste->tunnel, bytes, sizeof(bytes));

	frame_add(&paste->unsent, FRAME_PASTE_DATA, bytes, MAX(n, 0));
	if (n <= 0)
		drop_fd(&paste->tunnel);
}

int64_t picture_paste_watch(const struct picture_paste *paste, struct pollfd fds[PICTURE_PASTE_FDS])
{
	bool sending = paste->unsent.len;

	fds[JOB_DONE] = (struct pollfd){ paste->job.pid ? paste->job.fd : -1, POLLIN, 0 };
	fds[TUNNEL_READABLE] = (struct pollfd){ sending ? -1 : paste->tunnel, POLLIN, 0 };
	fds[SERVER_WRITABLE] = (struct pollfd){ sending ? paste->server : -1, POLLOUT, 0 };
	return paste->job.pid && !paste->is_slow ? paste->slow_at_ms : paste->flush_at_ms;
}

static int scan_held(struct picture_paste *paste, struct buffer *out, struct error *err)
{
	int result = 0;

	while (paste->held.len && !paste->job.pid) {
		int64_t now_ms = units_monotonic_ms();
		bool flush = paste->flush_at_ms && now_ms >= paste->flush_at_ms;
		enum paste_piece piece =
			paste_scan_next(&paste->scan, paste->held.data, paste->held.len, now_ms,
					flush, &paste->piece_len);

		if (piece == PIECE_PARTIAL) {
			paste->flush_at_ms = paste->flush_at_ms ?: now_ms + PARTIAL_TIMEOUT_MS;
			break;
		}
		paste->flush_at_ms = 0;
		if (*paste->id &&
		    (piece == PIECE_PATHS || (piece == PIECE_KEY && clipboard_exists())))
			result |= start_job(paste, piece, err);
		if (!paste->job.pid)
			move_piece(paste, out);
	}
	return result;
}

int picture_paste_step(struct picture_paste *paste, const struct pollfd fds[PICTURE_PASTE_FDS],
		       struct buffer *out, struct error *err)
{
	int result = 0;

	if (fds[SERVER_WRITABLE].revents) {
		fd_write_all(paste->server, paste->unsent.data, paste->unsent.len);
		buffer_truncate(&paste->unsent, 0);
	}
	if (fds[TUNNEL_READABLE].revents)
		read_tunnel(paste);
	if (fds[JOB_DONE].revents) {
		result = finish_job(paste, out, err);
		if (paste->tunnel >= 0)
			frame_add(&paste->unsent, FRAME_PASTE_DATA, "", 0);
		drop_fd(&paste->tunnel);
	}
	result |= scan_held(paste, out, err);
	paste->is_slow = paste->job.pid && units_monotonic_ms() >= paste->slow_at_ms;
	return result;
}

bool picture_paste_abandon(struct picture_paste *paste, struct buffer *out)
{
	bool waits = paste->job.pid;

	if (waits)
		buffer_truncate(&paste->held, 0);
	paste_job_cancel(&paste->job);
	drop_fd(&paste->tunnel);
	paste->flush_at_ms = 0;
	paste->piece_len = paste->held.len;
	if (paste->held.len)
		move_piece(paste, out);
	return waits;
}
