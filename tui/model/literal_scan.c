/*
 * literal_scan.c - find literals in unfiltered output, with the compiler's vector types.
 *
 * The filter only removes or replaces bytes. So a literal in a filtered line is in the raw line
 * too, or else a prefix of it is, followed by a control character, or the line has a backspace.
 * Either way the raw line has each of its bytes, so memchr can pass over lines that lack one.
 */
#include "tui/model/literal_scan.h"

#include <string.h>

#define LANES ((size_t)16)
/* The bytes that are tested together. */
#define GROUP (4 * LANES)
/* How much of a literal the vectors compare. */
#define PREFIX 3
/* memchr and the vectors take turns. Skipping less than the minimum does not repay a turn. */
#define TURN_MIN ((size_t)256)
#define TURN_MAX ((size_t)16 << 10)
/* Also of a C1 control, in UTF-8. */
#define LATIN1_LEAD 0xc2

typedef unsigned char vector __attribute__((vector_size(LANES)));
typedef signed char signed_vector __attribute__((vector_size(LANES)));

struct prefix {
	vector bytes[PREFIX], folds[PREFIX];
};

/* Bytes that are read from one end. */
struct span {
	const char *bytes;
	size_t len;
	bool forwards;
};

static inline vector load(const char *bytes)
{
	vector loaded;

	memcpy(&loaded, bytes, sizeof(loaded));
	return loaded;
}

static inline bool is_zero(vector lanes)
{
	uint64_t halves[2];

	memcpy(halves, &lanes, sizeof(halves));
	return !(halves[0] | halves[1]);
}

static inline vector is_not_printable(vector bytes)
{
	return (vector)((signed_vector)(bytes + 1) <= ' ');
}

static inline vector equals(const struct prefix *prefix, int index, vector bytes)
{
	return (vector)((bytes | prefix->folds[index]) == prefix->bytes[index]);
}

static inline vector test_lanes(const struct prefix *prefix, const char *at)
{
	vector first = load(at), second = load(at + 1), third = load(at + 2);
	vector rest =
		equals(prefix, 1, second) & (equals(prefix, 2, third) | is_not_printable(third));

	return (equals(prefix, 0, first) & (rest | is_not_printable(second))) |
	       (vector)(first == '\b');
}

/* What follows the SGR sequences at `at`. A coloured log has one after many a prefix. */
static const char *skip_colours(const char *at, const char *end)
{
	while (end - at > 2 && at[0] == '\033' && at[1] == '[') {
		const char *final = at + 2;

		while (final < end && *final >= '0' && *final <= ';')
			final++;
		if (final == end || *final != 'm')
			break;
		at = final + 1;
	}
	return at;
}

/* Whether the filter may drop or replace this byte, and go on in the same line. */
static bool may_be_filtered(const char *at, const char *end)
{
	unsigned char byte = *at;

	if (byte == '\r')
		return at + 1 < end && at[1] != '\n';
	return (byte < ' ' && byte != '\n' && byte != '\t') || byte == 0x7f || byte == LATIN1_LEAD;
}

static bool may_begin_at(const struct literal *literal, const char *at, const char *end)
{
	for (size_t i = 0; i < literal->len; i++) {
		if (at == end)
			return false;
		if (((unsigned char)*at | literal->folds[i]) != literal->bytes[i])
			return i && may_be_filtered(at, end);
		at = skip_colours(at + 1, end);
	}
	return true;
}

/* Tests the places in `bytes` whose bit is set in `places`. */
static const char *find_among(const struct literals *literals, const char *bytes, uint64_t places,
			      const char *end, bool forwards)
{
	while (places) {
		int place = forwards ? __builtin_ctzll(places) : 63 - __builtin_clzll(places);

		for (size_t n = 0; n < literals->count; n++)
			if (bytes[place] == '\b' ||
			    may_begin_at(&literals->items[n], bytes + place, end))
				return bytes + place;
		places &= ~(UINT64_C(1) << place);
	}
	return NULL;
}

/* A bit for each lane that is set. */
static inline uint64_t lane_bits(vector lanes)
{
	const uint64_t gather = UINT64_C(0x0102040810204080), low = UINT64_C(0x0101010101010101);
	uint64_t halves[2];

	memcpy(halves, &lanes, sizeof(halves));
	return (le64toh(halves[0]) & low) * gather >> 56 |
	       (le64toh(halves[1]) & low) * gather >> 56 << 8;
}

static inline uint64_t test_group(const struct prefix *prefix, const char *at)
{
	vector a = test_lanes(prefix, at), b = test_lanes(prefix, at + LANES);
	vector c = test_lanes(prefix, at + 2 * LANES), d = test_lanes(prefix, at + 3 * LANES);

	if (is_zero(a | b | c | d))
		return 0;
	return lane_bits(a) | lane_bits(b) << LANES | lane_bits(c) << 2 * LANES |
	       lane_bits(d) << 3 * LANES;
}

/* Past the end of a short literal, any byte matches. */
static struct prefix prefix_of(const struct literal *literal)
{
	struct prefix prefix = { 0 };

	for (size_t i = 0; i < PREFIX; i++) {
		prefix.bytes[i] += (unsigned char)(i < literal->len ? literal->bytes[i] : 0xff);
		prefix.folds[i] += (unsigned char)(i < literal->len ? literal->folds[i] : 0xff);
	}
	return prefix;
}

/* Finds a literal that begins in `span`. It may go on up to `end`. */
static const char *find_in(const struct literals *literals, const struct prefix *prefixes,
			   struct span span, const char *end)
{
	size_t groups = howmany(span.len, GROUP);

	for (size_t i = 0; i < groups; i++) {
		size_t offset = (span.forwards ? i : groups - 1 - i) * GROUP;
		const char *at = span.bytes + offset;
		uint64_t places = 0;

		if ((size_t)(end - at) < GROUP + PREFIX)
			places = UINT64_MAX;
		else
			for (size_t n = 0; n < literals->count; n++)
				places |= test_group(&prefixes[n], at);
		if (!places)
			continue;
		places &= UINT64_MAX >> (GROUP - MIN(span.len - offset, GROUP));
		if ((at = find_among(literals, at, places, end, span.forwards)))
			return at;
	}
	return NULL;
}

static struct span span_first(struct span span, size_t len)
{
	len = MIN(len, span.len);
	return (struct span){ span.bytes + (span.forwards ? 0 : span.len - len), len,
			      span.forwards };
}

static struct span span_after(struct span span, size_t len)
{
	len = MIN(len, span.len);
	return (struct span){ span.bytes + (span.forwards ? len : 0), span.len - len,
			      span.forwards };
}

/* How many bytes come before the first `byte`: all of them if there is none. */
static size_t span_until(struct span span, int byte)
{
	const char *found = span.forwards ? memchr(span.bytes, byte, span.len)
					  : memrchr(span.bytes, byte, span.len);

	if (!found)
		return span.len;
	return span.forwards ? found - span.bytes : span.bytes + span.len - 1 - found;
}

/* How many of the first bytes lack, in both cases, some byte of the literal. */
static size_t count_lacking(const struct literal *literal, struct span span)
{
	size_t most = 0;

	for (size_t i = 0; i < literal->len && most < span.len; i++) {
		unsigned byte = literal->bytes[i], fold = literal->folds[i];

		/* A space may be a carriage return, and several bits do not give the two cases. */
		if (byte == ' ' || (fold & (fold - 1)))
			continue;

		size_t len = span_until(span, (int)byte);

		if (fold && len > most)
			len = span_until(span_first(span, len), (int)(byte ^ fold));
		most = MAX(most, len);
	}
	return most;
}

/* How many of the first bytes are lines that lack a byte of every literal. */
static size_t count_skipped(const struct literals *literals, struct span span)
{
	for (size_t n = 0; n < literals->count; n++)
		span = span_first(span, count_lacking(&literals->items[n], span));
	span.forwards = !span.forwards;
	return span.len - span_until(span, '\n');
}

/* The vectors take longer turns while memchr gains little, as it does if every byte is common. */
const char *literal_scan_find(const struct literals *literals, const char *bytes, size_t len,
			      bool forwards)
{
	struct prefix prefixes[LITERALS_MAX];
	struct span rest = { bytes, len, forwards };

	for (size_t n = 0; n < literals->count; n++)
		prefixes[n] = prefix_of(&literals->items[n]);
	for (size_t turn = TURN_MIN; rest.len;) {
		size_t lines = turn + span_until(span_after(rest, turn), '\n');
		const char *found =
			find_in(literals, prefixes, span_first(rest, lines), bytes + len);

		if (found)
			return found;
		rest = span_after(rest, lines);

		size_t skipped = count_skipped(literals, span_first(rest, TURN_MAX));

		rest = span_after(rest, skipped);
		turn = skipped >= TURN_MIN ? 1 : MIN(2 * turn + GROUP, TURN_MAX);
	}
	return NULL;
}

size_t literal_scan_count(char byte, const char *bytes, size_t len)
{
	size_t count = 0, at = 0;

	while (len - at >= LANES) {
		vector sums = { 0 };

		for (size_t i = MIN((len - at) / LANES, UINT8_MAX); i; i--, at += LANES)
			sums -= (vector)(load(bytes + at) == (unsigned char)byte);
		for (size_t lane = 0; lane < LANES; lane++)
			count += sums[lane];
	}
	for (; at < len; at++)
		count += bytes[at] == byte;
	return count;
}
