/* privilege.h - the stages in which init gains an identity and gives up its powers. */
#pragma once

#include "sessions/sandbox/plan.h"

/* In a new user namespace: becomes the plan's user, who outside is `uid` and `gid`. */
int privilege_map(const struct plan *plan, uid_t uid, gid_t gid, struct error *err);
/* Drops every capability, for good and for all descendants. */
int privilege_drop(struct error *err);

/* Whether this kernel can keep abstract sockets apart (Landlock, Linux 6.12). */
bool privilege_can_scope(void);
/* Does so where it can. Comes after `privilege_drop`. */
int privilege_scope(struct error *err);
