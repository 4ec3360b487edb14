/* path_patterns.h - find the paths that .gitignore-style patterns of --hide and --protect match. */
#pragma once

#include "sessions/policy/request.h"

/* Whether `pattern` has a wildcard or an escape, and so is more than a path. */
bool path_patterns_has_wildcard(const char *pattern);

/* Appends a JSON array of `dir` and `patterns`, which apply like a .gitignore in `dir`. */
void path_patterns_add_list(struct strlist *lists, const char *dir, const struct strlist *patterns);

/* Whether anything that `request` mounts matches `pattern` in `dir`; true if that is unknown. */
bool path_patterns_match_any(const struct request *request, const char *dir, const char *pattern);

/*
 * Adds the current matches to the request's `hide` and `protect`. A `restarted` clone keeps its
 * first matches: `apply` would treat a newly hidden file as deleted.
 */
int path_patterns_expand(struct request *request, bool restarted, struct error *err);
/* Adds the paths that its --hide patterns match now. */
int path_patterns_list_hidden(const struct request *request, struct strlist *paths,
			      struct error *err);
