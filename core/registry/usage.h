/* usage.h - what a session's agent has used: tokens, cost, context and quota. */
#pragma once

#include "core/base/json.h"
#include "core/base/units.h"

#define QUOTA_WINDOWS_MAX 4

/* `input` leaves out cached tokens, and `output` includes reasoning, whatever the provider does. */
struct tokens {
	int64_t input, output, cache_read, cache_write;
};

/* How much of a subscription's allowance is used, as the agent recorded it. */
struct quota_window {
	int64_t minutes, resets_ms; /* `resets_ms` is 0 if it is unknown */
	double used_percent;
};

/* All zeroes means that nothing is known. */
struct usage {
	bool has_tokens, has_cost, has_context;
	struct tokens tokens;
	double cost_usd;
	bool list_price;   /* the agent runs on a subscription, which is not billed by the token */
	bool estimated;    /* a model without a price was counted at the highest known one */
	double budget_usd; /* 0 without a budget */
	int context_percent;
	int64_t skipped_records; /* of the agent's files, because they were not understood */
	struct quota_window quota[QUOTA_WINDOWS_MAX];
	size_t quota_count;
};

/* Adds the four `_tokens` members to `json`, and reads them back. */
void tokens_put(cJSON *json, const struct tokens *tokens);
struct tokens tokens_get(const cJSON *json);

/* The array of {window_minutes, used_percent, resets_at, resets_ms}, and back. */
cJSON *usage_quota_json(const struct usage *usage);
void usage_set_quota(struct usage *usage, const cJSON *windows);

/* A session's "usage" member, which is null if nothing is known; and back. */
cJSON *usage_json(const struct usage *usage);
struct usage usage_from_json(const cJSON *json);

/* "$0.42", or "$0.004" for an amount that would round to nothing. */
struct label usage_dollars(double usd);
/* The cost, after "~" if it is estimated and before "*" at the list price; "" if it is unknown. */
struct label usage_cost_label(const struct usage *usage);
