/* keeper.h - the state of the process that runs one session, shared by its modules. */
#pragma once

#include <ev.h>

#include "sessions/policy/launch_state.h"
#include "sessions/sandbox/sandbox.h"

enum lifecycle_stage {
	STAGE_STARTING,
	STAGE_RUNNING,
	STAGE_STOPPING,
	STAGE_ENDED,
	STAGES
};

struct keeper {
	struct launch *launch; /* the next four point into it */
	const struct request *request;
	struct policy *policy;
	struct session *session;
	struct record *record;
	struct ev_loop *loop;
	struct sandbox sandbox;
	ev_io listener, init_messages, init_exit;
	ev_signal signals[2];

	enum lifecycle_stage stage;
	ev_timer timeout, grace, exit_timeout, clone_timeout;
	struct subprocess *clone_check; /* for unapplied work, once the sandbox is gone */
	bool needs_trash;               /* by that check, --rm may not delete the session */
	bool unaccepted;                /* it ended with changes in its private copies */
	int64_t kill_at_ms;             /* monotonic; 0 until a stop begins */
	bool failed;
	struct error failure;
	int wait_status;      /* the command's; -1 until it is known */
	struct strlist notes; /* warnings for clients, sent with the exit status */

	struct job *main, *jobs; /* `main`, the command, is in the list */
	int next_job;
	struct peer *peers;
	size_t peer_count;

	struct dir_restore *restorer;
	struct session_cgroup *cgroup;
	struct guard_watch *guards;
	struct file_watch *files;
	struct keeper_network *network;
	struct keeper_ports *ports;
	struct url_requests *urls;
	struct notify_command *notifier;
	struct systemd_scope *scope;
	struct limit_watch *limits;
	struct turns *turns;
	struct checks *checks;
	struct usage_meter *meter; /* these two only for an agent */
	struct budget_hold *budget;
	struct conversation *conversation;
};

/* Runs in a forked child. `caller` is its first client, which gets the result of the start. */
_Noreturn void keeper_main(struct launch *launch, int caller);

/* The path of the user's settings may point into argv, and be relative. */
void keeper_resolve_settings_path(void);
/* Changes to /. A relative AGENTTOP_HOME keeps its meaning. */
int keeper_leave_directory(struct error *err);

/* Opens the control socket and writes launch.json. */
int keeper_open_socket(struct keeper *keeper, struct error *err);
/* Saves the record and notifies its followers. On a full disk only this update is lost. */
void keeper_save(struct keeper *keeper);
/* Raise an attention item if it is new, or clear it (a NULL `text`: all of that kind). */
void keeper_raise(struct keeper *keeper, enum attention_kind kind, const char *text);
void keeper_clear(struct keeper *keeper, enum attention_kind kind, const char *text);

/* Adds an audit event. Only the named `members` of `from` are copied, so no secret gets in. */
void keeper_audit(const struct keeper *keeper, const char *event, const cJSON *from,
		  const char *members);

/* The hooks of parts that export nothing else. */
void dir_restore_start(struct keeper *keeper);
void dir_restore_end(struct keeper *keeper);
/* Before the command starts. */
void file_watch_prepare(struct keeper *keeper);
void file_watch_start(struct keeper *keeper);
/* Once the sandbox is gone, before the last checkpoint. A second call does nothing. */
void file_watch_finish(struct keeper *keeper);
/* The session's directory, which holds its clone and private copies, has been renamed. */
void file_watch_move(struct keeper *keeper, const char *from, const char *to);
void guard_watch_move(struct keeper *keeper, const char *from, const char *to);
void guard_watch_start(struct keeper *keeper);
void guard_watch_end(struct keeper *keeper);
void idle_trim_start(struct keeper *keeper);
void limit_watch_start(struct keeper *keeper);
void limit_watch_end(struct keeper *keeper);

/* The request that gives the session a new name; in keeper_rename.c. */
int keeper_serve_rename(struct peer *peer, const cJSON *request, struct error *err);

/* For lifecycle.c: call that hook of each part. */
void keeper_start_parts(struct keeper *keeper);
void keeper_end_parts(struct keeper *keeper);
