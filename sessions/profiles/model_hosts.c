/* model_hosts.c - list the providers' hosts, from the profile, the request and its secrets. */
#include "sessions/profiles/model_hosts.h"

#include <string.h>

#include "sessions/network/net_rule.h"

static void add_hosts_of_key(const struct request *request, const char *key, struct strlist *hosts)
{
	size_t len = strlen(key);

	strlist_each (secret, &request->credentials.secrets)
		if (strncmp(secret, key, len) == 0 && secret[len] == '@')
			strlist_split(hosts, secret + len + 1, ",");
}

void model_hosts_list(const struct policy *policy, struct strlist *hosts)
{
	const cJSON *providers = json_get(policy->profile, "providers"), *provider;
	auto_strlist struct strlist found = { 0 }, others = { 0 }, keys = { 0 };
	struct error ignored;

	/* A profile that has providers lists only its other hosts here, such as a model catalogue.
	 */
	if (cJSON_GetArraySize(providers))
		json_strings(policy->profile, "hosts", &others);
	strlist_each (host, &policy->request->agent.hosts)
		if (!strlist_has(&others, host))
			strlist_add(&found, host);
	strlist_extend(&found, &policy->request->agent.servers);
	cJSON_ArrayForEach (provider, providers) {
		json_strings(provider, "hosts", &found);
		json_strings(provider, "login_hosts", &found);
		json_strings(provider, "keys", &keys);
	}
	strlist_each (key, &keys)
		add_hosts_of_key(policy->request, key, &found);
	/* This skips a host with {region}, which the request has in full if it is used. */
	strlist_each (host, &found)
		net_rule_add(hosts, host, &ignored);
}
