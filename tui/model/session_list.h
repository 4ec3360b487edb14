/* session_list.h - the dashboard's list of sessions: order, filter, marks and selection. */
#pragma once

#include "core/base/units.h"
#include "core/exec/process_usage.h"
#include "tui/model/remote_hosts.h"
#include "tui/model/session_columns.h"
#include "tui/model/subscription.h"

/* One run of a session: a restart creates a new row. */
struct session_row {
	struct session_list *list;
	const struct record *record;    /* owned by the registry watch or the host */
	const struct remote_host *host; /* NULL on this machine */
	char *name;                     /* see remote_hosts.h */
	int64_t started_ms;
	char *project, *command; /* as shown */
	bool marked;
	int place;            /* 1 + its index in `shown`; 0 if it is not there */
	struct strlist items; /* its attention items, to detect new ones */

	bool measured;
	uint64_t ticks, bytes;
	double cpu;
	char *ports; /* that it listens on, as "3000,8080"; or NULL */
	int sockets; /* how many it had then */
	bool ports_due;

	char *last;
	bool in_view;                     /* only during session_list_watch */
	struct subscription *last_sub;    /* while the row is on screen */
	struct subscription *network_sub; /* while it has a `network` item */
};

/* Its host is unreachable, so its record may be out of date. */
bool session_row_is_stale(const struct session_row *row);
/* `agent` started it, or an agent's conversation was found in it. */
bool session_row_is_agent(const struct session_row *row);
bool session_row_needs_attention(const struct session_row *row);
/* "" on this machine. */
const char *session_row_host(const struct session_row *row);
/* Its most urgent attention item, or NULL. */
const struct attention *session_row_attention(const struct session_row *row);
size_t session_row_refusals(const struct session_row *row);
/* Those that a session on this machine listens on, as `ports` has them. */
char *session_ports_text(const struct record *record);
/* The STATE column's text, such as "working" or "exit 1". */
struct label session_row_state(const struct session_row *row);

/* Set the first five members and `sort`; zero the rest. With no loop it subscribes to nothing. */
struct session_list {
	struct ev_loop *loop;
	void *owner;
	void (*on_update)(void *owner); /* a subscription has new data */
	void (*on_attention)(void *owner, const struct session_row *row,
			     const struct attention *item);
	const struct remote_hosts *remotes; /* may be NULL */

	bool shows_ended;
	enum column sort;
	bool reversed;
	char *filter;
	bool held; /* listed rows keep their places, and new ones are added at the end */

	bool loaded;
	size_t next_ports; /* the index in `all` at which the next look for ports begins */
	bool changed; /* set when the listed rows or their texts may have; the owner clears it */
	struct session_row **all; /* by name */
	size_t count;
	/* In sort order, after those that wait for an answer and then those that need attention. */
	struct session_row **shown;
	int shown_count;
	struct session_row *selected; /* NULL only if `shown` is empty; stays listed when it ends */
	int64_t jumped_ms;            /* when the selection last moved without a key */
	struct list_traits traits;    /* of the listed rows, also those that the filter hides */
};

/* Call after any local or remote record changes. */
void session_list_update(struct session_list *list, const struct records *records);
/* Call after changing the selection, the marks or `held`. */
void session_list_arrange(struct session_list *list);
/* Call after changing the sort, the filter or `shows_ended`. It moves rows even while `held`. */
void session_list_rearrange(struct session_list *list);
void session_list_measure(struct session_list *list, const struct process_usage *usage);
/* Keeps `last` up to date for these rows of `shown` only. */
void session_list_watch(struct session_list *list, int first, int count);
void session_list_done(struct session_list *list);

struct session_row *session_list_find(const struct session_list *list, const char *name);
/* subscription_new for a local or remote session. */
struct subscription *session_list_subscribe(const struct session_list *list, const char *name,
					    enum topic topic, double pause_s,
					    void (*on_update)(void *owner), void *owner) never_null;
/* The selected row's index in `shown`, or 0. */
int session_list_cursor(const struct session_list *list);
/* Whether the selection has only just moved by itself, so that a key may be for the old one. */
bool session_list_selection_jumped(const struct session_list *list);
/* Adds the names of the listed marked sessions, or else of the selected one. */
void session_list_targets(const struct session_list *list, struct strlist *names);
