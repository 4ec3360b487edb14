/* theme.h - the style of each colour role, built in or from the user's themes/NAME.json. */
#pragma once

#include "core/base/strlist.h"

enum role {
	ROLE_TEXT, /* the base of every other role */
	ROLE_FAINT,
	ROLE_STRONG,
	ROLE_ACCENT,
	ROLE_BORDER,
	ROLE_HEADING,
	ROLE_BAR,
	ROLE_BADGE,
	ROLE_KEY,
	ROLE_SELECTED,
	ROLE_PROMPT,
	ROLE_MATCH,
	ROLE_WORKING,
	ROLE_BLOCKED,
	ROLE_IDLE,
	ROLE_DONE,
	ROLE_ERROR,
	ROLE_ADDED,
	ROLE_REMOVED,
	ROLE_ADDED_WORD,
	ROLE_REMOVED_WORD,
	ROLES,
};

struct theme {
	char name[64];
	uint64_t styles[ROLES]; /* see sessions/terminal/style.h */
};

/* The built-in names, then the user's own. */
void theme_names(struct strlist *names);
/* A failure leaves `theme` as it was. */
int theme_load(const char *name, struct theme *theme, struct error *err);

/* Combines the attributes of both styles. Colours in `top` override those in `base`. */
uint64_t theme_layer(uint64_t base, uint64_t top);

#define PALETTE_DIRECT (1 << 24)

/* The nearest terminfo colour to a style.h colour, among `colours`; -1 is the default colour. */
int palette_number(uint32_t colour, int colours);
