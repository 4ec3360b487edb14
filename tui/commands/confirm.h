/* confirm.h - ask the person at the terminal. */
#pragma once

#include "core/settings/settings.h"

enum answer {
	ANSWER_NONE,
	ANSWER_NO,
	ANSWER_YES
};

/* Whether stdin and stderr are a terminal on which we are in the foreground. */
bool confirm_is_possible(void);
/* Asks on stderr until it hears yes or no; Enter means no. ANSWER_NONE if nobody can answer. */
enum answer confirm_ask(const char *fmt, ...) printf_like(1, 2);

/* Prints on stderr all that the project's settings ask for. */
void confirm_show_asks(const struct settings *settings);
/*
 * Before a start: asks about project settings that have no answer yet, if it can, leaves an event
 * for what was decided, and prints the warnings.
 */
int confirm_trust(struct settings *settings, struct error *err);
