/* layers.h - the layers' part in a policy. */
#pragma once

#include "sessions/launch/policy.h"

/* Their prefixes and variables: after the settings' variables, and before the caches'. */
int layers_mount(struct policy *policy, struct error *err);
/* The caches that they name, where no lockfile has brought one. */
int layers_mount_caches(struct policy *policy, struct error *err);
