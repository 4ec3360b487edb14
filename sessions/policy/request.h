/*
 * request.h - a session's options, from the settings and then the flags.
 *
 * A session stores its request, and `start` derives the policy from it again. To add an option, add
 * a member here and a row to the table in request.c.
 */
#pragma once

#include "core/settings/settings.h"
#include "sessions/policy/credential_set.h"

/* The home volume of a clone, beneath `clone_dir`. */
#define CLONE_HOME "home"
/* The layer NAME is at LAYER_PREFIXES/NAME, both in its build and in sessions. */
#define LAYER_PREFIXES "/opt/agenttop"
/* The guest path of a layer build's read-only inputs. */
#define LAYER_BUILD_DIR "/.agenttop/layer"

#define CONVERSATION_ID_MAX 64

struct image_options {
	char *image;           /* a reference, absolute once validated; NULL for the host's root */
	struct strlist layers; /* names */
	bool read_only, as_root;
	bool pull;    /* for the first start only */
	bool rebuild; /* rebuild layers that are already stored; not saved */
	int64_t image_limit;

	/* Resolved from the options above, and saved so that `start` gets the same root. */
	char *digest; /* hex */
	struct strlist image_env;
	struct strlist layer_specs; /* each layer.json, with its "name" and "key" */

	char *staging_dir; /* a real path; set only in a session that builds a layer */
};

/* Strings may be NULL. */
struct agent_options {
	char *profile; /* NULL: the session runs no agent */
	bool composed; /* set by `agent`: the request's command is only what followed "--" */
	char *prompt;
	bool headless, yolo;
	char *provider, *model, *thinking;
	struct strlist extensions;
	char *auth_source;
	char *login_scope; /* "project" keeps the login to the project */
	/* Only for the first start; the record has it afterwards. See `budget_of`. */
	char *budget;          /* the option, as typed */
	double default_budget; /* the setting; not stored */

	/* Set by `agent_options_resolve`. */
	char *conversation;       /* a UUID; NULL if the user's own arguments choose one */
	struct strlist host_dirs; /* NAME=PATH for those of the profile; an unset one is empty */
	struct strlist hosts, quiet_hosts;
	struct strlist servers; /* of every base URL, used or not; a host port is localhost:PORT */
	struct strlist base_urls; /* PROVIDER=URL, and $NAME=VALUE for each variable to set */
	struct strlist cloud_env; /* NAME=VALUE, or NAME=$OTHER for a cloud token's variable */
	struct strlist left_out;  /* three strings for each item: see left_out.h */
	char *unseen_provider;    /* why `hosts` may lack the model's server */
	bool subscription;        /* it has no API key, so it uses a login */

	/* Set by `start`, and not stored. */
	bool resumed, forked; /* the second: this is the first start of a fork */
	char resumed_id[CONVERSATION_ID_MAX + 1]; /* the latest conversation, or empty */
};

/* Strings may be NULL. */
struct request {
	char *name; /* NULL: derived from the project's */
	struct strlist command;
	bool tty;
	bool remove; /* remove the session when it ends */

	char *project;       /* a real path once resolved; NULL for none */
	char *first_project; /* if it has moved: its first path, which names its home and login */
	bool no_project;
	bool project_ro;
	char *project_at;
	char *workdir;
	struct strlist volumes;                         /* HOST:GUEST[:ro|rw] */
	struct strlist protect, hide;                   /* literal paths */
	struct strlist protect_patterns, hide_patterns; /* see path_patterns.h */
	struct strlist devices;
	bool allow_sensitive;

	bool clone, no_clone, no_warm;
	bool clone_for_agent; /* the setting, until `clone_resolve` has applied it */
	struct strlist clone_include, settings_clone_include;
	char *setup, *check;
	int64_t check_timeout_ms; /* 0 is none */
	char *copies_of;          /* the ended session whose private copies it uses */
	char *clone_dir;          /* beneath the state area; see `clone_locate` */

	bool checkpoints, no_checkpoints; /* see `request_has_checkpoints` */

	bool no_home;
	char *user;
	struct strlist seed; /* the user's files to copy into a new home */
	bool no_cache;
	bool cache_fresh; /* for the first start only */

	char *user_home;             /* the caller's $HOME, which is also the session's */
	struct strlist caller_env;   /* the caller's allowlisted variables, as NAME=VALUE */
	struct strlist env;          /* NAME=VALUE; the last of a name wins */
	struct strlist pass_env;     /* names; validation moves them into `env` */
	struct strlist settings_env; /* NAME=VALUE; overrides only the defaults */
	char *shell;

	char *network; /* the mode */
	char *network_preset;
	struct strlist network_allow, network_deny, allow_internal, tcp_maps, publish;
	struct strlist host_ports; /* [GUESTPORT:]PORT */
	char *dns_range;
	bool ask;
	char *push; /* "allow", "ask" or "deny" */
	struct strlist push_branches, http_rules;
	int64_t hold_timeout_ms;
	bool own_keys_only;

	struct image_options root;
	struct credential_options credentials;
	struct agent_options agent;

	int64_t timeout_ms;   /* 0 is none */
	int64_t memory, cpus; /* 0 is no limit */
	int64_t pids;         /* 0 is the default, where it can be enforced */
	int64_t grace_ms;
	int64_t log_size;
	char *notify_command;
	bool allow_userns;
	bool no_cgroup;
	bool no_audit;
};

#define auto_request __attribute__((cleanup(request_done)))

void request_init(struct request *request);
void request_done(struct request *request);
/* `copy` must be uninitialised. */
void request_copy(struct request *copy, const struct request *request);

/* `checkpoints` is only ever the flag, and so overrides the setting behind `no_checkpoints`. */
bool request_has_checkpoints(const struct request *request);

/* Sets the field called `name`, or appends to it if it is a list. False if there is none. */
bool request_set(struct request *request, const char *name, const char *text, int64_t number);

/* Sets each field that has a setting, except the lists that `flagged` names. */
void request_take_settings(struct request *request, const struct settings *settings,
			   const struct strlist *flagged);

/* Omits the values of variables that are named like secrets. */
cJSON *request_to_json(const struct request *request);
/* Fills an initialised request, and reads those values from the environment. */
int request_from_json(struct request *request, const cJSON *json, struct error *err);
