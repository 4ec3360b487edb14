/* paste_relay.c - the server's side of picture_paste.c. Nothing here blocks. */
#include "tui/serve/paste_relay.h"

#include "core/base/fd.h"
#include "core/control/keeper_client.h"

#define READ_SIZE 4096

enum {
	ANNOUNCED,
	KEEPER,
};

int paste_relay_init(struct paste_relay *relay, struct error *err)
{
	*relay = (struct paste_relay){ { -1, -1 }, .keeper = -1 };
	return pipe2(relay->announcements, O_CLOEXEC) < 0 ? fail(err, errno, "create a pipe") : 0;
}

static void disconnect(struct paste_relay *relay)
{
	drop_fd(&relay->keeper);
	buffer_done(&relay->unwritten);
}

void paste_relay_done(struct paste_relay *relay)
{
	disconnect(relay);
	drop_pipe(&relay->announcements);
}

static void connect_keeper(struct paste_relay *relay, struct buffer *unsent)
{
	auto_session struct session session = SESSION_INIT;
	struct error ignored;

	if (*relay->id && registry_find(relay->id, &session, &ignored) == 0)
		relay->keeper = keeper_client_try_connect(session.dir, &ignored);
	if (relay->keeper < 0)
		frame_add(unsent, FRAME_PASTE_DATA, "", 0);
	else
		fd_set_nonblocking(relay->keeper);
}

void paste_relay_take(struct paste_relay *relay, const struct frame *frame, struct buffer *unsent)
{
	if (!frame->len)
		disconnect(relay);
	else if (!relay->opened)
		connect_keeper(relay, unsent);
	relay->opened = frame->len;
	if (relay->keeper >= 0)
		buffer_add(&relay->unwritten, frame->payload, frame->len);
}

void paste_relay_watch(const struct paste_relay *relay, struct pollfd fds[PASTE_RELAY_FDS])
{
	fds[ANNOUNCED] = (struct pollfd){ relay->announcements[0], POLLIN, 0 };
	fds[KEEPER] =
		(struct pollfd){ relay->keeper, POLLIN | (relay->unwritten.len ? POLLOUT : 0), 0 };
}

void paste_relay_step(struct paste_relay *relay, const struct pollfd fds[PASTE_RELAY_FDS],
		      struct buffer *unsent)
{
	char bytes[READ_SIZE];

	if (fds[ANNOUNCED].revents && read(fds[ANNOUNCED].fd, relay->id, sizeof(relay->id)) > 0) {
		relay->id[SESSION_ID_LEN] = '\0';
		frame_add(unsent, FRAME_PASTE_TARGET, relay->id, strlen(relay->id));
	}
	if (fds[KEEPER].revents & POLLOUT) {
		ssize_t n = write(relay->keeper, relay->unwritten.data, relay->unwritten.len);

		buffer_consume(&relay->unwritten, MAX(n, 0));
	}
	if (fds[KEEPER].revents & ~POLLOUT) {
		ssize_t n = read(relay->keeper, bytes, sizeof(bytes));

		frame_add(unsent, FRAME_PASTE_DATA, bytes, MAX(n, 0));
		if (n <= 0)
			disconnect(relay);
	}
}
