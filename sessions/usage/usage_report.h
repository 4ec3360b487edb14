/* usage_report.h - sum the usage store by session, project, model or day. */
#pragma once

#include "core/base/json.h"

#define USAGE_GROUPINGS "session|project|model|day"

struct usage_query {
	const char *by;     /* one of USAGE_GROUPINGS */
	const char *wanted; /* a session as a person typed it, which may be removed; NULL for all */
	int64_t since_ms;
};

/*
 * An array of {key} with the members of `usage_json`: days in order, anything else dearest first. A
 * session also has id, project, agent, removed and quota_ms. An unreadable file adds a warning.
 */
cJSON *usage_report(const struct usage_query *query, struct strlist *warnings, struct error *err);
