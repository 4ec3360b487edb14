/* layout.h - the arrangement of the header, session list, pane and footer. */
#pragma once

#include "tui/dashboard/agent_keys.h"
#include "tui/dashboard/footer.h"
#include "tui/dashboard/pane.h"
#include "tui/dashboard/status_bars.h"

#define HOTSPOTS_MAX 48

/* An area in which a click runs an action. */
struct hotspot {
	struct area area;
	enum action action;
};

struct layout {
	struct header header;
	struct table table;
	enum action tab; /* the ACTION_PANE_* of the current tab */
	bool zoomed;     /* the pane covers the list and has the focus */
	bool typing;     /* keys go to the session in the pane */
	struct pane pane;
	struct pane overlay;     /* Help, Usage or Volumes, over the list and the pane */
	char *pane_key;          /* identifies the view and the sessions in `pane` */
	struct strlist pane_ids; /* of those sessions; they outlast `layout_disconnect` */
	ev_timer open_timer;
	struct strlist drafts;          /* ID=TEXT; see message.c */
	struct strlist searches;        /* of the log viewer, oldest first */
	struct review_request *reviews; /* oldest first; see review_requests.c */

	/* As of the last frame. */
	struct area screen, pane_area;
	struct shown_question shown;
	struct hotspot hotspots[HOTSPOTS_MAX];
	int hotspot_count;
};

void layout_init(struct dashboard *dash);
void layout_done(struct dashboard *dash);
void layout_draw(struct dashboard *dash);

/*
 * Opens the pane for the current tab and selection. It stays as it is while a dialog is open, and
 * while it is zoomed on a session that has gone, so that no key reaches another session.
 */
void layout_sync(struct dashboard *dash);
/* Call after the records or the process usage change. */
void layout_refresh(struct dashboard *dash);
/* Closes the pane's and the rows' subscriptions until the next frame. */
void layout_disconnect(struct dashboard *dash);

/* Also zooms if `tab` is already current, or the terminal is too short to split. */
void layout_choose(struct layout *layout, enum action tab, bool zoom);
/* Opens the Screen tab and draws it. Returns the area inside its border. */
struct area layout_show_screen(struct dashboard *dash);
/* Closes the overlay, or else leaves full screen. */
void layout_go_back(struct layout *layout);
/* The focused pane, or NULL if the list has the focus. */
struct pane *layout_focus(struct layout *layout);
/* The SCOPE_BITs of the active keys. */
unsigned layout_scopes(const struct dashboard *dash);
struct label layout_key(const struct dashboard *dash, enum action action);
/* Makes the pen's row clickable from column `x` to the pen. */
void layout_hotspot(struct layout *layout, const struct pen *pen, int x, enum action action);
