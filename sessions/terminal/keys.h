/* keys.h - what a terminal sends: keys by name, and telling typing from its own reports. */
#pragma once

#include "core/base/strlist.h"
#include "sessions/terminal/terminal.h"

#define KEYS_PASTE_START "\033[200~"
#define KEYS_PASTE_END "\033[201~"

/*
 * Appends what a key such as "Enter", "ctrl-c", "shift-tab" or "F5" sends in the modes that `term`
 * is in, which may be NULL. An unknown name is bad usage.
 */
int keys_encode(const struct terminal *term, const char *name, struct buffer *out,
		struct error *err);

/* The keys that have a name, without modifiers. */
void keys_names(struct strlist *names);

/* Whether input holds more than answers, focus reports, mouse motion and the release of keys. */
bool keys_are_typing(const char *bytes, size_t len);
