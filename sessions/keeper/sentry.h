/* sentry.h - keep guarded paths guarded, and notice new ones that the host would execute. */
#pragma once

#include "sessions/keeper/keeper.h"

void sentry_start(struct keeper *keeper);
void sentry_end(struct keeper *keeper);
