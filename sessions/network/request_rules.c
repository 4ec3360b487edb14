/*
 * request_rules.c - parse and match the rules for single requests. No I/O.
 *
 * An empty item of `http` ends the list of one settings file. Each list decides by itself, and the
 * tightest holds, so that no list can lift a rule of another.
 */
#include "sessions/network/request_rules.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "core/base/text.h"
#include "sessions/network/net_rule.h"
#include "sessions/network/push_check.h"
#include "sessions/network/url_path.h"

#define METHOD_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZ-*"

const char *const request_action_names[REQUEST_ACTIONS] = { "allow", "ask", "deny" };

/* An item of `http`, in its parts. */
struct http_rule {
	enum request_action action;
	char *method, *host, *path;
	char *text;
};

static void http_rule_done(struct http_rule *rule)
{
	free(rule->text);
	free(rule->host);
}

#define auto_http_rule __attribute__((cleanup(http_rule_done)))

void request_rules_done(struct request_rules *rules)
{
	strlist_done(&rules->http);
	strlist_done(&rules->push_branches);
	strlist_done(&rules->push_hosts);
	strlist_done(&rules->github_hosts);
	strlist_done(&rules->key_hosts);
}

enum request_action request_rules_action(const char *name)
{
	enum request_action action = REQUEST_ALLOW;

	while (action < REQUEST_ACTIONS && !text_equal(name, request_action_names[action]))
		action++;
	return action;
}

/* Returns false unless `text` has three words. */
static bool split_rule(const char *text, struct http_rule *rule)
{
	char *rest = rule->text = xstrdup(text);

	rule->action = request_rules_action(strtok_r(rest, " \t", &rest));
	rule->method = strtok_r(NULL, " \t", &rest);

	char *place = strtok_r(NULL, " \t", &rest);

	if (!place || strtok_r(NULL, " \t", &rest))
		return false;
	rule->path = strchrnul(place, '/');
	rule->host = xstrndup(place, rule->path - place);
	return true;
}

static int fail_rule(const char *text, const char *problem, struct error *err)
{
	fail_usage(err, "bad HTTP rule '%s': %s", text, problem);
	return fail_hint(err, "a rule looks like 'deny DELETE api.example.com/repos/*'");
}

int request_rules_add(struct request_rules *rules, const char *text, struct error *err)
{
	auto_http_rule struct http_rule rule = { 0 };
	auto_buffer struct buffer path = { 0 };
	struct net_rule host;

	if (!split_rule(text, &rule) || rule.action == REQUEST_ACTIONS)
		return fail_rule(text, "it is not allow|deny|ask METHOD HOST/PATH", err);
	for (char *at = rule.method; *at; at++)
		*at = (char)toupper((unsigned char)*at);
	if (rule.method[strspn(rule.method, METHOD_CHARACTERS)])
		return fail_rule(text, "a method is one word, or *", err);
	if (net_rule_parse(rule.host, &host, err) < 0)
		return fail_rule(text, "the host is not NAME[:PORT], without a scheme", err);
	if (push_check_is_loopback(host.pattern)) {
		fail_usage(err, "bad HTTP rule '%s': the loopback does not go through the gateway",
			   text);
		return fail_hint(err, "give the server a name with --tcp-map, and use that name");
	}
	if (strchr(rule.path, '?'))
		return fail_rule(text, "a rule cannot match a query", err);

	const char *ambiguity = url_path_normalize(*rule.path ? rule.path : "/*", &path);
	auto_free char *problem = ambiguity ? xasprintf("its path has %s", ambiguity) : NULL;
	auto_free char *place = net_rule_format(host.pattern, host.port);

	if (problem)
		return fail_rule(text, problem, err);
	strlist_adopt(&rules->http, xasprintf("%s %s %s%s", request_action_names[rule.action],
					      rule.method, place, path.data));
	return 0;
}

char *request_rules_host(const char *text)
{
	auto_http_rule struct http_rule rule = { 0 };

	split_rule(text, &rule);
	return take_ptr(&rule.host);
}

bool request_rules_exist(const struct request_rules *rules)
{
	return rules->http.count || rules->push != REQUEST_ALLOW || rules->key_hosts.count;
}

/* A server may answer the same requests on a second port. */
static bool is_for(const struct http_rule *rule, const char *host, int port)
{
	struct net_rule place;

	if (net_rule_parse(rule->host, &place, &(struct error){ 0 }) < 0)
		return false;
	if (place.port == RULE_WEB_PORTS && port != SSH_PORT)
		place.port = RULE_ANY_PORT;
	return net_rule_matches(&place, host, port);
}

bool request_rules_name(const struct request_rules *rules, const char *host, int port)
{
	strlist_each (text, &rules->http) {
		auto_http_rule struct http_rule rule = { 0 };

		if (split_rule(text, &rule) && is_for(&rule, host, port))
			return true;
	}
	return false;
}

bool request_rules_cover(const struct request_rules *rules, const char *host, int port)
{
	return request_rules_name(rules, host, port) ||
	       (port != SSH_PORT && (net_rule_names(&rules->push_hosts, host) ||
				     net_rule_names(&rules->key_hosts, host)));
}

static void fold_case(char *text)
{
	for (; *text; text++)
		*text = (char)tolower((unsigned char)*text);
}

/* A HEAD gets what a GET would but the body, so a rule against GET is against it too. */
static bool matches_method(const struct http_rule *rule, const char *method)
{
	if (rule->action == REQUEST_ALLOW)
		return net_rule_glob(rule->method, method);
	return fnmatch(rule->method, method, FNM_CASEFOLD) == 0 ||
	       (strcasecmp(method, "HEAD") == 0 && net_rule_glob(rule->method, "GET"));
}

/*
 * Many servers ignore case and a final slash. So a rule that holds or refuses does too, and one
 * that allows does not.
 */
static bool matches_path(const struct http_rule *rule, const char *path)
{
	auto_buffer struct buffer pattern = { 0 }, loose = { 0 };

	url_path_decode(rule->path, strlen(rule->path), &pattern);
	if (rule->action == REQUEST_ALLOW)
		return net_rule_glob(pattern.data, path);
	buffer_printf(&loose, "%s%s", path, text_ends_with(path, "/") ? "" : "/");
	fold_case(loose.data);
	fold_case(pattern.data);
	if (net_rule_glob(pattern.data, loose.data))
		return true;
	buffer_truncate(&loose, loose.len - 1);
	return net_rule_glob(pattern.data, loose.data);
}

/* What one list has said so far. */
struct list_verdict {
	enum request_action action;   /* if no further rule matches */
	enum request_action at_worst; /* of the rules that may match a path that is not known */
	const char *matched;
};

static void apply_rule(struct list_verdict *verdict, const struct http_rule *rule, const char *text,
		       const char *method, const char *path)
{
	bool has_method = matches_method(rule, method);

	if (has_method && (path ? matches_path(rule, path) : text_equal(rule->path, "/*"))) {
		verdict->action = rule->action;
		verdict->matched = text;
		return;
	}
	if (has_method && !path)
		verdict->at_worst = MAX(verdict->at_worst, rule->action);
	if (rule->action == REQUEST_ALLOW)
		verdict->action = REQUEST_DENY;
}

enum request_action request_rules_match(const struct request_rules *rules, const char *host,
					int port, const char *method, const char *path,
					const char **matched)
{
	enum request_action tightest = REQUEST_ALLOW;
	struct list_verdict verdict = { 0 };

	*matched = NULL;
	for (size_t i = 0; i <= rules->http.count; i++) {
		const char *text = i < rules->http.count ? rules->http.items[i] : "";
		auto_http_rule struct http_rule rule = { 0 };

		if (*text) {
			if (!verdict.matched && split_rule(text, &rule) &&
			    is_for(&rule, host, port))
				apply_rule(&verdict, &rule, text, method, path);
			continue;
		}
		if (verdict.at_worst > verdict.action)
			verdict = (struct list_verdict){ .action = REQUEST_DENY };
		if (verdict.action > tightest || (verdict.action == tightest && !*matched)) {
			tightest = verdict.action;
			*matched = verdict.matched;
		}
		verdict = (struct list_verdict){ 0 };
	}
	return tightest;
}

bool request_rules_pass_ref(const struct request_rules *rules, const char *ref)
{
	const char *branch = skip_prefix(ref, "refs/heads/");

	strlist_each (glob, &rules->push_branches)
		if (branch && fnmatch(skip_prefix(glob, "refs/heads/") ?: glob, branch, 0) == 0)
			return true;
	return false;
}

void request_rules_describe(const struct request_rules *rules, cJSON *json)
{
	auto_strlist struct strlist http = { 0 };

	strlist_each (text, &rules->http)
		if (*text)
			strlist_add(&http, text);
	json_put_text(json, "push", request_action_names[rules->push]);
	json_put_strings(json, "push_branches", &rules->push_branches);
	json_put_strings(json, "push_hosts", &rules->push_hosts);
	json_put_strings(json, "http_rules", &http);
	json_put_bool(json, "own_keys_only", rules->own_keys_only);
}

cJSON *request_rules_to_json(const struct request_rules *rules)
{
	cJSON *json = cJSON_CreateObject();

	request_rules_describe(rules, json);
	json_put_strings(json, "http_rules", &rules->http);
	json_put_strings(json, "github_hosts", &rules->github_hosts);
	json_put_strings(json, "key_hosts", &rules->key_hosts);
	return json;
}

void request_rules_from_json(struct request_rules *rules, const cJSON *json)
{
	rules->push = MIN(request_rules_action(json_text(json, "push")), REQUEST_DENY);
	json_strings(json, "push_branches", &rules->push_branches);
	json_strings(json, "push_hosts", &rules->push_hosts);
	json_strings(json, "http_rules", &rules->http);
	json_strings(json, "github_hosts", &rules->github_hosts);
	json_strings(json, "key_hosts", &rules->key_hosts);
	rules->own_keys_only = json_bool(json, "own_keys_only");
}
