/* reach.h - the part of a policy that says what the session can connect to. */
#pragma once

#include "sessions/launch/policy.h"

/* Later parts add their own hosts to `policy->access`. */
int reach_build(struct policy *policy, struct error *err);
