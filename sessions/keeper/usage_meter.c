/*
 * usage_meter.c - price a session's model calls, and keep the usage store and the record up to
 * date.
 *
 * The store is written before the record and before the reader's position, so it is the one to
 * believe after a crash. A call keeps the price that it had when it was read.
 */
#include "sessions/keeper/usage_meter.h"
#include "core/base/text.h"

#include "sessions/keeper/budget_hold.h"
#include "sessions/usage/budget.h"
#include "sessions/usage/prices.h"
#include "sessions/usage/usage_store.h"

/* In the record's `extra`: the number of the last call that its totals include. */
#define LAST_CALL_KEY "last_call"

#define PRICES_KEPT "the prices stay as they were"

struct usage_meter {
	struct usage_history history;
	struct prices *prices; /* NULL until the first call */
	bool is_unsaved, has_warned;
};

static void copy_totals(struct keeper *keeper)
{
	struct usage *usage = &keeper->record->usage;
	struct usage total = usage_history_total(&keeper->meter->history, 0);

	usage->has_tokens = usage->has_cost = total.has_tokens;
	usage->tokens = total.tokens;
	usage->cost_usd = total.cost_usd;
	usage->list_price = total.list_price;
	usage->estimated = total.estimated;
	json_put_int(record_extra(keeper->record), LAST_CALL_KEY, keeper->meter->history.last_call);
}

/* If the store has lost its file, the record's totals keep the budget from starting over. */
static void load_history(struct keeper *keeper)
{
	struct usage_history *history = &keeper->meter->history;
	const struct record *record = keeper->record;
	const struct usage *usage = &record->usage;
	struct error ignored;

	if (usage_store_load(record->id, history, &ignored) < 0 && usage->has_tokens) {
		usage_history_add(history,
				  (struct usage_row){ record->created_ms, NULL, usage->tokens,
						      usage->cost_usd, usage->list_price,
						      usage->estimated },
				  units_now_ms());
		history->last_call = json_int(record->extra, LAST_CALL_KEY, 0);
		keeper->meter->is_unsaved = true;
	}
	copy_totals(keeper);
}

int usage_meter_prepare(struct keeper *keeper, struct error *err)
{
	const struct request *request = keeper->request;
	struct usage *usage = &keeper->record->usage;

	if (!request->agent.profile)
		return 0;
	keeper->meter = xcalloc(1, sizeof(*keeper->meter));
	if (keeper->launch->restarted)
		load_history(keeper);
	else
		usage->budget_usd = budget_of(request);
	if (usage->budget_usd > 0 && budget_check(request, keeper->policy->profile, err) < 0) {
		fail_while(err, "its budget cannot be enforced");
		return fail_hint(err, "'agenttop budget %s none' removes it", keeper->record->name);
	}
	budget_hold_prepare(keeper);
	return 0;
}

static void warn(struct keeper *keeper, const char *what, const struct error *err)
{
	auto_free char *text = xasprintf("%s: %s", what, err->text);

	record_raise(keeper->record, ATTENTION_NOTICE, text);
	strlist_add_once(&keeper->notes, text);
}

static void save_history(struct keeper *keeper)
{
	struct usage_meter *meter = keeper->meter;
	struct usage_history *history = &meter->history;
	const struct record *record = keeper->record;
	struct error err;

	string_set(&history->id, record->id);
	string_set(&history->name, record->name);
	string_set(&history->project, record->project);
	string_set(&history->agent, record->agent);
	history->latest = record->usage;
	meter->is_unsaved = usage_store_save(history, &err) < 0;
	if (meter->is_unsaved && !meter->has_warned)
		warn(keeper, "'agenttop usage' will lack calls of this session", &err);
	meter->has_warned |= meter->is_unsaved;
}

static void add_call(struct keeper *keeper, const struct model_call *call)
{
	struct usage_meter *meter = keeper->meter;
	struct usage *usage = &keeper->record->usage;
	int64_t now_ms = units_now_ms();
	struct call_price price = prices_of_call(meter->prices, call);
	int64_t window = call->context_window > 0 ? call->context_window : price.context_window;
	const struct tokens *used = &call->tokens;
	bool has_time = call->time_ms > 0 && call->time_ms <= now_ms;

	meter->history.last_call = call->number;
	meter->is_unsaved = true;
	/* Claude Code records its own error messages as calls to the model "<synthetic>". */
	if (!used->input && !used->output && !used->cache_read && !used->cache_write)
		return;
	usage_history_add(&meter->history,
			  (struct usage_row){ has_time ? call->time_ms : now_ms,
					      (char *)call->model, *used, MAX(price.cost_usd, 0),
					      keeper->request->agent.subscription,
					      price.estimated },
			  now_ms);
	if (!call->is_main || call->prompt_tokens <= 0)
		return;
	usage->has_context = window > 0;
	if (usage->has_context)
		usage->context_percent =
			(int)MIN(100 * (double)call->prompt_tokens / (double)window + 0.5, 100);
}

static bool has_new_quota(const struct usage *usage, const struct usage *stored)
{
	auto_json cJSON *now = usage_quota_json(usage), *before = usage_quota_json(stored);

	return !cJSON_Compare(now, before, true);
}

/* The notice goes once the file is valid again. */
static void refresh_prices(struct keeper *keeper)
{
	struct record *record = keeper->record;
	struct error err;

	if (prices_refresh(&keeper->meter->prices, &err) < 0) {
		warn(keeper, PRICES_KEPT, &err);
		return;
	}
	for (size_t i = record->attention_count; i-- > 0;) {
		auto_free char *text = xstrdup(record->attention[i].text);

		if (skip_prefix(text, PRICES_KEPT) && prices_check(&err) == 0)
			record_clear(record, ATTENTION_NOTICE, text);
	}
}

void usage_meter_add(struct keeper *keeper, const struct model_call *calls, size_t count)
{
	struct usage_meter *meter = keeper->meter;

	if (!meter)
		return;
	if (count)
		refresh_prices(keeper);
	for (size_t i = 0; i < count; i++)
		if (calls[i].number > meter->history.last_call)
			add_call(keeper, &calls[i]);
	copy_totals(keeper);
	if (has_new_quota(&keeper->record->usage, &meter->history.latest)) {
		meter->history.quota_ms = units_now_ms();
		meter->is_unsaved = true;
	}
	if (meter->is_unsaved)
		save_history(keeper);
	budget_hold_update(keeper);
}

void usage_meter_end(struct keeper *keeper)
{
	if (!keeper->meter)
		return;
	usage_meter_add(keeper, NULL, 0);
	budget_hold_end(keeper);
	usage_history_done(&keeper->meter->history);
	prices_free(keeper->meter->prices);
	free(take_ptr(&keeper->meter));
}

int usage_meter_serve_budget(struct peer *peer, const cJSON *request, struct error *err)
{
	struct keeper *keeper = peer->keeper;
	double usd = cJSON_GetNumberValue(json_get(request, "usd"));
	auto_json cJSON *reply = cJSON_CreateObject();

	if (!(usd >= 0))
		return fail(err, 0, "a budget needs an amount");
	if (usd > 0 && budget_check(keeper->request, keeper->policy->profile, err) < 0)
		return -1;
	budget_hold_set(keeper, usd);
	keeper_save(keeper);
	json_put(reply, "usage", usage_json(&keeper->record->usage));
	peer_reply(peer, reply);
	return 0;
}
