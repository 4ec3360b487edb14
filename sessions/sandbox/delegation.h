/* delegation.h - where this process stands among cgroups, and which of them it may manage. */
#pragma once

#include "core/base/memory.h"

/* Holds the processes that were in a cgroup before sessions got cgroups beneath it. */
#define DELEGATION_REST "agenttop-rest"

enum controller {
	CONTROLLER_MEMORY,
	CONTROLLER_CPU,
	CONTROLLER_PIDS,
	CONTROLLERS
};

extern const char *const controller_names[CONTROLLERS];

struct delegation {
	bool by_systemd; /* the user's manager can give this process a scope */
	bool in_login;   /* it is now in the scope of a login */
	/* Those that a session can have: in such a scope, or else in a cgroup that the user owns.
	 */
	bool has[CONTROLLERS];
};

/* Changes nothing, and runs no program. */
struct delegation delegation_survey(void);
/* Whether systemd runs this machine: one system call. */
bool delegation_has_systemd(void);
/* The directory of this process's cgroup v2, or NULL. */
char *delegation_own(void);
/* The same, or its parent if that is DELEGATION_REST: where sessions' cgroups go. */
char *delegation_home(void);
