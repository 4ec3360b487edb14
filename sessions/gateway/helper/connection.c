/*
 * connection.c - take one TCP connection from the session through the gateway's checks.
 *
 * The steps: ask the keeper, check the TLS server name, resolve, check the addresses, dial, relay.
 * In this order, no name is resolved before the keeper has granted it, and only addresses that
 * passed the check are dialled. A refused client gets an HTTP 403, a TLS alert or a TCP reset,
 * according to its first bytes. A request that was held repeats the steps from resolving on.
 */
#include "sessions/gateway/helper/connection.h"

#include <netdb.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

#include "core/base/fd.h"
#include "core/base/text.h"
#include "core/base/timer.h"
#include "sessions/gateway/helper/dial.h"
#include "sessions/gateway/helper/tls/tls_sni.h"
#include "sessions/network/push_check.h"
#include "sessions/network/tcp_relay.h"

#define METHOD_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define NOT_HTTP "this host has rules for its requests, so it takes only HTTP and HTTPS"
#define HELLO_TIMEOUT_S 60.0
#define HELLO_READ_SIZE 4096
/* On ports other than 80 and 443, a refused client may be waiting for the server to send first. */
#define FIRST_BYTES_S 0.2
#define HTTPS_FIRST_BYTES_S 0.9
/* For the first bytes on another port that must carry HTTP. */
#define PROTOCOL_TIMEOUT_S 5.0
#define LINGER_S 1.0
#define TLS_HANDSHAKE 22

enum stage {
	STAGE_ASKING,
	STAGE_HELLO,
	STAGE_PROTOCOL,
	STAGE_RESOLVING,
	STAGE_FINDING_PROXY,
	STAGE_DIALLING,
	STAGE_OPEN,
	STAGE_REFUSING,
};

struct connection {
	LIST_ENTRY(connection) siblings;
	struct gateway *gateway;
	enum stage stage;
	struct grant grant; /* only `asked` is set before admission */
	int client;         /* -1 after ownership is passed on */
	bool has_tls;       /* if it is intercepted */
	ev_io reader;
	ev_timer deadline;
	struct buffer hello;
	char *refusal;            /* the body of a 403 */
	struct address_text peer; /* of the server, once it is dialled directly */
	struct dial *dial;
	struct tcp_relay *relay;
	struct intercept_conn *intercepted;
	struct gate_entry gate;
};

/* The connection is freed if it is still reading after `timeout_s`. */
static void start_reading(struct connection *c, void (*on_readable)(struct ev_loop *, ev_io *, int),
			  ev_tstamp timeout_s)
{
	ev_set_cb(&c->reader, on_readable);
	ev_io_start(c->gateway->loop, &c->reader);
	timer_restart(c->gateway->loop, &c->deadline, timeout_s);
}

static void stop_reading(struct connection *c)
{
	ev_io_stop(c->gateway->loop, &c->reader);
	ev_timer_stop(c->gateway->loop, &c->deadline);
}

static void connection_free(void *owner)
{
	struct connection *c = owner;

	stop_reading(c);
	request_gate_leave(&c->gateway->gate, &c->gate);
	dial_free(c->dial);
	tcp_relay_free(c->relay);
	if (c->intercepted)
		intercept_conn_free(c->intercepted);
	tcp_reset(&c->client);
	buffer_done(&c->hello);
	free(c->refusal);
	LIST_REMOVE(c, siblings);
	c->gateway->open_count--;
	free(c);
}

/* Sends the keeper a message about the connection's host and port. `reason` may be NULL. */
static void report(struct connection *c, enum gateway_message type, const char *reason,
		   bool internal)
{
	auto_json cJSON *json = cJSON_CreateObject();

	json_put_text(json, "host", c->grant.asked.pattern);
	json_put_int(json, "port", c->grant.asked.port);
	if (reason) {
		json_put_text(json, "reason", reason);
		json_put_bool(json, "internal", internal);
	}
	channel_send_json(c->gateway->keeper, type, json);
}

static void on_bytes(void *owner, size_t in, size_t out)
{
	struct connection *c = owner;

	if (c->stage != STAGE_OPEN)
		return;
	if (in)
		request_gate_note_response(&c->gate);
	c->grant.traffic->bytes_in += in;
	c->grant.traffic->bytes_out += out;
}

static void on_intercept_closed(void *owner, const char *refusal)
{
	struct connection *c = owner;

	c->intercepted = NULL;
	if (refusal && c->stage == STAGE_OPEN)
		report(c, GATEWAY_BLOCKED, refusal, false);
	connection_free(c);
}

static void resolve(void *owner);

static const struct intercept_events intercept_callbacks = { on_bytes, on_intercept_closed,
							     resolve };

/* Closing with bytes unread would send a reset, which could overtake the alert. */
static void on_drain(struct ev_loop *loop, ev_io *io, int revents)
{
	char ignored[4096];
	ssize_t n = recv(io->fd, ignored, sizeof(ignored), 0);

	if (n == 0 || (n < 0 && errno != EAGAIN))
		connection_free(io->data);
}

static void send_alert(struct connection *c)
{
	static const uint8_t access_denied[] = { 21, 3, 3, 0, 2, 2, 49 };

	buffer_done(&c->hello);
	send(c->client, access_denied, sizeof(access_denied), MSG_NOSIGNAL);
	shutdown(c->client, SHUT_WR);
	start_reading(c, on_drain, LINGER_S);
}

static void send_forbidden(struct connection *c)
{
	stop_reading(c);
	c->intercepted = intercept_refuse(c->gateway->intercept, take_fd(&c->client), c->refusal,
					  &intercept_callbacks, c);
}

static void on_first_bytes(struct ev_loop *loop, ev_io *io, int revents)
{
	char start[16] = "";

	if (recv(io->fd, start, sizeof(start) - 1, MSG_PEEK) < 0 && errno == EAGAIN)
		return;

	size_t method_len = strspn(start, METHOD_LETTERS);

	if (start[0] == TLS_HANDSHAKE)
		send_alert(io->data);
	else if (method_len && skip_prefix(start + method_len, " /"))
		send_forbidden(io->data);
	else
		connection_free(io->data);
}

static void refuse(struct connection *c, const char *text)
{
	int port = c->grant.asked.port;

	c->stage = STAGE_REFUSING;
	c->refusal = xstrdup(text);
	if (c->hello.len)
		send_alert(c);
	else if (port == HTTP_PORT)
		send_forbidden(c);
	else
		start_reading(c, on_first_bytes,
			      port == HTTPS_PORT ? HTTPS_FIRST_BYTES_S : FIRST_BYTES_S);
}

/* For a request that was released, and then could not be sent. */
static void fail_release(struct connection *c, const char *reason)
{
	c->stage = STAGE_OPEN;
	intercept_set_upstream(c->intercepted, -1, reason);
	dial_free(take_ptr(&c->dial));
}

/* Blocks a connection that the keeper granted. `internal`: --allow-internal would allow it. */
static void block(struct connection *c, const char *reason, bool internal)
{
	auto_free char *text = net_rule_refusal_text(&c->grant.asked, reason, c->gateway->session,
						     internal ? REMEDY_INTERNAL : REMEDY_NONE);

	if (c->intercepted) {
		fail_release(c, reason);
		return;
	}
	report(c, GATEWAY_BLOCKED, reason, internal);
	refuse(c, text);
}

static void fail_connection(struct connection *c, const char *reason)
{
	report(c, GATEWAY_FAILED, reason, false);
	if (c->intercepted)
		fail_release(c, reason);
	else
		connection_free(c);
}

static bool has_request_rules(const struct connection *c, const struct net_rule *endpoint)
{
	return request_rules_cover(&c->gateway->requests, endpoint->pattern, endpoint->port);
}

static bool is_intercepted(const struct connection *c)
{
	const struct net_rule *asked = &c->grant.asked;

	return has_request_rules(c, asked) ||
	       (!c->grant.is_map && !c->grant.unchecked &&
		intercept_applies(c->gateway->intercept, asked->pattern, asked->port));
}

static bool is_proxied(const struct connection *c)
{
	return !c->grant.is_map &&
	       upstream_proxy_applies(&c->gateway->proxy, c->grant.asked.pattern,
				      c->grant.asked.port);
}

static void record_peer(struct connection *c, int server)
{
	union socket_address name = { 0 };
	socklen_t len = sizeof(name);
	struct address address;

	if (getpeername(server, &name.any, &len) == 0 &&
	    address_from_socket(&name.any, &address) >= 0)
		c->peer = address_format(&address);
}

static ssize_t measure_request(void *owner, int client)
{
	struct connection *c = owner;

	return request_gate_measure(&c->gateway->gate, &c->gate, client);
}

static bool admits_request(void *owner, int client)
{
	struct connection *c = owner;

	return request_gate_admits(&c->gateway->gate, &c->gate, client);
}

/* Also resumes a connection that was waiting. */
static void update_gate(void *owner)
{
	struct connection *c = owner;
	const struct net_rule *asked = &c->grant.asked;
	bool is_provider = net_rule_find(&c->gateway->gate.hosts, asked->pattern, asked->port);

	if (c->relay)
		tcp_relay_set_gate(c->relay, is_provider ? measure_request : NULL);
	else if (c->intercepted)
		intercept_set_gate(c->intercepted, is_provider ? admits_request : NULL);
}

static void on_dialled(void *owner, int server, const char *failure)
{
	static const struct tcp_relay_events relay_callbacks = { on_bytes, connection_free };
	struct connection *c = owner;
	const struct net_rule *asked = &c->grant.asked;
	struct intercept_target target = { asked->pattern, asked->port, c->has_tls,
					   c->grant.is_map };

	if (server < 0) {
		fail_connection(c, failure);
		return;
	}
	dial_free(take_ptr(&c->dial));
	c->stage = STAGE_OPEN;
	if (!c->grant.is_map && !is_proxied(c))
		record_peer(c, server);
	if (c->intercepted)
		intercept_set_upstream(c->intercepted, server, NULL);
	else if (is_intercepted(c))
		c->intercepted = intercept_open(c->gateway->intercept, take_fd(&c->client), server,
						&target, &intercept_callbacks, c);
	else
		c->relay = tcp_relay_new(c->gateway->loop, take_fd(&c->client), server, &c->hello,
					 &relay_callbacks, c);
	update_gate(c);
}

static void dial(struct connection *c, const struct resolver_result *result, int port,
		 const char *tunnel)
{
	if (result->failure) {
		auto_free char *reason =
			xasprintf("resolve %s: %s", result->host, gai_strerror(result->failure));

		fail_connection(c, reason);
		return;
	}
	c->stage = STAGE_DIALLING;
	c->dial = dial_new(c->gateway->loop, result, port, tunnel, on_dialled, c);
}

static void dial_proxy(struct connection *c, const struct resolver_result *result)
{
	const struct upstream_proxy *proxy = &c->gateway->proxy;
	auto_free char *tunnel =
		upstream_proxy_request(proxy, c->grant.asked.pattern, c->grant.asked.port);

	dial(c, result, proxy->at.port, tunnel);
}

static void find_proxy(struct connection *c)
{
	const struct upstream_proxy *proxy = &c->gateway->proxy;

	if (proxy->error) {
		fail_connection(c, proxy->error);
		return;
	}
	c->stage = STAGE_FINDING_PROXY;

	const struct resolver_result *result =
		resolver_lookup(c->gateway->resolver, proxy->at.pattern, false);

	if (result)
		dial_proxy(c, result);
}

static bool is_denied(const struct connection *c, const char *host)
{
	return net_rule_find(&c->gateway->deny, host, c->grant.asked.port);
}

static bool may_dial(const struct connection *c, const struct address *address, bool is_local)
{
	const struct strlist *internal = &c->gateway->internal;
	const struct net_rule *asked = &c->grant.asked;
	struct address_text formatted = address_format(address);
	bool is_permitted =
		!address_is_private(address) || (c->grant.is_mirror && address_is_site(address));

	return !is_denied(c, formatted.text) &&
	       ((is_permitted && !is_local) ||
		net_rule_find(internal, asked->pattern, asked->port) ||
		net_rule_find(internal, formatted.text, asked->port));
}

static void block_address(struct connection *c, const struct address *address)
{
	struct address_text formatted = address_format(address);
	bool denied = is_denied(c, formatted.text);
	auto_free char *reason = xasprintf("%s is %s", formatted.text,
					   denied ? "denied by a rule" : "an internal address");

	block(c, reason, !denied);
}

/* A proxy picks the address itself, so with a proxy every address must pass. */
static void check_addresses(struct connection *c, const struct resolver_result *result)
{
	struct resolver_result passed = *result;
	const struct address *blocked = NULL;

	passed.count = 0;
	for (size_t i = 0; i < result->count; i++) {
		if (c->grant.is_map || may_dial(c, &result->addresses[i], result->is_local[i]))
			passed.addresses[passed.count++] = result->addresses[i];
		else
			blocked = &result->addresses[i];
	}
	if (blocked && (!passed.count || is_proxied(c)))
		block_address(c, blocked);
	else if (is_proxied(c))
		find_proxy(c);
	else
		dial(c, &passed, c->grant.target.port, NULL);
}

static void resolve(void *owner)
{
	struct connection *c = owner;
	const struct resolver_result *result =
		resolver_lookup(c->gateway->resolver, c->grant.target.pattern, is_proxied(c));

	c->stage = STAGE_RESOLVING;
	if (result)
		check_addresses(c, result);
}

/* A client that connects to an address sends no server name. */
static void check_server_name(struct connection *c, const char *name)
{
	if (*name ? text_equal(name, c->grant.asked.pattern)
		  : net_rule_is_literal(&c->grant.asked)) {
		stop_reading(c);
		resolve(c);
		return;
	}

	auto_free char *reason = xasprintf("the TLS server name is %s", *name ? name : "missing");

	block(c, reason, false);
}

static void on_hello(struct ev_loop *loop, ev_io *io, int revents)
{
	struct connection *c = io->data;
	ssize_t n = recv(io->fd, buffer_reserve(&c->hello, HELLO_READ_SIZE), HELLO_READ_SIZE, 0);
	char name[HOST_SIZE];

	if (n <= 0) {
		if (n == 0 || errno != EAGAIN)
			connection_free(c);
		return;
	}
	buffer_commit(&c->hello, n);

	enum tls_sni_result result = tls_sni_parse((uint8_t *)c->hello.data, c->hello.len, name);

	if (result == SNI_COMPLETE)
		check_server_name(c, name);
	else if (result == SNI_MALFORMED)
		block(c, "port 443 carries only TLS", false);
}

static void on_protocol(struct ev_loop *loop, ev_io *io, int revents)
{
	struct connection *c = io->data;
	char start[16] = "";
	ssize_t n = recv(io->fd, start, sizeof(start) - 1, MSG_PEEK);
	ssize_t method_len = (ssize_t)strspn(start, METHOD_LETTERS);

	if (n <= 0) {
		if (n == 0 || errno != EAGAIN)
			connection_free(c);
		return;
	}
	stop_reading(c);
	c->has_tls = start[0] == TLS_HANDSHAKE;
	if (c->has_tls || method_len == n || (method_len && start[method_len] == ' '))
		resolve(c);
	else
		block(c, NOT_HTTP, false);
}

static void on_deadline(struct ev_loop *loop, ev_timer *timer, int revents)
{
	struct connection *c = timer->data;

	if (c->stage == STAGE_PROTOCOL)
		block(c, NOT_HTTP, false);
	else
		connection_free(c);
}

/* Why it could carry requests past the rules for them, or NULL. */
static const char *find_bypass(const struct connection *c)
{
	const struct request_rules *rules = &c->gateway->requests;
	const struct net_rule *asked = &c->grant.asked, *target = &c->grant.target;

	if (push_check_refuses(rules, asked->pattern, asked->port) ||
	    push_check_refuses(rules, target->pattern, target->port))
		return PUSH_CHECK_SSH_REASON;
	if (c->grant.is_map) {
		bool is_checked = has_request_rules(c, asked) &&
				  (text_equal(asked->pattern, target->pattern) ||
				   net_rule_is_literal(target));

		return has_request_rules(c, target) && !is_checked
			       ? "it is mapped to a host that has rules for its requests"
			       : NULL;
	}
	if (request_rules_exist(rules) && net_rule_is_literal(asked) &&
	    !net_rule_find(&c->gateway->internal, asked->pattern, asked->port))
		return "it may be the address of a host that has rules for its requests; use a "
		       "name, or allow exactly this address";
	return NULL;
}

static void admit(struct connection *c, const struct grant *grant)
{
	const struct net_rule *asked = &grant->asked;

	c->grant = *grant;
	c->grant.unchecked &=
		!intercept_applies(c->gateway->intercept, asked->pattern, HTTPS_PORT) &&
		!request_rules_exist(&c->gateway->requests);
	c->has_tls = asked->port != HTTP_PORT;

	const char *bypass = find_bypass(c);

	if (bypass) {
		block(c, bypass, false);
		return;
	}
	if (asked->port != HTTP_PORT && asked->port != HTTPS_PORT && has_request_rules(c, asked)) {
		c->stage = STAGE_PROTOCOL;
		start_reading(c, on_protocol, PROTOCOL_TIMEOUT_S);
		return;
	}
	if (asked->port != HTTPS_PORT || grant->is_map || c->grant.unchecked || is_intercepted(c)) {
		resolve(c);
		return;
	}
	c->stage = STAGE_HELLO;
	start_reading(c, on_hello, HELLO_TIMEOUT_S);
}

static struct grant *grant_slot(struct gateway *gateway, const struct net_rule *asked)
{
	return &gateway->grants[(net_rule_hash_host(asked->pattern) + asked->port) %
				GATEWAY_GRANT_SLOTS];
}

void connection_open(struct gateway *gateway, int sock, const struct address *address, int port)
{
	struct connection *c = xmalloc(sizeof(*c));
	const char *name = dns_names_host(&gateway->memory->names, gateway->dns_range, address);
	struct net_rule *asked = &c->grant.asked;

	*c = (struct connection){ .gateway = gateway, .client = sock };
	c->gate = (struct gate_entry){ update_gate, connection_free, .owner = c };
	LIST_INSERT_HEAD(&gateway->connections, c, siblings);
	gateway->open_count++;
	ev_io_init(&c->reader, on_hello, sock, EV_READ);
	ev_init(&c->deadline, on_deadline);
	c->reader.data = c->deadline.data = c;
	snprintf(asked->pattern, HOST_SIZE, "%s", name ?: address_format(address).text);
	asked->port = port;

	const struct grant *grant = grant_slot(gateway, asked);

	if (net_rule_equals(&grant->asked, asked)) {
		grant->traffic->cached_count++;
		admit(c, grant);
	} else {
		report(c, GATEWAY_ASK, NULL, false);
	}
}

/* The body may free `c`, and no other. */
#define each_connection(c, gateway)                                                                \
	for (struct connection *c = LIST_FIRST(&(gateway)->connections), *c##_next;                \
	     (c) && (c##_next = LIST_NEXT(c, siblings), true); (c) = c##_next)

void connections_admit(struct gateway *gateway, const struct grant *grant, bool once)
{
	if (!once)
		*grant_slot(gateway, &grant->asked) = *grant;
	each_connection (c, gateway)
		if (c->stage == STAGE_ASKING && net_rule_equals(&c->grant.asked, &grant->asked))
			admit(c, grant);
}

void connections_refuse(struct gateway *gateway, const struct net_rule *asked, const char *text)
{
	each_connection (c, gateway)
		if (c->stage == STAGE_ASKING && net_rule_equals(&c->grant.asked, asked))
			refuse(c, text);
}

void connections_resolved(void *owner, const struct resolver_result *result)
{
	struct gateway *gateway = owner;

	each_connection (c, gateway)
		if (c->stage == STAGE_RESOLVING &&
		    text_equal(c->grant.target.pattern, result->host))
			check_addresses(c, result);
		else if (c->stage == STAGE_FINDING_PROXY &&
			 text_equal(gateway->proxy.at.pattern, result->host))
			dial_proxy(c, result);
}

void connections_reset_denied(struct gateway *gateway)
{
	each_connection (c, gateway)
		if (c->stage != STAGE_ASKING && c->stage != STAGE_REFUSING &&
		    !(c->intercepted && intercept_is_refusing(c->intercepted)) &&
		    (is_denied(c, c->grant.asked.pattern) || is_denied(c, c->peer.text)))
			connection_free(c);
}

void connections_update_gates(struct gateway *gateway)
{
	each_connection (c, gateway)
		if (c->stage == STAGE_OPEN && !c->gate.ticket)
			update_gate(c);
}
