/*
 * turns.c - decide where a session's turns begin and end, and take their checkpoints.
 *
 * One subprocess runs at a time. Enter is held until the checkpoint at a turn's beginning is done,
 * and the state that ends a turn until the one at its end is, so neither the session nor the user
 * can write on the wrong side of it. Past a bound the session goes on, and the subprocess too.
 */
#include "sessions/keeper/turns.h"

#include <signal.h>
#include <string.h>

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/base/timer.h"
#include "core/exec/subprocess.h"
#include "sessions/checkpoint/session_report.h"
#include "sessions/checkpoint/turn.h"
#include "sessions/clone/changes.h"
#include "sessions/clone/clone.h"
#include "sessions/keeper/checks.h"
#include "sessions/keeper/console.h"
#include "sessions/keeper/lifecycle.h"
#include "sessions/terminal/input/keys.h"

#define WAIT_S 5.0
#define WAIT_STOPPING_S 1.5
#define INTERVAL_S 60.0
/* How long a program has to start working after Enter. */
#define REACTION_S (STATE_ACTIVITY_MS / 1000.0)
/* Enter in the kitty keyboard protocol starts with this. */
#define KITTY_ENTER "\033[13"

/* Until a turn is confirmed, Enter begins another, and so leaves out the user's earlier edits. */
enum turn {
	TURN_NONE,
	TURN_UNPROMPTED, /* an agent's start without a prompt: Enter discards it */
	TURN_UNASKED,    /* any other start, or output that nothing asked for */
	TURN_ENTERED,    /* the program has not yet reacted to Enter */
	TURN_CONFIRMED,
};

struct turns {
	struct keeper *keeper;
	enum turn turn;
	struct subprocess *child;
	enum checkpoint_event running; /* that of `child` */
	enum checkpoint_event next;    /* if `queued` */
	bool queued;
	bool holds_state; /* a turn has ended, and the record does not say so yet */
	bool in_paste;
	bool was_unasked; /* the last turn */
	int64_t count;    /* of the turns that changed something */
	ev_timer bound, interval, reaction;
	char *failure; /* the attention item, while checkpoints fail */
	struct strlist start_warnings;
	void (*on_ended)(struct keeper *keeper);
};

/* No copy of a login that --auth-json-source names may outlive the session. */
static int exclude_login(const struct checkpoints *store, const struct request *request,
			 struct error *err)
{
	auto_free char *real =
		request->agent.auth_source ? realpath(request->agent.auth_source, NULL) : NULL;
	const char *inside = real ? path_within(real, request->project) : NULL;

	return inside ? scan_exclude(store->path, inside, err) : 0;
}

static int take_checkpoint(const void *argument, cJSON *value, struct error *err)
{
	const struct turns *turns = argument;
	const struct record *record = turns->keeper->record;
	auto_checkpoints struct checkpoints store = CHECKPOINTS_INIT;
	auto_strlist struct strlist large = { 0 };

	if (checkpoints_open_session(&store, record, err) < 0 ||
	    exclude_login(&store, turns->keeper->request, err) < 0)
		return -1;
	/* After a long wait for the lock, the last checkpoint may have been taken already. */
	if (turns->running != CHECKPOINT_END && turns->running != CHECKPOINT_TURN_END &&
	    !checkpoints_session_runs(record->name, record->id, NULL))
		return 0;

	int64_t before = checkpoints_turn_count(&store);

	if (!checkpoint_take(&store, turns->running, NULL, err))
		return -1;
	session_report_large_files(&store, turns->running == CHECKPOINT_START, &large);
	json_put_strings(value, "large", &large);
	json_put_int(value, "turns", checkpoints_turn_count(&store));
	if (checkpoints_turn_count(&store) != before || !record->changes.known)
		session_report_changes(&store, record->name, record->id, changes_count_moved);
	return 0;
}

static struct agent_state *agent_of(const struct turns *turns)
{
	const struct console *console = turns->keeper->main->console;

	return console ? console->agent : NULL;
}

/* A client on pipes sees no attention item, and none does after the end. */
static void tell(struct turns *turns, const char *text)
{
	struct keeper *keeper = turns->keeper;

	if (turns->running == CHECKPOINT_START)
		strlist_add(&turns->start_warnings, text);
	else if (turns->running == CHECKPOINT_END || !keeper->request->tty)
		strlist_add(&keeper->notes, text);
}

static void note_failure(struct turns *turns, const struct error *why)
{
	if (turns->failure)
		return;
	turns->failure = xasprintf("running without checkpoints: %s%s%s", why->text,
				   *why->hint ? "; " : "", why->hint);
	tell(turns, turns->failure);
	keeper_raise(turns->keeper, ATTENTION_FILES, turns->failure);
}

static void note_success(struct turns *turns, const cJSON *value)
{
	auto_strlist struct strlist large = { 0 };
	auto_free char *failure = take_ptr(&turns->failure);

	if (failure)
		keeper_clear(turns->keeper, ATTENTION_FILES, failure);
	json_strings(value, "large", &large);
	strlist_each (line, &large) {
		tell(turns, line);
		if (turns->running != CHECKPOINT_START)
			keeper_raise(turns->keeper, ATTENTION_FILES, line);
	}
}

static void on_taken(void *owner, struct subprocess_result *result);

static void run_next(struct turns *turns)
{
	struct subprocess_options options = { take_checkpoint, turns, .on_done = on_taken,
					      .owner = turns };
	struct error err;

	turns->running = turns->next;
	turns->queued = false;
	/* Only the first dies with the keeper, which would leave its turn open for good. */
	options.death_signal = turns->running == CHECKPOINT_START ? SIGKILL : 0;
	if (!(turns->child = subprocess_start(turns->keeper->loop, &options, &err)))
		note_failure(turns, &err);
}

/* Every event but the timer's ends the open turn, so the later of two does the work of both. */
static void take(struct turns *turns, enum checkpoint_event event)
{
	if (event == CHECKPOINT_TIMER && turns->child)
		return;
	turns->next = event;
	turns->queued = true;
	if (!turns->child)
		run_next(turns);
}

static void wait_for_checkpoint(struct turns *turns, double limit_s)
{
	timer_restart(turns->keeper->loop, &turns->bound, turns->child ? limit_s : 0);
}

static void release(struct turns *turns)
{
	struct keeper *keeper = turns->keeper;
	struct agent_state *agent = agent_of(turns);

	ev_timer_stop(keeper->loop, &turns->bound);
	if (turns->on_ended) {
		/* The keeper is about to exit, so the store's lock has to order the two. */
		if (turns->queued) {
			subprocess_abandon(take_ptr(&turns->child));
			run_next(turns);
		}
		subprocess_abandon(take_ptr(&turns->child));
		turns->on_ended(keeper);
		return;
	}
	if (keeper->main->input_held) {
		job_release_input(keeper->main);
		agent_state_note_release(agent);
		timer_restart(keeper->loop, &turns->reaction, REACTION_S);
	}
	if (turns->holds_state) {
		turns->holds_state = false;
		agent_state_evaluate(agent);
	}
}

static void spawn_command(struct turns *turns)
{
	struct keeper *keeper = turns->keeper;
	struct error err;

	if (keeper->stage == STAGE_STARTING && job_spawn(keeper->main, NULL, &err) < 0) {
		fail_status(&err, EXIT_SANDBOX);
		lifecycle_fail(keeper, &err);
	}
}

/* If the checkpoint has failed, anything may have changed. */
static void tell_checks(struct turns *turns, const struct subprocess_result *result)
{
	int64_t count = json_int(result->value, "turns", turns->count);
	bool ends = turns->running == CHECKPOINT_TURN_END || turns->running == CHECKPOINT_END;

	if (turns->running != CHECKPOINT_START &&
	    (count != turns->count || (ends && result->status)))
		checks_note_change(turns->keeper->checks);
	turns->count = count;
	if (ends && !turns->queued)
		checks_note_turn_end(turns->keeper->checks, turns->was_unasked);
}

static void on_taken(void *owner, struct subprocess_result *result)
{
	struct turns *turns = owner;

	if (result->status)
		note_failure(turns, &result->error);
	else
		note_success(turns, result->value);
	tell_checks(turns, result);
	subprocess_free(take_ptr(&turns->child));
	if (turns->running == CHECKPOINT_START)
		spawn_command(turns);
	if (turns->queued)
		run_next(turns);
	if (!turns->child && ev_is_active(&turns->bound))
		release(turns);
}

static void on_bound(struct ev_loop *loop, ev_timer *timer, int revents)
{
	release(timer->data);
}

/* A blocked agent changes nothing more, so the keeper need not wake again. */
static void on_interval(struct ev_loop *loop, ev_timer *timer, int revents)
{
	struct turns *turns = timer->data;

	take(turns, CHECKPOINT_TIMER);
	if (turns->keeper->record->state != STATE_BLOCKED)
		timer_restart(loop, timer, INTERVAL_S);
}

static void begin_turn(struct turns *turns, enum turn turn, enum checkpoint_event event)
{
	turns->turn = turn;
	checks_note_turn_begin(turns->keeper->checks);
	timer_restart(turns->keeper->loop, &turns->interval, INTERVAL_S);
	take(turns, event);
}

static void end_turn(struct turns *turns, enum checkpoint_event event)
{
	turns->was_unasked = turns->turn == TURN_UNASKED;
	turns->turn = TURN_NONE;
	ev_timer_stop(turns->keeper->loop, &turns->interval);
	ev_timer_stop(turns->keeper->loop, &turns->reaction);
	take(turns, event);
}

static bool is_in_turn(const struct turns *turns, enum state state)
{
	return state == STATE_WORKING ||
	       (state == STATE_BLOCKED && turns->keeper->request->agent.profile);
}

static void on_reaction(struct ev_loop *loop, ev_timer *timer, int revents)
{
	struct turns *turns = timer->data;

	if (turns->turn == TURN_ENTERED && !turns->keeper->main->input_held &&
	    !is_in_turn(turns, turns->keeper->record->state))
		end_turn(turns, CHECKPOINT_TURN_END);
}

int turns_start(struct keeper *keeper, struct error *err)
{
	const struct request *request = keeper->request;
	const struct agent_options *agent = &request->agent;

	if (!request_has_checkpoints(request) || json_get(keeper->record->extra, CLONE_OWNER))
		return job_spawn(keeper->main, NULL, err);

	struct turns *turns = keeper->turns = xcalloc(1, sizeof(*turns));
	bool prompted = agent->prompt || request->command.count > !agent->composed;

	turns->keeper = keeper;
	ev_init(&turns->bound, on_bound);
	ev_init(&turns->interval, on_interval);
	ev_init(&turns->reaction, on_reaction);
	turns->bound.data = turns->interval.data = turns->reaction.data = turns;
	begin_turn(turns, agent->profile && !prompted ? TURN_UNPROMPTED : TURN_UNASKED,
		   CHECKPOINT_START);
	return turns->child ? 0 : job_spawn(keeper->main, NULL, err);
}

bool turns_is_busy(const struct turns *turns)
{
	return turns && turns->child;
}

bool turns_is_starting(const struct turns *turns)
{
	return turns && turns->child && turns->running == CHECKPOINT_START;
}

const struct strlist *turns_start_warnings(const struct turns *turns)
{
	return &turns->start_warnings;
}

static bool starts_with(const char *at, const char *end, const char *prefix)
{
	return (size_t)(end - at) >= strlen(prefix) && memcmp(at, prefix, strlen(prefix)) == 0;
}

/* A line break inside a bracketed paste is text. */
static bool has_enter(struct turns *turns, const char *at, const char *end)
{
	bool found = false;

	for (; at < end; at++) {
		if (*at == *KEYS_PASTE_START && starts_with(at, end, KEYS_PASTE_START))
			turns->in_paste = true;
		else if (*at == *KEYS_PASTE_END && starts_with(at, end, KEYS_PASTE_END))
			turns->in_paste = false;
		else if (!turns->in_paste)
			found |= *at == '\r' || *at == '\n' || starts_with(at, end, KITTY_ENTER);
	}
	return found;
}

void turns_note_input(struct turns *turns, const char *bytes, size_t len)
{
	if (!turns || !has_enter(turns, bytes, bytes + len) || !agent_of(turns) ||
	    turns->on_ended || turns->turn == TURN_CONFIRMED || turns->keeper->main->input_held)
		return;
	begin_turn(turns, TURN_ENTERED,
		   turns->turn == TURN_UNPROMPTED ? CHECKPOINT_TURN_RESET : CHECKPOINT_TURN_BEGIN);
	turns->keeper->main->input_held = true;
	wait_for_checkpoint(turns, WAIT_S);
}

static void note_work(struct turns *turns, const struct state_reading *reading)
{
	enum turn turn = reading->evidence == EVIDENCE_RULE ? TURN_CONFIRMED : TURN_UNASKED;

	if (reading->evidence == EVIDENCE_ECHO)
		return;
	/* If nobody has seen the last turn end, what changed since then is this turn's. */
	if (turns->turn == TURN_NONE)
		begin_turn(turns, turn,
			   turns->holds_state ? CHECKPOINT_TURN_FOLLOW : CHECKPOINT_TURN_BEGIN);
	else if (turn == TURN_CONFIRMED || turns->turn == TURN_ENTERED)
		turns->turn = TURN_CONFIRMED;
	timer_ensure(turns->keeper->loop, &turns->interval, INTERVAL_S);
}

bool turns_note_state(struct turns *turns, const struct state_reading *reading)
{
	if (!turns)
		return true;
	if (turns->on_ended || turns->keeper->main->input_held)
		return !turns->on_ended && reading->state == STATE_WORKING;
	if (reading->state == STATE_WORKING) {
		note_work(turns, reading);
		return true;
	}
	if (is_in_turn(turns, reading->state) && turns->turn != TURN_NONE) {
		if (turns->turn != TURN_UNPROMPTED)
			turns->turn = TURN_CONFIRMED;
		return true;
	}
	/* After Enter, the state from before it lasts until the program reacts. */
	if (turns->turn != TURN_NONE && (turns->turn != TURN_ENTERED || reading->reported ||
					 is_in_turn(turns, turns->keeper->record->state))) {
		end_turn(turns, CHECKPOINT_TURN_END);
		turns->holds_state = true;
		wait_for_checkpoint(turns, WAIT_S);
	}
	return !turns->holds_state;
}

void turns_end(struct keeper *keeper, void (*on_done)(struct keeper *keeper))
{
	struct turns *turns = keeper->turns;

	if (!turns) {
		on_done(keeper);
		return;
	}
	if (turns_is_starting(turns))
		subprocess_free(take_ptr(&turns->child));
	turns->on_ended = on_done;
	/* A first checkpoint that was cut short is not taken again. */
	if (keeper->main->started || keeper->record->changes.known)
		end_turn(turns, CHECKPOINT_END);
	ev_timer_stop(keeper->loop, &turns->interval);
	wait_for_checkpoint(turns, keeper->kill_at_ms ? WAIT_STOPPING_S : WAIT_S);
}

void turns_hurry(struct turns *turns)
{
	if (turns && turns->on_ended && ev_is_active(&turns->bound) &&
	    ev_timer_remaining(turns->keeper->loop, &turns->bound) > WAIT_STOPPING_S)
		wait_for_checkpoint(turns, WAIT_STOPPING_S);
}
