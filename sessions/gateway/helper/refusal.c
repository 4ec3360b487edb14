/* refusal.c - wait a moment for a refused client's first bytes, and answer in its protocol. */
#include "sessions/gateway/helper/refusal.h"

#include <string.h>
#include <sys/socket.h>

#include "core/base/fd.h"
#include "sessions/gateway/conduit.h"

/* On other ports than the web's, the client may be waiting for the server to speak. */
#define FIRST_BYTES_S 0.2
#define WEB_FIRST_BYTES_S 0.9
#define LINGER_S 1.0
#define TLS_HANDSHAKE 22

struct refusal {
	struct gateway *gateway;
	ev_io reader;
	ev_timer deadline;
	char *text;
};

static void stop_watching(struct refusal *refusal)
{
	ev_io_stop(refusal->gateway->loop, &refusal->reader);
	ev_timer_stop(refusal->gateway->loop, &refusal->deadline);
}

static void refusal_free(struct refusal *refusal)
{
	stop_watching(refusal);
	conduit_reset(&refusal->reader.fd);
	refusal->gateway->open_count--;
	free(refusal->text);
	free(refusal);
}

static void on_deadline(struct ev_loop *loop, ev_timer *timer, int revents)
{
	refusal_free(timer->data);
}

/* Closing with bytes unread would send a reset, which could overtake the alert. */
static void on_leftovers(struct ev_loop *loop, ev_io *io, int revents)
{
	char ignored[4096];
	ssize_t n = recv(io->fd, ignored, sizeof(ignored), 0);

	if (n == 0 || (n < 0 && errno != EAGAIN))
		refusal_free(io->data);
}

static void send_alert(struct refusal *refusal)
{
	static const uint8_t access_denied[] = { 21, 3, 3, 0, 2, 2, 49 };

	send(refusal->reader.fd, access_denied, sizeof(access_denied), MSG_NOSIGNAL);
	shutdown(refusal->reader.fd, SHUT_WR);
	ev_set_cb(&refusal->reader, on_leftovers);
	refusal->deadline.repeat = LINGER_S;
	ev_timer_again(refusal->gateway->loop, &refusal->deadline);
}

static void on_forbidden_bytes(void *owner, size_t in, size_t out)
{
}

static void on_forbidden(void *owner, const char *why)
{
	refusal_free(owner);
}

static void send_forbidden(struct refusal *refusal)
{
	static const struct web_events events = { on_forbidden_bytes, on_forbidden };

	stop_watching(refusal);
	web_refuse(refusal->gateway->web, take_fd(&refusal->reader.fd), refusal->text, &events,
		   refusal);
}

/* A method in capitals, a space and a path. */
static bool looks_like_http(const char *start)
{
	size_t method_len = strspn(start, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");

	return method_len && strncmp(start + method_len, " /", 2) == 0;
}

static void on_first_bytes(struct ev_loop *loop, ev_io *io, int revents)
{
	char start[16] = "";

	if (recv(io->fd, start, sizeof(start) - 1, MSG_PEEK) < 0 && errno == EAGAIN)
		return;
	if (start[0] == TLS_HANDSHAKE)
		send_alert(io->data);
	else if (looks_like_http(start))
		send_forbidden(io->data);
	else
		refusal_free(io->data);
}

static struct refusal *refusal_new(struct gateway *gateway, int sock, ev_tstamp patience_s)
{
	struct refusal *refusal = xcalloc(1, sizeof(*refusal));

	refusal->gateway = gateway;
	gateway->open_count++;
	ev_io_init(&refusal->reader, on_first_bytes, sock, EV_READ);
	ev_timer_init(&refusal->deadline, on_deadline, patience_s, 0);
	refusal->reader.data = refusal->deadline.data = refusal;
	ev_io_start(gateway->loop, &refusal->reader);
	ev_timer_start(gateway->loop, &refusal->deadline);
	return refusal;
}

void refusal_start(struct gateway *gateway, int sock, int port, const char *text)
{
	struct refusal *refusal =
		refusal_new(gateway, sock, port == 443 ? WEB_FIRST_BYTES_S : FIRST_BYTES_S);

	refusal->text = xstrdup(text);
	if (port == 80)
		send_forbidden(refusal);
}

void refusal_start_tls(struct gateway *gateway, int sock)
{
	send_alert(refusal_new(gateway, sock, LINGER_S));
}
