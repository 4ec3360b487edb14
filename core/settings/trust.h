/* trust.h - the user's answers about projects' own settings, each kept against a path and a hash.
 */
#pragma once

#include "core/base/json.h"

enum trust {
	TRUST_NEEDLESS, /* the project asks for nothing that needs it */
	TRUST_GRANTED,
	TRUST_UNKNOWN, /* never asked */
	TRUST_CHANGED, /* answered, but for other bytes */
	TRUST_REFUSED,
};

/* A damaged answer counts as none. */
enum trust trust_lookup(const char *dir, const char *hash);

/* Both leave an event. `trust_forget` fails with ENOENT when there was no answer. */
int trust_keep(const char *dir, const char *hash, bool granted, struct error *err);
int trust_forget(const char *dir, struct error *err);

/* Leaves an event for a decision that is not kept. */
void trust_note(const char *decision, const char *dir, const char *hash);

/* The directories that have an answer, in order. */
void trust_list(struct strlist *dirs);
