/* push_check.h - which routes of a push the gateway checks, refuses or never sees. */
#pragma once

#include "sessions/network/net_policy.h"

#define PUSH_CHECK_SSH_REASON                                                                      \
	"a push over ssh cannot be checked, so --push ask and deny need an https address"

/* Whether it is ssh, and so is refused whatever the network rules say. */
bool push_check_refuses(const struct request_rules *rules, const char *host, int port);
/* Whether a session's connections to this host stay inside it, or go to a host port. */
bool push_check_is_loopback(const char *host);
/*
 * Has pushes checked at the host of a rule that the user allowed. Returns false if a push could go
 * there unchecked: the host is allowed at a port that may not carry HTTP.
 */
bool push_check_add_allowed(struct net_policy *net, const struct net_rule *rule);
