/* budget.c - parse a budget, and refuse one that nothing would enforce. */
#include "sessions/usage/budget.h"

#include <string.h>

#include "core/base/message.h"
#include "core/base/text.h"
#include "sessions/usage/prices.h"

#define BUDGET_MAX_USD 1e9
#define WARNING_PERCENT 80
/* Sums of decimal prices are inexact in binary. */
#define ROUNDING_USD 1e-9

int budget_parse(const char *text, double *usd, struct error *err)
{
	const char *digits = skip_prefix(text, "$") ?: text;
	auto_free char *json = xasprintf("%s%s", *digits == '.' ? "0" : "", digits);
	auto_json cJSON *number = cJSON_ParseWithOpts(json, NULL, true);

	*usd = cJSON_IsNumber(number) ? number->valuedouble : 0;
	if (text_equal(text, "none") ||
	    (*usd > 0 && *usd < BUDGET_MAX_USD && !digits[strspn(digits, "0123456789.")]))
		return 0;
	fail_usage(err, "'%s' is not a budget", text);
	return fail_hint(err, "give dollars above 0, such as 5 or 0.50, or none");
}

/* The argument with which the agent saves no conversation, or NULL. */
static const char *find_unsaved(const struct request *request, const cJSON *profile)
{
	const cJSON *option;

	cJSON_ArrayForEach (option, json_get(json_get(profile, "conversation"), "unsaved_with"))
		if (strlist_has(&request->command, option->valuestring))
			return option->valuestring;
	return NULL;
}

int budget_check(const struct request *request, const cJSON *profile, struct error *err)
{
	const struct agent_options *agent = &request->agent;
	const char *unsaved = find_unsaved(request, profile);

	if (!agent->profile) {
		fail_usage(err, "its command is not an agent, so its cost is not known");
		fail_hint(err, "start the agent itself, with 'agenttop agent PROFILE'");
	} else if (!json_text(json_get(profile, "conversation"), "format")) {
		fail_usage(err,
			   "the profile %s has no conversation format, so its cost is not known",
			   agent->profile);
		fail_hint(err, "set conversation.format in the profile");
	} else if (unsaved) {
		fail_usage(err, "with %s, the agent does not record its calls", unsaved);
		fail_hint(err, "leave that out");
	} else if (text_equal(request->network, "host")) {
		fail_usage(err, "with --network host, no gateway can hold the agent's requests");
		fail_hint(err, "use --network filtered or bridge");
	} else if (agent->unseen_provider) {
		fail_usage(err, "the gateway cannot tell which connections reach the model: %s",
			   agent->unseen_provider);
		fail_hint(err, "use a provider that the agent's profile or settings name, with a "
			       "base URL if it needs one");
	} else {
		return 0;
	}
	return -1;
}

double budget_of(const struct request *request)
{
	struct error ignored;
	double usd;

	if (!request->agent.budget)
		return request->agent.default_budget;
	return budget_parse(request->agent.budget, &usd, &ignored) < 0 ? 0 : usd;
}

int budget_resolve(struct request *request, const cJSON *profile, struct error *err)
{
	struct agent_options *agent = &request->agent;
	double usd = agent->default_budget;

	if ((agent->budget && budget_parse(agent->budget, &usd, err) < 0) ||
	    (agent->profile && prices_check(err) < 0))
		return fail_status(err, EXIT_USAGE);
	if (usd <= 0 || budget_check(request, profile, err) == 0)
		return 0;
	if (agent->budget)
		return fail_while(err, "--budget cannot be enforced");
	agent->default_budget = 0;
	/* The setting is for agents, which a person may go on to start in a shell. */
	if (agent->profile || !request->command.count)
		message_warning("agents.budget does not apply to this session: %s", err->text);
	else
		message_detail(1, "agents.budget does not apply to this session: %s", err->text);
	return 0;
}

static bool has_reached(const struct usage *usage, int percent)
{
	return usage->budget_usd > 0 &&
	       usage->cost_usd + ROUNDING_USD >= usage->budget_usd * percent / 100;
}

enum budget_level budget_level(const struct usage *usage)
{
	if (has_reached(usage, 100))
		return BUDGET_SPENT;
	return has_reached(usage, WARNING_PERCENT) ? BUDGET_LOW : BUDGET_AMPLE;
}

char *budget_describe(const struct record *record)
{
	struct label budget = usage_dollars(record->usage.budget_usd);

	if (budget_level(&record->usage) != BUDGET_SPENT)
		return xasprintf("%d%% of the budget of %s is spent", WARNING_PERCENT, budget.text);
	return xasprintf("the budget of %s is spent; raise it with 'agenttop budget %s USD'",
			 budget.text, record->name);
}
