/* init_protocol.h - the messages between a keeper and its init, one per SOCK_SEQPACKET packet. */
#pragma once

#include "core/base/fd.h"
#include "core/base/memory.h"

/* The job that runs the session's command. The sandbox ends when it exits. */
#define MAIN_JOB 0

enum init_message_type {
	/* From the keeper. */
	INIT_OPENING,   /* a memfd with a packed plan that has only opening steps; optional */
	INIT_PLAN,      /* a memfd with the whole plan; sent once, before any of the following */
	INIT_PASS_FDS,  /* descriptors for the next job */
	INIT_SPAWN,     /* `job`; a memfd of JSON: {command, env, workdir, tty, cols, rows} */
	INIT_SIGNAL,    /* sends `value` to the process group of `job` */
	INIT_TERMINATE, /* signals every process, then waits for all of them */
	/*
	 * Requests sockets in the sandbox's network. For a host port, `value` is the port inside,
	 * and init then waits on an eventfd until the keeper has bound them.
	 */
	INIT_MAKE_SOCKETS,

	/* From init. */
	INIT_READY,        /* the fds of `enum sandbox_handle`, then `enum redirect_fd` */
	INIT_SETUP_FAILED, /* `error`: the sandbox could not be set up */
	INIT_STARTED,      /* `job` has the pid `value`; its pty, or its stdin, stdout and stderr */
	INIT_SPAWN_FAILED, /* `job` could not start: `error` */
	INIT_EXITED,       /* `job` ended with the wait status `value` */
	INIT_SOCKETS_MADE, /* the same `value`; see `port_forward_make_sockets` */
	INIT_MESSAGE_TYPES,
};

enum sandbox_handle {
	HANDLE_ROOT,
	HANDLE_USERNS,
	HANDLE_MOUNTNS,
	HANDLES
};

struct init_message {
	enum init_message_type type;
	int job;
	int value;
	struct error error;
	size_t fd_count;
	int fds[FD_PASS_MAX];
};

/* On failure, these return -1 and set errno. End of file is ECONNRESET. */
int init_message_send(int sock, const struct init_message *message);
int init_message_receive(int sock, struct init_message *message);
/* Closes the descriptors that are still in the message. */
void init_message_done(struct init_message *message);
