/*
 * connection_table.c - decide and record whether each host and port is allowed, denied or pending.
 *
 * A row's index is also that of its traffic counters. Connections that were granted and then
 * blocked by a check get a separate row, so that they show even if others to the host succeed.
 */
#include "sessions/gateway/connection_table.h"

#include <string.h>

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/control/net_client.h"
#include "core/registry/audit_log.h"
#include "sessions/network/package_mirrors.h"
#include "sessions/network/push_check.h"

/* When the table is full, two rows of this name count further allowed and refused hosts. */
#define OVERFLOW_HOST "*"
#define OVERFLOW_ROWS 2
#define REASON_MAX 320

enum verdict {
	VERDICT_PENDING,
	VERDICT_ALLOWED,
	VERDICT_DENIED,
};

static const char *const verdict_names[] = { "pending", "allowed", "denied" };

struct row {
	char *host;
	int port;
	bool blocked;
	enum verdict verdict;
	int64_t ask_count;
	char *reason;
	int64_t pending_until_ms;    /* 0 if it was never pending */
	bool internal, quiet, final; /* as in net_client.h */
	bool attention_raised;       /* and not withdrawn by this table */
	bool allow_once;             /* allow its next connection */
};

struct connection_table {
	struct connection_table_setup setup;
	struct row *rows;
	size_t count;
	struct mirrors *mirrors; /* if the policy allows them */
	ev_timer expiry;
};

#define each_row(name, table)                                                                      \
	for (struct row *name = (table)->rows; name && name != (table)->rows + (table)->count;     \
	     name++)

static struct row *find_row(struct connection_table *table, const char *host, int port,
			    bool blocked)
{
	each_row (row, table)
		if (row->port == port && row->blocked == blocked && text_equal(row->host, host))
			return row;
	return NULL;
}

/* Returns NULL when the table is full. Invalidates earlier pointers to rows. */
static struct row *find_or_add_row(struct connection_table *table, const char *host, int port,
				   bool blocked)
{
	struct row *row = find_row(table, host, port, blocked);

	if (row || (port && table->count >= GATEWAY_ROWS - OVERFLOW_ROWS))
		return row;
	row = array_push(table->rows, table->count);
	*row = (struct row){ xstrdup(host), port, blocked, .verdict = VERDICT_DENIED };
	return row;
}

static struct row *count_overflow(struct connection_table *table, enum verdict verdict)
{
	struct row *row = find_or_add_row(table, OVERFLOW_HOST, 0, verdict == VERDICT_DENIED);

	row->verdict = verdict;
	row->ask_count++;
	return row;
}

static cJSON *row_json(const struct row *row)
{
	cJSON *json = cJSON_CreateObject();

	json_put_text(json, "host", row->host);
	json_put_int(json, "port", row->port);
	return json;
}

static void add_event(const struct connection_table *table, const char *event,
		      const struct row *row)
{
	auto_json cJSON *data = row_json(row);

	if (row->reason)
		json_put_text(data, "reason", row->reason);
	audit_log_add_capped(table->setup.session, event, data);
}

static void set_attention(const struct connection_table *table, struct row *row, bool raised)
{
	if (row->attention_raised == raised)
		return;

	auto_free char *text = net_rule_format(row->host, row->port);

	row->attention_raised = raised;
	table->setup.set_attention(table->setup.owner, text, raised);
}

static void set_verdict(const struct connection_table *table, struct row *row, enum verdict verdict,
			const char *reason, bool quiet)
{
	row->verdict = verdict;
	row->quiet = quiet;
	string_set(&row->reason, reason);
	set_attention(table, row, verdict != VERDICT_ALLOWED && !quiet && !row->final);
}

static struct net_rule endpoint_of(const struct row *row)
{
	struct net_rule endpoint = { .port = row->port };

	net_rule_normalize_host(row->host, strlen(row->host), endpoint.pattern);
	return endpoint;
}

/* `target` is a map's, or NULL. */
static void send_grant(const struct connection_table *table, const struct row *row, size_t index,
		       const struct net_rule *target, bool once)
{
	auto_json cJSON *json = row_json(row);
	struct net_rule endpoint = endpoint_of(row);
	bool is_bridge = table->setup.access->mode == NET_MODE_BRIDGE;

	json_put_int(json, "row", (int64_t)index);
	json_put_bool(json, "once", once);
	/* In bridge mode, a client may resolve a name itself and connect to the address. */
	json_put_bool(json, "unchecked", is_bridge && net_rule_is_literal(&endpoint));
	json_put_bool(json, "mirror",
		      net_rule_find(&table->setup.access->mirrors, row->host, row->port));
	if (target) {
		json_put_text(json, "to_host", target->pattern);
		json_put_int(json, "to_port", target->port);
	}
	table->setup.send_to_gateway(table->setup.owner, GATEWAY_GRANT, json);
}

static void grant(struct connection_table *table, struct row *row, const struct net_rule *target,
		  bool once)
{
	bool changed = row->verdict != VERDICT_ALLOWED;

	send_grant(table, row, row - table->rows, target, once);
	set_verdict(table, row, VERDICT_ALLOWED, NULL, false);
	row->pending_until_ms = 0;
	row->allow_once = false;
	if (changed)
		add_event(table, "network_allowed", row);
}

static const char *reason_for(enum net_decision decision)
{
	return decision == DECISION_DENIED ? "a rule denies it" : "no rule allows it";
}

static void send_refusal(const struct connection_table *table, const struct row *row,
			 const char *reason)
{
	auto_json cJSON *json = row_json(row);
	struct net_rule endpoint = endpoint_of(row);
	auto_free char *text = net_rule_refusal_text(&endpoint, reason, table->setup.session,
						     row->final ? REMEDY_NONE : REMEDY_ALLOW);

	json_put_text(json, "text", text);
	table->setup.send_to_gateway(table->setup.owner, GATEWAY_REFUSE, json);
}

/* Record first, so that a client that sees the refusal finds it in the table. */
static void refuse(struct connection_table *table, struct row *row, enum net_decision decision)
{
	bool already_logged = row->quiet && row->ask_count > 1;

	set_verdict(table, row, VERDICT_DENIED, reason_for(decision),
		    decision != DECISION_UNLISTED);
	if (!already_logged)
		add_event(table, "network_refused", row);
	send_refusal(table, row, row->reason);
}

static void on_mirrors_changed(void *owner)
{
	connection_table_reevaluate(owner);
}

static enum net_decision evaluate(struct connection_table *table, const struct row *row,
				  struct net_rule *target)
{
	enum net_decision decision =
		net_policy_evaluate(table->setup.access, row->host, row->port, target);

	if (decision != DECISION_UNLISTED || !table->mirrors)
		return decision;
	mirrors_query_tools(table->mirrors);
	return net_rule_find(mirrors_rules(table->mirrors), row->host, row->port) ? DECISION_ALLOWED
										  : decision;
}

/* A host is pending only once: its other ports share the first one's deadline. */
static void start_pending(struct connection_table *table, struct row *row)
{
	int64_t now = units_monotonic_ms(), until = now + table->setup.pending_ms;
	size_t pending_count = 0;

	each_row (other, table) {
		pending_count += other->verdict == VERDICT_PENDING && other->pending_until_ms;
		if (other->pending_until_ms && text_equal(other->host, row->host))
			until = other->pending_until_ms;
	}
	if (pending_count >= CONNECTION_TABLE_PENDING_MAX || until <= now ||
	    !(table->setup.access->ask || net_approver_exists()))
		return;
	row->pending_until_ms = until;
	/* Raise attention again, in case the item for an earlier refusal was dismissed. */
	row->attention_raised = false;
	set_verdict(table, row, VERDICT_PENDING, NULL, false);
	add_event(table, "network_pending", row);
}

static bool should_wait(struct connection_table *table, struct row *row)
{
	if (table->mirrors && mirrors_should_wait(table->mirrors, row->host))
		return true;
	if (!row->pending_until_ms)
		start_pending(table, row);
	return row->pending_until_ms > units_monotonic_ms();
}

/* For a row whose connections are waiting for a decision. */
static void decide(struct connection_table *table, struct row *row)
{
	struct net_rule target;
	enum net_decision decision = evaluate(table, row, &target);

	if (decision >= DECISION_ALLOWED)
		grant(table, row, decision == DECISION_MAPPED ? &target : NULL, false);
	else if (decision != DECISION_DENIED && row->allow_once)
		grant(table, row, NULL, true);
	else if (decision == DECISION_UNLISTED && should_wait(table, row))
		row->verdict = VERDICT_PENDING;
	else
		refuse(table, row, decision);
}

static void decide_overflow(struct connection_table *table, char *host, int port)
{
	struct row temporary = { .host = host, .port = port };
	struct net_rule target;
	enum net_decision decision = evaluate(table, &temporary, &target);

	if (decision >= DECISION_ALLOWED) {
		const struct row *overflow = count_overflow(table, VERDICT_ALLOWED);

		send_grant(table, &temporary, overflow - table->rows,
			   decision == DECISION_MAPPED ? &target : NULL, false);
	} else {
		count_overflow(table, VERDICT_DENIED);
		add_event(table, "network_refused", &temporary);
		send_refusal(table, &temporary, reason_for(decision));
	}
}

static void schedule_expiry(struct connection_table *table)
{
	int64_t now = units_monotonic_ms(), first = INT64_MAX;

	each_row (row, table)
		if (row->verdict == VERDICT_PENDING && row->pending_until_ms)
			first = MIN(first, row->pending_until_ms);
	table->expiry.repeat = first == INT64_MAX ? 0 : (double)MAX(first - now, 10) / 1000;
	ev_timer_again(table->setup.loop, &table->expiry);
}

static void handle_ask(struct connection_table *table, char *host, int port)
{
	struct row *row = find_or_add_row(table, host, port, false);

	if (!row) {
		decide_overflow(table, host, port);
		return;
	}
	row->ask_count++;
	decide(table, row);
	if (row->verdict == VERDICT_PENDING)
		schedule_expiry(table);
}

/* With rules for requests, a bare address must be allowed by itself. */
static bool needs_exact_rule(const struct connection_table *table, const struct row *row)
{
	const struct net_policy *net = table->setup.access;
	struct net_rule endpoint = endpoint_of(row);
	auto_strlist struct strlist exact = { 0 };

	if (!request_rules_exist(&net->requests) || !net_rule_is_literal(&endpoint) ||
	    push_check_refuses(&net->requests, row->host, row->port))
		return false;
	net_policy_list_internal(net, &exact);
	return !net_rule_find(&exact, row->host, row->port);
}

static void handle_blocked(struct connection_table *table, const char *host, int port,
			   const char *reason, bool internal)
{
	struct row *row = find_row(table, host, port, false);

	if (row)
		row->ask_count--;
	row = find_or_add_row(table, host, port, true);
	if (!row) {
		count_overflow(table, VERDICT_DENIED);
		return;
	}
	row->ask_count++;
	row->internal = internal;
	row->final = !internal && !needs_exact_rule(table, row);
	set_verdict(table, row, VERDICT_DENIED, reason, false);
	add_event(table, "network_refused", row);
}

static bool is_refused_ssh(const struct connection_table *table, const char *host, int port)
{
	return push_check_refuses(&table->setup.access->requests, host, port) &&
	       !net_rule_find(&table->setup.access->deny, host, port);
}

/* It is never pending, since no answer could allow it. */
static void refuse_ssh(struct connection_table *table, char *host, int port)
{
	handle_blocked(table, host, port, PUSH_CHECK_SSH_REASON, false);
	send_refusal(table, &(struct row){ host, port, .final = true }, PUSH_CHECK_SSH_REASON);
}

static void handle_failed(struct connection_table *table, const char *host, int port,
			  const char *reason)
{
	struct row *row = find_row(table, host, port, false);

	if (row && !text_equal(row->reason, reason)) {
		string_set(&row->reason, reason);
		add_event(table, "network_failed", row);
	}
}

void connection_table_handle(struct connection_table *table, enum gateway_message type,
			     const cJSON *json)
{
	const char *name = json_text(json, "host");
	auto_free char *reason = xstrndup(json_text(json, "reason") ?: "", REASON_MAX);
	int64_t port = json_int(json, "port", 0);
	char host[HOST_SIZE];

	if (!name || !net_rule_normalize_host(name, strlen(name), host) || port < 1 ||
	    port > UINT16_MAX)
		return;
	if (type == GATEWAY_ASK && is_refused_ssh(table, host, (int)port))
		refuse_ssh(table, host, (int)port);
	else if (type == GATEWAY_ASK)
		handle_ask(table, host, (int)port);
	else if (type == GATEWAY_BLOCKED)
		handle_blocked(table, host, (int)port, reason, json_bool(json, "internal"));
	else if (type == GATEWAY_FAILED)
		handle_failed(table, host, (int)port, reason);
}

/* A blocked row stays denied, as history. Only its attention is withdrawn. */
static void update_verdict(struct connection_table *table, struct row *row,
			   const struct strlist *internal)
{
	struct net_rule target;
	enum net_decision decision = evaluate(table, row, &target);

	if (decision == DECISION_DENIED)
		set_verdict(table, row, VERDICT_DENIED, reason_for(decision), true);
	else if (row->blocked && row->internal && net_rule_find(internal, row->host, row->port))
		set_verdict(table, row, VERDICT_DENIED, "it was an internal address", true);
	else if (row->blocked && !row->final && net_rule_find(internal, row->host, row->port))
		set_verdict(table, row, VERDICT_DENIED, "its address was not allowed", true);
	else if (!row->blocked && row->verdict == VERDICT_DENIED && decision >= DECISION_ALLOWED)
		set_verdict(table, row, VERDICT_ALLOWED, NULL, false);
}

void connection_table_reevaluate(struct connection_table *table)
{
	auto_strlist struct strlist internal = { 0 };

	net_policy_list_internal(table->setup.access, &internal);
	each_row (row, table) {
		if (row->verdict == VERDICT_PENDING)
			decide(table, row);
		else if (row->port)
			update_verdict(table, row, &internal);
	}
	schedule_expiry(table);
}

bool connection_table_allow_once(struct connection_table *table, const struct net_rule *rule)
{
	struct net_rule target;
	bool found = false;

	each_row (row, table) {
		if (row->blocked || !net_rule_matches(rule, row->host, row->port) ||
		    evaluate(table, row, &target) > DECISION_QUIET)
			continue;
		found = row->allow_once = true;
		set_attention(table, row, false);
	}
	connection_table_reevaluate(table);
	return found;
}

void connection_table_refuse_pending(struct connection_table *table)
{
	each_row (row, table)
		if (row->verdict == VERDICT_PENDING)
			refuse(table, row, DECISION_UNLISTED);
}

static void on_expiry(struct ev_loop *loop, ev_timer *timer, int revents)
{
	connection_table_reevaluate(timer->data);
}

struct connection_table *connection_table_new(const struct connection_table_setup *setup)
{
	struct connection_table *table = xcalloc(1, sizeof(*table));

	table->setup = *setup;
	ev_timer_init(&table->expiry, on_expiry, 0, 0);
	table->expiry.data = table;
	if (setup->access->allows_own_mirrors)
		table->mirrors =
			mirrors_new(setup->loop, setup->writable, on_mirrors_changed, table);
	return table;
}

void connection_table_free(struct connection_table *table)
{
	if (!table)
		return;
	ev_timer_stop(table->setup.loop, &table->expiry);
	mirrors_free(table->mirrors);
	each_row (row, table) {
		free(row->host);
		free(row->reason);
	}
	free(table->rows);
	free(table);
}

cJSON *connection_table_json(const struct connection_table *table)
{
	cJSON *array = cJSON_CreateArray();

	each_row (row, table) {
		struct traffic_counters traffic = table->setup.counters[row - table->rows];
		int64_t count = (int64_t)(row->ask_count + traffic.cached_count);

		if (count <= 0 && !traffic.bytes_in && !traffic.bytes_out)
			continue;

		cJSON *json = row_json(row);
		auto_free char *rule = net_rule_suggest(row->host, row->port);

		json_put_text(json, "verdict", verdict_names[row->verdict]);
		json_put_int(json, "count", MAX(count, 1));
		json_put_int(json, "bytes_in", (int64_t)traffic.bytes_in);
		json_put_int(json, "bytes_out", (int64_t)traffic.bytes_out);
		json_put_text(json, "rule", row->port ? rule : NULL);
		json_put_text(json, "reason", row->reason);
		json_put_bool(json, "barred", row->blocked);
		json_put_bool(json, "internal", row->internal);
		json_put_bool(json, "quiet", row->quiet);
		json_put_bool(json, "final", row->final);
		cJSON_AddItemToArray(array, json);
	}
	return array;
}
