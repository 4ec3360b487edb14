/* patch_view.h - a scrolling patch, with line numbers, changed words, and notes between lines. */
#pragma once

#include "sessions/review/unified_diff.h"
#include "tui/dashboard/widgets/scroller.h"

/* Text that follows a line of the patch. */
struct patch_note {
	int line; /* -1: it comes before the patch */
	char *text;
	int id; /* the caller's */
};

enum patch_row_kind {
	PATCH_BLANK,
	PATCH_MESSAGE,
	PATCH_LISTED, /* in the list of files */
	PATCH_LINE,
	PATCH_NOTE,
};

struct patch_row {
	enum patch_row_kind kind;
	int index; /* of the message, file, line or note */
};

/* What a review has marked of a file. */
struct patch_marks {
	bool read;
	int picked; /* how many of its hunks; for a file without any, 1 */
	int notes;
};

/* All zeroes is empty. A scroller counts its rows, each of which may wrap. */
struct patch_view {
	bool lists_files; /* a patch of several files starts with a list of them */
	struct unified_diff diff;
	struct strlist messages;
	struct patch_marks *marks; /* for each file */
	bool *picked;              /* for each hunk */
	struct patch_note *notes;
	struct patch_row *rows;
	int *row_of; /* for each line */
	int note_count, count, path_cols;
};

/* Takes over `patch`. `messages` are shown above it. Both are untrusted. */
void patch_view_set(struct patch_view *view, struct buffer *patch, const struct strlist *messages);
/* Takes over `notes` and their texts, which replace the earlier ones. */
void patch_view_set_notes(struct patch_view *view, struct patch_note *notes, int count);
void patch_view_done(struct patch_view *view);

/* The line of a row: for a note the one before it, and for a blank row the next. Or -1. */
int patch_view_line(const struct patch_view *view, int row);
/* The next row after `row` that has `text`, going round in the direction `step`; or -1. */
int patch_view_find(const struct patch_view *view, int row, int step, const char *text);
/* Where `text` is in `line`, or NULL. Case matters if `text` has a capital. */
const char *patch_view_match(const char *line, const char *text);
