/*
 * answer_keys.c - type the keys that answer an agent's question, or interrupt its turn.
 *
 * One answer is typed at a time, a key at a time. Before each key the terminal is read again, and
 * the key is typed only if the question is the same. The reply waits until the question has gone.
 */
#include "sessions/keeper/answer_keys.h"

#include "core/base/text.h"
#include "core/base/timer.h"
#include "core/base/units.h"
#include "sessions/keeper/console.h"
#include "sessions/keeper/prompt_queue.h"
#include "sessions/keeper/requests.h"
#include "sessions/terminal/input/keys.h"

/* Between two keys, so that they are not read as one sequence. */
#define KEY_PAUSE_MS 200
/* An agent exits at a second Ctrl-C that comes sooner. */
#define INTERRUPT_PAUSE_MS 2000
#define STEP_LIMIT_MS 5000

struct answer_keys {
	struct console *console;
	char *reason, *asked;
	int64_t question; /* from `agent_state_question`; 0 for an interrupt */
	struct strlist keys;
	size_t next; /* in `keys` */
	int64_t typed_ms;
	ev_timer timer;
};

void answer_keys_free(struct answer_keys *answer)
{
	if (!answer)
		return;
	ev_timer_stop(answer->console->job->keeper->loop, &answer->timer);
	strlist_done(&answer->keys);
	free(answer->reason);
	free(answer->asked);
	free(answer);
}

/* `why` is NULL if all keys were typed. */
static void finish(struct answer_keys *answer, const struct error *why, bool unchanged)
{
	struct console *console = answer->console;
	auto_json cJSON *reply = cJSON_CreateObject();

	json_put_bool(reply, "unchanged", unchanged);
	json_put_text(reply, "asked", answer->asked);
	answer_keys_free(take_ptr(&console->answer));
	requests_reply(console->job->keeper, AWAIT_ANSWER, reply, why);
}

static void give_up(struct answer_keys *answer, const char *cause)
{
	struct error why;

	fail(&why, 0, "%s; %s", cause,
	     answer->next ? "only part of the answer was typed" : "nothing was typed");
	fail_hint(&why, "'agenttop screen %s' shows what it asks now",
		  answer->console->job->keeper->record->name);
	finish(answer, &why, false);
}

static bool screen_has(const struct console *console, const char *wanted)
{
	auto_buffer struct buffer text = { 0 };

	terminal_text(console->term, false, &text);
	return strstr(buffer_text(&text), wanted);
}

static void type_key(struct answer_keys *answer)
{
	struct console *console = answer->console;
	auto_buffer struct buffer bytes = { 0 };
	struct error ignored;

	keys_encode(console->term, answer->keys.items[answer->next++], &bytes, &ignored);
	/* First, so that the end of the turn is not reported before the reason's own turn. */
	if (answer->reason && answer->next == answer->keys.count)
		prompt_queue_add(console, answer->reason, true);
	answer->typed_ms = units_monotonic_ms();
	/* The turn may have ended at an interrupt's first key, and typing would dismiss its `done`.
	 */
	if (answer->question || answer->next == 1)
		console_type(console, bytes.data, bytes.len);
	else
		job_input(console->job, bytes.data, bytes.len);
	if (!answer->question)
		console->interrupted_ms = answer->typed_ms;
	else if (answer->next == answer->keys.count)
		agent_state_note_answer(console->agent);
}

/* Returns how long to wait before the next step, or 0 if the answer is freed. */
static int64_t step(struct answer_keys *answer)
{
	struct console *console = answer->console;
	const struct record *record = console->job->keeper->record;
	int64_t waited_ms = units_monotonic_ms() - answer->typed_ms;
	int64_t question = agent_state_question(console->agent);
	const char *key = answer->keys.items[answer->next];
	const char *wanted = key ? skip_prefix(key, STATE_KEY_WAIT) : NULL;

	if (!key) {
		bool same = answer->question && question == answer->question;

		/* A dialog's next page is in the record before the reply. */
		bool turning = question && !agent_state_shows_question(console->agent);

		if ((turning || agent_state_is_answered(console->agent)) &&
		    waited_ms < STEP_LIMIT_MS)
			return KEY_PAUSE_MS;
		finish(answer, NULL, same && record->question);
		return 0;
	}
	if (answer->next && waited_ms < KEY_PAUSE_MS)
		return KEY_PAUSE_MS - waited_ms;
	if (wanted && question && screen_has(console, wanted)) {
		answer->question = question;
		answer->next++;
		return 1;
	}
	if (wanted || agent_state_is_redrawing(console->agent) ||
	    (!answer->next && answer->question && agent_state_is_answered(console->agent))) {
		if (waited_ms < STEP_LIMIT_MS)
			return KEY_PAUSE_MS / 4;
		give_up(answer, "it has not finished drawing its question");
		return 0;
	}
	if (answer->question && question != answer->question) {
		give_up(answer, "its question has changed");
		return 0;
	}
	type_key(answer);
	return KEY_PAUSE_MS;
}

void answer_keys_advance(struct answer_keys *answer)
{
	int64_t wait_ms = answer ? step(answer) : 0;

	if (wait_ms)
		timer_restart(answer->console->job->keeper->loop, &answer->timer,
			      (double)wait_ms / 1000);
}

static void on_timer(struct ev_loop *loop, ev_timer *timer, int revents)
{
	answer_keys_advance(timer->data);
}

static int check_question(const struct console *console, const cJSON *request, bool interrupts,
			  struct error *err)
{
	const struct record *record = console->job->keeper->record;
	bool shown = agent_state_shows_question(console->agent);

	if (json_get(request, "question")
		    ? json_int(request, "question", 0) != record->question || !shown ||
			      agent_state_is_answered(console->agent)
		    : !interrupts && record->question && !shown) {
		fail(err, 0, "its question has changed; nothing was typed");
		return fail_hint(err, "'agenttop screen %s' shows what it asks now", record->name);
	}
	if (interrupts && record->state == STATE_WORKING &&
	    !agent_state_can_interrupt(console->agent))
		return fail(err, 0, "its turn has just ended; nothing was typed");
	if (interrupts && units_monotonic_ms() - console->interrupted_ms < INTERRUPT_PAUSE_MS)
		return fail(err, 0, "it has just been interrupted; nothing was typed");
	if (interrupts ? record->state == STATE_WORKING || record->state == STATE_BLOCKED : shown)
		return 0;
	if (record->state == STATE_BLOCKED)
		return fail(err, 0, "%s; nothing was typed", record->asking ?: "it is held");
	return fail(err, 0, "it is %s, not %s; nothing was typed", state_names[record->state],
		    interrupts ? "in a turn" : "blocked on a question");
}

static int fail_no_keys(const struct record *record, const char *choice, struct error *err)
{
	auto_free char *offered = strlist_join(&record->answers, ", ");

	fail(err, 0, "its profile has no answer '%s' here; nothing was typed", choice);
	return fail_hint(err, "%s%s%s'agenttop send %s --key NAME' types any key",
			 *offered ? "it has " : "", offered, *offered ? "; " : "", record->name);
}

int answer_keys_serve(struct peer *peer, const cJSON *request, struct error *err)
{
	struct console *console = peer->keeper->main->console;
	const char *choice = json_text(request, "choice") ?: "",
		   *reason = json_text(request, "text");
	int option = *choice >= '1' && *choice <= '9' && !choice[1] ? *choice - '0' : 0;
	bool interrupts = text_equal(choice, "interrupt");
	auto_strlist struct strlist keys = { 0 };

	if (console_check_running(console, err) < 0)
		return -1;
	if (console->answer)
		return fail(err, 0, "another answer is being typed; nothing was typed");
	if (check_question(console, request, interrupts, err) < 0 ||
	    (reason && prompt_queue_check(console, reason, err) < 0))
		return -1;
	if (!agent_state_keys(console->agent, option ? "option" : choice, option, &keys))
		return fail_no_keys(peer->keeper->record, choice, err);

	struct answer_keys *answer = console->answer = xmalloc(sizeof(*answer));

	*answer = (struct answer_keys){
		.console = console,
		.question = interrupts ? 0 : agent_state_question(console->agent),
		.typed_ms = units_monotonic_ms(),
		.timer.data = answer,
	};
	strlist_extend(&answer->keys, &keys);
	string_set(&answer->reason, reason);
	string_set(&answer->asked, interrupts ? NULL : peer->keeper->record->asking);
	ev_init(&answer->timer, on_timer);
	peer->awaited_states = AWAIT_ANSWER;
	answer_keys_advance(answer);
	return 0;
}
