/* pane.c - open and close a pane, and pass events to its view. */
#include "tui/dashboard/pane.h"

#include "tui/dashboard/dashboard.h"

static void on_report(void *owner)
{
	struct pane *pane = owner;

	if (pane->view->refresh)
		pane->view->refresh(pane);
	pane_on_update(pane);
}

void pane_open(struct pane *pane, const struct view *view, const struct strlist *names)
{
	pane_close(pane);
	pane->view = view;
	pane->state = view->state_size ? xcalloc(1, view->state_size) : NULL;
	pane->table = view->table;
	pane->table.owner = pane->idle.data = pane;
	ev_idle_init(&pane->idle, view->on_idle);
	if (names)
		strlist_extend(&pane->names, names);

	const struct session_row *row = view->report ? pane_row(pane) : NULL;

	if (row && row->host)
		pane->remote = remote_report_new(row, view->report, on_report, pane);
	else if (view->pause_s > 0)
		pane->sub =
			session_list_subscribe(&pane->dash->sessions, pane->names.items[0],
					       view->topic, view->pause_s, pane_on_update, pane);
	if (view->open)
		view->open(pane);
}

void pane_close(struct pane *pane)
{
	if (pane->view && pane->view->close)
		pane->view->close(pane);
	subscription_free(pane->sub);
	remote_report_free(pane->remote);
	ev_idle_stop(pane->dash->loop, &pane->idle);
	strlist_done(&pane->names);
	free(pane->state);
	*pane = (struct pane){ .dash = pane->dash };
}

bool pane_act(struct pane *pane, enum action action)
{
	if (pane->view && pane->view->act && pane->view->act(pane, action))
		return true;
	if (action == ACTION_PANE_DOWN || action == ACTION_PANE_UP)
		return pane_act(pane, action == ACTION_PANE_DOWN ? ACTION_DOWN : ACTION_UP);
	return pane->view && scroller_act(&pane->table.scroller, action);
}

struct session_row *pane_row(const struct pane *pane)
{
	return pane->gone ? NULL : session_list_find(&pane->dash->sessions, pane->names.items[0]);
}

void pane_on_update(void *pane)
{
	struct dashboard *dash = ((struct pane *)pane)->dash;

	/* An echo does not wait for the next frame. */
	if (dash->layout.typing)
		ev_timer_stop(dash->loop, &dash->frame);
	dashboard_redraw(dash);
}

bool pane_awaits_report(const struct pane *pane, struct area area)
{
	bool awaits = pane->remote && !pane->remote->answer;

	if (awaits)
		pane_message(area, ROLE_FAINT, remote_report_status(pane->remote));
	return awaits;
}

void pane_message(struct area area, enum role role, const char *text)
{
	struct pen pen = draw_in(area);

	draw_words(&pen, role, text);
}
