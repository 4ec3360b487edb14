/* https_remotes.h - make git use HTTPS for the servers at which pushes are checked. */
#pragma once

#include "sessions/git/user_config.h"

/*
 * Unless pushes are allowed: adds the servers of the project's remotes and submodules to the hosts
 * at which they are checked, and appends settings for git's system file. These must come before the
 * user's own.
 */
void https_remotes_plan(struct policy *policy, const struct user_config *config,
			struct buffer *text);
