/* caches.h - a dependency cache for each project and each kind of lockfile in it. */
#pragma once

#include "core/base/digest.h"
#include "core/base/json.h"

struct ecosystem {
	const char *name;
	const char *lockfiles; /* separated by spaces */
	const char *variables; /* NAME=PATH, separated by spaces, with PATH beneath the cache */
};

/* Adds the names of the ecosystems that have a lockfile at the top of `project`. */
void caches_detect(const char *project, struct strlist *names);
const struct ecosystem *caches_ecosystem(const char *name);

/* These three create nothing. */
char *caches_host_path(const char *project, const struct ecosystem *ecosystem);
char *caches_guest_path(const struct ecosystem *ecosystem);
void caches_environment(const struct ecosystem *ecosystem, struct strlist *env);

/* What the cache would record if a session started now; its "state" is "missing" if there is none.
 */
cJSON *caches_foresee(const char *project, const struct ecosystem *ecosystem);

/* A session's hold on one cache. */
struct cache {
	int volume;
	char hash[DIGEST_HEX_SIZE]; /* of the lockfile when the session started */
};

/* All zeroes holds nothing. */
struct caches {
	struct cache *items;
	size_t count;
};

/* Creates and holds the caches `names`. With `fresh`, an empty one takes the place of each. */
int caches_open(struct caches *caches, const char *project, const struct strlist *names, bool fresh,
		struct error *err);
/* When the session has ended: notes the use, and whether its command exited with 0. */
void caches_settle(const struct caches *caches, bool succeeded);
void caches_done(struct caches *caches);
