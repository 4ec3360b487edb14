/* usage.c - the operations that report usage and change a budget. */
#include <errno.h>

#include "core/control/keeper_client.h"
#include "sessions/operations/operation.h"
#include "sessions/profiles/profile.h"
#include "sessions/usage/budget.h"
#include "sessions/usage/usage_report.h"

int operation_usage(const struct operation_args *args, struct operation_result *result,
		    struct error *err)
{
	struct usage_query query = { args->kind ?: "session",
				     args->sessions.count ? args->sessions.items[0].id
							  : args->wanted,
				     args->time_ms };
	auto_json cJSON *rows = usage_report(&query, &result->warnings, err);
	auto_free char *text = rows ? json_to_string(rows) : NULL;

	if (!rows)
		return -1;
	buffer_add_text(&result->output, text);
	return 0;
}

static int check_stored_request(const struct session *session, struct error *err)
{
	auto_json cJSON *stored = json_load(session->dir, LAUNCH_FILE, LAUNCH_VERSION, err);
	cJSON *json = json_get(stored, "request");
	auto_request struct request request;

	request_init(&request);
	/* Reading these would need the values of their secrets. */
	cJSON_DeleteItemFromObjectCaseSensitive(json, "env");
	cJSON_DeleteItemFromObjectCaseSensitive(json, "settings_env");
	if (!stored || request_from_json(&request, json, err) < 0)
		return -1;

	auto_json cJSON *profile =
		request.agent.profile ? profile_load(request.agent.profile, err) : NULL;

	return request.agent.profile && !profile ? -1 : budget_check(&request, profile, err);
}

static int set_budget(struct session *session, double usd, struct error *err)
{
	if (usd > 0 && check_stored_request(session, err) < 0)
		return fail_status(err, EXIT_FAILURE);
	if (registry_lock(session, err) == 0) {
		session->record.usage.budget_usd = usd;
		record_clear(&session->record, ATTENTION_BUDGET, NULL);
		return record_save(session->dir, &session->record, err);
	}
	if (err->code != EBUSY)
		return -1;

	cJSON *request = keeper_client_request("budget");

	json_put(request, "usd", cJSON_CreateNumber(usd));

	auto_json cJSON *reply = keeper_client_ask(session, request, err);

	if (!reply)
		return -1;
	session->record.usage = usage_from_json(json_get(reply, "usage"));
	return 0;
}

int operation_budget(const struct operation_args *args, struct operation_result *result,
		     struct error *err)
{
	auto_session struct session session = SESSION_INIT;
	const struct usage *usage = &session.record.usage;
	const char *name = session.record.name;
	double usd;

	if (budget_parse(args->text ?: "", &usd, err) < 0 ||
	    operation_find_session(args, &session, err) < 0)
		return -1;
	if (set_budget(&session, usd, err) < 0)
		return fail_while(err, "set the budget of %s", name);
	result->summary =
		usd > 0 ? xasprintf("%s has used %s of its budget of %s", name,
				    usage_dollars(usage->cost_usd).text, usage_dollars(usd).text)
			: xasprintf("%s has no budget", name);
	if (budget_level(usage) == BUDGET_SPENT)
		strlist_add(
			&result->warnings,
			"the budget counts all that the session has cost, so it is spent already");
	return 0;
}
