/*
 * tcp_relay.c - relay bytes between two TCP sockets with splice(2).
 *
 * A direction has a pipe only while it has unsent bytes, so an idle connection costs two
 * descriptors and no buffer. EOF is forwarded as a half-close.
 */
#include "sessions/network/tcp_relay.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include "core/base/fd.h"

#define PIPE_SIZE (256 << 10)
/* Splices in one direction before returning to the event loop. */
#define ROUNDS_MAX 8

enum {
	OUTBOUND,
	INBOUND,
};

struct pipe {
	int out, in;
};

struct flow {
	ev_io reader, writer;
	struct tcp_relay *relay;
	struct buffer preface;
	struct pipe pipe;
	size_t piped;
	bool ended;
	tcp_relay_gate *gate;
	ssize_t allowed; /* by the gate */
	bool paused;
};

struct tcp_relay {
	struct ev_loop *loop;
	struct flow flows[2];
	const struct tcp_relay_events *events;
	void *owner;
};

/* An empty pipe, shared by every relay in the process. */
static struct pipe spare = { -1, -1 };

static int acquire_pipe(struct pipe *pipe)
{
	int ends[2];

	if (spare.in >= 0) {
		*pipe = (struct pipe){ take_fd(&spare.out), take_fd(&spare.in) };
		return 0;
	}
	if (pipe2(ends, O_NONBLOCK | O_CLOEXEC) < 0)
		return -1;
	/* If this exceeds the user's pipe memory limit, the pipe keeps its default size. */
	fcntl(ends[0], F_SETPIPE_SZ, PIPE_SIZE);
	*pipe = (struct pipe){ ends[0], ends[1] };
	return 0;
}

static void release_pipe(struct flow *flow)
{
	if (!flow->piped && spare.in < 0)
		spare = (struct pipe){ take_fd(&flow->pipe.out), take_fd(&flow->pipe.in) };
	drop_fd(&flow->pipe.out);
	drop_fd(&flow->pipe.in);
}

static bool has_backlog(const struct flow *flow)
{
	return flow->piped || flow->preface.len;
}

static ssize_t read_limit(struct flow *flow)
{
	if (!flow->gate)
		return PIPE_SIZE;
	if (flow->allowed <= 0)
		flow->allowed = flow->gate(flow->relay->owner, flow->reader.fd);
	flow->paused = flow->allowed == 0;
	if (flow->paused)
		errno = EAGAIN;
	return MIN(flow->allowed, PIPE_SIZE);
}

static ssize_t fill(struct flow *flow)
{
	ssize_t limit = read_limit(flow);

	if (limit <= 0 || (flow->pipe.in < 0 && acquire_pipe(&flow->pipe) < 0))
		return -1;

	ssize_t n = splice(flow->reader.fd, NULL, flow->pipe.in, NULL, limit, SPLICE_F_NONBLOCK);

	flow->allowed -= flow->gate ? MAX(n, 0) : 0;
	flow->piped = MAX(n, 0);
	flow->ended = n == 0;
	return n;
}

static ssize_t drain(struct flow *flow)
{
	int to = flow->writer.fd;
	ssize_t n;

	if (flow->preface.len) {
		n = send(to, flow->preface.data, flow->preface.len, MSG_NOSIGNAL);
		buffer_consume(&flow->preface, MAX(n, 0));
		if (!flow->preface.len)
			buffer_done(&flow->preface);
	} else {
		n = splice(flow->pipe.out, NULL, to, NULL, flow->piped, SPLICE_F_NONBLOCK);
		flow->piped -= MAX(n, 0);
	}
	return n;
}

/* The receiver has closed, but the opposite direction may still have bytes to deliver. */
static void discard_flow(struct flow *flow)
{
	release_pipe(flow);
	buffer_done(&flow->preface);
	flow->piped = 0;
	flow->ended = true;
}

/* Adds the bytes delivered to `moved`. Returns false if the connection is broken. */
static bool transfer(struct flow *flow, size_t *moved)
{
	for (int round = 0; round < ROUNDS_MAX; round++) {
		if (!has_backlog(flow) && fill(flow) < 0)
			return errno == EAGAIN;
		if (flow->ended) {
			shutdown(flow->writer.fd, SHUT_WR);
			break;
		}

		ssize_t n = drain(flow);

		if (n < 0) {
			if (errno != EAGAIN)
				discard_flow(flow);
			break;
		}
		*moved += n;
		if (has_backlog(flow))
			break;
	}
	return true;
}

static bool has_ended(const struct tcp_relay *relay)
{
	return relay->flows[OUTBOUND].ended && relay->flows[INBOUND].ended;
}

static void on_ready(struct ev_loop *loop, ev_io *io, int revents)
{
	struct flow *flow = io->data;
	struct tcp_relay *relay = flow->relay;
	size_t moved[2] = { 0 };
	bool alive = transfer(flow, &moved[flow - relay->flows]);

	if (!flow->piped)
		release_pipe(flow);
	(has_backlog(flow) || flow->ended || flow->paused ? ev_io_stop
							  : ev_io_start)(loop, &flow->reader);
	(has_backlog(flow) ? ev_io_start : ev_io_stop)(loop, &flow->writer);
	if (relay->events->on_bytes)
		relay->events->on_bytes(relay->owner, moved[INBOUND], moved[OUTBOUND]);
	if (!alive || has_ended(relay))
		relay->events->on_close(relay->owner);
}

static void start_flow(struct tcp_relay *relay, struct flow *flow, int from, int to)
{
	*flow = (struct flow){ .relay = relay, .pipe = { -1, -1 } };
	/* The original sender has already applied Nagle's algorithm, if it wanted to. */
	setsockopt(to, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	ev_io_init(&flow->reader, on_ready, from, EV_READ);
	ev_io_init(&flow->writer, on_ready, to, EV_WRITE);
	flow->reader.data = flow->writer.data = flow;
	ev_io_start(relay->loop, &flow->reader);
}

struct tcp_relay *tcp_relay_new(struct ev_loop *loop, int client, int server,
				struct buffer *preface, const struct tcp_relay_events *events,
				void *owner)
{
	struct tcp_relay *relay = xmalloc(sizeof(*relay));

	*relay = (struct tcp_relay){ .loop = loop, .events = events, .owner = owner };
	start_flow(relay, &relay->flows[OUTBOUND], client, server);
	start_flow(relay, &relay->flows[INBOUND], server, client);
	if (preface && preface->len) {
		relay->flows[OUTBOUND].preface = *preface;
		*preface = (struct buffer){ 0 };
		ev_feed_event(loop, &relay->flows[OUTBOUND].writer, EV_WRITE);
	}
	return relay;
}

void tcp_relay_set_gate(struct tcp_relay *relay, tcp_relay_gate *gate)
{
	struct flow *flow = &relay->flows[OUTBOUND];

	flow->gate = gate;
	if (flow->paused)
		ev_io_start(relay->loop, &flow->reader);
	flow->paused = false;
}

void tcp_reset(int *sock)
{
	struct linger none = { .l_onoff = 1 };

	if (*sock >= 0)
		setsockopt(*sock, SOL_SOCKET, SO_LINGER, &none, sizeof(none));
	drop_fd(sock);
}

void tcp_relay_free(struct tcp_relay *relay)
{
	if (!relay)
		return;
	for (size_t i = 0; i < ARRAY_LEN(relay->flows); i++) {
		struct flow *flow = &relay->flows[i];

		ev_io_stop(relay->loop, &flow->reader);
		ev_io_stop(relay->loop, &flow->writer);
		release_pipe(flow);
		buffer_done(&flow->preface);
		if (!has_ended(relay))
			tcp_reset(&flow->reader.fd);
		drop_fd(&flow->reader.fd);
	}
	free(relay);
}
