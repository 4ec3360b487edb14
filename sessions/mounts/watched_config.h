/* watched_config.h - the settings in a git configuration file that may make the host run something.
 */
#pragma once

#include "core/base/strlist.h"

/* Starts the stamp of such a setting. */
#define WATCHED_CONFIG_MARK '='

/* Whether a setting, as `gitconfig_parse` gives it, is known to run nothing. */
bool watched_config_is_inert(const char *setting);
/* Adds "STAMP NAME" for each other one in the file at the real path `path`, as watched_files.h
 * does. */
void watched_config_list(const char *path, const char *name, struct strlist *stamps);

/* Tells every keeper that the user has just accepted these settings. */
void watched_config_expect(const struct strlist *settings);
bool watched_config_is_expected(const char *entry);
