/* survey.h - what this machine lacks. */
#pragma once

#include "sessions/checkup/fix.h"

/* Changes nothing. `started` is whether a sandbox could start just now. */
void survey_machine(struct fixes *fixes, bool started);
