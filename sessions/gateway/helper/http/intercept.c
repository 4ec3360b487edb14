/*
 * intercept.c - choose the connections whose HTTP is parsed, and move their bytes through http.c.
 *
 * A secret is available only on TLS connections to its hosts. Its value is requested from the
 * keeper when a request first uses the placeholder, and then cached.
 *
 * A socket is read only after its previous bytes have been forwarded, so memory use is bounded.
 * Nothing is written upstream before the server's certificate has been verified.
 *
 * A server would close the idle connection of a held request. So it is closed here, and a release
 * gets a new one.
 */
#include "sessions/gateway/helper/http/intercept.h"

#include <sys/queue.h>

#include "core/base/text.h"
#include "sessions/gateway/helper/http/host_secrets.h"
#include "sessions/gateway/helper/http/http.h"
#include "sessions/gateway/helper/tls/tls.h"
#include "sessions/network/net_rule.h"

/* For both handshakes; and for a refused client to send its request and read the response. */
#define HANDSHAKE_TIMEOUT_S 30.
#define LINGER_TIMEOUT_S 5.
#define PROBE_INTERVAL_S 0.5
#define PROBE_BACKOFF 1.002
/* Rounds of I/O before returning to the event loop. */
#define ROUNDS_MAX 16

/* One socket, with the flow that it reads into and the flow that it writes from. */
struct side {
	struct tls_stream stream;
	struct http_flow *from, *to;
	ev_io io;
	bool ready;       /* the handshake is complete */
	bool read_failed; /* so the input may be truncated */
	bool write_failed;
	size_t sent; /* since the last report */
};

struct intercept_conn {
	LIST_ENTRY(intercept_conn) siblings;
	struct intercept *intercept;
	struct ev_loop *loop;
	char *host;
	struct http http;
	struct side client, upstream;
	ev_timer resume, deadline, probe;
	const struct intercept_events *events;
	intercept_gate *gate;
	bool is_gated;    /* `gate` has refused what the request flow holds */
	int64_t ticket;   /* while the keeper has its held request */
	bool is_released; /* it keeps its ticket until all of it is sent */
	bool has_reported_refusal;
	bool wants_upstream, is_dialling; /* after a release: before and after `on_release` */
	void *owner;
};

struct intercept {
	struct ev_loop *loop;
	struct tls tls; /* zeroed if no TLS is intercepted */
	bool websockets;
	struct host_secrets secrets;
	LIST_HEAD(, intercept_conn) conns;
	const struct request_rules *rules; /* NULL if there are none */
	size_t kept_total;
	int64_t last_ticket;
	intercept_send *send;
	void *owner;
};

/* Requests the value of `wanted`, for which a connection is waiting. */
static void need_secret(struct intercept *intercept, struct http_secret *wanted)
{
	struct host_secret *secret = (struct host_secret *)wanted;

	if (secret->asked)
		return;

	auto_json cJSON *json = cJSON_CreateObject();

	secret->asked = true;
	json_put_text(json, "name", secret->name);
	intercept->send(intercept->owner, GATEWAY_ASK_SECRET, json);
}

/* Processes the connection again in the next loop iteration. */
static void wake(struct intercept_conn *conn)
{
	ev_timer_start(conn->loop, &conn->resume);
}

static void side_done(struct intercept_conn *conn, struct side *side)
{
	ev_io_stop(conn->loop, &side->io);
	tls_stream_done(&side->stream);
}

static void withdraw(struct intercept_conn *conn)
{
	if (!conn->ticket)
		return;

	auto_json cJSON *json = cJSON_CreateObject();

	json_put_int(json, "ticket", conn->ticket);
	conn->intercept->send(conn->intercept->owner, GATEWAY_WITHDRAWN, json);
	conn->ticket = 0;
}

void intercept_conn_free(struct intercept_conn *conn)
{
	withdraw(conn);
	LIST_REMOVE(conn, siblings);
	side_done(conn, &conn->client);
	side_done(conn, &conn->upstream);
	ev_timer_stop(conn->loop, &conn->resume);
	ev_timer_stop(conn->loop, &conn->deadline);
	ev_timer_stop(conn->loop, &conn->probe);
	free(conn->http.basis.secrets.items);
	http_done(&conn->http);
	free(conn->host);
	free(conn);
}

static void close_conn(struct intercept_conn *conn)
{
	auto_free char *refusal = take_ptr(&conn->http.refusal);
	const struct intercept_events *events = conn->events;
	void *owner = conn->owner;
	/* The keeper has a row for that request, unless the client gave it up. */
	bool is_blocked = !conn->http.pending || conn->http.pending->stage == HTTP_RELEASED;

	intercept_conn_free(conn);
	events->on_close(owner, is_blocked ? refusal : NULL);
}

static void set_deadline(struct intercept_conn *conn, double seconds)
{
	conn->deadline.repeat = seconds;
	ev_timer_again(conn->loop, &conn->deadline);
}

/* The client's handshake continues, so that it can receive the 502. */
static void fail_upstream(struct intercept_conn *conn, const char *why)
{
	auto_free char *text = xasprintf("sent nothing to %s: %s", conn->host, why);

	http_refuse(&conn->http, 502, text);
	side_done(conn, &conn->upstream);
	conn->upstream.ready = true;
}

static void step_handshake(struct intercept_conn *conn, struct side *side)
{
	struct error err;
	int result = side->ready ? 0 : tls_stream_handshake(&side->stream, &err);

	side->ready = result == 0;
	if (result != TLS_STREAM_FAILED)
		return;
	if (side == &conn->upstream)
		fail_upstream(conn, err.text);
	else
		side->read_failed = true;
}

/* These two return whether they made progress. */

static bool receive(struct side *side)
{
	struct http_flow *flow = side->from;

	if (side->stream.fd < 0 || flow->ended || flow->out.len || flow->in.len >= HTTP_HEAD_MAX)
		return false;

	ssize_t n = tls_stream_read(&side->stream, &flow->in);

	side->read_failed = n == TLS_STREAM_FAILED;
	flow->ended = n == 0 || side->read_failed;
	return n != TLS_STREAM_AGAIN;
}

static bool transmit(struct side *side, bool clean)
{
	struct http_flow *flow = side->to;

	if (side->stream.fd < 0)
		return false;
	if (!flow->out.len) {
		if (flow->finished && !side->stream.is_shut_down)
			tls_stream_shutdown(&side->stream, clean && !side->write_failed);
		return false;
	}

	ssize_t n = tls_stream_write(&side->stream, &flow->out);

	side->sent += MAX(n, 0);
	if (n == TLS_STREAM_FAILED) {
		side->write_failed = flow->finished = true;
		buffer_done(&flow->out);
	}
	return n != TLS_STREAM_AGAIN;
}

/* A refusal waits for the request's first bytes: some clients drop an earlier response. */
static bool may_advance(const struct intercept_conn *conn)
{
	const struct http_flow *request = &conn->http.request;

	return conn->upstream.stream.fd >= 0 || request->in.len || request->ended ||
	       conn->http.pending;
}

/* A server may drop a response in flight if its pings get no pong. */
static bool is_websocket_control(const struct http_flow *flow)
{
	const uint8_t *frame = (const uint8_t *)flow->out.data;
	const size_t head_size = 6; /* with the client's mask */

	return flow->body.step == HTTP_BODY_UNTIL_CLOSE && flow->out.len >= head_size &&
	       (frame[0] & 0xf8) == 0x88 && flow->out.len == head_size + (frame[1] & 0x7f);
}

static void report_bytes(struct intercept_conn *conn)
{
	if (conn->client.sent || conn->upstream.sent)
		conn->events->on_bytes(conn->owner, conn->client.sent, conn->upstream.sent);
	conn->client.sent = conn->upstream.sent = 0;
}

static bool passes_gate(struct intercept_conn *conn)
{
	const struct http_flow *request = &conn->http.request;

	report_bytes(conn); /* a response tells the gate that another request begins */
	conn->is_gated = conn->gate && request->out.len && conn->upstream.stream.fd >= 0 &&
			 !is_websocket_control(request) &&
			 !conn->gate(conn->owner, conn->client.stream.fd);
	return !conn->is_gated;
}

/* If the server closed this connection as idle, the client would use up its retries. */
static bool owes_nothing(const struct intercept_conn *conn)
{
	return conn->is_gated && conn->http.awaited_count == 1 &&
	       conn->http.response.body.step == HTTP_BODY_DONE;
}

static void report_request(struct intercept_conn *conn)
{
	const struct http_pending *pending = conn->http.pending;
	auto_json cJSON *json = cJSON_CreateObject();

	json_put_int(json, "ticket", conn->ticket);
	json_put_text(json, "host", conn->host);
	json_put_int(json, "port", conn->http.basis.port);
	json_put_text(json, "method", pending->head.method);
	decision_describe(&pending->decision, json);
	conn->intercept->send(conn->intercept->owner, GATEWAY_REQUEST, json);
}

/* The keeper hears of a refusal before the client does. That of git's probe is not one to list. */
static void follow_pending(struct intercept_conn *conn)
{
	const struct http_pending *pending = conn->http.pending;
	const struct decision *decision = &pending->decision;

	if (conn->http.refusal)
		withdraw(conn);
	if (pending->stage >= HTTP_DRAINING && !conn->has_reported_refusal) {
		conn->has_reported_refusal = true;
		if (!decision_is_probe(decision))
			report_request(conn);
	} else if (pending->stage == HTTP_HELD && !conn->ticket && !conn->http.refusal) {
		conn->ticket = ++conn->intercept->last_ticket;
		conn->is_released = false;
		report_request(conn);
		side_done(conn, &conn->upstream);
		buffer_done(&conn->http.response.in);
		conn->http.response.ended = false;
	}
}

static void follow_released(struct intercept_conn *conn)
{
	const struct http *http = &conn->http;

	if (http->pending || http->request.out.len || conn->upstream.write_failed ||
	    http->request.body.step != HTTP_BODY_DONE)
		return;
	conn->ticket = 0;
	conn->is_released = false;
}

static bool run_round(struct intercept_conn *conn)
{
	bool moved = receive(&conn->client);

	if (!owes_nothing(conn))
		moved |= receive(&conn->upstream);
	if (may_advance(conn))
		http_advance(&conn->http);
	if (conn->http.pending)
		follow_pending(conn);
	if (passes_gate(conn))
		moved |= transmit(&conn->upstream, !conn->client.read_failed);
	if (conn->is_released)
		follow_released(conn);
	moved |= transmit(&conn->client, !conn->upstream.read_failed);
	return moved;
}

/* Returns whether there is more to do at once. */
static bool run(struct intercept_conn *conn)
{
	for (int round = 0; round < ROUNDS_MAX; round++) {
		conn->client.stream.wait_events = conn->upstream.stream.wait_events = 0;
		if (conn->is_dialling)
			return false;
		step_handshake(conn, &conn->upstream);
		step_handshake(conn, &conn->client);
		if (!conn->client.ready || !conn->upstream.ready || !run_round(conn))
			return false;
	}
	return true;
}

static void release_if_empty(struct buffer *buffer)
{
	if (!buffer->len)
		buffer_done(buffer);
}

static void update_watcher(struct intercept_conn *conn, struct side *side)
{
	int wait_events = side->stream.fd < 0 ? 0 : side->stream.wait_events;

	release_if_empty(&side->from->in);
	release_if_empty(&side->from->out);
	if (ev_is_active(&side->io) && (side->io.events & (EV_READ | EV_WRITE)) == wait_events)
		return;
	ev_io_stop(conn->loop, &side->io);
	ev_io_modify(&side->io, wait_events);
	if (wait_events)
		ev_io_start(conn->loop, &side->io);
}

static bool is_finished(const struct intercept_conn *conn)
{
	const struct side *client = &conn->client;

	return client->read_failed || client->write_failed ||
	       (client->stream.is_shut_down && client->from->ended && client->from->finished &&
		!client->from->out.len);
}

/* Closing with unread input would send a reset, which could discard the response. */
static void update_deadline(struct intercept_conn *conn)
{
	if (!conn->client.ready || !conn->upstream.ready ||
	    (conn->upstream.stream.fd < 0 && !conn->http.pending))
		return;
	if (!conn->client.stream.is_shut_down || !conn->http.request.finished)
		set_deadline(conn, 0);
	else if (!ev_is_active(&conn->deadline))
		set_deadline(conn, LINGER_TIMEOUT_S);
}

/*
 * A client's FIN cannot arrive behind a body that is not being read, but a closed socket answers
 * any data with a reset. git's curl skips any number of interim responses; other clients may not.
 */
static void update_probe(struct intercept_conn *conn)
{
	const struct http_pending *pending = conn->http.pending;

	if (!pending || pending->stage != HTTP_HELD || conn->http.refusal ||
	    !pending->decision.repository || conn->http.request.in.len < HTTP_HEAD_MAX)
		ev_timer_stop(conn->loop, &conn->probe);
	else if (!ev_is_active(&conn->probe))
		ev_timer_again(conn->loop, &conn->probe);
}

static void process(struct intercept_conn *conn)
{
	bool more = !conn->client.read_failed && run(conn);

	report_bytes(conn);
	if (is_finished(conn)) {
		close_conn(conn);
		return;
	}
	update_watcher(conn, &conn->client);
	update_watcher(conn, &conn->upstream);
	update_deadline(conn);
	update_probe(conn);
	if (more)
		wake(conn);
	if (conn->http.wanted)
		need_secret(conn->intercept, conn->http.wanted);
	if (conn->wants_upstream) {
		conn->wants_upstream = false;
		conn->events->on_release(conn->owner);
	}
}

static void on_io(struct ev_loop *loop, ev_io *io, int revents)
{
	process(io->data);
}

static void on_resume(struct ev_loop *loop, ev_timer *timer, int revents)
{
	process(timer->data);
}

static void on_probe(struct ev_loop *loop, ev_timer *timer, int revents)
{
	struct intercept_conn *conn = timer->data;

	/* curl limits the size of all of a response's heads, so a long wait gets fewer. */
	timer->repeat *= PROBE_BACKOFF;
	if (!conn->http.response.out.len)
		buffer_add_text(&conn->http.response.out, "HTTP/1.1 100 Continue\r\n\r\n");
	process(conn);
}

static void on_deadline(struct ev_loop *loop, ev_timer *timer, int revents)
{
	struct intercept_conn *conn = timer->data;

	if (conn->upstream.ready) {
		close_conn(conn);
		return;
	}
	fail_upstream(conn, "the TLS handshake timed out");
	set_deadline(conn, LINGER_TIMEOUT_S);
	process(conn);
}

static void side_init(struct intercept_conn *conn, struct side *side, int fd,
		      struct http_flow *from, struct http_flow *to)
{
	*side = (struct side){ .stream.fd = fd, .from = from, .to = to, .ready = fd < 0 };
	ev_io_init(&side->io, on_io, fd, 0);
	side->io.data = conn;
}

/* Takes ownership of the sockets; `upstream` may be -1. I/O starts in the next loop iteration. */
static struct intercept_conn *conn_new(struct intercept *intercept, int client, int upstream,
				       const char *host, const struct intercept_events *events,
				       void *owner)
{
	struct intercept_conn *conn = xmalloc(sizeof(*conn));

	*conn = (struct intercept_conn){ .intercept = intercept, .events = events, .owner = owner };
	conn->loop = intercept->loop;
	conn->host = xstrdup(host);
	conn->http.basis =
		(struct decision_basis){ conn->host, .websockets = intercept->websockets,
					 .rules = intercept->rules,
					 .placeholders = &intercept->secrets.placeholders };
	conn->http.kept_total = &intercept->kept_total;
	LIST_INSERT_HEAD(&intercept->conns, conn, siblings);
	side_init(conn, &conn->client, client, &conn->http.request, &conn->http.response);
	side_init(conn, &conn->upstream, upstream, &conn->http.response, &conn->http.request);
	ev_timer_init(&conn->resume, on_resume, 0, 0);
	ev_timer_init(&conn->deadline, on_deadline, 0, 0);
	ev_timer_init(&conn->probe, on_probe, 0, PROBE_INTERVAL_S);
	conn->resume.data = conn->deadline.data = conn->probe.data = conn;
	set_deadline(conn, upstream < 0 ? LINGER_TIMEOUT_S : HANDSHAKE_TIMEOUT_S);
	wake(conn);
	return conn;
}

struct intercept *intercept_new(struct ev_loop *loop, const struct request_rules *rules,
				intercept_send *send, void *owner)
{
	struct intercept *intercept = xmalloc(sizeof(*intercept));

	*intercept = (struct intercept){ loop, .websockets = true, .send = send, .owner = owner };
	intercept->rules = request_rules_exist(rules) ? rules : NULL;
	return intercept;
}

int intercept_enable_tls(struct intercept *intercept, const cJSON *setup, struct error *err)
{
	auto_strlist struct strlist roots = { 0 };

	intercept->websockets = json_bool(setup, "websockets");
	if (host_secrets_load(&intercept->secrets, json_get(setup, "secrets"), err) < 0)
		return -1;
	split_each (key, "roots own_roots", " ")
		if (json_text(setup, key))
			strlist_add(&roots, json_text(setup, key));
	return tls_init(&intercept->tls, json_text(setup, "authority") ?: "", &roots, err);
}

static void resume_conns(struct intercept *intercept, const struct host_secret *secret)
{
	struct intercept_conn *conn;

	LIST_FOREACH (conn, &intercept->conns, siblings) {
		if (conn->http.wanted != &secret->swap)
			continue;
		if (!secret->swap.value)
			http_refuse(&conn->http, 502, secret->remedy);
		wake(conn);
	}
}

void intercept_set_secret(struct intercept *intercept, const char *name, const char *value)
{
	for (size_t i = 0; i < intercept->secrets.count; i++) {
		struct host_secret *secret = &intercept->secrets.items[i];

		if (!text_equal(secret->name, name))
			continue;
		secret->asked = false;
		string_set(&secret->swap.value, value);
		resume_conns(intercept, secret);
	}
}

void intercept_answer(struct intercept *intercept, int64_t ticket, const char *reason)
{
	struct intercept_conn *conn;

	LIST_FOREACH (conn, &intercept->conns, siblings) {
		if (!ticket || conn->ticket != ticket || conn->is_released)
			continue;
		conn->ticket = reason ? 0 : ticket;
		conn->has_reported_refusal = reason;
		conn->is_released = conn->wants_upstream = conn->is_dialling = !reason;
		http_answer(&conn->http, reason);
		wake(conn);
	}
}

bool intercept_applies(const struct intercept *intercept, const char *host, int port)
{
	return host_secrets_exist(&intercept->secrets, host, port) || port == HTTP_PORT ||
	       (port == HTTPS_PORT && !intercept->websockets);
}

static void connect_tls(struct intercept_conn *conn)
{
	struct tls_stream *stream = &conn->upstream.stream;

	stream->ssl = tls_connect(&conn->intercept->tls, stream->fd, conn->host);
	if (conn->client.stream.ssl && stream->ssl)
		return;
	http_refuse(&conn->http, 502, "OpenSSL cannot set up this connection");
	conn->client.read_failed = true;
}

struct intercept_conn *intercept_open(struct intercept *intercept, int client, int upstream,
				      const struct intercept_target *target,
				      const struct intercept_events *events, void *owner)
{
	struct intercept_conn *conn =
		conn_new(intercept, client, upstream, target->host, events, owner);

	conn->http.basis.port = target->port;
	if (!target->has_tls)
		return conn;
	conn->client.stream.ssl = tls_accept(&intercept->tls, client, conn->host);
	connect_tls(conn);
	if (!target->is_map)
		host_secrets_offer(&intercept->secrets, conn->host, target->port,
				   &conn->http.basis.secrets);
	return conn;
}

void intercept_set_upstream(struct intercept_conn *conn, int upstream, const char *failure)
{
	conn->is_dialling = false;
	side_init(conn, &conn->upstream, upstream, &conn->http.response, &conn->http.request);
	set_deadline(conn, HANDSHAKE_TIMEOUT_S);
	if (upstream < 0)
		fail_upstream(conn, failure);
	else if (conn->client.stream.ssl)
		connect_tls(conn);
	wake(conn);
}

bool intercept_is_refusing(const struct intercept_conn *conn)
{
	return conn->http.pending && conn->http.pending->stage >= HTTP_DRAINING;
}

void intercept_set_gate(struct intercept_conn *conn, intercept_gate *gate)
{
	conn->gate = gate;
	wake(conn);
}

struct intercept_conn *intercept_refuse(struct intercept *intercept, int client, const char *text,
					const struct intercept_events *events, void *owner)
{
	struct intercept_conn *conn = conn_new(intercept, client, -1, "", events, owner);

	http_refuse(&conn->http, 403, text);
	return conn;
}
