/* preview.h - what the dialogs share that show a dry run, and run it once it is confirmed. */
#pragma once

#include "tui/dashboard/session_actions.h"

/* The first member of a larger struct. */
struct preview {
	struct dialog dialog;
	/* Starts the real run, after a yes. */
	void (*run)(const struct preview *preview, const struct session_row *row);
	struct strlist target;
	struct subprocess *process; /* the dry run, until it is done */
	struct scroller scroller;
	bool offered; /* a frame has shown the question */
};

/* Starts the dry run and opens the dialog, or destroys it. `on_done` gets `preview`. */
void preview_open(struct preview *preview, const struct session_row *row,
		  const struct action_call *dry_run,
		  void (*on_done)(void *owner, struct subprocess_result *child));
/* Draws the position in the box's border, and the row below. With no `question`, y does nothing. */
void preview_draw_question(struct preview *preview, struct area box, const char *question);
