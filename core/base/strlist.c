/* strlist.c - lists of strings: arguments, environments, paths. */
#include "core/base/strlist.h"

#include <string.h>

#include "core/base/buffer.h"

void strlist_adopt(struct strlist *list, char *text)
{
	if (!list->items)
		list->items = array_grow(NULL, 0, sizeof(char *));
	list->items[list->count++] = text;
	list->items = array_grow(list->items, list->count, sizeof(char *));
}

void strlist_add(struct strlist *list, const char *text)
{
	strlist_adopt(list, xstrdup(text));
}

void strlist_add_once(struct strlist *list, const char *text)
{
	if (!strlist_has(list, text))
		strlist_add(list, text);
}

void strlist_extend(struct strlist *list, const struct strlist *more)
{
	strlist_each (text, more)
		strlist_add(list, text);
}

void strlist_split(struct strlist *list, const char *text, const char *separators)
{
	while (*(text += strspn(text, separators))) {
		size_t len = strcspn(text, separators);

		strlist_adopt(list, xstrndup(text, len));
		text += len;
	}
}

void strlist_remove(struct strlist *list, size_t index)
{
	free(list->items[index]);
	memmove(&list->items[index], &list->items[index + 1],
		(list->count - index) * sizeof(char *));
	list->count--;
}

static int compare(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

void strlist_sort(struct strlist *list)
{
	if (list->count)
		qsort(list->items, list->count, sizeof(char *), compare);
}

bool strlist_has(const struct strlist *list, const char *text)
{
	strlist_each (item, list)
		if (strcmp(item, text) == 0)
			return true;
	return false;
}

char *strlist_join(const struct strlist *list, const char *separator)
{
	struct buffer joined = { 0 };

	for (size_t i = 0; i < list->count; i++) {
		buffer_add_text(&joined, i ? separator : "");
		buffer_add_text(&joined, list->items[i]);
	}
	return buffer_take(&joined);
}

char *strlist_join_some(const struct strlist *list, size_t count, int item_len)
{
	struct buffer joined = { 0 };

	for (size_t i = 0; i < list->count && i < count; i++)
		buffer_printf(&joined, "%s%.*s", i ? ", " : "", item_len, list->items[i]);
	if (list->count > count)
		buffer_printf(&joined, " and %zu more", list->count - count);
	return buffer_take(&joined);
}

void strlist_done(struct strlist *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->items[i]);
	free(list->items);
	*list = (struct strlist){ 0 };
}

static size_t find_name(const struct strlist *list, const char *name)
{
	size_t len = strlen(name), i = 0;

	while (i < list->count &&
	       ((len && list->items[i][0] != name[0]) || strncmp(list->items[i], name, len) != 0 ||
		list->items[i][len] != '='))
		i++;
	return i;
}

const char *strlist_get(const struct strlist *list, const char *name)
{
	size_t i = find_name(list, name);

	return i < list->count ? list->items[i] + strlen(name) + 1 : NULL;
}

void strlist_set(struct strlist *list, const char *name, const char *value)
{
	size_t i = find_name(list, name);
	char *pair = value ? xmalloc(strlen(name) + strlen(value) + 2) : NULL;

	if (pair)
		stpcpy(stpcpy(stpcpy(pair, name), "="), value);
	if (i < list->count)
		strlist_remove(list, i);
	if (pair)
		strlist_adopt(list, pair);
}
