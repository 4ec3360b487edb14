/* mirrors.h - the package registries that the user's own tools are set up to use. */
#pragma once

#include <ev.h>

#include "core/base/strlist.h"

struct mirrors;

/*
 * Reads the user's configuration; `on_change` is called from the loop when the functions below may
 * say something new. `writable` is as in host.h.
 */
struct mirrors *mirrors_new(struct ev_loop *loop, const struct strlist *writable,
			    void (*on_change)(void *owner), void *owner);
void mirrors_free(struct mirrors *mirrors);

/* Adds what the tools say, starting those whose answers are not cached. Only the first call acts.
 */
void mirrors_inquire(struct mirrors *mirrors);

/* Whether the user wrote this place down, so that it may be on the user's private network. */
bool mirrors_is_chosen(const struct mirrors *mirrors, const char *host, int port);
/* What is known so far. */
const struct strlist *mirrors_rules(const struct mirrors *mirrors);
/* Whether a tool that has yet to answer is worth keeping a connection to `host` waiting. */
bool mirrors_may_learn(const struct mirrors *mirrors, const char *host);

/* `file` may start with "~" or a "$VARIABLE". Returns NULL if that is not set. */
char *mirrors_expand(const char *file);

/*
 * Adds a rule for each URL in `text` that follows one of `keys` (separated by spaces, in lower
 * case) or continues such a line. With no keys, for every URL.
 */
void mirrors_scan(const char *text, const char *keys, struct strlist *rules);
