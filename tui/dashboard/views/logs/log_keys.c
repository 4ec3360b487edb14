/* log_keys.c - the log viewer's keys, with the counts and the two-key commands of `less`. */
#include <inttypes.h>
#include <stdio.h>

#include "core/base/text.h"
#include "tui/dashboard/views/logs/logs_pane.h"

#define COUNT_MAX INT64_C(999999999999)
#define LEFT_MAX 1000000
#define PANES (ACTION_PANE_TURNS - ACTION_PANE_SCREEN + 1)

static void show_count(struct pane *pane)
{
	const struct logs_pane *state = pane->state;
	int64_t count = state->count;
	bool is_pane = count >= 1 && count <= PANES && !*state->fraction && !pane->gone;

	if (count >= 0)
		dashboard_notice(pane->dash, ROLE_STRONG, ":%" PRId64 "%s%s", count,
				 state->fraction, is_pane ? "   (Tab: that pane)" : "");
}

/* Returns false if `key` is no part of a count. */
static bool edit_count(struct pane *pane, int key)
{
	struct logs_pane *state = pane->state;
	int64_t count = state->count;
	size_t decimals = count < 0 ? 0 : strlen(state->fraction);
	bool is_digit = key >= '0' && key <= '9';

	state->fraction[decimals] = '\0';
	if (decimals ? is_digit : key == '.') {
		state->count = MAX(count, 0);
		snprintf(state->fraction + decimals, sizeof(state->fraction) - decimals, "%c", key);
	} else if (decimals && key == INPUT_BACKSPACE) {
		state->fraction[decimals - 1] = '\0';
	} else if (is_digit) {
		state->count = MIN(MAX(count, 0) * 10 + (key - '0'), COUNT_MAX);
	} else if (count >= 0 && key == INPUT_BACKSPACE) {
		state->count = count > 9 ? count / 10 : -1;
	} else if (count >= 0 && (key == INPUT_ESCAPE || key == INPUT_CTRL('c'))) {
		state->count = -1;
	} else if (count >= 1 && count <= PANES && key == INPUT_TAB &&
		   !pane->dash->layout.pane.gone) {
		state->count = -1;
		pane_close(&pane->dash->layout.overlay);
		layout_choose(&pane->dash->layout, ACTION_PANE_SCREEN + count - 1, true);
		return true;
	} else {
		return false;
	}
	show_count(pane);
	return true;
}

static void set_option(struct pane *pane, int key)
{
	struct logs_pane *state = pane->state;
	enum pattern_case cases = state->options.cases;

	if (key == 'N')
		state->options.numbers = !state->options.numbers;
	else if (key == 'S')
		state->wraps = !state->wraps;
	else if (key == 'i')
		log_search_set_case(pane, cases == CASE_EXACT ? CASE_SMART : CASE_EXACT);
	else if (key == 'I')
		log_search_set_case(pane, cases == CASE_IGNORED ? CASE_SMART : CASE_IGNORED);
	else
		dashboard_notice(pane->dash, ROLE_TEXT, "The options are -N, -S, -i and -I");
	state->ignored_key = INPUT_ENTER;
}

static void take_argument(struct pane *pane, enum action action, int key)
{
	if (!input_is_text(key))
		return;
	if (action == ACTION_SET_MARK)
		log_places_set_mark(pane, key);
	else if (action == ACTION_GO_MARK)
		log_places_go_to_mark(pane, key);
	else if (action == ACTION_COPY_TO_MARK)
		log_export_copy_to_mark(pane, key);
	else if (action == ACTION_LOG_OPTION)
		set_option(pane, key);
	else if (key == 'Z')
		layout_go_back(&pane->dash->layout);
}

/* ESC {, and Ctrl-Left in xterm and in rxvt. The key table has no names for them. */
static bool is_leftmost(const struct input *input)
{
	return text_equal(input->bytes, "\033{") || text_equal(input->bytes, "\033[1;5D") ||
	       text_equal(input->bytes, "\033Od");
}

bool log_keys_take(struct pane *pane, const struct input *input, enum action action)
{
	struct logs_pane *state = pane->state;
	enum action awaited = state->awaited;
	bool ignored = input->key == state->ignored_key;

	state->awaited = ACTION_NONE;
	state->ignored_key = 0;
	if (awaited) {
		take_argument(pane, awaited, input->key);
	} else if (text_equal(input->bytes, "\033u")) {
		state->highlighted = state->highlighted ? NULL : &state->search;
	} else if (is_leftmost(input)) {
		log_keys_act(pane, ACTION_LOG_LEFTMOST);
	} else if (input->key == 'Z' && action == ACTION_NONE) {
		state->awaited = ACTION_LOG_BACK;
	} else if (!ignored &&
		   (pane->dash->keymap.rebound[action] || !edit_count(pane, input->key))) {
		if (action == ACTION_NONE)
			state->count = -1;
		return false;
	}
	return true;
}

static void next_streams(struct pane *pane)
{
	struct logs_pane *state = pane->state;

	if (!state->piped) {
		dashboard_notice(pane->dash, ROLE_TEXT, "A terminal has only one stream");
		return;
	}
	state->streams = state->streams % STREAM_BITS_PIPES + 1;
	log_lines_choose(state->pager.logs, state->streams);
	log_places_unshift(state);
	pager_reload(&state->pager);
}

/* Cancels the work that a key asked for, else counting, else a filter that is still scanning. */
static bool interrupt(struct pane *pane)
{
	struct logs_pane *state = pane->state;
	struct pager *pager = &state->pager;

	if (pager->state == PAGER_SEEKING || pager->state == PAGER_GOING || state->reports ||
	    state->copying) {
		pager->state = PAGER_IDLE;
		state->reports = state->copying = false;
	} else if (state->counting) {
		state->options.numbers = false;
	} else if (!ev_is_active(&pane->idle)) {
		return false;
	} else if (pager->filter_count) {
		pattern_done(&pager->filters[--pager->filter_count]);
		pager_reload(pager);
	} else {
		pager_stop(pager);
	}
	dashboard_notice(pane->dash, ROLE_TEXT, "Interrupted");
	return true;
}

static void stop(struct pane *pane)
{
	struct logs_pane *state = pane->state;
	struct pager *pager = &state->pager;
	/* Then it is busy with new output, and not with what a key asked for. */
	bool keeps_up = pager->following && pager->state == PAGER_IDLE && pager->top >= 0 &&
			!state->counting && !state->copying && !state->reports;

	if (!keeps_up && interrupt(pane))
		return;
	if (pager->following)
		pager_stop(pager);
	else
		dashboard_notice(pane->dash, ROLE_TEXT, "Not following · %s goes back",
				 layout_key(pane->dash, ACTION_QUIT).text);
}

/* Beside the list, the key that quits first stops a log that is being followed. */
static bool stop_before_exit(struct pane *pane)
{
	struct logs_pane *state = pane->state;

	if (layout_focus(&pane->dash->layout) || !logs_is_following(pane))
		return false;
	pager_stop(&state->pager);
	dashboard_notice(pane->dash, ROLE_TEXT, "Stopped following · %s again quits",
			 layout_key(pane->dash, ACTION_EXIT).text);
	return true;
}

/* In less that is ESC u, which a person may type as two keys. */
static bool hide_matches(struct logs_pane *state)
{
	if (!take_ptr(&state->highlighted))
		return false;
	state->ignored_key = 'u';
	return true;
}

/* A count is in rows, also for a page. For half a page and sideways it stays, as in less. */
static bool scroll(struct logs_pane *state, enum action action, int64_t count)
{
	int64_t page = state->pager.rows;

	if (count > 0 && (action == ACTION_LOG_HALF_DOWN || action == ACTION_LOG_HALF_UP))
		state->half_rows = count;
	if (action == ACTION_LEFT || action == ACTION_RIGHT) {
		state->side_cols = count > 0 ? count : state->side_cols;

		int64_t step = state->side_cols ?: (state->cols.text + 1) / 2;
		int64_t left = state->left + (action == ACTION_RIGHT ? step : -step);

		state->left = state->own_left = (int)MAX(MIN(left, LEFT_MAX), 0);
		return true;
	}

	int64_t half = state->half_rows ?: (page + 1) / 2;
	const int64_t rows[ACTIONS] = {
		[ACTION_DOWN] = 1,
		[ACTION_UP] = -1,
		[ACTION_PANE_DOWN] = 1,
		[ACTION_PANE_UP] = -1,
		[ACTION_LOG_DOWN] = 1,
		[ACTION_LOG_UP] = -1,
		[ACTION_PAGE_DOWN] = page,
		[ACTION_PAGE_UP] = -page,
		[ACTION_LOG_PAGE_DOWN] = page,
		[ACTION_LOG_PAGE_UP] = -page,
		[ACTION_LOG_HALF_DOWN] = half,
		[ACTION_LOG_HALF_UP] = -half,
	};

	if (rows[action])
		pager_scroll(&state->pager, count <= 0         ? rows[action]
					    : rows[action] > 0 ? count
							       : -count);
	return rows[action];
}

static int64_t thousandths(const char *fraction)
{
	int64_t sum = 0;

	for (int64_t scale = PAGER_PERCENT; *fraction && *++fraction;)
		sum += (*fraction - '0') * (scale /= 10);
	return sum;
}

static bool jump(struct logs_pane *state, enum action action, int64_t count)
{
	struct pager *pager = &state->pager;
	bool top = action == ACTION_TOP || action == ACTION_LOG_TOP;

	if (!top && action != ACTION_BOTTOM && action != ACTION_LOG_BOTTOM &&
	    action != ACTION_FOLLOW && action != ACTION_GO_PERCENT)
		return false;
	log_places_leave(state);
	if (action == ACTION_GO_PERCENT)
		pager_to_goal(pager, GOAL_PERCENT,
			      count < 0 ? 0
					: MIN(count * PAGER_PERCENT + thousandths(state->fraction),
					      100 * PAGER_PERCENT));
	else if (count > 0 && action != ACTION_FOLLOW)
		pager_to_goal(pager, GOAL_LINE, count);
	else if (top)
		pager_to_start(pager);
	else
		pager_to_end(pager);
	return true;
}

static bool await_key(struct pane *pane, enum action action)
{
	static const char *const prompts[ACTIONS] = {
		[ACTION_SET_MARK] = "Set mark:",
		[ACTION_GO_MARK] = "Go to mark:",
		[ACTION_COPY_TO_MARK] = "Copy from mark (^ start, $ end):",
		[ACTION_LOG_OPTION] = "-   (N numbers, S wrapping, i case)",
	};

	if (!prompts[action])
		return false;
	((struct logs_pane *)pane->state)->awaited = action;
	dashboard_notice(pane->dash, ROLE_STRONG, "%s", prompts[action]);
	return true;
}

bool log_keys_act(struct pane *pane, enum action action)
{
	struct logs_pane *state = pane->state;
	int64_t count = state->count;

	logs_work(pane); /* finish the previous key, which may have arrived in the same read */
	state->count = -1;
	state->awaited = ACTION_NONE;
	if (action == ACTION_BACK)
		return interrupt(pane) || hide_matches(state);
	if (action == ACTION_EXIT)
		return stop_before_exit(pane);
	if (action == ACTION_LOG_STOP)
		stop(pane);
	else if (action == ACTION_LOG_LEFTMOST)
		state->left = state->own_left = 0;
	else if (action == ACTION_WRAP)
		state->wraps = !state->wraps;
	else if (action == ACTION_TIMESTAMPS)
		state->options.timestamps = !state->options.timestamps;
	else if (action == ACTION_NUMBERS)
		state->options.numbers = !state->options.numbers;
	else if (action == ACTION_POSITION)
		state->reports = true;
	else if (action == ACTION_GO_TIME)
		log_places_ask_time(pane);
	else if (action == ACTION_SAVE)
		log_export_ask_file(pane);
	else if (action == ACTION_COPY)
		log_export_copy(pane, count);
	else if (action == ACTION_STREAMS)
		next_streams(pane);
	else if (action == ACTION_LOG_SOURCE)
		logs_switch_source(pane);
	else
		return scroll(state, action, count) || jump(state, action, count) ||
		       await_key(pane, action) || log_search_act(pane, action, count);
	return true;
}
