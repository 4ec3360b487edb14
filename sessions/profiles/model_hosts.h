/* model_hosts.h - the hosts at which a session's agent may reach a model. */
#pragma once

#include "sessions/policy/policy.h"

/* Adds network rules. They include every provider of the profile, since a login can add any. */
void model_hosts_list(const struct policy *policy, struct strlist *hosts);
