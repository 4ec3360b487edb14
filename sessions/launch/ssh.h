/* ssh.h - the system-wide configuration of ssh inside a session. */
#pragma once

#include "sessions/launch/policy.h"

void ssh_generate(struct policy *policy);
