/*
 * agent_state.c - track whether the program on a pty is working, blocked or idle.
 *
 * The rules are evaluated soon after output, and again when it has stopped. One timer does both,
 * and none runs while the program is quiet. State changes are written at most every 25 ms.
 *
 * The terminal gives a reading. The record gets it only once a script could act on it: the agent
 * has started, has reacted to its prompt, and has drawn its answer. Until then the record keeps its
 * state.
 */
#include "sessions/keeper/pty/agent_state.h"

#include <errno.h>
#include <fnmatch.h>
#include <signal.h>
#include <unistd.h>

#include "core/base/text.h"
#include "core/base/timer.h"
#include "core/base/units.h"
#include "sessions/keeper/pty/state_record.h"

#define CHECK_MS 25
/* Output so soon after a key is its echo, not work. */
#define ECHO_MS 150
/* Output so soon after other input than Enter begins no turn. */
#define REDRAW_MS 1000
/* A synchronised update that lasts longer is evaluated unfinished. */
#define UPDATE_MS 500
/* How long an agent has to react to a submission, and to its first prompt. */
#define REACTION_MS 10000
#define FIRST_PROMPT_MS 30000
/* The same for a program that takes no pastes, and so is not the agent's own interface. */
#define WRAPPER_PROMPT_MS 4000
/* How long a starting agent may be silent, with some text on the screen and with none. */
#define START_MS 10000
#define BLANK_MS 60000
/* An answer is drawn once output has paused this long, or at the latest after the second. */
#define DRAWN_MS 250
#define DRAWN_MAX_MS 1000
/* How long a question has to react to a key. */
#define ANSWER_MS 2000
#define SOURCE_QUEUE "queued prompt"
#define SOURCE_SUBMISSION "send --enter"

struct agent_state {
	struct agent_setup setup;
	struct terminal *term; /* these two are from `setup` */
	struct record *record;
	struct state_record shown;

	ev_timer timer;
	bool check_due; /* the timer fires within CHECK_MS */
	int64_t active_until_ms, echo_until_ms, checked_ms, output_ms;
	int64_t redraw_until_ms, output_until_ms; /* for the evidence */
	int64_t recheck_ms;                       /* when a reading that waits is due, or 0 */
	struct state_result result;
	int64_t result_since_ms;
	int64_t submitted_until_ms; /* 0 unless `result` is from before a submission */

	bool starting;     /* it has not yet shown that it is ready */
	bool given_prompt; /* its command line has one */
	bool in_turn;
	bool finished;                   /* a turn has ended, and nobody has typed since */
	bool ready;                      /* see `agent_state_is_ready` */
	bool queued;                     /* prompts are waiting */
	bool recorded;                   /* the conversation has the last turn */
	char *failure;                   /* by the conversation, why that turn failed */
	char *last_before;               /* the record's `last` at the latest submission */
	bool expects_turn, turn_missing; /* after a prompt that it has shown in its input box */
	bool selection_moved; /* perhaps: a key that was no answer has gone to the dialog */
	bool unreported;      /* the record has not had the end of the last turn */
	char *hold;

	int64_t questions_closed;  /* how many questions have ended */
	int64_t erased_ms;         /* 0 unless the question is missing from the terminal */
	int64_t answered_until_ms; /* 0 unless a key has gone to this question */

	unsigned reports;
	pid_t reporter; /* the foreground process group at the last report */
};

static void wake_in(struct agent_state *agent, int64_t ms)
{
	timer_restart(agent->setup.loop, &agent->timer, (double)ms / 1000);
	agent->check_due = ms <= CHECK_MS;
}

static void check_soon(struct agent_state *agent)
{
	if (!agent->check_due)
		wake_in(agent, CHECK_MS);
}

/* If `due_ms` is still to come, has the state evaluated again then. */
static bool waits_until(struct agent_state *agent, int64_t due_ms)
{
	if (agent->checked_ms >= due_ms)
		return false;
	agent->recheck_ms = agent->recheck_ms ? MIN(agent->recheck_ms, due_ms) : due_ms;
	return true;
}

static bool set_state(struct agent_state *agent, enum state state, const char *source,
		      const char *message)
{
	auto_strlist struct strlist answers = { 0 };
	bool asks = state == STATE_BLOCKED && !text_equal(source, STATE_SOURCE_BUDGET);
	bool changed = state_record_set(&agent->shown, state, source, message,
					asks ? agent->questions_closed + 1 : 0);

	for (const char *const *name = state_answer_names; *name; name++) {
		auto_strlist struct strlist keys = { 0 };

		if (agent_state_keys(agent, *name, 1, &keys))
			strlist_add(&answers, *name);
	}
	return state_record_set_answers(&agent->shown, &answers) || changed;
}

static void publish(struct agent_state *agent, enum state state, const char *source,
		    const char *message)
{
	if (set_state(agent, state, source, message))
		agent->setup.events->on_change(agent->setup.owner);
}

static bool is_guess(const struct state_result *result)
{
	return text_equal(result->source, STATE_SOURCE_ACTIVITY);
}

static enum evidence evidence_of(const struct agent_state *agent, int64_t now)
{
	if (!is_guess(&agent->result))
		return EVIDENCE_RULE;
	return now < agent->output_until_ms && !state_rules_has(agent->setup.rules, STATE_WORKING)
		       ? EVIDENCE_OUTPUT
		       : EVIDENCE_ECHO;
}

static const char *skip_breaks(const char *text)
{
	while (*text == ' ')
		text = skip_prefix(text, STATE_LINE_BREAK) ?: text + 1;
	return text;
}

/* Spaces do not count, since a resize moves the line breaks. */
static bool same_words(const char *a, const char *b)
{
	for (a = a ?: "", b = b ?: "";; a++, b++) {
		a = skip_breaks(a);
		b = skip_breaks(b);
		if (*a != *b || !*a)
			return *a == *b;
	}
}

static bool same_reading(const struct state_result *a, const struct state_result *b)
{
	return a->state == b->state && a->rule == b->rule && same_words(a->message, b->message);
}

/* A program that is killed inside a shell cannot withdraw its report. */
static void forget_dead_reporter(struct agent_state *agent)
{
	if (agent->reporter <= 0 || tcgetpgrp(agent->setup.pty) == agent->reporter ||
	    kill(-agent->reporter, 0) == 0 || errno != ESRCH)
		return;
	agent->reporter = 0;
	agent->in_turn = false;
	terminal_abandon_reports(agent->term);
}

static void begin_turn(struct agent_state *agent)
{
	agent->in_turn = agent->unreported = true;
	agent->expects_turn = agent->turn_missing = agent->setup.resumed = false;
	agent->starting = agent->setup.prompted = agent->finished = agent->recorded = false;
	free(take_ptr(&agent->failure));
}

/* A turn can be too short to be seen on the screen, but its reply is in the conversation. */
static void find_unseen_turn(struct agent_state *agent)
{
	const struct agent_setup *setup = &agent->setup;

	if (agent->in_turn || agent->result.reports || !agent->result.rule ||
	    (agent->result.state != STATE_IDLE && agent->result.state != STATE_ERROR) ||
	    !(agent->submitted_until_ms ||
	      (setup->prompted && agent->record->state != STATE_ERROR)))
		return;
	if (setup->events->has_replied(setup->owner) &&
	    !text_equal(agent->record->last, agent->last_before)) {
		begin_turn(agent);
		agent->submitted_until_ms = 0;
	} else {
		waits_until(agent, agent->checked_ms + REDRAW_MS);
	}
}

/* A redraw erases a question for a moment. That has not ended it, unless it got a key. */
static bool may_come_back(struct agent_state *agent, const struct state_result *before)
{
	if (before->state != STATE_BLOCKED || same_reading(&agent->result, before) ||
	    agent->result.reports != before->reports || agent->answered_until_ms)
		return false;
	agent->erased_ms = agent->erased_ms ?: agent->checked_ms;
	return waits_until(agent, agent->erased_ms + DRAWN_MS);
}

/* Returns whether the program has reacted: the state differs, or there was a report. */
static bool read_terminal(struct agent_state *agent, bool *reported)
{
	int64_t now = agent->checked_ms = units_monotonic_ms();
	auto_state_result struct state_result before = agent->result;
	struct state_result *result = &agent->result;

	forget_dead_reporter(agent);
	*result = state_rules_apply(agent->term, agent->setup.rules, now < agent->active_until_ms);
	if (may_come_back(agent, &before)) {
		state_result_done(result);
		*result = before;
		before = (struct state_result){ 0 };
		return *reported = false;
	}
	agent->erased_ms = 0;
	if (!same_reading(result, &before)) {
		agent->result_since_ms = now;
		agent->questions_closed += before.state == STATE_BLOCKED;
		agent->selection_moved &=
			result->state == STATE_BLOCKED && !agent->answered_until_ms;
		agent->answered_until_ms = 0;
	}
	*reported = result->reports != before.reports;
	/* A whole turn may lie between two readings. */
	if (result->work_reports != before.work_reports && !is_guess(result)) {
		begin_turn(agent);
		agent->result_since_ms = now;
	}
	/* An agent also turns `done` into `idle` when the text of a prompt is typed. */
	if (agent->setup.rules && result->state == STATE_IDLE && !agent->in_turn)
		return false;
	/* It may take a prompt before it has drawn its conversation, which can end in an error. */
	if (agent->setup.resumed && result->state == STATE_ERROR && !result->reports)
		return false;
	return *reported || result->state != before.state;
}

/* Whether the reading has lasted long enough to be believed. */
static bool is_firm(struct agent_state *agent)
{
	const struct state_result *result = &agent->result;

	/* An interface may also be blank for a while between two of its views. */
	if (is_guess(result) && result->state == STATE_IDLE &&
	    json_bool(agent->setup.rules, "shows_ready")) {
		if (terminal_is_blank(agent->term) &&
		    (agent->starting || terminal_mode(agent->term, 2004)))
			return !waits_until(agent, agent->output_ms + BLANK_MS);
		if (agent->starting)
			return !waits_until(agent, agent->output_ms + START_MS);
	}
	return !waits_until(agent, agent->result_since_ms + json_int(result->rule, "after_ms", 0));
}

/* It runs its command line again, so its first prompt is pending, even if it had begun that. */
static void begin_restart(struct agent_state *agent)
{
	agent->starting = json_bool(agent->setup.rules, "shows_ready");
	agent->setup.prompted = agent->given_prompt;
	agent->in_turn = agent->finished = false;
	string_set(&agent->last_before, agent->record->last);
}

static void follow_turn(struct agent_state *agent)
{
	enum state state = agent->result.state;
	bool guess = is_guess(&agent->result);

	if (json_bool(agent->result.rule, "restarts")) {
		begin_restart(agent);
	} else if (state == STATE_BLOCKED) {
		agent->starting = !agent->in_turn && json_bool(agent->setup.rules, "shows_ready");
	} else if (state != STATE_WORKING) {
		agent->setup.prompted &=
			state == STATE_IDLE && (!guess || terminal_mode(agent->term, 2004));
		agent->finished = state == STATE_IDLE && agent->setup.rules &&
				  (agent->finished || agent->in_turn);
		agent->starting = agent->in_turn = false;
	} else if (!guess) {
		begin_turn(agent);
	}
}

static bool awaits_first_prompt(struct agent_state *agent)
{
	bool pastes = terminal_mode(agent->term, 2004);

	if (!agent->setup.prompted || agent->result.state != STATE_IDLE)
		return false;
	if (waits_until(agent,
			agent->result_since_ms + (pastes ? FIRST_PROMPT_MS : WRAPPER_PROMPT_MS)))
		return true;
	agent->setup.prompted = pastes;
	return false;
}

static bool is_drawn(struct agent_state *agent)
{
	return is_guess(&agent->result) || agent->record->state == STATE_IDLE ||
	       agent->record->state == STATE_DONE ||
	       !waits_until(agent, MIN(MAX(agent->output_ms, agent->result_since_ms) + DRAWN_MS,
				       agent->result_since_ms + DRAWN_MAX_MS));
}

/* Whether the conversation has the turn that has just ended. It also knows why that failed. */
static bool is_recorded(struct agent_state *agent)
{
	const struct agent_setup *setup = &agent->setup;
	enum state state = agent->result.state;

	if (agent->recorded || (state == STATE_IDLE && !agent->finished))
		return true;

	enum turn_record found = setup->events->find_turn(setup->owner, agent->result_since_ms);

	if (found == TURN_RECORD_PENDING)
		return !waits_until(agent, agent->checked_ms + CHECK_MS);
	agent->recorded = true;
	if (found == TURN_RECORD_FAILED && (state == STATE_ERROR || !agent->result.reports))
		string_set(&agent->failure, agent->record->last);
	return true;
}

/* The next prompt begins at once, so the state will not show it. */
static void report_passed_error(struct agent_state *agent)
{
	const char *why = agent->failure ?: agent->result.message;
	auto_free char *text = xasprintf("the turn before a queued prompt ended in an error%s%s",
					 why ? ": " : "", why ?: "");
	auto_free char *safe = text_sanitise(text);

	record_raise(agent->record, ATTENTION_NOTICE, safe);
	agent->setup.events->on_change(agent->setup.owner);
}

static void publish_rest(struct agent_state *agent)
{
	const struct state_result *result = &agent->result;
	enum state state = result->state;

	if (!is_drawn(agent) || !is_recorded(agent))
		return;
	if (state == STATE_IDLE && agent->finished)
		state = agent->failure ? STATE_ERROR : STATE_DONE;
	if (state == STATE_ERROR && agent->queued && agent->unreported)
		report_passed_error(agent);
	agent->unreported = false;
	agent->ready = !agent->turn_missing;
	if (agent->turn_missing)
		publish(agent, STATE_ERROR, "ignored prompt",
			"it has not begun its prompt, which may still be in its input box");
	else if (agent->queued)
		publish(agent, STATE_WORKING, SOURCE_QUEUE, NULL);
	else if (agent->setup.prompted)
		publish(agent, STATE_ERROR, "first prompt",
			"it has not begun its first prompt; send that again");
	else
		publish(agent, state, result->source,
			state == STATE_ERROR && agent->failure ? agent->failure : result->message);
}

/* A program without rules falls silent while its request is held. */
static bool is_held(const struct agent_state *agent)
{
	return agent->hold && (agent->result.state == STATE_WORKING || is_guess(&agent->result));
}

static void update(struct agent_state *agent)
{
	const struct state_result *result = &agent->result;
	struct state_reading reading;
	bool was_answered = agent->answered_until_ms;
	bool reacted = read_terminal(agent, &reading.reported);

	find_unseen_turn(agent);
	reading.state = result->state;
	reading.evidence = evidence_of(agent, agent->checked_ms);
	if (is_held(agent)) {
		if (result->state == STATE_WORKING)
			follow_turn(agent);
		publish(agent, STATE_BLOCKED, STATE_SOURCE_BUDGET, agent->hold);
		return;
	}
	if (!reacted && waits_until(agent, agent->submitted_until_ms)) {
		if (result->state == STATE_WORKING)
			agent->setup.events->on_reading(agent->setup.owner, &reading);
		return;
	}
	agent->turn_missing |= agent->expects_turn && !reacted;
	agent->expects_turn = false;
	agent->submitted_until_ms = 0;
	/* A question that outlasts a key may be another with the same words. */
	if (agent->answered_until_ms && !waits_until(agent, agent->answered_until_ms))
		agent->shown.question = agent->answered_until_ms = 0;

	bool firm = is_firm(agent);

	if (firm)
		follow_turn(agent);
	firm = firm && !awaits_first_prompt(agent);
	/* The record's question has gone. If it got no key, it is probably just drawn anew. */
	if (agent->record->state == STATE_BLOCKED &&
	    agent->shown.question != agent->questions_closed + 1 &&
	    !(result->state == STATE_BLOCKED && (firm || (agent->shown.question && !was_answered))))
		publish(agent, STATE_WORKING, STATE_SOURCE_ACTIVITY, NULL);
	if (!firm || !agent->setup.events->on_reading(agent->setup.owner, &reading))
		return;
	if (result->state == STATE_WORKING || result->state == STATE_BLOCKED)
		publish(agent, result->state, result->source, result->message);
	else
		publish_rest(agent);
}

void agent_state_evaluate(struct agent_state *agent)
{
	agent->recheck_ms = 0;
	agent->ready = false;
	update(agent);
	waits_until(agent, agent->active_until_ms);
	if (agent->recheck_ms && !agent->check_due)
		wake_in(agent, agent->recheck_ms - agent->checked_ms + 1);
	agent->setup.events->on_evaluated(agent->setup.owner);
}

static void on_timer(struct ev_loop *loop, ev_timer *timer, int events)
{
	struct agent_state *agent = timer->data;

	agent->check_due = false;
	if (terminal_mode(agent->term, 2026) &&
	    units_monotonic_ms() - agent->checked_ms < UPDATE_MS)
		check_soon(agent);
	else
		agent_state_evaluate(agent);
}

struct agent_state *agent_state_new(const struct agent_setup *setup)
{
	struct agent_state *agent = xmalloc(sizeof(*agent));

	*agent = (struct agent_state){
		.setup = *setup,
		.term = setup->term,
		.record = setup->record,
		.shown.record = setup->record,
		.timer.data = agent,
		.output_ms = units_monotonic_ms(),
		.starting = json_bool(setup->rules, "shows_ready"),
	};
	agent->setup.prompted &= agent->starting;
	agent->given_prompt = agent->setup.prompted;
	ev_init(&agent->timer, on_timer);
	agent->active_until_ms = agent->output_ms + STATE_ACTIVITY_MS;
	set_state(agent, STATE_WORKING, STATE_SOURCE_ACTIVITY, NULL);
	wake_in(agent, STATE_ACTIVITY_MS);
	return agent;
}

void agent_state_free(struct agent_state *agent)
{
	if (!agent)
		return;
	set_state(agent, STATE_NONE, NULL, NULL);
	ev_timer_stop(agent->setup.loop, &agent->timer);
	state_result_done(&agent->result);
	cJSON_Delete(agent->setup.rules);
	free(agent->last_before);
	free(agent->hold);
	free(agent->failure);
	free(agent);
}

void agent_state_note_output(struct agent_state *agent)
{
	int64_t now = agent->output_ms = units_monotonic_ms();

	if (now >= agent->echo_until_ms)
		agent->active_until_ms = now + STATE_ACTIVITY_MS;
	if (now >= agent->redraw_until_ms)
		agent->output_until_ms = now + STATE_ACTIVITY_MS;
	if (agent->reports != terminal_report_count(agent->term)) {
		agent->reports = terminal_report_count(agent->term);
		agent->reporter = tcgetpgrp(agent->setup.pty);
	}
	check_soon(agent);
}

void agent_state_note_resize(struct agent_state *agent)
{
	int64_t now = units_monotonic_ms();

	agent->redraw_until_ms = now + REDRAW_MS;
	if (now >= agent->active_until_ms)
		agent->echo_until_ms = now + REDRAW_MS;
}

void agent_state_note_input(struct agent_state *agent, const char *bytes, size_t len)
{
	if (len && (bytes[len - 1] == '\r' || bytes[len - 1] == '\n'))
		agent->redraw_until_ms = 0;
	else
		agent->redraw_until_ms = units_monotonic_ms() + REDRAW_MS;
}

void agent_state_note_typing(struct agent_state *agent, bool entered)
{
	int64_t now = units_monotonic_ms();

	terminal_typed(agent->term);
	agent->finished = agent->turn_missing = false;
	agent->selection_moved = agent->result.state == STATE_BLOCKED;
	if (agent->result.state == STATE_BLOCKED)
		agent->answered_until_ms = now + ANSWER_MS;
	else if (agent->ready)
		agent->setup.prompted = false;
	/* Constant typing must not make a busy program look idle. */
	agent->echo_until_ms = entered || now < agent->active_until_ms ? 0 : now + ECHO_MS;
	check_soon(agent);
}

void agent_state_note_submission(struct agent_state *agent, bool command)
{
	bool ignored;

	read_terminal(agent, &ignored);
	agent_state_note_typing(agent, true);
	if (agent->result.state == STATE_BLOCKED || is_held(agent))
		return;
	agent->ready = agent->recorded = false;
	string_set(&agent->last_before, agent->record->last);
	free(take_ptr(&agent->failure));
	agent->active_until_ms = units_monotonic_ms() + STATE_ACTIVITY_MS;
	agent->submitted_until_ms =
		units_monotonic_ms() + (command ? STATE_ACTIVITY_MS : REACTION_MS);
	read_terminal(agent, &ignored);
	publish(agent, STATE_WORKING, SOURCE_SUBMISSION, NULL);
}

void agent_state_note_release(struct agent_state *agent)
{
	agent->redraw_until_ms = agent->output_until_ms = 0;
	if (agent->record->state == STATE_WORKING)
		agent->active_until_ms = units_monotonic_ms() + STATE_ACTIVITY_MS;
	if (text_equal(agent->record->state_source, SOURCE_SUBMISSION))
		agent_state_note_submission(agent, agent->submitted_until_ms &&
							   agent->submitted_until_ms <=
								   agent->active_until_ms);
	else
		agent_state_note_typing(agent, true);
}

void agent_state_note_attach(struct agent_state *agent)
{
	agent_state_note_input(agent, "", 0);
	if (agent->record->state == STATE_DONE &&
	    record_clear(agent->record, ATTENTION_AGENT, agent->shown.item))
		agent->setup.events->on_change(agent->setup.owner);
}

void agent_state_note_answer(struct agent_state *agent)
{
	agent->selection_moved = false;
}

void agent_state_expect_turn(struct agent_state *agent)
{
	agent->expects_turn = agent->submitted_until_ms && !agent->in_turn &&
			      json_bool(agent->setup.rules, "shows_ready");
}

void agent_state_set_queued(struct agent_state *agent, bool queued)
{
	agent->queued = queued;
	if (queued && agent->record->state != STATE_WORKING &&
	    agent->record->state != STATE_BLOCKED)
		publish(agent, STATE_WORKING, SOURCE_QUEUE, NULL);
	check_soon(agent);
}

void agent_state_set_hold(struct agent_state *agent, const char *why)
{
	string_set(&agent->hold, why);
	agent_state_evaluate(agent);
}

int64_t agent_state_question(const struct agent_state *agent)
{
	auto_state_result struct state_result fresh =
		state_rules_apply(agent->term, agent->setup.rules, false);
	bool was_blocked = agent->result.state == STATE_BLOCKED;

	if (was_blocked && agent_state_is_redrawing(agent))
		return agent->questions_closed + 1;
	if (fresh.state != STATE_BLOCKED)
		return 0;
	return agent->questions_closed + 1 + (was_blocked && !same_reading(&fresh, &agent->result));
}

bool agent_state_input_has_focus(const struct agent_state *agent)
{
	auto_state_result struct state_result fresh =
		state_rules_apply(agent->term, agent->setup.rules, false);

	return json_bool(fresh.rule, "input_has_focus");
}

bool agent_state_is_redrawing(const struct agent_state *agent)
{
	return agent->erased_ms || terminal_mode(agent->term, 2026);
}

bool agent_state_is_answered(const struct agent_state *agent)
{
	return agent->answered_until_ms && agent->record->question;
}

bool agent_state_shows_question(const struct agent_state *agent)
{
	return agent->shown.question && agent->shown.question == agent_state_question(agent);
}

bool agent_state_keys(const struct agent_state *agent, const char *answer, int option,
		      struct strlist *keys)
{
	enum state state = agent->record->state;
	bool interrupts = text_equal(answer, "interrupt");

	if (interrupts ? state != STATE_WORKING && state != STATE_BLOCKED : !agent->shown.question)
		return false;
	/* Before the first turn, Esc may close a dialog, and the agent with it. */
	if (interrupts && agent->starting && !agent->hold)
		return false;
	if (!state_rules_keys(agent->term, agent->setup.rules, &agent->result, answer, option,
			      keys))
		return false;
	/* What these keys do depends on the selection. */
	return !agent->selection_moved ||
	       !text_matches_any(keys->items[0], "enter tab up down left right", FNM_CASEFOLD);
}

bool agent_state_can_interrupt(const struct agent_state *agent)
{
	auto_state_result struct state_result fresh = state_rules_apply(
		agent->term, agent->setup.rules, units_monotonic_ms() < agent->active_until_ms);

	return fresh.state == STATE_WORKING || fresh.state == STATE_BLOCKED || agent->hold ||
	       agent->submitted_until_ms;
}

pid_t agent_state_reporter(const struct agent_state *agent)
{
	return text_equal(agent->result.source, STATE_SOURCE_REPORT) ? agent->reporter : 0;
}

bool agent_state_is_ready(const struct agent_state *agent)
{
	return agent->ready;
}

bool agent_state_is_in_turn(const struct agent_state *agent)
{
	return agent->in_turn || agent->submitted_until_ms || agent->setup.prompted;
}

bool agent_state_has_ignored_enter(const struct agent_state *agent)
{
	return agent->submitted_until_ms && !agent->in_turn && !agent->result.reports &&
	       agent->result.rule && json_bool(agent->setup.rules, "shows_ready") &&
	       !agent_state_question(agent);
}

bool agent_state_owes_first_prompt(const struct agent_state *agent)
{
	return agent->setup.prompted;
}

bool agent_state_is_starting(const struct agent_state *agent)
{
	return agent->starting || (agent->setup.prompted && !agent->ready);
}

const cJSON *agent_state_rules(const struct agent_state *agent)
{
	return agent->setup.rules;
}

bool agent_state_is_agent(const struct agent_state *agent)
{
	return agent->setup.rules || agent->result.reports;
}
