/* mounts.h - build the sandbox's file system by applying a plan's steps. */
#pragma once

#include "sessions/sandbox/plan.h"

/* What init has mounted while it waited for the plan. */
struct preview {
	int host_mounts; /* /proc/self/mounts, opened in the host's mount namespace */
	struct plan applied;
};

/* In a new mount namespace: creates the new root, applies the opening steps, and returns its fd. */
int mounts_open(const struct plan *outline, struct error *err);
/* Applies the steps of a plan that is a preview. Skips one that fails, and those beneath it. */
void mounts_preview(const struct plan *plan, int root, struct preview *preview);
/*
 * Takes the result of mounts_open, applies the opening steps from `first` on, and returns the root.
 * If the preview does not fit those steps, or is out of date, it starts again with a new root.
 */
int mounts_extend(const struct plan *plan, size_t first, int root, const struct preview *preview,
		  struct error *err);
/*
 * Applies the remaining steps, calls pivot_root and detaches the host's mounts. `root` is the
 * result of mounts_open, or -1 if the plan has no opening steps.
 */
int mounts_enter(const struct plan *plan, int root, struct error *err);

/* Whether a `kept` step's path exists under the sandbox's `root` but has lost its mount. */
bool mounts_is_missing(int root, const struct step *step);
/* Applies those steps again. Call it inside the sandbox's user and mount namespaces. */
int mounts_restore(const struct plan *plan, struct error *err);
