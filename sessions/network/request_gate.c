/*
 * request_gate.c - pause what a session sends to a model provider, until the keeper allows it.
 *
 * The gateway has one gate, and the keeper another for servers behind host ports.
 *
 * Each request waits until the keeper has counted the calls before it. A server's bytes never
 * wait, and neither does a TLS handshake: agents give up on a connect much sooner than on a
 * response. This stops an agent that loops, not one that sets out to evade it.
 */
#include "sessions/network/request_gate.h"

#include <limits.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

/* One check covers the reads of one request, if the server stays silent. */
#define CLEARED_S 0.1
#define TLS_HEADER_SIZE 5
#define TLS_FIRST_TYPE 20
#define TLS_APPLICATION_DATA 23
/*
 * Fits TLS 1.3's Finished, HTTP/2's WINDOW_UPDATE and PING, and a WebSocket's pong, which a
 * response in flight may depend on. No request to a model is this short.
 */
#define CONTROL_RECORD_MAX 80

int64_t request_gate_ticket(const struct request_gate *gate)
{
	return LIST_EMPTY(&gate->waiting) ? 0 : gate->last_ticket;
}

bool request_gate_admits(struct request_gate *gate, struct gate_entry *entry, int client)
{
	if (entry->ticket)
		return false;
	if (ev_now(gate->loop) < entry->cleared_until)
		return true;
	entry->client = client;
	entry->ticket = ++gate->last_ticket;
	LIST_INSERT_HEAD(&gate->waiting, entry, siblings);
	gate->on_ticket(gate->owner);
	return false;
}

ssize_t request_gate_measure(struct request_gate *gate, struct gate_entry *entry, int client)
{
	uint8_t header[TLS_HEADER_SIZE] = { 0 };
	ssize_t n = recv(client, header, sizeof(header), MSG_PEEK);
	int len = header[3] << 8 | header[4], unread = 0;

	if (n <= 0)
		return n < 0 ? -1 : 1;
	if (n == TLS_HEADER_SIZE && header[0] >= TLS_FIRST_TYPE && header[1] == 3 &&
	    (header[0] < TLS_APPLICATION_DATA ||
	     (header[0] == TLS_APPLICATION_DATA && len <= CONTROL_RECORD_MAX)))
		return TLS_HEADER_SIZE + len;
	if (!request_gate_admits(gate, entry, client))
		return 0;
	return ioctl(client, FIONREAD, &unread) < 0 ? -1 : MAX(unread, 1);
}

void request_gate_note_response(struct gate_entry *entry)
{
	entry->cleared_until = 0;
}

static void stop_waiting(struct request_gate *gate, struct gate_entry *entry)
{
	if (entry->is_held)
		epoll_ctl(gate->hangups.fd, EPOLL_CTL_DEL, entry->client, NULL);
	LIST_REMOVE(entry, siblings);
	entry->ticket = 0;
	entry->is_held = false;
}

void request_gate_leave(struct request_gate *gate, struct gate_entry *entry)
{
	if (!entry->ticket)
		return;
	stop_waiting(gate, entry);
	if (LIST_EMPTY(&gate->waiting))
		gate->on_ticket(gate->owner);
}

/* A request that its agent has given up on must not be sent, and paid for, later. */
static void drop_abandoned(struct request_gate *gate)
{
	struct epoll_event event;

	while (ev_is_active(&gate->hangups) && epoll_wait(gate->hangups.fd, &event, 1, 0) == 1) {
		struct gate_entry *entry = event.data.ptr;

		entry->on_abandon(entry->owner);
	}
}

static void on_hangup(struct ev_loop *loop, ev_io *io, int revents)
{
	drop_abandoned(io->data);
}

/* libev cannot wait for EPOLLRDHUP alone, and the socket is readable all the while. */
static void hold(struct request_gate *gate, struct gate_entry *entry)
{
	struct epoll_event event = { EPOLLRDHUP, { .ptr = entry } };
	int epoll = ev_is_active(&gate->hangups) ? -1 : epoll_create1(EPOLL_CLOEXEC);

	if (epoll >= 0) {
		ev_io_init(&gate->hangups, on_hangup, epoll, EV_READ);
		gate->hangups.data = gate;
		ev_io_start(gate->loop, &gate->hangups);
	}
	if (!ev_is_active(&gate->hangups))
		return;
	/* This grows the receive buffer to its limit, so that a FIN gets in behind a long request.
	 */
	setsockopt(entry->client, SOL_SOCKET, SO_RCVLOWAT, &(int){ INT_MAX }, sizeof(int));
	setsockopt(entry->client, SOL_SOCKET, SO_RCVLOWAT, &(int){ 1 }, sizeof(int));
	entry->is_held = epoll_ctl(gate->hangups.fd, EPOLL_CTL_ADD, entry->client, &event) == 0;
}

void request_gate_decide(struct request_gate *gate, int64_t ticket, bool holds)
{
	drop_abandoned(gate);
	for (struct gate_entry *entry = LIST_FIRST(&gate->waiting), *next; entry; entry = next) {
		next = LIST_NEXT(entry, siblings);
		if (holds) {
			if (!entry->is_held)
				hold(gate, entry);
		} else if (entry->ticket <= ticket) {
			stop_waiting(gate, entry);
			entry->cleared_until = ev_now(gate->loop) + CLEARED_S;
			entry->on_release(entry->owner);
		}
	}
}

void request_gate_done(struct request_gate *gate)
{
	strlist_done(&gate->hosts);
	if (!ev_is_active(&gate->hangups))
		return;
	ev_io_stop(gate->loop, &gate->hangups);
	close(gate->hangups.fd);
}
