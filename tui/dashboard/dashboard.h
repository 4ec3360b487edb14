/* dashboard.h - the full-screen interface that `agenttop` opens with no command, and its state. */
#pragma once

#include "core/exec/subprocess.h"
#include "core/registry/registry_watch.h"
#include "tui/dashboard/dialog.h"
#include "tui/dashboard/layout.h"
#include "tui/dashboard/notify.h"
#include "tui/model/forecasts.h"

#define DASHBOARD_SIGNALS 6

/* Whether stdin and stdout are a usable terminal. */
bool dashboard_is_possible(void);
/* Returns the exit status. */
int dashboard_run(struct error *err);

struct list_columns {
	struct column_order chosen; /* by ui.columns; it may be empty */
	/* As of the last frame. */
	struct column_order shown;
	struct table_column specs[SESSION_COLUMNS + 2];
};

struct dashboard {
	struct ev_loop *loop;
	struct registry_watch *watcher;
	struct remote_hosts remotes;
	struct session_list sessions;
	struct list_columns columns;
	struct process_usage usage;
	struct forecasts forecasts;
	struct keymap keymap;
	struct layout layout;
	struct notify notify;
	struct dialog *dialog;
	int approver; /* see net_approver_register */

	char *notice; /* replaces the footer */
	enum role notice_role;

	const struct remote_host *volumes_host; /* whose are measured; NULL: this machine's */
	cJSON *volumes;                         /* from the last scan, or NULL; untrusted */
	int64_t volume_bytes;                   /* on this machine; -1 while it is unknown */
	struct subprocess *volume_scan;

	struct subprocess *foreground;     /* the child that has the terminal */
	struct sigaction interrupt_action; /* libev's, for SIGINT and SIGQUIT, while it does */
	char foreground_session[REMOTE_NAME_MAX + 1];
	bool quitting;
	int status;

	bool dirty; /* the screen needs a new frame */
	ev_io keys;
	ev_prepare before_wait;
	ev_timer frame, tick, notice_timer, hold_timer;
	ev_idle sampling;
	ev_signal signals[DASHBOARD_SIGNALS];
};

/* Requests a new frame. */
void dashboard_redraw(struct dashboard *dash);
/* Shown until the next key. A ROLE_TEXT notice also expires after a few seconds. */
void dashboard_notice(struct dashboard *dash, enum role role, const char *fmt, ...)
	printf_like(3, 4);
void dashboard_error(struct dashboard *dash, const struct error *err);
/* An error and its hint, as one line. */
char *dashboard_error_text(const struct error *err);
/* Destroys the previous dialog. Accepts NULL. */
void dashboard_set_dialog(struct dashboard *dash, struct dialog *dialog);

struct action_call;
/* Gives the terminal to a subprocess. The loop goes on meanwhile, but draws nothing. */
void dashboard_run_foreground(struct dashboard *dash, const struct session_row *row,
			      const struct action_call *call);
/* Measures the volumes of `volumes_host` in a subprocess, and then updates `volumes`. */
void dashboard_measure_volumes(struct dashboard *dash);
void dashboard_suspend(struct dashboard *dash);
void dashboard_quit(struct dashboard *dash, int status);

void key_dispatch(struct dashboard *dash, const struct input *input);
