/*
 * socket.h - Unix sockets in a directory.
 *
 * They are reached through the directory's descriptor, so the length of its path is no limit.
 */
#pragma once

/* Both take `flags` for socket(2), and return a close-on-exec stream, or -1 with errno set. */

/* Replaces whatever has that name. */
int socket_listen(int dir, const char *name, int flags);
int socket_connect(int dir, const char *name, int flags);
