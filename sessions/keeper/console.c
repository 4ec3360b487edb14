/*
 * console.c - connect a pty to its screen model, attached clients, text log and agent state.
 *
 * Lines reach the text ring in batches, and always before a client is told where that ring ends.
 */
#include "sessions/keeper/console.h"

#include <string.h>

#include "core/base/text.h"
#include "core/base/units.h"
#include "sessions/client/screen_snapshot.h"
#include "sessions/keeper/answer_keys.h"
#include "sessions/keeper/conversation.h"
#include "sessions/keeper/peer.h"
#include "sessions/keeper/prompt_queue.h"
#include "sessions/keeper/pty/state_record.h"
#include "sessions/keeper/requests.h"
#include "sessions/keeper/turns.h"
#include "sessions/profiles/profile.h"
#include "sessions/terminal/input/keys.h"

#define BATCH_BYTES (32 << 10)
#define LOG_TICK_S 0.05
/* A synchronised update or a redraw that lasts longer counts as finished. */
#define UPDATE_TICKS_MAX 40
/* Queries get no reply while the program has this much unread input. */
#define UNREAD_MAX (4 << 20)
/* A terminal that has not replied to a query by then does not support it. */
#define QUERY_TIMEOUT_MS 3000
/* How long after the end of a turn an agent may write it to its conversation. */
#define RECORD_LAG_MS 1000
#define BELL_ECHO_MS 500
#define FOCUS_OUT "\033[O"

static int session_dir(const struct console *console)
{
	return console->job->keeper->session->dir;
}

static void write_lines(struct console *console)
{
	if (console->log.len)
		log_writer_write(console->job->log, STREAM_TEXT, console->log.data,
				 console->log.len);
	buffer_truncate(&console->log, 0);
}

static void read_log(void *owner, size_t len, struct buffer *out)
{
	snapshot_read_log(session_dir(owner), len, out);
}

static void on_log_timer(struct ev_loop *loop, ev_timer *timer, int revents)
{
	struct console *console = timer->data;

	console->update_ticks =
		terminal_is_redrawing(console->term) ? console->update_ticks + 1 : 0;

	bool quiet = !console->busy && !console->update_ticks;

	if (quiet || console->update_ticks > UPDATE_TICKS_MAX)
		terminal_flush_log(console->term);
	if (console->log.len)
		peers_notify(console->job->keeper);
	write_lines(console);
	if (quiet || (!console->busy && console->update_ticks > UPDATE_TICKS_MAX)) {
		ev_timer_stop(loop, timer);
		buffer_done(&console->log);
		console->update_ticks = 0;
	}
	console->busy = false;
}

static void start_log_timer(struct console *console)
{
	console->busy = true;
	if (console->job->log && !ev_is_active(&console->log_timer))
		ev_timer_again(console->job->keeper->loop, &console->log_timer);
}

static void on_size(void *owner, int cols, int rows)
{
	struct console *console = owner;

	if (console->ended)
		return;
	if (console->agent)
		agent_state_note_resize(console->agent);
	terminal_resize(console->term, cols, rows);
	start_log_timer(console);
	job_resize(console->job, cols, rows);
	peers_notify(console->job->keeper);
}

static void on_pause(void *owner, bool paused)
{
	job_pause(((struct console *)owner)->job, paused);
}

struct console *console_new(struct job *job)
{
	static const struct attached_events events = { on_size, on_pause };
	struct console *console = xmalloc(sizeof(*console));

	*console = (struct console){
		.job = job,
		.term = terminal_new(job->cols, job->rows),
		.log_timer.data = console,
	};
	console->attached = attached_new(job->keeper->loop, console->term, &events, console);
	terminal_sinks(console->term)->answers = &console->answers;
	terminal_sinks(console->term)->fallback_answers = &console->fallback;
	ev_timer_init(&console->log_timer, on_log_timer, 0, LOG_TICK_S);
	return console;
}

void console_free(struct console *console)
{
	if (!console)
		return;
	ev_timer_stop(console->job->keeper->loop, &console->log_timer);
	agent_state_free(console->agent);
	free(console->notice);
	attached_free(console->attached);
	terminal_free(console->term);
	buffer_done(&console->log);
	buffer_done(&console->fallback);
	free(console);
}

static void on_state_change(void *owner)
{
	keeper_save(owner);
}

static bool on_state_read(void *owner, const struct state_reading *reading)
{
	if (reading->state == STATE_WORKING && reading->evidence == EVIDENCE_RULE)
		prompt_queue_clear_unsent(owner);
	return turns_note_state(((struct keeper *)owner)->turns, reading);
}

static bool is_watched(const struct console *console)
{
	for (const struct peer *peer = console->job->keeper->peers; peer; peer = peer->next)
		if (peer->job == console->job)
			return true;
	return false;
}

/* There is one item, which the next notification replaces. */
static void set_notice(struct console *console, const char *text)
{
	struct keeper *keeper = console->job->keeper;
	bool changed = console->notice && !text_equal(text, console->notice) &&
		       record_clear(keeper->record, ATTENTION_NOTICE, console->notice);

	string_set(&console->notice, text);
	changed |= text && record_raise(keeper->record, ATTENTION_NOTICE, text);
	if (changed)
		keeper_save(keeper);
}

static bool has_notice(const struct console *console)
{
	const struct record *record = console->job->keeper->record;

	for (size_t i = 0; i < record->attention_count; i++)
		if (text_equal(record->attention[i].text, console->notice))
			return true;
	return false;
}

/* A bell says less than the text before it, and one that follows a key is a complaint about that.
 */
static void take_notice(struct console *console)
{
	auto_free char *text = terminal_take_notice(console->term);

	if (!text || is_watched(console))
		return;
	if (!text_equal(text, TERMINAL_BELL) ||
	    (!has_notice(console) && units_monotonic_ms() - console->typed_ms > BELL_ECHO_MS))
		set_notice(console, text);
}

static void on_evaluated(void *owner)
{
	struct keeper *keeper = owner;
	struct console *console = keeper->main->console;

	take_notice(console);
	answer_keys_advance(console->answer);
	prompt_queue_advance(console->prompts);
	requests_record_changed(keeper);
}

static bool has_replied(void *owner)
{
	return conversation_latest(owner) == ENTRY_REPLY ||
	       conversation_latest(owner) == ENTRY_ERROR;
}

static void on_synced(void *owner)
{
	struct console *console = owner;

	console->synced_ms = console->sync_began_ms;
}

static enum turn_record find_turn(void *owner, int64_t ended_ms)
{
	struct keeper *keeper = owner;
	struct console *console = keeper->main->console;
	enum entry_kind latest = conversation_latest(keeper);
	bool complete = latest != ENTRY_PROMPT && latest != ENTRY_TOOL;

	if (!keeper->conversation)
		return TURN_RECORD_READ;
	if (console->synced_ms > ended_ms + (complete ? 0 : RECORD_LAG_MS))
		return latest == ENTRY_ERROR ? TURN_RECORD_FAILED : TURN_RECORD_READ;
	if (console->synced_ms == console->sync_began_ms) {
		console->sync_began_ms = MAX(units_monotonic_ms(), console->synced_ms + 1);
		conversation_sync(keeper, on_synced, console);
	}
	return TURN_RECORD_PENDING;
}

/* A slash command may begin no turn. */
static bool is_prompted(const struct keeper *keeper)
{
	const char *prompt = keeper->request->agent.prompt;

	return prompt && *prompt && *prompt != '/' && !keeper->launch->restarted;
}

void console_start(struct keeper *keeper)
{
	static const struct agent_events events = { on_state_read, on_state_change, on_evaluated,
						    has_replied, find_turn };
	struct console *console = keeper->main->console;

	if (!console)
		return;

	struct terminal_sinks *sinks = terminal_sinks(console->term);
	const char *profile = keeper->request->agent.profile;

	if (keeper->launch->restarted)
		snapshot_recover(console->term, session_dir(console), keeper->main->log);
	sinks->log = &console->log;
	sinks->read_log = read_log;
	sinks->owner = console;
	free(terminal_take_notice(console->term));
	console->agent = agent_state_new(&(struct agent_setup){
		.loop = keeper->loop,
		.term = console->term,
		.pty = keeper->main->outputs[0].fd,
		.rules = profile_state_rules(profile ? profile : keeper->record->command.items[0]),
		.prompted = is_prompted(keeper),
		.resumed = keeper->launch->restarted,
		.record = keeper->record,
		.events = &events,
		.owner = keeper,
	});
}

void console_set_held(struct keeper *keeper, const char *text)
{
	struct console *console = keeper->main->console;
	struct record *record = keeper->record;

	if (console && console->agent)
		agent_state_set_hold(console->agent, text);
	if (console || text_equal(text, record->asking))
		return;
	record->state = text ? STATE_BLOCKED : STATE_NONE;
	record->state_since_ms = text ? units_now_ms() : 0;
	string_set(&record->state_source, text ? STATE_SOURCE_BUDGET : NULL);
	string_set(&record->asking, text);
	keeper_save(keeper);
}

static void expire_fallback(struct console *console)
{
	if (!console->fallback.len ||
	    units_monotonic_ms() - console->queried_ms >= QUERY_TIMEOUT_MS) {
		buffer_done(&console->fallback);
		console->queried_ms = units_monotonic_ms();
	}
}

void console_feed(struct console *console, const char *bytes, size_t len)
{
	expire_fallback(console);
	attached_feed(console->attached, bytes, len);
}

void console_flush(struct console *console)
{
	attached_flush(console->attached);
	if (console->answers.len && console->job->pending.len < UNREAD_MAX)
		job_input(console->job, console->answers.data, console->answers.len);
	buffer_done(&console->answers);
	if (console->log.len >= BATCH_BYTES)
		write_lines(console);
	if (console->agent)
		agent_state_note_output(console->agent);
	start_log_timer(console);
}

/* `start` does not send it again. An agent that exits by itself says why. */
static void report_first_prompt(const struct console *console)
{
	struct keeper *keeper = console->job->keeper;

	if (keeper->kill_at_ms && agent_state_owes_first_prompt(console->agent) &&
	    conversation_latest(keeper) == ENTRY_KINDS)
		prompt_queue_report_unsent(keeper, keeper->request->agent.prompt);
}

void console_end(struct console *console)
{
	console->ended = true;
	ev_timer_stop(console->job->keeper->loop, &console->log_timer);
	if (!console->agent)
		return;
	answer_keys_free(take_ptr(&console->answer));
	report_first_prompt(console);
	prompt_queue_free(take_ptr(&console->prompts));
	agent_state_free(take_ptr(&console->agent));
	terminal_flush_log(console->term);

	bool kept = !console->job->keeper->request->remove;

	if (!kept)
		terminal_unlogged(console->term, &console->log);
	write_lines(console);
	if (kept)
		snapshot_save(console->term, session_dir(console), console->job->log);
}

void console_join(struct console *console, struct peer *peer)
{
	struct attach_options options = { peer->cols, peer->rows, peer->view,
					  .fresh = peer->owner };

	attached_join(console->attached, peer->channel, options);
	if (console->agent)
		agent_state_note_attach(console->agent);
	set_notice(console, NULL);
}

void console_leave(struct console *console, struct peer *peer)
{
	bool controlled = attached_is_controller(console->attached, peer->channel);

	attached_finish(console->attached, peer->channel, !console->ended);

	bool was_last = attached_leave(console->attached, peer->channel);

	if (!controlled || console->ended)
		return;
	expire_fallback(console);
	if (was_last && terminal_mode(console->term, 1004))
		buffer_add_text(&console->fallback, FOCUS_OUT);
	if (console->fallback.len)
		job_input(console->job, console->fallback.data, console->fallback.len);
	buffer_done(&console->fallback);
}

void console_input(struct console *console, struct peer *peer, const char *bytes, size_t len)
{
	bool typing = keys_is_user_input(bytes, len);

	/* Any input may contain the replies, from this client or an earlier controller. */
	buffer_done(&console->fallback);
	if (typing)
		attached_note_typing(console->attached, peer->channel);
	if (console->agent) {
		turns_note_input(console->job->keeper->turns, bytes, len);
		agent_state_note_input(console->agent, bytes, len);
	}
	job_input(console->job, bytes, len);
	if (!typing || !console->agent)
		return;
	console->typed_ms = units_monotonic_ms();
	agent_state_note_typing(console->agent, memchr(bytes, '\r', len));
	set_notice(console, NULL);
}

static void send_bytes(struct console *console, const char *bytes, size_t len)
{
	if (console->agent && len) {
		agent_state_note_input(console->agent, bytes, len);
		set_notice(console, NULL);
	}
	job_input(console->job, bytes, len);
}

void console_type(struct console *console, const char *bytes, size_t len)
{
	turns_note_input(console->job->keeper->turns, bytes, len);
	if (console->agent && len)
		agent_state_note_typing(console->agent, true);
	send_bytes(console, bytes, len);
}

void console_submit(struct console *console, const char *bytes, size_t len, bool command)
{
	turns_note_input(console->job->keeper->turns, bytes, len);
	if (console->agent)
		agent_state_note_submission(console->agent, command);
	send_bytes(console, bytes, len);
}

int console_check(const struct console *console, struct error *err)
{
	if (console)
		return 0;
	fail(err, 0, "it has no terminal");
	return fail_hint(err, "start it with -d or --tty");
}

int console_check_running(const struct console *console, struct error *err)
{
	if (console_check(console, err) < 0)
		return -1;
	return console->agent ? 0 : fail(err, 0, "its command is not running");
}

cJSON *console_snapshot(struct console *console, const cJSON *request)
{
	write_lines(console);
	return snapshot_reply(console->term, session_dir(console), request);
}
