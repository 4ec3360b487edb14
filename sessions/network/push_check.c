/* push_check.c - which routes of a push the gateway checks, refuses or never sees. No I/O. */
#include "sessions/network/push_check.h"

#include "core/base/text.h"

bool push_check_refuses(const struct request_rules *rules, const char *host, int port)
{
	return rules->push != REQUEST_ALLOW &&
	       (port == SSH_PORT ||
		(skip_prefix(host, "ssh.") && net_rule_names(&rules->github_hosts, host)));
}

bool push_check_is_loopback(const char *host)
{
	return text_matches_any(host, "localhost *.localhost 0.0.0.0 ::1", 0) ||
	       (skip_prefix(host, "127.") && !host[strspn(host, "0123456789.*")]);
}

static bool is_web_or_ssh(int port)
{
	return port == RULE_WEB_PORTS || port == 80 || port == 443 || port == SSH_PORT;
}

/* A checked host takes only HTTP, on every port. */
static bool has_other_port(const struct strlist *allowed, const char *pattern)
{
	struct net_rule other;

	strlist_each (text, allowed)
		if (net_rule_parse(text, &other, &(struct error){ 0 }) == 0 &&
		    !is_web_or_ssh(other.port) &&
		    (net_rule_glob(pattern, other.pattern) ||
		     net_rule_glob(other.pattern, pattern)))
			return true;
	return false;
}

bool push_check_add_allowed(struct net_policy *net, const struct net_rule *rule)
{
	struct request_rules *rules = &net->requests;

	if (rules->push == REQUEST_ALLOW || rule->port == SSH_PORT ||
	    push_check_is_loopback(rule->pattern) ||
	    net_rule_names(&rules->push_hosts, rule->pattern))
		return true;
	if (text_equal(rule->pattern, "*") || has_other_port(&net->allow, rule->pattern) ||
	    has_other_port(&net->internal, rule->pattern))
		return false;
	strlist_adopt(&rules->push_hosts, net_rule_format(rule->pattern, RULE_WEB_PORTS));
	return true;
}
