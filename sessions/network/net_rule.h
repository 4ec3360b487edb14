/*
 * net_rule.h - parse and match network rules, TCP maps and published ports.
 *
 * A "host" is a lower-case name with no trailing dot, or an address as `address_format` prints it.
 */
#pragma once

#include "core/base/strlist.h"

#define HOST_SIZE 254
#define HTTP_PORT 80
#define HTTPS_PORT 443

enum {
	RULE_WEB_PORTS = 0, /* no port was given: 80 and 443 */
	RULE_ANY_PORT = -1,
};

struct net_rule {
	char pattern[HOST_SIZE];
	int port;
};

/* NAME[:PORT]=HOST:PORT. With no port on the left, it matches every port. */
struct tcp_map {
	struct net_rule from, to;
};

struct published_port {
	int host_port, port;
};

/* Each returns a usage error with a hint for malformed text. */
int net_rule_parse(const char *text, struct net_rule *rule, struct error *err);
int net_rule_parse_map(const char *text, struct tcp_map *map, struct error *err);
int net_rule_parse_published_port(const char *text, struct published_port *ports,
				  struct error *err);

/* Formats a rule in canonical form, so that equal rules are equal strings. */
char *net_rule_format(const char *pattern, int port);
/* The shortest rule that covers this host and port. */
char *net_rule_suggest(const char *host, int port);
/* How to reach that port of the host's loopback. A `port` that is not one stands for any. */
char *net_rule_loopback_hint(int port);
/* Prints that hint if the rule allows the loopback, which has no effect. */
void net_rule_warn_loopback(const char *text);
/* Adds `text` to a list in canonical form, unless it is already there. */
int net_rule_add(struct strlist *rules, const char *text, struct error *err);

/* Whether `text` matches `pattern`, in which only '*' is special. */
bool net_rule_glob(const char *pattern, const char *text);
bool net_rule_equals(const struct net_rule *a, const struct net_rule *b);
bool net_rule_matches(const struct net_rule *rule, const char *host, int port);
/* The first of `rules` that matches, or NULL. */
const char *net_rule_find(const struct strlist *rules, const char *host, int port);
/* Whether one of them matches the host at some port. */
bool net_rule_names(const struct strlist *rules, const char *host);

/* Whether it is one address; and whether it can only match addresses, as "10.*" does. */
bool net_rule_is_literal(const struct net_rule *rule);
bool net_rule_is_for_addresses(const struct net_rule *rule);

enum remedy {
	REMEDY_NONE,
	REMEDY_ALLOW,
	REMEDY_INTERNAL,
};

/* The message that a session gets when the host and port in `refused` are refused. */
char *net_rule_refusal_text(const struct net_rule *refused, const char *reason, const char *session,
			    enum remedy remedy);

/* Normalises `len` untrusted bytes into `host`. Returns false if they are not a valid host. */
bool net_rule_normalize_host(const char *bytes, size_t len, char host[HOST_SIZE]);
uint32_t net_rule_hash_host(const char *host);
