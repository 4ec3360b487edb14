/* session_gc.h - remove sessions that ended long ago. */
#pragma once

#include "core/registry/registry.h"
#include "core/registry/unapplied.h"

/*
 * Fails if removing the locked session would lose work. Returns 1 if it must go to the trash, and 0
 * if it may be deleted. `notices` gets what the user should know.
 */
typedef int session_gc_check(const struct session *session, struct strlist *notices,
			     struct error *err);

/*
 * Adds to `names` the sessions that ended at least `hours` ago (0: none) and pass `check`, and
 * removes them. `notices` says why the others stay.
 */
void session_gc_run(double hours, bool dry_run, session_gc_check *check, struct strlist *names,
		    struct strlist *notices);

/*
 * The same with the user's settings, unless it ran recently; it also empties old trash. Does
 * nothing if the settings are invalid, since they may disable it.
 */
void session_gc_run_if_due(session_gc_check *check);
