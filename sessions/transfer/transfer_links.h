/* transfer_links.h - keep the links of a copy on the host from leading out of it. */
#pragma once

#include "core/base/strlist.h"

/* Whether a link to `text` at `path` stays in `root`, also through the links that are there now. */
bool transfer_link_stays_inside(const char *root, const char *path, const char *text);
/* Removes one that has come to lead out through a later link, and returns true if it did. */
bool transfer_link_remove_if_outside(const char *root, const char *path);
