/* roster.h - the sessions as the list has them: ordered, filtered, marked, and one selected. */
#pragma once

#include "tui/dashboard/census.h"
#include "tui/dashboard/feed.h"
#include "tui/dashboard/fleet.h"
#include "tui/dashboard/theme.h"

enum column {
	COLUMN_NAME,
	COLUMN_HOST, /* only with a fleet */
	COLUMN_STATE,
	COLUMN_PROJECT,
	COLUMN_COMMAND,
	COLUMN_CPU,
	COLUMN_MEMORY,
	COLUMN_NETWORK,
	COLUMN_AGE,
	COLUMN_LAST,
	COLUMNS_OF_ROSTER,
};

/* One run of a session: starting it again makes a new entry. */
struct entry {
	struct roster *roster;
	const struct record *record; /* the watcher's, or its host's */
	const struct host *host;     /* NULL on this machine */
	char *name;                  /* see fleet.h */
	int64_t started_ms;
	char *project, *command; /* as shown */
	bool marked;
	struct strlist items; /* its attention, to tell what is new */

	bool measured;
	uint64_t ticks, bytes;
	double cpu;

	char *last;
	struct feed *last_feed;    /* while its row shows */
	struct feed *network_feed; /* while it has a `network` item */
};

/* A state in a sign, a word and a colour. */
struct badge {
	const char *sign;
	char word[16];
	enum role role;
};

/* Set the first five members and `sort`, and zero the rest. Without a loop it opens no feed. */
struct roster {
	struct ev_loop *loop;
	void *owner;
	void (*on_news)(void *owner); /* from a feed */
	void (*on_attention)(void *owner, const struct entry *entry, const struct attention *item);
	const struct fleet *fleet; /* may be NULL */

	bool shows_ended;
	enum column sort;
	bool reversed;
	char *filter;

	bool loaded;
	struct entry **all; /* by name */
	size_t count;
	struct entry *
		*shown; /* those that need a person, then the others, each in the sort's order */
	int shown_count;
	struct entry *selected; /* NULL only if none is shown. It stays shown when it ends. */
};

/* Must follow every change of this machine's records, or of the fleet's. */
void roster_update(struct roster *roster, const struct records *records);
/* Must follow a change of the sort, the filter or `shows_ended`. */
void roster_arrange(struct roster *roster);
void roster_measure(struct roster *roster, const struct census *census);
/* Keeps `last` current for these shown rows, and for no others. */
void roster_watch(struct roster *roster, int first, int count);
void roster_done(struct roster *roster);

struct entry *roster_find(const struct roster *roster, const char *name);
/* As feed_new, wherever the session is. */
struct feed *roster_feed(const struct roster *roster, const char *name, enum feed_topic topic,
			 double pause_s, void (*on_news)(void *owner), void *owner) never_null;
/* Of the selected row among the shown, or 0. */
int roster_cursor(const struct roster *roster);
/* The names of the marked sessions that are shown; with none, that of the selected one. */
void roster_targets(const struct roster *roster, struct strlist *names);

/* Its host is out of reach, so its record is only the last that was heard. */
bool entry_is_stale(const struct entry *entry);
bool entry_is_needy(const struct entry *entry);
/* "" on this machine. */
const char *entry_host(const struct entry *entry);
/* The most pressing thing that it needs a person for, or NULL. */
const struct attention *entry_attention(const struct entry *entry);
size_t entry_refusals(const struct entry *entry);
struct badge entry_badge(const struct entry *entry);
/* With the user's home as "~". */
char *roster_shorten(const char *path);
