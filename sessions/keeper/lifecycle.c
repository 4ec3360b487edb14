/*
 * lifecycle.c - a session's state machine.
 *
 * The exit status reaches the disk before any client gets it, so a crash cannot lose it.
 */
#include "sessions/keeper/lifecycle.h"

#include <signal.h>
#include <sys/file.h>
#include <sys/wait.h>

#include "core/base/text.h"
#include "core/base/timer.h"
#include "core/base/units.h"
#include "core/control/control.h"
#include "core/exec/subprocess.h"
#include "core/gc/trash.h"
#include "sessions/clone/removal.h"
#include "sessions/keeper/conversation.h"
#include "sessions/keeper/job.h"
#include "sessions/keeper/notify_command.h"
#include "sessions/keeper/peer.h"
#include "sessions/keeper/turns.h"

/* After the end, how long to wait for a client that has stopped reading. */
#define EXIT_TIMEOUT_S 5.0
/* For the clone check, after the grace. Less than `stop` waits before it kills the keeper. */
#define CLONE_TIMEOUT_S 3.0

enum lifecycle_event {
	EVENT_STARTED,
	EVENT_FAILED,
	EVENT_STOP,
	EVENT_EXITED,
	EVENTS
};

static void set_running(struct keeper *keeper)
{
	int64_t timeout_ms = keeper->request->timeout_ms;

	if (keeper->stage == STAGE_STARTING)
		keeper->stage = STAGE_RUNNING;
	keeper->record->status = STATUS_RUNNING;
	cJSON_DeleteItemFromObject(keeper->record->extra, RECORD_TICKET);
	keeper->record->keeper_pid = getpid();
	keeper->record->init_pid = keeper->sandbox.pid;
	if (timeout_ms)
		timer_restart(keeper->loop, &keeper->timeout, (double)timeout_ms / 1000);
	keeper_start_parts(keeper);
	keeper_audit(keeper, "started", NULL, "");
	keeper_save(keeper);
}

static void schedule_kill(struct keeper *keeper)
{
	timer_restart(keeper->loop, &keeper->grace,
		      (double)(keeper->kill_at_ms - units_monotonic_ms()) / 1000);
}

static void terminate(struct keeper *keeper)
{
	keeper->stage = STAGE_STOPPING;
	/* No command runs yet, so none needs the grace. */
	if (turns_is_starting(keeper->turns))
		keeper->kill_at_ms = units_monotonic_ms();
	if (keeper->kill_at_ms > units_monotonic_ms())
		sandbox_terminate(&keeper->sandbox);
	schedule_kill(keeper);
}

static void record_exit(struct keeper *keeper)
{
	struct record *record = keeper->record;
	int status = keeper->wait_status < 0 ? SIGKILL : keeper->wait_status;

	if (!keeper->failed && !keeper->main->started) {
		fail(&keeper->failure, 0, "start the sandbox: it %s before the command ran",
		     record->reason ? "was stopped" : "died");
		fail_status(&keeper->failure, EXIT_SANDBOX);
		keeper->failed = true;
	}
	if (keeper->failed) {
		record->status = STATUS_FAILED;
		record->exit_code = keeper->failure.status;
		string_set(&record->reason, keeper->failure.text);
	} else if (WIFSIGNALED(status)) {
		record->status = STATUS_KILLED;
		record->signal = WTERMSIG(status);
	} else {
		record->status = STATUS_EXITED;
		record->exit_code = WEXITSTATUS(status);
	}
	record->ended_ms = units_now_ms();
	record->keeper_pid = record->init_pid = 0;
	record->state = STATE_NONE;
	string_set(&record->state_source, NULL);
	record_clear(record, ATTENTION_AGENT, NULL);
	record_clear(record, ATTENTION_NETWORK, NULL);
	record_clear(record, ATTENTION_REQUEST, NULL);
}

static bool is_exit_seen(const struct keeper *keeper)
{
	for (const struct peer *peer = keeper->peers; peer; peer = peer->next)
		if (peer->job == keeper->main || peer->awaits_exit || peer->awaited_states ||
		    (keeper->failed && peer->starting))
			return true;
	return text_equal(keeper->record->reason, "stopped");
}

static void release_session(struct keeper *keeper)
{
	struct launch *launch = keeper->launch;
	auto_free char *outcome = record_outcome(keeper->record);
	auto_json cJSON *json = record_json(keeper->record);
	bool unapplied = json_bool(keeper->record->extra, RECORD_UNAPPLIED);
	struct error ignored, err;

	keeper_audit(keeper, "ended", json, "status exit_code signal reason");
	if (keeper->listener.data) {
		ev_io_stop(keeper->loop, &keeper->listener);
		unlinkat(launch->session.dir, CONTROL_SOCKET, 0);
		keeper->listener.data = NULL;
	}
	if (!is_exit_seen(keeper))
		keeper_raise(keeper, ATTENTION_EXIT, outcome);
	/* Nobody is there to see a start from the queue fail. */
	if (!launch->request.remove || unapplied || keeper->needs_trash ||
	    record_ticket(keeper->record) || registry_remove(&launch->session, &ignored) < 0)
		keeper_save(keeper);
	if (keeper->needs_trash && trash_put(&launch->session, &err) < 0)
		strlist_adopt(&keeper->notes,
			      xasprintf("session %s is kept: %s", keeper->record->name, err.text));
	/* A child that was forked just now may not have closed its copies of the locks yet. */
	for (size_t i = 0; i < launch->policy.volume_count; i++) {
		flock(launch->policy.volumes[i].fd, LOCK_UN);
		drop_fd(&launch->policy.volumes[i].fd);
	}
	/* After a failed start from the queue, the waiter still needs the lock that they share. */
	if (record_ticket(keeper->record))
		drop_fd(&launch->session.lock);
	else
		registry_unlock(&launch->session);
}

static void end(struct keeper *keeper)
{
	keeper->stage = STAGE_ENDED;
	ev_timer_stop(keeper->loop, &keeper->timeout);
	ev_timer_stop(keeper->loop, &keeper->grace);
	ev_timer_stop(keeper->loop, &keeper->clone_timeout);
	jobs_end(keeper);
	record_exit(keeper);
	keeper_end_parts(keeper);
	release_session(keeper);
	peers_end(keeper);
	timer_restart(keeper->loop, &keeper->exit_timeout, EXIT_TIMEOUT_S);
	lifecycle_exit_if_done(keeper);
}

static void kill_sandbox(struct keeper *keeper)
{
	keeper->stage = STAGE_STOPPING;
	if (keeper->sandbox.pid)
		sandbox_kill(&keeper->sandbox);
	else
		end(keeper);
}

static void (*const transitions[STAGES][EVENTS])(struct keeper *keeper) = {
	[STAGE_STARTING] = { [EVENT_STARTED] = set_running,
			     [EVENT_FAILED] = kill_sandbox,
			     [EVENT_STOP] = terminate,
			     [EVENT_EXITED] = end },
	[STAGE_RUNNING] = { [EVENT_FAILED] = kill_sandbox,
			    [EVENT_STOP] = terminate,
			    [EVENT_EXITED] = end },
	[STAGE_STOPPING] = { [EVENT_STARTED] = set_running,
			     [EVENT_FAILED] = kill_sandbox,
			     [EVENT_STOP] = schedule_kill,
			     [EVENT_EXITED] = end },
};

static void dispatch(struct keeper *keeper, enum lifecycle_event event)
{
	if (transitions[keeper->stage][event])
		transitions[keeper->stage][event](keeper);
}

void lifecycle_started(struct keeper *keeper)
{
	dispatch(keeper, EVENT_STARTED);
}

void lifecycle_fail(struct keeper *keeper, const struct error *why)
{
	if (!keeper->failed)
		keeper->failure = *why;
	keeper->failed = true;
	dispatch(keeper, EVENT_FAILED);
}

void lifecycle_stop(struct keeper *keeper, const char *reason, int64_t grace_ms)
{
	int64_t kill_at_ms = units_monotonic_ms() + MIN(grace_ms, INT64_MAX / 2);

	if (keeper->stage < STAGE_STOPPING && keeper->wait_status < 0)
		string_set(&keeper->record->reason, reason);
	if (!keeper->kill_at_ms || kill_at_ms < keeper->kill_at_ms)
		keeper->kill_at_ms = kill_at_ms;
	turns_hurry(keeper->turns);
	dispatch(keeper, EVENT_STOP);
}

static int check_clone(const void *argument, cJSON *value, struct error *err)
{
	const struct keeper *keeper = argument;
	enum removal_mode mode = keeper->request->remove ? REMOVAL_CHECK : REMOVAL_ASK;
	auto_session struct session session = SESSION_INIT;
	auto_strlist struct strlist notes = { 0 };

	if (registry_find_same(keeper->record->name, keeper->record->id, &session, err) < 0)
		return -1;

	int trash = removal_check(&session, mode, &notes, err);

	if (trash < 0)
		return -1;
	json_put_bool(value, "trash", trash);
	json_put_strings(value, "notes", &notes);
	return 0;
}

/* The record says from the start that work is unapplied. Only a check that finds none clears it. */
static void on_clone_checked(void *owner, struct subprocess_result *result)
{
	struct keeper *keeper = owner;

	json_put_bool(record_extra(keeper->record), RECORD_UNAPPLIED, result->status != 0);
	unapplied_set_applied(keeper->record, result->status == 0);
	keeper->needs_trash = json_bool(result->value, "trash");
	json_strings(result->value, "notes", &keeper->notes);
	if (result->status && keeper->request->remove)
		strlist_adopt(
			&keeper->notes,
			xasprintf("session %s is kept: %s; %s", keeper->record->name,
				  result->value ? result->error.text : "it may hold unapplied work",
				  *result->error.hint ? result->error.hint
						      : "removing it checks again"));
	subprocess_free(take_ptr(&keeper->clone_check));
	dispatch(keeper, EVENT_EXITED);
}

/* Work is checked before anything may remove it. git can take seconds, so in a subprocess. */
static void start_clone_check(struct keeper *keeper)
{
	struct subprocess_options options = { check_clone, keeper, .death_signal = SIGKILL,
					      .on_done = on_clone_checked, .owner = keeper };
	struct error ignored;

	if (!keeper->request->clone)
		cJSON_DeleteItemFromObject(keeper->record->extra, RECORD_UNAPPLIED);
	if (keeper->unaccepted && keeper->request->remove)
		json_put_bool(record_extra(keeper->record), RECORD_UNAPPLIED, true);
	if (keeper->request->clone || (keeper->unaccepted && keeper->request->remove))
		keeper->clone_check = subprocess_start(keeper->loop, &options, &ignored);
	if (!keeper->clone_check)
		dispatch(keeper, EVENT_EXITED);
}

static void end_turns(struct keeper *keeper)
{
	turns_end(keeper, start_clone_check);
}

void lifecycle_exited(struct keeper *keeper)
{
	keeper->stage = STAGE_STOPPING;
	file_watch_finish(keeper);
	conversation_finish(keeper, end_turns);
}

static _Noreturn void exit_keeper(struct keeper *keeper)
{
	ev_timer_stop(keeper->loop, &keeper->exit_timeout);
	notify_command_finish(keeper->notifier);
	/* Nothing waits for this process any more, so collecting here delays nobody. */
	session_gc_run_if_due(removal_check_expired);
	_exit(0);
}

void lifecycle_exit_if_done(struct keeper *keeper)
{
	if (keeper->stage == STAGE_ENDED && !keeper->peers && ev_is_active(&keeper->exit_timeout))
		exit_keeper(keeper);
}

static void on_timeout(struct ev_loop *loop, ev_timer *timer, int revents)
{
	struct keeper *keeper = timer->data;

	lifecycle_stop(keeper, "timeout", keeper->request->grace_ms);
}

static void on_grace(struct ev_loop *loop, ev_timer *timer, int revents)
{
	struct keeper *keeper = timer->data;

	sandbox_kill(&keeper->sandbox);
	if (keeper->request->clone)
		ev_timer_start(loop, &keeper->clone_timeout);
}

static void on_clone_timeout(struct ev_loop *loop, ev_timer *timer, int revents)
{
	subprocess_signal(((struct keeper *)timer->data)->clone_check, SIGKILL);
}

/* A foreground client gets all output, however slowly it reads. */
static void on_exit_timeout(struct ev_loop *loop, ev_timer *timer, int revents)
{
	struct keeper *keeper = timer->data;

	for (const struct peer *peer = keeper->peers; peer; peer = peer->next) {
		if (peer->owner) {
			timer_restart(keeper->loop, timer, EXIT_TIMEOUT_S);
			return;
		}
	}
	exit_keeper(keeper);
}

void lifecycle_init(struct keeper *keeper)
{
	keeper->wait_status = -1;
	ev_init(&keeper->timeout, on_timeout);
	ev_init(&keeper->grace, on_grace);
	ev_init(&keeper->exit_timeout, on_exit_timeout);
	ev_timer_init(&keeper->clone_timeout, on_clone_timeout, CLONE_TIMEOUT_S, CLONE_TIMEOUT_S);
	keeper->timeout.data = keeper->grace.data = keeper;
	keeper->exit_timeout.data = keeper->clone_timeout.data = keeper;
}
