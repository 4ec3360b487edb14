/* open.h - the part of `open` that runs on this machine even with --host: the browser is here. */
#pragma once

#include "tui/cli/command.h"

bool open_wants_browser(const struct args *args);
/* `destination` is the session's machine, or NULL. */
int open_in_browser(const struct args *args, const char *destination, struct error *err);
