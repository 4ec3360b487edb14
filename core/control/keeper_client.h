/* keeper_client.h - make requests to a session's keeper. control.h lists them. */
#pragma once

#include "core/control/control.h"
#include "core/ipc/frame.h"
#include "core/registry/registry.h"

/* How long a command waits for a keeper that should answer at once. */
#define KEEPER_TIMEOUT_MS 10000

/* Returns a blocking socket without waiting. With no listener: ECONNREFUSED or ENOENT. */
int keeper_client_try_connect(int dir, struct error *err);
/* The same, but waits for a keeper that is still starting. A session that has ended: ESRCH. */
int keeper_client_connect(const struct session *session, struct error *err);
/* The keeper's pid in this pid namespace, or 0. */
pid_t keeper_client_pid(int sock);

/* A new request, for the caller to add members to. */
cJSON *keeper_client_request(const char *name);
/* Sends and frees `request`, and returns the reply. A `timeout_ms` of -1 disables ETIMEDOUT. */
cJSON *keeper_client_call(int sock, cJSON *request, int timeout_ms, struct error *err);
/* Only waits for a reply. */
cJSON *keeper_client_reply(int sock, int timeout_ms, struct error *err);
/* Connects, makes one call with KEEPER_TIMEOUT_MS, and disconnects. */
cJSON *keeper_client_ask(const struct session *session, cJSON *request, struct error *err);

/* Sends a `wait` request on a new socket, and returns that; -1 if no keeper listens. */
int keeper_client_watch_exit(int dir);
/* The FRAME_EXIT on that socket; NULL after a timeout or if the keeper sends none. */
cJSON *keeper_client_read_exit(int sock, int timeout_ms);
/* Prints the warnings in a FRAME_EXIT, which may be NULL. */
void keeper_client_print_notes(const cJSON *exit_report);

/* Clears attention items, whether or not the session runs. A NULL `text` is all of the kind. */
int keeper_client_dismiss(struct session *session, enum attention_kind kind, const char *text,
			  struct error *err);
/* The same for the record's `changes`, which may be NULL. */
int keeper_client_set_changes(struct session *session, const cJSON *counts, struct error *err);
/* For a running session: see `unapplied_set_applied`. An older keeper keeps no such mark. */
void keeper_client_set_applied(const struct session *session, bool applied);

/* For the keeper: listen in `dir` without blocking, and accept a client of the same user. */
int control_listen(int dir, struct error *err);
int control_accept(int listener);
