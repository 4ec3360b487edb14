/* session_table.c - draw the session list, and handle its keys and clicks. */
#include "tui/dashboard/session_table.h"

#include <string.h>

#include "core/base/text.h"
#include "core/base/timer.h"

/* How long rows keep their places after a key. */
#define HOLD_S 1.5

static const enum role roles[TONES] = {
	[TONE_PLAIN] = ROLE_TEXT,    [TONE_STRONG] = ROLE_STRONG,   [TONE_FAINT] = ROLE_FAINT,
	[TONE_GOOD] = ROLE_WORKING,  [TONE_URGENT] = ROLE_BLOCKED,  [TONE_BAD] = ROLE_ERROR,
	[TONE_ACCENT] = ROLE_ACCENT, [TONE_IDLE] = ROLE_IDLE,       [TONE_DONE] = ROLE_DONE,
	[TONE_ADDED] = ROLE_ADDED,   [TONE_REMOVED] = ROLE_REMOVED,
};

static void fill(void *owner, int index, int position, struct table_cell *cell)
{
	const struct dashboard *dash = owner;
	const struct session_row *row = dash->sessions.shown[index];
	struct session_cell from;

	if (position < 0)
		table_set(cell, ROLE_KEY, row->marked ? "•" : NULL);
	if (position < 0 || position == dash->columns.shown.count)
		return;
	session_column_fill(dash->columns.shown.items[position], row, &from);
	if (from.text != from.buffer && !from.sign && !*from.tail.text) {
		table_set(cell, roles[from.tone], from.text);
		return;
	}
	table_printf(cell, roles[from.tone], "%s%s%s%s", from.sign ?: "", from.sign ? " " : "",
		     from.text ?: "", from.tail.text);
	cell->tail_at = *from.tail.text ? strlen(cell->text) - strlen(from.tail.text) : 0;
	cell->tail_role = roles[from.tail_tone];
}

static void on_hold_timer(struct ev_loop *loop, ev_timer *timer, int revents)
{
	struct dashboard *dash = timer->data;

	if (dash->dialog)
		return;
	dash->sessions.held = false;
	session_list_arrange(&dash->sessions);
	dashboard_redraw(dash);
}

void session_table_hold(struct dashboard *dash)
{
	dash->sessions.held = true;
	timer_restart(dash->loop, &dash->hold_timer, HOLD_S);
}

void session_table_init(struct dashboard *dash)
{
	dash->layout.table = (struct table){ dash->columns.specs, fill, dash,
					     .scroller.selects = true, .marks = true };
	ev_init(&dash->hold_timer, on_hold_timer);
	dash->hold_timer.data = dash;
}

/* The position of the sort column among those that are shown, or -1. */
static int sort_position(const struct dashboard *dash)
{
	int position = dash->columns.shown.count;

	while (position-- && dash->columns.shown.items[position] != dash->sessions.sort)
		;
	return position;
}

static void choose_columns(struct dashboard *dash)
{
	const struct session_list *list = &dash->sessions;
	struct list_columns *columns = &dash->columns;
	struct table_column *spec = columns->specs;
	/* Beside agents' columns, the first order is not worth the room of its own. */
	bool keeps_sort = !list->traits.agents || list->sort != COLUMN_AGE || list->reversed;
	struct column_order before = columns->shown;

	columns->shown =
		columns->chosen.count ? columns->chosen : session_columns_choose(&list->traits);
	for (int i = 0; i < columns->shown.count; i++, spec++) {
		bool is_kept = keeps_sort && columns->shown.items[i] == list->sort;

		*spec = session_column_spec(columns->shown.items[i], &list->traits);
		spec->spare = spec->spare ? (is_kept ? 1 : spec->spare + 1) : 0;
		spec->yields &= !is_kept && !columns->chosen.count;
	}
	dash->layout.table.is_measured &= memcmp(&before, &columns->shown, sizeof(before)) == 0;
	/* The last column takes the room that is left, which suits only LAST. */
	if (columns->shown.items[columns->shown.count - 1] != COLUMN_LAST)
		*spec++ = (struct table_column){ .title = "" };
	*spec = (struct table_column){ 0 };
}

/* Explains the marks of costs, in the room that the last title leaves. */
static void draw_legend(const struct dashboard *dash, struct area titles)
{
	static const char *const legends[][2] = {
		{ "* list price", "*list" },
		{ "~ estimate", "~est" },
		{ "* list price  ~ estimate", "*list ~est" },
	};
	const struct list_traits *traits = &dash->sessions.traits;
	const struct table *table = &dash->layout.table;
	int kinds = traits->list_price + 2 * traits->estimated, last = 0;
	bool shows_cost = false;

	for (; table->columns[last + 1].title; last++)
		shows_cost |= dash->columns.shown.items[last] == COLUMN_COST && table->widths[last];
	if (!kinds || !shows_cost)
		return;

	int room = table->widths[last] - draw_width(table->columns[last].title) - 3;
	const char *legend = legends[kinds - 1][draw_width(legends[kinds - 1][0]) > room];
	struct pen pen = draw_in(titles);

	pen.x = titles.cols - draw_width(legend) - 1;
	if (draw_width(legend) <= room)
		draw_text(&pen, ROLE_FAINT, legend);
}

static void write_hint(const struct dashboard *dash, struct pen *pen, enum action action,
		       const char *text)
{
	draw_newline(pen);
	draw_fit(pen, ROLE_KEY, layout_key(dash, action).text, 5, ALIGN_LEFT);
	draw_text(pen, ROLE_TEXT, text);
}

static void draw_empty(const struct dashboard *dash, struct area area)
{
	struct pen pen = draw_in(area_inset(area, MAX(1, (area.cols - 38) / 2), 0));

	pen.y = MAX(0, (area.rows - 9) / 2);
	draw_text(&pen, ROLE_STRONG,
		  dash->sessions.filter ? "No session matches the filter."
					: "No session is running.");
	draw_newline(&pen);
	if (dash->sessions.filter)
		write_hint(dash, &pen, ACTION_BACK, "clears the filter");
	write_hint(dash, &pen, ACTION_NEW, "starts one in a sandbox");
	if (dash->sessions.count && !dash->sessions.shows_ended)
		write_hint(dash, &pen, ACTION_ENDED, "shows ended sessions");
	pen.y++;
	draw_newline(&pen);
	draw_text(&pen, ROLE_FAINT, "Or, in a project's directory:");
	draw_newline(&pen);
	draw_text(&pen, ROLE_ACCENT, "agenttop agent claude");
	draw_newline(&pen);
	draw_text(&pen, ROLE_ACCENT, "agenttop run -- COMMAND");
}

void session_table_draw(struct dashboard *dash, struct area area)
{
	struct session_list *list = &dash->sessions;
	struct table *table = &dash->layout.table;

	choose_columns(dash);
	table->is_measured &= !list->changed;
	list->changed = false;
	table->scroller.cursor = session_list_cursor(list);
	table->sorted = sort_position(dash);
	table->sort_mark = session_column_descends(list->sort) != list->reversed ? "▼" : "▲";
	if (list->shown_count) {
		table_draw(table, list->shown_count, area);
		table->is_measured = true;
		draw_legend(dash, area_row(area, 0));
	} else {
		draw_empty(dash, area);
	}
	session_list_watch(list, table->scroller.top, table->scroller.rows);
}

static void move_cursor(struct dashboard *dash, enum action action)
{
	struct session_list *list = &dash->sessions;
	struct scroller *scroller = &dash->layout.table.scroller;

	scroller->cursor = session_list_cursor(list);
	scroller->count = list->shown_count;
	if (scroller_act(scroller, action) && list->shown_count)
		list->selected = list->shown[scroller->cursor];
}

static void select_next_attention(struct dashboard *dash)
{
	struct session_list *list = &dash->sessions;
	int cursor = session_list_cursor(list);

	for (int i = 1; i <= list->shown_count; i++) {
		struct session_row *row = list->shown[(cursor + i) % list->shown_count];

		if (session_row_needs_attention(row)) {
			list->selected = row;
			return;
		}
	}
	dashboard_notice(dash, ROLE_TEXT, "No session in the list needs you");
}

/* Clears all marks. If there were none and `toggle` is set, marks every listed session. */
static void reset_marks(struct session_list *list, bool toggle)
{
	for (size_t i = 0; i < list->count; i++) {
		toggle &= !list->all[i]->marked;
		list->all[i]->marked = false;
	}
	for (int i = 0; toggle && i < list->shown_count; i++)
		list->shown[i]->marked = true;
}

static void toggle_ended(struct session_list *list)
{
	list->shows_ended = !list->shows_ended;
	if (!list->shows_ended && list->selected && record_has_ended(list->selected->record))
		list->selected = NULL;
	session_list_rearrange(list);
}

static void set_filter(struct session_list *list, const char *filter)
{
	string_set(&list->filter, filter);
	session_list_rearrange(list);
}

static int on_filter(struct dashboard *dash, const struct reply *reply, struct error *err)
{
	set_filter(&dash->sessions, *reply->text ? reply->text : NULL);
	return 0;
}

static void sort_by(struct session_list *list, enum column column)
{
	list->reversed = column == list->sort && !list->reversed;
	list->sort = column;
	session_list_rearrange(list);
}

static void sort_by_neighbour(struct dashboard *dash, int step)
{
	const struct column_order *shown = &dash->columns.shown;

	choose_columns(dash);

	int position = MAX(sort_position(dash), step > 0 ? -1 : 0);

	sort_by(&dash->sessions, shown->items[(position + step + shown->count) % shown->count]);
}

void session_table_act(struct dashboard *dash, enum action action)
{
	struct session_list *list = &dash->sessions;

	if (action == ACTION_MARK && list->selected) {
		list->selected->marked = !list->selected->marked;
		action = ACTION_DOWN;
	}
	if (action == ACTION_NEXT)
		select_next_attention(dash);
	else if (action == ACTION_FILTER)
		prompt_open(dash, &(struct prompt_options){ "Filter:", .initial = list->filter,
							    .live = true, .on_reply = on_filter });
	else if (action == ACTION_ENDED)
		toggle_ended(list);
	else if (action == ACTION_SORT_NEXT || action == ACTION_SORT_PREVIOUS)
		sort_by_neighbour(dash, action == ACTION_SORT_NEXT ? 1 : -1);
	else if (action == ACTION_SORT_REVERSE)
		sort_by(list, list->sort);
	else if (action == ACTION_BACK && list->filter)
		set_filter(list, NULL);
	else if (action == ACTION_BACK || action == ACTION_MARK_ALL)
		reset_marks(list, action == ACTION_MARK_ALL);
	else
		move_cursor(dash, action);
	session_list_arrange(list);
}

void session_table_click(struct dashboard *dash, int x, int y)
{
	struct session_list *list = &dash->sessions;
	int position = table_click(&dash->layout.table, x, y);

	if (position >= 0 && position < dash->columns.shown.count)
		sort_by(list, dash->columns.shown.items[position]);
	else if (position < 0 && dash->layout.table.scroller.cursor < list->shown_count)
		list->selected = list->shown[dash->layout.table.scroller.cursor];
	session_list_arrange(list);
}

void session_table_select(struct dashboard *dash, const char *name)
{
	struct session_row *row = session_list_find(&dash->sessions, name);

	if (!row)
		return;
	if (dash->sessions.selected != row)
		dash->sessions.jumped_ms = units_monotonic_ms();
	dash->sessions.selected = row;
	set_filter(&dash->sessions, NULL);
}
