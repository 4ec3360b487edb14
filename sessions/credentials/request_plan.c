/*
 * request_plan.c - choose the hosts whose requests the gateway decides one by one.
 *
 * Pushes are checked wherever a session can act as its user: at GitHub, at each host that has a
 * secret, and at the project's remotes, which https_remotes.c adds. It may also have a login that
 * agenttop does not know of, so they are checked at other forges and at the user's own hosts too.
 */
#include "sessions/credentials/request_plan.h"

#include "core/base/text.h"
#include "core/settings/table.h"
#include "sessions/credentials/github.h"
#include "sessions/network/push_check.h"
#include "sessions/policy/left_out.h"

/* With their names for ssh on port 443, where only HTTPS then passes. */
#define FORGES "gitlab.com altssh.gitlab.com bitbucket.org altssh.bitbucket.org codeberg.org"
#define KNOWN_METHODS                                                                              \
	"GET HEAD POST PUT PATCH DELETE OPTIONS TRACE QUERY PURGE PROPFIND PROPPATCH MKCOL COPY "  \
	"MOVE LOCK UNLOCK REPORT SEARCH MERGE"

static void add_github(struct request_rules *rules, const char *typed)
{
	char host[HOST_SIZE];

	if (!net_rule_normalize_host(typed, strlen(typed), host) ||
	    strlist_has(&rules->github_hosts, host))
		return;
	strlist_add(&rules->github_hosts, host);
	strlist_adopt(&rules->github_hosts, xasprintf("*.%s", host));
}

static int refuse_host_network(const struct request_rules *rules, struct error *err)
{
	bool has_push = rules->push != REQUEST_ALLOW;

	fail_usage(err, "%s cannot be checked on the host's network, which has no gateway",
		   has_push ? "pushes" : "HTTP rules");
	return fail_hint(err, "use --network bridge, or %s",
			 has_push ? "--push allow"
				  : "leave out --http-rule and the setting network.http_rules");
}

int request_plan_rules(struct policy *policy, struct error *err)
{
	const struct request *request = policy->request;
	struct request_rules *rules = &policy->net.requests;

	strlist_each (text, &request->http_rules)
		if (text_equal(text, SETTING_LIST_END))
			strlist_add(&rules->http, "");
		else if (request_rules_add(rules, text, err) < 0)
			return -1;
	if (request->push)
		rules->push = MIN(request_rules_action(request->push), REQUEST_DENY);
	else if (request->push_branches.count)
		rules->push = REQUEST_ASK;
	strlist_each (globs, &request->push_branches)
		split_each (glob, globs, ", ")
			strlist_add_once(&rules->push_branches, glob);
	rules->own_keys_only = request->own_keys_only;
	if (policy->net.mode == NET_MODE_HOST && request_rules_exist(rules))
		return refuse_host_network(rules, err);
	if (rules->push == REQUEST_ALLOW)
		return 0;
	add_github(rules, GITHUB_HOST);
	add_github(rules, request->credentials.github_host ?: GITHUB_HOST);
	strlist_extend(&rules->push_hosts, &rules->github_hosts);
	split_each (host, FORGES, " ")
		strlist_add_once(&rules->push_hosts, host);
	return 0;
}

/* A login that is only for downloads cannot push. */
static void add_hosts(struct request_rules *rules, const struct secrets *secrets)
{
	for (size_t i = 0; i < secrets->count; i++) {
		strlist_each (host, &secrets->items[i].hosts) {
			struct net_rule rule;

			if (net_rule_parse(host, &rule, &(struct error){ 0 }) == 0 &&
			    push_check_is_loopback(rule.pattern))
				continue;
			if (rules->own_keys_only)
				strlist_add_once(&rules->key_hosts, host);
			if (rules->push != REQUEST_ALLOW && !secrets->items[i].read_only)
				strlist_add_once(&rules->push_hosts, host);
		}
	}
}

static void report_unlisted(struct policy *policy, const char *text)
{
	auto_free char *host = request_rules_host(text);
	auto_free char *remedy = xasprintf("add %s to network.allow or to --network-allow", host);
	struct net_rule rule, target;

	if (!skip_prefix(text, "deny ") && net_rule_parse(host, &rule, &(struct error){ 0 }) == 0 &&
	    !strchr(host, '*') && !net_rule_names(&policy->net.allow, rule.pattern) &&
	    net_policy_evaluate(&policy->net, rule.pattern, rule.port ?: 443, &target) <
		    DECISION_ALLOWED)
		left_out_add(policy, host, "an HTTP rule does not allow its host", remedy);
}

/* `text` is "ACTION METHOD HOST/PATH". */
static void report_idle_rule(struct policy *policy, const char *text)
{
	const char *rest = strchr(text, ' ') + 1;
	auto_free char *method = xstrndup(rest, strcspn(rest, " "));
	auto_free char *unknown = xasprintf("what the rule '%s' may mean", text);
	auto_free char *why = xasprintf("%s is no method that agenttop knows", method);
	auto_free char *paths = xasprintf("every path but / from the rule '%s'", text);

	if (!strchr(method, '*') && !text_matches_any(method, KNOWN_METHODS, 0))
		left_out_add(policy, unknown, why, "check its spelling");
	if (text_equal(strchr(text, '/'), "/"))
		left_out_add(policy, paths, "a path is not a prefix",
			     "end it with /* for all paths");
}

static void add_allowed_hosts(struct policy *policy)
{
	const struct strlist *lists[] = { &policy->request->network_allow, &policy->net.internal };
	auto_strlist struct strlist unchecked = { 0 };
	struct net_rule rule;

	for (size_t i = 0; i < ARRAY_LEN(lists); i++)
		strlist_each (item, lists[i])
			split_each (text, item, ", ")
				if (net_rule_parse(text, &rule, &(struct error){ 0 }) == 0 &&
				    !push_check_add_allowed(&policy->net, &rule) &&
				    !text_equal(text, "*"))
					strlist_add_once(&unchecked, text);
	if (!unchecked.count)
		return;

	auto_free char *names = strlist_join(&unchecked, ", ");
	auto_free char *what = xasprintf("the check of pushes to %s", names);

	left_out_add(policy, what, "a port other than 80 and 443 may not carry HTTP",
		     "if it is a git server, add it as a remote of the project");
}

void request_plan_finish(struct policy *policy)
{
	struct request_rules *rules = &policy->net.requests;

	if (!net_policy_has_gateway(&policy->net))
		return;
	add_hosts(rules, &policy->credentials.secrets);
	add_hosts(rules, &policy->credentials.file_secrets);
	add_allowed_hosts(policy);
	strlist_each (text, &rules->http) {
		if (!*text)
			continue;
		report_unlisted(policy, text);
		report_idle_rule(policy, text);
	}
	if (rules->own_keys_only && !rules->key_hosts.count)
		left_out_add(policy, "--own-keys-only",
			     "it checks the hosts that have a secret, and this session has none",
			     "give it your key with --secret NAME@HOST");
	if (request_rules_exist(rules) &&
	    (policy->net.mode == NET_MODE_BRIDGE || strlist_has(&policy->net.allow, "*")))
		left_out_add(
			policy, "the checks of requests to other hosts",
			"every host is allowed, and one may be another name of a checked server",
			"use --network filtered, and list the hosts");
}
