/*
 * tool_cache.h - keep what a scan of the toolchains adds to a policy, until anything it saw
 * changes.
 *
 * A scan may look at the file system only through these functions and core/base/symlinks.h, or at
 * a path that one of those has just resolved. It gets a policy with only what `describe_inputs`
 * lists, and only the changes that `describe_result` lists are kept.
 */
#pragma once

#include <dirent.h>

#include "sessions/policy/policy.h"

/* Has the same effect on `policy` as `scan`, which it calls unless a stored result is current. */
void tool_cache_apply(struct policy *policy, void (*scan)(struct policy *policy));

/* These are like the calls that they are named after, for absolute paths. */
bool tool_access(const char *path, int mode);
/* For reading, and without blocking. */
int tool_open(const char *path);
DIR *tool_opendir(const char *path);
/* Returns false if `path` is no symlink. */
bool tool_readlink(const char *path, char target[PATH_MAX]);
/* As `policy_has`. */
bool tool_is_visible(const struct policy *policy, const char *guest);
/* Adds the paths that match `pattern` beneath `top`. */
void tool_match(const char *top, const char *pattern, struct strlist *paths);
