/* patch_preview.h - show what an operation would do, and run it once that is confirmed. */
#pragma once

#include "tui/dashboard/session_actions.h"

struct patch_preview_options {
	/* With `dry_run`, its `output` is a line for `expected`, and then the text to show. */
	const char *operation, *dry_kind;
	const char *title; /* before the session's name */
	const char *question, *doing;
	const char *empty;   /* if the dry run has no output */
	const char *command; /* that shows an output which is too long */
};

/* `options` is static. */
void patch_preview_open(struct dashboard *dash, const struct session_row *row,
			const struct patch_preview_options *options);
