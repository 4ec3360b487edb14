/* tarball.h - apply a tar file, compressed or not, to a tree. */
#pragma once

#include "sessions/images/helper/rootfs.h"
#include "sessions/images/helper/tally.h"

struct tarball {
	int fd;
	const char *expected; /* the hex digest that it must have, or NULL */
	bool digests_content; /* of the tar itself rather than of the compressed file */
	struct meter *meter;
	char digest[DIGEST_HEX_SIZE]; /* the result */
};

/* After a failure the tree holds a part, and is for throwing away. */
int tarball_apply(struct tarball *tarball, struct rootfs *tree, struct error *err);
