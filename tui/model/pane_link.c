/*
 * pane_link.c - a connection to a keeper for the "pane" and live "send" requests of control.h.
 *
 * One request is in flight at a time, and what is typed meanwhile goes together in the next. For a
 * remote session the connection is a channel of the host's ssh master, which `serve` joins to the
 * keeper's socket. That host is untrusted: it may only reply to the request in flight.
 */
#include "tui/model/pane_link.h"

#include <sys/queue.h>

#include "core/base/fd.h"
#include "core/base/text.h"
#include "core/control/keeper_client.h"
#include "core/exec/subprocess.h"
#include "core/ipc/channel.h"
#include "sessions/terminal/input/keys.h"
#include "tui/remote/remote_protocol.h"

#define BATCH_BYTES (32 << 10)
#define BATCH_KEYS 256

enum batch_kind {
	BATCH_INPUT,
	BATCH_PROBE,  /* empty: its reply says whether the program takes bracketed pastes */
	BATCH_MARKER, /* the start or end of a paste, if it does */
};

/* Its text is typed before its keys. */
struct batch {
	enum batch_kind kind;
	struct buffer text;
	struct strlist keys;
	size_t bytes; /* what it counts towards the queue's limit */
	TAILQ_ENTRY(batch) link;
};

enum awaited {
	AWAITS_NOTHING,
	AWAITS_HOST, /* its greeting, and its reply to "pane" */
	AWAITS_SIZE,
	AWAITS_INPUT,
	AWAITS_PROBE,
};

struct pane_link {
	struct ev_loop *loop;
	pane_link_failure *on_failure; /* NULL once it is closed */
	void *owner;

	struct channel *channel;
	enum awaited awaited;
	bool failed, pastes;
	int cols, rows; /* not sent yet, or 0 */
	TAILQ_HEAD(batches, batch) queue;
	size_t queued;

	/* Only for a remote session. */
	struct subprocess *ssh;
	ev_io greeter;
	struct greeting greeting;
	cJSON *opening;
};

static void drop_batch(struct pane_link *link, struct batch *batch)
{
	TAILQ_REMOVE(&link->queue, batch, link);
	link->queued -= batch->bytes;
	buffer_done(&batch->text);
	strlist_done(&batch->keys);
	free(batch);
}

static void disconnect(struct pane_link *link)
{
	channel_free(take_ptr(&link->channel));
	ev_io_stop(link->loop, &link->greeter);
	drop_fd(&link->greeter.fd);
	subprocess_cancel(take_ptr(&link->ssh));
}

static void link_free(struct pane_link *link)
{
	disconnect(link);
	for (struct batch *batch = TAILQ_FIRST(&link->queue), *next; batch; batch = next) {
		next = TAILQ_NEXT(batch, link);
		drop_batch(link, batch);
	}
	buffer_done(&link->greeting.received);
	cJSON_Delete(link->opening);
	free(link);
}

static void fail_link(struct pane_link *link, const char *why, bool lasting)
{
	disconnect(link);
	link->failed = true;
	if (link->on_failure)
		link->on_failure(link->owner, why, lasting);
	else
		link_free(link);
}

static void send_size(struct pane_link *link)
{
	auto_json cJSON *request = keeper_client_request("pane");

	json_put_int(request, "cols", link->cols);
	json_put_int(request, "rows", link->rows);
	channel_send_json(link->channel, FRAME_REQUEST, request);
	link->cols = link->rows = 0;
	link->awaited = AWAITS_SIZE;
}

static void send_batch(struct pane_link *link, struct batch *batch)
{
	auto_json cJSON *request = keeper_client_request("send");

	if (batch->text.len && (batch->kind != BATCH_MARKER || link->pastes))
		json_put_strings(request, "text",
				 &(struct strlist){ (char *[]){ batch->text.data, NULL }, 1 });
	json_put_strings(request, "keys", &batch->keys);
	json_put_bool(request, "live", true);
	channel_send_json(link->channel, FRAME_REQUEST, request);
	link->awaited = batch->kind == BATCH_PROBE ? AWAITS_PROBE : AWAITS_INPUT;
	drop_batch(link, batch);
}

static void send_next(struct pane_link *link)
{
	if (link->failed || link->awaited)
		return;
	if (link->cols)
		send_size(link);
	else if (!TAILQ_EMPTY(&link->queue))
		send_batch(link, TAILQ_FIRST(&link->queue));
}

static void on_frame(void *owner, const struct frame *frame)
{
	struct pane_link *link = owner;
	auto_json cJSON *reply = frame->len <= REMOTE_NOISE_MAX ? frame_json(frame) : NULL;
	struct error err;

	if (frame->type == FRAME_EXIT) {
		fail_link(link, "it has ended", true);
	} else if (frame->type == FRAME_ERROR && link->awaited == AWAITS_HOST &&
		   !json_bool(reply, "understood")) {
		fail_link(link, "this needs a newer agenttop on its host", true);
	} else if (frame->type == FRAME_ERROR && link->awaited != AWAITS_SIZE) {
		frame_get_error(reply, &err);
		fail_link(link, err.text, false);
	} else if (!reply || !link->awaited) {
		fail_link(link, "it sent an invalid reply", true);
	} else {
		if (link->awaited == AWAITS_PROBE)
			link->pastes = json_bool(reply, "pastes");
		link->awaited = AWAITS_NOTHING;
		send_next(link);
		if (!link->on_failure && !link->awaited)
			link_free(link);
	}
}

static void on_close(void *owner)
{
	struct pane_link *link = owner;

	fail_link(link, link->opening ? "its host is unreachable" : "it has ended", !link->opening);
}

static const struct channel_events events = { .on_frame = on_frame, .on_close = on_close };

static void on_greeting(struct ev_loop *loop, ev_io *io, int revents)
{
	struct pane_link *link = io->data;
	char bytes[4096];
	ssize_t n = read(io->fd, bytes, sizeof(bytes));
	struct error err;
	int greeted = n > 0 ? remote_read_greeting(&link->greeting, bytes, n, &err) : 0;

	if (n <= 0) {
		on_close(link);
	} else if (greeted < 0) {
		fail_link(link, err.text, true);
	} else if (greeted) {
		ev_io_stop(loop, io);
		link->channel = channel_new(loop, take_fd(&io->fd), &events, link);
		channel_send_json(link->channel, FRAME_REQUEST, link->opening);
	}
}

/* The socket's end reports it, after the last frame. */
static void on_ssh_exit(void *owner, struct subprocess_result *result)
{
	subprocess_free(take_ptr(&((struct pane_link *)owner)->ssh));
}

static int connect_host(struct pane_link *link, struct location where, const char *id,
			struct error *err)
{
	auto_fd int null = open("/dev/null", O_WRONLY | O_CLOEXEC);
	struct ssh_route route;
	pid_t pid;

	if (null < 0)
		return fail(err, errno, "open /dev/null");
	if (ssh_conn_route(where.conn, &route, err) < 0)
		return -1;

	int sock = ssh_start(&route, null, &pid, err);

	if (sock < 0)
		return -1;
	ev_io_set(&link->greeter, sock, EV_READ);
	ev_io_start(link->loop, &link->greeter);
	link->awaited = AWAITS_HOST;
	link->opening = keeper_client_request("pane");
	json_put_text(link->opening, "name", where.name);
	json_put_text(link->opening, "session_id", id);
	link->ssh = subprocess_watch(link->loop, pid, on_ssh_exit, link, err);
	return link->ssh ? 0 : -1;
}

static int connect_keeper(struct pane_link *link, const char *name, const char *id,
			  struct error *err)
{
	auto_session struct session session = SESSION_INIT;
	int sock = registry_find_same(name, id, &session, err) < 0
			   ? -1
			   : keeper_client_try_connect(session.dir, err);

	if (sock < 0)
		return -1;
	link->channel = channel_new(link->loop, sock, &events, link);
	return 0;
}

struct pane_link *pane_link_new(struct ev_loop *loop, struct location where, const char *id,
				pane_link_failure *on_failure, void *owner, struct error *err)
{
	struct pane_link *link = xmalloc(sizeof(*link));

	*link = (struct pane_link){ loop, on_failure, owner, .greeter.data = link };
	TAILQ_INIT(&link->queue);
	ev_io_init(&link->greeter, on_greeting, -1, EV_READ);
	if (where.conn ? connect_host(link, where, id, err) == 0
		       : connect_keeper(link, where.name, id, err) == 0)
		return link;
	link_free(link);
	return NULL;
}

void pane_link_close(struct pane_link *link)
{
	if (!link)
		return;
	link->on_failure = NULL;
	if (link->failed || (TAILQ_EMPTY(&link->queue) && link->awaited != AWAITS_INPUT))
		link_free(link);
}

void pane_link_set_size(struct pane_link *link, int cols, int rows)
{
	link->cols = MAX(cols, 1);
	link->rows = MAX(rows, 1);
	send_next(link);
}

static struct batch *add_batch(struct pane_link *link, enum batch_kind kind)
{
	struct batch *batch = xmalloc(sizeof(*batch));

	*batch = (struct batch){ .kind = kind };
	TAILQ_INSERT_TAIL(&link->queue, batch, link);
	return batch;
}

static void add_input(struct pane_link *link, const char *input, bool is_key)
{
	struct batch *batch = TAILQ_LAST(&link->queue, batches);

	if (!batch || batch->kind != BATCH_INPUT || batch->text.len >= BATCH_BYTES ||
	    batch->keys.count >= (is_key ? BATCH_KEYS : 1))
		batch = add_batch(link, BATCH_INPUT);
	if (is_key)
		strlist_add(&batch->keys, input);
	else
		buffer_add_text(&batch->text, input);
	batch->bytes += strlen(input);
	link->queued += strlen(input);
	send_next(link);
}

void pane_link_add_text(struct pane_link *link, const char *text)
{
	add_input(link, text, false);
}

void pane_link_add_key(struct pane_link *link, const char *name)
{
	add_input(link, name, true);
}

void pane_link_mark_paste(struct pane_link *link, bool start)
{
	if (start)
		add_batch(link, BATCH_PROBE);
	buffer_add_text(&add_batch(link, BATCH_MARKER)->text,
			start ? KEYS_PASTE_START : KEYS_PASTE_END);
	send_next(link);
}

bool pane_link_is_full(const struct pane_link *link)
{
	return link->queued >= PANE_LINK_QUEUE_MAX;
}
