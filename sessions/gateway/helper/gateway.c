/*
 * gateway.c - the helper's loop: accept from the session, and obey the keeper.
 *
 * The keeper is trusted; nothing from the session is read before the process has confined itself.
 */
#include "sessions/gateway/helper/gateway.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "core/base/fd.h"
#include "sessions/gateway/helper/confinement.h"
#include "sessions/gateway/helper/connection.h"
#include "sessions/gateway/helper/nameserver.h"
#include "sessions/gateway/trap.h"

#define BREATHER_S 0.05
/* Queued for the keeper. Past it, new connections wait. */
#define BACKLOG_MAX (256 << 10)

void gateway_tell(struct gateway *gateway, enum wire_type type, const struct rule *about,
		  cJSON *details)
{
	auto_json cJSON *json = details ? details : cJSON_CreateObject();

	json_put_text(json, "host", about->pattern);
	json_put_int(json, "port", about->port);
	channel_send_json(gateway->keeper, type, json);
}

static struct grant *grant_slot(struct gateway *gateway, const struct rule *asked)
{
	return &gateway->grants[(rule_hash_host(asked->pattern) + asked->port) %
				GATEWAY_GRANT_SLOTS];
}

const struct grant *gateway_find_grant(struct gateway *gateway, const struct rule *asked)
{
	const struct grant *grant = grant_slot(gateway, asked);

	return rule_equals(&grant->asked, asked) ? grant : NULL;
}

static struct rule read_place(const cJSON *json, const char *host_key, const char *port_key)
{
	const char *host = json_text(json, host_key);
	struct rule place = { .port = (int)json_int(json, port_key, 0) };

	snprintf(place.pattern, sizeof(place.pattern), "%s", host ? host : "");
	return place;
}

static void take_rules(struct gateway *gateway, const cJSON *json)
{
	strlist_done(&gateway->deny);
	strlist_done(&gateway->internal);
	json_strings(json, "deny", &gateway->deny);
	json_strings(json, "internal", &gateway->internal);
	for (size_t i = 0; i < GATEWAY_GRANT_SLOTS; i++)
		if (gateway->grants[i].tally)
			gateway->grants[i] = (struct grant){ 0 };
	connections_cut_denied(gateway);
}

static void take_grant(struct gateway *gateway, const cJSON *json)
{
	struct grant grant = {
		.asked = read_place(json, "host", "port"),
		.is_map = json_text(json, "to_host") != NULL,
		.is_mirror = json_bool(json, "mirror"),
		.unchecked = json_bool(json, "unchecked"),
		.tally = &gateway->memory->tallies[json_int(json, "row", 0)],
	};

	grant.target = grant.is_map ? read_place(json, "to_host", "to_port") : grant.asked;
	if (!json_bool(json, "once"))
		*grant_slot(gateway, &grant.asked) = grant;
	connections_admit(gateway, &grant);
}

static void take_refusal(struct gateway *gateway, const cJSON *json)
{
	struct rule asked = read_place(json, "host", "port");

	connections_refuse(gateway, &asked, json_text(json, "text"));
}

static void take_secret(struct gateway *gateway, const cJSON *json)
{
	web_learn_secret(gateway->web, json_text(json, "name"), json_text(json, "value"));
}

static void ask_secret(void *owner, const char *name)
{
	struct gateway *gateway = owner;
	auto_json cJSON *json = cJSON_CreateObject();

	json_put_text(json, "name", name);
	channel_send_json(gateway->keeper, WIRE_ASK_SECRET, json);
}

static void (*const frame_handlers[])(struct gateway *gateway, const cJSON *json) = {
	[WIRE_RULES] = take_rules,
	[WIRE_GRANT] = take_grant,
	[WIRE_REFUSE] = take_refusal,
	[WIRE_SECRET] = take_secret,
};

static void on_frame(void *owner, const struct frame *frame)
{
	auto_json cJSON *json = protocol_json(frame);

	if (frame->type < ARRAY_LEN(frame_handlers) && frame_handlers[frame->type])
		frame_handlers[frame->type](owner, json);
}

/* Lookups may still be running in their threads, so nothing is torn down. */
static void on_keeper_gone(void *owner)
{
	_exit(0);
}

static void take_breather(struct gateway *gateway)
{
	ev_io_stop(gateway->loop, &gateway->listener);
	ev_timer_again(gateway->loop, &gateway->breather);
}

static void on_rested(struct ev_loop *loop, ev_timer *timer, int revents)
{
	struct gateway *gateway = timer->data;

	ev_timer_stop(loop, timer);
	ev_io_start(loop, &gateway->listener);
}

static void on_caller(struct ev_loop *loop, ev_io *io, int revents)
{
	struct gateway *gateway = io->data;
	struct address address;

	if (gateway->open_count >= GATEWAY_CONNECTIONS_MAX ||
	    channel_backlog(gateway->keeper) > BACKLOG_MAX) {
		take_breather(gateway);
		return;
	}

	int sock = accept4(io->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);

	if (sock < 0) {
		if (errno != EAGAIN && errno != ECONNABORTED)
			take_breather(gateway);
		return;
	}

	int port = trap_destination(sock, &address);

	if (port < 0)
		nameserver_serve_stream(gateway, sock);
	else
		connection_open(gateway, sock, &address, port);
}

static void on_question(struct ev_loop *loop, ev_io *io, int revents)
{
	nameserver_serve_datagram(io->data, io->fd);
}

static void on_answer(void *owner, const struct answer *answer)
{
	connections_resolved(owner, answer);
}

static const char *variable(const char *lower, const char *upper)
{
	const char *value = getenv(upper);

	return value && *value ? value : getenv(lower);
}

static int set_up(struct gateway *gateway, struct error *err)
{
	auto_buffer struct buffer store = { 0 };
	auto_fd int memory = WIRE_FD_MEMORY;
	struct frame frame;

	if (protocol_receive(WIRE_FD_KEEPER, &store, &frame, err) < 0)
		return fail_while(err, "hear from the keeper");

	auto_json cJSON *setup = protocol_json(&frame);
	const char *range = json_text(setup, "dns_range");

	if (address_parse_range(range ? range : "", &gateway->dns_range, err) < 0)
		return -1;
	gateway->memory =
		mmap(NULL, sizeof(*gateway->memory), PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
	if (gateway->memory == MAP_FAILED)
		return fail(err, errno, "map the table of names");
	string_set(&gateway->session, json_text(setup, "session"));
	proxy_init(&gateway->proxy, variable("https_proxy", "HTTPS_PROXY"),
		   variable("no_proxy", "NO_PROXY"));
	gateway->lookups = lookups_new(gateway->loop, on_answer, gateway);
	gateway->web = web_new(gateway->loop, json_get(setup, "web"), ask_secret, gateway, err);
	return gateway->web ? 0 : -1;
}

int gateway_run(struct error *err)
{
	static const struct channel_events events = { on_frame, on_keeper_gone, NULL };
	static struct gateway gateway;

	gateway.loop = ev_loop_new(EVBACKEND_EPOLL | EVFLAG_NOENV);
	if (!gateway.loop)
		return fail(err, errno, "make an event loop");
	if (set_up(&gateway, err) < 0 || confinement_enter(err) < 0)
		return -1;
	gateway.keeper = channel_new(gateway.loop, WIRE_FD_KEEPER, &events, &gateway);
	ev_io_init(&gateway.questions, on_question, WIRE_FD_DNS, EV_READ);
	ev_io_init(&gateway.listener, on_caller, WIRE_FD_LISTENER, EV_READ);
	ev_timer_init(&gateway.breather, on_rested, 0, BREATHER_S);
	gateway.questions.data = gateway.listener.data = gateway.breather.data = &gateway;
	ev_io_start(gateway.loop, &gateway.questions);
	ev_io_start(gateway.loop, &gateway.listener);
	ev_run(gateway.loop, 0);
	return fail(err, 0, "the event loop ended");
}
