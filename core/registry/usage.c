/* usage.c - convert an agent's usage to JSON and back. A figure that is unknown is null. */
#include "core/registry/usage.h"

#include <stdio.h>

static const char *const token_keys[] = { "input_tokens", "output_tokens", "cache_read_tokens",
					  "cache_write_tokens" };

static void put_number(cJSON *json, const char *key, double value, bool known)
{
	json_put(json, key, known ? cJSON_CreateNumber(value) : cJSON_CreateNull());
}

static double amount_of(const cJSON *json, const char *key)
{
	double value = cJSON_GetNumberValue(json_get(json, key));

	return value > 0 ? MIN(value, 1e15) : 0;
}

void tokens_put(cJSON *json, const struct tokens *tokens)
{
	json_put_int(json, token_keys[0], tokens->input);
	json_put_int(json, token_keys[1], tokens->output);
	json_put_int(json, token_keys[2], tokens->cache_read);
	json_put_int(json, token_keys[3], tokens->cache_write);
}

struct tokens tokens_get(const cJSON *json)
{
	return (struct tokens){ (int64_t)amount_of(json, token_keys[0]),
				(int64_t)amount_of(json, token_keys[1]),
				(int64_t)amount_of(json, token_keys[2]),
				(int64_t)amount_of(json, token_keys[3]) };
}

cJSON *usage_quota_json(const struct usage *usage)
{
	cJSON *windows = cJSON_CreateArray();

	for (size_t i = 0; i < usage->quota_count; i++) {
		const struct quota_window *window = &usage->quota[i];
		cJSON *item = json_push_object(windows);

		json_put_int(item, "window_minutes", window->minutes);
		put_number(item, "used_percent", window->used_percent, true);
		json_put_text(item, "resets_at",
			      window->resets_ms ? units_timestamp(window->resets_ms).text : NULL);
		put_number(item, "resets_ms", (double)window->resets_ms, window->resets_ms);
	}
	return windows;
}

void usage_set_quota(struct usage *usage, const cJSON *windows)
{
	const cJSON *item;

	usage->quota_count = 0;
	cJSON_ArrayForEach (item, windows)
		if (usage->quota_count < QUOTA_WINDOWS_MAX)
			usage->quota[usage->quota_count++] =
				(struct quota_window){ (int64_t)amount_of(item, "window_minutes"),
						       (int64_t)amount_of(item, "resets_ms"),
						       MIN(amount_of(item, "used_percent"), 100) };
}

cJSON *usage_json(const struct usage *usage)
{
	if (!usage->has_tokens && usage->budget_usd <= 0 && !usage->skipped_records &&
	    !usage->quota_count)
		return cJSON_CreateNull();

	cJSON *json = cJSON_CreateObject();

	if (usage->has_tokens)
		tokens_put(json, &usage->tokens);
	for (size_t i = 0; !usage->has_tokens && i < ARRAY_LEN(token_keys); i++)
		put_number(json, token_keys[i], 0, false);
	put_number(json, "cost_usd", usage->cost_usd, usage->has_cost);
	put_number(json, "budget_usd", usage->budget_usd, usage->budget_usd > 0);
	put_number(json, "context_percent", usage->context_percent, usage->has_context);
	json_put_bool(json, "list_price", usage->list_price);
	json_put_bool(json, "estimated", usage->estimated);
	json_put_int(json, "skipped_records", usage->skipped_records);
	json_put(json, "quota", usage_quota_json(usage));
	return json;
}

struct usage usage_from_json(const cJSON *json)
{
	struct usage usage = {
		.has_tokens = cJSON_IsNumber(json_get(json, token_keys[0])),
		.has_cost = cJSON_IsNumber(json_get(json, "cost_usd")),
		.has_context = cJSON_IsNumber(json_get(json, "context_percent")),
		.tokens = tokens_get(json),
		.cost_usd = amount_of(json, "cost_usd"),
		.list_price = json_bool(json, "list_price"),
		.estimated = json_bool(json, "estimated"),
		.budget_usd = amount_of(json, "budget_usd"),
		.context_percent = (int)MIN(amount_of(json, "context_percent"), 100),
		.skipped_records = (int64_t)amount_of(json, "skipped_records"),
	};

	usage_set_quota(&usage, json_get(json, "quota"));
	return usage;
}

struct label usage_dollars(double usd)
{
	struct label label;
	bool is_tiny = usd > 0 && usd < 0.0095;

	snprintf(label.text, sizeof(label.text), "$%.*f", is_tiny ? 3 : 2,
		 is_tiny ? MAX(usd, 0.001) : usd);
	return label;
}

struct label usage_cost_label(const struct usage *usage)
{
	struct label label = { "" };

	if (usage->has_cost)
		snprintf(label.text, sizeof(label.text), "%s%.24s%s", usage->estimated ? "~" : "",
			 usage_dollars(usage->cost_usd).text, usage->list_price ? "*" : "");
	return label;
}
