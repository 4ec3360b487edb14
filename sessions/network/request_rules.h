/* request_rules.h - a session's rules for single HTTP requests, and the hosts that they cover. */
#pragma once

#include "core/base/json.h"

#define SSH_PORT 22

/* From the loosest to the tightest. */
enum request_action {
	REQUEST_ALLOW,
	REQUEST_ASK,
	REQUEST_DENY,
	REQUEST_ACTIONS,
};

extern const char *const request_action_names[REQUEST_ACTIONS];

/* Zeroed, it has no rule. */
struct request_rules {
	struct strlist
		http; /* "ACTION METHOD HOST/PATH" from `request_rules_add`; "" ends a list */
	enum request_action push;
	struct strlist push_branches;
	struct strlist push_hosts;   /* network rules; empty if pushes are allowed */
	struct strlist github_hosts; /* those of them whose API is GitHub's */
	bool own_keys_only;
	struct strlist key_hosts; /* the hosts of secrets, with `own_keys_only` */
};

void request_rules_done(struct request_rules *rules);

/* REQUEST_ACTIONS if there is none of that name. */
enum request_action request_rules_action(const char *name);
/* Returns a usage error with a hint for malformed text. */
int request_rules_add(struct request_rules *rules, const char *text, struct error *err);
/* The HOST[:PORT] of an item of `http`. */
char *request_rules_host(const char *text);

/* Whether any request can be held or refused. */
bool request_rules_exist(const struct request_rules *rules);
/* Whether the gateway must read the requests to this host and port. */
bool request_rules_cover(const struct request_rules *rules, const char *host, int port);
/* Whether an item of `http` is for it. One without a port is for every port but ssh's. */
bool request_rules_name(const struct request_rules *rules, const char *host, int port);

/*
 * What `http` says about a request. `path` is normalised and decoded. If it is NULL, the result is
 * REQUEST_DENY unless it is safe for any path. `*matched` is the item that decides, or NULL.
 */
enum request_action request_rules_match(const struct request_rules *rules, const char *host,
					int port, const char *method, const char *path,
					const char **matched);
/* Whether `ref` is one of `push_branches`. */
bool request_rules_pass_ref(const struct request_rules *rules, const char *ref);

/* Adds members to the policy's "network" object. */
void request_rules_describe(const struct request_rules *rules, cJSON *json);
/* All of it, for the gateway. */
cJSON *request_rules_to_json(const struct request_rules *rules);
void request_rules_from_json(struct request_rules *rules, const cJSON *json);
