/* folder.h - copy a directory into a tree. */
#pragma once

#include "sessions/images/helper/rootfs.h"
#include "sessions/images/helper/tally.h"

/* Leaves out what the user cannot read, and returns how many such entries there were. */
int folder_copy(int dir, struct rootfs *tree, struct meter *meter, char digest[DIGEST_HEX_SIZE],
		struct error *err);
