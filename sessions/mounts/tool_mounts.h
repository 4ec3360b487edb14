/* tool_mounts.h - mount one of the host's programs, or a part of its installation, read-only. */
#pragma once

#include "sessions/mounts/tool_cache.h"

/* Whether the real path `host` is neither sensitive nor anything that a session can write. */
bool tool_may_mount(const struct policy *policy, const char *host);
/* Mounts a file or folder at the path given. Returns whether the session has it there. */
bool tool_mount(struct policy *policy, const char *path);
/* Mounts the installation that has the folder `bin`. Returns false if it is not part of one. */
bool tool_mount_prefix(struct policy *policy, const char *bin);
/* Mounts what the program or symlink `path` needs: its installation, node_modules, or itself. */
void tool_mount_program(struct policy *policy, const char *path);

/* Reads a regular file that no session can write, of at most `limit` bytes. Sets errno. */
bool tool_read(const struct policy *policy, const char *path, size_t limit, struct buffer *text);
/* Whether a file in a folder of programs has a name that secrets have. */
bool tool_is_secret_name(const char *name);
