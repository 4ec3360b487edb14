/* link.h - a dashboard's one connection to a host: kept up, and never waited for. */
#pragma once

#include <ev.h>

#include "core/base/json.h"
#include "tui/remote/ssh.h"

enum link_state {
	LINK_CONNECTING,
	LINK_UP,
	LINK_SLOW, /* connected, but its replies are overdue */
	LINK_DOWN,
};

struct link_status {
	enum link_state state;
	const char *trouble; /* why the last connection ended, until the next is made; untrusted */
	const char *release; /* while it is connected */
	int retry_s;         /* while it is down */
};

struct link;

/* Connects from the loop. `on_change` is called from there too, and must not free the link. */
struct link *link_new(struct ev_loop *loop, const char *destination, void (*on_change)(void *owner),
		      void *owner) never_null;
/* Its watches must have been freed. */
void link_free(struct link *link);
/* Hangs up now, and connects again when the loop next runs. */
void link_restart(struct link *link);

const char *link_destination(const struct link *link);
struct link_status link_status(const struct link *link);
/* A way through its connection, for a child. Fails unless it is connected. */
int link_route(const struct link *link, struct ssh_route *route, struct error *err);

/* One question of parley.h, put again after each reply and on each new connection. */
struct link_question {
	const char *about;
	double pause_s;                              /* between a reply and the next question */
	void (*amend)(void *owner, cJSON *question); /* optional: adds its other members */
	/* `reply` is untrusted, and NULL when the connection has ended. Must not free this watch.
	 */
	void (*on_reply)(void *owner, const cJSON *reply);
	void *owner;
};

struct link_watch;

struct link_watch *link_watch_new(struct link *link,
				  const struct link_question *question) never_null;
void link_watch_free(struct link_watch *watch);
/* Asks anew, for a reply even if nothing has changed. */
void link_watch_renew(struct link_watch *watch);
