/*
 * gateway.c - the gateway's event loop: accept connections and handle the keeper's messages.
 *
 * The keeper is trusted. Nothing is read from the session until the process has confined itself.
 */
#include "sessions/gateway/helper/gateway.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "core/base/fd.h"
#include "core/base/process.h"
#include "sessions/gateway/helper/confinement.h"
#include "sessions/gateway/helper/connection.h"
#include "sessions/gateway/helper/nameserver.h"
#include "sessions/network/nft_redirect.h"

#define ACCEPT_BACKOFF_S 0.05
/* Limit on the bytes queued for the keeper. Above it, new connections wait. */
#define BACKLOG_MAX (256 << 10)

static struct net_rule read_endpoint(const cJSON *json, const char *host_key, const char *port_key)
{
	struct net_rule endpoint = { .port = (int)json_int(json, port_key, 0) };

	snprintf(endpoint.pattern, HOST_SIZE, "%s", json_text(json, host_key) ?: "");
	return endpoint;
}

static void handle_rules(struct gateway *gateway, const cJSON *json)
{
	strlist_done(&gateway->allow);
	strlist_done(&gateway->deny);
	strlist_done(&gateway->internal);
	if (json_text(json, "session"))
		string_set(&gateway->session, json_text(json, "session"));
	if (json_get(json, "push_hosts")) {
		strlist_done(&gateway->requests.push_hosts);
		json_strings(json, "push_hosts", &gateway->requests.push_hosts);
	}
	json_strings(json, "allow", &gateway->allow);
	json_strings(json, "deny", &gateway->deny);
	json_strings(json, "internal", &gateway->internal);
	for (size_t i = 0; i < GATEWAY_GRANT_SLOTS; i++)
		if (gateway->grants[i].traffic)
			gateway->grants[i] = (struct grant){ 0 };
	connections_reset_denied(gateway);
	/* Nothing is served before the first rules have come. */
	if (!ev_is_active(&gateway->dns_socket)) {
		ev_io_start(gateway->loop, &gateway->dns_socket);
		ev_io_start(gateway->loop, &gateway->listener);
	}
}

static void handle_grant(struct gateway *gateway, const cJSON *json)
{
	struct grant grant = {
		.asked = read_endpoint(json, "host", "port"),
		.is_map = json_text(json, "to_host") != NULL,
		.is_mirror = json_bool(json, "mirror"),
		.unchecked = json_bool(json, "unchecked"),
		.traffic = &gateway->memory->counters[json_int(json, "row", 0)],
	};

	grant.target = grant.is_map ? read_endpoint(json, "to_host", "to_port") : grant.asked;
	connections_admit(gateway, &grant, json_bool(json, "once"));
}

static void handle_providers(struct gateway *gateway, const cJSON *json)
{
	strlist_done(&gateway->gate.hosts);
	json_strings(json, "hosts", &gateway->gate.hosts);
	connections_update_gates(gateway);
}

static void send_to_keeper(void *owner, enum gateway_message type, const cJSON *json)
{
	struct gateway *gateway = owner;

	channel_send_json(gateway->keeper, type, json);
}

static void on_ticket(void *owner)
{
	struct gateway *gateway = owner;
	auto_json cJSON *json = cJSON_CreateObject();

	json_put_int(json, "ticket", request_gate_ticket(&gateway->gate));
	send_to_keeper(gateway, GATEWAY_ASK_BUDGET, json);
}

static void on_frame(void *owner, const struct frame *frame)
{
	struct gateway *gateway = owner;
	auto_json cJSON *json = frame_json(frame);
	struct net_rule asked = read_endpoint(json, "host", "port");

	if (frame->type == GATEWAY_RULES)
		handle_rules(gateway, json);
	else if (frame->type == GATEWAY_GRANT)
		handle_grant(gateway, json);
	else if (frame->type == GATEWAY_REFUSE)
		connections_refuse(gateway, &asked, json_text(json, "text"));
	else if (frame->type == GATEWAY_PROVIDERS)
		handle_providers(gateway, json);
	else if (frame->type == GATEWAY_BUDGET)
		request_gate_decide(&gateway->gate, json_int(json, "ticket", 0),
				    json_bool(json, "hold"));
	else if (frame->type == GATEWAY_ANSWER)
		intercept_answer(gateway->intercept, json_int(json, "ticket", 0),
				 json_text(json, "reason"));
	else if (frame->type == GATEWAY_SECRET)
		intercept_set_secret(gateway->intercept, json_text(json, "name"),
				     json_text(json, "value"));
}

/* Resolver threads may still be running, so exit without clean-up. */
static void on_keeper_closed(void *owner)
{
	_exit(0);
}

static void on_backoff_over(struct ev_loop *loop, ev_timer *timer, int revents)
{
	struct gateway *gateway = timer->data;

	ev_timer_stop(loop, timer);
	ev_io_start(loop, &gateway->listener);
}

static void on_acceptable(struct ev_loop *loop, ev_io *io, int revents)
{
	struct gateway *gateway = io->data;
	bool full = gateway->open_count >= GATEWAY_CONNECTIONS_MAX ||
		    channel_backlog(gateway->keeper) > BACKLOG_MAX;
	int sock = full ? -1 : accept4(io->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
	struct address address;

	if (full || (sock < 0 && errno != EAGAIN && errno != ECONNABORTED)) {
		ev_io_stop(loop, io);
		ev_timer_again(loop, &gateway->accept_backoff);
	}
	if (sock < 0)
		return;

	int port = nft_redirect_destination(sock, &address);

	if (port < 0)
		nameserver_serve_stream(gateway, sock);
	else
		connection_open(gateway, sock, &address, port);
}

static int set_up(struct gateway *gateway, struct error *err)
{
	auto_buffer struct buffer store = { 0 };
	auto_fd int memory = GATEWAY_FD_MEMORY;
	struct frame frame;

	if (frame_receive(GATEWAY_FD_KEEPER, &store, &frame, err) < 0)
		return fail_while(err, "read the keeper's setup message");

	auto_json cJSON *setup = frame_json(&frame);
	const char *range = json_text(setup, "dns_range");
	const cJSON *web = json_get(setup, "web");

	if (address_parse_range(range ? range : "", &gateway->dns_range, err) < 0)
		return -1;
	gateway->memory =
		mmap(NULL, sizeof(*gateway->memory), PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
	if (gateway->memory == MAP_FAILED)
		return fail(err, errno, "map the gateway's shared memory");
	string_set(&gateway->session, json_text(setup, "session"));
	upstream_proxy_init(&gateway->proxy, process_getenv("HTTPS_PROXY") ?: getenv("https_proxy"),
			    process_getenv("NO_PROXY") ?: getenv("no_proxy"));
	gateway->resolver = resolver_new(gateway->loop, connections_resolved, gateway);
	request_rules_from_json(&gateway->requests, json_get(setup, "requests"));
	gateway->intercept =
		intercept_new(gateway->loop, &gateway->requests, send_to_keeper, gateway);
	return cJSON_IsObject(web) ? intercept_enable_tls(gateway->intercept, web, err) : 0;
}

int gateway_run(struct error *err)
{
	static const struct channel_events events = { on_frame, on_keeper_closed, NULL };
	static struct gateway gateway;

	gateway.loop = ev_loop_new(EVBACKEND_EPOLL | EVFLAG_NOENV);
	if (!gateway.loop)
		return fail(err, errno, "create an event loop");
	if (set_up(&gateway, err) < 0 || confinement_enter(err) < 0)
		return -1;
	gateway.keeper = channel_new(gateway.loop, GATEWAY_FD_KEEPER, &events, &gateway);
	gateway.gate = (struct request_gate){ gateway.loop, on_ticket, .owner = &gateway };
	ev_io_init(&gateway.dns_socket, nameserver_on_datagram, GATEWAY_FD_DNS, EV_READ);
	ev_io_init(&gateway.listener, on_acceptable, GATEWAY_FD_LISTENER, EV_READ);
	ev_timer_init(&gateway.accept_backoff, on_backoff_over, 0, ACCEPT_BACKOFF_S);
	gateway.dns_socket.data = gateway.listener.data = gateway.accept_backoff.data = &gateway;
	ev_run(gateway.loop, 0);
	return fail(err, 0, "the event loop ended");
}
