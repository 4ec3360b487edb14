/*
 * portal.c - listen on the host's loopback, and connect each visitor to the session's.
 *
 * Init is asked for one visitor's sockets at a time, so a crowd cannot fill its queue of orders;
 * meanwhile the others wait unaccepted. Bytes pass through unread.
 */
#include "sessions/gateway/portal.h"

#include <stdio.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/socket.h>

#include "core/base/fd.h"
#include "core/base/process.h"
#include "sessions/gateway/conduit.h"
#include "sessions/gateway/trap.h"

#define RETRY_S 0.05
#define STATE_LISTEN "0A"

static const char *const loopbacks[PORTAL_SOCKETS] = { "127.0.0.1", "::1" };

struct door {
	struct publication ports;
	ev_io listeners[PORTAL_SOCKETS];
};

struct visit {
	LIST_ENTRY(visit) siblings;
	struct portal *portal;
	int client, port;
	int sockets[PORTAL_SOCKETS];
	size_t tried;
	ev_io connecting;
	struct conduit *conduit;
};

struct portal {
	struct ev_loop *loop;
	struct door doors[PORTAL_PORTS_MAX];
	size_t door_count;
	struct door *knocked; /* the one that sockets have been asked for */
	ev_io *listener;
	ev_timer retry;
	LIST_HEAD(, visit) visits;
	size_t visit_count;
	bool (*ask)(void *owner);
	void *owner;
};

static void set_listening(struct portal *portal, bool wanted)
{
	for (size_t i = 0; i < portal->door_count; i++)
		for (size_t k = 0; k < PORTAL_SOCKETS; k++)
			if (portal->doors[i].listeners[k].fd >= 0)
				(wanted ? ev_io_start : ev_io_stop)(portal->loop,
								    &portal->doors[i].listeners[k]);
}

static void visit_free(void *owner)
{
	struct visit *visit = owner;

	ev_io_stop(visit->portal->loop, &visit->connecting);
	conduit_free(visit->conduit);
	conduit_reset(&visit->client);
	for (size_t i = 0; i < PORTAL_SOCKETS; i++)
		drop_fd(&visit->sockets[i]);
	LIST_REMOVE(visit, siblings);
	visit->portal->visit_count--;
	free(visit);
}

static socklen_t name_loopback(size_t index, int port, union socket_address *name)
{
	struct address address;

	address_parse(loopbacks[index], &address);
	return address_to_socket(&address, port, name);
}

/* A server that binds "localhost" may have chosen either address. */
static void connect_next(struct visit *visit)
{
	while (visit->tried < PORTAL_SOCKETS) {
		union socket_address name;
		socklen_t len = name_loopback(visit->tried, visit->port, &name);
		int sock = visit->sockets[visit->tried++];

		if (sock >= 0 && (connect(sock, &name.any, len) == 0 || errno == EINPROGRESS)) {
			ev_io_set(&visit->connecting, sock, EV_WRITE);
			ev_io_start(visit->portal->loop, &visit->connecting);
			return;
		}
	}
	visit_free(visit);
}

static void on_connected(struct ev_loop *loop, ev_io *io, int revents)
{
	static const struct conduit_events events = { NULL, visit_free };
	struct visit *visit = io->data;
	int failure = 0;
	socklen_t len = sizeof(failure);

	ev_io_stop(loop, io);
	if (getsockopt(io->fd, SOL_SOCKET, SO_ERROR, &failure, &len) < 0 || failure) {
		connect_next(visit);
		return;
	}
	visit->conduit =
		conduit_new(loop, take_fd(&visit->client),
			    take_fd(&visit->sockets[visit->tried - 1]), NULL, &events, visit);
	for (size_t i = 0; i < PORTAL_SOCKETS; i++)
		drop_fd(&visit->sockets[i]);
}

static void start_visit(struct portal *portal, int client, int port, int *fds, size_t count)
{
	struct visit *visit = xmalloc(sizeof(*visit));

	*visit = (struct visit){ .portal = portal, .client = client, .port = port };
	LIST_INSERT_HEAD(&portal->visits, visit, siblings);
	portal->visit_count++;
	for (size_t i = 0; i < PORTAL_SOCKETS; i++)
		visit->sockets[i] = i < count ? take_fd(&fds[i]) : -1;
	ev_init(&visit->connecting, on_connected);
	visit->connecting.data = visit;
	connect_next(visit);
}

size_t portal_make_sockets(int fds[PORTAL_SOCKETS])
{
	fds[0] = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (fds[0] < 0)
		return 0;
	fds[1] = socket(AF_INET6, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	return fds[1] < 0 ? 1 : 2;
}

void portal_take_sockets(struct portal *portal, int *fds, size_t count)
{
	const struct door *door = take_ptr(&portal->knocked);

	if (!door)
		return;

	int client = accept4(portal->listener->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);

	if (client < 0) {
		ev_timer_again(portal->loop, &portal->retry);
		return;
	}
	start_visit(portal, client, door->ports.port, fds, count);
	set_listening(portal, true);
}

static void on_retry(struct ev_loop *loop, ev_timer *timer, int revents)
{
	ev_timer_stop(loop, timer);
	set_listening(timer->data, true);
}

static void on_knock(struct ev_loop *loop, ev_io *io, int revents)
{
	struct portal *portal = io->data;

	set_listening(portal, false);
	if (portal->knocked)
		return;
	if (portal->visit_count >= PORTAL_VISITS_MAX || !portal->ask(portal->owner)) {
		ev_timer_again(loop, &portal->retry);
		return;
	}
	if (!portal->listener)
		/* Six descriptors a visit. Not sooner, or the session would inherit the limit. */
		process_raise_file_limit();
	portal->listener = io;
	portal->knocked =
		portal->doors + ((char *)io - (char *)portal->doors) / sizeof(struct door);
}

static int listen_on(size_t index, int port)
{
	union socket_address name;
	socklen_t len = name_loopback(index, port, &name);
	auto_fd int sock =
		socket(name.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	if (sock < 0 || setsockopt(sock, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) < 0 ||
	    bind(sock, &name.any, len) < 0 || listen(sock, SOMAXCONN) < 0)
		return -1;
	return take_fd(&sock);
}

static int refuse(struct publication wanted, int code, struct error *err)
{
	fail(err, code, "publish port %d on the host's port %d", wanted.port, wanted.host_port);
	return fail_hint(err, "choose another port on the host, as in %d:%d",
			 wanted.host_port < 50000 ? wanted.host_port + 10000 : 8080, wanted.port);
}

/* IPv6 may be absent; but if another program has [::1], "localhost" would lead there. */
static int open_door(struct portal *portal, struct publication wanted, struct error *err)
{
	auto_fd int v4 = listen_on(0, wanted.host_port);
	auto_fd int v6 = v4 < 0 ? -1 : listen_on(1, wanted.host_port);

	if (v4 < 0 || (v6 < 0 && errno == EADDRINUSE))
		return refuse(wanted, errno, err);

	struct door *door = &portal->doors[portal->door_count++];

	door->ports = wanted;
	ev_io_init(&door->listeners[0], on_knock, take_fd(&v4), EV_READ);
	ev_io_init(&door->listeners[1], on_knock, take_fd(&v6), EV_READ);
	door->listeners[0].data = door->listeners[1].data = portal;
	set_listening(portal, true);
	return 0;
}

int portal_publish(struct portal *portal, struct publication wanted, struct error *err)
{
	for (size_t i = 0; i < portal->door_count; i++)
		if (memcmp(&portal->doors[i].ports, &wanted, sizeof(wanted)) == 0)
			return 0;
	if (portal->door_count == PORTAL_PORTS_MAX)
		return fail(err, 0, "a session can publish at most %d ports", PORTAL_PORTS_MAX);
	return open_door(portal, wanted, err);
}

cJSON *portal_json(const struct portal *portal)
{
	cJSON *array = cJSON_CreateArray();

	for (size_t i = 0; portal && i < portal->door_count; i++) {
		cJSON *json = json_push_object(array);

		json_put_int(json, "host_port", portal->doors[i].ports.host_port);
		json_put_int(json, "port", portal->doors[i].ports.port);
	}
	return array;
}

struct portal *portal_new(struct ev_loop *loop, bool (*ask)(void *owner), void *owner)
{
	struct portal *portal = xcalloc(1, sizeof(*portal));

	portal->loop = loop;
	portal->ask = ask;
	portal->owner = owner;
	ev_timer_init(&portal->retry, on_retry, 0, RETRY_S);
	portal->retry.data = portal;
	return portal;
}

void portal_free(struct portal *portal)
{
	if (!portal)
		return;
	set_listening(portal, false);
	ev_timer_stop(portal->loop, &portal->retry);
	for (struct visit *visit = LIST_FIRST(&portal->visits), *next; visit; visit = next) {
		next = LIST_NEXT(visit, siblings);
		visit_free(visit);
	}
	for (size_t i = 0; i < portal->door_count; i++)
		for (size_t k = 0; k < PORTAL_SOCKETS; k++)
			drop_fd(&portal->doors[i].listeners[k].fd);
	free(portal);
}

/* The kernel lists listeners first, so the walk ends before its long table of connections. */
static void mark_listeners(pid_t pid, const char *table, uint8_t *marks)
{
	auto_free char *path = xasprintf("/proc/%d/net/%s", pid, table);
	FILE *file = fopen(path, "re");
	char line[512], port[5], state[3];

	while (file && fgets(line, sizeof(line), file)) {
		if (sscanf(line, " %*[0-9]: %*[0-9A-F]:%4s %*s %2s", port, state) != 2)
			continue;
		if (strcmp(state, STATE_LISTEN) != 0)
			break;
		setbit(marks, strtoul(port, NULL, 16));
	}
	if (file)
		fclose(file);
}

cJSON *portal_listening(pid_t pid)
{
	uint8_t marks[(UINT16_MAX + 1) / 8] = { 0 };
	cJSON *array = cJSON_CreateArray();

	mark_listeners(pid, "tcp", marks);
	mark_listeners(pid, "tcp6", marks);
	for (int port = 1; port <= UINT16_MAX; port++)
		if (isset(marks, port) && port != TRAP_PORT)
			cJSON_AddItemToArray(array, cJSON_CreateNumber(port));
	return array;
}
