/* parts.h - the policy parts that decide what a session sees. Each is in the file of its prefix. */
#pragma once

#include "sessions/policy/policy.h"

policy_part etc_files_choose_user;
policy_part system_dirs_mount;
policy_part devices_mount;
policy_part project_mount;          /* also each --volume */
policy_part project_choose_command; /* also the working directory and the shell */
policy_part home_mount;
policy_part toolchains_mount; /* also fills `policy->path` */

policy_part toolchains_adapt_nvm;
policy_part project_tools_add; /* also fills `policy->lockfiles` */
policy_part guards_add;
/* The paths of a clone that the host executes, once it exists. */
policy_part guards_add_clone;

/* passwd, group, resolv.conf, nsswitch.conf and ssh_config. */
void etc_files_generate(struct policy *policy);
/* hosts and hostname, which need the session's name. */
void etc_files_generate_hosts(struct policy *policy);
/* Refuses a `home.seed` name that is not beneath the user's home. */
int home_check_seed(const char *name, struct error *err);
/* Adds the paths beneath `dir` that are not world-readable. `skip` (optional) prunes the walk. */
void system_dirs_find_private(const char *dir, bool (*skip)(const char *path),
			      struct strlist *found);
