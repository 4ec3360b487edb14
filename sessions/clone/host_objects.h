/* host_objects.h - let git find a clone's object store both in its session and on the host. */
#pragma once

#include "sessions/policy/policy.h"

/* Whether only its session can find the store of the clone at `tree`, as earlier releases left it.
 */
bool host_objects_are_missing(const char *tree);
/* Makes the host find that store. No keeper of an earlier release may be using the clone. */
int host_objects_link(const char *tree, struct error *err);
/* Gives the session its own path of the store. `tree` need not exist yet. */
void host_objects_cover(struct policy *policy, const char *tree);
