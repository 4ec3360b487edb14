/*
 * queue_waiter.c - the process that holds a queued session until its keeper has started it.
 *
 * It has the session's lock and control socket, and the environment of the command that queued it.
 * A user has only 128 inotify instances, so only the first in the queue watches the registry. Each
 * other one sleeps on a connection to the one before it, which closes that as it leaves.
 *
 * Of the requests in control.h it serves wait, stop, changes, await and rename. It exits
 * once the command runs. These two requests are its own:
 *
 *   follow  {}: no reply; the connection closes when the session is no longer queued
 *   cancel  {}: stops the session unless it is starting, and then replies
 */
#include "sessions/launch/queue.h"

#include <signal.h>
#include <sys/inotify.h>
#include <sys/prctl.h>

#include "core/base/child.h"
#include "core/base/path.h"
#include "core/base/process.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/control/keeper_client.h"
#include "core/ipc/channel.h"
#include "core/registry/audit_log.h"
#include "core/registry/registry_watch.h"
#include "sessions/clone/clone.h"
#include "sessions/keeper/keeper.h"
#include "sessions/keeper/notify_command.h"

struct client {
	struct waiter *waiter;
	struct client *next;
	struct channel *channel;
	unsigned changes_asked;
	bool follows, awaits_exit, awaits_attention, cancels;
};

struct waiter {
	struct launch *launch;
	struct record *record;
	const struct strlist *shown;
	struct ev_loop *loop;
	ev_io listener, settings_changes;
	ev_signal term;
	ev_timer decision;
	struct client *clients;
	struct channel *ahead;           /* to the one before it */
	struct registry_watch *registry; /* or else this */

	pid_t keeper; /* from here on, the keeper writes the record */
	struct channel *start;
	bool stopping;
};

static void free_client(void *owner)
{
	struct client *client = owner, **at = &client->waiter->clients;

	while (*at != client)
		at = &(*at)->next;
	*at = client->next;
	ev_io_start(client->waiter->loop, &client->waiter->listener);
	channel_free(client->channel);
	free(client);
}

static void reply_error(struct client *client, const struct error *err)
{
	auto_json cJSON *json = frame_put_error(err);

	channel_send_json(client->channel, FRAME_ERROR, json);
}

static void tell_exit(struct waiter *waiter)
{
	auto_json cJSON *report = cJSON_CreateObject();
	auto_free char *outcome = record_outcome(waiter->record);

	json_put_int(report, "status", record_exit_status(waiter->record));
	json_put_text(report, "outcome", outcome);
	json_put_text(report, "ended_as", status_names[waiter->record->status]);
	json_put_int(report, "exit_code", waiter->record->exit_code);
	if (waiter->record->status == STATUS_FAILED)
		json_put_strings(report, "notes",
				 &(struct strlist){ (char *[]){ outcome, NULL }, 1 });
	for (struct client *client = waiter->clients; client; client = client->next) {
		if (client->awaits_exit)
			channel_send_json(client->channel, FRAME_EXIT, report);
		if (client->cancels ||
		    (client->awaits_attention && waiter->record->attention_count))
			channel_send_json(client->channel, FRAME_REPLY, NULL);
	}
}

static void record_end(struct record *record, const struct error *why)
{
	auto_free char *reason =
		why ? xasprintf("%s%s%s", why->text, *why->hint ? "; " : "", why->hint)
		    : xstrdup("stopped");

	record->status = why ? STATUS_FAILED : STATUS_KILLED;
	record->exit_code = why ? why->status ?: EXIT_SANDBOX : -1;
	record->signal = why ? 0 : SIGTERM;
	record->ended_ms = units_now_ms();
	record->keeper_pid = 0;
	string_set(&record->reason, reason);
}

/* Ends a session whose command has not run: it failed, or with a NULL `why` was stopped. */
_Noreturn static void end(struct waiter *waiter, const struct error *why)
{
	struct launch *launch = waiter->launch;
	struct notify_command *notifier = notify_command_new(waiter->loop, launch);
	struct error ignored;

	ev_io_stop(waiter->loop, &waiter->listener);
	unlinkat(launch->session.dir, CONTROL_SOCKET, 0);
	clone_discard(&launch->request);
	if (waiter->keeper)
		record_load(launch->session.dir, waiter->record, &ignored);

	bool is_audited = record_has_ended(waiter->record);

	record_end(waiter->record, why);

	auto_free char *outcome = record_outcome(waiter->record);
	auto_json cJSON *json = record_json(waiter->record);

	if (why)
		record_raise(waiter->record, ATTENTION_EXIT, outcome);
	if (!is_audited)
		keeper_audit(&(struct keeper){ .record = waiter->record }, "ended", json,
			     "status exit_code signal reason");
	if (why || !launch->request.remove || launch->restarted ||
	    registry_remove(&launch->session, &ignored) < 0)
		record_save(launch->session.dir, waiter->record, &ignored);
	drop_fd(&launch->session.lock);
	tell_exit(waiter);
	while (waiter->clients)
		free_client(waiter->clients);
	ev_io_stop(waiter->loop, &waiter->listener);
	ev_signal_stop(waiter->loop, &waiter->term);
	notify_command_finish(notifier);
	_exit(0);
}

static void stop_watching(struct waiter *waiter)
{
	channel_free(take_ptr(&waiter->ahead));
	registry_watch_free(take_ptr(&waiter->registry));
	if (ev_is_active(&waiter->settings_changes)) {
		ev_io_stop(waiter->loop, &waiter->settings_changes);
		close(waiter->settings_changes.fd);
	}
	ev_timer_stop(waiter->loop, &waiter->decision);
}

/* Before the command runs, SIGTERM ends a keeper; from then on, it is a stop. */
static void stop(struct waiter *waiter)
{
	waiter->stopping = true;
	stop_watching(waiter);
	if (!waiter->keeper)
		end(waiter, NULL);
	kill(waiter->keeper, SIGTERM);
}

static void on_start_closed(void *owner)
{
	struct waiter *waiter = owner;
	struct error why;

	channel_free(take_ptr(&waiter->start));
	fail(&why, 0, "start the keeper: it died with status %d", child_wait(waiter->keeper));
	end(waiter, waiter->stopping ? NULL : &why);
}

static void on_start_frame(void *owner, const struct frame *frame)
{
	struct waiter *waiter = owner;
	auto_json cJSON *json = frame_json(frame);
	struct error why;

	/* Clients that are still here connect again, to the keeper. */
	if (frame->type == FRAME_REPLY)
		_exit(0);
	if (frame->type != FRAME_ERROR)
		return;
	frame_get_error(json, &why);
	channel_free(take_ptr(&waiter->start));
	/* A keeper has saved its own record by the time that it reports an error. */
	end(waiter, waiter->stopping ? NULL : &why);
}

static void start(struct waiter *waiter)
{
	static const struct channel_events events = { on_start_frame, on_start_closed, NULL };
	struct launch *launch = waiter->launch;
	struct error err;

	stop_watching(waiter);
	for (struct client *client = waiter->clients, *next; client; client = next) {
		next = client->next;
		if (client->follows)
			free_client(client);
	}
	/* libev lets only one loop have a signal, and the keeper needs this one. */
	ev_signal_stop(waiter->loop, &waiter->term);
	/* Chosen here, so that `end` can remove a clone that is half made. */
	clone_locate(&launch->request, launch->restarted ? waiter->record->name : NULL);

	int sock = launch_fork(launch, waiter->shown, &waiter->keeper, &err);

	ev_signal_start(waiter->loop, &waiter->term);
	if (sock < 0)
		end(waiter, &err);
	waiter->start = channel_new(waiter->loop, sock, &events, waiter);
}

/* An agent on pipes has no state, and works until it exits. */
static bool is_working(const struct record *record)
{
	return record->agent && (record->status == STATUS_STARTING ||
				 (record->status == STATUS_RUNNING &&
				  (record->state == STATE_WORKING || record->state == STATE_NONE)));
}

/* The nearest session before it in the queue that has this status, or NULL. */
static const struct record *find_ahead(const struct waiter *waiter, const struct records *records,
				       enum status status)
{
	const struct record *ahead = NULL;

	for (const struct record *at = records->items; at && at < records->items + records->count;
	     at++)
		if (at->status == status && record_ticket(at) &&
		    record_ticket(at) < record_ticket(waiter->record) &&
		    (!ahead || record_ticket(at) > record_ticket(ahead)))
			ahead = at;
	return ahead;
}

static bool may_start(const struct waiter *waiter, const struct records *records)
{
	auto_settings struct settings *settings = settings_load_or_defaults();
	int64_t room = settings_int(settings, "agents.max_working");

	for (size_t i = 0; i < records->count; i++)
		room -= is_working(&records->items[i]);
	return room > 0 && !find_ahead(waiter, records, STATUS_QUEUED) &&
	       !find_ahead(waiter, records, STATUS_STARTING);
}

/* Not at once, since a decision may free the caller. */
static void decide_soon(void *owner)
{
	struct waiter *waiter = owner;

	ev_timer_start(waiter->loop, &waiter->decision);
}

static void on_ahead_closed(void *owner)
{
	channel_free(take_ptr(&((struct waiter *)owner)->ahead));
	decide_soon(owner);
}

static void on_ahead_frame(void *owner, const struct frame *frame)
{
	on_ahead_closed(owner);
}

static void on_registry_change(void *owner)
{
	struct waiter *waiter = owner;
	const struct records *records = registry_watch_records(waiter->registry);

	if (find_ahead(waiter, records, STATUS_QUEUED) || may_start(waiter, records))
		decide_soon(waiter);
}

static void on_settings_change(struct ev_loop *loop, ev_io *io, int revents)
{
	char events[4096];

	if (read(io->fd, events, sizeof(events)) > 0)
		decide_soon(io->data);
}

/* Without this watch, a new limit counts from the registry's next change. */
static void watch_settings(struct waiter *waiter)
{
	auto_free char *path = settings_user_path(), *dir = path_parent(path);
	auto_fd int changes = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);

	if (inotify_add_watch(changes, dir, IN_MOVED_TO | IN_CLOSE_WRITE) < 0)
		return;
	ev_io_set(&waiter->settings_changes, take_fd(&changes), EV_READ);
	ev_io_start(waiter->loop, &waiter->settings_changes);
}

static bool follow(struct waiter *waiter, const struct record *ahead)
{
	static const struct channel_events events = { on_ahead_frame, on_ahead_closed, NULL };
	auto_session struct session session = SESSION_INIT;
	auto_json cJSON *request = keeper_client_request("follow");
	struct error ignored;
	int sock = registry_find_same(ahead->name, ahead->id, &session, &ignored) < 0
			   ? -1
			   : keeper_client_try_connect(session.dir, &ignored);

	if (sock < 0)
		return false;
	stop_watching(waiter);
	waiter->ahead = channel_new(waiter->loop, sock, &events, waiter);
	channel_send_json(waiter->ahead, FRAME_REQUEST, request);
	return true;
}

/* Returns 1 once the record says that it is starting, and 0 if it has to wait. */
static int decide(struct waiter *waiter, struct error *err)
{
	auto_fd int lock = queue_lock(err);
	auto_records struct records records = { 0 };

	if (lock < 0 || registry_list(&records, err) < 0)
		return -1;

	const struct record *ahead = find_ahead(waiter, &records, STATUS_QUEUED);

	if (!registry_is_intact(&waiter->launch->session))
		return fail(err, 0, "its directory was deleted");
	if (may_start(waiter, &records)) {
		waiter->record->status = STATUS_STARTING;
		return record_save(waiter->launch->session.dir, waiter->record, err) < 0 ? -1 : 1;
	}
	if ((ahead && follow(waiter, ahead)) || waiter->registry)
		return 0;
	watch_settings(waiter);
	if (!(waiter->registry = registry_watch_new(waiter->loop, on_registry_change, waiter, err)))
		return -1;
	/* Something may have changed before the watch began. */
	decide_soon(waiter);
	return 0;
}

static void on_decision(struct ev_loop *loop, ev_timer *timer, int revents)
{
	struct waiter *waiter = timer->data;
	struct error err;
	int result = decide(waiter, &err);

	if (result < 0) {
		stop_watching(waiter);
		end(waiter, &err);
	}
	if (result)
		start(waiter);
}

/* Returns 1 if the reply is due now, and 0 if it comes later or never. */
static int serve(struct client *client, const char *name, const cJSON *request, struct error *err)
{
	struct waiter *waiter = client->waiter;

	if (text_equal(name, "wait") || text_equal(name, "stop")) {
		client->awaits_exit = true;
		return 1;
	}
	if (text_equal(name, "await")) {
		client->awaits_attention = text_equal(json_text(request, "for"), "attention");
		return 0;
	}
	/* Nothing changes after the first reply, until the connection closes. */
	if (text_equal(name, "changes"))
		return !client->changes_asked++;
	if (waiter->keeper) {
		fail(err, 0, "session %s is starting", waiter->record->name);
		err->code = EAGAIN;
		return fail_hint(err, "try again in a moment");
	}
	client->follows = text_equal(name, "follow");
	client->cancels = text_equal(name, "cancel");
	if (client->follows || client->cancels)
		return 0;
	if (text_equal(name, "rename"))
		return registry_rename(&waiter->launch->session, json_text(request, "name"), err)
			       ?: 1;
	return registry_fail_queued(waiter->record->name, err);
}

static void on_client_frame(void *owner, const struct frame *frame)
{
	struct client *client = owner;
	auto_json cJSON *request = frame_json(frame);
	const char *name = json_text(request, "request");
	struct error err;
	int result = frame->type == FRAME_REQUEST ? serve(client, name, request, &err) : 0;

	if (result < 0)
		reply_error(client, &err);
	else if (result)
		channel_send_json(client->channel, FRAME_REPLY, NULL);
	if (client->cancels || text_equal(name, "stop"))
		stop(client->waiter);
}

static void on_client(struct ev_loop *loop, ev_io *io, int revents)
{
	static const struct channel_events events = { on_client_frame, free_client, NULL };
	struct waiter *waiter = io->data;
	int sock = control_accept(io->fd);

	if (sock < 0) {
		if (errno == EMFILE || errno == ENFILE)
			ev_io_stop(loop, io); /* until a client disconnects */
		return;
	}

	struct client *client = xmalloc(sizeof(*client));

	*client = (struct client){ .waiter = waiter, .next = waiter->clients };
	client->channel = channel_new(loop, sock, &events, client);
	waiter->clients = client;
}

static void on_term(struct ev_loop *loop, ev_signal *signal, int revents)
{
	stop(signal->data);
}

static int set_up(struct waiter *waiter, struct error *err)
{
	int dir = waiter->launch->session.dir, listener = control_listen(dir, err);

	fd_silence_stdio();
	signal(SIGPIPE, SIG_IGN);
	signal(SIGHUP, SIG_IGN);
	keeper_resolve_settings_path();
	waiter->launch->policy_out = NULL;
	process_set_title("agenttop-queued");
	prctl(PR_SET_DUMPABLE, 0);
	if (listener < 0 || keeper_leave_directory(err) < 0)
		return -1;
	waiter->loop = ev_loop_new(EVBACKEND_POLL | EVFLAG_NOENV);
	ev_io_init(&waiter->listener, on_client, listener, EV_READ);
	ev_init(&waiter->settings_changes, on_settings_change);
	ev_signal_init(&waiter->term, on_term, SIGTERM);
	ev_timer_init(&waiter->decision, on_decision, 0, 0);
	waiter->listener.data = waiter->settings_changes.data = waiter;
	waiter->term.data = waiter->decision.data = waiter;
	ev_io_start(waiter->loop, &waiter->listener);
	ev_signal_start(waiter->loop, &waiter->term);
	decide_soon(waiter);
	waiter->record->keeper_pid = getpid();
	return record_save(dir, waiter->record, err);
}

_Noreturn void queue_waiter_main(struct launch *launch, const struct strlist *shown, int caller)
{
	struct waiter waiter = { .launch = launch,
				 .record = &launch->session.record,
				 .shown = shown };
	struct error err, ignored;

	if (set_up(&waiter, &err) < 0) {
		frame_send_json(caller, FRAME_ERROR, frame_put_error(&err), &ignored);
		_exit(1);
	}
	frame_send(caller, FRAME_REPLY, "{}", 2, &ignored);
	close(caller);
	ev_run(waiter.loop, 0);
	_exit(0);
}
