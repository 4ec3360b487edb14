/* key_dispatch.c - send a key or click to the dialog, pane, session or list that handles it. */
#include "core/base/text.h"
#include "tui/dashboard/network_prompt.h"
#include "tui/dashboard/session_actions.h"
#include "tui/dashboard/session_table.h"

#define WHEEL_ROWS 3

/* Reports and skips a theme that fails to load. */
static void next_theme(struct dashboard *dash)
{
	auto_strlist struct strlist names = { 0 };
	struct theme theme = *display_theme();
	struct error err = { 0 };
	size_t at = 0;
	bool failed = false;

	theme_names(&names);
	while (at < names.count && !text_equal(names.items[at], theme.name))
		at++;
	for (size_t i = 1; i <= names.count; i++) {
		if (theme_load(names.items[(at + i) % names.count], &theme, &err) == 0)
			break;
		dashboard_error(dash, &err);
		failed = true;
	}
	display_set_theme(&theme);
	if (!failed)
		dashboard_notice(dash, ROLE_TEXT,
				 "Theme %s · to keep it: agenttop config set ui.theme %s",
				 theme.name, theme.name);
}

static void open_usage(struct dashboard *dash)
{
	auto_strlist struct strlist names = { 0 };

	if (dash->sessions.selected)
		strlist_add(&names, dash->sessions.selected->name);
	pane_open(&dash->layout.overlay, &view_usage, &names);
}

/* Ctrl-C does not quit from the log viewer, and so not from its help. */
static bool is_viewer_help(const struct layout *layout)
{
	return layout->overlay.view == &view_help && layout->zoomed &&
	       layout->pane.view == &view_logs;
}

static void act(struct dashboard *dash, enum action action)
{
	struct layout *layout = &dash->layout;
	struct pane *focus = layout_focus(layout);
	bool for_pane = focus || bindings[action].scope < SCOPE_SESSION || action == ACTION_LEFT ||
			action == ACTION_RIGHT ||
			(action == ACTION_EXIT && layout->tab == ACTION_PANE_LOGS);
	bool leaves =
		focus && (action == ACTION_BACK || action == ACTION_QUIT || action == ACTION_HELP ||
			  (action == ACTION_EXIT && is_viewer_help(layout)));

	if (action == ACTION_NONE || (for_pane && pane_act(focus ?: &layout->pane, action)))
		return;
	if (action >= ACTION_PANE_SCREEN && action <= ACTION_PANE_TURNS)
		layout_choose(layout, action, false);
	else if (action == ACTION_LOGS)
		layout_choose(layout, ACTION_PANE_LOGS, true);
	else if (action == ACTION_PANE_DOWN || action == ACTION_PANE_UP)
		pane_act(&layout->pane, action);
	else if (action == ACTION_HELP && layout->overlay.view != &view_help)
		pane_open(&layout->overlay, &view_help, NULL);
	else if (action == ACTION_VOLUMES)
		pane_open(&layout->overlay, &view_volumes, NULL);
	else if (action == ACTION_USAGE)
		open_usage(dash);
	else if (leaves || action == ACTION_LOG_BACK)
		layout_go_back(layout);
	else if (action == ACTION_ZOOM)
		layout->zoomed = !layout->zoomed;
	else if (action == ACTION_NEW)
		new_session_open(dash);
	else if (action == ACTION_ANSWER)
		network_prompt_next(dash);
	else if (action == ACTION_THEME)
		next_theme(dash);
	else if (action == ACTION_REDRAW)
		display_reset();
	else if (action == ACTION_SUSPEND)
		dashboard_suspend(dash);
	else if (action == ACTION_QUIT || action == ACTION_EXIT)
		dashboard_quit(dash, 0);
	else if (!session_actions_run(dash, action) && !focus)
		session_table_act(dash, action);
}

static void click(struct dashboard *dash, struct pane *pane, int x, int y)
{
	for (int i = 0; i < dash->layout.hotspot_count; i++) {
		if (area_contains(dash->layout.hotspots[i].area, x, y)) {
			enum action action = dash->layout.hotspots[i].action;

			/* The scopes may have changed since that frame was drawn. */
			if (layout_scopes(dash) & SCOPE_BIT(bindings[action].scope))
				act(dash, action);
			return;
		}
	}
	if (pane && pane->view && pane->view->click)
		pane->view->click(pane, x, y);
	else if (pane && pane->table.columns)
		table_click(&pane->table, x, y);
	else if (area_contains(dash->layout.table.area, x, y))
		session_table_click(dash, x, y);
}

static void handle_mouse(struct dashboard *dash, const struct input *input)
{
	struct layout *layout = &dash->layout;
	enum action scroll = input->key == INPUT_WHEEL_UP ? ACTION_UP : ACTION_DOWN;
	struct pane *pane = layout_focus(layout);

	if (!pane && area_contains(layout->pane_area, input->x, input->y))
		pane = &layout->pane;
	/* A pane may have something else to scroll beside its table. */
	if (pane && !area_contains(pane->table.area, input->x, input->y))
		scroll = scroll == ACTION_UP ? ACTION_PANE_UP : ACTION_PANE_DOWN;
	if (input->key == INPUT_CLICK)
		click(dash, pane, input->x, input->y);
	else if (!pane)
		session_table_act(dash, scroll);
	else
		for (int i = 0; i < WHEEL_ROWS; i++)
			pane_act(pane, scroll);
}

static bool is_taken_by_pane(struct dashboard *dash, const struct input *input, enum action action)
{
	struct pane *focus = dash->dialog ? NULL : layout_focus(&dash->layout);

	return focus && focus->view && focus->view->key && focus->view->key(focus, input, action);
}

void key_dispatch(struct dashboard *dash, const struct input *input)
{
	layout_sync(dash); /* the list may have changed since the last frame */

	enum action action = keymap_find(&dash->keymap, layout_scopes(dash), input->key);
	bool global = (action == ACTION_SUSPEND || action == ACTION_REDRAW) && !input->pasted &&
		      !input_is_text(input->key);

	if (dash->dialog && (!global || dash->layout.typing))
		dash->dialog->input(dash->dialog, input);
	else if (input->key >= INPUT_CLICK && input->key <= INPUT_WHEEL_DOWN)
		handle_mouse(dash, input);
	else if (!input->pasted && !is_taken_by_pane(dash, input, action))
		act(dash, action);
	agent_keys_note_key(&dash->layout.shown, input->key, action);
	layout_sync(dash);
}
