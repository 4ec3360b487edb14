/* sandbox.h - the keeper's handle on a sandbox: start init, send it messages, kill it. */
#pragma once

#include "core/base/json.h"
#include "sessions/sandbox/init_protocol.h"
#include "sessions/sandbox/plan.h"

struct sandbox {
	pid_t pid;            /* of init */
	int pidfd;            /* readable once every process inside is gone */
	int sock;             /* non-blocking; see init_protocol.h */
	int handles[HANDLES]; /* -1 until INIT_READY */
};

/* Starts init on a plan's outline. After a failure `pid` is 0. */
int sandbox_start(struct sandbox *sandbox, const struct plan *outline, struct error *err);
/* Sends a preview, or has init apply the opening steps that `plan` adds to the outline. */
int sandbox_send_opening(struct sandbox *sandbox, const struct plan *plan, struct error *err);
/* Sends the full plan. The result arrives on `sock`; other messages may be sent before then. */
int sandbox_send_plan(struct sandbox *sandbox, const struct plan *plan, struct error *err);
/* Kills init and waits for it, if there is one. */
void sandbox_discard(struct sandbox *sandbox);

/* The next job gets these as its descriptors from 3 on. */
void sandbox_pass_fds(struct sandbox *sandbox, const int *fds, size_t count);
int sandbox_spawn(struct sandbox *sandbox, int job, const cJSON *spec, struct error *err);
/*
 * These two send a message to init, and do nothing if it does not read it.
 * A copy of the descriptor `held`, unless that is -1, stays open until the signal is sent.
 */
void sandbox_signal(struct sandbox *sandbox, int job, int signal, int held);
void sandbox_terminate(struct sandbox *sandbox);
/* Sends SIGKILL to init, so it works even if init is unresponsive. */
void sandbox_kill(struct sandbox *sandbox);

/* Applies the plan's `kept` steps again where they have lost their mounts. */
int sandbox_restore(struct sandbox *sandbox, const struct plan *plan, struct error *err);
