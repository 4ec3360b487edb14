/*
 * prompt_queue.c - type prompts into a program, so that none can answer a question.
 *
 * The text goes as a bracketed paste, which menus ignore. Enter is the danger: a question may
 * appear while it is on its way. So a prompt is typed only between turns, when no question can
 * come.
 */
#include "sessions/keeper/prompt_queue.h"

#include <signal.h>
#include <unistd.h>

#include "core/base/text.h"
#include "core/base/timer.h"
#include "core/base/units.h"
#include "sessions/client/send_input.h"
#include "sessions/keeper/console.h"
#include "sessions/keeper/requests.h"
#include "sessions/terminal/input/keys.h"

#define PROMPTS_MAX 16
/* From showing the text to Enter, since an agent takes an earlier Enter for a line break.
 */
#define PAUSE_MS 150
/* Between turns, a program that does not show the text gets Enter after this. */
#define ECHO_LIMIT_MS 3000
/* A queued prompt waits this long after a person's last key. */
#define PERSON_MS 3000
/* An agent that is short of CPU time may still take Enter for a line break. It gets more. */
#define REPEAT_MS 2500
#define REPEATS_MAX 3
#define TAIL_BYTES 12
#define INPUT_ROWS 2
#define UNSENT "it ended before it could be sent: "
/* An agent exits at a second Ctrl-C that comes sooner. */
#define CLEAR_PAUSE_MS 2000
#define QUOTED_BYTES 200

struct prompt_queue {
	struct console *console;
	struct strlist prompts;
	pid_t reader; /* the process group that they are for, if it reports */
	/* The rest is about the first of them. */
	bool urgent;       /* it does not wait for a person's typing, nor for output to stop */
	int64_t pasted_ms; /* 0 until then */
	bool delayed;      /* it could not get its Enter straight after the paste */
	size_t sightings;  /* before the paste */
	int64_t seen_ms;   /* 0 until the text has appeared */
	/* About the prompt before it. */
	int64_t entered_ms;
	int repeats_left;
	char *submitted; /* or the first prompt, or NULL */
	int64_t cleared_ms;
	ev_timer timer;
};

static struct keeper *keeper_of(const struct prompt_queue *queue)
{
	return queue->console->job->keeper;
}

/* Without spaces and box drawing, since the text is wrapped and framed on the screen. */
static char *letters(const char *text)
{
	struct buffer out = { 0 };
	uint32_t c;

	for (size_t at = 0, len = strlen(text); at < len;) {
		at += text_decode(text + at, len - at, &c);
		if (c > ' ' && (c < 0x2500 || c > 0x259f))
			text_encode(&out, c);
	}
	return buffer_take(&out);
}

static const char *tail_of(const char *text)
{
	return text + strlen(text) - MIN(strlen(text), TAIL_BYTES);
}

static size_t count_in(const char *screen, const char *text)
{
	auto_free char *all = letters(text);
	const char *tail = tail_of(all);
	size_t count = 0;

	for (; *tail && (screen = strstr(screen, tail)); screen++)
		count++;
	return count;
}

/* How often the screen has the end of the first prompt, or what the agent shows for a long one. */
static size_t count_sightings(const struct prompt_queue *queue)
{
	const cJSON *rules = agent_state_rules(queue->console->agent);
	auto_buffer struct buffer text = { 0 };

	terminal_text(queue->console->term, false, &text);

	auto_free char *screen = letters(buffer_text(&text));

	return count_in(screen, queue->prompts.items[0]) +
	       count_in(screen, json_text(rules, "paste_marker") ?: "");
}

static bool is_before_cursor(const struct prompt_queue *queue, const char *prompt)
{
	const struct terminal *term = queue->console->term;
	const char *marker = json_text(agent_state_rules(queue->console->agent), "paste_marker");
	struct terminal_shape shape = terminal_geometry(term);
	auto_buffer struct buffer text = { 0 };

	for (int y = MAX(shape.y - INPUT_ROWS + 1, 0); y <= shape.y; y++)
		for (int x = 0; x < (y < shape.y ? shape.cols : shape.x); x++)
			buffer_add_text(&text, terminal_cell(term, x, y).text);

	auto_free char *before_cursor = letters(buffer_text(&text));
	auto_free char *wanted = letters(prompt);

	return (*wanted && text_ends_with(before_cursor, tail_of(wanted))) ||
	       (text_ends_with(before_cursor, "]") && count_in(before_cursor, marker ?: ""));
}

/* After a dialog the count cannot be compared, since the screen has scrolled. */
static bool is_in_input(const struct prompt_queue *queue)
{
	return queue->seen_ms ? count_sightings(queue) > 0
			      : is_before_cursor(queue, queue->prompts.items[0]);
}

static void reply(struct prompt_queue *queue, bool queued)
{
	auto_json cJSON *json = cJSON_CreateObject();

	json_put_bool(json, "queued", queued);
	requests_reply(keeper_of(queue), AWAIT_PROMPT, json, NULL);
}

/* The first prompt waits for the end of the turn. */
static void delay(struct prompt_queue *queue)
{
	queue->delayed = queue->pasted_ms;
	queue->urgent = false;
	reply(queue, true);
}

/* So that their loss is reported if the keeper is killed. */
static void record_count(struct prompt_queue *queue)
{
	struct keeper *keeper = keeper_of(queue);

	json_put_int(record_extra(keeper->record), REGISTRY_QUEUED_PROMPTS,
		     (int64_t)queue->prompts.count);
	agent_state_set_queued(queue->console->agent, queue->prompts.count);
	keeper_save(keeper);
}

/* Enter would accept the completion of "@file" or "$skill", or go on after a backslash. */
static bool needs_space(const char *text)
{
	const char *word = text + strlen(text);

	while (word > text && !strchr(" \t\n", word[-1]))
		word--;
	return *word == '@' || *word == '$' || text_ends_with(word, "\\");
}

static void paste(struct prompt_queue *queue)
{
	struct console *console = queue->console;
	const char *text = queue->prompts.items[0];
	bool brackets = terminal_mode(console->term, 2004) &&
			(agent_state_is_agent(console->agent) || strchr(text, '\n'));
	bool spaced = agent_state_rules(console->agent) && needs_space(text);
	auto_free char *bytes = xasprintf("%s%s%s%s", brackets ? KEYS_PASTE_START : "", text,
					  spaced ? " " : "", brackets ? KEYS_PASTE_END : "");

	queue->sightings = count_sightings(queue);
	queue->pasted_ms = units_monotonic_ms();
	queue->delayed = false;
	queue->seen_ms = queue->cleared_ms = 0;
	console_type(console, bytes, strlen(bytes));
}

static void submit(struct prompt_queue *queue)
{
	bool command = strchr("/!#", *queue->prompts.items[0]);

	string_set(&queue->submitted, queue->prompts.items[0]);
	strlist_remove(&queue->prompts, 0);
	queue->pasted_ms = 0;
	queue->urgent = false;
	queue->entered_ms = units_monotonic_ms();
	queue->repeats_left = (queue->seen_ms || queue->delayed) && !command ? REPEATS_MAX : 0;
	console_submit(queue->console, "\r", 1, command);
	if (queue->repeats_left)
		agent_state_expect_turn(queue->console->agent);
	record_count(queue);
	reply(queue, false);
}

/* After the paste. Returns how long to wait, or 0 for the next change of state. */
static int64_t try_enter(struct prompt_queue *queue)
{
	const struct console *console = queue->console;
	int64_t now = units_monotonic_ms(), since_ms = now - queue->pasted_ms;

	if (!queue->seen_ms && !queue->delayed && count_sightings(queue) > queue->sightings)
		queue->seen_ms = now;

	bool seen = queue->seen_ms && now - queue->seen_ms >= PAUSE_MS;

	/* A dialog may have taken the text. */
	if (queue->delayed && !is_in_input(queue)) {
		paste(queue);
		return PAUSE_MS;
	}
	if (console->job->pending.len || !(seen || queue->delayed || since_ms >= ECHO_LIMIT_MS))
		return PAUSE_MS / 4;
	submit(queue);
	return PAUSE_MS;
}

/* No turn has begun, so no question can come. */
static int64_t repeat_enter(struct prompt_queue *queue)
{
	struct console *console = queue->console;
	int64_t left_ms = queue->entered_ms + REPEAT_MS - units_monotonic_ms();

	if (!agent_state_has_ignored_enter(console->agent) ||
	    console->typed_ms > queue->entered_ms) {
		queue->repeats_left = 0;
		return queue->prompts.count ? PAUSE_MS : 0;
	}
	if (left_ms > 0 || console->job->input_held)
		return MAX(left_ms, PAUSE_MS);
	queue->repeats_left--;
	queue->entered_ms = units_monotonic_ms();
	console_submit(console, "\r", 1, false);
	return PAUSE_MS;
}

static char *unsent_note(const char *text)
{
	auto_free char *start = text_excerpt(text, QUOTED_BYTES);

	return xasprintf(UNSENT "%s", start);
}

void prompt_queue_report_unsent(struct keeper *keeper, const char *text)
{
	auto_free char *note = unsent_note(text);

	record_raise(keeper->record, ATTENTION_NOTICE, note);
}

void prompt_queue_clear_unsent(struct keeper *keeper)
{
	for (size_t i = keeper->record->attention_count; i--;) {
		const struct attention *item = &keeper->record->attention[i];
		auto_free char *text = skip_prefix(item->text, UNSENT) ? xstrdup(item->text) : NULL;

		if (text)
			keeper_clear(keeper, ATTENTION_NOTICE, text);
	}
}

static void report_unsent(struct prompt_queue *queue)
{
	strlist_each (text, &queue->prompts) {
		prompt_queue_report_unsent(keeper_of(queue), text);
		strlist_adopt(&keeper_of(queue)->notes, unsent_note(text));
	}
	strlist_done(&queue->prompts);
}

/* A shell would run the prompts of an agent that has left its foreground. */
static bool lacks_reader(struct prompt_queue *queue)
{
	if (queue->reader <= 0 || tcgetpgrp(queue->console->job->outputs[0].fd) == queue->reader)
		return false;
	delay(queue);
	if (kill(-queue->reader, 0) < 0 && errno == ESRCH) {
		report_unsent(queue);
		queue->pasted_ms = 0;
		record_count(queue);
	}
	return true;
}

/* An agent puts an interrupted prompt back in its input box, and leaves an unknown command there.
 */
static bool clears_input(struct prompt_queue *queue)
{
	struct console *console = queue->console;
	int64_t now = units_monotonic_ms();
	auto_strlist struct strlist keys = { 0 };
	auto_buffer struct buffer bytes = { 0 };
	struct error ignored;

	json_strings(json_get(agent_state_rules(console->agent), "keys"), "clear", &keys);
	if (!keys.count || !queue->submitted || !is_before_cursor(queue, queue->submitted)) {
		queue->cleared_ms = 0;
		return false;
	}
	if (queue->cleared_ms)
		return now - queue->cleared_ms < CLEAR_PAUSE_MS;
	if (now - console->interrupted_ms < CLEAR_PAUSE_MS)
		return true;
	strlist_each (key, &keys)
		keys_encode(console->term, key, &bytes, &ignored);
	queue->cleared_ms = console->interrupted_ms = now;
	console_type(console, buffer_text(&bytes), bytes.len);
	return true;
}

static int64_t step(struct prompt_queue *queue)
{
	const struct console *console = queue->console;
	const struct agent_state *agent = console->agent;
	bool urgent = queue->urgent, in_turn = agent_state_is_in_turn(agent);
	/* The echo of the paste is activity, so a program without rules is not ready after it. */
	bool between_turns =
		agent_state_is_ready(agent) || (!in_turn && !agent_state_is_starting(agent) &&
						(urgent || (queue->pasted_ms && !queue->delayed)));
	int64_t person_ms = console->typed_ms + PERSON_MS - units_monotonic_ms();

	if (queue->pasted_ms && agent_state_input_has_focus(agent)) {
		submit(queue);
		return PAUSE_MS;
	}
	if (agent_state_question(agent) || keeper_of(queue)->record->state == STATE_BLOCKED ||
	    !between_turns) {
		delay(queue);
		return 0;
	}
	if (console->job->input_held || console->answer)
		return PAUSE_MS / 4;
	if (queue->pasted_ms)
		return try_enter(queue);
	if (!urgent && person_ms > 0) {
		delay(queue);
		return person_ms;
	}
	if (clears_input(queue))
		return PAUSE_MS / 4;
	paste(queue);
	return PAUSE_MS;
}

void prompt_queue_advance(struct prompt_queue *queue)
{
	int64_t wait_ms = 0;

	if (queue && queue->repeats_left)
		wait_ms = repeat_enter(queue);
	else if (queue && queue->prompts.count && !lacks_reader(queue))
		wait_ms = step(queue);
	if (wait_ms)
		timer_restart(keeper_of(queue)->loop, &queue->timer, (double)wait_ms / 1000);
}

static void on_timer(struct ev_loop *loop, ev_timer *timer, int revents)
{
	prompt_queue_advance(timer->data);
}

int prompt_queue_check(const struct console *console, const char *text, struct error *err)
{
	if (send_input_check_prompt(text, strlen(text), err) < 0)
		return -1;
	if (console->prompts && console->prompts->prompts.count >= PROMPTS_MAX - !!console->answer)
		return fail(err, 0, "%d prompts are waiting already; nothing was typed",
			    PROMPTS_MAX);
	return 0;
}

void prompt_queue_add(struct console *console, const char *text, bool next)
{
	struct prompt_queue *queue = console->prompts;

	if (!queue) {
		queue = console->prompts = xcalloc(1, sizeof(*queue));
		queue->console = console;
		queue->timer.data = queue;
		string_set(&queue->submitted, keeper_of(queue)->request->agent.prompt);
		ev_init(&queue->timer, on_timer);
	}
	if (!queue->prompts.count)
		queue->reader = agent_state_reporter(console->agent);
	strlist_add(&queue->prompts, text);
	for (size_t i = queue->prompts.count - 1; next && i > !!queue->pasted_ms; i--) {
		char *later = queue->prompts.items[i - 1];

		queue->prompts.items[i - 1] = queue->prompts.items[i];
		queue->prompts.items[i] = later;
	}
	record_count(queue);
}

int prompt_queue_serve(struct peer *peer, const cJSON *request, struct error *err)
{
	struct console *console = peer->keeper->main->console;
	const char *text = json_text(request, "text") ?: "";
	bool urgent = !json_bool(request, "when_idle");
	auto_json cJSON *json = cJSON_CreateObject();

	if (console_check_running(console, err) < 0 || prompt_queue_check(console, text, err) < 0)
		return -1;
	if (urgent && agent_state_question(console->agent)) {
		json_put_bool(json, "refused", true);
		peer_reply(peer, json);
		return 0;
	}
	prompt_queue_add(console, text, false);
	/* Only the first has a client that waits for it. */
	if (console->prompts->prompts.count > 1) {
		json_put_bool(json, "queued", true);
		peer_reply(peer, json);
		return 0;
	}
	console->prompts->urgent = urgent;
	peer->awaited_states = AWAIT_PROMPT;
	agent_state_evaluate(console->agent);
	return 0;
}

void prompt_queue_free(struct prompt_queue *queue)
{
	if (!queue)
		return;

	struct keeper *keeper = keeper_of(queue);

	ev_timer_stop(keeper->loop, &queue->timer);
	report_unsent(queue);
	cJSON_DeleteItemFromObject(keeper->record->extra, REGISTRY_QUEUED_PROMPTS);
	free(queue->submitted);
	free(queue);
}
