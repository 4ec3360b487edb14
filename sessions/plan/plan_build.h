/* plan_build.h - turn a policy into a plan. */
#pragma once

#include "sessions/policy/policy.h"

/* Needs only what `policy_outline` fills in. */
void plan_build_outline(const struct policy *policy, struct plan *plan);
/*
 * For a policy that is not complete yet: the mounts that it has so far. Returns false if no plan
 * with opening steps will follow.
 */
bool plan_build_preview(const struct policy *policy, struct plan *plan);
/*
 * Makes the steps up to the policy's mounts and files, as opening steps. Returns false, and makes
 * none, if they depend on the session's name.
 */
bool plan_build_opening(struct policy *policy, struct plan *plan);
/*
 * First adds to the policy what depends on the session's name. `plan` is zeroed, or has the result
 * of `plan_build_opening`.
 */
void plan_build(struct policy *policy, const char *name, struct plan *plan);
