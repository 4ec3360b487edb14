/* recipe.h - the answers of the form for a new session, and the command line that they mean. */
#pragma once

#include "tui/dashboard/field.h"

enum ingredient {
	RECIPE_NAME,
	RECIPE_PROJECT,
	RECIPE_AGENT,
	RECIPE_COMMAND,
	RECIPE_PROMPT,
	RECIPE_NETWORK,
	RECIPE_HOSTS,
	RECIPE_CLONE,
	RECIPE_GITHUB,
	RECIPE_SSH,
	RECIPE_CLOUD,
	RECIPE_SECRET,
	INGREDIENTS,
};

struct recipe_item {
	const char *label, *help;
	const char *blank;      /* what an empty text means */
	struct field field;     /* unless there are choices */
	struct strlist choices; /* the first adds nothing to the command line */
	size_t chosen;
};

struct recipe {
	struct recipe_item items[INGREDIENTS];
	char *here; /* the current directory, as the project starts out */
};

void recipe_init(struct recipe *recipe);
void recipe_done(struct recipe *recipe);
/* A command or a prompt, for one: it depends on what is to run. */
bool recipe_asks_for(const struct recipe *recipe, enum ingredient ingredient);
/* What follows "agenttop". */
void recipe_words(const struct recipe *recipe, struct strlist *words);
