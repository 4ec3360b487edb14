/* overlay.h - an image as a sandbox's root. */
#pragma once

#include "sessions/sandbox/plan.h"

/* Returns a detached mount of the plan's image, on which mount points can be made. */
int overlay_create(const struct plan *plan, struct error *err);
