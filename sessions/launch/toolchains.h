/* toolchains.h - the programs on the caller's PATH, read-only. */
#pragma once

#include "sessions/launch/policy.h"

/* Also fills `policy->path`. */
int toolchains_mount(struct policy *policy, struct error *err);
