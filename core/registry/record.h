/* record.h - a session's record: its status, state and attention items, as in record.json. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

#include "core/registry/usage.h"

#define RECORD_FILE "record.json"
/* Beside it: {"request": what `start` runs again, "policy": what `inspect` shows}. */
#define LAUNCH_FILE "launch.json"
#define LAUNCH_VERSION 1

/* A member of a record's `extra`: true if the session has a clone of its own. */
#define CLONE_MARK "clone"

/* Another: if its project has moved, the first path, to which its home belongs. */
#define RECORD_FIRST_PROJECT "first_project"

/* Another: its place in the queue, lowest first. It has that until its command has run. */
#define RECORD_TICKET "ticket"

/* Another: the ports that were published while it ran, as HOSTPORT:PORT. */
#define RECORD_PUBLISHED "published"

/* Another: the host ports that it has now, as GUESTPORT:PORT. */
#define RECORD_HOST_PORTS "host_ports"

#define SESSION_NAME_MAX 63
#define SESSION_ID_LEN 12
/* For each kind; further items are dropped. */
#define ATTENTION_MAX 32

/*
 * Background jobs: this member of `extra` is an array of {id, command, started_ms}, plus ended_ms
 * and status once a job exits. Each job's log is in JOBS_DIR/ID.
 */
#define JOBS_KEY "jobs"
#define JOBS_DIR "jobs"
#define JOBS_ID_LEN 12
/* Above this, the oldest ended job is removed. */
#define JOBS_KEPT_MAX 256

/* How much of a command the array holds, since each change rewrites the whole record. */
size_t jobs_shown_len(const char *command);

enum status {
	STATUS_STARTING,
	STATUS_QUEUED,
	STATUS_RUNNING,
	STATUS_EXITED,
	STATUS_KILLED,
	STATUS_FAILED,
	STATUS_LOST,
	STATUSES,
};

enum state {
	STATE_NONE,
	STATE_WORKING,
	STATE_BLOCKED,
	STATE_IDLE,
	STATE_DONE,
	STATE_ERROR,
	STATES,
};

enum attention_kind {
	ATTENTION_AGENT,
	ATTENTION_NETWORK,
	ATTENTION_FILES,
	ATTENTION_EXIT,
	ATTENTION_BUDGET,
	ATTENTION_NOTICE,
	ATTENTION_URL,
	ATTENTION_REQUEST,
	ATTENTION_KINDS,
};

/* The JSON spellings. STATE_NONE is NULL. */
extern const char *const status_names[STATUSES];
extern const char *const state_names[STATES];
extern const char *const attention_names[ATTENTION_KINDS];

/* STATE_NONE for NULL or an unknown name. */
enum state state_named(const char *name);

struct attention {
	enum attention_kind kind;
	char *text; /* may come from the session */
};

/* What a session has changed, by its checkpoints. `added` and `removed` are lines. */
struct change_counts {
	bool known;
	int64_t files, added, removed;
};

/* How a clone stands against its project, as of the last forecast. */
struct clone_forecast {
	bool known, unapplied;
	int64_t behind; /* commits */
	struct strlist conflicts;
	int64_t bytes; /* on disk; 0 if it is unknown */
};

enum check_status {
	CHECK_NONE,
	CHECK_RUNNING,
	CHECK_PASSED,
	CHECK_FAILED,
	CHECK_STATUSES,
};

/* CHECK_NONE is NULL. */
extern const char *const check_names[CHECK_STATUSES];

/* Strings may be NULL. */
struct record {
	char name[SESSION_NAME_MAX + 1];
	char id[SESSION_ID_LEN + 1];
	char *project;
	struct strlist command;
	enum status status;
	enum state state;
	char *state_source;
	int64_t state_since_ms; /* 0 without a state */
	char *agent;            /* the name of its profile */
	char *task, *last;      /* from its conversation: its first prompt, and the latest line */
	char *asking;           /* while it is blocked: what it asks */
	int64_t question;       /* 0 unless it is blocked; differs for each question */
	struct strlist answers; /* which of approve, always, deny and interrupt apply now */
	struct usage usage;
	int exit_code; /* -1 unless it exited or failed */
	int signal;    /* 0 unless it was killed */
	char *reason;  /* "stopped", "timeout", "memory", "pids", or the error that failed it */
	bool tty;
	pid_t keeper_pid, init_pid; /* 0 once it has ended */
	int64_t created_ms, started_ms, ended_ms;
	int64_t grace_ms; /* the default grace of `stop` */
	char *network;    /* a one-word summary, for lists */
	struct attention *attention;
	size_t attention_count;
	struct change_counts changes;
	struct clone_forecast forecast;
	enum check_status check; /* of its last `sandbox.check`, and since when */
	int64_t check_ms;
	cJSON *extra; /* members owned by other modules, or NULL; see `record_extra` */
};

void record_done(struct record *record);
cJSON *record_extra(struct record *record);

/* From {files, added, removed}. Anything but an object makes them unknown. */
void record_set_changes(struct record *record, const cJSON *counts);

/* What it asks, or else the latest line of its conversation, or else NULL. */
const char *record_last(const struct record *record);

bool record_name_is_valid(const char *name);
bool record_has_ended(const struct record *record);
/* 0 unless it was queued, and its command has never run. */
int64_t record_ticket(const struct record *record);
/* The exit status of `run` and `wait` for an ended session. */
int record_exit_status(const struct record *record);
/* "running", "exit 3", "killed by SIGTERM", "stopped", "timed out", "failed: why", "lost" */
char *record_outcome(const struct record *record);

/* Each returns whether the record changed. A NULL `text` clears all items of the kind. */
bool record_raise(struct record *record, enum attention_kind kind, const char *text);
bool record_clear(struct record *record, enum attention_kind kind, const char *text);
/* The newest item of the kind, or NULL. `count` (optional) gets how many there are. */
const char *record_newest(const struct record *record, enum attention_kind kind, size_t *count);
/* Returns -1 for an unknown name. */
int record_attention_kind(const char *name);

/* The session object that `list` prints. */
cJSON *record_json(const struct record *record);

/* The whole record as JSON, and back. Invalid JSON returns false and changes nothing. */
cJSON *record_pack(const struct record *record);
bool record_unpack(const cJSON *json, struct record *record);

/* Reads only the file; `registry_read` also checks that the keeper is alive. */
int record_load(int dir, struct record *record, struct error *err);
/* Only for the holder of the session's lock. */
int record_save(int dir, const struct record *record, struct error *err);
