/* filter.h - the system calls that a session may not make. helper/main.c has the rules. */
#pragma once

#include <linux/filter.h>

#include "sessions/sandbox/plan.h"

/* There is a filter for each combination of these. */
enum {
	FILTER_NESTING = 1,
	FILTER_BY_ROOT = 2,
	FILTER_PLAYING_ROOT = 4,
	FILTER_PINNED = 8,
	FILTER_VARIANTS = 16,
};

extern const struct sock_fprog filter_programs[FILTER_VARIANTS];

/* Binds this process and its descendants for good. Needs no-new-privs. */
int filter_load(const struct plan *plan, struct error *err);
