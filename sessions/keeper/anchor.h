/* anchor.h - keep a running session on record, even if its directory is deleted. */
#pragma once

#include "sessions/keeper/keeper.h"

void anchor_start(struct keeper *keeper);
void anchor_end(struct keeper *keeper);
