/* word_diff.c - compare two lines by the longest common subsequence of their words. */
#include "tui/dashboard/widgets/word_diff.h"

#include <string.h>

#include "core/base/text.h"

/* Scripts from here on have no spaces, so each character is a word. */
#define UNSPACED_FIRST 0x2e80
/* Marks need one byte in this many of the shorter line to be common. */
#define COMMON_SHARE 3

struct words {
	const char *text;
	struct highlight *items;
	size_t count;
};

static bool is_letter(uint32_t c)
{
	return c == '_' || (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') ||
	       (c >= 0x80 && c < UNSPACED_FIRST);
}

/* A word is a run of letters, a run of blanks, or any other character. */
static size_t word_len(const char *text)
{
	size_t len = strspn(text, " \t");

	if (len)
		return len;
	while (text[len]) {
		uint32_t c;
		size_t more = text_decode(text + len, strnlen(text + len, 4), &c);

		if (!is_letter(c))
			return len ?: more;
		len += more;
	}
	return len;
}

static void split(struct words *words)
{
	for (size_t at = 0, len; words->text[at]; at += len) {
		len = word_len(words->text + at);
		*array_push(words->items, words->count) =
			(struct highlight){ .start = at, .end = at + len };
	}
}

static bool same(const struct words sides[2], size_t old, size_t new)
{
	const struct highlight *a = &sides[0].items[old], *b = &sides[1].items[new];

	return a->end - a->start == b->end - b->start &&
	       memcmp(sides[0].text + a->start, sides[1].text + b->start, a->end - a->start) == 0;
}

/* Sets `kept` for the common words of one side, among `counts` words from `first` on. */
static void keep_common(const struct words sides[2], size_t first, const size_t counts[2], int side,
			bool *kept)
{
	uint8_t longest[WORD_DIFF_MAX + 1][WORD_DIFF_MAX + 1] = { 0 };

	for (size_t i = counts[0]; i-- > 0;)
		for (size_t j = counts[1]; j-- > 0;)
			longest[i][j] = same(sides, first + i, first + j)
						? longest[i + 1][j + 1] + 1
						: MAX(longest[i + 1][j], longest[i][j + 1]);
	for (size_t i = 0, j = 0; i < counts[0] && j < counts[1];) {
		bool common = same(sides, first + i, first + j);
		bool skips_old = longest[i + 1][j] >= longest[i][j + 1];

		kept[first + (side ? j : i)] |= common;
		i += common || skips_old;
		j += common || !skips_old;
	}
}

static size_t count_marks(const char *text, size_t len)
{
	size_t count = 0;

	for (size_t i = 0; i < len; i++)
		count += text[i] != ' ' && text[i] != '\t';
	return count;
}

/* Changes with only blanks between them become one. `common` gets the size of the rest. */
static size_t list_changes(const struct words *words, const bool *kept, struct highlight *changed,
			   size_t *common)
{
	size_t count = 0;
	bool joins = false;

	for (size_t i = 0; i < words->count; i++) {
		const struct highlight *word = &words->items[i];
		size_t marks = count_marks(words->text + word->start, word->end - word->start);

		if (kept[i])
			*common += marks;
		else if (joins)
			changed[count - 1].end = word->end;
		else
			changed[count++] = *word;
		joins = !kept[i] || (joins && !marks);
	}
	return count;
}

size_t word_diff(const char *old, const char *new, bool of_new,
		 struct highlight changed[WORD_DIFF_MAX])
{
	struct words sides[2] = { { .text = old }, { .text = new } };
	size_t first = 0, common = 0;

	split(&sides[0]);
	split(&sides[1]);

	const struct words *own = &sides[of_new];
	size_t ends[2] = { sides[0].count, sides[1].count };
	auto_free bool *kept = xcalloc(own->count + 1, sizeof(*kept));

	while (first < MIN(ends[0], ends[1]) && same(sides, first, first))
		kept[first++] = true;
	while (first < MIN(ends[0], ends[1]) && same(sides, ends[0] - 1, ends[1] - 1)) {
		ends[!of_new]--;
		kept[--ends[of_new]] = true;
	}

	const size_t counts[2] = { ends[0] - first, ends[1] - first };

	if (MAX(counts[0], counts[1]) <= WORD_DIFF_MAX)
		keep_common(sides, first, counts, of_new, kept);

	size_t count = list_changes(own, kept, changed, &common);
	size_t shorter = MIN(count_marks(old, strlen(old)), count_marks(new, strlen(new)));

	free(sides[0].items);
	free(sides[1].items);
	return common && common * COMMON_SHARE >= shorter ? count : 0;
}
