/* subfolder.h - a project that is only a part of its repository's work tree. */
#pragma once

#include "sessions/launch/policy.h"

/* Keeps git from recording the unseen rest as deleted. Does nothing for any other project. */
int subfolder_configure(struct policy *policy, struct error *err);
