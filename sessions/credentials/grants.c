/*
 * grants.c - from wishes to what a session is really lent.
 *
 * This runs before init is cloned, so it only ever points at a secret in the environment, which
 * init erases. With nothing to lend, it costs one look at the disk.
 */
#include "sessions/credentials/grants.h"

#include <string.h>
#include <sys/stat.h>

#include "core/base/report.h"
#include "core/base/text.h"
#include "sessions/credentials/authority.h"
#include "sessions/credentials/github.h"
#include "sessions/credentials/tokens.h"

static const char *const trust_variables[] = {
	"SSL_CERT_FILE",       "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE",
	"NODE_EXTRA_CA_CERTS", "GIT_SSL_CAINFO",
};

static int allow_all(struct access *access, const struct strlist *rules, struct error *err)
{
	strlist_each (rule, rules)
		if (rule_add(&access->allow, rule, err) < 0)
			return -1;
	return 0;
}

static int plan_secrets(struct grants *grants, const struct wishes *wishes, struct access *access,
			struct error *err)
{
	strlist_each (text, &wishes->secrets)
		if (secrets_parse(&grants->secrets, text, err) < 0)
			return -1;
	for (size_t i = 0; i < grants->secrets.count; i++) {
		const struct secret *secret = &grants->secrets.items[i];

		strlist_set(&grants->env, secret->name, secret->placeholder);
		if (allow_all(access, &secret->hosts, err) < 0)
			return -1;
	}
	return 0;
}

static int plan_github(struct grants *grants, const struct wishes *wishes, struct error *err)
{
	const char *typed = wishes->github_host ?: GITHUB_HOST;
	char host[HOST_SIZE];

	if (wishes->no_github && !wishes->github)
		return 0;
	if (!rule_make_host(typed, strlen(typed), host))
		return fail_usage(err, "credentials.github.host: %s is not a host's name", typed);
	grants->github = github_grant(host, &grants->secrets, &grants->env, &grants->git_config);
	return 0;
}

static int plan_clouds(struct grants *grants, const struct wishes *wishes, struct access *access,
		       struct error *err)
{
	auto_strlist struct strlist hosts = { 0 };

	for (int id = 0; id < CLOUDS; id++) {
		grants->clouds[id] = wishes->all_clouds || wishes->clouds.enabled[id];
		if (grants->clouds[id] && access_has_gateway(access))
			strlist_split(&hosts, clouds[id].hosts, " ");
	}
	return allow_all(access, &hosts, err);
}

static void plan_ssh_agent(struct grants *grants)
{
	const char *path = getenv("SSH_AUTH_SOCK");
	struct stat st;

	if (!path || *path != '/' || stat(path, &st) < 0 || !S_ISSOCK(st.st_mode))
		return;
	grants->ssh_agent = xstrdup(path);
	strlist_set(&grants->env, "SSH_AUTH_SOCK", GRANTS_SSH_SOCKET);
}

static void plan_trust(struct grants *grants)
{
	const char *chosen = getenv("SSL_CERT_FILE");

	grants->system_bundle = authority_system_bundle();
	if (chosen && *chosen)
		grants->roots = realpath(chosen, NULL) ?: xstrdup(chosen);
	else
		string_set(&grants->roots, grants->system_bundle);
	grants->bundle = authority_bundle_path(grants->system_bundle);
	for (size_t i = 0; i < ARRAY_LEN(trust_variables); i++)
		strlist_set(&grants->env, trust_variables[i], GRANTS_BUNDLE);
}

int grants_plan(struct grants *grants, const struct wishes *wishes, struct access *access,
		struct error *err)
{
	grants->websockets = !wishes->no_websockets;
	if (wishes->no_websockets && access->mode == ACCESS_HOST) {
		fail_usage(err, "WebSockets cannot be refused on the host's network");
		return fail_hint(err, "use --network bridge, which goes through the gateway");
	}
	if (wishes->ssh_agent || !wishes->no_ssh_agent)
		plan_ssh_agent(grants);
	if (access_has_gateway(access)) {
		if (plan_secrets(grants, wishes, access, err) < 0 ||
		    plan_github(grants, wishes, err) < 0)
			return -1;
		if (grants->secrets.count || wishes->no_websockets)
			plan_trust(grants);
	} else if (wishes->secrets.count && access->mode == ACCESS_HOST) {
		report_warning("secrets are left out: on the host's network there is no gateway");
	}
	return plan_clouds(grants, wishes, access, err);
}

/* `err` says why a provider gave nothing. Returns 0 if the start may go on. */
static int go_without(const struct wishes *wishes, const char *title, struct error *err)
{
	fail_while(err, "no %s credentials", title);
	if (wishes->strict)
		return fail_status(err, EXIT_SANDBOX);
	report_warning("%s", err->text);
	report_hint("%s", err->hint);
	return 0;
}

static int check_github(const struct grants *grants, const struct wishes *wishes,
			const struct strlist *writable, struct error *err)
{
	const struct secret *secret = secrets_find(&grants->secrets, grants->github);

	if (!secret && wishes->github)
		fail(err, 0, "there is no token or login, or the network mode has no gateway");
	else if (!secret || !secret->gh_host || !wishes->strict ||
		 github_check(secret->gh_host, writable, err) == 0)
		return 0;
	fail_hint(err, "log in with 'gh auth login', or export GH_TOKEN");
	return go_without(wishes, "GitHub", err);
}

static int check_ssh_agent(const struct grants *grants, const struct wishes *wishes,
			   struct error *err)
{
	if (grants->ssh_agent || !wishes->ssh_agent)
		return 0;
	fail(err, 0, "$SSH_AUTH_SOCK names no socket");
	fail_hint(err, "start an agent with 'eval $(ssh-agent)', then run 'ssh-add'");
	return go_without(wishes, "SSH", err);
}

static int take_token(struct grants *grants, const struct wishes *wishes, enum cloud_id id,
		      const struct token_outcome *outcome, struct error *err)
{
	if (!outcome->failed) {
		grants->expires_ms[id] = outcome->token.expires_ms;
		strlist_extend(&grants->env, &outcome->token.env);
		return 0;
	}
	grants->clouds[id] = false;
	*err = outcome->why;
	fail_hint(err, "log in with %s", clouds[id].login);
	return go_without(wishes, clouds[id].title, err);
}

static int fetch_tokens(struct grants *grants, const struct wishes *wishes,
			const struct strlist *writable, struct error *err)
{
	struct token_outcome outcomes[CLOUDS] = { 0 };
	struct cloud_settings settings = wishes->clouds;

	if (!memchr(grants->clouds, true, sizeof(grants->clouds)))
		return 0;
	memcpy(settings.enabled, grants->clouds, sizeof(settings.enabled));

	int result = tokens_fetch(&settings, writable, outcomes, err);

	for (int id = 0; id < CLOUDS; id++) {
		if (result == 0 && grants->clouds[id])
			result = take_token(grants, wishes, id, &outcomes[id], err);
		strlist_done(&outcomes[id].token.env);
	}
	return result;
}

int grants_fetch(struct grants *grants, const struct wishes *wishes, const struct strlist *writable,
		 struct error *err)
{
	for (size_t i = 0; i < grants->secrets.count; i++) {
		const struct secret *secret = &grants->secrets.items[i];

		if (!secret->gh_host &&
		    secret_check_value(secret->name, getenv(secret->name), err) < 0)
			return -1;
	}
	if (check_github(grants, wishes, writable, err) < 0 ||
	    check_ssh_agent(grants, wishes, err) < 0)
		return -1;
	if (grants->bundle && authority_prepare(grants->system_bundle, grants->bundle, err) < 0)
		return fail_status(err, EXIT_SANDBOX);
	return fetch_tokens(grants, wishes, writable, err);
}

void grants_done(struct grants *grants)
{
	secrets_done(&grants->secrets);
	free(grants->ssh_agent);
	strlist_done(&grants->env);
	buffer_done(&grants->git_config);
	free(grants->roots);
	free(grants->bundle);
	free(grants->system_bundle);
	*grants = (struct grants){ 0 };
}

char *grants_summary(const struct grants *grants)
{
	auto_strlist struct strlist parts = { 0 };

	for (size_t i = 0; i < grants->secrets.count; i++) {
		const struct secret *secret = &grants->secrets.items[i];
		auto_free char *hosts = strlist_join(&secret->hosts, " and ");

		if (text_equal(secret->name, grants->github))
			strlist_add(&parts, "GitHub");
		else
			strlist_adopt(&parts, xasprintf("%s at %s", secret->name, hosts));
	}
	if (grants->ssh_agent)
		strlist_add(&parts, "ssh-agent");
	for (int id = 0; id < CLOUDS; id++)
		if (grants->clouds[id])
			strlist_add(&parts, clouds[id].title);
	return strlist_join(&parts, ", ");
}

cJSON *grants_json(const struct grants *grants)
{
	cJSON *json = cJSON_CreateObject(), *list = json_put(json, "secrets", cJSON_CreateArray());

	for (size_t i = 0; i < grants->secrets.count; i++) {
		cJSON *secret = json_push_object(list);

		json_put_text(secret, "name", grants->secrets.items[i].name);
		json_put_strings(secret, "hosts", &grants->secrets.items[i].hosts);
	}
	json_put_bool(json, "github", grants->github);
	json_put_bool(json, "ssh_agent", grants->ssh_agent);
	for (int id = 0; id < CLOUDS; id++)
		json_put_bool(json, clouds[id].key, grants->clouds[id]);
	return json;
}
