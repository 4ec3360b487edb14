/* landing.h - the keys that apply, commit, branch and push a clone's work. */
#pragma once

#include "tui/dashboard/session_actions.h"

/* What the Changes pane shows. */
struct landing {
	const char *target;          /* see session_actions_find */
	const struct strlist *hunks; /* those that are picked, as `apply` takes them */
	const char *picked;          /* the same in words; NULL if there are none */
	bool warned;
};

/* Asks first. Returns false for any other action. */
bool landing_act(struct dashboard *dash, const struct landing *landing, enum action action);
