/* net_rule.c - parse and match network rules, PATTERN[:PORT]. Hosts are untrusted. */
#include "sessions/network/net_rule.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "core/base/message.h"
#include "core/base/text.h"
#include "sessions/network/address.h"

#define DIGITS "0123456789"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyz" DIGITS "-_."
#define PORT_MAX 65535

/* Returns 0 if `text` is not a valid port. */
static int parse_port(const char *text)
{
	size_t len = strspn(text, DIGITS);
	long port = len && len <= 5 && !text[len] ? strtol(text, NULL, 10) : 0;

	return port <= PORT_MAX ? (int)port : 0;
}

static bool make_pattern(const char *bytes, size_t len, const char *alphabet, char out[HOST_SIZE])
{
	struct address address;

	if (len && bytes[len - 1] == '.')
		len--;
	if (!len || len >= HOST_SIZE || memchr(bytes, 0, len))
		return false;
	for (size_t i = 0; i < len; i++)
		out[i] = (char)tolower((unsigned char)bytes[i]);
	out[len] = 0;
	if (address_parse(out, &address))
		return snprintf(out, HOST_SIZE, "%s", address_format(&address).text) > 0;
	return strspn(out, alphabet) == len && out[0] != '.' && out[len - 1] != '.' &&
	       !strstr(out, "..");
}

bool net_rule_normalize_host(const char *bytes, size_t len, char host[HOST_SIZE])
{
	return make_pattern(bytes, len, NAME_CHARACTERS, host);
}

uint32_t net_rule_hash_host(const char *host)
{
	uint32_t hash = 2166136261U; /* FNV-1a */

	for (; *host; host++)
		hash = (hash ^ (unsigned char)*host) * 16777619U;
	return hash;
}

static int fail_url(const char *text, struct error *err)
{
	const char *scheme_end = strstr(text, "://"), *host = scheme_end ? scheme_end + 3 : text;
	auto_free char *bare = xstrndup(host, strcspn(host, "/"));
	struct address address;

	fail_usage(err, "bad network rule '%s': a rule has no scheme or path", text);
	if (!scheme_end && address_parse(bare, &address))
		return fail_hint(err, "name one address, or several with '*', as in 10.1.*");
	return fail_hint(err, "type %s instead", *bare ? bare : "a host such as example.com");
}

/* Returns what is wrong with `text`, or NULL. */
static const char *split_rule(const char *text, struct net_rule *rule)
{
	bool bracketed = text[0] == '[';
	size_t len = strcspn(text + bracketed, bracketed ? "]" : ":");
	const char *rest = text + bracketed + len;

	if (bracketed && *rest++ != ']')
		return "the bracket is not closed";
	if (!bracketed && strchr(text, ':') != strrchr(text, ':'))
		return "an IPv6 address goes in brackets";
	if (!len)
		return "the host is missing";
	if (!make_pattern(text + bracketed, len, bracketed ? "" : NAME_CHARACTERS "*",
			  rule->pattern))
		return bracketed ? "invalid IPv6 address" : "invalid host name";
	rule->port = RULE_WEB_PORTS;
	if (*rest == ':')
		rule->port = text_equal(rest, ":*") ? RULE_ANY_PORT : parse_port(rest + 1);
	return *rest && !rule->port ? "a port is a number from 1 to 65535, or *" : NULL;
}

int net_rule_parse(const char *text, struct net_rule *rule, struct error *err)
{
	auto_free char *copy = xstrdup(text);
	const char *trimmed = text_trim(copy);

	if (strchr(trimmed, '/'))
		return fail_url(trimmed, err);

	const char *problem = split_rule(trimmed, rule);

	if (!problem)
		return 0;
	fail_usage(err, "bad network rule '%s': %s", trimmed, problem);
	return fail_hint(err,
			 "rules look like example.com, *.example.org:8443 or [2001:db8::1]:22");
}

static bool is_loopback(const struct net_rule *rule)
{
	return text_equal(rule->pattern, "localhost") || text_equal(rule->pattern, "127.0.0.1");
}

char *net_rule_loopback_hint(int port)
{
	auto_free char *number = port > 0 ? xasprintf("%d", port) : xstrdup("PORT");

	return xasprintf(
		"localhost in a session is its own; --host-port %s puts the host's port there, "
		"and so does 'agenttop net host-port' while it runs",
		number);
}

void net_rule_warn_loopback(const char *text)
{
	struct net_rule rule;

	if (net_rule_parse(text, &rule, &(struct error){ 0 }) < 0 ||
	    (!is_loopback(&rule) && !text_equal(rule.pattern, "::1")))
		return;

	auto_free char *hint = net_rule_loopback_hint(rule.port);

	message_warning("allowing %s does not reach the host's loopback", text);
	message_hint("%s", hint);
}

int net_rule_parse_map(const char *text, struct tcp_map *map, struct error *err)
{
	auto_free char *from = xstrdup(text);
	char *to = strchr(from, '=');

	if (to)
		*to++ = 0;
	if (to && !split_rule(text_trim(from), &map->from) &&
	    !split_rule(text_trim(to), &map->to) && !strchr(map->to.pattern, '*') &&
	    map->to.port > 0) {
		if (map->from.port == RULE_WEB_PORTS)
			map->from.port = RULE_ANY_PORT;
		if (!is_loopback(&map->from))
			return 0;
		fail_usage(err, "bad map '%s': %s is the session's own loopback", text,
			   map->from.pattern);
	} else {
		fail_usage(err, "bad map '%s': it is not NAME[:PORT]=HOST:PORT", text);
	}
	return fail_hint(err, "a map looks like db.internal:5432=127.0.0.1:5432");
}

int net_rule_parse_published_port(const char *text, struct published_port *ports, struct error *err)
{
	auto_free char *copy = xstrdup(text);
	char *first = text_trim(copy), *second = strchr(first, ':');

	if (second)
		*second++ = 0;
	*ports = (struct published_port){ parse_port(first), parse_port(second ? second : first) };
	if (ports->host_port && ports->port)
		return 0;
	fail_usage(err, "cannot publish '%s': it is not [HOSTPORT:]PORT", text);
	return fail_hint(err, "give ports from 1 to 65535, as in 3000 or 8080:3000");
}

char *net_rule_format(const char *pattern, int port)
{
	auto_free char *host = xasprintf(strchr(pattern, ':') ? "[%s]" : "%s", pattern);

	if (port == RULE_WEB_PORTS)
		return take_ptr(&host);
	return port == RULE_ANY_PORT ? xasprintf("%s:*", host) : xasprintf("%s:%d", host, port);
}

static bool is_web_port(int port)
{
	return port == HTTP_PORT || port == HTTPS_PORT;
}

char *net_rule_suggest(const char *host, int port)
{
	return net_rule_format(host, is_web_port(port) ? RULE_WEB_PORTS : port);
}

char *net_rule_refusal_text(const struct net_rule *refused, const char *reason, const char *session,
			    enum remedy remedy)
{
	auto_free char *endpoint = net_rule_format(refused->pattern, refused->port);
	auto_free char *rule = net_rule_suggest(refused->pattern, refused->port);
	auto_free char *word = text_quote(rule);
	struct buffer text = { 0 };

	buffer_printf(&text, "refused %s: %s.\n", endpoint, reason);
	if (remedy != REMEDY_NONE)
		buffer_printf(&text,
			      "To allow it, run outside the sandbox: agenttop net allow %s %s%s\n",
			      session, word, remedy == REMEDY_INTERNAL ? " --internal" : "");
	return buffer_take(&text);
}

bool net_rule_equals(const struct net_rule *a, const struct net_rule *b)
{
	return a->port == b->port && strcmp(a->pattern, b->pattern) == 0;
}

int net_rule_add(struct strlist *rules, const char *text, struct error *err)
{
	struct net_rule rule;

	if (net_rule_parse(text, &rule, err) < 0)
		return -1;

	auto_free char *formatted = net_rule_format(rule.pattern, rule.port);

	strlist_add_once(rules, formatted);
	return 0;
}

bool net_rule_is_literal(const struct net_rule *rule)
{
	struct address address;

	return address_parse(rule->pattern, &address);
}

bool net_rule_is_for_addresses(const struct net_rule *rule)
{
	const char *pattern = rule->pattern;

	return net_rule_is_literal(rule) ||
	       (isdigit((unsigned char)pattern[0]) && !pattern[strspn(pattern, DIGITS ".*")]);
}

/* Backtracking to the last '*' is enough, and keeps the worst case quadratic. */
bool net_rule_glob(const char *pattern, const char *text)
{
	const char *after_star = NULL, *resume = NULL;

	while (*text) {
		if (*pattern == '*') {
			after_star = ++pattern;
			resume = text;
		} else if (*pattern == *text) {
			pattern++;
			text++;
		} else if (after_star) {
			pattern = after_star;
			text = ++resume;
		} else {
			return false;
		}
	}
	return !pattern[strspn(pattern, "*")];
}

bool net_rule_matches(const struct net_rule *rule, const char *host, int port)
{
	struct address address;

	if (rule->port == RULE_WEB_PORTS ? !is_web_port(port)
					 : rule->port != RULE_ANY_PORT && rule->port != port)
		return false;
	/* Anyone can register a name that starts with "10.". */
	return net_rule_glob(rule->pattern, host) &&
	       (!net_rule_is_for_addresses(rule) || address_parse(host, &address));
}

bool net_rule_names(const struct strlist *rules, const char *host)
{
	struct net_rule rule;

	strlist_each (text, rules)
		if (!split_rule(text, &rule) &&
		    net_rule_matches(&rule, host, rule.port ?: HTTPS_PORT))
			return true;
	return false;
}

const char *net_rule_find(const struct strlist *rules, const char *host, int port)
{
	struct net_rule rule;

	strlist_each (text, rules)
		if (!split_rule(text, &rule) && net_rule_matches(&rule, host, port))
			return text;
	return NULL;
}
