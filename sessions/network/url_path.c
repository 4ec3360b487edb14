/*
 * url_path.c - normalise the untrusted path of a request (RFC 3986, 6.2.2). No I/O.
 *
 * A path that servers route in different ways has no normal form: a rule could match one resource
 * while the server acts on another.
 */
#include "sessions/network/url_path.h"

#include <ctype.h>
#include <string.h>

#include "core/base/text.h"

const char *url_path_start(const char *target)
{
	const char *authority = skip_prefix(target, "http://") ?: skip_prefix(target, "https://");

	return authority ? authority + strcspn(authority, "/?") : target;
}

/* The byte that an escape at the start of `text` stands for, or -1. */
static int read_escape(const char *text, size_t len)
{
	if (len < 3 || text[0] != '%' || !isxdigit((unsigned char)text[1]) ||
	    !isxdigit((unsigned char)text[2]))
		return -1;
	return (int)strtol((char[]){ text[1], text[2], 0 }, NULL, 16);
}

void url_path_decode(const char *text, size_t len, struct buffer *out)
{
	for (size_t at = 0; at < len;) {
		int byte = read_escape(text + at, len - at);

		buffer_add_byte(out, (char)(byte > 0 ? byte : text[at]));
		at += byte > 0 ? 3 : 1;
	}
}

static bool is_dots(const char *segment)
{
	return text_equal(segment, ".") || text_equal(segment, "..");
}

static const char *check_segment(const char *segment)
{
	auto_buffer struct buffer decoded = { 0 };
	uint32_t character;

	for (const char *at = segment; (at = strchr(at, '%')); at++)
		if (read_escape(at, strnlen(at, 3)) <= 0)
			return "a malformed escape";
	url_path_decode(segment, strlen(segment), &decoded);

	const char *text = buffer_text(&decoded);

	if (strchr(segment, '#') || strpbrk(text, "\\;"))
		return "a backslash, a semicolon or a fragment";
	if (strchr(text, '/') || (is_dots(text) && !is_dots(segment)))
		return "an escaped slash or dot segment";
	for (size_t at = 0, len; at < decoded.len; at += len) {
		len = text_decode(text + at, decoded.len - at, &character);
		if (read_escape(text + at, decoded.len - at) >= 0)
			return "a double escape";
		if (text_is_control(character) || character == TEXT_REPLACEMENT)
			return "a control character or invalid UTF-8";
	}
	return NULL;
}

const char *url_path_normalize(const char *path, struct buffer *out)
{
	auto_free char *copy = xstrndup(path, strcspn(path, "?"));
	size_t start = out->len;
	bool is_folder = true;

	if (*copy && *copy != '/')
		return "no leading slash";
	for (char *rest = copy, *segment; (segment = strsep(&rest, "/"));) {
		const char *problem = *segment ? check_segment(segment) : NULL;

		if (problem)
			return problem;
		is_folder = !*segment || is_dots(segment);
		if (!is_folder) {
			buffer_printf(out, "/%s", segment);
		} else if (text_equal(segment, "..")) {
			if (out->len == start)
				return "a .. above the root";
			buffer_truncate(out, strrchr(out->data, '/') - out->data);
		}
	}
	if (is_folder)
		buffer_add_byte(out, '/');
	return NULL;
}
