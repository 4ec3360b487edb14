/*
 * subscription.c - repeat on one keeper connection: wait for a change, fetch, call back, pause.
 *
 * One request is in flight at a time. So a busy session costs one reply per pause, an idle one
 * nothing, and a stopped keeper stalls only its own subscriptions. For a remote session this cycle
 * runs on its host, which sends the replies over ssh.
 */
#include "tui/model/subscription.h"

#include "core/control/keeper_client.h"
#include "core/control/net_client.h"
#include "core/exec/subprocess.h"
#include "core/ipc/channel.h"
#include "sessions/client/screen_snapshot.h"
#include "tui/remote/log_replica.h"
#include "tui/remote/remote_protocol.h"

#define RETRY_S 0.1
#define TIMEOUT_S 2.0
#define UNREACHABLE "its host is unreachable"

static const enum snapshot_form forms[] = {
	[TOPIC_SUMMARY] = SNAPSHOT_SUMMARY,
	[TOPIC_SCREEN] = SNAPSHOT_COLOUR,
	[TOPIC_LINES] = SNAPSHOT_LINES,
};

enum phase {
	PHASE_PAUSED,
	PHASE_WAITING, /* for a change */
	PHASE_FETCHING,
};

struct subscription {
	struct ev_loop *loop;
	struct location where;
	enum topic topic;
	double pause_s;
	void (*on_update)(void *owner);
	void *owner;

	struct session session;
	struct channel *channel;
	struct subprocess *reader; /* reads an ended session's files */
	enum phase phase;
	ev_timer timer;

	struct ssh_watch *watch; /* replaces the five above for a remote session */
	struct log_replica *replica;

	cJSON *answer;
	char *error;
};

static void set_phase(struct subscription *sub, enum phase phase, double timeout_s)
{
	sub->phase = phase;
	ev_timer_stop(sub->loop, &sub->timer);
	ev_timer_set(&sub->timer, timeout_s, 0);
	if (timeout_s >= 0)
		ev_timer_start(sub->loop, &sub->timer);
}

/* Takes ownership of `answer`. If it is NULL, the previous one stays. */
static void deliver(struct subscription *sub, cJSON *answer, const char *error)
{
	if (answer) {
		cJSON_Delete(sub->answer);
		sub->answer = answer;
	}
	string_set(&sub->error, error);
	sub->on_update(sub->owner);
}

static void send_request(struct subscription *sub, enum phase phase, double timeout_s)
{
	const char *name = phase == PHASE_WAITING        ? "changes"
			   : sub->topic == TOPIC_NETWORK ? "net-list"
							 : NULL;
	auto_json cJSON *request =
		name ? keeper_client_request(name) : snapshot_request(forms[sub->topic]);

	channel_send_json(sub->channel, FRAME_REQUEST, request);
	set_phase(sub, phase, timeout_s);
}

static void on_frame(void *owner, const struct frame *frame)
{
	struct subscription *sub = owner;
	auto_json cJSON *json = frame_json(frame);
	struct error err;

	if (frame->type == FRAME_ERROR) {
		frame_get_error(json, &err);
		set_phase(sub, PHASE_PAUSED, TIMEOUT_S);
		deliver(sub, NULL, err.text);
	} else if (sub->phase == PHASE_WAITING && sub->topic != TOPIC_CHANGES) {
		send_request(sub, PHASE_FETCHING, TIMEOUT_S);
	} else {
		set_phase(sub, PHASE_PAUSED, sub->pause_s);
		deliver(sub, take_ptr(&json), NULL);
	}
}

static void on_close(void *owner)
{
	struct subscription *sub = owner;

	channel_free(take_ptr(&sub->channel));
	set_phase(sub, PHASE_PAUSED, RETRY_S);
}

static int read_saved(const void *argument, cJSON *value, struct error *err)
{
	const struct subscription *sub = argument;
	cJSON *answer = sub->topic == TOPIC_NETWORK
				? net_client_list(&sub->session, err)
				: snapshot_take(&sub->session, forms[sub->topic], err);

	return answer && json_put(value, "reply", answer) ? 0 : -1;
}

static void on_saved(void *owner, struct subprocess_result *result)
{
	struct subscription *sub = owner;

	deliver(sub, cJSON_DetachItemFromObject(result->value, "reply"),
		result->status ? result->error.text : NULL);
	subprocess_free(take_ptr(&sub->reader));
}

static bool connect_keeper(struct subscription *sub)
{
	static const struct channel_events events = { .on_frame = on_frame, .on_close = on_close };
	const struct subprocess_options options = { read_saved, sub, .keep_all = true,
						    .on_done = on_saved, .owner = sub };
	struct error err;

	if (sub->session.dir < 0 ? registry_find_named(sub->where.name, &sub->session, &err) < 0
				 : !registry_refresh(&sub->session))
		return false;
	if (record_has_ended(&sub->session.record)) {
		if (sub->topic == TOPIC_CHANGES)
			deliver(sub, NULL, NULL);
		else if (!(sub->reader = subprocess_start(sub->loop, &options, &err)))
			deliver(sub, NULL, err.text);
		return false;
	}

	int sock = keeper_client_try_connect(sub->session.dir, &err);

	if (sock < 0)
		set_phase(sub, PHASE_PAUSED, RETRY_S);
	else
		sub->channel = channel_new(sub->loop, sock, &events, sub);
	return sock >= 0;
}

static void on_timer(struct ev_loop *loop, ev_timer *timer, int revents)
{
	struct subscription *sub = timer->data;
	bool first = !sub->channel;

	if (sub->phase != PHASE_PAUSED)
		deliver(sub, NULL, "its keeper does not answer");
	else if (first && !connect_keeper(sub))
		return;
	else if (sub->topic == TOPIC_NETWORK) /* the keeper does not report traffic as a change */
		send_request(sub, PHASE_FETCHING, TIMEOUT_S);
	else /* only the first `changes` of a connection is answered at once */
		send_request(sub, PHASE_WAITING, first ? TIMEOUT_S : -1);
}

static void fill_query(void *owner, cJSON *query)
{
	const struct subscription *sub = owner;

	json_put_text(query, "name", sub->where.name);
	json_put_int(query, "topic", sub->topic);
	if (sub->replica)
		json_put(query, "mirror", log_replica_describe(sub->replica));
}

static void on_reply(void *owner, const cJSON *reply)
{
	struct subscription *sub = owner;
	const char *text = reply ? json_text(reply, "trouble") : UNREACHABLE;
	auto_free char *error = text ? xstrndup(text, REMOTE_TEXT_MAX) : NULL;

	if (reply && sub->replica)
		log_replica_store(sub->replica, reply);
	deliver(sub, remote_copy_member(reply, "answer"), error);
}

struct subscription *subscription_new(struct ev_loop *loop, struct location where, enum topic topic,
				      double pause_s, void (*on_update)(void *owner), void *owner)
{
	struct subscription *sub = xmalloc(sizeof(*sub));

	*sub = (struct subscription){ loop,
				      where,
				      topic,
				      pause_s,
				      on_update,
				      owner,
				      .session = SESSION_INIT,
				      .timer.data = sub };
	ev_init(&sub->timer, on_timer);
	if (!where.conn) {
		set_phase(sub, PHASE_PAUSED, 0);
		return sub;
	}
	if (!ssh_conn_status(where.conn).release)
		string_set(&sub->error, UNREACHABLE);
	sub->watch = ssh_watch_new(
		where.conn, &(struct ssh_query){ "feed", pause_s, fill_query, on_reply, sub });
	return sub;
}

void subscription_fill(struct subscription *sub, struct log_replica *replica)
{
	sub->replica = replica;
	ssh_watch_renew(sub->watch);
}

void subscription_set_pause(struct subscription *sub, double pause_s)
{
	sub->pause_s = pause_s;
}

void subscription_free(struct subscription *sub)
{
	if (!sub)
		return;
	ev_timer_stop(sub->loop, &sub->timer);
	ssh_watch_free(sub->watch);
	subprocess_cancel(sub->reader);
	channel_free(sub->channel);
	session_done(&sub->session);
	cJSON_Delete(sub->answer);
	free(sub->error);
	free(sub);
}

const cJSON *subscription_reply(const struct subscription *sub)
{
	return sub->answer;
}

const char *subscription_error(const struct subscription *sub)
{
	return sub->error;
}
