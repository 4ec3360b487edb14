/* executed.h - the paths in a project that the host later executes. */
#pragma once

#include "sessions/launch/policy.h"

/* Adds every such path as the project stands now, whether or not it exists. A clone has none. */
void executed_list(const struct policy *policy, struct strlist *paths);
/* Whether an editor, a shell or an agent runs what it finds under this name in a folder. */
bool executed_by_name(const char *name);
