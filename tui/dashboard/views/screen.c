/*
 * screen.c - the Screen pane: a live view of a session's terminal, which takes the pane's size.
 *
 * The size is sent once the selection and the layout have been still for a moment, so that moving
 * through the list makes no program redraw.
 */
#include "core/base/timer.h"
#include "sessions/terminal/terminal.h"
#include "tui/dashboard/dashboard.h"
#include "tui/model/pane_link.h"

#define SETTLE_S 0.6
/* Once the session has had the pane's size, a change is a zoom or a resize, and is awaited. */
#define RESIZE_S 0.1
#define RETRY_S 2.0

struct screen {
	struct pane_link *link;
	int cols, rows; /* as last drawn */
	ev_timer settle;
};

static void on_link_failure(void *owner, const char *why, bool lasting)
{
	struct pane *pane = owner;
	struct screen *screen = pane->state;

	pane_link_close(take_ptr(&screen->link));
	if (!lasting)
		timer_restart(pane->dash->loop, &screen->settle, RETRY_S);
}

static void on_settled(struct ev_loop *loop, ev_timer *timer, int revents)
{
	struct pane *pane = timer->data;
	struct screen *screen = pane->state;
	const struct session_row *row = pane_row(pane);
	struct error ignored;

	if (!row || record_has_ended(row->record) || row->record->status == STATUS_QUEUED)
		return;
	if (!screen->link)
		screen->link =
			pane_link_new(loop, remote_hosts_locate(&pane->dash->remotes, row->name),
				      row->record->id, on_link_failure, pane, &ignored);
	if (screen->link)
		pane_link_set_size(screen->link, screen->cols, screen->rows);
	else
		timer_restart(loop, timer, RETRY_S);
}

static void screen_open(struct pane *pane)
{
	struct screen *screen = pane->state;

	ev_init(&screen->settle, on_settled);
	screen->settle.data = pane;
}

static void screen_close(struct pane *pane)
{
	struct screen *screen = pane->state;

	ev_timer_stop(pane->dash->loop, &screen->settle);
	pane_link_close(screen->link);
}

static void note_size(struct pane *pane, struct area area)
{
	struct screen *screen = pane->state;

	if (area.cols == screen->cols && area.rows == screen->rows)
		return;
	screen->cols = area.cols;
	screen->rows = area.rows;
	timer_restart(pane->dash->loop, &screen->settle, screen->link ? RESIZE_S : SETTLE_S);
}

/* Scrolls so that the cursor is in view, where the terminal is larger than the pane. */
static void draw_with_cursor(struct scroller *scroller, struct area area, const char *text, int x,
			     int y)
{
	auto_buffer struct buffer padded = { 0 };
	int lines = 0;

	buffer_add_text(&padded, text);
	for (; *text; text++)
		lines += *text == '\n';
	for (; lines <= y; lines++)
		buffer_add_byte(&padded, '\n');
	scroller->top = MIN(y, lines - area.rows);
	scroller->left = x - area.cols + 1;
	scroller->tails = false;
	scroller_draw_text(scroller, area, padded.data);
	scroller->tails = true;
	if (area_contains(area, area.x + x - scroller->left, area.y + y - scroller->top))
		display_cursor(area.x + x - scroller->left, area.y + y - scroller->top);
}

static void screen_draw(struct pane *pane, struct area area)
{
	const cJSON *snapshot = subscription_reply(pane->sub);
	const char *text = json_text(snapshot, "text") ?: "";
	int64_t x = json_int(snapshot, "cursor_x", -1), y = json_int(snapshot, "cursor_y", -1);

	note_size(pane, area);
	if (pane->dash->layout.typing && x >= 0 && x < TERMINAL_COLS_MAX && y >= 0 &&
	    y < TERMINAL_ROWS_MAX)
		draw_with_cursor(&pane->table.scroller, area, text, (int)x, (int)y);
	else
		scroller_draw_text(&pane->table.scroller, area, text);
}

static void screen_describe(struct pane *pane, struct buffer *out)
{
	const char *error = subscription_error(pane->sub);
	const struct session_row *row = pane_row(pane);
	auto_free char *outcome =
		row && record_has_ended(row->record) ? record_outcome(row->record) : NULL;

	if (error || outcome)
		buffer_add_text(out, error ?: outcome);
}

const struct view view_screen = {
	.title = "Screen",
	.table.scroller.tails = true,
	.topic = TOPIC_SCREEN,
	.pause_s = 0.05,
	.state_size = sizeof(struct screen),
	.open = screen_open,
	.close = screen_close,
	.draw = screen_draw,
	.describe = screen_describe,
};
