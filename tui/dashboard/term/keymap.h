/* keymap.h - the dashboard's actions and key bindings. */
#pragma once

#include "core/base/strlist.h"
#include "tui/dashboard/term/input.h"

#define KEYS_PER_ACTION 4
#define SCOPE_BIT(scope) (1U << (scope))

enum key_scope {
	SCOPE_LOG,
	SCOPE_NETWORK,
	SCOPE_REVIEW,
	SCOPE_CHANGES,
	SCOPE_TURNS,
	SCOPE_DIFF,
	SCOPE_VOLUMES,
	SCOPE_SESSION,
	SCOPE_LIST,
	SCOPE_PANES,
	SCOPE_MOVING,
	SCOPE_ANYWHERE,
	SCOPES,
};

enum action {
	ACTION_NONE,
#define ACTION(id, ...) ACTION_##id,
#include "tui/dashboard/term/keymap.def"
#undef ACTION
	ACTIONS,
};

/* When the footer shows a key, by the selected session. */
enum shown_when {
	SHOWN_ALWAYS,
	SHOWN_IF_RUNNING,
	SHOWN_IF_ENDED,
	SHOWN_IF_TERMINAL, /* it runs on a pty */
	SHOWN_IF_AGENT,    /* the same, and is an agent or has a draft */
	SHOWN_IF_COMMAND,  /* it runs, and is no agent */
	SHOWN_IF_ANSWER,   /* it takes this answer now */
	SHOWN_IF_BUDGET,   /* it has a `budget` item */
	SHOWN_IF_CONVERSATION,
	SHOWN_IF_USAGE, /* its tokens are known */
	SHOWN_IF_CHECK_FAILED,
	SHOWN_IF_BEHIND, /* its clone is behind the project, or will conflict */
};

struct binding {
	const char *name; /* in `ui.keys` */
	enum key_scope scope;
	const char *keys; /* separated by spaces */
	const char *help;
	const char *label; /* in the footer, or NULL */
	enum shown_when shown;
	const char *command; /* if `keys` is NULL, use this command's key */
};

extern const struct binding bindings[ACTIONS];

struct keymap {
	int keys[ACTIONS][KEYS_PER_ACTION]; /* unused slots are 0 */
	bool rebound[ACTIONS];              /* keys from `ui.keys` override defaults */
};

void keymap_init(struct keymap *keymap);
/* `setting` is ACTION=KEYS. A failure changes nothing. */
int keymap_rebind(struct keymap *keymap, const char *setting, struct error *err);

/* `scopes` is a set of SCOPE_BITs. */
enum action keymap_find(const struct keymap *keymap, unsigned scopes, int key);
/* The name of the first key that runs `action` in those scopes, or "". */
struct label keymap_label(const struct keymap *keymap, unsigned scopes, enum action action);
