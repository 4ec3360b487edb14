/* plan.h - a sandbox as a list of steps, which can be printed and tested before any system call. */
#pragma once

#include <sys/types.h>

#include "core/base/buffer.h"
#include "core/base/memory.h"

/* Where a sandbox keeps the files that agenttop made for it. Read-only inside. */
#define PLAN_OWN_DIR "/.agenttop"

enum step_kind {
	STEP_BIND,   /* the host's `source` at `guest` */
	STEP_DEVICE, /* the same for a device, which stays usable */
	STEP_TMPFS,
	STEP_PROC,
	STEP_DEVPTS,
	STEP_DIR,
	STEP_FILE, /* with `source` as its content */
	STEP_LINK, /* to `source` */
	/* These work on what is already in the sandbox, so they can be repeated while it runs. */
	STEP_COVER,  /* the sandbox's file `source` over `guest`, or `source`.d over a directory */
	STEP_PIN,    /* `guest` can no longer be renamed or removed */
	STEP_FREEZE, /* nor changed */
	STEP_SEAL,   /* the mount at `guest` becomes read-only, but not those within it */
	STEP_KINDS,
};

struct step {
	enum step_kind kind;
	char *source;
	char *guest;
	mode_t mode;
	bool writable;
	bool optional; /* skipped when what it needs does not exist */
	bool creates;  /* `guest` lies in something of ours, where a mount point may be made */
	bool kept;     /* applied again when the host replaces `guest` */
};

/* Its outline is the ids, `host_network`, `gateway`, `by_root` and the opening steps. */
struct plan {
	struct step *steps;
	size_t step_count;
	size_t opening; /* how many of the steps are the same in every sandbox */
	char *hostname;
	char *image;   /* the root's files; NULL for an empty root */
	char *changes; /* the directory that keeps what is written over them; NULL for read-only */
	uid_t uid;     /* inside */
	gid_t gid;
	bool host_network;
	bool gateway;       /* init opens its sockets... */
	bool trap_at_once;  /* ...and redirects connections before the first DNS question */
	int64_t pids, cpus; /* 0 is no limit */
	bool allow_userns;
	bool as_root; /* the user inside is uid 0, without capabilities */
	bool by_root; /* the user outside is root, and owns what root owns */
};

#define auto_plan __attribute__((cleanup(plan_done)))

/* Copies the step's strings. */
void plan_add(struct plan *plan, struct step step);
void plan_done(struct plan *plan);
char *plan_describe(const struct step *step);
/* Whether `guest` lies in a place that every sandbox makes for itself. */
bool plan_reserves(const char *guest);

/* For a process of the same build. The unpacked plan points into the bytes, and is never freed. */
void plan_pack(const struct plan *plan, struct buffer *bytes);
const struct plan *plan_unpack(char *bytes);
