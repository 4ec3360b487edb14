/* menu.h - the words that may finish the one being typed. */
#pragma once

#include "core/base/strlist.h"

struct menu {
	const char *typed;
	struct strlist lines; /* each a word, a tab and a description */
};

/*
 * Adds `word` if it starts as typed, and has no character that any shell would act on. So no script
 * needs to quote, whoever chose the word. `help` may be NULL.
 */
void menu_add(struct menu *menu, const char *word, const char *help);
void menu_add_all(struct menu *menu, const struct strlist *words);
/* `choices` are as in "table|json|plain". */
void menu_add_choices(struct menu *menu, const char *choices);
