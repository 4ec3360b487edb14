/*
 * clipboard_write.c - keep a session from naming a host file through the clipboard.
 *
 * The user's next paste would bring that text back as their own. Terminals filter a paste in
 * different ways, so this ignores every byte that one might remove, and refuses in doubt.
 */
#include "sessions/terminal/parse/clipboard_write.h"

#include <string.h>

#include "core/base/base64.h"
#include "core/base/text.h"
#include "sessions/terminal/csi.h"

#define CTRL_V 0x16

bool clipboard_starts_as_path(const char *text)
{
	return *text == '/' || skip_prefix(text, "~/") || skip_prefix(text, "file:");
}

/* Ctrl-V in any encoding, or a paste's marker. */
static bool has_key(const struct buffer *text)
{
	for (const char *at = buffer_text(text), *end = at + text->len; at < end; at++) {
		const char *final =
			*at == ESC && at[1] == '[' ? at + 2 + strspn(at + 2, "0123456789;:") : "";

		if (*at == CTRL_V || *final == 'u' || *final == '~')
			return true;
	}
	return false;
}

static bool has_extension(const char *line)
{
	split_each (extension, PICTURE_EXTENSIONS, " ")
		if (strcasestr(line, extension))
			return true;
	return false;
}

/* A paste counts only if each of its lines starts as a path. */
static bool names_picture(const struct buffer *text)
{
	auto_buffer struct buffer line = { 0 };
	bool escaped = false;

	for (size_t i = 0; i <= text->len; i++) {
		char byte = buffer_text(text)[i];

		escaped |= byte == ESC;
		if (byte > ' ' && byte <= '~' && !strchr("'\"\\", byte))
			buffer_add_byte(&line, byte);
		if (!line.len || (i < text->len && byte != '\n' && byte != '\r'))
			continue;
		if (!escaped && !clipboard_starts_as_path(line.data))
			return false;
		if (has_extension(line.data))
			return true;
		buffer_truncate(&line, 0);
	}
	return false;
}

bool clipboard_write_is_safe(const char *arguments)
{
	const char *digits = strchr(arguments, ';') ? strchr(arguments, ';') + 1 : arguments;
	auto_buffer struct buffer text = { 0 };
	const char *rest = digits + base64_decode(digits, &text);

	/* One character that is no digit clears the clipboard. Terminals differ on any other error.
	 */
	if (rest[strspn(rest, "=")] && strlen(digits) > 1)
		return false;
	return !has_key(&text) && !names_picture(&text);
}
