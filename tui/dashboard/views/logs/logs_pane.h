/* logs_pane.h - the state of the Logs pane, and what its parts use of each other. */
#pragma once

#include "tui/dashboard/dashboard.h"
#include "tui/dashboard/widgets/pager.h"
#include "tui/remote/log_replica.h"

/* a to z, A to Z, and then the place before the last jump. */
#define LOG_MARKS 53

struct log_pane_source {
	struct pane *pane;
	struct subscription *sub;
	struct log_replica *replica; /* for a session on a host */
	enum log_source log;
	bool fetched; /* the replica has had all the older lines */
	bool drained; /* it was read to its end after the session's removal */
};

/* What stays when the pane switches to another log. */
struct log_options {
	bool timestamps, numbers;
	enum pattern_case cases;
};

/* Lines on their way to a file or the clipboard. */
struct log_export {
	struct log_position pos;
	int64_t left;             /* how many more it takes */
	struct log_line last;     /* if `end` is set, it takes none after this one */
	struct log_line previous; /* neither has text */
	int64_t lines;
	bool met_gap;
	struct buffer text;
};

/* The widths in the last frame. */
struct log_columns {
	int number, clock, name, text;
};

struct logs_pane {
	struct pager pager;
	struct log_pane_source sources[LOG_MERGE_MAX];
	struct log_options options;
	char *error;
	bool wraps;
	bool piped;     /* some session has two streams */
	int ended_seen; /* ended sessions when last zoomed */
	unsigned streams;
	int left;
	int own_left;  /* `left`, but for a search's scrolling */
	int name_cols; /* for the longest name; 0 for one session */
	struct log_columns cols;
	bool switched; /* each agent shows the log that it does not by default */

	struct pattern search, errors;
	const struct pattern *highlighted; /* one of those, or NULL */
	bool forwards;
	int64_t search_count; /* typed before the prompt */
	bool reveals;         /* the next frame scrolls to the match */

	int64_t count;                 /* the number that is being typed, or -1 */
	char fraction[sizeof(".125")]; /* what follows it, for a percentage */
	enum action awaited;           /* the next key is its argument */
	int ignored_key; /* if it is the next: less would take it as part of the last one */
	int64_t half_rows, side_cols; /* if set by a count */
	struct log_line marks[LOG_MARKS];

	bool reports; /* the position, once all lines are counted */
	bool counting, copying;
	struct log_export copy;
};

/* logs.c */
/* Does a slice of any work that is pending, and reports what has finished. */
void logs_work(struct pane *pane);
bool logs_is_fetching(const struct logs_pane *state);
bool logs_is_cut(const struct logs_pane *state);
/* Whether it shows new lines, and some session may write one. */
bool logs_is_following(const struct pane *pane);
void logs_switch_source(struct pane *pane);

/* log_draw.c */
void log_draw_lines(struct pane *pane, struct area area);
void log_draw_describe(struct pane *pane, struct buffer *out);

/* log_keys.c */
bool log_keys_take(struct pane *pane, const struct input *input, enum action action);
bool log_keys_act(struct pane *pane, enum action action);

/* log_places.c */
/* Call before a search. */
void log_places_remember(struct logs_pane *state);
/* Takes back a search's scrolling to the side. */
void log_places_unshift(struct logs_pane *state);
/* Call before any other jump. It does both. */
void log_places_leave(struct logs_pane *state);
void log_places_set_mark(struct pane *pane, int key);
/* Returns false, with a notice, if `key` names no line. */
bool log_places_find_mark(struct pane *pane, int key, struct log_line *line);
void log_places_go_to_mark(struct pane *pane, int key);
void log_places_ask_time(struct pane *pane);
/* Every line must have been counted. */
void log_places_report(struct pane *pane);

/* log_search.c. `count` is the typed one, or -1. Returns false for any other action. */
bool log_search_act(struct pane *pane, enum action action, int64_t count);
void log_search_set_case(struct pane *pane, enum pattern_case cases);
void log_search_report(struct pane *pane);

/* log_export.c */
void log_export_ask_file(struct pane *pane);
/* That many lines, or the screen for -1. */
void log_export_copy(struct pane *pane, int64_t count);
void log_export_copy_to_mark(struct pane *pane, int key);
/* For `pager_slice`, while `copying`. */
bool log_export_copy_step(void *pane, struct log_line *scratch);
