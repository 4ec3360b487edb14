/* pattern.h - a search or a filter of the log viewer. */
#pragma once

#include <regex.h>

#include "tui/model/literal_scan.h"

enum pattern_case {
	CASE_SMART, /* ignored unless the pattern has a capital */
	CASE_EXACT,
	CASE_IGNORED,
};

/* An extended regular expression. A leading `!` inverts it. */
struct pattern {
	char *text; /* NULL: none */
	regex_t compiled;
	bool inverted;
	struct literals literals; /* a line that matches has one of them; none if that is unknown */
};

/* "" clears it. On failure `pattern` is unchanged. */
int pattern_set(struct pattern *pattern, const char *text, enum pattern_case cases,
		struct error *err);
void pattern_done(struct pattern *pattern);

bool pattern_matches(const struct pattern *pattern, const char *line);
/* Finds the next match that is not empty, from `*end` on. An inverted pattern has none. */
bool pattern_next(const struct pattern *pattern, const char *line, size_t *start, size_t *end);
