/* steps.h - turn a policy into a plan. */
#pragma once

#include "sessions/launch/policy.h"

#include "sessions/sandbox/plan.h"

/* The policy must have its name. */
void steps_plan(const struct policy *policy, struct plan *plan);
