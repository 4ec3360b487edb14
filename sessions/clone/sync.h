/* sync.h - move a clone's work onto its project as that is now. */
#pragma once

#include "sessions/clone/changes.h"

/*
 * Fills `changes->result`. A conflict is no failure: it is then in `conflicts`, or in `unresolved`
 * if an earlier sync left it. `state` is empty if nothing was written.
 */
int sync_clone(struct changes *changes, struct error *err);
