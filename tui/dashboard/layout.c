/*
 * layout.c - arrange the header, session list, pane and footer, and draw each frame.
 *
 * Session output stays inside the pane's border and prompts appear below it, so a session cannot
 * imitate a prompt.
 */
#include "tui/dashboard/layout.h"

#include <assert.h>
#include <inttypes.h>

#include "core/base/text.h"
#include "core/registry/record.h"
#include "tui/dashboard/dashboard.h"
#include "tui/dashboard/review_requests.h"
#include "tui/dashboard/session_table.h"

#define SPLIT_ROWS_MIN 16
#define LIST_ROWS_MIN 5
#define QUESTION_COLS_MIN 10
#define OPEN_DELAY_S 0.15
/* Their keys do nothing to a session. */
#define READING_SCOPES (SCOPE_BIT(SCOPE_LOG) | SCOPE_BIT(SCOPE_DIFF))

static const struct view *const tabs[] = { &view_screen,    &view_logs,    &view_network,
					   &view_processes, &view_changes, &view_policy,
					   &view_events,    &view_turns };

static bool shows_pane(const struct dashboard *dash)
{
	const struct layout *layout = &dash->layout;

	return dash->sessions.selected && !dash->foreground &&
	       (layout->zoomed || layout->screen.rows >= SPLIT_ROWS_MIN);
}

/* The Jobs view replaces Screen for a session with background jobs. */
static const struct view *view_of_tab(const struct dashboard *dash, size_t index)
{
	const struct session_row *selected = dash->sessions.selected;
	bool has_jobs = selected && json_get(selected->record->extra, JOBS_KEY);

	return tabs[index] == &view_screen && has_jobs ? &view_jobs : tabs[index];
}

/* The Screen tab shows the log of a session with no pty and no jobs. */
never_null static const struct view *wanted_view(const struct dashboard *dash,
						 struct strlist *names)
{
	const struct session_row *selected = dash->sessions.selected;
	const struct view *view = view_of_tab(dash, dash->layout.tab - ACTION_PANE_SCREEN);

	if (view == &view_logs)
		session_list_targets(&dash->sessions, names);
	else
		strlist_add(names, selected->name);
	assert(view);
	return view == &view_screen && !selected->record->tty ? &view_logs : view;
}

static void on_open_timer(struct ev_loop *loop, ev_timer *timer, int revents)
{
	struct dashboard *dash = timer->data;
	auto_strlist struct strlist names = { 0 };

	ev_timer_stop(loop, timer);
	if (shows_pane(dash))
		pane_open(&dash->layout.pane, wanted_view(dash, &names), &names);
	dashboard_redraw(dash);
}

static void close_pane(struct dashboard *dash)
{
	ev_timer_stop(dash->loop, &dash->layout.open_timer);
	string_set(&dash->layout.pane_key, NULL);
	pane_close(&dash->layout.pane);
}

/* NULL if the session with this id is selected or marked. */
static const char *why_gone(const struct session_list *list, const char *id, bool merged)
{
	for (int i = 0; i < list->shown_count; i++) {
		const struct session_row *row = list->shown[i];

		if ((row == list->selected || row->marked) && text_equal(row->record->id, id))
			return NULL;
	}
	for (size_t i = 0; i < list->count; i++)
		if (text_equal(list->all[i]->record->id, id))
			return merged ? "one is no longer marked" : "no longer selected";
	return merged ? "one is removed" : "removed";
}

static void note_gone(struct dashboard *dash)
{
	struct layout *layout = &dash->layout;
	const char *gone = NULL;

	strlist_each (id, &layout->pane_ids)
		if (layout->zoomed && !gone)
			gone = why_gone(&dash->sessions, id, layout->pane_ids.count > 1);
	layout->pane.gone = layout->pane.view ? gone : NULL;
	if (!layout->pane.gone && (gone || !dash->sessions.selected))
		layout->zoomed = false;
}

void layout_sync(struct dashboard *dash)
{
	struct layout *layout = &dash->layout;
	auto_strlist struct strlist names = { 0 };
	auto_buffer struct buffer pane_key = { 0 };

	note_gone(dash);
	if (dash->dialog || layout->pane.gone)
		return;
	strlist_done(&layout->pane_ids);
	if (!shows_pane(dash)) {
		close_pane(dash);
		return;
	}

	const struct view *view = wanted_view(dash, &names);
	bool browsing = layout->pane.view == view || ev_is_active(&layout->open_timer);

	strlist_sort(&names);
	buffer_add_text(&pane_key, view->title);
	strlist_each (name, &names) {
		const struct session_row *row = session_list_find(&dash->sessions, name);

		buffer_printf(&pane_key, " %s %" PRId64, name, row->started_ms);
		strlist_add(&layout->pane_ids, row->record->id);
	}
	if (text_equal(pane_key.data, layout->pane_key))
		return;
	close_pane(dash);
	layout->pane_key = buffer_take(&pane_key);
	if (view->costly && browsing)
		ev_timer_again(dash->loop, &layout->open_timer);
	else
		pane_open(&layout->pane, view, &names);
}

void layout_refresh(struct dashboard *dash)
{
	struct pane *panes[] = { &dash->layout.pane, &dash->layout.overlay };

	note_gone(dash);
	for (size_t i = 0; i < ARRAY_LEN(panes); i++)
		if (panes[i]->view && panes[i]->view->refresh)
			panes[i]->view->refresh(panes[i]);
	dashboard_redraw(dash);
}

void layout_disconnect(struct dashboard *dash)
{
	close_pane(dash);
	session_list_watch(&dash->sessions, 0, 0);
	agent_keys_note_frame(&dash->layout.shown, NULL);
}

void layout_init(struct dashboard *dash)
{
	struct layout *layout = &dash->layout;

	layout->tab = ACTION_PANE_SCREEN;
	layout->pane.dash = layout->overlay.dash = dash;
	ev_timer_init(&layout->open_timer, on_open_timer, 0, OPEN_DELAY_S);
	layout->open_timer.data = dash;
	session_table_init(dash);
}

void layout_done(struct dashboard *dash)
{
	close_pane(dash);
	pane_close(&dash->layout.overlay);
	strlist_done(&dash->layout.pane_ids);
	strlist_done(&dash->layout.drafts);
	strlist_done(&dash->layout.searches);
	review_requests_done(dash);
}

void layout_choose(struct layout *layout, enum action tab, bool zoom)
{
	layout->zoomed |= zoom || tab == layout->tab || layout->screen.rows < SPLIT_ROWS_MIN;
	layout->tab = tab;
}

struct area layout_show_screen(struct dashboard *dash)
{
	dash->layout.tab = ACTION_PANE_SCREEN;
	dash->layout.zoomed |= dash->layout.screen.rows < SPLIT_ROWS_MIN;
	layout_draw(dash);
	return area_inset(dash->layout.pane_area, 2, 1);
}

void layout_go_back(struct layout *layout)
{
	if (layout->overlay.view)
		pane_close(&layout->overlay);
	else
		layout->zoomed = false;
}

struct pane *layout_focus(struct layout *layout)
{
	return layout->overlay.view ? &layout->overlay : layout->zoomed ? &layout->pane : NULL;
}

unsigned layout_scopes(const struct dashboard *dash)
{
	const struct layout *layout = &dash->layout;
	const struct view *view = layout->pane.view;
	unsigned scopes = SCOPE_BIT(SCOPE_MOVING) | SCOPE_BIT(SCOPE_ANYWHERE);

	if (layout->overlay.view)
		return scopes | layout->overlay.view->scopes;
	if (view && layout->pane.gone)
		return scopes | ((view->scopes | view->zoomed_scopes) & READING_SCOPES);
	scopes |= (view ? view->scopes : 0) | (layout->zoomed ? 0 : SCOPE_BIT(SCOPE_LIST));
	if (!dash->sessions.selected)
		return scopes;
	scopes |= SCOPE_BIT(SCOPE_PANES);
	if (layout->zoomed && view && view->zoomed_scopes)
		return scopes | view->zoomed_scopes;
	return scopes | SCOPE_BIT(SCOPE_SESSION);
}

struct label layout_key(const struct dashboard *dash, enum action action)
{
	return keymap_label(&dash->keymap, layout_scopes(dash), action);
}

void layout_hotspot(struct layout *layout, const struct pen *pen, int x, enum action action)
{
	if (layout->hotspot_count < HOTSPOTS_MAX)
		layout->hotspots[layout->hotspot_count++] =
			(struct hotspot){ { pen->area.x + x, pen->area.y + pen->y, pen->x - x, 1 },
					  action };
}

/* With a `gap` of 0, only the current tab has a title. */
static void write_tabs(struct dashboard *dash, struct pen *pen, int gap)
{
	for (size_t i = 0; i < ARRAY_LEN(tabs); i++) {
		enum action tab = ACTION_PANE_SCREEN + i;
		struct label key = keymap_label(&dash->keymap, SCOPE_BIT(SCOPE_PANES), tab);
		int x = pen->x;

		if (tab == dash->layout.tab) {
			draw_printf(pen, ROLE_BADGE, " %s %s ", key.text,
				    view_of_tab(dash, i)->title);
		} else {
			draw_printf(pen, ROLE_KEY, " %s", key.text);
			draw_printf(pen, ROLE_FAINT, " %s", gap ? view_of_tab(dash, i)->title : "");
			draw_text(pen, ROLE_FAINT, gap > 1 ? " " : "");
		}
		if (pen->area.rows)
			layout_hotspot(&dash->layout, pen, x, tab);
		pen->x += gap > 2;
	}
	pen->x -= gap > 2;
	draw_text(pen, ROLE_TEXT, gap == 1 ? " " : "");
}

static void draw_tabs(struct dashboard *dash, struct area row)
{
	struct pen pen = draw_in(row);
	int gap = 3;

	for (; gap; gap--) {
		struct pen measure = { 0 };

		write_tabs(dash, &measure, gap);
		if (measure.x <= row.cols)
			break;
	}
	write_tabs(dash, &pen, gap);
}

/* So the question that a key would answer is in view with any pane, and at any scroll position. */
static void write_question(const struct pane *pane, struct pen *pen, int end)
{
	const struct session_row *row = pane->names.count == 1 ? pane_row(pane) : NULL;

	if (!row || !row->record->asking || end - pen->x < QUESTION_COLS_MIN)
		return;

	auto_free char *text = xasprintf(" asks: %s ", row->record->asking);

	pen->x++;
	pane->dash->layout.shown.is_whole =
		row == pane->dash->sessions.selected && pen->x + draw_width(text) <= end;
	draw_fit(pen, ROLE_BLOCKED, text, MIN(draw_width(text), end - pen->x), ALIGN_LEFT);
}

static void draw_caption(struct pane *pane, struct area row)
{
	const struct scroller *at = &pane->table.scroller;
	auto_buffer struct buffer text = { 0 };
	auto_free char *names = strlist_join(&pane->names, " + ");
	struct pen pen = draw_in(row);

	if (pane->view->describe)
		pane->view->describe(pane, &text);
	if (!text.len && at->count > at->rows)
		buffer_printf(&text, "%d-%d of %d", at->top + 1, at->top + at->rows, at->count);
	if (*names)
		draw_printf(&pen, ROLE_STRONG, " %s ", names);
	if (pane->gone)
		draw_printf(&pen, ROLE_BLOCKED, "(%s) ", pane->gone);
	write_question(pane, &pen, row.cols - (text.len ? draw_width(text.data) + 2 : 0));
	pen.x = MAX(pane->gone ? pen.x : 0, row.cols - draw_width(text.data) - 2);
	if (text.len)
		draw_printf(&pen, ROLE_FAINT, " %s ", text.data);
}

static void draw_pane(struct dashboard *dash, struct pane *pane, struct area area)
{
	struct area top = area_inset(area_row(area, 0), 2, 0);
	struct pen pen = draw_in(top);

	dash->layout.pane_area = area;
	draw_box(area, dash->layout.typing ? ROLE_KEY : ROLE_BORDER);
	if (pane == &dash->layout.overlay)
		draw_printf(&pen, ROLE_BADGE, " %s ", pane->view->title);
	else if (dash->layout.typing)
		draw_printf(&pen, ROLE_BADGE, " Typing into %s ", pane->names.items[0]);
	else
		draw_tabs(dash, top);
	if (!pane->view)
		return;
	pane->view->draw(pane, area_inset(area, 2, 1));
	draw_caption(pane, area_inset(area_row(area, area.rows - 1), 2, 0));
}

static void draw_body(struct dashboard *dash, struct area body)
{
	struct layout *layout = &dash->layout;
	struct pane *focus = layout_focus(layout);
	struct area list = body;

	layout->pane_area = layout->table.area = (struct area){ 0 };
	if (focus) {
		session_list_watch(&dash->sessions, 0, 0);
		draw_pane(dash, focus, body);
		return;
	}
	if (shows_pane(dash)) {
		list.rows = MIN(MAX(dash->sessions.shown_count + 1, LIST_ROWS_MIN), body.rows / 2);
		draw_pane(dash, &layout->pane,
			  (struct area){ 0, body.y + list.rows, body.cols, body.rows - list.rows });
	}
	session_table_draw(dash, list);
}

/* One that agenttop has no text for is only on the session's screen. */
static bool shows_question(const struct dashboard *dash)
{
	const struct layout *layout = &dash->layout;
	const struct session_row *row = dash->sessions.selected;

	return row && !dash->dialog && !layout->overlay.view && !layout->pane.gone &&
	       (row->record->asking ||
		(layout->pane.view == &view_screen && subscription_reply(layout->pane.sub)));
}

void layout_draw(struct dashboard *dash)
{
	struct layout *layout = &dash->layout;
	struct area screen = display_begin();

	layout->screen = screen;
	layout->hotspot_count = 0;
	layout->shown.is_whole = false;
	layout->zoomed |= layout->typing && screen.rows < SPLIT_ROWS_MIN;
	layout_sync(dash);
	draw_on(screen, ROLE_TEXT);
	header_draw(dash, area_row(screen, 0));

	int top = 1 + header_draw_hosts(&dash->remotes,
					(struct area){ 0, 1, screen.cols, screen.rows / 4 });
	int footer_rows = footer_height(dash);

	draw_body(dash,
		  (struct area){ 0, top, screen.cols, MAX(screen.rows - top - footer_rows, 0) });
	footer_draw(dash, screen);
	if (dash->dialog)
		dash->dialog->draw(dash->dialog, screen);
	display_show();
	agent_keys_note_frame(&layout->shown,
			      shows_question(dash) ? dash->sessions.selected : NULL);
}
