/* text.c - UTF-8, sanitising, shell quoting and spelling suggestions. */
#include "core/base/text.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

/* Words longer than this are not compared for spelling. */
#define WORD_MAX 64

static size_t sequence_len(unsigned char lead)
{
	if (lead < 0xc2 || lead > 0xf4)
		return 1;
	return lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
}

size_t text_decode(const char *bytes, size_t len, uint32_t *character)
{
	static const uint32_t least[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	const unsigned char *in = (const unsigned char *)bytes;
	size_t need = sequence_len(in[0]);
	uint32_t value = in[0] & (0x7f >> need);

	*character = in[0] < 0x80 ? in[0] : TEXT_REPLACEMENT;
	if (need == 1 || need > len)
		return 1;
	for (size_t i = 1; i < need; i++) {
		if ((in[i] & 0xc0) != 0x80)
			return 1;
		value = value << 6 | (in[i] & 0x3f);
	}
	if (value < least[need] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
		return 1;
	*character = value;
	return need;
}

void text_encode(struct buffer *out, uint32_t character)
{
	static const unsigned char leads[] = { 0, 0xc0, 0xe0, 0xf0 };
	int more = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);

	buffer_add_byte(out, (char)(leads[more] | character >> (6 * more)));
	while (more--)
		buffer_add_byte(out, (char)(0x80 | (character >> (6 * more) & 0x3f)));
}

size_t text_whole_len(const char *bytes, size_t len)
{
	for (size_t back = 1; back <= 3 && back <= len; back++) {
		unsigned char byte = bytes[len - back];

		if ((byte & 0xc0) != 0x80)
			return sequence_len(byte) > back ? len - back : len;
	}
	return len;
}

char *text_sanitise(const char *text)
{
	struct buffer out = { 0 };
	size_t at = 0;

	while (text[at] >= ' ' && text[at] <= '~')
		at++;
	buffer_add(&out, text, at);
	for (size_t len = strlen(text); at < len;) {
		uint32_t c;

		at += text_decode(text + at, len - at, &c);
		text_encode(&out, c == '\t' || c == '\n' ? ' ' : text_is_control(c) ? '?' : c);
	}
	return buffer_take(&out);
}

char *text_quote(const char *word)
{
	struct buffer out = { 0 };
	const char *at = word;

	while (*at && (isalnum((unsigned char)*at) || strchr("_-+=/.,:@%", *at)))
		at++;
	if (*word && !*at)
		return xstrdup(word);
	buffer_add_byte(&out, '\'');
	for (at = word; *at; at++)
		buffer_add(&out, *at == '\'' ? "'\\''" : at, *at == '\'' ? 4 : 1);
	buffer_add_byte(&out, '\'');
	return buffer_take(&out);
}

char *text_quote_all(const struct strlist *words)
{
	auto_strlist struct strlist quoted = { 0 };

	strlist_each (word, words)
		strlist_adopt(&quoted, text_quote(word));
	return strlist_join(&quoted, " ");
}

int text_name_len(const char *word)
{
	size_t len = strcspn(word, "=");

	return (int)len + (word[len] == '=');
}

bool text_equal(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) == 0 : a == b;
}

const char *skip_prefix(const char *text, const char *prefix)
{
	while (*prefix)
		if (*text++ != *prefix++)
			return NULL;
	return text;
}

/* Compares the first and the last letter, in any case, which is faster than fnmatch. */
static bool may_match(const char *text, size_t len, const char *pattern, size_t pattern_len)
{
	const int fold = 'a' - 'A';
	unsigned char first = pattern[0], last = pattern[pattern_len - 1];

	return (!(isalnum(first) || first == '.') || (text[0] | fold) == (first | fold)) &&
	       (!isalnum(last) || (len && (text[len - 1] | fold) == (last | fold)));
}

bool text_matches_any(const char *text, const char *patterns, int flags)
{
	size_t len = strlen(text);

	for (const char *end; *patterns; patterns = end + (*end == ' ')) {
		end = strchrnul(patterns, ' ');
		if (end == patterns || !may_match(text, len, patterns, end - patterns))
			continue;

		auto_free char *pattern = xstrndup(patterns, end - patterns);

		if (fnmatch(pattern, text, flags) == 0)
			return true;
	}
	return false;
}

bool text_ends_with(const char *text, const char *suffix)
{
	size_t len = strlen(text), tail = strlen(suffix);

	return len >= tail && strcmp(text + len - tail, suffix) == 0;
}

char *text_trim(char *text)
{
	size_t lead = strspn(text, " \t\r\n"), len = strlen(text + lead);

	while (len && strchr(" \t\r\n", text[lead + len - 1]))
		len--;
	memmove(text, text + lead, len);
	text[len] = '\0';
	return text;
}

/* The number of insertions, deletions, substitutions and transpositions from `a` to `b`. */
static size_t edit_distance(const char *a, size_t a_len, const char *b, size_t b_len)
{
	unsigned char cost[WORD_MAX + 1][WORD_MAX + 1];

	for (size_t i = 0; i <= a_len; i++) {
		for (size_t j = 0; j <= b_len; j++) {
			if (!i || !j) {
				cost[i][j] = i + j;
				continue;
			}

			bool same = tolower((unsigned char)a[i - 1]) ==
				    tolower((unsigned char)b[j - 1]);
			int best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;

			best = MIN(best, cost[i - 1][j - 1] + !same);
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				best = MIN(best, cost[i - 2][j - 2] + 1);
			cost[i][j] = best;
		}
	}
	return cost[a_len][b_len];
}

void suggest_add(struct suggest *nearest, const char *candidate)
{
	size_t typed_len = strlen(nearest->typed), len = strlen(candidate);

	if (typed_len > WORD_MAX || len > WORD_MAX)
		return;

	size_t distance = edit_distance(nearest->typed, typed_len, candidate, len);

	if (typed_len >= 3 && skip_prefix(candidate, nearest->typed))
		distance = MIN(distance, 2);
	if (distance > MAX(2, typed_len / 3) || distance >= MAX(typed_len, len))
		return;
	if (!nearest->best || distance < nearest->distance) {
		nearest->best = candidate;
		nearest->distance = distance;
	}
}

char *text_excerpt(const char *text, size_t max)
{
	size_t len = text_whole_len(text, strnlen(text, max));
	auto_free char *start = xstrndup(text, len);
	auto_free char *safe = text_sanitise(start);

	return xasprintf("%s%s", safe, text[len] ? "…" : "");
}
