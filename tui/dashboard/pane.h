/* pane.h - the interface that each dashboard view implements, and the pane that holds one. */
#pragma once

#include "core/base/buffer.h"
#include "tui/dashboard/widgets/table.h"
#include "tui/model/remote_report.h"

struct dashboard;

struct pane {
	struct dashboard *dash;
	const struct view *view; /* NULL while closed */
	struct strlist names;    /* its sessions; only the log viewer has more than one */
	const char *gone;        /* why one of them is no longer the list's choice, or NULL */
	void *state;             /* `state_size` zeroed bytes */
	struct table table;      /* a view without columns uses only its scroller */
	struct subscription *sub;
	struct remote_report *remote;
	ev_idle idle; /* stopped when the pane closes; its `data` is the pane */
};

/* Every function but `draw` may be NULL. */
struct view {
	const char *title;
	unsigned scopes;        /* of its own keys */
	unsigned zoomed_scopes; /* replace SCOPE_SESSION while zoomed */
	bool costly;            /* open it only once the selection stops moving */
	/* For a session on a host, the pane keeps this kind of report in `remote`. */
	const char *report;
	/* If `pause_s` is set, the pane subscribes to `topic` and redraws on each update. */
	enum topic topic;
	double pause_s;
	size_t state_size;
	struct table table; /* the initial value of the pane's table */
	void (*open)(struct pane *pane);
	void (*close)(struct pane *pane);
	void (*draw)(struct pane *pane, struct area area);
	/* Returns false if it does not handle the action. */
	bool (*act)(struct pane *pane, enum action action);
	/* While it has the focus, sees each key before its action runs. Returns true to take it. */
	bool (*key)(struct pane *pane, const struct input *input, enum action action);
	/* A click on this cell of the screen, for a view without columns. */
	void (*click)(struct pane *pane, int x, int y);
	/* Every few seconds, and when a record has changed. */
	void (*refresh)(struct pane *pane);
	/* Text for the bottom border. */
	void (*describe)(struct pane *pane, struct buffer *out);
	void (*on_idle)(struct ev_loop *loop, ev_idle *idle, int revents);
};

extern const struct view view_screen, view_logs, view_check_log, view_network, view_processes,
	view_changes, view_policy, view_events, view_turns, view_jobs, view_volumes, view_usage,
	view_help;

/* `names` may be NULL. */
void pane_open(struct pane *pane, const struct view *view, const struct strlist *names);
void pane_close(struct pane *pane);
/* Unless its view handles them, ACTION_PANE_DOWN and _UP act as ACTION_DOWN and _UP. */
bool pane_act(struct pane *pane, enum action action);

/* The row of its first session, or NULL if that was removed or the pane has `gone`. */
struct session_row *pane_row(const struct pane *pane);
/* A subscription callback that requests a redraw. */
void pane_on_update(void *pane);
/* If a host has not sent the report, says so in place of the content, and returns true. */
bool pane_awaits_report(const struct pane *pane, struct area area);
/* Draws a wrapped message in place of the content. */
void pane_message(struct area area, enum role role, const char *text);
