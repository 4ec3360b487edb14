/*
 * session_stop.c - ask a keeper to stop its session, and kill the keeper if it hangs.
 *
 * A suspended keeper gets SIGCONT. One still running well after the grace is killed, which kills
 * its sandbox, and the record is then finalised here. Only the control socket's peer is signalled:
 * a pid in a record may belong to another pid namespace.
 */
#include "core/control/session_stop.h"

#include <poll.h>
#include <signal.h>

#include "core/base/fd.h"
#include "core/base/process.h"
#include "core/base/units.h"
#include "core/control/keeper_client.h"
#include "core/ipc/channel.h"
#include "core/log/log_writer.h"

#define TICK_MIN_S 0.0005
#define TICK_MAX_S 0.05
/* After writing its exit status, a keeper may wait this long for a slow client. */
#define LINGER_MS 1000

struct session_stop {
	struct ev_loop *loop;
	struct session session;
	void (*on_done)(void *owner, const struct stop_result *result);
	void *owner;
	int64_t grace_ms, started_ms, deadline_ms;
	bool asked, killed, was_queued;
	int keeper, init; /* pidfds */
	struct channel *channel;
	ev_timer tick;
	cJSON *exit_report; /* the keeper's FRAME_EXIT, once received */
	uint64_t bytes_logged;
};

static void tick_in(struct session_stop *stop, double seconds)
{
	stop->tick.repeat = seconds;
	ev_timer_again(stop->loop, &stop->tick);
}

/* Also called before the exit, because --rm removes the logs. */
static void count_logged(struct session_stop *stop)
{
	uint64_t start, out, errors;

	log_writer_window(stop->session.dir, STREAM_STDOUT, &start, &out);
	log_writer_window(stop->session.dir, STREAM_STDERR, &start, &errors);
	stop->bytes_logged = MAX(stop->bytes_logged, out + errors);
}

static void finish(struct session_stop *stop, const struct error *error)
{
	const struct record *record = &stop->session.record;

	count_logged(stop);

	struct stop_result result = {
		.record = record,
		.error = error,
		.status = (int)json_int(stop->exit_report, "status", record_exit_status(record)),
		.exit_report = stop->exit_report,
		.bytes_logged = stop->bytes_logged,
	};

	stop->on_done(stop->owner, &result);
	ev_timer_stop(stop->loop, &stop->tick);
	channel_free(stop->channel);
	drop_fd(&stop->keeper);
	drop_fd(&stop->init);
	session_done(&stop->session);
	cJSON_Delete(stop->exit_report);
	free(stop);
}

static void on_close(void *owner)
{
	struct session_stop *stop = owner;

	channel_free(take_ptr(&stop->channel));
	tick_in(stop, TICK_MIN_S);
}

static void on_frame(void *owner, const struct frame *frame)
{
	struct session_stop *stop = owner;

	if (frame->type != FRAME_EXIT)
		return;
	stop->exit_report = frame_json(frame);
	stop->deadline_ms = units_monotonic_ms() + LINGER_MS;
	on_close(stop);
}

static int send_stop(struct session_stop *stop, struct error *err)
{
	static const struct channel_events events = { .on_frame = on_frame, .on_close = on_close };
	int sock = keeper_client_try_connect(stop->session.dir, err);

	if (sock < 0)
		return -1;

	auto_json cJSON *request = keeper_client_request("stop");
	int64_t wait_ms = stop->grace_ms + KEEPER_TIMEOUT_MS / 2;

	/* If the keeper is alive after pidfd_open, the pid has not been reused. */
	stop->keeper = xpidfd_open(keeper_client_pid(sock));
	if (!registry_is_alive(stop->session.dir))
		drop_fd(&stop->keeper);
	xpidfd_send_signal(stop->keeper, SIGCONT);
	count_logged(stop);
	json_put_int(request, "grace_ms", stop->grace_ms);
	stop->channel = channel_new(stop->loop, sock, &events, stop);
	channel_send_json(stop->channel, FRAME_REQUEST, request);
	stop->asked = true;
	stop->deadline_ms = units_monotonic_ms() + wait_ms;
	tick_in(stop, (double)wait_ms / 1000);
	return 0;
}

static int kill_keeper(struct session_stop *stop, struct error *err)
{
	stop->init = xpidfd_open(stop->session.record.init_pid);
	if (stop->killed || xpidfd_send_signal(stop->keeper, SIGKILL) < 0)
		return fail(err, 0, "its keeper does not answer, and cannot be killed");
	stop->killed = true;
	stop->deadline_ms = units_monotonic_ms() + KEEPER_TIMEOUT_MS;
	on_close(stop);
	return 0;
}

/* Otherwise the session would be listed as lost. */
static int record_kill(struct session_stop *stop, struct error *err)
{
	struct record *record = &stop->session.record;

	if (!stop->killed || record->status != STATUS_LOST)
		return 0;
	if (registry_lock(&stop->session, err) < 0)
		return -1;
	record->status = STATUS_KILLED;
	record->signal = SIGKILL;
	record->ended_ms = units_now_ms();
	string_set(&record->reason, "stopped");
	record_clear(record, ATTENTION_EXIT, NULL);

	int result = record->id[0] ? record_save(stop->session.dir, record, err) : 0;

	drop_fd(&stop->session.lock);
	return result;
}

static bool is_running(int pidfd)
{
	return pidfd >= 0 && poll(&(struct pollfd){ .fd = pidfd, .events = POLLIN }, 1, 0) == 0;
}

/* A different `started_ms` is a restart, which must not be stopped. */
static bool has_ended(struct session_stop *stop)
{
	const struct record *record = &stop->session.record;

	if (!registry_refresh(&stop->session) || record_has_ended(record))
		return true;
	return stop->asked && record->started_ms != stop->started_ms && !is_running(stop->keeper);
}

/* The process that held it in the queue may have left it to its keeper, with the request unread. */
static void follow_to_keeper(struct session_stop *stop)
{
	if (!stop->was_queued || stop->channel || stop->exit_report || !stop->asked ||
	    !registry_refresh(&stop->session) || record_has_ended(&stop->session.record))
		return;
	drop_fd(&stop->keeper);
	stop->asked = stop->was_queued = false;
	stop->started_ms = stop->session.record.started_ms;
}

/* Returns 1 when the session has ended, and 0 to keep waiting. */
static int advance(struct session_stop *stop, struct error *err)
{
	bool overdue = units_monotonic_ms() >= stop->deadline_ms;

	tick_in(stop, MIN(stop->tick.repeat * 1.5, TICK_MAX_S));
	follow_to_keeper(stop);
	if (has_ended(stop)) {
		if (!overdue && (is_running(stop->keeper) || is_running(stop->init)))
			return 0;
		return record_kill(stop, err) < 0 ? -1 : 1;
	}
	if (stop->asked)
		return overdue ? kill_keeper(stop, err) : 0;
	if (send_stop(stop, err) == 0 || !overdue)
		return 0;
	if (!stop->session.record.keeper_pid)
		return -1;
	return fail_hint(err, "killing its keeper, process %d, ends the session",
			 stop->session.record.keeper_pid);
}

static void on_tick(struct ev_loop *loop, ev_timer *timer, int revents)
{
	struct session_stop *stop = timer->data;
	struct error err;
	int result = advance(stop, &err);

	if (result < 0)
		fail_while(&err, "stop session %s", stop->session.record.name);
	if (result)
		finish(stop, result < 0 ? &err : NULL);
}

void session_stop_start(struct ev_loop *loop, struct session *session, int64_t grace_ms,
			void (*on_done)(void *owner, const struct stop_result *result), void *owner)
{
	struct session_stop *stop = xmalloc(sizeof(*stop));

	*stop = (struct session_stop){
		.loop = loop,
		.session = *session,
		.on_done = on_done,
		.owner = owner,
		.grace_ms = grace_ms < 0 ? MAX(session->record.grace_ms, 0) : grace_ms,
		.started_ms = session->record.started_ms,
		.deadline_ms = units_monotonic_ms() + KEEPER_TIMEOUT_MS,
		.was_queued = record_ticket(&session->record),
		.keeper = -1,
		.init = -1,
	};
	*session = (struct session)SESSION_INIT;
	ev_timer_init(&stop->tick, on_tick, 0, TICK_MIN_S);
	stop->tick.data = stop;
	ev_timer_start(loop, &stop->tick);
}
