/* dialog.h - modal dialogs, which receive all input. Only a key press opens one. */
#pragma once

#include "core/base/strlist.h"
#include "tui/dashboard/term/draw.h"
#include "tui/dashboard/term/input.h"
#include "tui/dashboard/widgets/scroller.h"

struct dashboard;
struct session_row;

/* The first member of a larger struct. */
struct dialog {
	struct dashboard *dash;
	void (*draw)(struct dialog *dialog, struct area screen);
	void (*input)(struct dialog *dialog, const struct input *input);
	void (*destroy)(struct dialog *dialog);
};

struct reply {
	const char *text; /* the line that was entered */
	int key;          /* or the key that was pressed */
	const struct strlist *subjects;
	void *owner;
};

struct choice {
	int key;
	const char *label;
};

/* A prompt at the bottom of the screen, outside the area that shows session output. */
struct prompt_options {
	const char *text;
	const struct choice *choices; /* static, ends with an empty row; NULL: ask for a line */
	bool any_key;                 /* ask for one key instead */
	bool is_for_session;          /* the line is sent there, so a picture gets a hint */
	const char *initial;
	bool live;                      /* reply after each edit, and with `initial` on cancel */
	const struct strlist *subjects; /* passed to `on_reply`; the selection may change */
	struct strlist *history;        /* borrowed; Up and Down recall it, and Enter adds to it */
	void *owner;
	/* On failure the prompt stays open and shows the error. */
	int (*on_reply)(struct dashboard *dash, const struct reply *reply, struct error *err);
};

extern const struct choice prompt_yes[];

/* Copies the strings and subjects. Escape cancels. */
void prompt_open(struct dashboard *dash, const struct prompt_options *options);
/* For a dialog with a preview: a key and its label, after the question. */
void prompt_draw_key(struct pen *pen, const char *key, const char *label);
/* As in a prompt, any letter that does not scroll closes it. */
void prompt_scroll_or_close(struct dialog *dialog, struct scroller *scroller, int key);

void new_session_open(struct dashboard *dash);
/* `row` is the selected one. */
void typing_open(struct dashboard *dash, const struct session_row *row);
