/* warm.h - choose the ignored files that a new clone gets, and report those that it lacks. */
#pragma once

#include "sessions/policy/policy.h"

/*
 * In the apply state: "KIND PATH" and a NUL for each path that was left out. Its mtime is when the
 * copying ended. A clone of an earlier release lacks it.
 */
#define WARM_FILE "warm"
/* A larger dependency or build folder is left out. */
#define WARM_BYTES_MAX ((uint64_t)4 << 30)
#define WARM_FILES_MAX 500000

/* Adds the arguments of create.sh. */
void warm_arguments(const struct request *request, struct strlist *arguments);
/* Adds to `left_out` what create.sh has recorded in the apply state at `state`. */
void warm_report(struct policy *policy, const char *state);
