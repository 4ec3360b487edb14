/* pathname.h - paths as a person types them. */
#pragma once

#include "core/base/strlist.h"

/* With a leading "~" as the user's home. */
char *pathname_expand(const char *typed);
/* With the user's home as "~". */
char *pathname_shorten(const char *path);
/* Adds the directories that `typed` could go on to, by their last names, sorted. */
void pathname_candidates(const char *typed, struct strlist *names);
/* `typed`, and as much more as all candidates agree on. */
char *pathname_complete(const char *typed);
