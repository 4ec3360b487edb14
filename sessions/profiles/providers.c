/*
 * providers.c - from a profile's providers to hosts and secrets.
 *
 * A provider that is named is the only one in use. Otherwise those are for which the caller has a
 * key, and those that a person can log in to. A key goes to its provider's API hosts alone.
 */
#include "sessions/profiles/providers.h"

#include <string.h>

#include "core/base/process.h"
#include "core/base/report.h"
#include "core/base/text.h"

bool providers_has_key(const struct request *request, const char *key)
{
	auto_free char *prefix = xasprintf("%s@", key);

	strlist_each (secret, &request->wishes.secrets)
		if (text_after(secret, prefix))
			return true;
	return strlist_get(&request->env, key) || strlist_get(&request->settings_env, key);
}

/* What the user said about the variable stands. */
static void lend_key(struct request *request, const char *key, const struct strlist *hosts)
{
	if (!process_variable(key) || providers_has_key(request, key) || !hosts->count)
		return;

	auto_free char *all = strlist_join(hosts, ",");

	if (text_equal(request->network, "host"))
		report_warning("with --network host, %s cannot be kept secret and is left out; "
			       "--pass-env %s hands it over",
			       key, key);
	else if (!text_equal(request->network, "none"))
		strlist_adopt(&request->wishes.secrets, xasprintf("%s@%s", key, all));
}

static void use_provider(struct request *request, const cJSON *provider, bool named)
{
	auto_strlist struct strlist hosts = { 0 };
	auto_strlist struct strlist keys = { 0 };
	bool used = named || cJSON_IsArray(json_get(provider, "login_hosts"));

	json_strings(provider, "hosts", &hosts);
	json_strings(provider, "keys", &keys);
	strlist_each (key, &keys) {
		used |= process_variable(key) || providers_has_key(request, key);
		lend_key(request, key, &hosts);
	}
	json_strings(provider, "login_hosts", &hosts);
	strlist_each (host, &hosts)
		if (used)
			strlist_add_once(&request->agent.hosts, host);
}

void providers_choose(struct request *request, const cJSON *profile)
{
	struct briefing *briefing = &request->agent;
	const cJSON *providers = json_get(profile, "providers"), *provider;
	const char *slash = briefing->model ? strchr(briefing->model, '/') : NULL;
	auto_free char *prefix = slash ? xstrndup(briefing->model, slash - briefing->model) : NULL;

	json_strings(profile, "hosts", &briefing->hosts);
	json_strings(profile, "telemetry", &briefing->quiet_hosts);
	if (briefing->provider && !json_get(providers, briefing->provider))
		report_notice("the profile %s knows no hosts of the provider %s; allow them with "
			      "--network-allow or --secret",
			      briefing->profile, briefing->provider);
	cJSON_ArrayForEach (provider, providers) {
		/* A model's prefix may be a provider, or a vendor at a router: it only ever adds.
		 */
		if (!briefing->provider)
			use_provider(request, provider, text_equal(provider->string, prefix));
		else if (text_equal(provider->string, briefing->provider))
			use_provider(request, provider, true);
	}
}
