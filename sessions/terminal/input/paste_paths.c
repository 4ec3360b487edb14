/*
 * paste_paths.c - parse a paste as paths: quoted or escaped as for a shell, file URLs, or bare.
 *
 * clipboard_write.c has to refuse every text that this accepts.
 */
#include "sessions/terminal/input/paste_paths.h"

#include <ctype.h>
#include <string.h>

#include "core/base/text.h"
#include "sessions/terminal/parse/clipboard_write.h"

static void truncate_paths(struct paste_paths *paths, size_t count)
{
	for (; paths->count > count; paths->count--) {
		free(paths->items[paths->count - 1].typed);
		free(paths->items[paths->count - 1].path);
	}
}

void paste_paths_done(struct paste_paths *paths)
{
	truncate_paths(paths, 0);
	free(take_ptr(&paths->items));
}

/* NULL for a file of another machine. */
static char *path_of_url(const char *url)
{
	auto_buffer struct buffer path = { 0 };
	const char *at = skip_prefix(url, "//localhost") ?: skip_prefix(url, "//") ?: url;

	if (*at != '/')
		return NULL;
	for (; *at; at++) {
		bool encoded = *at == '%' && isxdigit((uint8_t)at[1]) && isxdigit((uint8_t)at[2]);
		long byte = encoded ? strtol((char[]){ at[1], at[2], '\0' }, NULL, 16) : *at;

		if (!byte)
			return NULL;
		buffer_add_byte(&path, (char)byte);
		at += encoded ? 2 : 0;
	}
	return buffer_take(&path);
}

/* The extension has to be written plainly too, with no escape in it. */
static bool is_picture(const char *typed, const char *path)
{
	const char *dot = strrchr(path, '.');

	split_each (extension, PICTURE_EXTENSIONS, " ")
		if (dot && strcasecmp(dot, extension) == 0)
			return strcasestr(typed, extension);
	return false;
}

static bool add_path(struct paste_paths *paths, const char *typed, size_t len, const char *word)
{
	const char *url = skip_prefix(word, "file:");
	char *path = !clipboard_starts_as_path(word) ? NULL
		     : url                           ? path_of_url(url)
						     : xstrdup(word);

	if (!path)
		return false;

	char *copy = xstrndup(typed, len);

	*array_push(paths->items, paths->count) =
		(struct pasted_path){ copy, path, is_picture(copy, path) };
	return true;
}

/* Returns the word's end, or NULL if a quote is left open. */
static const char *read_word(const char *at, struct buffer *word)
{
	char quote = 0;

	for (; *at && (quote || *at != ' '); at++) {
		if (*at == '\\' && at[1] && (!quote || (quote == '"' && strchr("\"\\$`", at[1]))))
			buffer_add_byte(word, *++at);
		else if (quote ? *at == quote : *at == '\'' || *at == '"')
			quote ^= *at;
		else
			buffer_add_byte(word, *at);
	}
	return quote ? NULL : at;
}

static bool add_words(struct paste_paths *paths, const char *line)
{
	for (const char *at = line; *at; at += strspn(at, " ")) {
		auto_buffer struct buffer word = { 0 };
		const char *end = read_word(at, &word);

		if (!end || !add_path(paths, at, end - at, buffer_text(&word)))
			return false;
		at = end;
	}
	return true;
}

/* A file manager copies a path as it is, with its spaces. */
static bool add_line(struct paste_paths *paths, const char *line)
{
	size_t before = paths->count;

	if (add_words(paths, line))
		return true;
	truncate_paths(paths, before);
	return add_path(paths, line, strlen(line), line);
}

bool paste_paths_may_follow(const char *text, size_t len)
{
	bool started = false;

	for (size_t i = 0; i < MIN(len, PASTE_PATHS_TEXT_MAX); i++) {
		bool is_space = text[i] == ' ' || text[i] == '\r' || text[i] == '\n';

		if (!is_space &&
		    ((uint8_t)text[i] < ' ' || (!started && !strchr("/~f'\"", text[i]))))
			return false;
		started |= !is_space;
	}
	return len <= PASTE_PATHS_TEXT_MAX;
}

bool paste_paths_parse(const char *text, size_t len, struct paste_paths *paths)
{
	if (!paste_paths_may_follow(text, len))
		return false;

	auto_free char *copy = xstrndup(text, len);

	split_each (line, copy, "\r\n")
		if (!add_line(paths, text_trim(line)))
			return false;
	for (size_t i = 0; i < paths->count; i++)
		if (paths->items[i].is_picture)
			return true;
	return false;
}
