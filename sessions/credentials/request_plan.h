/* request_plan.h - put a session's rules for single requests in its policy. */
#pragma once

#include "sessions/policy/policy.h"

/* From the options. Fails on a network whose requests the gateway does not see. */
int request_plan_rules(struct policy *policy, struct error *err);
/* Once every secret and allowed host is known: adds the secrets' hosts, and reports the gaps. */
void request_plan_finish(struct policy *policy);
