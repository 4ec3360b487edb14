/*
 * agent_config.h - read the settings that an agent would use on the host.
 *
 * A source is $VARIABLE, an -option among the agent's arguments, or FILE#DOTTED.KEY. FILE is
 * relative to the home, and stands for all of its `layers` if the profile lists some. A session can
 * write the project's layers, so only `agent_config_find_project` looks at their values.
 */
#pragma once

#include "sessions/policy/request.h"

/* Set `request` and `profile`, and zero the rest. */
struct agent_config {
	const struct request *request;
	const cJSON *profile;
	struct strlist files; /* those that have been read */
	struct config_layer *layers;
	size_t layer_count;
	struct error error; /* has a text once a file was unreadable */
};

#define auto_agent_config __attribute__((cleanup(agent_config_done)))

/* The host path of `name`, which is relative to the home unless one of `host_dirs` moves it. */
char *agent_config_path(const struct request *request, const cJSON *profile, const char *name);
/* The user's file with a layer that matches the absolute `path`, or is beneath it; or NULL. */
const char *agent_config_layered(const cJSON *profile, const char *path);
/* The value of a variable that the request itself sets, or NULL. */
const char *agent_config_given(const struct request *request, const char *name);
/* The host's directory that the agent starts in, or NULL if that is not in the project. */
char *agent_config_workdir(const struct request *request);

/* `text` with `value` in place of the first `token`. */
char *agent_config_fill(const char *text, const char *token, const char *value);
/* Adds `source`; for a variable, each source that the agent takes its variables from. */
void agent_config_expand(const struct agent_config *config, const char *source,
			 struct strlist *sources);

/* NULL if the source is unset or empty. A list has a key for each string in it. */
const char *agent_config_get(struct agent_config *config, const char *source);
/* The first of `sources` that has a value, or NULL. */
const char *agent_config_first(struct agent_config *config, const struct strlist *sources);
/* Whether the agent's settings set the variable. */
bool agent_config_stores(struct agent_config *config, const char *name);
/* False for NULL, "", "0" and "false". */
bool agent_config_is_on(const char *value);
/* Adds what stands for the '*' of `source` in each key that matches, the project's included. */
void agent_config_match(struct agent_config *config, const char *source, struct strlist *names);
/* Adds the value of every key that matches, in every layer. Its `*` also match an array's objects.
 */
void agent_config_collect(struct agent_config *config, const char *source, struct strlist *values);
/*
 * If a file of the project changes the value of the first of `sources`, returns the setting as an
 * error names it, and sets `visible` to whether the session has that file. Otherwise NULL.
 */
char *agent_config_find_project(struct agent_config *config, const struct strlist *sources,
				bool *visible);

/* The path of the file that gives the source its value, or NULL. */
const char *agent_config_origin(struct agent_config *config, const char *source);
/* Whether the agent in the session reads the same value. */
bool agent_config_is_visible(struct agent_config *config, const char *source);
/* The source, as an error names it. */
char *agent_config_describe(struct agent_config *config, const char *source);
void agent_config_done(struct agent_config *config);
