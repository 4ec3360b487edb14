/* clone_config.h - give a clone the git configuration of its project's repository. */
#pragma once

#include "sessions/policy/policy.h"

/* Reports what a clone of the project lacks. Call it once the mounts and credentials are known. */
void clone_config_report(struct policy *policy);
/* Replaces .git/config in the new clone whose work tree is `tree`. */
int clone_config_write(struct policy *policy, int tree, struct error *err);
/* Reports the filters' programs that are in the project, and not in the clone at `tree`. */
void clone_config_report_programs(struct policy *policy, const char *tree);

/* Whether a filter's command has the path of the work tree `top`. */
bool clone_config_filters_name(const struct request *request, const char *top);
/* Adds the absolute path of each file in `top` that a filter's command names. */
void clone_config_list_programs(const struct request *request, const char *top,
				struct strlist *paths);
/* The same for the commands of the settings `keys`. */
void clone_config_list_named(const struct request *request, const char *top, const char *keys,
			     struct strlist *paths);
