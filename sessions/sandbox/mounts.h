/* mounts.h - carry out a plan's steps. */
#pragma once

#include "sessions/sandbox/plan.h"

/* In a new mount namespace: builds the plan's tree and makes it the root. Nothing else remains. */
int mounts_enter(const struct plan *plan, struct error *err);

/* For a kept step, given the sandbox's root: whether its path exists and has lost its mount. */
bool mounts_is_missing(int root, const struct step *step);
/* Inside the sandbox's user and mount namespaces: applies each such step again. */
int mounts_restore(const struct plan *plan, struct error *err);
