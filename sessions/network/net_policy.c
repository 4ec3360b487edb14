/* net_policy.c - network modes, presets and rule evaluation. No I/O. */
#include "sessions/network/net_policy.h"

#include <string.h>

#include "core/base/text.h"
#include "sessions/network/address.h"
#include "sessions/network/push_check.h"
#include "sessions/tools/tool_table.h"

const char *const net_mode_names[NET_MODES] = { "filtered", "bridge", "host", "none" };

static const char dev[] =
	"github.com github.com:22 api.github.com codeload.github.com lfs.github.com "
	"*.githubusercontent.com api.anthropic.com api.openai.com";

void net_policy_done(struct net_policy *net)
{
	strlist_done(&net->allow);
	strlist_done(&net->deny);
	strlist_done(&net->internal);
	strlist_done(&net->quiet);
	strlist_done(&net->mirrors);
	strlist_done(&net->maps);
	strlist_done(&net->publish);
	request_rules_done(&net->requests);
	free(net->preset);
	free(net->dns_range);
	*net = (struct net_policy){ 0 };
}

bool net_policy_has_gateway(const struct net_policy *net)
{
	return net->mode == NET_MODE_FILTERED || net->mode == NET_MODE_BRIDGE;
}

/* Each text is RULE or RULE=TARGET. */
static bool covers_addresses(const struct strlist *texts)
{
	struct net_rule rule;
	struct error ignored;

	strlist_each (text, texts) {
		auto_free char *prefix = xstrndup(text, strcspn(text, "="));

		if (net_rule_parse(prefix, &rule, &ignored) == 0 &&
		    (net_rule_is_for_addresses(&rule) || text_equal(rule.pattern, "*")))
			return true;
	}
	return false;
}

bool net_policy_expects_addresses(const struct net_policy *net)
{
	return net->mode == NET_MODE_BRIDGE || net->ask || covers_addresses(&net->allow) ||
	       covers_addresses(&net->internal) || covers_addresses(&net->maps);
}

void net_policy_add_preset(struct net_policy *net, const char *preset)
{
	string_set(&net->preset, preset);
	net->allows_own_mirrors = !text_equal(preset, "none");
	/* package_mirrors.c finds other package registries in the user's configuration. */
	tool_each (tool)
		split_each (rule, net->allows_own_mirrors && tool->hosts ? tool->hosts : "", " ")
			strlist_add_once(&net->allow, rule);
	split_each (rule, text_equal(preset, "dev") ? dev : "", " ")
		strlist_add_once(&net->allow, rule);
}

int net_policy_add_map(struct net_policy *net, const char *text, struct error *err)
{
	struct tcp_map map;

	if (net_rule_parse_map(text, &map, err) < 0)
		return -1;

	/* Format it as typed: a map with no port matches every port. */
	int port = map.from.port == RULE_ANY_PORT ? RULE_WEB_PORTS : map.from.port;
	auto_free char *from = net_rule_format(map.from.pattern, port);
	auto_free char *to = net_rule_format(map.to.pattern, map.to.port);

	strlist_set(&net->maps, from, to);
	return 0;
}

int net_policy_add_published_port(struct net_policy *net, const char *text, struct error *err)
{
	struct published_port ports;

	if (net_rule_parse_published_port(text, &ports, err) < 0)
		return -1;

	auto_free char *prefix = xasprintf("%d:", ports.host_port);
	auto_free char *formatted = xasprintf("%s%d", prefix, ports.port);

	strlist_each (other, &net->publish)
		if (skip_prefix(other, prefix) && !text_equal(other, formatted))
			return fail_usage(err, "the host's port %d is published twice",
					  ports.host_port);
	strlist_add_once(&net->publish, formatted);
	return 0;
}

static int add_at_runtime(struct strlist *rules, const char *text, struct error *err)
{
	if (rules->count >= NET_RULES_MAX)
		return fail(err, 0, "a session can have at most %d rules of a kind", NET_RULES_MAX);
	strlist_add_once(rules, text);
	return 0;
}

static bool covers(const char *wider_text, const struct net_rule *rule)
{
	struct net_rule wider;
	struct error ignored;

	if (net_rule_parse(wider_text, &wider, &ignored) < 0)
		return false;
	if (rule->port == RULE_WEB_PORTS)
		return net_rule_matches(&wider, rule->pattern, 80) &&
		       net_rule_matches(&wider, rule->pattern, 443);
	return net_rule_matches(&wider, rule->pattern, rule->port);
}

int net_policy_allow(struct net_policy *net, const struct net_rule *rule, bool internal,
		     struct error *err)
{
	auto_free char *text = net_rule_format(rule->pattern, rule->port);

	if (push_check_refuses(&net->requests, rule->pattern, rule->port)) {
		fail(err, 0, "cannot allow %s: with --push %s, %s is refused", text,
		     request_action_names[net->requests.push],
		     rule->port == SSH_PORT ? "port 22" : "ssh");
		return fail_hint(err, "use an https address, or start a session with --push allow");
	}
	strlist_each (denied, &net->deny) {
		if (text_equal(denied, text) || !covers(denied, rule))
			continue;
		fail(err, 0, "cannot allow %s: the rule %s denies it, and a deny wins", text,
		     denied);
		return fail_hint(err, "to remove the deny rule, allow that exact rule");
	}
	if (add_at_runtime(internal ? &net->internal : &net->allow, text, err) < 0)
		return -1;
	for (size_t i = net->deny.count; i--;)
		if (text_equal(net->deny.items[i], text))
			strlist_remove(&net->deny, i);
	push_check_add_allowed(net, rule);
	return 0;
}

int net_policy_deny(struct net_policy *net, const struct net_rule *rule, struct error *err)
{
	auto_free char *text = net_rule_format(rule->pattern, rule->port);

	return add_at_runtime(&net->deny, text, err);
}

/* A map with a port wins over one without. */
static bool find_map(const struct net_policy *net, const char *host, int port,
		     struct net_rule *target)
{
	struct tcp_map map;
	struct error ignored;
	bool found = false;

	strlist_each (text, &net->maps) {
		if (net_rule_parse_map(text, &map, &ignored) < 0 ||
		    !net_rule_matches(&map.from, host, port))
			continue;
		*target = map.to;
		found = true;
		if (map.from.port == port)
			break;
	}
	return found;
}

enum net_decision net_policy_evaluate(const struct net_policy *net, const char *host, int port,
				      struct net_rule *target)
{
	if (net_rule_find(&net->deny, host, port))
		return DECISION_DENIED;
	if (find_map(net, host, port, target))
		return DECISION_MAPPED;
	if (net->mode == NET_MODE_BRIDGE || net_rule_find(&net->allow, host, port) ||
	    net_rule_find(&net->internal, host, port) || net_rule_find(&net->mirrors, host, port))
		return DECISION_ALLOWED;
	return net_rule_find(&net->quiet, host, port) ? DECISION_QUIET : DECISION_UNLISTED;
}

void net_policy_list_allowed(const struct net_policy *net, struct strlist *rules)
{
	if (net->mode == NET_MODE_BRIDGE)
		strlist_add(rules, "*");
	strlist_extend(rules, &net->allow);
	strlist_extend(rules, &net->internal);
}

void net_policy_list_internal(const struct net_policy *net, struct strlist *rules)
{
	struct net_rule rule;
	struct error ignored;

	strlist_extend(rules, &net->internal);
	strlist_each (text, &net->allow)
		if (net_rule_parse(text, &rule, &ignored) == 0 && net_rule_is_literal(&rule))
			strlist_add(rules, text);
}

cJSON *net_policy_json(const struct net_policy *net, bool websockets)
{
	static const char *const resolvers[NET_MODES] = { "synthetic", "synthetic", "host",
							  "none" };
	cJSON *json = cJSON_CreateObject();

	json_put_text(json, "mode", net_mode_names[net->mode]);
	json_put_bool(json, "default_deny",
		      net->mode == NET_MODE_FILTERED || net->mode == NET_MODE_NONE);
	json_put_text(json, "dns", resolvers[net->mode]);
	json_put_text(json, "dns_range", net->dns_range);
	json_put_text(json, "preset", net->preset);
	json_put_strings(json, "allow_hosts", &net->allow);
	json_put_bool(json, "allow_own_registries", net->allows_own_mirrors);
	json_put_strings(json, "allow_internal", &net->internal);
	json_put_strings(json, "deny_hosts", &net->deny);
	json_put_strings(json, "quiet_hosts", &net->quiet);
	json_put_strings(json, "tcp_maps", &net->maps);
	json_put_strings(json, "publish", &net->publish);
	json_put_bool(json, "ask", net->ask);
	json_put_text(json, "websockets", websockets ? "enabled" : "disabled");
	request_rules_describe(&net->requests, json);
	return json;
}

static int validate_http_rule(const char *text, struct error *err)
{
	struct request_rules rules = { 0 };
	int result = request_rules_add(&rules, text, err);

	request_rules_done(&rules);
	return result;
}

int net_policy_validate_setting(const char *key, const char *text, struct error *err)
{
	struct tcp_map map;
	struct published_port ports;
	struct address_range range;

	if (skip_prefix(key, "network.allow") || text_equal(key, "network.deny"))
		return net_rule_parse(text, &map.from, err);
	if (text_equal(key, "network.tcp_map"))
		return net_rule_parse_map(text, &map, err);
	if (text_equal(key, "network.publish"))
		return net_rule_parse_published_port(text, &ports, err);
	if (text_equal(key, "network.http_rules"))
		return validate_http_rule(text, err);
	if (text_equal(key, "network.dns_range"))
		return address_parse_range(text, &range, err);
	return 0;
}
