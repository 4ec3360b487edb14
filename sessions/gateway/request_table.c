/*
 * request_table.c - keep each held request until a person answers, or its time is up.
 *
 * An answer is for one request that exists already, and never for a later one. A row's id is
 * random, so that it cannot name another request after a restart.
 */
#include "sessions/gateway/request_table.h"

#include <string.h>

#include "core/base/random.h"
#include "core/base/text.h"
#include "core/base/timer.h"
#include "core/base/units.h"
#include "core/registry/audit_log.h"

#define ID_DIGITS 8
#define TEXT_MAX 1400
#define REF_MAX 100
/* Below the record's own limit, so that an item can be cleared by its text. */
#define ATTENTION_TEXT 400

struct row {
	cJSON *json;    /* as it is listed */
	int64_t ticket; /* the gateway's; 0 once it is decided */
	int64_t until_ms;
	int64_t released; /* its ticket, once it is released */
};

struct request_table {
	struct request_table_setup setup;
	struct row *rows; /* oldest first */
	size_t count;
	ev_timer expiry;
};

#define each_row(name, table)                                                                      \
	for (struct row *name = (table)->rows; name && name != (table)->rows + (table)->count;     \
	     name++)

static void copy_text(cJSON *to, const cJSON *from, const char *key, size_t max)
{
	auto_free char *text =
		json_text(from, key) ? text_excerpt(json_text(from, key), max) : NULL;

	json_put_text(to, key, text);
}

/* NULL if the message is malformed. With no `rule`, an older dashboard offers nothing for it. */
static cJSON *read_row(const cJSON *message)
{
	const char *name = json_text(message, "host");
	int64_t port = json_int(message, "port", 0);
	char host[HOST_SIZE], id[ID_DIGITS + 1];

	if (!name || !net_rule_normalize_host(name, strlen(name), host) || port < 1 ||
	    port > UINT16_MAX || !json_text(message, "summary"))
		return NULL;

	cJSON *json = cJSON_CreateObject();

	json_put_text(json, "host", host);
	json_put_int(json, "port", port);
	json_put_text(json, "verdict", "pending");
	json_put_int(json, "count", 1);
	split_each (key, "bytes_in bytes_out", " ")
		json_put_int(json, key, 0);
	split_each (key, "rule reason", " ")
		json_put_text(json, key, NULL);
	split_each (key, "barred internal quiet final", " ")
		json_put_bool(json, key, false);
	random_hex(id, sizeof(id));
	json_put_text(json, "id", id);
	split_each (key, "method path summary repository", " ")
		copy_text(json, message, key, TEXT_MAX);

	cJSON *refs = json_put(json, "refs", cJSON_CreateArray());
	const cJSON *given;

	cJSON_ArrayForEach (given, json_get(message, "refs")) {
		if (cJSON_GetArraySize(refs) == GATEWAY_REFS_MAX)
			break;

		cJSON *ref = json_push_object(refs);

		split_each (key, "ref change old new", " ")
			copy_text(ref, given, key, REF_MAX);
	}
	return json;
}

static void add_event(const struct request_table *table, const char *event, const struct row *row)
{
	auto_json cJSON *data = cJSON_CreateObject();

	json_put_int(data, "port", json_int(row->json, "port", 0));
	split_each (key, "host method path summary reason", " ")
		if (json_text(row->json, key))
			copy_text(data, row->json, key, ATTENTION_TEXT / 2);
	audit_log_add_capped(table->setup.session, event, data);
}

static char *attention_text(const struct row *row)
{
	return text_excerpt(json_text(row->json, "summary"), ATTENTION_TEXT);
}

/* Requests with the same text share an item. */
static void update_attention(const struct request_table *table, const struct row *row)
{
	auto_free char *text = attention_text(row);
	bool is_held = false;

	each_row (other, table) {
		auto_free char *other_text = other->ticket ? attention_text(other) : NULL;

		is_held |= text_equal(other_text, text);
	}
	table->setup.set_attention(table->setup.owner, text, is_held);
}

/* It is released if there is no `reason`. */
static void record_verdict(struct request_table *table, struct row *row, const char *reason)
{
	bool was_held = row->ticket;

	row->released = reason ? 0 : row->ticket;
	row->ticket = 0;
	json_put_text(row->json, "verdict", reason ? "denied" : "allowed");
	json_put_text(row->json, "reason", reason);
	json_put_bool(row->json, "quiet", reason);
	add_event(table, reason ? "request_refused" : "request_released", row);
	if (was_held)
		update_attention(table, row);
}

static void answer(struct request_table *table, struct row *row, const char *reason)
{
	auto_json cJSON *json = cJSON_CreateObject();

	json_put_int(json, "ticket", row->ticket);
	json_put_text(json, "reason", reason);
	record_verdict(table, row, reason);
	table->setup.send_to_gateway(table->setup.owner, GATEWAY_ANSWER, json);
}

static size_t count_held(const struct request_table *table)
{
	size_t count = 0;

	each_row (row, table)
		count += row->ticket != 0;
	return count;
}

static void schedule_expiry(struct request_table *table)
{
	ev_timer_stop(table->setup.loop, &table->expiry);
	each_row (row, table)
		if (row->ticket && table->setup.hold_ms)
			timer_ensure(table->setup.loop, &table->expiry,
				     (double)MAX(row->until_ms - units_monotonic_ms(), 10) / 1000);
}

static void on_expiry(struct ev_loop *loop, ev_timer *timer, int revents)
{
	struct request_table *table = timer->data;
	auto_free char *reason =
		xasprintf("it was held for the user, who did not answer in %s; ask them first",
			  units_age(table->setup.hold_ms).text);

	each_row (row, table)
		if (row->ticket && row->until_ms <= units_monotonic_ms())
			answer(table, row, reason);
	schedule_expiry(table);
}

static void remove_row(struct request_table *table, struct row *row)
{
	cJSON_Delete(row->json);
	memmove(row, row + 1, (table->rows + --table->count - row) * sizeof(*row));
}

/* A refusal that repeats takes the place of its earlier row. */
static void make_room(struct request_table *table, cJSON *json, const char *reason)
{
	struct row *oldest = NULL;

	each_row (row, table) {
		if (row->ticket)
			continue;
		oldest = oldest ?: row;
		if (reason && text_equal(json_text(row->json, "reason"), reason) &&
		    text_equal(json_text(row->json, "summary"), json_text(json, "summary"))) {
			json_put_int(json, "count", json_int(row->json, "count", 0) + 1);
			remove_row(table, row);
			return;
		}
	}
	if (oldest && table->count - count_held(table) >= REQUEST_TABLE_DECIDED_MAX)
		remove_row(table, oldest);
}

static void add_row(struct request_table *table, const cJSON *message)
{
	const char *given = json_text(message, "reason");
	auto_free char *reason = given ? text_excerpt(given, TEXT_MAX) : NULL;
	int64_t ticket = reason ? 0 : json_int(message, "ticket", 0);
	cJSON *json = reason || ticket ? read_row(message) : NULL;

	if (!json)
		return;
	make_room(table, json, reason);

	struct row *row = array_push(table->rows, table->count);

	*row = (struct row){ json, ticket,
			     .until_ms = units_monotonic_ms() + table->setup.hold_ms };
	if (reason) {
		record_verdict(table, row, reason);
	} else if (count_held(table) > REQUEST_TABLE_HELD_MAX) {
		answer(table, row, "too many requests are held for the user already");
	} else {
		add_event(table, "request_held", row);
		update_attention(table, row);
		table->setup.on_held(table->setup.owner, row->json);
	}
}

static void withdraw(struct request_table *table, int64_t ticket)
{
	each_row (row, table) {
		if (row->ticket == ticket) {
			record_verdict(table, row, "its connection closed while it was held");
		} else if (row->released == ticket) {
			row->released = 0;
			json_put_text(row->json, "reason",
				      "its connection closed before all of it was sent");
			add_event(table, "request_failed", row);
		}
	}
}

void request_table_handle(struct request_table *table, enum gateway_message type, const cJSON *json)
{
	if (type == GATEWAY_REQUEST)
		add_row(table, json);
	else if (json_int(json, "ticket", 0))
		withdraw(table, json_int(json, "ticket", 0));
	schedule_expiry(table);
}

const char *request_table_answer(struct request_table *table, const struct net_rule *host,
				 const char *id, bool release)
{
	struct net_rule wanted = *host;

	if (wanted.port == RULE_WEB_PORTS)
		wanted.port = RULE_ANY_PORT;
	each_row (row, table) {
		if (!row->ticket || (id && !text_equal(id, json_text(row->json, "id"))) ||
		    !net_rule_matches(&wanted, json_text(row->json, "host"),
				      (int)json_int(row->json, "port", 0)))
			continue;
		answer(table, row, release ? NULL : "the user refused it");
		schedule_expiry(table);
		return json_text(row->json, "summary");
	}
	return NULL;
}

void request_table_abandon(struct request_table *table, const char *reason)
{
	each_row (row, table) {
		if (row->ticket)
			record_verdict(table, row, reason);
		row->released = 0;
	}
	schedule_expiry(table);
}

void request_table_list(const struct request_table *table, cJSON *connections)
{
	each_row (row, table)
		cJSON_AddItemToArray(connections, cJSON_Duplicate(row->json, true));
}

struct request_table *request_table_new(const struct request_table_setup *setup)
{
	struct request_table *table = xcalloc(1, sizeof(*table));

	table->setup = *setup;
	ev_timer_init(&table->expiry, on_expiry, 0, 0);
	table->expiry.data = table;
	return table;
}

void request_table_free(struct request_table *table)
{
	if (!table)
		return;
	ev_timer_stop(table->setup.loop, &table->expiry);
	each_row (row, table)
		cJSON_Delete(row->json);
	free(table->rows);
	free(table);
}
