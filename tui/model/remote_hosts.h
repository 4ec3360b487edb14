/*
 * remote_hosts.h - the machines in `ui.hosts`, and their sessions.
 *
 * The dashboard names a remote session NAME@HOST. That is not a valid local name, so code that is
 * unaware of hosts cannot mistake it for the local session NAME.
 */
#pragma once

#include "core/registry/registry.h"
#include "tui/remote/ssh_connection.h"

#define REMOTE_HOSTS_MAX 32
#define REMOTE_NAME_MAX (SESSION_NAME_MAX + 1 + SSH_DESTINATION_MAX)

struct remote_host {
	struct remote_hosts *remotes;
	struct ssh_conn *conn;
	struct ssh_watch *sessions_watch, *usage_watch;
	struct records records; /* as last received */
	int64_t missing;        /* sessions that the host left out */
	cJSON *usage;           /* see remote_protocol.h; NULL while unreachable */
	double today_usd;       /* negative while it is unknown */
	bool has_reports;       /* by its last `usage` */
	bool current;           /* `records` came over the present connection */
	bool listed;            /* false until `on_change` has seen its first `records` */
};

/* Set the first three members, and zero the rest. */
struct remote_hosts {
	struct ev_loop *loop;
	void (*on_change)(void *owner); /* of any host's records or state */
	void *owner;
	struct remote_host hosts[REMOTE_HOSTS_MAX];
	int count;
};

int remote_hosts_add(struct remote_hosts *remotes, const char *destination, struct error *err);
/* Call before suspending: it drops the connections until the loop runs again. */
void remote_hosts_restart(struct remote_hosts *remotes);
void remote_hosts_done(struct remote_hosts *remotes);

/* A session's host, and its name on that host. */
struct location {
	struct ssh_conn *conn; /* NULL: on this machine */
	char name[SESSION_NAME_MAX + 1];
};

/* `remotes` may be NULL. */
struct location remote_hosts_locate(const struct remote_hosts *remotes, const char *name);
