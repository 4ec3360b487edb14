/*
 * port_forward.c - accept on one loopback interface, the host's or a session's, and connect on the
 * other.
 *
 * Sockets are requested from init for one client at a time, so that many clients cannot fill its
 * message queue; the others wait in the listen backlog. The bytes are not parsed.
 */
#include "sessions/network/port_forward.h"

#include <string.h>
#include <sys/queue.h>
#include <sys/socket.h>

#include "core/base/fd.h"
#include "core/base/process.h"
#include "sessions/network/address.h"
#include "sessions/network/tcp_relay.h"

#define RETRY_S 0.05

static const char *const loopbacks[PORT_FORWARD_SOCKETS] = { "127.0.0.1", "::1" };

struct listener {
	STAILQ_ENTRY(listener) siblings;
	struct port_forward *forward;
	struct published_port ports;
	ev_io ios[PORT_FORWARD_SOCKETS];
};

struct client {
	LIST_ENTRY(client) siblings;
	struct port_forward *forward;
	struct published_port ports;
	int sock;
	int sockets[PORT_FORWARD_SOCKETS];
	size_t tried;
	ev_io request, connecting;
	struct tcp_relay *relay;
	struct gate_entry gate;
};

struct port_forward {
	struct ev_loop *loop;
	STAILQ_HEAD(, listener) listeners;
	size_t listener_count;
	bool requested, has_served;
	ev_io *ready; /* the listener for which sockets have been requested, unless it is gone */
	ev_timer retry;
	LIST_HEAD(, client) clients;
	size_t client_count;
	struct request_gate *gate; /* may be NULL */
	bool (*request_sockets)(void *owner);
	void *owner;
};

static void set_listening(struct port_forward *forward, bool wanted)
{
	struct listener *listener;

	STAILQ_FOREACH(listener, &forward->listeners, siblings)
	for (size_t i = 0; i < PORT_FORWARD_SOCKETS; i++)
		if (listener->ios[i].fd >= 0)
			(wanted ? ev_io_start : ev_io_stop)(forward->loop, &listener->ios[i]);
}

static void client_free(void *owner)
{
	struct client *client = owner;

	ev_io_stop(client->forward->loop, &client->request);
	ev_io_stop(client->forward->loop, &client->connecting);
	request_gate_leave(client->forward->gate, &client->gate);
	tcp_relay_free(client->relay);
	tcp_reset(&client->sock);
	for (size_t i = 0; i < PORT_FORWARD_SOCKETS; i++)
		drop_fd(&client->sockets[i]);
	LIST_REMOVE(client, siblings);
	client->forward->client_count--;
	free(client);
}

/* A server that binds "localhost" may have chosen either address. */
static void connect_next(struct client *client)
{
	int port = client->forward->request_sockets ? client->ports.port : client->ports.host_port;

	while (client->tried < PORT_FORWARD_SOCKETS) {
		struct address address;
		union socket_address name;

		address_parse(loopbacks[client->tried], &address);

		socklen_t len = address_to_socket(&address, port, &name);
		int sock = client->sockets[client->tried++];

		if (sock >= 0 && (connect(sock, &name.any, len) == 0 || errno == EINPROGRESS)) {
			ev_io_set(&client->connecting, sock, EV_WRITE);
			ev_io_start(client->forward->loop, &client->connecting);
			return;
		}
	}
	client_free(client);
}

static ssize_t measure_request(void *owner, int sock)
{
	struct client *client = owner;

	return request_gate_measure(client->forward->gate, &client->gate, sock);
}

static void on_request(struct ev_loop *loop, ev_io *io, int revents)
{
	ssize_t allowed = measure_request(io->data, io->fd);

	if (allowed < 0 && errno == EAGAIN)
		return;
	ev_io_stop(loop, io);
	if (allowed > 0)
		connect_next(io->data);
	else if (allowed < 0)
		client_free(io->data);
}

/*
 * Starts or resumes a client, and may free it. A provider is connected to only once the first
 * request may pass: servers close a silent connection within seconds, which would use up the
 * agent's retries.
 */
static void update_gate(void *owner)
{
	struct client *client = owner;
	struct port_forward *forward = client->forward;
	bool is_provider = forward->gate &&
			   net_rule_find(&forward->gate->hosts, "localhost", client->ports.port);

	if (client->relay) {
		tcp_relay_set_gate(client->relay, is_provider ? measure_request : NULL);
	} else if (!client->tried && is_provider) {
		ev_io_start(forward->loop, &client->request);
	} else if (!client->tried) {
		ev_io_stop(forward->loop, &client->request);
		connect_next(client);
	}
}

void port_forward_set_gate(struct port_forward *forward, struct request_gate *gate)
{
	forward->gate = gate;
	for (struct client *client = LIST_FIRST(&forward->clients), *next; client; client = next) {
		next = LIST_NEXT(client, siblings);
		update_gate(client);
	}
}

static void on_bytes(void *owner, size_t in, size_t out)
{
	struct client *client = owner;

	if (in)
		request_gate_note_response(&client->gate);
}

static void on_connected(struct ev_loop *loop, ev_io *io, int revents)
{
	static const struct tcp_relay_events events = { on_bytes, client_free };
	struct client *client = io->data;
	int failure = 0;
	socklen_t len = sizeof(failure);

	ev_io_stop(loop, io);
	if (getsockopt(io->fd, SOL_SOCKET, SO_ERROR, &failure, &len) < 0 || failure) {
		connect_next(client);
		return;
	}
	client->relay =
		tcp_relay_new(loop, take_fd(&client->sock),
			      take_fd(&client->sockets[client->tried - 1]), NULL, &events, client);
	update_gate(client);
	for (size_t i = 0; i < PORT_FORWARD_SOCKETS; i++)
		drop_fd(&client->sockets[i]);
}

size_t port_forward_make_sockets(int fds[PORT_FORWARD_SOCKETS])
{
	fds[0] = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (fds[0] < 0)
		return 0;
	fds[1] = socket(AF_INET6, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	return fds[1] < 0 ? 1 : 2;
}

void port_forward_take_sockets(struct port_forward *forward, int *fds, size_t count)
{
	const ev_io *io = take_ptr(&forward->ready);
	int sock = io ? accept4(io->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC) : -1;

	forward->requested = false;
	if (sock < 0) {
		ev_timer_again(forward->loop, &forward->retry);
		return;
	}

	const struct listener *listener = io->data;
	struct client *client = xmalloc(sizeof(*client));

	*client = (struct client){ .forward = forward, .sock = sock, .ports = listener->ports };
	client->gate = (struct gate_entry){ update_gate, client_free, .owner = client };
	LIST_INSERT_HEAD(&forward->clients, client, siblings);
	forward->client_count++;
	for (size_t i = 0; i < PORT_FORWARD_SOCKETS; i++)
		client->sockets[i] = i < count ? take_fd(&fds[i]) : -1;
	ev_init(&client->connecting, on_connected);
	ev_io_init(&client->request, on_request, sock, EV_READ);
	client->request.data = client->connecting.data = client;
	update_gate(client);
	set_listening(forward, true);
}

static void on_retry(struct ev_loop *loop, ev_timer *timer, int revents)
{
	ev_timer_stop(loop, timer);
	set_listening(timer->data, true);
}

static void on_acceptable(struct ev_loop *loop, ev_io *io, int revents)
{
	struct port_forward *forward = ((struct listener *)io->data)->forward;
	int fds[PORT_FORWARD_SOCKETS] = { -1, -1 };

	set_listening(forward, false);
	if (forward->requested)
		return;
	if (forward->client_count >= PORT_FORWARD_CLIENTS_MAX ||
	    (forward->request_sockets && !forward->request_sockets(forward->owner))) {
		ev_timer_again(loop, &forward->retry);
		return;
	}
	if (!forward->has_served)
		/* Six descriptors a client. Any sooner, the session would inherit the limit. */
		process_raise_file_limit();
	forward->has_served = forward->requested = true;
	forward->ready = io;
	if (forward->request_sockets)
		return;
	port_forward_take_sockets(forward, fds, port_forward_make_sockets(fds));
	for (size_t i = 0; i < PORT_FORWARD_SOCKETS; i++)
		drop_fd(&fds[i]);
}

static struct listener *find_listener(const struct port_forward *forward,
				      struct published_port ports)
{
	struct listener *listener = forward ? STAILQ_FIRST(&forward->listeners) : NULL;

	while (listener && memcmp(&listener->ports, &ports, sizeof(ports)) != 0)
		listener = STAILQ_NEXT(listener, siblings);
	return listener;
}

bool port_forward_has(const struct port_forward *forward, struct published_port ports)
{
	return find_listener(forward, ports);
}

int port_forward_find(const struct port_forward *forward, int port)
{
	const struct listener *listener = forward ? STAILQ_FIRST(&forward->listeners) : NULL;

	while (listener && listener->ports.port != port)
		listener = STAILQ_NEXT(listener, siblings);
	return listener ? listener->ports.host_port : 0;
}

static void add_listener(struct port_forward *forward, struct published_port ports, int v4, int v6)
{
	struct listener *listener = xmalloc(sizeof(*listener));

	*listener = (struct listener){ .forward = forward, .ports = ports };
	ev_io_init(&listener->ios[0], on_acceptable, v4, EV_READ);
	ev_io_init(&listener->ios[1], on_acceptable, v6, EV_READ);
	listener->ios[0].data = listener->ios[1].data = listener;
	STAILQ_INSERT_TAIL(&forward->listeners, listener, siblings);
	forward->listener_count++;
	set_listening(forward, true);
}

static void remove_listener(struct port_forward *forward, struct listener *listener)
{
	for (size_t i = 0; i < PORT_FORWARD_SOCKETS; i++) {
		if (forward->ready == &listener->ios[i])
			forward->ready = NULL;
		ev_io_stop(forward->loop, &listener->ios[i]);
		/* This frees the port even while a new child still has the descriptor. */
		shutdown(listener->ios[i].fd, SHUT_RDWR);
		drop_fd(&listener->ios[i].fd);
	}
	STAILQ_REMOVE(&forward->listeners, listener, listener, siblings);
	forward->listener_count--;
	free(listener);
}

void port_forward_remove(struct port_forward *forward, struct published_port ports, bool resets)
{
	struct listener *listener = find_listener(forward, ports);

	if (!listener)
		return;
	remove_listener(forward, listener);
	for (struct client *client = LIST_FIRST(&forward->clients), *next; client; client = next) {
		next = LIST_NEXT(client, siblings);
		if (resets && memcmp(&client->ports, &ports, sizeof(ports)) == 0)
			client_free(client);
	}
}

static bool listen_on(int sock, const char *loopback, int port)
{
	struct address address;
	union socket_address name;

	address_parse(loopback, &address);

	socklen_t len = address_to_socket(&address, port, &name);

	return setsockopt(sock, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) == 0 &&
	       bind(sock, &name.any, len) == 0 && listen(sock, SOMAXCONN) == 0;
}

int port_forward_listen(struct port_forward *forward, struct published_port ports, int *fds,
			struct error *err)
{
	if (port_forward_has(forward, ports))
		return 0;
	if (!listen_on(fds[0], loopbacks[0], ports.port))
		return fail(err, errno, "put the host's port %d at port %d inside", ports.host_port,
			    ports.port);
	if (!listen_on(fds[1], loopbacks[1], ports.port))
		drop_fd(&fds[1]);
	add_listener(forward, ports, take_fd(&fds[0]), take_fd(&fds[1]));
	return 0;
}

int port_forward_unused_port(void)
{
	auto_fd int sock = address_bind(loopbacks[0], 0, SOCK_STREAM, false);
	union socket_address name = { 0 };
	socklen_t len = sizeof(name);

	return getsockname(sock, &name.any, &len) < 0 ? 0 : ntohs(name.v4.sin_port);
}

int port_forward_publish(struct port_forward *forward, struct published_port ports,
			 struct error *err)
{
	if (port_forward_has(forward, ports))
		return 0;
	if (forward->listener_count == PORT_FORWARD_PORTS_MAX)
		return fail(err, 0, "a session can publish at most %d ports",
			    PORT_FORWARD_PORTS_MAX);

	/* IPv6 is optional, but another program must not have [::1]: "localhost" would reach it. */
	auto_fd int v4 = address_bind(loopbacks[0], ports.host_port, SOCK_STREAM, true);
	auto_fd int v6 =
		v4 < 0 ? -1 : address_bind(loopbacks[1], ports.host_port, SOCK_STREAM, true);

	if (v4 < 0 || (v6 < 0 && errno == EADDRINUSE)) {
		fail(err, errno, "publish port %d on the host's port %d", ports.port,
		     ports.host_port);
		return fail_hint(err, "choose another port on the host, as in %d:%d",
				 ports.host_port < 50000 ? ports.host_port + 10000 : 8080,
				 ports.port);
	}
	add_listener(forward, ports, take_fd(&v4), take_fd(&v6));
	return 0;
}

cJSON *port_forward_json(const struct port_forward *forward)
{
	cJSON *array = cJSON_CreateArray();
	const struct listener *listener = forward ? STAILQ_FIRST(&forward->listeners) : NULL;

	for (; listener; listener = STAILQ_NEXT(listener, siblings)) {
		cJSON *json = json_push_object(array);

		json_put_int(json, "host_port", listener->ports.host_port);
		json_put_int(json, "port", listener->ports.port);
	}
	return array;
}

struct port_forward *port_forward_new(struct ev_loop *loop, bool (*request_sockets)(void *owner),
				      void *owner)
{
	struct port_forward *forward = xcalloc(1, sizeof(*forward));

	forward->loop = loop;
	STAILQ_INIT(&forward->listeners);
	forward->request_sockets = request_sockets;
	forward->owner = owner;
	ev_timer_init(&forward->retry, on_retry, 0, RETRY_S);
	forward->retry.data = forward;
	return forward;
}

void port_forward_free(struct port_forward *forward)
{
	if (!forward)
		return;
	ev_timer_stop(forward->loop, &forward->retry);
	while (!LIST_EMPTY(&forward->clients))
		client_free(LIST_FIRST(&forward->clients));
	while (!STAILQ_EMPTY(&forward->listeners))
		remove_listener(forward, STAILQ_FIRST(&forward->listeners));
	free(forward);
}
