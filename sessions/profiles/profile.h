/* profile.h - agent profiles: built in, or in the user's profiles/NAME.json. See docs/agents.md. */
#pragma once

#include "core/base/json.h"

/* Those that the conversation reader knows. */
#define CONVERSATION_FORMATS "claude codex gemini opencode pi"

/* The built-in names, then the user's own. */
void profile_names(struct strlist *names);

/*
 * Merges the user's file into the built-in profile of that name: objects merge, and other values
 * replace. Fails with ENOENT if there is neither.
 */
cJSON *profile_load(const char *name, struct error *err);

/*
 * The "state" member (see state_rules.h) of the profile that is named like `program`, or lists it
 * in "commands"; or NULL. An invalid profile is skipped.
 */
cJSON *profile_state_rules(const char *program);
/* Whether `program` is named like a built-in profile, or is among the "commands" of one. */
bool profile_is_builtin(const char *program);
/* Adds an error message for each invalid profile of the user. */
void profile_find_errors(struct strlist *errors);
