/* legacy.h - what a session leaves in its clone. */
#pragma once

#include "sessions/keeper/keeper.h"

/* Notes in the record whether the clone holds unapplied work. */
void legacy_end(struct keeper *keeper);
