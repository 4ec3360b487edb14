/*
 * web_link.c - move bytes between two sockets and the HTTP machine.
 *
 * A socket is read only when what it last sent has been passed on, so memory stays constant.
 * Nothing is written upstream before its certificate has been verified.
 */
#include "sessions/gateway/helper/web_link.h"

/* For both handshakes; and for a refused client to say what it wanted, and read the answer. */
#define HANDSHAKE_TIMEOUT_S 30.
#define LINGER_TIMEOUT_S 5.
/* Before other connections get their turn. */
#define ROUNDS_MAX 16

static void end_done(struct web_link *link, struct web_end *end)
{
	ev_io_stop(link->loop, &end->io);
	web_stream_done(&end->stream);
}

void web_cut(struct web_link *link)
{
	LIST_REMOVE(link, siblings);
	end_done(link, &link->client);
	end_done(link, &link->upstream);
	ev_timer_stop(link->loop, &link->resume);
	ev_timer_stop(link->loop, &link->deadline);
	free(link->http.secrets.items);
	http_done(&link->http);
	free(link->host);
	free(link);
}

static void close_link(struct web_link *link)
{
	auto_free char *refusal = take_ptr(&link->http.refusal);
	const struct web_events *events = link->events;
	void *owner = link->owner;

	web_cut(link);
	events->on_close(owner, refusal);
}

static void set_deadline(struct web_link *link, double seconds)
{
	link->deadline.repeat = seconds;
	ev_timer_again(link->loop, &link->deadline);
}

/* The client's handshake goes on, so that it can be told why. */
static void give_up_on_upstream(struct web_link *link, const char *why)
{
	auto_free char *text = xasprintf("sent nothing to %s: %s", link->host, why);

	http_refuse(&link->http, 502, text);
	end_done(link, &link->upstream);
	link->upstream.ready = true;
}

static void shake_hands(struct web_link *link, struct web_end *end)
{
	struct error err;
	int result = end->ready ? 0 : web_stream_handshake(&end->stream, &err);

	end->ready = result == 0;
	if (result != WEB_STREAM_FAILED)
		return;
	if (end == &link->upstream)
		give_up_on_upstream(link, err.text);
	else
		end->cut = true;
}

/* These two return whether they got further. */

static bool receive(struct web_end *end)
{
	struct http_flow *flow = end->from;

	if (end->stream.fd < 0 || flow->ended || flow->out.len || flow->in.len >= HTTP_HEAD_MAX)
		return false;

	ssize_t n = web_stream_read(&end->stream, &flow->in);

	end->cut = n == WEB_STREAM_FAILED;
	flow->ended = n == 0 || end->cut;
	return n != WEB_STREAM_LATER;
}

static bool transmit(struct web_end *end, bool whole)
{
	struct http_flow *flow = end->to;

	if (end->stream.fd < 0)
		return false;
	if (!flow->out.len) {
		if (flow->finished && !end->stream.shut)
			web_stream_shut(&end->stream, whole && !end->deaf);
		return false;
	}

	ssize_t n = web_stream_write(&end->stream, &flow->out);

	end->sent += MAX(n, 0);
	if (n == WEB_STREAM_FAILED) {
		end->deaf = flow->finished = true;
		buffer_done(&flow->out);
	}
	return n != WEB_STREAM_LATER;
}

/* A refusal waits for the request's first bytes: some clients drop an answer that comes sooner. */
static bool may_advance(const struct web_link *link)
{
	const struct http_flow *request = &link->http.request;

	return link->upstream.stream.fd >= 0 || request->in.len || request->ended;
}

static bool run_round(struct web_link *link)
{
	bool moved = receive(&link->client);

	moved |= receive(&link->upstream);
	if (may_advance(link))
		http_advance(&link->http);
	moved |= transmit(&link->upstream, !link->client.cut);
	moved |= transmit(&link->client, !link->upstream.cut);
	return moved;
}

/* Returns whether there is more to do at once. */
static bool run(struct web_link *link)
{
	for (int round = 0; round < ROUNDS_MAX; round++) {
		link->client.stream.waits = link->upstream.stream.waits = 0;
		shake_hands(link, &link->upstream);
		shake_hands(link, &link->client);
		if (!link->client.ready || !link->upstream.ready || !run_round(link))
			return false;
	}
	return true;
}

static void release_if_empty(struct buffer *buffer)
{
	if (!buffer->len)
		buffer_done(buffer);
}

static void watch(struct web_link *link, struct web_end *end)
{
	int waits = end->stream.fd < 0 ? 0 : end->stream.waits;

	release_if_empty(&end->from->in);
	release_if_empty(&end->from->out);
	if (ev_is_active(&end->io) && (end->io.events & (EV_READ | EV_WRITE)) == waits)
		return;
	ev_io_stop(link->loop, &end->io);
	ev_io_modify(&end->io, waits);
	if (waits)
		ev_io_start(link->loop, &end->io);
}

static bool is_over(const struct web_link *link)
{
	const struct web_end *client = &link->client;

	return client->cut || client->deaf ||
	       (client->stream.shut && client->from->ended && client->from->finished &&
		!client->from->out.len);
}

/* Closing on unread input would reset the connection, and might take the answer with it. */
static void watch_deadline(struct web_link *link)
{
	if (!link->client.ready || !link->upstream.ready || link->upstream.stream.fd < 0)
		return;
	if (!link->client.stream.shut || !link->http.request.finished)
		set_deadline(link, 0);
	else if (!ev_is_active(&link->deadline))
		set_deadline(link, LINGER_TIMEOUT_S);
}

static void pump(struct web_link *link)
{
	bool more = !link->client.cut && run(link);

	if (link->client.sent || link->upstream.sent)
		link->events->on_bytes(link->owner, link->client.sent, link->upstream.sent);
	link->client.sent = link->upstream.sent = 0;
	if (is_over(link)) {
		close_link(link);
		return;
	}
	watch(link, &link->client);
	watch(link, &link->upstream);
	watch_deadline(link);
	if (more)
		web_link_wake(link);
	if (link->http.wanted)
		web_need_secret(link->web, link->http.wanted);
}

static void on_io(struct ev_loop *loop, ev_io *io, int revents)
{
	pump(io->data);
}

static void on_resume(struct ev_loop *loop, ev_timer *timer, int revents)
{
	pump(timer->data);
}

static void on_deadline(struct ev_loop *loop, ev_timer *timer, int revents)
{
	struct web_link *link = timer->data;

	if (link->upstream.ready) {
		close_link(link);
		return;
	}
	give_up_on_upstream(link, "it did not answer our TLS greeting");
	set_deadline(link, LINGER_TIMEOUT_S);
	pump(link);
}

void web_link_wake(struct web_link *link)
{
	ev_timer_start(link->loop, &link->resume);
}

static void end_init(struct web_link *link, struct web_end *end, int fd, struct http_flow *from,
		     struct http_flow *to)
{
	*end = (struct web_end){ .stream.fd = fd, .from = from, .to = to, .ready = fd < 0 };
	ev_io_init(&end->io, on_io, fd, 0);
	end->io.data = link;
}

struct web_link *web_link_new(struct ev_loop *loop, int client, int upstream, const char *host)
{
	struct web_link *link = xcalloc(1, sizeof(*link));

	link->loop = loop;
	link->http.host = link->host = xstrdup(host);
	end_init(link, &link->client, client, &link->http.request, &link->http.response);
	end_init(link, &link->upstream, upstream, &link->http.response, &link->http.request);
	ev_timer_init(&link->resume, on_resume, 0, 0);
	ev_timer_init(&link->deadline, on_deadline, 0, 0);
	link->resume.data = link->deadline.data = link;
	set_deadline(link, upstream < 0 ? LINGER_TIMEOUT_S : HANDSHAKE_TIMEOUT_S);
	web_link_wake(link);
	return link;
}
