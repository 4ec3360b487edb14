/* lending.h - put a session's grants into its policy. */
#pragma once

#include "sessions/launch/policy.h"

/* In the session's directory. */
#define LENDING_SSH_SOCKET "ssh-agent"

/* A part of the policy; after the network's, and before git's. */
int lending_plan(struct policy *policy, struct error *err);
/* Once the session has its name. */
void lending_name(struct policy *policy);
/* For a real start: gets the tokens and the authority, and tells a person what is lent. */
int lending_fetch(struct policy *policy, struct error *err);
