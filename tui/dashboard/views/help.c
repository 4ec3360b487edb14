/* help.c - the Keys view: the current key bindings, in as many columns as fit. */
#include "tui/dashboard/dashboard.h"

#define KEY_COLS 17
#define COLUMN_COLS 68

static const struct section {
	enum key_scope scope;
	const char *title;
} sections[SCOPES] = {
	{ SCOPE_SESSION, "Session" },      { SCOPE_LIST, "List" },
	{ SCOPE_PANES, "Panes" },          { SCOPE_ANYWHERE, "Anywhere" },
	{ SCOPE_MOVING, "Moving" },        { SCOPE_LOG, "Log viewer" },
	{ SCOPE_NETWORK, "Network pane" }, { SCOPE_REVIEW, "Changes pane, in full screen" },
	{ SCOPE_CHANGES, "Changes pane" }, { SCOPE_TURNS, "Turns pane" },
	{ SCOPE_DIFF, "In a diff" },       { SCOPE_VOLUMES, "Volumes" },
};

static void write_scope(struct pen *pen, const struct keymap *keymap, struct section section)
{
	draw_text(pen, ROLE_HEADING, section.title);
	draw_newline(pen);
	for (int action = ACTION_NONE + 1; action < ACTIONS; action++) {
		if (bindings[action].scope != section.scope)
			continue;
		for (int i = 0; i < KEYS_PER_ACTION && keymap->keys[action][i]; i++)
			draw_printf(pen, ROLE_KEY, " %s", input_name(keymap->keys[action][i]).text);
		pen->indent = MIN(KEY_COLS, pen->area.cols / 4);
		pen->x = MAX(pen->x + 1, pen->indent);
		draw_words(pen, ROLE_TEXT, bindings[action].help);
		draw_newline(pen);
	}
	draw_newline(pen);
}

static struct pen *shortest(struct pen *columns, int count)
{
	struct pen *best = columns;

	for (int i = 1; i < count; i++)
		if (columns[i].y < best->y)
			best = &columns[i];
	return best;
}

/* The current pane's keys come first. */
static void write_help(void *owner, struct pen *pen)
{
	const struct dashboard *dash = owner;
	const struct view *view = dash->layout.pane.view;
	unsigned own =
		!view ? 0
		      : view->scopes | (dash->layout.zoomed
						? view->zoomed_scopes & ~SCOPE_BIT(SCOPE_SESSION)
						: 0);
	int count = MAX(1, MIN(pen->area.cols / COLUMN_COLS, SCOPES));
	struct pen columns[SCOPES];

	for (int i = 0; i < count; i++) {
		columns[i] = *pen;
		columns[i].area.cols = pen->area.cols / count;
		columns[i].area.x += i * columns[i].area.cols;
	}
	for (int i = 0; i < 2 * SCOPES; i++)
		if (!(own & SCOPE_BIT(sections[i % SCOPES].scope)) == (i >= SCOPES))
			write_scope(shortest(columns, count), &dash->keymap, sections[i % SCOPES]);
	for (int i = 0; i < count; i++)
		pen->y = MAX(pen->y, columns[i].y - 1);
}

static void help_draw(struct pane *pane, struct area area)
{
	scroller_write(&pane->table.scroller, area, write_help, pane->dash);
}

const struct view view_help = {
	.title = "Keys",

	.draw = help_draw,
};
