/* cargo_home.h - give a clone the crates from which the host built its `target` folder. */
#pragma once

#include "sessions/policy/policy.h"

/* For a new clone whose home exists. It copies what it can: cargo downloads the rest. */
void cargo_home_fill(const struct policy *policy);
/* At every start of a clone: sets CARGO_HOME, if that copied anything. */
void cargo_home_use(struct policy *policy);
