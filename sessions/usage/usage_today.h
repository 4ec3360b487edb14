/* usage_today.h - the cost of all sessions since midnight, without reading their history. */
#pragma once

#include "core/base/units.h"

/* A cache, which starts zeroed. */
struct usage_today {
	struct label day;
	int64_t changed_ns;
	double cost_usd;
};

/* Dollars, removed sessions included. It makes one `stat` unless a cost has changed. */
double usage_today(struct usage_today *cache);

/* For a keeper: sets one session's cost for today. Returns true if it is the day's first. */
bool usage_today_set(const char *id, double cost_usd);
