/* netns.h - make the sandbox's network namespace while init does other work. */
#pragma once

#include <pthread.h>

#include "sessions/gateway/trap.h"
#include "sessions/sandbox/plan.h"

struct netns {
	const struct plan *plan;
	pthread_t maker;
	int fd;             /* the namespace; -1 if making it failed */
	int trap[TRAP_FDS]; /* the gateway's sockets, if the plan has one; else -1 */
	struct error failure;
};

int netns_begin(struct netns *netns, const struct plan *plan, struct error *err);
/* Waits for the namespace, and moves the caller into it. */
int netns_enter(struct netns *netns, struct error *err);
