/*
 * encoding.c - recognise UTF-8, UTF-16 and UTF-32, with or without a mark.
 *
 * A JSON file starts with a mark or an ASCII character, so its first unit tells the encoding.
 */
#include "core/settings/encoding.h"

#include <string.h>

#include "core/base/text.h"

#define MARK 0xfeff
#define UTF8_MARK "\xef\xbb\xbf"

static uint32_t unit_at(const char *bytes, struct encoding encoding)
{
	uint32_t unit = 0;

	for (int i = 0; i < encoding.width; i++)
		unit = unit << 8 |
		       (unsigned char)bytes[encoding.big_endian ? i : encoding.width - 1 - i];
	return unit;
}

static struct encoding detect(const char *bytes, size_t len)
{
	static const struct encoding wide[] = {
		{ .width = 4 },
		{ .width = 4, .big_endian = true },
		{ .width = 2 },
		{ .width = 2, .big_endian = true },
	};

	for (size_t i = 0; i < ARRAY_LEN(wide); i++) {
		struct encoding guess = wide[i];
		uint32_t first = len >= (size_t)guess.width ? unit_at(bytes, guess) : 0;

		guess.marked = first == MARK;
		if (guess.marked || (first > 0 && first < 0x80))
			return guess;
	}
	return (struct encoding){ .width = 1, .marked = len >= 3 && !memcmp(bytes, UTF8_MARK, 3) };
}

bool encoding_decode(const char *bytes, size_t len, struct encoding *found, struct buffer *out)
{
	*found = detect(bytes, len);

	size_t width = found->width, at = !found->marked ? 0 : width == 1 ? 3 : width;

	if (width == 1) {
		buffer_add(out, len ? bytes + at : "", len - at);
		return true;
	}
	buffer_add_text(out, "");
	for (; at + width <= len; at += width) {
		uint32_t c = unit_at(bytes + at, *found);
		uint32_t next = width == 2 && at + 4 <= len ? unit_at(bytes + at + 2, *found) : 0;

		if (c >> 10 == 0xd800 >> 10 && next >> 10 == 0xdc00 >> 10) {
			c = 0x10000 + ((c & 0x3ff) << 10 | (next & 0x3ff));
			at += width;
		}
		if (c > 0x10ffff || (c >= 0xd800 && c <= 0xdfff))
			return false;
		text_encode(out, c);
	}
	return at == len;
}

static void add_unit(struct buffer *out, uint32_t unit, struct encoding encoding)
{
	for (int i = 0; i < encoding.width; i++)
		buffer_add_byte(
			out,
			(char)(unit >> 8 * (encoding.big_endian ? encoding.width - 1 - i : i)));
}

void encoding_encode(const char *text, size_t len, struct encoding encoding, struct buffer *out)
{
	if (encoding.width <= 1) {
		buffer_add_text(out, encoding.marked ? UTF8_MARK : "");
		buffer_add(out, text, len);
		return;
	}
	if (encoding.marked)
		add_unit(out, MARK, encoding);
	for (size_t at = 0; at < len;) {
		uint32_t c;

		at += text_decode(text + at, len - at, &c);
		if (encoding.width == 2 && c >= 0x10000) {
			add_unit(out, 0xd800 | (c - 0x10000) >> 10, encoding);
			c = 0xdc00 | (c & 0x3ff);
		}
		add_unit(out, c, encoding);
	}
}
