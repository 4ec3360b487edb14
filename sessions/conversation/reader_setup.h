/* reader_setup.h - tell a conversation reader where its session's files are, from the profile. */
#pragma once

#include "core/registry/record.h"
#include "sessions/policy/policy.h"

/* See READER_SETUP; it lacks the cursor. NULL if the profile names no format. */
cJSON *reader_setup_build(const struct policy *policy, const struct record *record);
/* Whether the agent is expected to draw on the alternate screen. */
bool reader_setup_is_full_screen(const struct policy *policy);
