/* watched_files.h - the project files that the host runs, which a session may write. */
#pragma once

#include "sessions/mounts/host_config.h"

/* A member of a record's `extra`: the watched files that changed while the session ran. */
#define WATCHED_FILES_KEY "watched_changed"

/* What is fixed when a session starts. */
struct watched_files {
	struct host_config config;
	int64_t began; /* in nanoseconds */
};

/*
 * Does the slow part of `watched_files_begin` without a policy, so that another process can do it
 * meanwhile. It assumes that only the project is writable, and is NULL if that is unlikely.
 */
cJSON *watched_files_search_ahead(const struct request *request);
/* `ahead` (optional) is used only if the policy is as it assumed. */
void watched_files_begin(struct watched_files *watched, const struct policy *policy,
			 const cJSON *ahead);
/*
 * Adds "STAMP PATH" for each that exists, where the stamp changes with the file. `dirs`, which
 * is NULL at the start, gets the folders in which such a change happens.
 * Returns false at a limit, with partial lists.
 */
bool watched_files_list(const struct watched_files *watched, const struct policy *policy,
			struct strlist *stamps, struct strlist *dirs);
/* Whether that list has the settings of the git configuration at this real path. */
bool watched_files_has_config(const struct policy *policy, const char *path);
/* The PATH of such an entry, which is relative to the project if it lies there. */
const char *watched_files_path(const char *entry);
/* Whether `path`, which is relative, is or lies in one, in any folder. */
bool watched_files_match(const char *path);
