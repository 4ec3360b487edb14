/* executed.h - the paths in a project that the host later executes. */
#pragma once

#include "sessions/launch/policy.h"

/* Adds every such path as the project stands now, whether or not it exists. */
void executed_list(const struct policy *policy, struct strlist *paths);
