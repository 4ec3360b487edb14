/* job.h - one process that the keeper started in the sandbox, with its pty or pipes. */
#pragma once

#include "core/log/log_writer.h"
#include "sessions/keeper/keeper.h"

struct peer;

struct job {
	struct keeper *keeper;
	struct job *next;
	int id;
	pid_t pid; /* in the sandbox's pid namespace */
	bool tty;
	int cols, rows;
	bool started, exited;
	bool input_ended;        /* close its stdin once `pending` has been written */
	bool input_held;         /* `pending` waits for `job_release_input` */
	ev_io outputs[2], input; /* a pty has one output, which is also the input */
	struct buffer pending;   /* input that is not written yet */
	struct buffer tail;      /* its last output, while the client that started it is there */
	struct log_writer *log;  /* optional */
	struct job_log *job_log; /* optional */
	struct console *console; /* for a pty */
	ev_timer grace;          /* of `job_terminate` */
};

/* The first job of a keeper is the session's command. */
struct job *job_new(struct keeper *keeper, bool tty, int cols, int rows);
struct job *job_find(struct keeper *keeper, int id);
/* `request` (optional) may have a command, env and workdir. On failure, call `job_spawn_failed`. */
int job_spawn(struct job *job, const cJSON *request, struct error *err);

/* Messages from init. The last two may free a job other than the main one. */
void job_started(struct job *job, struct init_message *message);
void job_spawn_failed(struct job *job, const struct error *why);
void job_exited(struct job *job, int wait_status);
/* After init has exited: relays the last output of every job. */
void jobs_end(struct keeper *keeper);
/* For an idle keeper. The next read allocates it again. */
void jobs_free_read_buffer(void);

void job_input(struct job *job, const char *bytes, size_t len);
void job_release_input(struct job *job);
void job_end_input(struct job *job);
void job_signal(struct job *job, int number);
/* SIGTERM, or SIGHUP on a pty, and SIGKILL after `grace_s`. */
void job_terminate(struct job *job, double grace_s);
void job_resize(struct job *job, int cols, int rows);
/* Back-pressure: while paused, the job blocks once its pipes or pty are full. */
void job_pause(struct job *job, bool paused);
/* Its client has stopped reading this pipe, so the job gets SIGPIPE. */
void job_close_output(struct job *job, enum stream stream);
/* The client that started it has disconnected or detached. */
void job_orphan(struct job *job);
