/* text.h - UTF-8, sanitising, shell quoting and spelling suggestions. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/strlist.h"

#define TEXT_REPLACEMENT 0xfffd

/* Decodes a character and returns its length. An invalid byte is TEXT_REPLACEMENT, length 1. */
size_t text_decode(const char *bytes, size_t len, uint32_t *character);
void text_encode(struct buffer *out, uint32_t character);
/* `len`, minus an incomplete final character. */
size_t text_whole_len(const char *bytes, size_t len);

/* Control characters, line separators and direction overrides. */
static inline bool text_is_control(uint32_t c)
{
	return c < 0x20 || (c >= 0x7f && c < 0xa0) || (c >= 0x2028 && c <= 0x202e) ||
	       (c >= 0x2066 && c <= 0x2069);
}

/* One line that is safe on a terminal: controls and direction overrides become '?'. */
char *text_sanitise(const char *text);
/* The same for at most `max` bytes of it, and an ellipsis if there is more. */
char *text_excerpt(const char *text, size_t max);
/* Quote words for a shell, where they need it. */
char *text_quote(const char *word);
char *text_quote_all(const struct strlist *words);
/* How much of a word an error may print: not the value of NAME=VALUE, which may be a secret. */
int text_name_len(const char *word);

bool text_equal(const char *a, const char *b); /* either may be NULL */
/* What follows `prefix` in `text`, or NULL. */
const char *skip_prefix(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);
/* Whether fnmatch, with `flags`, accepts it for one of the space-separated `patterns`. */
bool text_matches_any(const char *text, const char *patterns, int flags);
/* Removes white space from both ends, in place. */
char *text_trim(char *text);

/* Spelling suggestions: set `typed`, add each candidate, read `best` (NULL if none is close). */
struct suggest {
	const char *typed;
	const char *best;
	size_t distance;
};

void suggest_add(struct suggest *nearest, const char *candidate);
