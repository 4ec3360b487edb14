/* log_places.c - the log viewer's marks, its jump to a time, and the report of its position. */
#include <inttypes.h>

#include "tui/dashboard/views/logs/logs_pane.h"

#define LETTERS 26
#define PREVIOUS_PLACE '\''

static struct log_line *mark_named(struct logs_pane *state, int key)
{
	if (key >= 'a' && key <= 'z')
		return &state->marks[key - 'a'];
	if (key >= 'A' && key <= 'Z')
		return &state->marks[LETTERS + key - 'A'];
	return key == PREVIOUS_PLACE ? &state->marks[LOG_MARKS - 1] : NULL;
}

static void mark_first_line(struct logs_pane *state, struct log_line *mark)
{
	const struct pager_line *first = pager_edge(&state->pager, false);

	if (first)
		*mark = (struct log_line){ first->line.session, first->line.stream,
					   first->line.start, .end = first->line.end };
}

void log_places_remember(struct logs_pane *state)
{
	mark_first_line(state, mark_named(state, PREVIOUS_PLACE));
}

void log_places_unshift(struct logs_pane *state)
{
	state->left = state->own_left;
	state->reveals = false;
}

void log_places_leave(struct logs_pane *state)
{
	log_places_remember(state);
	log_places_unshift(state);
}

void log_places_set_mark(struct pane *pane, int key)
{
	struct log_line *mark = mark_named(pane->state, key);

	if (mark)
		mark_first_line(pane->state, mark);
	else
		dashboard_notice(pane->dash, ROLE_TEXT, "A mark is a letter");
}

static bool find_end(struct log_lines *logs, bool last, struct log_line *line)
{
	struct log_position pos = last ? log_lines_end(logs) : (struct log_position){ 0 };
	bool found = log_lines_step(logs, &pos, !last, line);

	log_line_done(line);
	return found;
}

bool log_places_find_mark(struct pane *pane, int key, struct log_line *line)
{
	struct logs_pane *state = pane->state;
	struct log_lines *logs = state->pager.logs;
	const struct log_line *mark = mark_named(state, key);

	*line = (struct log_line){ 0 };
	/* As in less, the place before the first jump is the start. */
	if (key == '^' || key == '$' || (key == PREVIOUS_PLACE && !mark->end))
		return find_end(logs, key == '$', line);
	if (!mark || !mark->end)
		dashboard_notice(pane->dash, ROLE_TEXT, "That mark is not set");
	else if (!log_lines_find(logs, log_line_part(mark), mark->start, line))
		dashboard_notice(pane->dash, ROLE_TEXT, "The marked line is no longer in the log");
	return line->end;
}

void log_places_go_to_mark(struct pane *pane, int key)
{
	struct logs_pane *state = pane->state;
	struct log_line line;

	if (!log_places_find_mark(pane, key, &line))
		return;
	log_places_leave(state);
	pager_to_line(&state->pager, &line);
}

/* A time of day is the latest such one up to the log's last line, which may be days old. */
static int on_time(struct dashboard *dash, const struct reply *reply, struct error *err)
{
	struct logs_pane *state = ((struct pane *)reply->owner)->state;
	struct log_line first = { 0 }, last = { 0 };
	int64_t time_ms, earlier_ms;

	if (units_parse_since(reply->text, &time_ms, err) < 0)
		return -1;
	if (find_end(state->pager.logs, false, &first) &&
	    find_end(state->pager.logs, true, &last)) {
		int64_t first_ms = log_lines_time(state->pager.logs, &first);
		int64_t last_ms = log_lines_time(state->pager.logs, &last);
		int64_t days_ms[] = { last_ms, units_midnight_ms(last_ms) - 1 };

		for (size_t i = 0; i < ARRAY_LEN(days_ms) && time_ms > last_ms; i++) {
			auto_free char *dated =
				xasprintf("%sT%s", units_date(days_ms[i]).text, reply->text);

			if (units_parse_since(dated, &earlier_ms, err) == 0 &&
			    (i == 0 || earlier_ms >= first_ms))
				time_ms = earlier_ms;
		}
	}
	log_places_leave(state);
	pager_to_goal(&state->pager, GOAL_TIME, time_ms);
	return 0;
}

void log_places_ask_time(struct pane *pane)
{
	prompt_open(pane->dash, &(struct prompt_options){ "Go to the time:", .owner = pane,
							  .on_reply = on_time });
}

void log_places_report(struct pane *pane)
{
	struct logs_pane *state = pane->state;
	struct pager *pager = &state->pager;
	const struct pager_line *first = pager_edge(pager, false), *last = pager_edge(pager, true);
	struct log_position end = log_lines_end(pager->logs), after = end;
	int64_t above = -1, above_last = -1, all;
	auto_free char *names = strlist_join(&pane->names, " + ");

	log_numbers_before(&pager->numbers, pager->logs, &end, &all);
	if (first) {
		log_numbers_before(&pager->numbers, pager->logs, &first->before, &above);
		log_numbers_before(&pager->numbers, pager->logs, &last->before, &above_last);
		after = pager_after(last);
	}
	dashboard_notice(
		pane->dash, ROLE_STRONG,
		"%s lines %" PRId64 "-%" PRId64 "/%" PRId64 " byte %" PRIu64 "/%" PRIu64 " %d%%%s",
		names, above + 1, above_last + 1, all, log_lines_bytes(pager->logs, &after),
		log_lines_bytes(pager->logs, &end), log_lines_percent(pager->logs, &after),
		logs_is_cut(state) ? " of the newest 16 MiB" : "");
	state->ignored_key = INPUT_ENTER;
}
