/* base.h - the root part of a request: what a session stands on. */
#pragma once

#include "core/base/strlist.h"

/* Where the layer NAME is inside, when it is built and ever after: this, a slash and NAME. */
#define LAYER_PREFIXES "/opt/agenttop"
/* What a build is given, read-only. */
#define LAYER_WORKSHOP "/.agenttop/layer"

struct base {
	char *image; /* a reference, with any path absolute once settled; NULL is the host's root */
	struct strlist layers; /* names */
	bool read_only, as_root;
	bool pull;    /* for the first start only */
	bool rebuild; /* its layers, though they are stored; never on record */
	int64_t image_limit;

	/* What the above turned out to be. A session keeps these, so `start` gets the same. */
	char *digest; /* hex */
	struct strlist image_env;
	struct strlist formulas; /* JSON for each layer: layer.json, with its "name" and "key" */

	char *draft; /* in a session that builds its one layer: the real path of the volume-to-be */
};
