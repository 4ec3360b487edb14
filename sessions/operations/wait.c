/*
 * wait.c - the operation that waits for sessions to end, or to reach a state.
 *
 * It waits on the keepers and not on the records, so a keeper knows that a client saw the exit, and
 * the status arrives even from a session that removes itself.
 */
#include <errno.h>
#include <poll.h>
#include <sys/socket.h>

#include "core/base/fd.h"
#include "core/base/process.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/control/keeper_client.h"
#include "sessions/git/guarded_files.h"
#include "sessions/operations/operation.h"

/* How often to poll the record while no keeper replies. */
#define RETRY_MS 20
/* Even with no time left, the keeper may reply that the state already holds. */
#define REPLY_MS 100

enum outcome {
	OUTCOME_PENDING,
	OUTCOME_REACHED,
	OUTCOME_FAILED,
};

struct waiter {
	struct session session;
	const char *name;
	int sock;
	enum outcome outcome;
	int status;
};

struct wait {
	const struct operation_args *args;
	struct operation_result *result;
	bool for_exit;
	struct waiter *waiters;
	size_t count, pending;
};

static void wait_done(struct wait *wait)
{
	for (size_t i = 0; i < wait->count; i++) {
		drop_fd(&wait->waiters[i].sock);
		session_done(&wait->waiters[i].session);
	}
	free(wait->waiters);
}

static bool is_over(const struct wait *wait)
{
	return !wait->pending || (wait->args->any && wait->result->item_count);
}

static void settle(struct wait *wait, struct waiter *waiter, enum outcome outcome, int status)
{
	waiter->outcome = outcome;
	waiter->status = status;
	drop_fd(&waiter->sock);
	wait->pending--;
	if (outcome == OUTCOME_REACHED)
		operation_add_item(wait->result, waiter->name)->status = status;
}

static void give_up(struct wait *wait, struct waiter *waiter, struct error *why)
{
	const struct record *record = &waiter->session.record;
	bool closed = why->code == ECONNRESET || why->code == EPIPE;

	/* It has left the queue, and now has a keeper to ask. */
	if (closed && record_ticket(record) && registry_refresh(&waiter->session) &&
	    !record_has_ended(record)) {
		drop_fd(&waiter->sock);
		return;
	}
	if (closed || why->code == ESRCH)
		fail(why, 0, "it ended first");
	fail_while(why, "wait for session %s", waiter->name);
	operation_add_error(wait->result, why);
	settle(wait, waiter, OUTCOME_FAILED, wait->result->status);
}

static void take_recorded_exit(struct wait *wait, struct waiter *waiter)
{
	const struct record *record = &waiter->session.record;
	auto_free char *outcome = record_outcome(record);

	/* The status is then not the command's, and needs an explanation. */
	if (record->status == STATUS_LOST || record->status == STATUS_FAILED)
		strlist_adopt(&wait->result->notices,
			      xasprintf("session %s: %s", record->name, outcome));
	if (record->status == STATUS_LOST)
		guarded_files_warn_marks(record->project, &wait->result->warnings);
	settle(wait, waiter, OUTCOME_REACHED, record_exit_status(record));
}

/* Leaves it without a socket if its keeper does not listen yet, or no longer does. */
static void watch_exit(struct wait *wait, struct waiter *waiter)
{
	struct error why;

	if (record_has_ended(&waiter->session.record)) {
		take_recorded_exit(wait, waiter);
	} else if (!registry_refresh(&waiter->session)) {
		fail(&why, 0, "it was removed");
		give_up(wait, waiter, &why);
	} else if (!record_has_ended(&waiter->session.record)) {
		waiter->sock = keeper_client_watch_exit(waiter->session.dir);
	}
}

static void read_exit(struct wait *wait, struct waiter *waiter)
{
	auto_json cJSON *report = keeper_client_read_exit(waiter->sock, 0);
	char byte;

	json_strings(report, "notes", &wait->result->warnings);
	if (json_int(report, "status", -1) >= 0) {
		settle(wait, waiter, OUTCOME_REACHED, (int)json_int(report, "status", 0));
		return;
	}

	ssize_t peeked = recv(waiter->sock, &byte, 1, MSG_PEEK | MSG_DONTWAIT);

	if (peeked == 0 || (peeked < 0 && errno != EAGAIN))
		drop_fd(&waiter->sock);
}

static void watch_state(struct wait *wait, struct waiter *waiter)
{
	auto_json cJSON *request = keeper_client_request("await");
	struct error why;

	json_put_text(request, "for", wait->args->kind);
	json_put_bool(request, "errors", true);
	if (text_equal(wait->args->kind, "attention") && waiter->session.record.attention_count)
		settle(wait, waiter, OUTCOME_REACHED, 0);
	else if ((waiter->sock = keeper_client_connect(&waiter->session, &why)) < 0 ||
		 frame_send_json(waiter->sock, FRAME_REQUEST, request, &why) < 0)
		give_up(wait, waiter, &why);
}

static void explain_error(struct wait *wait, struct waiter *waiter)
{
	const struct record *record = &waiter->session.record;
	const char *reason = NULL;
	struct error why;

	registry_refresh(&waiter->session);
	for (size_t i = 0; i < record->attention_count; i++)
		if (record->attention[i].kind == ATTENTION_AGENT)
			reason = skip_prefix(record->attention[i].text, "error: ") ?: reason;
	fail(&why, 0, "session %s: its turn ended in an error%s%s", waiter->name,
	     reason ? ": " : "", reason ?: "");
	fail_hint(&why, "'agenttop screen %s' shows it", waiter->name);
	operation_add_error(wait->result, &why);
}

/* The reply of an older keeper has no state, and does not come in the state `error`. */
static void read_state(struct wait *wait, struct waiter *waiter)
{
	struct error why;
	auto_json cJSON *reply = keeper_client_reply(waiter->sock, -1, &why);
	bool failed = text_equal(wait->args->kind, "idle") &&
		      state_named(json_text(reply, "state")) == STATE_ERROR;

	if (failed)
		explain_error(wait, waiter);
	if (reply)
		settle(wait, waiter, OUTCOME_REACHED, failed);
	else
		give_up(wait, waiter, &why);
}

/* Returns whether one is left that has no socket to wait on. */
static bool watch_all(struct wait *wait)
{
	bool unwatched = false;

	for (size_t i = 0; i < wait->count && !is_over(wait); i++) {
		struct waiter *waiter = &wait->waiters[i];

		if (waiter->outcome == OUTCOME_PENDING && waiter->sock < 0)
			(wait->for_exit ? watch_exit : watch_state)(wait, waiter);
		unwatched |= waiter->outcome == OUTCOME_PENDING && waiter->sock < 0;
	}
	return unwatched;
}

/* Returns whether any keeper sent something. */
static bool read_replies(struct wait *wait, int timeout_ms)
{
	auto_free struct pollfd *fds = xcalloc(wait->count, sizeof(*fds));

	for (size_t i = 0; i < wait->count; i++)
		fds[i] = (struct pollfd){ .fd = wait->waiters[i].sock, .events = POLLIN };
	if (poll(fds, wait->count, timeout_ms) <= 0)
		return false;
	for (size_t i = 0; i < wait->count && !is_over(wait); i++)
		if (fds[i].revents)
			(wait->for_exit ? read_exit : read_state)(wait, &wait->waiters[i]);
	return true;
}

static void hint_at_question(struct session *session, struct error *err)
{
	const struct record *record = &session->record;

	if (registry_refresh(session) && record->state == STATE_BLOCKED)
		fail_hint(err,
			  "it is waiting for an answer; 'agenttop screen %s' shows the question",
			  record->name);
}

static int fail_timeout(const struct wait *wait, struct error *err)
{
	auto_strlist struct strlist late = { 0 };

	for (size_t i = 0; i < wait->count; i++)
		if (wait->waiters[i].outcome == OUTCOME_PENDING)
			strlist_add(&late, wait->waiters[i].name);

	auto_free char *names = strlist_join(&late, ", ");

	fail(err, 0, "wait for session%s %.300s: the time ran out", late.count == 1 ? "" : "s",
	     names);
	for (size_t i = 0; i < wait->count && !*err->hint; i++)
		if (wait->waiters[i].outcome == OUTCOME_PENDING)
			hint_at_question(&wait->waiters[i].session, err);
	return fail_status(err, EXIT_TIMEOUT);
}

static int run(struct wait *wait, int64_t limit_ms, struct error *err)
{
	bool unwatched = watch_all(wait);
	int64_t deadline_ms = units_monotonic_ms() + MAX(limit_ms, wait->for_exit ? 0 : REPLY_MS);

	while (!is_over(wait)) {
		int64_t left_ms = deadline_ms - units_monotonic_ms();

		if (left_ms <= 0)
			return fail_timeout(wait, err);
		/* A socket that has just closed is not opened again at once. */
		if (read_replies(wait, (int)MIN(left_ms, unwatched ? RETRY_MS : INT_MAX)) &&
		    !unwatched && wait->for_exit)
			unwatched = true;
		else
			unwatched = watch_all(wait);
	}
	return 0;
}

/* With `any`, of the sessions that had ended already the earliest counts as the first. */
static void take_earliest_exit(struct wait *wait)
{
	struct waiter *earliest = NULL;

	for (struct waiter *at = wait->waiters; at < wait->waiters + wait->count; at++)
		if (record_has_ended(&at->session.record) &&
		    (!earliest || at->session.record.ended_ms < earliest->session.record.ended_ms))
			earliest = at;
	if (earliest)
		take_recorded_exit(wait, earliest);
}

int operation_wait(const struct operation_args *args, struct operation_result *result,
		   struct error *err)
{
	__attribute__((cleanup(wait_done))) struct wait wait = {
		.args = args, .result = result, .for_exit = text_equal(args->kind, "exit")
	};

	if (!args->sessions.count)
		return fail(err, 0, "this operation needs a session");
	process_raise_file_limit();
	for (size_t i = 0; i < args->sessions.count; i++) {
		const struct record *wanted = &args->sessions.items[i];
		struct waiter *waiter = array_push(wait.waiters, wait.count);

		*waiter = (struct waiter){ SESSION_INIT, wanted->name, .sock = -1 };
		if (registry_find_same(wanted->name, wanted->id, &waiter->session, err) < 0)
			return -1;
	}
	wait.pending = wait.count;
	if (args->any && wait.for_exit)
		take_earliest_exit(&wait);
	if (run(&wait, MIN(args->has_time ? args->time_ms : INT64_MAX, INT64_MAX / 2), err) < 0)
		return -1;
	result->status = 0;
	for (size_t i = 0; i < wait.count && !result->status; i++)
		result->status = wait.waiters[i].status;
	if (args->any && result->item_count)
		result->status = result->items->status;
	return 0;
}
