/*
 * budget_hold.c - decide on the requests that wait at a gate, and ask the user at the budget's
 * limit.
 *
 * A request goes on only after the conversation reader has caught up, so the cost includes every
 * call that the agent has recorded. Without a budget no request waits.
 */
#include "sessions/keeper/budget_hold.h"

#include <string.h>

#include "core/base/timer.h"
#include "sessions/keeper/console.h"
#include "sessions/keeper/conversation.h"
#include "sessions/keeper/keeper_network.h"
#include "sessions/keeper/keeper_ports.h"
#include "sessions/profiles/model_hosts.h"
#include "sessions/usage/budget.h"

/* An agent that works through so many requests and records nothing does not save its calls. */
#define UNRECORDED_MAX 25
/* Claude Code records a call up to 0.1 s late. Requests this far apart leave one unrecorded. */
#define RELEASE_GAP_S 0.15

struct budget_hold {
	enum budget_level announced;   /* so that a dismissed item stays away */
	int64_t waiting[BUDGET_GATES]; /* the newest ticket; 0 if no request waits */
	int64_t syncing[BUDGET_GATES]; /* the newest that the reader's answer will cover */
	int unrecorded;                /* requests that went on in a turn, before any record */
	bool is_syncing, is_holding;
	ev_timer gap; /* runs after a release */
};

static bool is_waiting(const struct budget_hold *hold)
{
	return hold->waiting[BUDGET_GATE_GATEWAY] || hold->waiting[BUDGET_GATE_HOST_PORTS];
}

static bool is_spent(const struct keeper *keeper)
{
	return budget_level(&keeper->record->usage) == BUDGET_SPENT;
}

static bool is_counted(const struct keeper *keeper)
{
	return conversation_is_counting(keeper) && !conversation_is_behind(keeper) &&
	       (keeper->budget->unrecorded < UNRECORDED_MAX || conversation_is_recorded(keeper));
}

/* Also when calls are not counted, since the budget would then never be reached. */
static bool must_hold(const struct keeper *keeper)
{
	return is_spent(keeper) || (keeper->record->usage.budget_usd > 0 && !is_counted(keeper));
}

static char *describe_hold(const struct keeper *keeper)
{
	if (is_spent(keeper))
		return budget_describe(keeper->record);
	if (conversation_is_behind(keeper))
		return xstrdup("its requests wait until its conversation has been read");
	return xasprintf("its calls are not being counted, so its budget cannot be kept; "
			 "'agenttop budget %s none' lets it go on",
			 keeper->record->name);
}

static void update_state(struct keeper *keeper)
{
	struct budget_hold *hold = keeper->budget;
	bool is_holding = is_waiting(hold) && must_hold(keeper);
	auto_free char *text = is_holding ? describe_hold(keeper) : NULL;

	if (!is_holding && !hold->is_holding)
		return;
	if (is_holding)
		keeper_raise(keeper, ATTENTION_BUDGET, text);
	else if (!must_hold(keeper) && budget_level(&keeper->record->usage) == BUDGET_AMPLE)
		keeper_clear(keeper, ATTENTION_BUDGET, NULL);
	hold->is_holding = is_holding;
	console_set_held(keeper, text);
}

/* `tickets` has one for each gate. */
static void answer(struct keeper *keeper, const int64_t *tickets)
{
	struct budget_hold *hold = keeper->budget;
	auto_json cJSON *json = cJSON_CreateObject();
	bool holds = must_hold(keeper);

	json_put_int(json, "ticket", tickets[BUDGET_GATE_GATEWAY]);
	json_put_bool(json, "hold", holds);
	keeper_network_send(keeper, GATEWAY_BUDGET, json);
	keeper_ports_decide(keeper, tickets[BUDGET_GATE_HOST_PORTS], holds);
	for (size_t gate = 0; gate < BUDGET_GATES; gate++)
		if (!holds && hold->waiting[gate] <= tickets[gate])
			hold->waiting[gate] = 0;
	if (!holds)
		timer_restart(keeper->loop, &hold->gap, RELEASE_GAP_S);
	update_state(keeper);
}

static void on_synced(void *owner);

static void check_waiting(struct keeper *keeper)
{
	struct budget_hold *hold = keeper->budget;

	if (!is_waiting(hold)) {
		update_state(keeper);
	} else if (is_spent(keeper) || keeper->record->usage.budget_usd <= 0) {
		answer(keeper, hold->waiting);
	} else if (!hold->is_syncing && !ev_is_active(&hold->gap)) {
		hold->is_syncing = true;
		memcpy(hold->syncing, hold->waiting, sizeof(hold->syncing));
		conversation_sync(keeper, on_synced, keeper);
	}
}

static void on_synced(void *owner)
{
	struct keeper *keeper = owner;
	struct budget_hold *hold = keeper->budget;

	if (!hold)
		return;
	hold->is_syncing = false;
	answer(keeper, hold->syncing);
	if (!must_hold(keeper) && (!keeper->record->tty || keeper->record->state == STATE_WORKING))
		hold->unrecorded = MIN(hold->unrecorded + 1, UNRECORDED_MAX);
	if (!must_hold(keeper) || conversation_is_behind(keeper))
		check_waiting(keeper);
}

static void on_gap_over(struct ev_loop *loop, ev_timer *timer, int revents)
{
	check_waiting(timer->data);
}

void budget_hold_check(struct keeper *keeper, enum budget_gate gate, int64_t ticket)
{
	if (!keeper->budget)
		return;
	keeper->budget->waiting[gate] = MAX(ticket, 0);
	check_waiting(keeper);
}

void budget_hold_set_up_gates(struct keeper *keeper)
{
	auto_json cJSON *json = cJSON_CreateObject();
	auto_strlist struct strlist hosts = { 0 };

	if (keeper->record->usage.budget_usd > 0)
		model_hosts_list(keeper->policy, &hosts);
	json_put_strings(json, "hosts", &hosts);
	keeper_network_send(keeper, GATEWAY_PROVIDERS, json);
	keeper_ports_set_providers(keeper, &hosts);
}

/* The next gateway's tickets start from 1 again. */
void budget_hold_forget_gateway(struct keeper *keeper)
{
	if (keeper->budget)
		keeper->budget->syncing[BUDGET_GATE_GATEWAY] = 0;
	budget_hold_check(keeper, BUDGET_GATE_GATEWAY, 0);
}

void budget_hold_update(struct keeper *keeper)
{
	struct budget_hold *hold = keeper->budget;
	enum budget_level level = budget_level(&keeper->record->usage);

	if (!hold || level == hold->announced)
		return;

	auto_free char *text = budget_describe(keeper->record);

	hold->announced = level;
	record_clear(keeper->record, ATTENTION_BUDGET, NULL);
	if (level != BUDGET_AMPLE)
		record_raise(keeper->record, ATTENTION_BUDGET, text);
}

void budget_hold_follow_rename(struct keeper *keeper)
{
	if (!keeper->budget || !record_clear(keeper->record, ATTENTION_BUDGET, NULL))
		return;
	keeper->budget->announced = BUDGET_AMPLE;
	budget_hold_update(keeper);
	update_state(keeper);
}

void budget_hold_set(struct keeper *keeper, double usd)
{
	keeper->record->usage.budget_usd = usd;
	record_clear(keeper->record, ATTENTION_BUDGET, NULL);
	if (!keeper->budget)
		return;
	keeper->budget->announced = BUDGET_AMPLE;
	budget_hold_update(keeper);
	budget_hold_set_up_gates(keeper);
	if (is_waiting(keeper->budget))
		answer(keeper, keeper->budget->waiting);
}

void budget_hold_prepare(struct keeper *keeper)
{
	keeper->budget = xcalloc(1, sizeof(*keeper->budget));
	ev_init(&keeper->budget->gap, on_gap_over);
	keeper->budget->gap.data = keeper;
	record_clear(keeper->record, ATTENTION_BUDGET, NULL);
	budget_hold_update(keeper);
	budget_hold_set_up_gates(keeper);
}

/* An ended session asks for nothing: its next start raises the item again. */
void budget_hold_end(struct keeper *keeper)
{
	if (!keeper->budget)
		return;
	if (is_spent(keeper))
		strlist_adopt(&keeper->notes, budget_describe(keeper->record));
	for (enum budget_gate gate = 0; gate < BUDGET_GATES; gate++)
		keeper->budget->waiting[gate] = 0;
	update_state(keeper);
	record_clear(keeper->record, ATTENTION_BUDGET, NULL);
	ev_timer_stop(keeper->loop, &keeper->budget->gap);
	free(take_ptr(&keeper->budget));
}
