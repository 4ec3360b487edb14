/* verbatim.c - JSON's grammar, copying each token that it accepts. */
#include "sessions/eval/verbatim.h"

#include <string.h>

#include "core/base/text.h"

#define DIGITS "0123456789"

struct scan {
	const char *at, *end;
	struct buffer out;
	bool has_nul;
};

static bool is_at(const struct scan *scan, const char *any_of)
{
	return scan->at < scan->end && *scan->at && strchr(any_of, *scan->at);
}

static bool take(struct scan *scan, const char *any_of)
{
	if (!is_at(scan, any_of))
		return false;
	buffer_add_byte(&scan->out, *scan->at++);
	return true;
}

static bool take_word(struct scan *scan, const char *word)
{
	size_t len = strlen(word);

	if ((size_t)(scan->end - scan->at) < len || memcmp(scan->at, word, len) != 0)
		return false;
	buffer_add_text(&scan->out, word);
	scan->at += len;
	return true;
}

static void skip_space(struct scan *scan)
{
	while (is_at(scan, " \t\r\n"))
		scan->at++;
}

static bool take_digits(struct scan *scan)
{
	bool any = false;

	while (take(scan, DIGITS))
		any = true;
	return any;
}

static bool take_number(struct scan *scan)
{
	take(scan, "-");
	if ((!take(scan, "0") && !take_digits(scan)) || (take(scan, ".") && !take_digits(scan)))
		return false;
	if (!take(scan, "eE"))
		return true;
	take(scan, "+-");
	return take_digits(scan);
}

/* Returns the UTF-16 unit of "uXXXX", or -1. */
static long take_unit(struct scan *scan)
{
	if (!take(scan, "u"))
		return -1;
	for (int i = 0; i < 4; i++)
		if (!take(scan, DIGITS "abcdefABCDEF"))
			return -1;
	return strtol(buffer_text(&scan->out) + scan->out.len - 4, NULL, 16);
}

static bool take_escape(struct scan *scan)
{
	if (take(scan, "\"\\/bfnrt"))
		return true;

	long unit = take_unit(scan);

	scan->has_nul |= unit == 0;
	if (unit < 0xd800 || unit > 0xdfff)
		return unit >= 0;
	if (unit > 0xdbff || !take(scan, "\\"))
		return false;
	unit = take_unit(scan);
	return unit >= 0xdc00 && unit <= 0xdfff;
}

static bool take_character(struct scan *scan)
{
	uint32_t c = 0;
	size_t len = scan->at < scan->end ? text_decode(scan->at, scan->end - scan->at, &c) : 0;

	buffer_add(&scan->out, scan->at, len);
	scan->at += len;
	return c >= 0x20 && (c != TEXT_REPLACEMENT || len > 1);
}

static bool take_string(struct scan *scan)
{
	skip_space(scan);
	if (!take(scan, "\""))
		return false;
	while (!take(scan, "\""))
		if (!(take(scan, "\\") ? take_escape(scan) : take_character(scan)))
			return false;
	skip_space(scan);
	return true;
}

static bool take_value(struct scan *scan, int depth);

static bool take_members(struct scan *scan, const char *closer, int depth)
{
	skip_space(scan);
	if (take(scan, closer))
		return true;
	do {
		if ((*closer == '}' && (!take_string(scan) || !take(scan, ":"))) ||
		    !take_value(scan, depth + 1))
			return false;
		skip_space(scan);
	} while (take(scan, ","));
	return take(scan, closer);
}

static bool take_value(struct scan *scan, int depth)
{
	skip_space(scan);
	if (depth > VERBATIM_DEPTH_MAX)
		return false;
	if (take(scan, "{"))
		return take_members(scan, "}", depth);
	if (take(scan, "["))
		return take_members(scan, "]", depth);
	if (is_at(scan, "\""))
		return take_string(scan);
	return take_word(scan, "true") || take_word(scan, "false") || take_word(scan, "null") ||
	       take_number(scan);
}

char *verbatim_check(const char *bytes, size_t len, bool *has_nul)
{
	struct scan scan = { .at = bytes, .end = bytes + len };
	bool valid = take_value(&scan, 0);
	auto_free char *text = buffer_take(&scan.out);

	skip_space(&scan);
	if (has_nul)
		*has_nul = scan.has_nul;
	return valid && scan.at == scan.end ? take_ptr(&text) : NULL;
}
