/* mounts.h - carry out a plan's steps. */
#pragma once

#include "sessions/sandbox/plan.h"

/* In a new mount namespace: returns a new root, on which the opening steps have been taken. */
int mounts_open(const struct plan *outline, struct error *err);
/* Takes the other steps, and makes it the root. Nothing else remains. With no opening, `root` is
 * -1. */
int mounts_enter(const struct plan *plan, int root, struct error *err);

/* For a kept step, given the sandbox's root: whether its path exists and has lost its mount. */
bool mounts_is_missing(int root, const struct step *step);
/* Inside the sandbox's user and mount namespaces: applies each such step again. */
int mounts_restore(const struct plan *plan, struct error *err);
