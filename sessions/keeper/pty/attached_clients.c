/*
 * attached_clients.c - send a terminal's output to attached clients, or repaint them.
 *
 * A client gets the output stream while it has the terminal's size and keeps up; otherwise it is
 * repainted. Each also gets the bytes that undo its modes, so it can reset its terminal even if the
 * keeper dies.
 *
 * The terminal has the controller's size. Without one, it has that of the dashboard's pane that
 * last stated its size. A pane never reacts to the terminal's size, so two cannot take turns.
 */
#include "sessions/keeper/pty/attached_clients.h"

#include "core/base/timer.h"
#include "core/base/units.h"
#include "core/control/control.h"
#include "sessions/terminal/paint.h"

/* The backlog at which output pauses for the controller, and at which a client is skipped. */
#define PAUSE_BYTES (128 << 10)
#define SKIP_BYTES (2 << 20)
#define PAUSE_S 1.0
#define REPAINT_S 0.04
/* Agents cut their questions short in less. */
#define PANE_COLS_MIN 60
#define PANE_ROWS_MIN 14
#define FRAME_BYTES ((size_t)1 << 20)
/* A buffer that has grown past this is not kept between feeds. */
#define KEPT_BYTES (256 << 10)

struct client {
	struct channel *channel;
	struct paint_target target;
	bool view, has_size;
	bool streaming; /* it gets the output stream */
	bool stale;     /* it does not, and needs a repaint */
	struct client *next;
};

struct pane_size {
	const struct channel *channel;
	int cols, rows;
	struct pane_size *next;
};

struct attached_clients {
	struct ev_loop *loop;
	struct terminal *term;
	const struct attached_events *events;
	void *owner;
	struct client *clients;  /* the one that attached or typed last comes first */
	struct pane_size *panes; /* the latest comes first */
	struct buffer with_queries, others;
	ev_timer pause, repaint;
};

static struct client **find_link(struct attached_clients *attached, const struct channel *channel)
{
	struct client **link = &attached->clients;

	while (*link && (*link)->channel != channel)
		link = &(*link)->next;
	return link;
}

static struct client *controller(const struct attached_clients *attached)
{
	struct client *client = attached->clients;

	while (client && client->view)
		client = client->next;
	return client;
}

static bool fits(const struct attached_clients *attached, const struct client *client)
{
	struct terminal_shape size = terminal_geometry(attached->term);

	return !client->has_size ||
	       (client->target.cols == size.cols && client->target.rows == size.rows);
}

static void send_output(const struct client *client, const struct buffer *bytes)
{
	for (size_t at = 0; at < bytes->len; at += FRAME_BYTES)
		channel_send(client->channel, FRAME_STDOUT, bytes->data + at,
			     MIN(bytes->len - at, FRAME_BYTES));
}

static void send_undo(const struct client *client)
{
	auto_buffer struct buffer undo = { 0 };

	paint_undo(&client->target, &undo);
	channel_send(client->channel, FRAME_UNDO, buffer_text(&undo), undo.len);
}

static void paint(struct attached_clients *attached, struct client *client, enum paint_mode how)
{
	struct terminal_shape size = terminal_geometry(attached->term);
	auto_buffer struct buffer bytes = { 0 };

	if (!client->has_size) {
		client->target.cols = size.cols;
		client->target.rows = size.rows;
	}
	paint_screen(attached->term, &client->target, how, &bytes);
	send_undo(client);
	send_output(client, &bytes);
	client->streaming = fits(attached, client);
	client->stale = false;
}

static void repaint_stale(struct attached_clients *attached, struct client *client)
{
	if (client->stale && !channel_backlog(client->channel))
		paint(attached, client,
		      fits(attached, client) ? PAINT_BOTH_SCREENS : PAINT_VISIBLE);
}

static void on_repaint(struct ev_loop *loop, ev_timer *timer, int events)
{
	struct attached_clients *attached = timer->data;

	for (struct client *client = attached->clients; client; client = client->next)
		repaint_stale(attached, client);
}

static void mark_stale(struct attached_clients *attached, struct client *client)
{
	client->streaming = false;
	client->stale = true;
	if (!channel_backlog(client->channel))
		timer_ensure(attached->loop, &attached->repaint, REPAINT_S);
}

static void resume_output(struct attached_clients *attached)
{
	ev_timer_stop(attached->loop, &attached->pause);
	attached->events->on_pause(attached->owner, false);
}

static void on_pause_timeout(struct ev_loop *loop, ev_timer *timer, int events)
{
	struct attached_clients *attached = timer->data;

	mark_stale(attached, controller(attached));
	resume_output(attached);
}

static void pause_output(struct attached_clients *attached)
{
	if (ev_is_active(&attached->pause))
		return;
	timer_restart(attached->loop, &attached->pause, PAUSE_S);
	attached->events->on_pause(attached->owner, true);
}

static void relay(struct attached_clients *attached, struct client *client,
		  const struct buffer *bytes)
{
	if (!client->streaming || channel_backlog(client->channel) > SKIP_BYTES) {
		mark_stale(attached, client);
		return;
	}
	if (paint_track_modes(attached->term, &client->target))
		send_undo(client);
	send_output(client, bytes);
}

static void empty(struct buffer *bytes)
{
	buffer_truncate(bytes, 0);
	if (bytes->size > KEPT_BYTES)
		buffer_done(bytes);
}

/* The controller, if it is streaming and has a terminal to reply to queries. */
static const struct client *query_target(const struct attached_clients *attached)
{
	const struct client *first = controller(attached);

	return first && first->streaming && first->has_size ? first : NULL;
}

void attached_feed(struct attached_clients *attached, const char *bytes, size_t len)
{
	struct terminal_sinks *sinks = terminal_sinks(attached->term);
	const struct client *target = query_target(attached);

	sinks->controller = target ? &attached->with_queries : NULL;
	sinks->others = NULL;
	for (const struct client *client = attached->clients; client; client = client->next)
		if (client != target && client->streaming)
			sinks->others = &attached->others;
	terminal_feed(attached->term, bytes, len, units_now_ms());
}

void attached_flush(struct attached_clients *attached)
{
	const struct client *first = controller(attached), *target = query_target(attached);

	for (struct client *client = attached->clients; client; client = client->next)
		relay(attached, client,
		      client == target ? &attached->with_queries : &attached->others);
	empty(&attached->with_queries);
	empty(&attached->others);
	if (first && first->streaming && channel_backlog(first->channel) > PAUSE_BYTES)
		pause_output(attached);
}

static void apply_pane(struct attached_clients *attached)
{
	const struct pane_size *pane = attached->panes;
	struct terminal_shape size = terminal_geometry(attached->term);

	if (!pane || controller(attached) || (pane->cols == size.cols && pane->rows == size.rows))
		return;
	attached->events->on_size(attached->owner, pane->cols, pane->rows);
	for (struct client *client = attached->clients; client; client = client->next)
		mark_stale(attached, client);
}

/* Resizes the terminal to the controller's size. */
static void apply_controller(struct attached_clients *attached)
{
	const struct client *first = controller(attached);

	if (ev_is_active(&attached->pause) || ev_is_pending(&attached->pause))
		resume_output(attached);
	apply_pane(attached);
	if (!first || fits(attached, first))
		return;
	attached->events->on_size(attached->owner, first->target.cols, first->target.rows);
	for (struct client *client = attached->clients; client; client = client->next)
		if (client->has_size && (client != first || !client->streaming))
			mark_stale(attached, client);
}

static void set_size(struct client *client, int cols, int rows)
{
	client->has_size = cols > 0 && rows > 0;
	client->target.cols = MAX(2, MIN(cols, TERMINAL_COLS_MAX));
	client->target.rows = MAX(1, MIN(rows, TERMINAL_ROWS_MAX));
}

void attached_join(struct attached_clients *attached, struct channel *channel,
		   struct attach_options options)
{
	struct client *client = xmalloc(sizeof(*client));

	*client = (struct client){
		.channel = channel,
		.view = options.view,
		.streaming = true,
		.next = attached->clients,
	};
	attached->clients = client;
	set_size(client, options.cols, options.rows);
	apply_controller(attached);
	if (!options.fresh)
		paint(attached, client, PAINT_ATTACH);
}

void attached_finish(struct attached_clients *attached, struct channel *channel, bool detaching)
{
	struct client *client = *find_link(attached, channel);
	auto_buffer struct buffer undo = { 0 };

	if (client && client->stale && !detaching)
		paint(attached, client, PAINT_BOTH_SCREENS);
	if (!client || !detaching)
		return;
	paint_undo(&client->target, &undo);
	paint_final_newline(attached->term, &undo);
	channel_send(channel, FRAME_UNDO, buffer_text(&undo), undo.len);
}

bool attached_leave(struct attached_clients *attached, struct channel *channel)
{
	struct client **link = find_link(attached, channel), *client = *link;

	if (!client)
		return false;

	bool controlled = client == controller(attached);

	*link = client->next;
	free(client);
	if (controlled)
		apply_controller(attached);
	if (!attached->clients) {
		buffer_done(&attached->with_queries);
		buffer_done(&attached->others);
	}
	return controlled && !controller(attached);
}

bool attached_is_controller(const struct attached_clients *attached, const struct channel *channel)
{
	return controller(attached) && controller(attached)->channel == channel;
}

void attached_note_typing(struct attached_clients *attached, struct channel *channel)
{
	struct client **link = find_link(attached, channel), *client = *link;

	if (!client || client->view || client == controller(attached))
		return;
	*link = client->next;
	client->next = attached->clients;
	attached->clients = client;
	apply_controller(attached);
	repaint_stale(attached, client);
}

void attached_note_size(struct attached_clients *attached, struct channel *channel, int cols,
			int rows)
{
	struct client *client = *find_link(attached, channel);

	if (!client || (cols == client->target.cols && rows == client->target.rows))
		return;
	set_size(client, cols, rows);
	if (client == controller(attached))
		apply_controller(attached);
	else
		mark_stale(attached, client);
}

void attached_note_pane(struct attached_clients *attached, const struct channel *channel, int cols,
			int rows)
{
	struct pane_size **link = &attached->panes;

	while (*link && (*link)->channel != channel)
		link = &(*link)->next;

	struct pane_size *pane = *link;

	if (pane)
		*link = pane->next;
	free(pane);
	if (cols > 0 && rows > 0) {
		pane = xmalloc(sizeof(*pane));
		*pane = (struct pane_size){ channel,
					    MAX(PANE_COLS_MIN, MIN(cols, TERMINAL_COLS_MAX)),
					    MAX(PANE_ROWS_MIN, MIN(rows, TERMINAL_ROWS_MAX)),
					    attached->panes };
		attached->panes = pane;
	}
	apply_pane(attached);
}

void attached_note_drain(struct attached_clients *attached, struct channel *channel)
{
	struct client *client = *find_link(attached, channel);

	if (client && client->stale)
		mark_stale(attached, client);
	if (client && client == controller(attached) && ev_is_active(&attached->pause))
		resume_output(attached);
}

struct attached_clients *attached_new(struct ev_loop *loop, struct terminal *term,
				      const struct attached_events *events, void *owner)
{
	struct attached_clients *attached = xmalloc(sizeof(*attached));

	*attached = (struct attached_clients){
		.loop = loop,
		.term = term,
		.events = events,
		.owner = owner,
		.pause.data = attached,
		.repaint.data = attached,
	};
	ev_init(&attached->pause, on_pause_timeout);
	ev_init(&attached->repaint, on_repaint);
	return attached;
}

void attached_free(struct attached_clients *attached)
{
	if (!attached)
		return;
	ev_timer_stop(attached->loop, &attached->pause);
	ev_timer_stop(attached->loop, &attached->repaint);
	while (attached->clients) {
		auto_free struct client *client = attached->clients;

		attached->clients = client->next;
	}
	while (attached->panes) {
		auto_free struct pane_size *pane = attached->panes;

		attached->panes = pane->next;
	}
	buffer_done(&attached->with_queries);
	buffer_done(&attached->others);
	free(attached);
}
