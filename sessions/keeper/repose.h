/* repose.h - make a keeper cost next to nothing while its session is idle. */
#pragma once

#include "sessions/keeper/keeper.h"

void repose_start(struct keeper *keeper);
