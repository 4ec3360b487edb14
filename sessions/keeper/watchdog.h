/* watchdog.h - ends a session that holds more memory than it may. Idle without such a limit. */
#pragma once

#include "sessions/keeper/keeper.h"

void watchdog_start(struct keeper *keeper);
void watchdog_end(struct keeper *keeper);
