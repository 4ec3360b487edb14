/* units.h - parse and format counts, sizes and times, and read clocks. */
#pragma once

#include <time.h>

#include "core/base/memory.h"

/* Invalid text is a usage error. */
int units_parse_count(const char *text, int64_t *count, struct error *err);
int units_parse_size(const char *text, int64_t *bytes, struct error *err); /* 4096, 16M, 1.5G */
int units_parse_time(const char *text, int64_t *ms, struct error *err);    /* 500ms, 90, 1h30m */
/* To ms since 1970, from an age such as 2h, "today", or a local or RFC 3339 date and time. */
int units_parse_since(const char *text, int64_t *unix_ms, struct error *err);

/* Returned by value, so that `units_size(n).text` can be an argument. */
struct label {
	char text[32];
};

struct label units_size(uint64_t bytes);       /* 512B, 1.9G, 412M */
struct label units_age(int64_t ms);            /* 8s, 12m, 2h, 3d */
struct label units_timestamp(int64_t unix_ms); /* RFC 3339, UTC */
struct label units_date(int64_t unix_ms);      /* 2025-03-31, in the local time zone */

/* When that day began, in the local time zone. */
int64_t units_midnight_ms(int64_t unix_ms);

int64_t units_ns(struct timespec time);

int64_t units_now_ms(void);       /* since 1970 */
int64_t units_monotonic_ms(void); /* CLOCK_MONOTONIC */
int64_t units_uptime_ms(void);    /* CLOCK_BOOTTIME, which includes suspend */
