/*
 * session_copy.h - copy files into and out of a running session.
 *
 * After the reply to a keeper's "copy" request, the socket belongs to a process that has the
 * session's view of the files. It takes any number of these, each a FRAME_REQUEST:
 *
 *   {put, name, several}   it receives a transfer for the path `put`; see transfer_open_target
 *   {get}                  it sends that path
 *   {identify}             it replies {identity} of that path, or {}
 */
#pragma once

#include "core/registry/registry.h"
#include "sessions/transfer/transfer.h"

/*
 * Makes that request on a keeper's socket. `what` goes to the audit log. With `ended`, the session
 * only stands in for one that has ended.
 */
int session_copy_start(int sock, const char *what, bool ended, struct error *err);
/* Connects first, and returns the socket. */
int session_copy_connect(const struct session *session, const char *what, bool ended,
			 struct error *err);

/* Copies the open file or folder `fd`, whose path on the host is `from`, to `to` inside. */
int session_copy_put(struct transfer *transfer, int fd, const char *from, const char *to,
		     bool several, struct error *err);
int session_copy_get(struct transfer *transfer, const char *from, const char *to, bool several,
		     struct error *err);
/* Returns 1 if `path` inside is the host's file `fd` itself, and else 0. */
int session_copy_is_shared(struct transfer *transfer, int fd, const char *path, struct error *err);

struct copy_server {
	const char *home, *workdir;
	/* Folders whose file systems are refused: the session has ended, so these are stand-ins. */
	struct strlist temporary;
};

/* The other end, for a process that is confined already. Returns when the client has left. */
int session_copy_serve(int sock, const struct copy_server *server);
