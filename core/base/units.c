/* units.c - parse and format counts, sizes and times, independently of the locale. */
#include "core/base/units.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "core/base/text.h"

/* So that every quantity is exact as a JSON number. */
#define QUANTITY_MAX 9e15

struct unit {
	const char *spellings; /* each followed by a space */
	int64_t factor;
};

static const struct unit counts[] = { { " ", 1 }, { 0 } };
static const struct unit sizes[] = {
	{ " b ", 1 },
	{ "k kb kib ", INT64_C(1) << 10 },
	{ "m mb mib ", INT64_C(1) << 20 },
	{ "g gb gib ", INT64_C(1) << 30 },
	{ "t tb tib ", INT64_C(1) << 40 },
	{ 0 },
};
static const struct unit times[] = {
	{ "ms ", 1 },
	{ " s sec second seconds ", 1000 },
	{ "m min minute minutes ", 60000 },
	{ "h hour hours ", 3600000 },
	{ "d day days ", 86400000 },
	{ "w week weeks ", 604800000 },
	{ 0 },
};

static int64_t factor_of(const struct unit *unit, const char *suffix)
{
	size_t len = strlen(suffix);

	for (; unit->spellings; unit++)
		for (const char *at = unit->spellings; *at; at = strchr(at, ' ') + 1)
			if (strcspn(at, " ") == len && strncasecmp(at, suffix, len) == 0)
				return unit->factor;
	return 0;
}

static bool parse(const char *typed, const struct unit *units, int64_t *out)
{
	auto_free char *text = text_trim(xstrdup(typed));
	const char *at = text;
	double digits = 0, scale = 1;

	for (; isdigit((unsigned char)*at); at++)
		digits = digits * 10 + (*at - '0');
	if (*at == '.' && isdigit((unsigned char)at[1])) {
		for (at++; isdigit((unsigned char)*at); at++) {
			digits = digits * 10 + (*at - '0');
			scale *= 10;
		}
	}

	int64_t factor = factor_of(units, at + strspn(at, " "));
	double value = digits * (double)factor / scale;

	if (at == text || !factor || (factor == 1 && scale > 1) || !(value <= QUANTITY_MAX))
		return false;
	*out = value > 0 && value < 1 ? 1 : (int64_t)value;
	return true;
}

/* One quantity, or the sum of several that each have a unit: 1h30m. */
static bool parse_duration(const char *text, int64_t *ms)
{
	int64_t sum = 0, part_ms;

	if (parse(text, times, ms))
		return true;
	do {
		size_t number = strspn(text, " 0123456789.");
		size_t unit = strcspn(text + number, "0123456789.");
		auto_free char *part = xstrndup(text, number + unit);

		if (!unit || !parse(part, times, &part_ms) ||
		    (sum += part_ms) > (int64_t)QUANTITY_MAX)
			return false;
		text += number + unit;
	} while (*text);
	*ms = sum;
	return true;
}

int units_parse_count(const char *text, int64_t *count, struct error *err)
{
	return parse(text, counts, count) ? 0 : fail_usage(err, "'%s' is not a whole number", text);
}

int units_parse_size(const char *text, int64_t *bytes, struct error *err)
{
	if (parse(text, sizes, bytes))
		return 0;
	fail_usage(err, "'%s' is not a size", text);
	return fail_hint(err, "give bytes, or a number with K, M or G: 4096, 16M, 5G");
}

int units_parse_time(const char *text, int64_t *ms, struct error *err)
{
	if (parse_duration(text, ms))
		return 0;
	fail_usage(err, "'%s' is not a time", text);
	return fail_hint(err, "give seconds, or a number with ms, s, m or h: 90, 500ms, 2h");
}

static struct tm local_time(int64_t unix_ms)
{
	time_t seconds = MAX(unix_ms, 0) / 1000;
	struct tm tm = { 0 };

	localtime_r(&seconds, &tm);
	return tm;
}

/* What follows a date: nothing, or a time with optional seconds, fraction and zone. */
static bool parse_clock(const char *text, struct tm *tm, int64_t *unix_ms)
{
	const char *rest = text;
	int64_t fraction_ms = 0;
	struct tm zone = { 0 };

	if (*text && (!strchr("Tt ", *text) || !(rest = strptime(text + 1, "%H:%M", tm))))
		return false;
	if (*rest == ':' && !(rest = strptime(rest, ":%S", tm)))
		return false;
	if (*rest == '.')
		for (int scale = 100; isdigit((unsigned char)*++rest); scale /= 10)
			fraction_ms += (int64_t)(*rest - '0') * scale;

	const char *end = *rest ? strptime(rest, "%z", &zone) : rest;

	*unix_ms = (*rest ? timegm(tm) - zone.tm_gmtoff : mktime(tm)) * 1000 + fraction_ms;
	return end && !*end;
}

/* The latest moment at which the clock showed that time. */
static bool parse_time_of_day(const char *text, int64_t *unix_ms)
{
	auto_free char *clock = xasprintf("T%s", text);
	int64_t now_ms = units_now_ms();

	for (int days = 0; days < 2; days++) {
		struct tm tm = local_time(now_ms);

		tm.tm_mday -= days;
		tm.tm_sec = 0;
		tm.tm_isdst = -1;
		if (!parse_clock(clock, &tm, unix_ms))
			return false;
		if (*unix_ms <= now_ms)
			break;
	}
	return true;
}

int units_parse_since(const char *text, int64_t *unix_ms, struct error *err)
{
	struct tm tm = { .tm_isdst = -1 };
	const char *clock = strptime(text, "%Y-%m-%d", &tm);
	int64_t age_ms;

	if (text_equal(text, "today")) {
		*unix_ms = units_midnight_ms(units_now_ms());
	} else if (parse_duration(text, &age_ms)) {
		*unix_ms = MAX(units_now_ms() - age_ms, 0);
	} else if (clock ? !parse_clock(clock, &tm, unix_ms) : !parse_time_of_day(text, unix_ms)) {
		fail_usage(err, "'%s' is not an age or a date", text);
		return fail_hint(err,
				 "write 30m, 7d, today, 14:00, 2025-03-31 or 2025-03-31T14:00");
	}
	return 0;
}

struct label units_size(uint64_t bytes)
{
	struct label label;
	const char *unit = "BKMGTPE";
	uint64_t tenths = bytes % 1024;

	for (; bytes >= 1024; unit++) {
		tenths = bytes % 1024 * 10 / 1024;
		bytes /= 1024;
	}
	if (*unit != 'B' && bytes < 10)
		snprintf(label.text, sizeof(label.text), "%d.%d%c", (int)bytes, (int)tenths, *unit);
	else
		snprintf(label.text, sizeof(label.text), "%d%c", (int)bytes, *unit);
	return label;
}

struct label units_age(int64_t ms)
{
	static const int64_t seconds_in[] = { 1, 60, 3600, 86400 };
	struct label label;
	int64_t seconds = MAX(ms, 0) / 1000;
	size_t i = ARRAY_LEN(seconds_in) - 1;

	while (i && seconds < seconds_in[i])
		i--;
	snprintf(label.text, sizeof(label.text), "%" PRId64 "%c", seconds / seconds_in[i],
		 "smhd"[i]);
	return label;
}

struct label units_timestamp(int64_t unix_ms)
{
	struct label label;
	time_t seconds = MAX(unix_ms, 0) / 1000;
	struct tm tm = { 0 };

	gmtime_r(&seconds, &tm);

	size_t len = strftime(label.text, sizeof(label.text), "%Y-%m-%dT%H:%M:%S", &tm);

	snprintf(label.text + len, sizeof(label.text) - len, ".%03dZ",
		 (int)(MAX(unix_ms, 0) % 1000));
	return label;
}

struct label units_date(int64_t unix_ms)
{
	struct label label = { "" };
	struct tm tm = local_time(unix_ms);

	strftime(label.text, sizeof(label.text), "%Y-%m-%d", &tm);
	return label;
}

int64_t units_midnight_ms(int64_t unix_ms)
{
	struct tm tm = local_time(unix_ms);

	tm.tm_hour = tm.tm_min = tm.tm_sec = 0;
	tm.tm_isdst = -1;
	return (int64_t)mktime(&tm) * 1000;
}

static int64_t read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int64_t units_ns(struct timespec time)
{
	return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

int64_t units_now_ms(void)
{
	return read_clock(CLOCK_REALTIME);
}

int64_t units_uptime_ms(void)
{
	return read_clock(CLOCK_BOOTTIME);
}

int64_t units_monotonic_ms(void)
{
	return read_clock(CLOCK_MONOTONIC);
}
