/* logcast.h - print a log as an asciicast, version 2. */
#pragma once

#include "tui/commands/logprint.h"

/* As `logprint_text` does. */
int logcast_print(struct logprint *print, struct error *err);
