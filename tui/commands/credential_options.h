/* credential_options.h - the options that choose what a new session is lent. */
#pragma once

#include "tui/commands/command.h"

extern const struct flag credential_flags[];
