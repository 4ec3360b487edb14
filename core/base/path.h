/* path.h - paths as text. Nothing here touches the file system. */
#pragma once

#include "core/base/memory.h"

/* `path` itself if it is absolute, else beneath `dir`; without "//", "/./", "/../" or a final "/".
 */
char *path_resolve(const char *dir, const char *path);
/* `dir`, one slash and `rest`; just `dir` when `rest` is empty. */
char *path_join(const char *dir, const char *rest);
char *path_parent(const char *path);
const char *path_base(const char *path);

/* For clean absolute paths: what follows `dir` in `path` ("" if equal), or NULL if outside it. */
const char *path_within(const char *path, const char *dir);
/* If the allocated `*path` is within `from`, replaces it with the same place within `to`. */
void path_rebase(char **path, const char *from, const char *to);
/* The same `path` with "~" for the directory `home`, unless that is the root. */
char *path_shorten(const char *path, const char *home);
