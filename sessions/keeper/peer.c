/*
 * peer.c - handle a client's frames, and send it replies and updates.
 *
 * A client runs as our own user, but may be stuck, killed or of another release. The memory that it
 * can make the keeper use is bounded, and a protocol error disconnects it.
 */
#include "sessions/keeper/peer.h"

#include <signal.h>

#include "core/control/control.h"
#include "sessions/keeper/console.h"
#include "sessions/keeper/failure_hint.h"
#include "sessions/keeper/lifecycle.h"
#include "sessions/keeper/requests.h"
#include "sessions/keeper/systemd_scope.h"
#include "sessions/keeper/turns.h"

#define PEERS_MAX 512
#define BEHIND_BYTES (256 << 10)
/* For a client that sends requests and never reads. */
#define BACKLOG_MAX (32 << 20)
/* Credit is sent in steps of this size, not for each keystroke. */
#define CREDIT_STEP (32 << 10)

static void leave_job(struct peer *peer)
{
	if (peer->job && peer->job->console)
		console_leave(peer->job->console, peer);
	peer->job = NULL;
}

static void peer_free(struct peer *peer)
{
	struct keeper *keeper = peer->keeper;
	struct peer **link = &keeper->peers;
	struct job *owned = peer->owner ? peer->job : NULL;

	leave_job(peer);
	if (peer->shows_pane && keeper->main->console)
		attached_note_pane(keeper->main->console->attached, peer->channel, 0, 0);
	while (*link != peer)
		link = &(*link)->next;
	*link = peer->next;
	keeper->peer_count--;
	channel_free(peer->channel);
	free(peer);
	if (owned)
		job_orphan(owned);
	if (keeper->listener.data)
		ev_io_start(keeper->loop, &keeper->listener);
	lifecycle_exit_if_done(keeper);
}

static void send_exit(struct peer *peer, cJSON *json)
{
	auto_free char *hint = peer->owner && peer->job && json_int(json, "status", 0)
				       ? failure_hint_find(peer->keeper->policy, &peer->job->tail)
				       : NULL;

	json_put_text(json, "hint", hint);
	leave_job(peer);
	channel_send_json(peer->channel, FRAME_EXIT, json);
	peer->awaits_exit = false;
	peer->finished = true;
}

/* Each returns false to disconnect the client. */

static bool handle_request(struct peer *peer, const struct frame *frame)
{
	auto_json cJSON *request = frame_json(frame);

	if (request)
		requests_serve(peer, request);
	return request && !peer->handed_over;
}

static bool handle_input(struct peer *peer, const struct frame *frame)
{
	if ((peer->uncredited += frame->len) > CONTROL_INPUT_WINDOW)
		return false;
	if (peer->view)
		peers_give_credit(peer->job);
	else if (peer->job->console)
		console_input(peer->job->console, peer, frame->payload, frame->len);
	else
		job_input(peer->job, frame->payload, frame->len);
	return true;
}

static bool handle_input_end(struct peer *peer, const struct frame *frame)
{
	if (peer->owner)
		job_end_input(peer->job);
	return true;
}

static bool handle_resize(struct peer *peer, const struct frame *frame)
{
	auto_json cJSON *json = frame_json(frame);

	peer_set_size(peer, json);
	if (peer->job->console)
		attached_note_size(peer->job->console->attached, peer->channel, peer->cols,
				   peer->rows);
	return true;
}

static bool handle_signal(struct peer *peer, const struct frame *frame)
{
	auto_json cJSON *json = frame_json(frame);
	int64_t number = json_int(json, "signal", 0);

	if (peer->owner && peer->job == peer->keeper->main && !peer->job->started)
		lifecycle_stop(peer->keeper, "stopped", 0);
	else if (!peer->view && number > 0 && number < NSIG)
		job_signal(peer->job, (int)number);
	return true;
}

static bool handle_close(struct peer *peer, const struct frame *frame)
{
	auto_json cJSON *json = frame_json(frame);

	if (peer->owner)
		job_close_output(peer->job,
				 json_int(json, "stream", 0) ? STREAM_STDERR : STREAM_STDOUT);
	return true;
}

static bool handle_detach(struct peer *peer, const struct frame *frame)
{
	auto_json cJSON *json = cJSON_CreateObject();
	struct job *owned = peer->owner ? peer->job : NULL;

	json_put_int(json, "status", 0);
	json_put_bool(json, "detached", true);
	send_exit(peer, json);
	peer->owner = false;
	if (owned)
		job_orphan(owned);
	return true;
}

static const struct {
	bool (*handle)(struct peer *peer, const struct frame *frame);
	bool needs_job;
} handlers[] = {
	[FRAME_REQUEST] = { handle_request, false },    [FRAME_INPUT] = { handle_input, true },
	[FRAME_INPUT_END] = { handle_input_end, true }, [FRAME_RESIZE] = { handle_resize, true },
	[FRAME_SIGNAL] = { handle_signal, true },       [FRAME_CLOSE] = { handle_close, true },
	[FRAME_DETACH] = { handle_detach, true },
};

static void on_frame(void *owner, const struct frame *frame)
{
	struct peer *peer = owner;
	bool known = frame->type < ARRAY_LEN(handlers) && handlers[frame->type].handle;

	/* It may have sent this before it got our last frame. */
	if (peer->finished)
		return;
	if (!known || (handlers[frame->type].needs_job && !peer->job) ||
	    channel_backlog(peer->channel) > BACKLOG_MAX ||
	    !handlers[frame->type].handle(peer, frame))
		peer_free(peer);
}

static void on_close(void *owner)
{
	peer_free(owner);
}

static void on_drain(void *owner)
{
	struct peer *peer = owner;

	if (peer->keeper->stage == STAGE_ENDED)
		peer_free(peer);
	else if (peer->job && peer->job->console)
		attached_note_drain(peer->job->console->attached, peer->channel);
	else if (peer->job && peer->owner)
		job_pause(peer->job, false);
}

struct peer *peer_new(struct keeper *keeper, int sock)
{
	static const struct channel_events events = { on_frame, on_close, on_drain };
	struct peer *peer = xmalloc(sizeof(*peer));

	*peer = (struct peer){ .keeper = keeper, .next = keeper->peers, .outdated = true };
	peer->sock = sock;
	peer->channel = channel_new(keeper->loop, sock, &events, peer);
	keeper->peers = peer;
	if (++keeper->peer_count >= PEERS_MAX)
		ev_io_stop(keeper->loop, &keeper->listener);
	return peer;
}

void peer_join(struct peer *peer, struct job *job, bool owner)
{
	peer->job = job;
	peer->owner = owner;
	if (job->console)
		console_join(job->console, peer);
}

void peer_set_size(struct peer *peer, const cJSON *json)
{
	peer->cols = (int)json_int(json, "cols", 0);
	peer->rows = (int)json_int(json, "rows", 0);
}

int peer_serve_pane(struct peer *peer, const cJSON *request, struct error *err)
{
	struct console *console = peer->keeper->main->console;

	if (!console)
		return fail(err, 0, "session %s has no screen", peer->keeper->record->name);
	peer->shows_pane = true;
	attached_note_pane(console->attached, peer->channel, (int)json_int(request, "cols", 0),
			   (int)json_int(request, "rows", 0));
	peer_reply(peer, NULL);
	return 0;
}

bool peer_is_behind(const struct peer *peer)
{
	return channel_backlog(peer->channel) > BEHIND_BYTES;
}

void peer_reply(struct peer *peer, const cJSON *json)
{
	channel_send_json(peer->channel, FRAME_REPLY, json);
}

void peer_reply_error(struct peer *peer, const struct error *why)
{
	auto_json cJSON *json = frame_put_error(why);

	channel_send_json(peer->channel, FRAME_ERROR, json);
}

void peers_report_start(struct job *job, const struct error *why)
{
	auto_json cJSON *json = cJSON_CreateObject();

	json_put_int(json, "pid", job->pid);
	json_put_text(json, "name", job->keeper->record->name);
	if (job->keeper->turns && job == job->keeper->main)
		json_put_strings(json, "warnings", turns_start_warnings(job->keeper->turns));
	for (struct peer *peer = job->keeper->peers; peer; peer = peer->next) {
		/* The caller of a detached session may log out as soon as it has the reply. */
		if (peer->starting != job || (!peer->job && systemd_scope_is_pending(job->keeper)))
			continue;
		peer->starting = NULL;
		if (why)
			peer_reply_error(peer, why);
		else
			peer_reply(peer, json);
		if (why && peer->job == job)
			leave_job(peer);
	}
}

void peers_report_exit(struct job *job, int status)
{
	auto_json cJSON *json = cJSON_CreateObject();

	json_put_int(json, "status", status);
	for (struct peer *peer = job->keeper->peers; peer; peer = peer->next)
		if (peer->job == job)
			send_exit(peer, json);
}

void peers_give_credit(struct job *job)
{
	for (struct peer *peer = job->keeper->peers; peer; peer = peer->next) {
		if (peer->job != job || peer->uncredited < CREDIT_STEP)
			continue;

		auto_json cJSON *json = cJSON_CreateObject();

		json_put_int(json, "bytes", (int64_t)peer->uncredited);
		channel_send_json(peer->channel, FRAME_CREDIT, json);
		peer->uncredited = 0;
	}
}

void peers_notify(struct keeper *keeper)
{
	for (struct peer *peer = keeper->peers; peer; peer = peer->next) {
		if (peer->follows)
			peer_reply(peer, NULL);
		peer->outdated = !peer->follows;
		peer->follows = false;
	}
}

void peers_end(struct keeper *keeper)
{
	auto_json cJSON *json = cJSON_CreateObject();
	auto_free char *outcome = record_outcome(keeper->record);

	json_put_int(json, "status", record_exit_status(keeper->record));
	json_put_text(json, "outcome", outcome);
	json_put_text(json, "ended_as", status_names[keeper->record->status]);
	json_put_int(json, "exit_code", keeper->record->exit_code);
	json_put_strings(json, "notes", &keeper->notes);
	peers_report_start(keeper->main, keeper->failed ? &keeper->failure : NULL);
	for (struct peer *peer = keeper->peers, *next; peer; peer = next) {
		next = peer->next;
		if (peer->job || peer->awaits_exit)
			send_exit(peer, json);
		peer->finished = true;
		if (!channel_backlog(peer->channel))
			peer_free(peer);
	}
}
