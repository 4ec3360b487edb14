/* plan.h - a sandbox as a list of steps, which can be printed and tested without applying it. */
#pragma once

#include <sys/types.h>

#include "core/base/buffer.h"

/* The guest directory for the files that agenttop generates. Read-only inside. */
#define PLAN_OWN_DIR "/.agenttop"
/* The session's private copies. Writable inside. */
#define PLAN_COPIES_DIR PLAN_OWN_DIR "/private"
/* The session's xdg-open, and the FIFO through which it hands an address to the keeper. */
#define PLAN_BIN_DIR PLAN_OWN_DIR "/bin"
#define PLAN_URL_OPENER PLAN_BIN_DIR "/xdg-open"
#define PLAN_URL_FIFO PLAN_BIN_DIR "/.addresses"

enum step_kind {
	STEP_BIND,   /* bind-mounts the host path `source` at `guest` */
	STEP_DEVICE, /* the same, without nodev */
	STEP_TMPFS,
	STEP_PROC,
	STEP_DEVPTS,
	STEP_DIR,
	STEP_FILE, /* with `source` as its content */
	STEP_LINK, /* a symlink to `source` */
	STEP_FIFO,
	/* These use only guest paths, so they can be applied again while the sandbox runs. */
	STEP_COVER,   /* mounts guest file `source` (`source`.d for a directory) on `guest` */
	STEP_REPLACE, /* mounts guest folder or link `source` on `guest`; failing that, protects it
		       */
	STEP_PIN,     /* bind-mounts `guest` on itself, so it cannot be renamed or removed */
	STEP_BIND_READ_ONLY,    /* the same, and read-only */
	STEP_REMOUNT_READ_ONLY, /* makes the mount at `guest` read-only, but not its submounts */
	STEP_KINDS,
};

struct step {
	enum step_kind kind;
	char *source;
	char *guest;
	mode_t mode;
	bool writable;
	bool optional; /* skipped if its path does not exist */
	bool creates;  /* agenttop owns the parent of `guest`, and may create the mount point */
	bool kept;     /* applied again when the host replaces `guest` */
};

/*
 * The outline is the subset that init gets first: the ids, `host_network`, `gateway`, `by_root` and
 * the opening steps. A preview may follow it, and then a plan with more opening steps.
 */
struct plan {
	struct step *steps;
	size_t step_count;
	size_t opening;  /* the number of leading steps that init applies before it has the rest */
	size_t mounts;   /* how many of the policy's mounts have their steps */
	size_t files;    /* the same for its generated files */
	bool is_preview; /* its steps are likely to be among the opening steps of the next plan */
	char *hostname;
	char *image;   /* host path of the image; NULL for an empty root */
	char *changes; /* host directory for the overlay's writes; NULL for read-only */
	uid_t uid;     /* inside */
	gid_t gid;
	bool host_network;
	bool gateway;           /* init opens the gateway's sockets */
	bool redirect_at_start; /* do not wait for the first DNS query */
	int64_t pids, cpus;     /* 0 is no limit */
	bool allow_userns;
	bool as_root; /* the user inside is uid 0, without capabilities */
	bool by_root; /* the host user is root, so the session owns root's files */
};

#define auto_plan __attribute__((cleanup(plan_done)))

/* Copies the step's strings. */
void plan_add(struct plan *plan, struct step step);
void plan_done(struct plan *plan);
char *plan_describe(const struct step *step);
/* Whether `guest` is under /proc, /dev or PLAN_OWN_DIR, which every sandbox mounts itself. */
bool plan_reserves(const char *guest);

/* Serialise a plan for the same build. The unpacked plan points into `bytes`; do not free it. */
void plan_pack(const struct plan *plan, struct buffer *bytes);
const struct plan *plan_unpack(char *bytes);
