/* json_escape.c - write bytes as the inside of a JSON string, eight at a time where it can. */
#include "core/base/json_escape.h"

#include <string.h>

#include "core/base/text.h"

/* For one byte of input: \u0000. */
#define ESCAPE_LEN_MAX 6
/* Room is reserved for this much input at a time. */
#define BATCH 4096
#define EACH_BYTE(value) (UINT64_C(0x0101010101010101) * (value))

/* How many of the eight bytes at `bytes` are printable ASCII other than a quote or a backslash. */
static size_t count_plain(const char *bytes)
{
	uint64_t word;

	memcpy(&word, bytes, sizeof(word));
	word = le64toh(word);

	/* A borrow or carry can set a wrong bit only above a right one. */
	uint64_t others = (word - EACH_BYTE(' ')) | (word + EACH_BYTE(1)) | word |
			  ((word ^ EACH_BYTE('"')) - EACH_BYTE(1)) |
			  ((word ^ EACH_BYTE('\\')) - EACH_BYTE(1));

	others &= EACH_BYTE(0x80);
	return others ? (size_t)__builtin_ctzll(others) / 8 : sizeof(word);
}

/* Writes one character at `*to`, and returns its length in `bytes`. */
static size_t escape_character(const char *bytes, size_t len, char **to)
{
	static const char hex[] = "0123456789abcdef";
	uint32_t c = (unsigned char)bytes[0];
	size_t used = c < 0x80 ? 1 : text_decode(bytes, len, &c);

	if (c == '"' || c == '\\' || c == '\n')
		*to = mempcpy(*to, (char[]){ '\\', c == '\n' ? 'n' : (char)c }, 2);
	else if (c < ' ' || (c >= 0x7f && c < 0xa0))
		*to = mempcpy(*to, (char[]){ '\\', 'u', '0', '0', hex[c >> 4], hex[c & 15] }, 6);
	else if (c == TEXT_REPLACEMENT)
		*to = mempcpy(*to, "\xef\xbf\xbd", 3);
	else
		for (size_t i = 0; i < used; i++)
			*(*to)++ = bytes[i];
	return used;
}

void json_escape(struct buffer *out, const char *bytes, size_t len)
{
	for (size_t at = 0; at < len;) {
		size_t end = MIN(len, at + BATCH);
		char *start = buffer_reserve(out, (end - at) * ESCAPE_LEN_MAX + sizeof(uint64_t));
		char *to = start;

		while (at < end) {
			size_t plain = 0;

			if (at + sizeof(uint64_t) <= len) {
				plain = count_plain(bytes + at);
				memcpy(to, bytes + at, sizeof(uint64_t));
				to += plain;
				at += plain;
			}
			if (plain < sizeof(uint64_t) && at < end)
				at += escape_character(bytes + at, len - at, &to);
		}
		buffer_commit(out, to - start);
	}
}
