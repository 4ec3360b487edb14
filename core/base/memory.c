/* memory.c - allocators that exit instead of returning NULL. */
#include "core/base/memory.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void *checked(void *memory)
{
	if (!memory) {
		fputs("agenttop: out of memory\n", stderr);
		_exit(1);
	}
	return memory;
}

void *xmalloc(size_t size)
{
	return checked(malloc(size ? size : 1));
}

void *xcalloc(size_t count, size_t size)
{
	return checked(calloc(count ? count : 1, size ? size : 1));
}

void *xrealloc(void *old, size_t size)
{
	return checked(realloc(old, size ? size : 1));
}

char *xstrdup(const char *text)
{
	return checked(strdup(text));
}

char *xstrndup(const char *text, size_t len)
{
	return checked(strndup(text, len));
}

char *xvasprintf(const char *fmt, va_list ap)
{
	char *text, first[256];
	va_list again;

	/* vasprintf allocates twice, and most texts are short. */
	va_copy(again, ap);

	int len = vsnprintf(first, sizeof(first), fmt, again);

	va_end(again);
	if (len >= 0 && (size_t)len < sizeof(first))
		return memcpy(xmalloc(len + 1), first, len + 1);
	return checked(vasprintf(&text, fmt, ap) < 0 ? NULL : text);
}

char *xasprintf(const char *fmt, ...)
{
	va_list ap;

	va_start(ap, fmt);
	char *text = xvasprintf(fmt, ap);
	va_end(ap);
	return text;
}

void string_set(char **slot, const char *text)
{
	char *copy = text ? xstrdup(text) : NULL;

	free(*slot);
	*slot = copy;
}

void *array_grow(void *items, size_t count, size_t size)
{
	/* The capacity is implied: the next power of two. A short list of pointers never moves. */
	if ((count & (count - 1)) == 0)
		items = checked(
			reallocarray(items, MAX(count * 2, size > sizeof(void *) ? 1 : 8), size));
	memset((char *)items + count * size, 0, size);
	return items;
}
