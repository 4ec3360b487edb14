/* restart.c - the operation that stops sessions and starts them again. */
#include "core/control/net_client.h"
#include "sessions/operations/create.h"

/* What would fail the start must show while the session still runs. */
static int check_start(const struct record *record, struct error *err)
{
	auto_launch struct launch launch = LAUNCH_INIT;
	auto_strlist struct strlist repeated = { 0 };

	if (registry_find_same(record->name, record->id, &launch.session, err) < 0)
		return -1;
	if (launch.session.record.status == STATUS_QUEUED)
		return registry_fail_queued(record->name, err);
	if (record_has_ended(&launch.session.record))
		return 0;
	if (launch_read(&launch, err) < 0)
		return -1;
	if (!launch.request.remove)
		return create_check(&launch, &repeated, err);
	fail(err, 0, "it was started with --rm, so stopping it would remove it");
	return fail_hint(err, "start a new session without --rm");
}

/* The keeper of an older release does not record them. */
static void list_published(const struct record *record, struct strlist *ports)
{
	auto_session struct session session = SESSION_INIT;
	struct error ignored;
	auto_json cJSON *report =
		registry_find_same(record->name, record->id, &session, &ignored) == 0
			? net_client_list(&session, &ignored)
			: NULL;
	const cJSON *row;

	cJSON_ArrayForEach (row, json_get(report, "published"))
		strlist_adopt(ports, xasprintf("%d:%d", (int)json_int(row, "host_port", 0),
					       (int)json_int(row, "port", 0)));
}

struct restart {
	const struct record *record;
	struct strlist ports;
};

static int start_again(const void *argument, cJSON *value, struct error *err)
{
	const struct restart *restart = argument;
	auto_launch struct launch launch = LAUNCH_INIT;
	struct session *session = &launch.session;

	if (registry_find_same(restart->record->name, restart->record->id, session, err) < 0 ||
	    launch_load(&launch, err) < 0)
		return -1;
	if (restart->ports.count)
		json_put_strings(record_extra(&session->record), RECORD_PUBLISHED, &restart->ports);
	return create_resume(&launch, err);
}

static int restart_one(struct record *record, const struct operation_args *args,
		       struct operation_result *result, struct error *err)
{
	auto_operation_result struct operation_result stopped = { 0 }, started = { 0 };
	struct operation_args stop = *args;
	struct restart restart = { .record = record };

	stop.sessions = (struct records){ record, 1 };
	if (check_start(record, err) < 0)
		return -1;
	list_published(record, &restart.ports);
	if (operation_stop(&stop, &stopped, err) < 0)
		operation_add_error(&stopped, err);
	if (!stopped.error_count)
		operation_in_child(start_again, &restart, &started);
	strlist_done(&restart.ports);
	strlist_extend(&result->warnings, &stopped.warnings);
	strlist_extend(&result->warnings, &started.warnings);
	strlist_extend(&result->notices, &started.notices);
	if (!stopped.error_count && !started.error_count)
		return 0;
	*err = stopped.error_count ? stopped.errors[0] : started.errors[0];
	return -1;
}

int operation_restart(const struct operation_args *args, struct operation_result *result,
		      struct error *err)
{
	for (size_t i = 0; i < args->sessions.count; i++) {
		struct record *record = &args->sessions.items[i];

		if (restart_one(record, args, result, err) == 0) {
			operation_add_item(result, record->name);
			continue;
		}
		fail_while(err, "restart session %s", record->name);
		operation_add_error(result, err);
	}
	return 0;
}
