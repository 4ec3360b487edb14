/* strlist.h - a NULL-terminated list of owned strings, usable as argv. */
#pragma once

#include <string.h>

#include "core/base/memory.h"

/* All zeroes is an empty list. Once `items` is set, a NULL follows its `count` strings. */
struct strlist {
	char **items;
	size_t count;
};

#define strlist_each(name, list)                                                                   \
	for (const char *name, *const *name##_at = (const char *const *)(list)->items;             \
	     name##_at && ((name) = *name##_at); name##_at++)

/* Iterates over the pieces that `strlist_split` would give, without a list. */
#define split_each(name, text, separators)                                                         \
	for (char *name, *name##_copy auto_free = xstrdup(text), *name##_rest = name##_copy;       \
	     ((name) = strtok_r(name##_rest, separators, &name##_rest));)

void strlist_add(struct strlist *list, const char *text);
void strlist_adopt(struct strlist *list, char *text);
void strlist_add_once(struct strlist *list, const char *text);
void strlist_extend(struct strlist *list, const struct strlist *more);
/* Splits `text` at any of `separators`, omitting empty pieces. */
void strlist_split(struct strlist *list, const char *text, const char *separators);
void strlist_remove(struct strlist *list, size_t index);
void strlist_sort(struct strlist *list);
bool strlist_has(const struct strlist *list, const char *text);
char *strlist_join(const struct strlist *list, const char *separator);
/* "a, b and 3 more": the first `count` items, each cut at `item_len` bytes unless that is -1. */
char *strlist_join_some(const struct strlist *list, size_t count, int item_len);
void strlist_done(struct strlist *list);

/* For lists of NAME=VALUE. A NULL value removes the name. */
const char *strlist_get(const struct strlist *list, const char *name);
void strlist_set(struct strlist *list, const char *name, const char *value);

#define auto_strlist __attribute__((cleanup(strlist_done)))
