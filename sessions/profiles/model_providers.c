/*
 * model_providers.c - turn an agent's model providers into allowed hosts and secrets.
 *
 * With --provider, only that one is used; otherwise, those whose key is set or that have a login. A
 * key goes only where the agent would send it on the host: to the base URL if there is one, else to
 * the provider's API hosts. A setting that selects a server in another way is an error.
 */
#include "sessions/profiles/model_providers.h"

#include <string.h>

#include "core/base/message.h"
#include "core/base/process.h"
#include "core/base/text.h"
#include "sessions/credentials/cloud.h"
#include "sessions/network/address.h"
#include "sessions/network/host_ports.h"
#include "sessions/policy/environment.h"
#include "sessions/policy/left_out.h"
#include "sessions/profiles/provider_list.h"

/* It ends as a placeholder does, so Claude Code does not ask whether to use it. */
#define STAND_IN_KEY "agenttop_withheld_stands_for_a_secret"
#define REGION_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-"

static bool is_secret(const struct request *request, const char *key)
{
	auto_free char *prefix = xasprintf("%s@", key);

	strlist_each (secret, &request->credentials.secrets)
		if (skip_prefix(secret, prefix))
			return true;
	return false;
}

bool providers_has_key(const struct request *request, const char *key)
{
	return is_secret(request, key) || agent_config_given(request, key);
}

static void report(struct request *request, const char *what, const char *why, const char *remedy)
{
	strlist_adopt(&request->agent.left_out, text_sanitise(what));
	strlist_adopt(&request->agent.left_out, text_sanitise(why));
	strlist_adopt(&request->agent.left_out, text_sanitise(remedy));
}

/* Records why the gateway may not recognise the agent's calls to a model. */
static void note_unseen(struct request *request, const char *what, const char *why)
{
	auto_free char *text = xasprintf("%s %s", what, why);

	if (!request->agent.unseen_provider)
		request->agent.unseen_provider = text_sanitise(text);
}

/* Accepts only what all URL parsers agree on: no user name, escape or white space. */
static bool parse_url(const char *url, struct net_rule *server, bool *tls)
{
	struct error ignored;

	*tls = strncasecmp(url, "https://", 8) == 0;
	if ((!*tls && strncasecmp(url, "http://", 7) != 0) || strpbrk(url, "\\ \t\r\n"))
		return false;

	const char *start = strchr(url, '/') + 2;
	auto_free char *authority = xstrndup(start, strcspn(start, "/?#"));

	if (strchr(authority, '*') || net_rule_parse(authority, server, &ignored) < 0)
		return false;
	if (server->port == (*tls ? 443 : RULE_WEB_PORTS))
		server->port = *tls ? RULE_WEB_PORTS : 80;
	return true;
}

static bool is_loopback(const char *host)
{
	struct address address;

	if (address_parse(host, &address))
		return address_is_loopback(&address) || !host[strspn(host, "0.:")];
	return text_equal(host, "localhost") || text_ends_with(host, ".localhost");
}

/* The region is one label of a name, so it cannot lead to another domain. */
static void add_usual_hosts(const struct provider *provider, struct strlist *hosts)
{
	const char *region = provider->server;
	bool is_label = region && !region[strspn(region, REGION_CHARACTERS)];
	const cJSON *host;

	cJSON_ArrayForEach (host, json_get(provider->json, "hosts"))
		if (is_label || !strstr(host->valuestring, "{region}"))
			strlist_adopt(hosts,
				      agent_config_fill(host->valuestring, "{region}", region));
}

/* The URL is not printed, since it may contain a password. `key` is one to forward, or NULL. */
static int find_hosts(struct providers *all, const struct provider *provider, const char *key,
		      struct strlist *hosts, struct error *err)
{
	struct net_rule server;
	bool tls;

	if (!provider->has_url || !provider->server) {
		add_usual_hosts(provider, hosts);
		return 0;
	}

	auto_free char *source = agent_config_describe(&all->config, provider->source);

	if (!parse_url(provider->server, &server, &tls)) {
		fail_usage(err, "%s is not a URL of the form https://HOST[:PORT][/PATH]", source);
		return fail_hint(err, "correct it, or unset it to use the default server");
	}
	if (is_loopback(server.pattern)) {
		fail_usage(err, "%s names %s, which inside is the session itself", source,
			   server.pattern);
		return fail_hint(err, "write localhost, which gets a --host-port");
	}
	if (key && !tls) {
		fail_usage(err, "%s is plain HTTP, and %s can be kept secret only over TLS", source,
			   key);
		return fail_hint(
			err, "use https://, or give the session the key with --pass-env %s", key);
	}
	strlist_adopt(hosts, net_rule_format(server.pattern, server.port));
	return 0;
}

/* A key that the selected custom provider uses goes only to that provider. */
static bool is_taken(const struct providers *all, const struct provider *provider, const char *key)
{
	providers_each (other, all)
		if (other != provider && other->named && !other->json &&
		    strlist_has(&other->keys, key))
			return provider->json || !provider->named;
	return false;
}

/* Claude Code asks whether to use a key, and keeps the end of each that the user declined. */
static bool is_declined(struct providers *all, const char *key)
{
	const cJSON *settings = json_get(all->config.profile, "provider_settings"), *source;
	auto_strlist struct strlist ends = { 0 };

	cJSON_ArrayForEach (source, json_get(settings, "declined"))
		agent_config_match(&all->config, source->valuestring, &ends);
	strlist_each (end, &ends)
		if (text_ends_with(getenv(key), end))
			return !all->config.request->agent.headless;
	return false;
}

/* Adds the keys to forward, and returns whether any is set. The user's own options come first. */
static bool choose_keys(struct request *request, struct providers *all,
			const struct provider *provider, struct strlist *keys)
{
	bool any = false;

	strlist_each (key, &provider->keys) {
		bool given = providers_has_key(request, key);

		if ((!given && !process_getenv(key)) || is_taken(all, provider, key))
			continue;
		if (!given && is_declined(all, key)) {
			report(request, key, "you declined it in the agent on the host",
			       "accept it there, or forward it with --secret");
			continue;
		}
		any = true;
		if (!given)
			strlist_add(keys, key);
	}
	return any;
}

static int fail_override(const struct provider *provider, const char *key, struct error *err)
{
	fail_usage(err, "%s may select another server than %s, so %s is not forwarded",
		   provider->override.text, provider->name, key);
	return fail_hint(err, "unset one of them, or name the key's server with --secret %s@HOST",
			 key);
}

/* `key` is one to forward, or NULL. A plain key is safe only if the agent sees the override too. */
static int check_override(struct request *request, const struct provider *provider, const char *key,
			  struct error *err)
{
	strlist_each (name, &provider->keys)
		if (!key && !provider->override.visible && agent_config_given(request, name))
			key = name;
	if (key)
		return fail_override(provider, key, err);
	if (!provider->override.visible)
		report(request, provider->override.text,
		       "the agent may use another server than on the host",
		       "set it inside, and give that server its key with --secret");
	return 0;
}

/* Returns whether the session has a token of the provider's cloud. */
static bool use_cloud(struct request *request, const struct provider *provider)
{
	const struct credential_options *options = &request->credentials;
	const cJSON *variable;

	for (int id = 0; id < CLOUDS; id++) {
		if (!text_equal(clouds[id].key, json_text(provider->json, "cloud")) ||
		    (!options->all_clouds && !options->clouds.enabled[id]))
			continue;
		cJSON_ArrayForEach (variable, json_get(provider->json, "cloud_env"))
			strlist_set(&request->agent.cloud_env, variable->string,
				    cJSON_GetStringValue(variable));
		return true;
	}
	return false;
}

/* Says why a provider that is in use will not work. */
static void report_provider(struct request *request, const struct provider *provider,
			    const struct strlist *hosts, bool has_key)
{
	const char *without_key = json_text(provider->json, "without_key");
	const cJSON *regions = json_get(provider->json, "region");
	auto_free char *what = xasprintf("the provider %s", provider->name);

	if (!has_key && without_key) {
		report(request, what, "your cloud login stays on the host", without_key);
	} else if (!hosts->count && provider->override.text) {
		report(request, what, "the project's settings define it",
		       "name its server with --secret KEY@HOST or --network-allow");
	} else if (!hosts->count && provider->json) {
		const char *region = cJSON_GetStringValue(cJSON_GetArrayItem(regions, 0));
		auto_free char *remedy = xasprintf("set %s", region ?: "its base URL");

		report(request, what, "its server is not known", remedy);
	}
}

/* Whether the session is of no use without it. */
static bool is_needed(const struct providers *all, const struct provider *provider, bool has_key)
{
	size_t others = 0;

	providers_each (other, all)
		others += other != provider && !other->is_off;
	return provider->named || !others || (has_key && provider->json);
}

/* A token from a subscription's login is not billed by the call. */
static bool is_billed(struct request *request, struct providers *all,
		      const struct provider *provider, const struct strlist *forwarded)
{
	providers_each (other, all)
		if (other->named && !provider->named)
			return false;
	strlist_each (key, &provider->keys)
		if (!strstr(key, "OAUTH") &&
		    (strlist_has(forwarded, key) || providers_has_key(request, key)))
			return true;
	return providers_stores_key(all, provider) ||
	       (provider->named && (!provider->json || json_text(provider->json, "cloud")));
}

/* The port of a URL at the host's localhost, or 0. */
static int local_port_of(const char *url)
{
	struct net_rule server;
	bool tls;

	if (!url || !parse_url(url, &server, &tls) ||
	    !text_matches_any(server.pattern, "localhost 127.0.0.1 ::1 0.0.0.0", 0))
		return 0;
	return server.port == RULE_WEB_PORTS ? 443 : MAX(server.port, 0);
}

static int local_port(const struct provider *provider)
{
	return provider->has_url ? local_port_of(provider->server) : 0;
}

/* An agent may choose any server that its settings have, if the user has allowed that. */
static void note_server(struct request *request, const char *url)
{
	struct net_rule server;
	int port = local_port_of(url);
	bool tls;

	if (port)
		strlist_adopt(&request->agent.servers, net_rule_format("localhost", port));
	else if (parse_url(url, &server, &tls))
		strlist_adopt(&request->agent.servers,
			      net_rule_format(server.pattern, server.port));
}

static void note_model_servers(struct request *request, struct providers *all)
{
	auto_strlist struct strlist sources = { 0 }, urls = { 0 };

	json_strings(json_get(all->config.profile, "provider_settings"), "model_urls", &sources);
	strlist_each (source, &sources)
		agent_config_collect(&all->config, source, &urls);
	strlist_each (url, &urls)
		note_server(request, url);
}

static void check_server_is_seen(struct request *request, const struct provider *provider)
{
	struct net_rule server;
	bool tls;

	strlist_each (key, &provider->keys)
		if (is_secret(request, key))
			return;
	if (provider->override.text)
		note_unseen(request, provider->override.text, "may select another server");
	else if (text_equal(request->network, "none") && provider->has_url && provider->server &&
		 parse_url(provider->server, &server, &tls) && is_loopback(server.pattern) &&
		 !host_ports_find(&request->host_ports, local_port(provider)))
		note_unseen(
			request, provider->name,
			"is at localhost, and the session's options have no --host-port for that");
}

/* A host port is not inspected, so no key can be swapped in. Most local servers take any. */
static void use_host_port(struct request *request, const struct provider *provider,
			  const struct strlist *keys)
{
	int port = local_port(provider);

	if (!host_ports_find(&request->host_ports, port))
		strlist_adopt(&request->host_ports, xasprintf("%d", port));
	strlist_each (key, keys) {
		auto_free char *variable = xasprintf("$%s", key);
		auto_free char *remedy =
			xasprintf("if the server checks it, add --pass-env %s", key);

		strlist_set(&request->agent.base_urls, variable, STAND_IN_KEY);
		report(request, key,
		       "it cannot be kept secret towards localhost, so the agent has a stand-in",
		       remedy);
	}
}

static void allow_login_hosts(struct agent_options *agent, const struct provider *provider)
{
	auto_strlist struct strlist hosts = { 0 };

	json_strings(provider->json, "login_hosts", &hosts);
	if (provider->named)
		json_strings(provider->json, "refresh_hosts", &hosts);
	strlist_each (host, &hosts)
		strlist_add_once(&agent->hosts, host);
}

static int use_provider(struct request *request, struct providers *all,
			const struct provider *provider, struct strlist *secrets, struct error *err)
{
	struct agent_options *agent = &request->agent;
	auto_strlist struct strlist hosts = { 0 }, keys = { 0 };
	bool has_key = choose_keys(request, all, provider, &keys);
	bool on_host = text_equal(request->network, "host");

	if (provider->has_url && provider->server)
		note_server(request, provider->server);
	/* Also for an unused provider: its key may be in a login or a settings file. */
	strlist_extend(&agent->base_urls, &provider->variables);
	if (!provider->named && !has_key &&
	    !cJSON_IsArray(json_get(provider->json, "login_hosts")) &&
	    (provider->json || !provider->override.text || provider->server))
		return 0;
	strlist_set(&agent->base_urls, provider->name, provider->server);
	providers_copy_variables(all, provider->json, &agent->base_urls);
	agent->subscription &= !is_billed(request, all, provider, &keys);
	check_server_is_seen(request, provider);
	if (text_equal(request->network, "none"))
		return 0;

	const char *first = keys.count && !on_host ? keys.items[0] : NULL;

	if (provider->override.text && check_override(request, provider, first, err) < 0)
		return -1;
	if (on_host) {
		strlist_each (key, &keys)
			message_warning(
				"with --network host, %s cannot be kept secret and is left out; "
				"--pass-env %s hands it over",
				key, key);
		return 0;
	}
	if (local_port(provider)) {
		use_host_port(request, provider, &keys);
		allow_login_hosts(agent, provider);
		return 0;
	}
	if (find_hosts(all, provider, first, &hosts, err) < 0) {
		auto_free char *what = xasprintf("the provider %s", provider->name);

		if (is_needed(all, provider, has_key))
			return -1;
		report(request, what, err->text, err->hint);
		return 0;
	}
	if (!use_cloud(request, provider))
		report_provider(request, provider, &hosts,
				has_key || providers_stores_key(all, provider));

	if (!hosts.count && provider->named)
		note_unseen(request, provider->name, "has no known server");

	auto_free char *joined = strlist_join(&hosts, ",");

	for (size_t i = 0; hosts.count && i < keys.count; i++)
		strlist_adopt(secrets, xasprintf("%s@%s", keys.items[i], joined));
	strlist_each (host, &hosts)
		strlist_add_once(&agent->hosts, host);
	allow_login_hosts(agent, provider);
	return 0;
}

static void report_unknown(struct request *request, struct providers *all)
{
	const char *selected = request->agent.provider ?: providers_setting(all, "selected", "");

	providers_each (provider, all)
		if (provider->named)
			return;
	if (!selected || !*selected || (request->agent.model && !request->agent.provider))
		return;

	auto_free char *what =
		xasprintf("the provider %.*s", (int)strcspn(selected, "/"), selected);

	note_unseen(request, what, "has no known server");
	request->agent.subscription = false;
	report(request, what, "the agent's profile knows none of its hosts",
	       "allow them with --network-allow or --secret");
}

static void report_withheld(struct request *request, const cJSON *profile)
{
	const cJSON *variable;

	cJSON_ArrayForEach (variable, json_get(profile, "withheld"))
		if (cJSON_IsString(variable) && process_getenv(variable->string) &&
		    !providers_has_key(request, variable->string))
			report(request, variable->string,
			       "the agent reads it to reach a model, and it may hold a secret",
			       variable->valuestring);
}

static void note_proxy(struct request *request)
{
	split_each (name, "HTTPS_PROXY https_proxy ALL_PROXY all_proxy", " ")
		if (*(agent_config_given(request, name) ?: ""))
			note_unseen(request, name, "sends them through a proxy");
}

static void note_arguments(struct request *request, const cJSON *profile)
{
	const cJSON *option;

	cJSON_ArrayForEach (option,
			    json_get(json_get(profile, "provider_settings"), "unknown_with"))
		if (strlist_has(&request->command, option->valuestring))
			note_unseen(request, option->valuestring, "selects another server");
}

int providers_choose(struct request *request, const cJSON *profile, struct error *err)
{
	struct agent_options *agent = &request->agent;
	auto_providers struct providers all = { .config = { .request = request,
							    .profile = profile } };
	auto_strlist struct strlist secrets = { 0 };

	agent->subscription = json_get(profile, "login");
	json_strings(profile, "hosts", &agent->hosts);
	json_strings(profile, "telemetry", &agent->quiet_hosts);
	if (providers_find(&all, err) < 0)
		return -1;
	providers_copy_variables(&all, profile, &agent->base_urls);
	providers_each (provider, &all) {
		if (provider->override.mark)
			strlist_add_once(&agent->base_urls, provider->override.mark);
		if (!provider->is_off && use_provider(request, &all, provider, &secrets, err) < 0)
			return -1;
	}
	report_unknown(request, &all);
	report_withheld(request, profile);
	note_model_servers(request, &all);
	note_proxy(request);
	note_arguments(request, profile);
	strlist_extend(&request->credentials.secrets, &secrets);
	return 0;
}

/* `start` takes a key's value from the caller, whose key may be for another server. */
static int check_unchanged(struct providers *all, const struct provider *provider,
			   struct error *err)
{
	const struct request *request = all->config.request;
	const char *stored = strlist_get(&request->agent.base_urls, provider->name);
	const char *mark = provider->override.mark;
	bool visible =
		provider->server && (*provider->source != '$' ||
				     agent_config_is_visible(&all->config, provider->source));
	auto_strlist struct strlist hosts = { 0 };
	struct error ignored;

	strlist_each (key, &provider->keys)
		if (mark && !strlist_has(&request->agent.base_urls, mark) &&
		    providers_has_key(request, key))
			return fail_override(provider, key, err);
	if (text_equal(stored, provider->server) ||
	    (!stored && (provider->is_off || (!provider->json && !provider->named))))
		return 0;
	find_hosts(all, provider, NULL, &hosts, &ignored);

	auto_free char *joined = strlist_join(&hosts, ",");

	strlist_each (key, &provider->keys) {
		auto_free char *secret = xasprintf("%s@%s", key, joined);

		if (is_secret(request, key) ? strlist_has(&request->credentials.secrets, secret)
					    : !agent_config_given(request, key) || visible)
			continue;
		fail(err, 0, "the session sends %s to %s, but here the server of %s is %s", key,
		     stored ?: "the default server", provider->name,
		     provider->server ? "another" : "not set");
		return fail_hint(err,
				 "set the base URL or region as it was, or create a new session");
	}
	return 0;
}

/* Whoever can write that file controls where the next session's key goes. */
static int check_source(struct policy *policy, struct providers *all,
			const struct provider *provider, struct error *err)
{
	const char *path =
		provider->source ? agent_config_origin(&all->config, provider->source) : NULL;

	if (!path || !net_policy_has_gateway(&policy->net) ||
	    !strlist_get(&policy->request->agent.base_urls, provider->name))
		return 0;

	auto_free char *real = mount_list_resolve(&policy->mounts, path);

	if (!real || mount_list_can_write(&policy->mounts, real)) {
		fail(err, 0, "%s sets the base URL of %s, and the session could change that file",
		     path, provider->name);
		return fail_hint(err, "keep that file outside the project and any --volume");
	}
	if (!provider->variables.count && !agent_config_is_visible(&all->config, provider->source))
		left_out_add(policy, path, "it sets a base URL, and the session lacks the file",
			     "set that in the agent's own settings in your home");
	return 0;
}

/* Where a key that is written in a settings file may go: nowhere, if the server is uncertain. */
static void note_key_urls(struct policy *policy, const struct provider *provider)
{
	auto_strlist struct strlist hosts = { 0 };

	if (provider->is_off)
		return;
	if (!provider->override.text && provider->has_url)
		strlist_add(&hosts, provider->server);
	else if (!provider->override.text)
		add_usual_hosts(provider, &hosts);

	auto_free char *urls = strlist_join(&hosts, " ");

	strlist_set(&policy->key_urls, provider->name, urls);
	strlist_each (key, &provider->keys) {
		auto_free char *variable = xasprintf("$%s", key);

		if (provider->json &&
		    (provider->named || !strlist_get(&policy->key_urls, variable)))
			strlist_set(&policy->key_urls, variable, urls);
	}
}

int providers_apply(struct policy *policy, struct error *err)
{
	const struct request *request = policy->request;
	const struct strlist *reports = &request->agent.left_out;
	auto_providers struct providers all = { .config = { .request = request,
							    .profile = policy->profile } };

	if (providers_find(&all, err) < 0)
		return -1;
	providers_each (provider, &all)
		if (check_unchanged(&all, provider, err) < 0 ||
		    check_source(policy, &all, provider, err) < 0)
			return -1;
	providers_each (provider, &all)
		note_key_urls(policy, provider);
	for (size_t i = 0; i + 2 < reports->count; i += 3)
		left_out_add(policy, reports->items[i], reports->items[i + 1],
			     reports->items[i + 2]);
	strlist_each (pair, &request->agent.base_urls) {
		auto_free char *name = environment_name(pair);
		bool known = *pair == '$' || *pair == '!' || !request->credentials.secrets.count;

		providers_each (provider, &all)
			known |= text_equal(provider->name, name);
		if (!known) {
			fail(err, 0, "the session uses the provider %s, which is not set up here",
			     name);
			return fail_hint(err, "select the agent's settings as they were, or create "
					      "a new session");
		}
		if (*pair == '$')
			strlist_set(&policy->env, name + 1,
				    strlist_get(&request->agent.base_urls, name));
	}
	return 0;
}

void providers_allow_logins(struct policy *policy, const cJSON *logins)
{
	const cJSON *providers = json_get(policy->profile, "providers"), *login;
	const struct agent_options *agent = &policy->request->agent;

	/* A session can write its logins, so they do not add to a list that the user narrowed. */
	if (agent->provider || !net_policy_has_gateway(&policy->net) ||
	    !text_equal(policy->request->network_preset ?: "dev", "dev"))
		return;
	cJSON_ArrayForEach (login, logins) {
		const struct provider provider = { .json = json_get(providers, login->string) };
		auto_strlist struct strlist hosts = { 0 };

		add_usual_hosts(&provider, &hosts);
		json_strings(provider.json, "refresh_hosts", &hosts);
		strlist_each (host, &hosts)
			net_rule_add(&policy->net.allow, host, &(struct error){ 0 });
	}
}
