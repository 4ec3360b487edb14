/* agent_options.h - apply an agent's profile to a request. */
#pragma once

#include "sessions/policy/request.h"

/*
 * For a validated request. Without a profile, uses the one named like the command, if any. Refuses
 * options that the profile does not support, and adds what the agent needs.
 */
int agent_options_resolve(struct request *request, struct error *err);

/* Gives it a random `conversation`. */
void agent_options_new_conversation(struct agent_options *agent);

/* Prints a hint if another agent is running in the same checkout. */
void agent_options_warn_shared(const struct request *request);
