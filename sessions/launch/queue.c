/*
 * queue.c - put sessions in the queue, and take them out.
 *
 * The queue is the registry's sessions that have a ticket. Its lock is held to draw a ticket and to
 * take a place among the working agents. No secret is stored: each session's waiter has those.
 */
#include "sessions/launch/queue.h"

#include <stdio.h>
#include <sys/file.h>
#include <sys/socket.h>

#include "core/base/child.h"
#include "core/control/keeper_client.h"
#include "core/registry/audit_log.h"
#include "core/storage/storage.h"
#include "sessions/conversation/conversation_log.h"
#include "sessions/usage/budget.h"

int queue_lock(struct error *err)
{
	auto_fd int locks = storage_open(STORAGE_STATE, "locks", err);

	if (locks < 0)
		return -1;

	auto_fd int lock = openat(locks, "queue", O_RDWR | O_CREAT | O_CLOEXEC, 0600);

	if (lock < 0 || TEMP_FAILURE_RETRY(flock(lock, LOCK_EX)) < 0)
		return fail(err, errno, "lock the queue");
	return take_fd(&lock);
}

/* Returns the highest ticket, or -1 if `more` sessions do not fit. */
static int64_t find_last_ticket(size_t more, struct error *err)
{
	auto_records struct records records = { 0 };
	size_t queued = 0;
	int64_t last = 0;

	if (registry_list(&records, err) < 0)
		return -1;
	for (size_t i = 0; i < records.count; i++) {
		last = MAX(last, record_ticket(&records.items[i]));
		queued += records.items[i].status == STATUS_QUEUED;
	}
	if (queued + more <= QUEUE_MAX)
		return last;
	fail(err, 0, "queue %zu more: the queue holds at most %d sessions, and has %zu", more,
	     QUEUE_MAX, queued);
	return fail_hint(err, "queue fewer now, and the rest later");
}

int queue_check_room(size_t count, struct error *err)
{
	return find_last_ticket(count, err) < 0 ? -1 : 0;
}

static int register_queued(struct launch *launch, bool numbered, struct error *err)
{
	const struct request *request = &launch->request;
	struct record *record = &launch->session.record;
	int64_t last = find_last_ticket(1, err);

	if (last < 0)
		return -1;
	if (!record_ticket(record)) {
		json_put_int(record_extra(record), RECORD_TICKET, last + 1);
		record->usage.budget_usd = budget_of(request);
		if (request->agent.prompt)
			record->task =
				conversation_log_summary(ENTRY_PROMPT, request->agent.prompt);
	}
	return launch_register(launch, STATUS_QUEUED, numbered, err);
}

static int save_request(const struct launch *launch, struct error *err)
{
	auto_json cJSON *json = cJSON_CreateObject(), *event = cJSON_CreateObject();

	json_put(json, "request", request_to_json(&launch->request));
	json_put_text(event, "id", launch->session.record.id);
	audit_log_add(launch->session.record.name, "queued", event);
	return json_save(launch->session.dir, LAUNCH_FILE, LAUNCH_VERSION, json, err);
}

static int fork_waiter(struct launch *launch, const struct strlist *shown, struct error *err)
{
	auto_pipe int ends[2] = { -1, -1 };

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return fail(err, errno, "create a socket");

	int keep[] = { ends[1], launch->session.dir, launch->session.lock, -1 };
	pid_t pid = child_fork(&(struct child_options){ .keep = keep, .new_session = true });

	if (pid == 0)
		queue_waiter_main(launch, shown, ends[1]);
	if (pid < 0)
		return fail(err, errno, "start the process that waits in the queue");
	drop_fd(&ends[1]);

	auto_json cJSON *reply = keeper_client_reply(ends[0], -1, err);

	return reply ? 0 : -1;
}

int queue_add(struct launch *launch, bool numbered, const struct strlist *shown, struct error *err)
{
	auto_fd int lock = queue_lock(err);
	bool is_new = launch->session.dir < 0;
	struct error ignored;

	if (lock < 0 || register_queued(launch, numbered, err) < 0)
		return -1;

	int result = save_request(launch, err) < 0 ? -1 : fork_waiter(launch, shown, err);

	if (result < 0 && is_new)
		registry_remove(&launch->session, &ignored);
	drop_fd(&launch->session.lock);
	return result;
}

void queue_cancel(const struct record *record)
{
	auto_session struct session session = SESSION_INIT;
	struct error ignored;

	if (registry_find_same(record->name, record->id, &session, &ignored) == 0 &&
	    session.record.status == STATUS_QUEUED)
		cJSON_Delete(
			keeper_client_ask(&session, keeper_client_request("cancel"), &ignored));
}
