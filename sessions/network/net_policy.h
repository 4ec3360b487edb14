/* net_policy.h - a session's network policy: the mode, and the hosts that it may connect to. */
#pragma once

#include "core/base/json.h"
#include "sessions/network/net_rule.h"
#include "sessions/network/request_rules.h"

#define NET_DNS_RANGE "198.18.0.0/15"
/* Limit on each rule list when rules are added to a running session. */
#define NET_RULES_MAX 8192

enum net_mode {
	NET_MODE_FILTERED,
	NET_MODE_BRIDGE,
	NET_MODE_HOST,
	NET_MODE_NONE,
	NET_MODES,
};

extern const char *const net_mode_names[NET_MODES];

/* A zeroed policy allows nothing. Add to the rule lists with `net_rule_add`. */
struct net_policy {
	enum net_mode mode;
	struct strlist allow, deny;
	struct strlist internal; /* allowed, and may resolve to private addresses */
	struct strlist quiet;    /* refused with no prompt or attention, unless a rule allows it */
	struct strlist mirrors;  /* the user's registries: allowed, also on a private network */
	struct strlist maps, publish;
	struct request_rules requests;
	bool allows_own_mirrors; /* also allow `mirrors`, and the tools' default registries */
	bool ask;
	char *preset;
	char *dns_range;
};

void net_policy_done(struct net_policy *net);

/* Whether connections go through the gateway. */
bool net_policy_has_gateway(const struct net_policy *net);
/* Whether a connection may be allowed or pending with no DNS query before it. */
bool net_policy_expects_addresses(const struct net_policy *net);

/* "dev", "registries" or "none". */
void net_policy_add_preset(struct net_policy *net, const char *preset);
/* Both return a usage error for malformed or conflicting text. */
int net_policy_add_map(struct net_policy *net, const char *text, struct error *err);
int net_policy_add_published_port(struct net_policy *net, const char *text, struct error *err);

/* While it runs. Allowing removes an identical deny rule, and fails if a wider one matches. */
int net_policy_allow(struct net_policy *net, const struct net_rule *rule, bool internal,
		     struct error *err);
int net_policy_deny(struct net_policy *net, const struct net_rule *rule, struct error *err);

enum net_decision {
	DECISION_UNLISTED,
	DECISION_QUIET,
	DECISION_DENIED,
	DECISION_ALLOWED,
	DECISION_MAPPED, /* to `*target` */
};

enum net_decision net_policy_evaluate(const struct net_policy *net, const char *host, int port,
				      struct net_rule *target);
/* Adds the rules that allow hosts. */
void net_policy_list_allowed(const struct net_policy *net, struct strlist *rules);
/* Adds the rules that permit private addresses. */
void net_policy_list_internal(const struct net_policy *net, struct strlist *rules);

/* The policy's "network" object. */
cJSON *net_policy_json(const struct net_policy *net, bool websockets);

/* Validates one item of a `network.` setting. Other keys are accepted. */
int net_policy_validate_setting(const char *key, const char *text, struct error *err);
