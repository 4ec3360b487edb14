/* symlinks.h - a realpath that also lists the symlinks that it followed. */
#pragma once

#include "core/base/strlist.h"

/*
 * realpath for an absolute path. Adds the real path of each symlink followed to `links`: whoever
 * can write there controls the result. Returns NULL with errno set.
 */
char *symlinks_resolve(const char *path, struct strlist *links);

/* The real path that an absolute `path` has, or will have once it has been created. */
char *symlinks_resolve_new(const char *path);

/*
 * While this is on, each folder, file or symlink that these functions find is read only once. It is
 * for a short task that resolves many paths, and changes none of them.
 */
void symlinks_remember(bool on);
/*
 * Until it is called with NULL, adds to `names` each path that these functions look up on their
 * way, even a missing one. Its folder is a real path.
 */
void symlinks_trace(struct strlist *names);
