/* changes_pane.h - the state of the Changes pane, and what its parts use of each other. */
#pragma once

#include "tui/dashboard/diff_request.h"

enum changes_range {
	CHANGES_UNAPPLIED,
	CHANGES_NEW,   /* since the last review */
	CHANGES_WHOLE, /* of a clone, with what has been applied */
	CHANGES_RANGES,
};

struct changes_pane {
	struct diff_request diff;
	enum changes_range range;
	struct strlist target; /* the session that was compared; see session_actions_find */
	char *record;          /* and what mattered of its record at that time */
	cJSON *review;         /* see review.h; it has the edits that are still on their way */
	char *search;
	struct scroller scroller, files;
	struct area diff_area, files_area; /* as of the last frame */
};

/* The `kind` of the diff that it shows. */
const char *changes_kind(const struct changes_pane *state);
/* The line and the file at the cursor, or NULL. */
const struct diff_line *changes_line(const struct changes_pane *state);
const struct diff_file *changes_file(const struct changes_pane *state);

/* picks.c */
bool picks_act(struct pane *pane, enum action action);
/* After a reload: keeps the picks of the files that are the same. Returns if that is all. */
bool picks_carry(struct patch_view *view, const struct patch_view *old);
/* Adds them as `apply` takes them to `hunks`, which may be NULL. Returns "2 hunks", or NULL. */
char *picks_describe(const struct patch_view *view, struct strlist *hunks);

/* notes.c: read marks and comments */
bool notes_act(struct pane *pane, enum action action);
/* Asks for the session's review. */
void notes_fetch(struct pane *pane);
/* Puts the review's marks and comments in the patch. */
void notes_show(struct changes_pane *state);
