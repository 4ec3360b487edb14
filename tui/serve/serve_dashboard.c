/*
 * serve_dashboard.c - reply to a remote dashboard's queries about sessions, usage and
 * subscriptions.
 *
 * It keeps no state between queries: each has the tag of the client's last reply. While it runs it
 * counts as an approver of connections, so it exits when the dashboard stops sending.
 */
#include "tui/serve/serve.h"

#include <string.h>
#include <sys/queue.h>

#include "core/base/fd.h"
#include "core/base/sha256.h"
#include "core/base/text.h"
#include "core/control/control.h"
#include "core/control/net_client.h"
#include "core/registry/registry_watch.h"
#include "sessions/usage/usage_today.h"
#include "tui/model/forecasts.h"
#include "tui/model/log_lines.h"
#include "tui/model/session_list.h"
#include "tui/remote/log_replica.h"
#include "tui/remote/remote_protocol.h"
#include "tui/serve/serve_report.h"

#define READ_SIZE 65536
/* A dashboard queries usage far more often. */
#define IDLE_TIMEOUT_S 30
#define PAUSE_S 0.05
#define NETWORK_PAUSE_S 0.5

struct query {
	struct serve_dashboard *server;
	cJSON *request;
	struct subscription *sub;
	bool finished; /* replied to or withdrawn; freed before the next wait */
	LIST_ENTRY(query) link;
};

struct serve_dashboard {
	struct ev_loop *loop;
	struct registry_watch *watcher;
	struct session_list sessions;
	struct process_usage usage;
	struct usage_today today;
	struct forecasts forecasts;
	struct event_report events;
	LIST_HEAD(, query) queries;
	struct buffer received;
	ev_io input;
	ev_prepare before_wait;
};

static bool is_about(const struct query *query, const char *what)
{
	return text_equal(json_text(query->request, "about"), what);
}

static void send_reply(struct query *query, cJSON *reply)
{
	auto_buffer struct buffer out = { 0 };

	json_put_int(reply, "id", json_int(query->request, "id", 0));

	auto_free char *text = json_to_string(reply);

	if (strlen(text) > REMOTE_REPLY_MAX) {
		cJSON_DeleteItemFromObject(reply, "answer");
		json_put_text(reply, "trouble", "too large to send");
		free(text);
		text = json_to_string(reply);
	}
	query->finished = true;
	frame_add(&out, FRAME_REPLY, text, strlen(text));
	if (fd_write_all(STDOUT_FILENO, out.data, out.len) < 0)
		ev_break(query->server->loop, EVBREAK_ALL);
}

/* Tags `reply`, and returns whether the client's tag differs. */
static bool tag_reply(const struct query *query, cJSON *reply)
{
	auto_free char *text = json_to_string(reply);
	char tag[SHA256_HEX_SIZE];

	sha256_hex(text, strlen(text), tag);
	json_put_text(reply, "tag", tag);
	return !text_equal(json_text(query->request, "tag"), tag);
}

static void send_sessions(struct query *query)
{
	auto_json cJSON *reply =
		remote_put_sessions(registry_watch_records(query->server->watcher));

	if (tag_reply(query, reply))
		send_reply(query, reply);
}

static void send_usage(struct query *query)
{
	struct serve_dashboard *server = query->server;
	auto_json cJSON *reply = cJSON_CreateObject();
	cJSON *usage = json_put(reply, "usage", cJSON_CreateObject());

	forecasts_update(&server->forecasts, server->loop, registry_watch_records(server->watcher));
	json_put_bool(reply, "reports", true);
	json_put(reply, "today_usd", cJSON_CreateNumber(usage_today(&server->today)));
	while (!process_usage_step(&server->usage, registry_watch_records(server->watcher)))
		;
	session_list_measure(&server->sessions, &server->usage);
	for (size_t i = 0; i < server->sessions.count; i++) {
		const struct session_row *row = server->sessions.all[i];
		cJSON *item = row->measured ? cJSON_AddObjectToObject(usage, row->name) : NULL;

		if (item) {
			json_put_int(item, "cpu", (int64_t)(row->cpu + 0.5));
			json_put_int(item, "bytes", (int64_t)row->bytes);
			if (row->ports)
				json_put_text(item, "ports", row->ports);
		}
	}
	send_reply(query, reply);
}

static void send_report(struct query *query)
{
	struct serve_dashboard *server = query->server;
	auto_json cJSON *reply = cJSON_CreateObject();
	struct error err;
	cJSON *answer = serve_report(json_get(query->request, "report"), &server->usage.latest,
				     &server->events, &err);

	if (answer)
		json_put(reply, "answer", answer);
	else
		json_put_text(reply, "trouble", err.text);
	if (!tag_reply(query, reply)) {
		cJSON_DeleteItemFromObject(reply, "answer");
		json_put_bool(reply, "unchanged", true);
	}
	send_reply(query, reply);
}

static bool add_parts(const struct query *query, const char *name, cJSON *reply)
{
	const cJSON *replica = json_get(query->request, "mirror");
	auto_session struct session session = SESSION_INIT;
	struct error ignored;

	if (!replica || registry_find_named(name, &session, &ignored) < 0)
		return false;
	log_source_enter(&session, log_source_named(json_text(replica, "source")));
	return log_replica_supply(replica, session.dir, session.record.tty, reply);
}

static void on_update(void *owner)
{
	struct query *query = owner;
	const char *name = json_text(query->request, "name");
	auto_json cJSON *reply = cJSON_CreateObject();

	if (query->finished)
		return;
	if (json_int(query->request, "topic", 0) == TOPIC_CHANGES) {
		auto_free char *line = log_lines_last(name);

		json_put_text(json_put(reply, "answer", cJSON_CreateObject()), "summary", line);
	} else if (subscription_reply(query->sub)) {
		json_put(reply, "answer", cJSON_Duplicate(subscription_reply(query->sub), true));
	}
	json_put_text(reply, "trouble", subscription_error(query->sub));

	bool changed = tag_reply(query, reply);

	if (add_parts(query, name, reply) || changed)
		send_reply(query, reply);
}

static void start_query(struct query *query)
{
	const char *name = json_text(query->request, "name");
	int64_t topic = json_int(query->request, "topic", -1);

	if (is_about(query, "sessions"))
		send_sessions(query);
	else if (is_about(query, "usage"))
		send_usage(query);
	else if (is_about(query, "report"))
		send_report(query);
	else if (is_about(query, "feed") && name && topic >= 0 && topic < TOPICS)
		query->sub = subscription_new(
			query->server->loop, remote_hosts_locate(NULL, name), topic,
			topic == TOPIC_NETWORK ? NETWORK_PAUSE_S : PAUSE_S, on_update, query);
}

/* An unknown query, from a newer dashboard, gets no reply until it is withdrawn. */
static void handle_request(struct serve_dashboard *server, const struct frame *frame)
{
	auto_json cJSON *request = frame_json(frame);
	struct query *query;

	LIST_FOREACH (query, &server->queries, link)
		query->finished |= json_int(query->request, "id", 0) == json_int(request, "id", 0);
	if (!json_text(request, "about"))
		return;
	query = xmalloc(sizeof(*query));
	*query = (struct query){ .server = server, .request = take_ptr(&request) };
	LIST_INSERT_HEAD(&server->queries, query, link);
	start_query(query);
}

static void on_input(struct ev_loop *loop, ev_io *io, int revents)
{
	struct serve_dashboard *server = io->data;
	struct buffer *received = &server->received;
	ssize_t n = read(io->fd, buffer_reserve(received, READ_SIZE), READ_SIZE), size = -1;
	struct frame frame;
	struct error ignored;

	alarm(IDLE_TIMEOUT_S);
	buffer_commit(received, MAX(n, 0));
	while (n > 0 && (size = frame_parse(received->data, received->len, &frame, &ignored)) > 0) {
		handle_request(server, &frame);
		buffer_consume(received, size);
	}
	if (size < 0)
		ev_break(loop, EVBREAK_ALL);
}

static void free_queries(struct serve_dashboard *server, bool all)
{
	for (struct query *query = LIST_FIRST(&server->queries), *next; query; query = next) {
		next = LIST_NEXT(query, link);
		if (!query->finished && !all)
			continue;
		LIST_REMOVE(query, link);
		subscription_free(query->sub);
		cJSON_Delete(query->request);
		free(query);
	}
}

static void on_before_wait(struct ev_loop *loop, ev_prepare *prepare, int revents)
{
	free_queries(prepare->data, false);
}

static void on_records(void *owner)
{
	struct serve_dashboard *server = owner;
	struct query *query;

	session_list_update(&server->sessions, registry_watch_records(server->watcher));
	LIST_FOREACH (query, &server->queries, link)
		if (!query->finished && is_about(query, "sessions"))
			send_sessions(query);
}

int serve_dashboard(struct error *err)
{
	/* Not epoll, whose set a subprocess would share. */
	struct serve_dashboard server = { .loop = ev_loop_new(EVBACKEND_POLL | EVFLAG_NOENV) };
	auto_fd int approver = net_approver_register(err);

	if (approver >= 0)
		server.watcher = registry_watch_new(server.loop, on_records, &server, err);
	if (!server.watcher)
		return -1;
	/* Not an ev_timer: it must also end a write that blocks on a dead connection. */
	alarm(IDLE_TIMEOUT_S);
	on_records(&server);
	ev_io_init(&server.input, on_input, STDIN_FILENO, EV_READ);
	ev_prepare_init(&server.before_wait, on_before_wait);
	server.input.data = server.before_wait.data = &server;
	ev_io_start(server.loop, &server.input);
	ev_prepare_start(server.loop, &server.before_wait);
	ev_run(server.loop, 0);
	free_queries(&server, true);
	buffer_done(&server.received);
	process_usage_done(&server.usage);
	event_report_done(&server.events);
	forecasts_done(&server.forecasts);
	session_list_done(&server.sessions);
	registry_watch_free(server.watcher);
	return 0;
}
