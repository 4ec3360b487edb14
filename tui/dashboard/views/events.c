/* events.c - the Events pane: a session's audit log, read in slices to keep input responsive. */
#include <string.h>
#include <time.h>

#include "tui/dashboard/dashboard.h"
#include "tui/model/session_report.h"

enum {
	TIME,
	EVENT,
	DETAILS,
};

static const struct table_column columns[] = {
	[TIME] = { "TIME", .least = 15, .most = 15, .spare = 1 },
	[EVENT] = { "EVENT", .least = 12, .most = 24 },
	[DETAILS] = { "DETAILS", .least = 16 },
	{ 0 },
};

static const cJSON *events_of(const struct pane *pane)
{
	return pane->remote ? pane->remote->answer : ((struct event_report *)pane->state)->events;
}

static struct label local_time(const char *timestamp)
{
	struct tm tm = { 0 };
	struct label label = { "" };

	if (timestamp && strptime(timestamp, "%FT%T", &tm)) {
		time_t seconds = timegm(&tm);

		strftime(label.text, sizeof(label.text), "%b %e %T", localtime_r(&seconds, &tm));
	}
	return label;
}

static void fill(void *owner, int row, int column, struct table_cell *cell)
{
	const cJSON *event = cJSON_GetArrayItem(events_of(owner), row);

	if (column == TIME)
		table_printf(cell, ROLE_FAINT, "%s",
			     local_time(json_text(event, "timestamp")).text);
	else if (column == EVENT)
		table_set(cell, ROLE_ACCENT, json_text(event, "event") ?: "");
	else
		table_set(cell, ROLE_TEXT, json_text(event, "details") ?: "");
}

static void on_idle(struct ev_loop *loop, ev_idle *idle, int revents)
{
	struct pane *pane = idle->data;

	if (!event_report_step(pane->state))
		return;
	ev_idle_stop(loop, idle);
	pane_on_update(pane);
}

static void events_refresh(struct pane *pane)
{
	if (!pane->remote)
		ev_idle_start(pane->dash->loop, &pane->idle);
}

static void events_open(struct pane *pane)
{
	if (!pane->remote)
		event_report_init(pane->state, pane->names.items[0]);
	events_refresh(pane);
}

static void events_close(struct pane *pane)
{
	event_report_done(pane->state);
}

static void events_draw(struct pane *pane, struct area area)
{
	int count = MIN(cJSON_GetArraySize(events_of(pane)), REPORT_EVENTS_MAX);

	if (count)
		table_draw(&pane->table, count, area);
	else if (!pane_awaits_report(pane, area) && !ev_is_active(&pane->idle))
		pane_message(area, ROLE_FAINT, "The audit log has no events for this session.");
}

const struct view view_events = {
	.title = "Events",
	.report = "events",
	.state_size = sizeof(struct event_report),
	.table = { columns, fill, .scroller.tails = true },
	.open = events_open,
	.close = events_close,
	.draw = events_draw,
	.refresh = events_refresh,
	.on_idle = on_idle,
};
