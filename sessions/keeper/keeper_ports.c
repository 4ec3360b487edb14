/*
 * keeper_ports.c - run a session's published ports and host ports.
 *
 * Ports that are published while it runs are kept in the record, for `start`. A host port that is
 * added meanwhile gives access, so like a rule it lasts only until the session ends. No port inside
 * is both, since a connection could then go round for ever.
 */
#include "sessions/keeper/keeper_ports.h"

#include <sys/eventfd.h>

#include "core/base/text.h"
#include "core/base/timer.h"
#include "core/base/units.h"
#include "core/registry/audit_log.h"
#include "sessions/keeper/budget_hold.h"
#include "sessions/network/host_ports.h"
#include "sessions/network/listening_ports.h"
#include "sessions/network/port_forward.h"

#define CALLBACK_CHECK_S 1.0

/* A port that is published for one sign-in. */
struct callback {
	int port;
	int64_t until_ms;
	bool was_listening;
};

struct keeper_ports {
	struct port_forward *published, *to_host; /* each NULL until it has a port */
	struct strlist host_ports;                /* GUESTPORT:PORT */
	int bound;                                /* the eventfd of INIT_MAKE_SOCKETS, or -1 */
	struct callback *callbacks;
	size_t callback_count;
	ev_timer callback_check;  /* runs only during a sign-in */
	struct request_gate gate; /* of `to_host` */
	ev_timer budget_check;
};

static bool has_host_network(const struct keeper *keeper)
{
	return keeper->policy->net.mode == NET_MODE_HOST;
}

static bool request_sockets(void *owner)
{
	struct keeper *keeper = owner;

	return init_message_send(keeper->sandbox.sock,
				 &(struct init_message){ .type = INIT_MAKE_SOCKETS }) == 0;
}

static int publish(struct keeper *keeper, struct published_port port, struct error *err)
{
	struct keeper_ports *ports = keeper->ports;
	int host_port = host_ports_find(&ports->host_ports, port.port);

	if (host_port)
		return fail(err, 0, "cannot publish port %d: inside, it is the host's port %d",
			    port.port, host_port);
	if (!ports->published)
		ports->published = port_forward_new(keeper->loop, request_sockets, keeper);
	return port_forward_publish(ports->published, port, err);
}

static int publish_text(struct keeper *keeper, const char *text, struct published_port *port,
			struct error *err)
{
	if (net_rule_parse_published_port(text ?: "", port, err) < 0)
		return -1;
	return publish(keeper, *port, err);
}

/* Those of an earlier run. One that is taken now must not keep the session from starting. */
static void publish_again(struct keeper *keeper)
{
	auto_strlist struct strlist before = { 0 }, kept = { 0 };
	struct published_port port;
	struct error err;

	json_strings(keeper->record->extra, RECORD_PUBLISHED, &before);
	strlist_each (text, &before) {
		if (strlist_has(&keeper->policy->net.publish, text))
			continue;
		if (publish_text(keeper, text, &port, &err) == 0) {
			strlist_add(&kept, text);
			continue;
		}
		fail_while(&err, "port %s is no longer published", text);
		record_raise(keeper->record, ATTENTION_NOTICE, err.text);
	}
	if (before.count)
		json_put_strings(keeper->record->extra, RECORD_PUBLISHED, &kept);
}

static cJSON *audit_port(const struct keeper *keeper, const char *event, struct published_port port)
{
	cJSON *data = cJSON_CreateObject();

	json_put_int(data, "host_port", port.host_port);
	json_put_int(data, "port", port.port);
	audit_log_add(keeper->record->name, event, data);
	return data;
}

static struct callback *find_callback(const struct keeper_ports *ports, int port)
{
	for (size_t i = 0; i < ports->callback_count; i++)
		if (ports->callbacks[i].port == port)
			return &ports->callbacks[i];
	return NULL;
}

/* From now on it stays, even if a sign-in had published it. Returns {host_port, port}. */
static cJSON *record_published(struct keeper *keeper, struct published_port port)
{
	auto_strlist struct strlist texts = { 0 };
	auto_free char *text = xasprintf("%d:%d", port.host_port, port.port);
	struct callback *callback = find_callback(keeper->ports, port.port);

	if (callback && port.host_port == port.port)
		*callback = keeper->ports->callbacks[--keeper->ports->callback_count];
	json_strings(keeper->record->extra, RECORD_PUBLISHED, &texts);
	strlist_add_once(&texts, text);
	json_put_strings(record_extra(keeper->record), RECORD_PUBLISHED, &texts);
	keeper_save(keeper);
	return audit_port(keeper, "network_published", port);
}

int keeper_ports_reach(struct keeper *keeper, int port, struct error *err)
{
	const struct keeper_ports *ports = keeper->ports;
	struct published_port chosen = { port, port };
	int known = host_ports_find(&ports->host_ports, port)
			    ?: port_forward_find(ports->published, port);

	if (has_host_network(keeper))
		return port;
	if (known && !find_callback(ports, port))
		return known;
	if (publish(keeper, chosen, err) < 0) {
		chosen.host_port = port_forward_unused_port();
		if (!chosen.host_port || publish(keeper, chosen, err) < 0)
			return -1;
	}
	cJSON_Delete(record_published(keeper, chosen));
	return chosen.host_port;
}

bool keeper_ports_is_served(const struct keeper *keeper, int port)
{
	int host_port = host_ports_find(&keeper->ports->host_ports, port);

	return listening_ports_has(host_port ? getpid() : keeper->sandbox.pid, host_port ?: port);
}

static void on_callback_check(struct ev_loop *loop, ev_timer *timer, int revents)
{
	struct keeper *keeper = timer->data;
	struct keeper_ports *ports = keeper->ports;

	for (size_t i = ports->callback_count; i--;) {
		struct callback *callback = &ports->callbacks[i];
		struct published_port port = { callback->port, callback->port };
		bool listens = listening_ports_has(keeper->sandbox.pid, port.port);

		callback->was_listening |= listens;
		if (listens == callback->was_listening && units_monotonic_ms() < callback->until_ms)
			continue;
		*callback = ports->callbacks[--ports->callback_count];
		port_forward_remove(ports->published, port, false);
		cJSON_Delete(audit_port(keeper, "network_withdrawn", port));
	}
	if (!ports->callback_count)
		ev_timer_stop(loop, timer);
}

int keeper_ports_publish_callback(struct keeper *keeper, int port, struct error *err)
{
	struct keeper_ports *ports = keeper->ports;
	struct published_port same = { port, port };
	struct callback *callback = find_callback(ports, port);

	if (has_host_network(keeper) || (!callback && port_forward_has(ports->published, same)))
		return 0;
	if (publish(keeper, same, err) < 0)
		return fail_hint(err,
				 "the sign-in returns to port %d: end what uses it, or sign in "
				 "with a device code",
				 port);
	if (!callback) {
		callback = array_push(ports->callbacks, ports->callback_count);
		cJSON_Delete(audit_port(keeper, "network_published", same));
	}
	*callback = (struct callback){ port, units_monotonic_ms() + PORT_FORWARD_SIGN_IN_MS,
				       listening_ports_has(keeper->sandbox.pid, port) };
	ev_timer_again(keeper->loop, &ports->callback_check);
	return 0;
}

static void record_host_ports(struct keeper *keeper)
{
	if (keeper->ports->host_ports.count)
		json_put_strings(record_extra(keeper->record), RECORD_HOST_PORTS,
				 &keeper->ports->host_ports);
	else
		cJSON_DeleteItemFromObjectCaseSensitive(keeper->record->extra, RECORD_HOST_PORTS);
}

static void on_budget_check(struct ev_loop *loop, ev_timer *timer, int revents)
{
	struct keeper *keeper = timer->data;

	budget_hold_check(keeper, BUDGET_GATE_HOST_PORTS,
			  request_gate_ticket(&keeper->ports->gate));
}

static void on_ticket(void *owner)
{
	struct keeper *keeper = owner;

	timer_ensure(keeper->loop, &keeper->ports->budget_check, 0);
}

void keeper_ports_set_providers(struct keeper *keeper, const struct strlist *servers)
{
	struct keeper_ports *ports = keeper->ports;

	if (!ports)
		return;
	strlist_done(&ports->gate.hosts);
	strlist_extend(&ports->gate.hosts, servers);
	if (ports->to_host)
		port_forward_set_gate(ports->to_host, &ports->gate);
}

void keeper_ports_decide(struct keeper *keeper, int64_t ticket, bool holds)
{
	if (keeper->ports)
		request_gate_decide(&keeper->ports->gate, ticket, holds);
}

int keeper_ports_prepare(struct keeper *keeper, struct error *err)
{
	struct keeper_ports *ports = keeper->ports = xcalloc(1, sizeof(*ports));
	struct published_port port;

	ports->bound = -1;
	ev_timer_init(&ports->callback_check, on_callback_check, 0, CALLBACK_CHECK_S);
	ev_init(&ports->budget_check, on_budget_check);
	ports->callback_check.data = ports->budget_check.data = keeper;
	ports->gate = (struct request_gate){ keeper->loop, on_ticket, .owner = keeper };
	if (host_ports_collect(&keeper->request->host_ports, has_host_network(keeper),
			       &ports->host_ports, err) < 0)
		return -1;
	record_host_ports(keeper);
	strlist_each (text, &keeper->policy->net.publish)
		if (publish_text(keeper, text, &port, err) < 0)
			return -1;
	publish_again(keeper);
	return 0;
}

/* The keeper binds init's sockets, because init may no longer bind a port below 1024. */
static int request_listener(struct keeper *keeper, int port, struct error *err)
{
	struct keeper_ports *ports = keeper->ports;

	if (ports->bound < 0)
		ports->bound = eventfd(0, EFD_CLOEXEC);

	struct init_message message = { INIT_MAKE_SOCKETS, .value = port, .fd_count = 1,
					.fds = { ports->bound } };

	/* An init that has failed says why itself. */
	if (ports->bound < 0 || (init_message_send(keeper->sandbox.sock, &message) < 0 &&
				 errno != EPIPE && errno != ECONNRESET))
		return fail(err, errno, "open port %d in the sandbox", port);
	return 0;
}

int keeper_ports_open(struct keeper *keeper, struct error *err)
{
	struct published_port port;

	strlist_each (text, &keeper->ports->host_ports)
		if (host_ports_parse(text, &port, err) < 0 ||
		    request_listener(keeper, port.port, err) < 0)
			return -1;
	return 0;
}

static void drop_host_port(struct keeper *keeper, struct published_port port)
{
	struct strlist *list = &keeper->ports->host_ports;
	auto_free char *text = xasprintf("%d:%d", port.port, port.host_port);

	for (size_t i = list->count; i--;)
		if (text_equal(list->items[i], text))
			strlist_remove(list, i);
	port_forward_remove(keeper->ports->to_host, port, true);
	record_host_ports(keeper);
}

static void take_listener(struct keeper *keeper, struct init_message *message)
{
	struct keeper_ports *ports = keeper->ports;
	struct published_port port = { host_ports_find(&ports->host_ports, message->value),
				       message->value };
	struct error err;

	if (!ports->to_host) {
		ports->to_host = port_forward_new(keeper->loop, NULL, NULL);
		port_forward_set_gate(ports->to_host, &ports->gate);
	}
	if (port.host_port && port_forward_listen(ports->to_host, port, message->fds, &err) < 0) {
		drop_host_port(keeper, port);
		strlist_add_once(&keeper->notes, err.text);
		keeper_raise(keeper, ATTENTION_NOTICE, err.text);
	}
	eventfd_write(ports->bound, 1);
}

void keeper_ports_take_sockets(struct keeper *keeper, struct init_message *message)
{
	if (message->value)
		take_listener(keeper, message);
	else if (keeper->ports->published)
		port_forward_take_sockets(keeper->ports->published, message->fds,
					  message->fd_count);
}

void keeper_ports_end(struct keeper *keeper)
{
	struct keeper_ports *ports = keeper->ports;

	if (!ports)
		return;
	ev_timer_stop(keeper->loop, &ports->callback_check);
	port_forward_free(ports->published);
	port_forward_free(ports->to_host);
	ev_timer_stop(keeper->loop, &ports->budget_check);
	request_gate_done(&ports->gate);
	strlist_done(&ports->host_ports);
	record_host_ports(keeper);
	drop_fd(&ports->bound);
	free(ports->callbacks);
	free(take_ptr(&keeper->ports));
}

void keeper_ports_describe(const struct keeper *keeper, cJSON *reply)
{
	json_put(reply, "ports", listening_ports_of(keeper->record));
	json_put(reply, "published", port_forward_json(keeper->ports->published));
	json_put_strings(reply, "host_ports", &keeper->ports->host_ports);
	json_put(reply, "idle_host_ports", listening_ports_idle(&keeper->ports->host_ports));
}

static int check_own_network(const struct keeper *keeper, struct error *err)
{
	if (!has_host_network(keeper))
		return 0;
	return fail(err, 0, "session %s runs with --network host, so its ports are the host's",
		    keeper->record->name);
}

int keeper_ports_serve_publish(struct peer *peer, const cJSON *request, struct error *err)
{
	struct published_port port;

	if (check_own_network(peer->keeper, err) < 0 ||
	    publish_text(peer->keeper, json_text(request, "ports"), &port, err) < 0)
		return -1;

	auto_json cJSON *reply = record_published(peer->keeper, port);

	peer_reply(peer, reply);
	return 0;
}

static int add_host_port(struct keeper *keeper, const char *text, struct published_port port,
			 struct error *err)
{
	struct keeper_ports *ports = keeper->ports;

	if (host_ports_find(&ports->host_ports, port.port))
		return host_ports_add(&ports->host_ports, text, err);
	if (port_forward_find(ports->published, port.port) ||
	    (keeper->stage != STAGE_STARTING &&
	     listening_ports_has(keeper->sandbox.pid, port.port))) {
		fail(err, 0, "session %s uses port %d itself", keeper->record->name, port.port);
		return fail_hint(err, "choose another port inside, as GUESTPORT:%d",
				 port.host_port);
	}
	if (host_ports_add(&ports->host_ports, text, err) < 0)
		return -1;
	if (request_listener(keeper, port.port, err) == 0)
		return 0;
	drop_host_port(keeper, port);
	return -1;
}

int keeper_ports_serve_host_port(struct peer *peer, const cJSON *request, struct error *err)
{
	struct keeper *keeper = peer->keeper;
	const char *text = json_text(request, "ports") ?: "";
	bool removes = json_bool(request, "remove");
	struct published_port port;

	if (check_own_network(keeper, err) < 0 || host_ports_parse(text, &port, err) < 0)
		return -1;
	if (removes && host_ports_find(&keeper->ports->host_ports, port.port) != port.host_port) {
		fail(err, 0, "session %s has no host port %s", keeper->record->name, text);
		return fail_hint(err, "see 'agenttop net list %s'", keeper->record->name);
	}
	if (removes)
		drop_host_port(keeper, port);
	else if (add_host_port(keeper, text, port, err) < 0)
		return -1;
	record_host_ports(keeper);
	keeper_save(keeper);
	cJSON_Delete(audit_port(keeper, removes ? "host_port_removed" : "host_port_added", port));
	peer_reply(peer, NULL);
	return 0;
}
