/* log_draw.c - draw the log viewer's lines, their margin and its caption. */
#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#include "sessions/conversation/conversation_log.h"
#include "tui/dashboard/views/logs/logs_pane.h"

#define MATCHES_MAX 256
#define CLOCK_COLS ((int)strlen("00:00:00.000 "))
#define SHORT_CLOCK_COLS ((int)strlen("00:00:00 "))
#define SHORT_NAME_COLS 7
#define NUMBER_COLS_MIN 7

static struct label clock_label(int64_t unix_ms)
{
	struct label label = { "" };
	time_t seconds = unix_ms / 1000;
	struct tm parts;
	size_t len = localtime_r(&seconds, &parts) ? strftime(label.text, 16, "%T", &parts) : 0;

	snprintf(label.text + len, 8, ".%03d", (int)(unix_ms % 1000));
	return label;
}

static int margin_cols(const struct logs_pane *state)
{
	return state->cols.number + state->cols.clock + state->cols.name;
}

static void draw_number(struct logs_pane *state, const struct pager_line *shown, struct pen *pen)
{
	int64_t above;

	if (pager_is_overwritten(&state->pager, &shown->line))
		draw_printf(pen, ROLE_FAINT, "%*s ", state->cols.number - 1, "-");
	else if (log_numbers_before(&state->pager.numbers, state->pager.logs, &shown->before,
				    &above))
		draw_printf(pen, ROLE_FAINT, "%*" PRId64 " ", state->cols.number - 1, above + 1);
	else
		draw_printf(pen, ROLE_FAINT, "%*s ", state->cols.number - 1, "?");
}

static void draw_margin(struct logs_pane *state, const struct pager_line *shown, struct area area)
{
	const struct log_line *line = &shown->line;
	static const enum role name_roles[] = { ROLE_ACCENT, ROLE_WORKING, ROLE_BLOCKED,
						ROLE_DONE };
	/* Starts one column to the left, in the border's padding. */
	struct pen pen = draw_in((struct area){ area.x - 1, area.y, area.cols, area.rows });

	if (pager_is_found(&state->pager, line))
		draw_text(&pen, ROLE_KEY, "▶");
	else
		draw_text(&pen, ROLE_REMOVED, line->stream == STREAM_STDERR ? "▎" : " ");
	if (state->cols.number)
		draw_number(state, shown, &pen);
	if (state->cols.clock)
		draw_printf(&pen, ROLE_FAINT, "%.*s ", state->cols.clock - 1,
			    clock_label(log_lines_time(state->pager.logs, line)).text);
	draw_fit(&pen, name_roles[line->session % ARRAY_LEN(name_roles)],
		 log_lines_record(state->pager.logs, line->session)->name, state->cols.name - 1,
		 ALIGN_LEFT);
}

static const char *explain_gap(const struct log_replica *replica)
{
	if (replica && !log_replica_is_complete(replica))
		return "is not fetched yet";
	return log_replica_is_cut(replica) ? "is beyond the 16 MiB that are fetched"
					   : "is no longer in the log";
}

static size_t find_matches(const struct pattern *pattern, const struct log_line *line,
			   struct highlight matches[MATCHES_MAX])
{
	size_t count = 0, start, end = 0;

	while (pattern && count < MATCHES_MAX &&
	       pattern_next(pattern, buffer_text(&line->plain), &start, &end))
		matches[count++] = (struct highlight){ start, end, ROLE_MATCH };
	return count;
}

static void draw_line(struct logs_pane *state, const struct pager_line *shown, struct area area,
		      int y)
{
	const struct log_line *line = &shown->line;
	struct highlight matches[MATCHES_MAX];
	size_t count = find_matches(state->highlighted, line, matches);
	struct pen pen = draw_in(area_row(area, y));

	if (line->after_gap)
		draw_printf(&pen, ROLE_BLOCKED, "── earlier %s of %s %s ──",
			    line->stream == STREAM_STDERR ? "stderr" : "output",
			    log_lines_record(state->pager.logs, line->session)->name,
			    explain_gap(state->sources[line->session].replica));
	y += line->after_gap;
	draw_margin(state, shown, area_row(area, y));
	area.x += margin_cols(state);
	area.cols -= margin_cols(state);
	pen = draw_in(area);
	pen.x = state->wraps ? 0 : -state->left;
	pen.y = y;
	pen.wraps = state->wraps;
	pen.keeps_words = state->pager.keeps_words;
	draw_styled(&pen, ROLE_TEXT, buffer_text(&line->text), matches, count);
}

/* Where the byte at `offset` of a line is drawn or, if words are kept whole, its word's end. */
static struct pen place_of(const struct pager *pager, const struct log_line *line, size_t offset)
{
	const char *text = buffer_text(&line->plain);

	if (pager->keeps_words)
		offset += MIN(strcspn(text + offset, " ") + 1, (size_t)pager->cols);

	auto_free char *before = xstrndup(text, offset);

	return pager_place_after(pager, before);
}

/* Scrolls sideways, or down a line that wraps, to the first match of the line that was found. */
static void reveal_match(struct logs_pane *state, int cols)
{
	struct pager *pager = &state->pager;
	size_t start, end = 0, index = 0;
	int y = -pager->top;

	while (index < pager->count && !pager_is_found(pager, &pager->lines[index].line))
		y += pager->lines[index++].rows;
	/* The pager may not have read it yet. */
	state->reveals = !pager->count;
	if (index == pager->count || y >= pager->rows)
		return;

	const struct log_line *line = &pager->lines[index].line;

	if (!pattern_next(pager->sought, buffer_text(&line->plain), &start, &end))
		return;

	struct pen from = place_of(pager, line, start), to = place_of(pager, line, end);

	y += line->after_gap;
	if (state->wraps && y + to.y >= pager->rows)
		pager_scroll(pager, MAX(y + from.y - pager->rows / 2, 0));
	else if (!state->wraps && (from.x < state->left || to.x > state->left + cols))
		state->left =
			to.x <= cols ? 0 : MAX(from.x - MAX(cols - (to.x - from.x), 0) / 2, 0);
}

static int number_digits(struct pager *pager)
{
	const struct pager_line *last = pager_edge(pager, true);
	int64_t above = 0;

	if (last)
		log_numbers_before(&pager->numbers, pager->logs, &last->before, &above);
	return snprintf(NULL, 0, "%" PRId64, above + 1);
}

/* The margin gives way until the text has a third of the width. */
static int fit_text(struct logs_pane *state, struct area area)
{
	struct log_columns *cols = &state->cols;
	int digits = state->options.numbers ? number_digits(&state->pager) : 0;
	int room = area.cols - area.cols / 3;
	const struct {
		int *cols, most;
	} cuts[] = { { &cols->number, digits + 1 },
		     { &cols->clock, SHORT_CLOCK_COLS },
		     { &cols->name, SHORT_NAME_COLS },
		     { &cols->clock, 0 },
		     { &cols->name, 0 },
		     { &cols->number, 0 } };

	cols->number = digits ? MAX(digits, NUMBER_COLS_MIN) + 1 : 0;
	cols->clock = state->options.timestamps ? CLOCK_COLS : 0;
	cols->name = state->name_cols;
	for (size_t i = 0; i < ARRAY_LEN(cuts) && margin_cols(state) > room; i++)
		*cuts[i].cols = MIN(*cuts[i].cols, cuts[i].most);
	cols->text = MAX(area.cols - margin_cols(state), 1);
	pager_resize(&state->pager, area.rows, state->wraps ? cols->text : 0);
	return cols->text;
}

void log_draw_lines(struct pane *pane, struct area area)
{
	struct logs_pane *state = pane->state;
	struct pager *pager = &state->pager;

	fit_text(state, area);
	logs_work(pane);

	int cols = fit_text(state, area);

	if (state->reveals) {
		reveal_match(state, cols);
		logs_work(pane);
	}

	/* On the way to a far row, it shows the lines that it is passing. */
	int top = pager->following ? pager->top : MAX(MIN(pager->top, pager->total - area.rows), 0);

	for (int i = 0, y = -top; i < (int)pager->count && y < area.rows;
	     y += pager->lines[i++].rows)
		if (y + pager->lines[i].rows > 0)
			draw_line(state, &pager->lines[i], area, y);
	if (!pager->count && !ev_is_active(&pane->idle) && !logs_is_fetching(state))
		pane_message(area, ROLE_FAINT,
			     pager->filter_count ? "No line matches the filter."
						 : "The log is empty.");
}

void log_draw_describe(struct pane *pane, struct buffer *out)
{
	struct logs_pane *state = pane->state;
	const struct pager *pager = &state->pager;
	const struct session_row *row = pane->names.count == 1 ? pane_row(pane) : NULL;
	auto_free char *outcome =
		row && record_has_ended(row->record) ? record_outcome(row->record) : NULL;
	const struct pager_line *first = pager_edge(pager, false);
	const char *error = state->error ?: subscription_error(state->sources[0].sub);

	if (error)
		buffer_printf(out, "%s · ", error);
	else if (logs_is_fetching(state))
		buffer_add_text(out, "fetching · ");
	if (row && conversation_log_exists(row->record))
		buffer_printf(out, "%s · ", log_source_names[state->sources[0].log]);
	for (size_t i = 0; i < pager->filter_count; i++)
		buffer_printf(out, "&%s %s", pager->filters[i].text,
			      i + 1 == pager->filter_count ? "· " : "");
	if (first && pager_is_overwritten(pager, &first->line))
		buffer_add_text(out, "no longer in the log · ");
	if (state->left && !state->wraps)
		buffer_printf(out, "column %d · ", state->left + 1);
	if (state->streams != STREAM_BITS_PIPES)
		buffer_printf(out, "%s · ",
			      state->streams & STREAM_BIT(STREAM_STDOUT) ? "stdout" : "stderr");
	if (state->counting || (pager->state == PAGER_GOING && pager->goal == GOAL_LINE))
		buffer_add_text(out, "counting lines");
	else if (state->copying)
		buffer_add_text(out, "copying");
	else if (ev_is_active(&pane->idle))
		buffer_printf(out, "searching at %d%%", pager_percent(pager));
	else if (!pager->following)
		buffer_printf(out, "paused at %d%%", pager_percent(pager));
	else
		buffer_add_text(out, logs_is_following(pane) ? "following" : outcome ?: "at the end");
}
