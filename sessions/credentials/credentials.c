/*
 * credentials.c - resolve the credential options into the credentials that a session gets.
 *
 * This runs before init is cloned, so it never copies a secret out of the environment, which init
 * erases. With nothing to forward, it costs one stat(2).
 */
#include "sessions/credentials/credentials.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/message.h"
#include "core/base/symlinks.h"
#include "core/base/text.h"
#include "sessions/credentials/cloud.h"
#include "sessions/credentials/github.h"
#include "sessions/credentials/request_plan.h"
#include "sessions/credentials/trust.h"
#include "sessions/policy/environment.h"

#define GUEST_SSH_SOCKET PLAN_OWN_DIR "/ssh-agent"

static int allow_all(struct net_policy *net, const struct strlist *rules, struct error *err)
{
	strlist_each (rule, rules)
		if (net_rule_add(&net->allow, rule, err) < 0)
			return -1;
	return 0;
}

static int plan_secrets(struct credentials *credentials, const struct credential_options *options,
			struct net_policy *net, struct error *err)
{
	strlist_each (text, &options->secrets)
		if (secrets_parse(&credentials->secrets, text, err) < 0)
			return -1;
	for (size_t i = 0; i < credentials->secrets.count; i++) {
		const struct secret *secret = &credentials->secrets.items[i];

		strlist_set(&credentials->env, secret->name, secret->placeholder);
		if (allow_all(net, &secret->hosts, err) < 0)
			return -1;
	}
	return 0;
}

static int plan_github(struct credentials *credentials, const struct credential_options *options,
		       struct error *err)
{
	const char *typed = options->github_host ?: GITHUB_HOST;
	char host[HOST_SIZE];

	if (options->no_github && !options->github)
		return 0;
	if (!net_rule_normalize_host(typed, strlen(typed), host))
		return fail_usage(err, "credentials.github.host: %s is not a host name", typed);
	credentials->github = github_add_secret(host, &credentials->secrets, &credentials->env,
						&credentials->git_config);
	return 0;
}

/* OpenCode takes GITHUB_TOKEN for a Copilot login, and prefers that to the user's own keys. */
static void withhold_github(struct policy *policy)
{
	if (policy->credentials.github &&
	    json_text(json_get(policy->profile, "withheld"), "GITHUB_TOKEN"))
		strlist_set(&policy->credentials.env, "GITHUB_TOKEN", NULL);
}

static int plan_clouds(struct credentials *credentials, const struct credential_options *options,
		       struct net_policy *net, struct error *err)
{
	auto_strlist struct strlist hosts = { 0 };

	for (int id = 0; id < CLOUDS; id++) {
		credentials->clouds[id] = options->all_clouds || options->clouds.enabled[id];
		if (credentials->clouds[id] && net_policy_has_gateway(net))
			strlist_split(&hosts, clouds[id].hosts, " ");
	}
	return allow_all(net, &hosts, err);
}

static void plan_ssh_agent(struct credentials *credentials)
{
	const char *path = getenv("SSH_AUTH_SOCK");
	struct stat st;

	if (!path || *path != '/' || stat(path, &st) < 0 || !S_ISSOCK(st.st_mode))
		return;
	credentials->ssh_agent = xstrdup(path);
	strlist_set(&credentials->env, "SSH_AUTH_SOCK", GUEST_SSH_SOCKET);
}

/* A flag's variable would replace the placeholder; a setting's would put the value on disk. */
static bool clashes(const struct request *request, const char *name)
{
	const char *from_settings = strlist_get(&request->settings_env, name);

	return strlist_get(&request->env, name) ||
	       (from_settings && text_equal(from_settings, getenv(name)) &&
		!environment_is_secret(name));
}

static int check_clash(const struct policy *policy, struct error *err)
{
	const struct credentials *credentials = &policy->credentials;

	for (size_t i = 0; i < credentials->secrets.count; i++) {
		const char *name = credentials->secrets.items[i].name;

		if (text_equal(name, credentials->github) || !clashes(policy->request, name))
			continue;
		fail_usage(err, "%s is given twice: as a secret, and as a variable", name);
		return fail_hint(err,
				 "a variable shows the session its value; give only the secret");
	}
	return 0;
}

static void mount_own_file(struct policy *policy, const char *path, const char *guest)
{
	auto_free char *real = symlinks_resolve_new(path);

	policy_mount(policy, MOUNT_TOOL, real, guest, false);
}

int credentials_plan(struct policy *policy, struct error *err)
{
	struct credentials *credentials = &policy->credentials;
	const struct credential_options *options = &policy->request->credentials;
	struct net_policy *net = &policy->net;

	credentials->websockets = !options->no_websockets;
	if (options->no_websockets && net->mode == NET_MODE_HOST) {
		fail_usage(err, "WebSockets cannot be refused on the host's network");
		return fail_hint(err, "use --network bridge, which goes through the gateway");
	}
	if (request_plan_rules(policy, err) < 0)
		return -1;
	if (options->ssh_agent || !options->no_ssh_agent)
		plan_ssh_agent(credentials);
	if (net_policy_has_gateway(net)) {
		if (plan_secrets(credentials, options, net, err) < 0 ||
		    plan_github(credentials, options, err) < 0)
			return -1;
	} else if (options->secrets.count && net->mode == NET_MODE_HOST) {
		message_warning("secrets are left out: on the host's network there is no gateway");
	}
	withhold_github(policy);
	if (plan_clouds(credentials, options, net, err) < 0)
		return -1;
	environment_merge(&policy->env, &credentials->env);
	return check_clash(policy, err);
}

void credentials_set_name(struct policy *policy)
{
	if (!policy->credentials.ssh_agent)
		return;

	auto_free char *sub = xasprintf("sessions/%s/" SSH_AGENT_SOCKET, policy->name);
	auto_free char *path = storage_path(STORAGE_STATE, sub);

	mount_own_file(policy, path, GUEST_SSH_SOCKET);
}

/* `err` is a provider's failure. Returns 0 if the start may continue. */
static int warn_or_fail(const struct credential_options *options, const char *title,
			struct error *err)
{
	fail_while(err, "no %s credentials", title);
	if (options->strict)
		return fail_status(err, EXIT_SANDBOX);
	message_warning("%s", err->text);
	message_hint("%s", err->hint);
	return 0;
}

static int check_github(const struct credentials *credentials,
			const struct credential_options *options, const struct strlist *writable,
			struct error *err)
{
	const struct secret *secret = secrets_find(&credentials->secrets, credentials->github);

	if (!secret && options->github)
		fail(err, 0, "there is no token or login, or the network mode has no gateway");
	else if (!secret || !secret->gh_host || !options->strict ||
		 github_check(secret->gh_host, writable, err) == 0)
		return 0;
	fail_hint(err, "log in with 'gh auth login', or export GH_TOKEN");
	return warn_or_fail(options, "GitHub", err);
}

static int check_ssh_agent(const struct credentials *credentials,
			   const struct credential_options *options, struct error *err)
{
	if (credentials->ssh_agent || !options->ssh_agent)
		return 0;
	fail(err, 0, "$SSH_AUTH_SOCK is not a socket");
	fail_hint(err, "start an agent with 'eval $(ssh-agent)', then run 'ssh-add'");
	return warn_or_fail(options, "SSH", err);
}

static int add_token(struct credentials *credentials, const struct credential_options *options,
		     enum cloud_id id, const struct cloud_token_result *outcome, struct error *err)
{
	if (!outcome->failed) {
		credentials->expires_ms[id] = outcome->token.expires_ms;
		strlist_extend(&credentials->env, &outcome->token.env);
		return 0;
	}
	credentials->clouds[id] = false;
	*err = outcome->why;
	fail_hint(err, "log in with %s", clouds[id].login);
	return warn_or_fail(options, clouds[id].title, err);
}

static int fetch_tokens(struct credentials *credentials, const struct credential_options *options,
			const struct strlist *writable, struct error *err)
{
	struct cloud_token_result outcomes[CLOUDS] = { 0 };
	struct cloud_settings settings = options->clouds;

	if (!memchr(credentials->clouds, true, sizeof(credentials->clouds)))
		return 0;
	memcpy(settings.enabled, credentials->clouds, sizeof(settings.enabled));

	int result = cloud_tokens_fetch(&settings, writable, outcomes, err);

	for (int id = 0; id < CLOUDS; id++) {
		if (result == 0 && credentials->clouds[id])
			result = add_token(credentials, options, id, &outcomes[id], err);
		strlist_done(&outcomes[id].token.env);
	}
	return result;
}

/* An agent may read a cloud's token from another variable than the cloud's own tools do. */
static void add_agent_variables(struct credentials *credentials, const struct strlist *pairs)
{
	strlist_each (pair, pairs) {
		auto_free char *name = environment_name(pair);
		const char *value = strlist_get(pairs, name);

		if (value && *value == '$')
			value = strlist_get(&credentials->env, value + 1);
		if (value)
			strlist_set(&credentials->env, name, value);
	}
}

/* As in "API_KEY at example.com, GitHub, ssh-agent". */
static void print_summary(const struct credentials *credentials)
{
	auto_strlist struct strlist parts = { 0 };

	for (size_t i = 0; i < credentials->secrets.count; i++) {
		const struct secret *secret = &credentials->secrets.items[i];
		auto_free char *hosts = strlist_join(&secret->hosts, " and ");

		if (text_equal(secret->name, credentials->github))
			strlist_add(&parts, "GitHub");
		else
			strlist_adopt(&parts, xasprintf("%s at %s", secret->name, hosts));
	}
	for (size_t i = 0; i < credentials->file_secrets.count; i++)
		strlist_each (host, &credentials->file_secrets.items[i].hosts) {
			auto_free char *part = xasprintf("your login at %s", host);

			strlist_add_once(&parts, part);
		}
	if (credentials->ssh_agent)
		strlist_add(&parts, "ssh-agent");
	for (int id = 0; id < CLOUDS; id++)
		if (credentials->clouds[id])
			strlist_add(&parts, clouds[id].title);

	auto_free char *summary = strlist_join(&parts, ", ");

	if (parts.count && isatty(STDERR_FILENO))
		message_notice("this session can use: %s", summary);
}

int credentials_fetch(struct policy *policy, struct error *err)
{
	struct credentials *credentials = &policy->credentials;
	const struct credential_options *options = &policy->request->credentials;
	auto_strlist struct strlist writable = { 0 };

	mount_list_writable(&policy->mounts, &writable);
	for (size_t i = 0; i < credentials->secrets.count; i++) {
		const struct secret *secret = &credentials->secrets.items[i];

		if (!secret->gh_host &&
		    secret_check_value(secret->name, getenv(secret->name), err) < 0)
			return -1;
	}
	if (check_github(credentials, options, &writable, err) < 0 ||
	    check_ssh_agent(credentials, options, err) < 0)
		return -1;
	if (trust_prepare(policy, err) < 0)
		return fail_status(err, EXIT_SANDBOX);
	if (fetch_tokens(credentials, options, &writable, err) < 0)
		return -1;
	add_agent_variables(credentials, &policy->request->agent.cloud_env);
	environment_merge(&policy->env, &credentials->env);
	print_summary(credentials);
	return 0;
}

static void list_secrets(const struct secrets *secrets, cJSON *list)
{
	for (size_t i = 0; i < secrets->count; i++) {
		cJSON *secret = json_push_object(list);

		json_put_text(secret, "name", secrets->items[i].name);
		json_put_strings(secret, "hosts", &secrets->items[i].hosts);
		if (secrets->items[i].read_only)
			json_put_bool(secret, "read_only", true);
	}
}

cJSON *credentials_json(const struct credentials *credentials)
{
	cJSON *json = cJSON_CreateObject(), *list = json_put(json, "secrets", cJSON_CreateArray());

	list_secrets(&credentials->secrets, list);
	list_secrets(&credentials->file_secrets, list);
	json_put_bool(json, "github", credentials->github);
	json_put_bool(json, "ssh_agent", credentials->ssh_agent);
	for (int id = 0; id < CLOUDS; id++)
		json_put_bool(json, clouds[id].key, credentials->clouds[id]);
	return json;
}
