/*
 * policy.h - everything that a session may see and do.
 *
 * Building one only reads the file system. launch/policy_build.c lists the parts that do so.
 */
#pragma once

#include <sys/types.h>

#include "core/storage/storage.h"
#include "sessions/network/net_policy.h"
#include "sessions/policy/mount_list.h"
#include "sessions/policy/request.h"
#include "sessions/policy/sensitive_paths.h"
#include "sessions/sandbox/cgroup.h"
#include "sessions/sandbox/plan.h"

/* The prefix, beneath the home, of `pip install --user` and `npm install -g`. */
#define HOME_PREFIX ".prefix"

enum guard_kind {
	GUARD_PIN,     /* a symlink on the way to a guarded path */
	GUARD_COPY,    /* replaced by the session's private copy; without one, read-only */
	GUARD_PROTECT, /* read-only */
	GUARD_HIDE,    /* empty */
	GUARD_DENY,    /* empty and unreadable */
};

/* Applies in every mount that contains `host`, even if that is created later. */
struct guard {
	enum guard_kind kind;
	char *host;   /* a real path, except that its last component may be a symlink */
	char *copy;   /* the guest path of its private copy, once it has one */
	bool by_link; /* a symlink to the copy is mounted, so that git can rename a file over that
		       */
};

/* A file or symlink that agenttop generates. It may cover one of the host's. */
struct generated {
	char *guest;
	char *text; /* the content, or the target of a link */
	bool is_link;
	bool is_program;
	bool is_secret; /* mode 0600 */
	bool is_copy;   /* see `policy_copy` */
};

/* A volume that is created if needed, and locked while the session runs. */
struct policy_volume {
	enum storage_area area;
	char *sub;
	cJSON *about;
	int (*fill)(int files, void *policy, struct error *err);
	int fd;
	bool is_home;
};

struct policy {
	const struct request *request;
	char *name; /* of the session, once it has one */
	uid_t uid;  /* in the sandbox */
	gid_t gid;
	char *user_name;
	bool by_root;
	int64_t pids;                 /* the limit in force, or 0... */
	const char *pids_unavailable; /* ...for this reason */
	/* The limits that a cgroup enforces; 0 for the others. */
	int64_t cgroup_limits[CONTROLLERS];

	char *real_home;                              /* the user's home on the host */
	char *home, *project_guest, *workdir, *shell; /* guest paths; project_guest may be NULL */
	struct strlist command;
	struct strlist command_prefix; /* runs the setup of a new clone, and then the command */
	struct strlist sensitive;      /* see sensitive_paths.h */

	char *image; /* the real path of the image's files; NULL for the host's root */
	struct mount_list mounts;
	struct strlist devices; /* the real paths of the nodes of --device */
	struct guard *guards;
	size_t guard_count;
	struct generated *generated;
	size_t generated_count;
	struct policy_volume *volumes;
	size_t volume_count;

	char *repository;             /* the real path of the project's work tree, if git has one */
	char *copies_dir;             /* the host's folder of the private copies, or NULL */
	struct strlist autorun_paths; /* those that exist at the start */

	char *git_global, *git_home;       /* git's global text, and the home volume that gets it */
	char *git_ignore, *git_attributes; /* the guest paths of the user's files, or NULL */
	char *git_local;                   /* the repository's config file, if it is mounted */
	struct strlist git_withheld,
		git_exposed;      /* its keys with credentials; see local_config.h */
	bool git_has_authorities; /* a setting names those of one server */

	struct strlist tools;     /* the names of those in the table whose folder the host has */
	struct strlist lockfiles; /* the project's, relative to it */

	struct strlist path; /* the guest paths for PATH */
	struct strlist env;  /* NAME=VALUE; the request's `env` overrides it */
	bool host_network;
	struct net_policy net;
	struct credentials credentials;
	cJSON *left_out; /* an array, or NULL; see left_out.h */

	cJSON *profile;            /* of the agent, or NULL */
	struct strlist agent_dirs; /* real paths within volumes, made before the start */
	struct strlist key_urls;   /* PROVIDER=URLS and $KEY=URLS, for keys in settings files */
	cJSON *agent_files;        /* what agent_files.c has read, or NULL */
	cJSON *agent_settings;     /* what settings_merge.c is to write, or NULL */
	const char *login_key;     /* the variable that its login file is made from, or NULL */
};

/* One step of building a policy. */
typedef int policy_part(struct policy *policy, struct error *err);

void policy_done(struct policy *policy);

/* The policy as --dry-run and `inspect` print it. */
cJSON *policy_json(const struct policy *policy);
/* Writes that to the file of --policy-out. */
int policy_write(const struct policy *policy, const char *typed, struct error *err);
/* The whole environment of a job. */
void policy_environment(const struct policy *policy, struct strlist *env);
/* {command, env, workdir} for a job's request, or for the session's command if that is NULL. */
cJSON *policy_job(const struct policy *policy, const cJSON *job_request);

/* The session's name, unless its agent needs the same host name in every session. */
const char *policy_hostname(const struct policy *policy);

bool policy_needs_cgroup(const struct policy *policy);

/* For the parts. Each copies its strings. */
void policy_mount(struct policy *policy, enum mount_origin origin, const char *host,
		  const char *guest, bool writable);
/* Takes ownership of `about`. `fill` (optional) initialises a new volume. */
void policy_mount_volume(struct policy *policy, enum storage_area area, const char *sub,
			 const char *guest, cJSON *about,
			 int (*fill)(int files, void *policy, struct error *err));
/* Puts `text` in place of a host's file, wherever a system's or a tool's mount shows it so far. */
void policy_cover(struct policy *policy, const char *real, const char *text, bool is_program);
/* Guards the real path of `path`, and pins each symlink on the way. */
void policy_guard(struct policy *policy, enum guard_kind kind, const char *path);
/* Guards a path as `struct guard` has it. */
void policy_guard_real(struct policy *policy, enum guard_kind kind, const char *host);
struct generated *policy_generate(struct policy *policy, const char *guest, const char *text);
/*
 * The same, but in the home volume it is a writable file, which costs no mount and is rewritten
 * only when `text` changes. Returns NULL, and adds nothing, if the session already has something
 * there.
 */
struct generated *policy_copy(struct policy *policy, const char *guest, const char *text);
/* The generated file or symlink at `guest`, or NULL. */
struct generated *policy_generated_at(const struct policy *policy, const char *guest);
/* The copy that is at `guest` or, as a symlink, on the way to it; or NULL. */
const struct generated *policy_copy_at(const struct policy *policy, const char *guest);

/*
 * Whether this start brings `guest` into the sandbox. What a volume such as the home holds does not
 * count: that may be a mount point or a copy that an earlier start left.
 */
bool policy_has(const struct policy *policy, const char *guest);
/* Whether something will be there, such as a program that a session installed in the home. */
bool policy_finds(const struct policy *policy, const char *guest);
/* The same within the image, whose symlinks resolve against its own root. */
bool policy_image_has(const struct policy *policy, const char *guest);
