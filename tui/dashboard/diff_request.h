/* diff_request.h - fetch a session's diff in a subprocess, and hold it for a pane to draw. */
#pragma once

#include "tui/dashboard/session_actions.h"
#include "tui/dashboard/widgets/patch_view.h"

/* All zeroes is empty. */
struct diff_request {
	struct pane *pane;
	struct subprocess *process; /* while it runs */
	struct patch_view patch;
	char *error; /* of a request that gave no patch */
	int error_code;
	bool loaded, truncated;
	/* Optional: called when a new patch has replaced `old`. */
	void (*on_patch)(struct pane *pane, const struct patch_view *old);
};

/* For the pane's session. The last patch stays until the new one has come. */
void diff_request_start(struct diff_request *diff, struct pane *pane,
			const struct action_call *call);
/* Draws the patch, the error, or `empty`. `search` may be NULL. */
void diff_request_draw(const struct diff_request *diff, struct scroller *scroller, struct area area,
		       const char *search, const char *empty);
/* Text for the bottom border, if there is anything to say. */
void diff_request_describe(const struct diff_request *diff, struct buffer *out);
/* Cancels the request, and empties it. */
void diff_request_done(struct diff_request *diff);
