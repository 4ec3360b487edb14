/* url_opener.h - a session's xdg-open and $BROWSER. */
#pragma once

#include "sessions/policy/policy.h"

policy_part url_opener_add;
