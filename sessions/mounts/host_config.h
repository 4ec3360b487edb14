/* host_config.h - find the parts of the user's own configuration that lie in a project. */
#pragma once

#include "sessions/policy/policy.h"

/* Real paths, which need not exist. */
struct host_config {
	struct strlist paths;
	struct strlist folders; /* their programs also keep data there */
};

/* The settings of git whose value is a command, for `gitconfig_key_matches`. */
extern const char host_config_command_keys[];

#define auto_host_config __attribute__((cleanup(host_config_done)))

/*
 * Lists what the user's git, ssh, shell, agents and other programs load from beneath one of `tops`.
 * `tree` is the work tree whose git configuration counts.
 */
void host_config_list(struct host_config *found, const struct request *request, const char *tree,
		      const struct strlist *tops);
void host_config_done(struct host_config *found);
/* Whether an entry of one of the `folders` is its program's own state. */
bool host_config_is_data(const char *name);
