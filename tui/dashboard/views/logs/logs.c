/* logs.c - the Logs pane: a log viewer with the keys of `less`. Its sources and its work. */
#include "core/base/text.h"
#include "sessions/conversation/conversation_log.h"
#include "tui/dashboard/session_actions.h"
#include "tui/dashboard/views/logs/logs_pane.h"

#define PAUSE_S 0.05
#define NAME_COLS_MAX 16

bool logs_is_fetching(const struct logs_pane *state)
{
	for (int i = 0; i < LOG_MERGE_MAX; i++)
		if (state->sources[i].replica &&
		    !log_replica_is_complete(state->sources[i].replica))
			return true;
	return false;
}

bool logs_is_cut(const struct logs_pane *state)
{
	for (int i = 0; i < LOG_MERGE_MAX; i++)
		if (log_replica_is_cut(state->sources[i].replica))
			return true;
	return false;
}

bool logs_is_following(const struct pane *pane)
{
	const struct logs_pane *state = pane->state;
	const struct session_row *row = pane_row(pane);

	return state->pager.following &&
	       (pane->names.count > 1 || (row && !record_has_ended(row->record)));
}

/* A host sends only the tail of a log until the pane is zoomed. True while older lines are due. */
static bool fetch_whole(struct logs_pane *state)
{
	bool due = false;

	for (struct log_pane_source *source = state->sources;
	     source < state->sources + LOG_MERGE_MAX; source++) {
		if (!source->replica || source->fetched)
			continue;
		if (log_replica_want_whole(source->replica))
			subscription_fill(source->sub, source->replica);
		source->fetched = log_replica_is_complete(source->replica);
		due |= !source->fetched && !subscription_error(source->sub);
	}
	return due;
}

static bool count_step(void *owner, struct log_line *scratch)
{
	struct logs_pane *state = owner;
	struct pager *pager = &state->pager;
	struct log_position end = state->reports ? log_lines_end(pager->logs) : pager->tail;

	return log_numbers_advance(&pager->numbers, pager->logs, &end);
}

void logs_work(struct pane *pane)
{
	struct logs_pane *state = pane->state;
	struct pager *pager = &state->pager;

	pager->waits = layout_focus(&pane->dash->layout) == pane && fetch_whole(state);

	bool busy = pager_work(pager);

	state->counting =
		(state->reports || state->options.numbers) && pager_slice(count_step, state);
	if (state->reports && !busy && !state->counting && !pager->waits) {
		state->reports = false;
		log_places_report(pane);
	}
	if (state->copying)
		pager_slice(log_export_copy_step, pane);
	if (busy || state->counting || state->copying)
		ev_idle_start(pane->dash->loop, &pane->idle);
	else
		ev_idle_stop(pane->dash->loop, &pane->idle);

	if (pager->state == PAGER_FOUND || pager->state == PAGER_MISSED)
		log_search_report(pane);
	else if (pager->state == PAGER_BEYOND && pager->goal != GOAL_PERCENT)
		dashboard_notice(pane->dash, ROLE_TEXT, "The log ends before that %s",
				 pager->goal == GOAL_LINE ? "line" : "time");
	if (pager->state != PAGER_SEEKING && pager->state != PAGER_GOING)
		pager->state = PAGER_IDLE;
}

static void on_idle(struct ev_loop *loop, ev_idle *idle, int revents)
{
	struct pane *pane = idle->data;

	logs_work(pane);
	/* The result of a key does not wait for the next frame. */
	if (!ev_is_active(idle) && !((struct logs_pane *)pane->state)->pager.following)
		ev_timer_stop(loop, &pane->dash->frame);
	pane_on_update(pane);
}

static void on_update(void *owner)
{
	struct log_pane_source *source = owner;
	struct logs_pane *state = source->pane->state;

	pager_refresh(&state->pager, (int)(source - state->sources),
		      subscription_reply(source->sub));
	pane_on_update(source->pane);
}

/* Until its first prompt, an agent has said something only on its screen. */
static enum log_source wanted_log(struct pane *pane, const char *name)
{
	const struct session_row *row = session_list_find(&pane->dash->sessions, name);

	if (pane->view == &view_check_log)
		return LOG_CHECK;
	if (!row || !conversation_log_exists(row->record))
		return LOG_OUTPUT;
	return (conversation_log_is_preferred(row->record) && row->record->last) !=
			       ((struct logs_pane *)pane->state)->switched
		       ? LOG_CONVERSATION
		       : LOG_OUTPUT;
}

static int add_source(struct pane *pane, const char *name, struct error *err)
{
	struct logs_pane *state = pane->state;
	const struct session_row *row = session_list_find(&pane->dash->sessions, name);
	struct log_lines *logs = state->pager.logs;
	int session = log_lines_count(logs);
	bool remote = row && row->host;
	enum log_source log = wanted_log(pane, name);
	struct log_replica *replica = remote ? log_replica_new(log, err) : NULL;

	if ((remote && !replica) ||
	    log_lines_add(logs, name, remote ? row->record : NULL, replica, log, err) < 0) {
		log_replica_free(replica);
		return -1;
	}

	struct log_pane_source *source = &state->sources[session];
	bool tty = log_lines_record(logs, session)->tty;

	*source = (struct log_pane_source){ pane, .replica = replica, .log = log };
	source->sub = session_list_subscribe(&pane->dash->sessions, name,
					     tty ? TOPIC_LINES : TOPIC_CHANGES, PAUSE_S, on_update,
					     source);
	if (replica)
		subscription_fill(source->sub, replica);
	else
		log_lines_hold(logs, session);
	state->piped |= !tty && log == LOG_OUTPUT;
	if (log == LOG_CONVERSATION)
		state->wraps = state->pager.keeps_words = true;
	if (pane->names.count > 1)
		state->name_cols = MAX(state->name_cols, MIN(draw_width(name), NAME_COLS_MAX) + 1);
	return 0;
}

static void logs_open(struct pane *pane)
{
	struct logs_pane *state = pane->state;
	struct error err;

	state->pager.logs = log_lines_new();
	state->streams = STREAM_BITS_PIPES;
	state->forwards = true;
	state->count = -1;
	strlist_each (name, &pane->names)
		if (add_source(pane, name, &err) < 0)
			string_set(&state->error, err.text);
	pager_to_end(&state->pager);
}

static void logs_close(struct pane *pane)
{
	struct logs_pane *state = pane->state;

	for (int i = 0; i < LOG_MERGE_MAX; i++) {
		subscription_free(state->sources[i].sub);
		log_replica_free(state->sources[i].replica);
	}
	pager_done(&state->pager);
	log_lines_free(state->pager.logs);
	pattern_done(&state->search);
	pattern_done(&state->errors);
	buffer_done(&state->copy.text);
	free(state->error);
}

static void reopen(struct pane *pane, bool switched)
{
	struct logs_pane *state = pane->state;

	logs_close(pane);
	*state = (struct logs_pane){ .options = state->options,
				     .ended_seen = state->ended_seen,
				     .switched = switched };
	logs_open(pane);
	pane_on_update(pane);
}

/* A session may remove itself before its keeper has told of the last output. */
static void drain_removed(struct pane *pane)
{
	struct logs_pane *state = pane->state;

	for (int i = 0; i < log_lines_count(state->pager.logs); i++) {
		struct log_pane_source *source = &state->sources[i];
		const struct record *record = log_lines_record(state->pager.logs, i);
		const struct session_row *row =
			session_list_find(&pane->dash->sessions, record->name);

		if (source->replica || source->drained ||
		    (row && text_equal(row->record->id, record->id)))
			continue;
		source->drained = true;
		pager_refresh(&state->pager, i, NULL);
	}
}

/* It changes to another log, but not under a person who has scrolled, searched or switched. */
static void logs_refresh(struct pane *pane)
{
	struct logs_pane *state = pane->state;
	const struct pager *pager = &state->pager;

	if (pane->gone)
		drain_removed(pane);
	else if (pane->names.count == 1 && !state->error && !state->switched && pager->following &&
		 !pager->filter_count && !state->search.text &&
		 state->sources[0].log != wanted_log(pane, pane->names.items[0]))
		reopen(pane, false);
}

void logs_switch_source(struct pane *pane)
{
	if (pane->gone) {
		dashboard_notice(pane->dash, ROLE_TEXT, "Only this log is still open");
		return;
	}
	strlist_each (name, &pane->names) {
		const struct session_row *row = session_list_find(&pane->dash->sessions, name);

		if (row && conversation_log_exists(row->record) && pane->view == &view_logs) {
			reopen(pane, !((struct logs_pane *)pane->state)->switched);
			return;
		}
	}
	dashboard_notice(pane->dash, ROLE_TEXT, "Only an agent's own log has a conversation");
}

static void mark_read(struct pane *pane)
{
	struct logs_pane *state = pane->state;
	int ended = 0;

	strlist_each (name, &pane->names) {
		const struct session_row *row = session_list_find(&pane->dash->sessions, name);

		ended += row && record_has_ended(row->record);
	}
	if (ended == state->ended_seen || !pane->dash->layout.zoomed || pane->view != &view_logs ||
	    pane->gone)
		return;
	state->ended_seen = ended;
	strlist_each (name, &pane->names)
		session_actions_mark_read(pane->dash,
					  session_list_find(&pane->dash->sessions, name));
}

static void logs_draw(struct pane *pane, struct area area)
{
	mark_read(pane);
	log_draw_lines(pane, area);
}

const struct view view_logs = {
	.title = "Logs",
	.zoomed_scopes = SCOPE_BIT(SCOPE_LOG),
	.state_size = sizeof(struct logs_pane),
	.open = logs_open,
	.close = logs_close,
	.draw = logs_draw,
	.key = log_keys_take,
	.act = log_keys_act,
	.refresh = logs_refresh,
	.describe = log_draw_describe,
	.on_idle = on_idle,
};

const struct view view_check_log = {
	.title = "Check",
	.scopes = SCOPE_BIT(SCOPE_LOG),
	.state_size = sizeof(struct logs_pane),
	.open = logs_open,
	.close = logs_close,
	.draw = logs_draw,
	.key = log_keys_take,
	.act = log_keys_act,
	.describe = log_draw_describe,
	.on_idle = on_idle,
};
