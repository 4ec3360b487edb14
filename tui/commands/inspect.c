/* inspect.c - the `inspect` command: print a session's record and policy as JSON. */
#include <errno.h>

#include "core/base/message.h"
#include "core/control/net_client.h"
#include "core/log/log_writer.h"
#include "core/registry/registry.h"
#include "sessions/client/screen_snapshot.h"
#include "tui/cli/command.h"
#include "tui/model/forecasts.h"
#include "tui/model/log_lines.h"

/* An unreadable policy is only a warning. */
static cJSON *load_policy(const struct session *session)
{
	struct error err;
	auto_json cJSON *launch = json_load(session->dir, LAUNCH_FILE, LAUNCH_VERSION, &err);
	cJSON *policy = cJSON_DetachItemFromObjectCaseSensitive(launch, "policy");

	if (!launch && session->record.status != STATUS_STARTING &&
	    !record_ticket(&session->record))
		message_warning("%s", err.text);
	return policy ? policy : cJSON_CreateNull();
}

static cJSON *describe_logs(const struct session *session)
{
	cJSON *logs = cJSON_CreateObject();

	for (int stream = 0; stream < STREAMS; stream++) {
		uint64_t start, end;

		log_writer_window(session->dir, stream, &start, &end);
		if (stream == STREAM_TEXT && !end)
			continue;

		cJSON *window = json_put(logs, stream_names[stream], cJSON_CreateObject());

		json_put_int(window, "start", (int64_t)start);
		json_put_int(window, "end", (int64_t)end);
	}
	return logs;
}

/* Without a conversation, the last line is the screen's or the log's. */
static void put_last(cJSON *json, const struct session *session)
{
	const struct record *record = &session->record;
	struct error ignored;

	if (record_last(record) || record->status == STATUS_STARTING)
		return;

	auto_json cJSON *snapshot =
		record->tty ? snapshot_take(session, SNAPSHOT_SUMMARY, &ignored) : NULL;
	auto_free char *line = record->tty ? NULL : log_lines_last(record->name);
	const char *last = line ?: json_text(snapshot, "summary");

	json_put_text(json, "last", last && *last ? last : NULL);
}

/* If the keeper does not reply, the lists are empty, and it returns false. */
static bool put_network(cJSON *json, const struct session *session)
{
	static const char *const keys[] = { "ports", "published", "host_ports" };
	static const char *const live[] = { "allow_hosts", "allow_internal", "deny_hosts" };
	struct error why;
	auto_json cJSON *report = net_client_list(session, &why);

	for (size_t i = 0; i < ARRAY_LEN(keys); i++) {
		cJSON *list = cJSON_DetachItemFromObjectCaseSensitive(report, keys[i]);

		json_put(json, keys[i], list ? list : cJSON_CreateArray());
	}

	const cJSON *policy = json_get(json_get(json, "policy"), "agent_sandbox_policy");
	cJSON *network = json_get(policy, "network");

	for (size_t i = 0; network && i < ARRAY_LEN(live); i++) {
		const cJSON *rules = json_get(json_get(report, "rules"), live[i]);

		if (rules)
			json_put(network, live[i], cJSON_Duplicate(rules, true));
	}
	return report || why.code != ETIMEDOUT;
}

static int inspect_run(const struct args *args, struct error *err)
{
	auto_session struct session session = SESSION_INIT;

	if (registry_find(args->operands.items[0], &session, err) < 0)
		return -1;
	forecasts_refresh_now(&(struct records){ &session.record, 1 });

	auto_json cJSON *json = record_json(&session.record);

	json_put_text(json, "state_source", session.record.state_source);
	json_put(json, "logs", describe_logs(&session));
	json_put(json, "policy", load_policy(&session));
	if (put_network(json, &session))
		put_last(json, &session);
	json_print(json, true);
	return 0;
}

const struct command cmd_inspect = {
	.name = "inspect",
	.help = "Print a session's record and policy as JSON",
	.usage = "SESSION",
	.operand = ARG_SESSION,
	.min_operands = 1,
	.max_operands = 1,
	.run = inspect_run,
};
