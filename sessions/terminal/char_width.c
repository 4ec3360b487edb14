/* char_width.c - call wcwidth in a UTF-8 locale, loaded on first use, and cache the results. */
#include "sessions/terminal/char_width.h"

#include <locale.h>
#include <wchar.h>

#include "core/base/memory.h"
#include "core/base/text.h"

#define FIRST_COMBINING 0x300
#define EMOJI_PRESENTATION 0xfe0f

/* For characters newer than libc, and for a system that has no UTF-8 locale. */
static const struct {
	uint32_t first, last;
	int width;
} blocks[] = {
	{ 0x300, 0x36f, 0 },     { 0x1100, 0x115f, 2 },   { 0x200b, 0x200f, 0 },
	{ 0x2e80, 0xa4cf, 2 },   { 0xac00, 0xd7a3, 2 },   { 0xf900, 0xfaff, 2 },
	{ 0xfe00, 0xfe0f, 0 },   { 0xff01, 0xff60, 2 },   { 0x1f300, 0x1f6ff, 2 },
	{ 0x1f900, 0x1faff, 2 }, { 0x20000, 0x3fffd, 2 },
};

static int libc_width(uint32_t character)
{
	static const char *const names[] = { "C.UTF-8", "en_US.UTF-8" };
	static locale_t utf8;
	static size_t tried;

	while (!utf8 && tried < ARRAY_LEN(names))
		utf8 = newlocale(LC_CTYPE_MASK, names[tried++], NULL);
	if (!utf8)
		return -1;

	locale_t previous = uselocale(utf8);
	int width = wcwidth((wchar_t)character);

	uselocale(previous);
	return width;
}

static int compute_width(uint32_t character)
{
	int width = libc_width(character);

	for (size_t i = 0; width < 0 && i < ARRAY_LEN(blocks); i++)
		if (character >= blocks[i].first && character <= blocks[i].last)
			width = blocks[i].width;
	return width < 0 ? 1 : MIN(width, 2);
}

int char_width(uint32_t character)
{
	static uint32_t cache[256]; /* a character, and its width in the two bits below it */
	uint32_t *slot = &cache[character % ARRAY_LEN(cache)];

	if (character < FIRST_COMBINING)
		return 1;
	if (*slot >> 2 != character)
		*slot = character << 2 | compute_width(character);
	return (int)(*slot & 3);
}

static bool is_skin_tone(uint32_t c)
{
	return c >= 0x1f3fb && c <= 0x1f3ff;
}

static bool is_flag_letter(uint32_t c)
{
	return c >= 0x1f1e6 && c <= 0x1f1ff;
}

/* The blocks that hold Unicode's Extended_Pictographic, without lines and block elements. */
static bool is_pictograph(uint32_t c)
{
	return c == 0xa9 || c == 0xae || (c >= 0x203c && c < 0x2500) ||
	       (c >= 0x25a0 && c < 0x2c00) || (c >= 0x1f000 && c < 0x1fb00);
}

bool char_is_emoji_modifier(uint32_t character)
{
	return is_skin_tone(character) || is_flag_letter(character);
}

bool char_continues_emoji(uint32_t first, uint32_t last, int count, uint32_t next)
{
	bool keycap = first == '#' || first == '*' || (first >= '0' && first <= '9');

	if (next == EMOJI_PRESENTATION)
		return keycap || is_pictograph(first);
	if (is_flag_letter(next))
		return count == 1 && is_flag_letter(first);
	if (is_skin_tone(next))
		return is_pictograph(first) && !is_skin_tone(last);
	return last == CHAR_JOINER && is_pictograph(first) && is_pictograph(next);
}

struct char_cluster char_cluster(const char *text, size_t len)
{
	uint32_t first, last, next;
	struct char_cluster cluster = { .len = text_decode(text, len, &first) };

	last = first;
	for (int count = 1; cluster.len < len && text[cluster.len] & 0x80; count++, last = next) {
		size_t size = text_decode(text + cluster.len, len - cluster.len, &next);

		if (char_continues_emoji(first, last, count, next))
			cluster.emoji = true;
		else if (char_width(next))
			break;
		cluster.len += size;
	}
	cluster.width = cluster.emoji ? 2 : char_width(first);
	return cluster;
}
