/*
 * net_client.h - list and change a session's network rules and published ports.
 *
 * The keeper's requests (see control.h):
 *
 *   net-list     {}                       replies as `net_client_list` does
 *   net-allow    {rule, once, internal}   `once` first tries "net-answer", to release
 *   net-answer   {rule, id, release}      answers a held request; replies {summary}
 *   net-deny     {rule}
 *   net-publish  {ports}                  "[HOSTPORT:]PORT"; replies {host_port, port}
 *
 * The text of a `network` attention item is HOST:PORT, which is also a rule for just that.
 */
#pragma once

#include "core/registry/registry.h"

/* In a session's directory once it has ended, if it made any connection: {connections}. */
#define NETWORK_FILE "network.json"
#define NETWORK_VERSION 1

enum network_choice {
	NETWORK_ALLOW_ONCE, /* the connections that are pending; with none, the next one */
	NETWORK_ALLOW,      /* until the session ends */
	NETWORK_DENY,       /* the same; closes open connections */
	NETWORK_RELEASE,    /* one held request */
	NETWORK_REFUSE,
};

struct network_decision {
	enum network_choice choice;
	const char *rule;
	bool internal; /* it may resolve to a private address: needed where a row says "internal" */
	bool always;   /* also save it in the user's settings, for the session's project */
	const char *request; /* the id of a held request; NULL: the oldest that `rule` matches */
};

/*
 * An object of three arrays, for a session that runs or has ended:
 *
 *   connections  {host, port, verdict, count, bytes_in, bytes_out, rule, reason, quiet, barred,
 *                internal}, oldest first. `rule` is the shortest one for it. `reason` says why it
 *                was refused or last failed, or is null. `quiet` ones raise no attention.
 *                `barred` ones were allowed but failed a check: of their address, if `internal`.
 *                No rule can allow a `final` one, so it raises no attention either.
 *                After these come single requests that are held (`pending`) or were, or that a
 *                rule refused. They have no `rule`, and add {id, method, path, summary,
 *                repository, refs}.
 *   ports        the numbers of the TCP ports that are listened on inside
 *   published    {host_port, port}
 *
 * While it runs, `rules` is the policy's current "network" object.
 */
cJSON *net_client_list(const struct session *session, struct error *err);

/* The summary of a request's row, with the commits of a push's first refs. Safe on a terminal. */
char *net_client_describe_request(const cJSON *row);

/* If it answered a held request, `*summary` becomes that request's. */
int net_client_decide(const struct session *session, const struct network_decision *decision,
		      char **summary, struct error *err);
/* Returns the port on the host's loopback. */
int net_client_publish(const struct session *session, const char *ports, struct error *err);

/*
 * Registers an approver until the descriptor is closed. While one exists, a connection to an
 * unlisted host in any session is pending before it is refused.
 */
int net_approver_register(struct error *err);
/* Only for a keeper: called in an approver's process, it would release that lock. */
bool net_approver_exists(void);
