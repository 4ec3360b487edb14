/*
 * ledger.c - answer the gateway's questions, and remember the answers.
 *
 * A row's index is also that of its tally. Connections that were granted and then failed a check
 * have a row of their own, so that they do not hide behind the host's good ones.
 */
#include "sessions/gateway/ledger.h"

#include <string.h>

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/events.h"
#include "core/network.h"
#include "sessions/gateway/mirrors.h"

/* Past the table's end, two rows of this name count all that is allowed and all that is refused. */
#define OTHERS "*"
#define OTHERS_ROWS 2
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
	bool barred;
	enum verdict verdict;
	int64_t asked;
	char *reason;
	int64_t held_until_ms; /* 0 if it was never pending */
	bool internal, quiet;  /* as in core/network.h */
	bool noticed;          /* attention has been raised for it, and not withdrawn by us */
	bool pass;             /* its next connection is allowed */
};

struct ledger {
	struct ledger_setup setup;
	struct row *rows;
	size_t count;
	struct mirrors *mirrors; /* if the policy allows them */
	ev_timer expiry;
};

static struct row *find_row(struct ledger *ledger, const char *host, int port, bool barred)
{
	for (struct row *row = ledger->rows; row && row != ledger->rows + ledger->count; row++)
		if (row->port == port && row->barred == barred && text_equal(row->host, host))
			return row;
	return NULL;
}

/* Returns NULL when the table is full. Any earlier pointer to a row is void. */
static struct row *make_row(struct ledger *ledger, const char *host, int port, bool barred)
{
	struct row *row = find_row(ledger, host, port, barred);

	if (row || (port && ledger->count >= WIRE_ROWS - OTHERS_ROWS))
		return row;
	row = array_push(ledger->rows, ledger->count);
	*row = (struct row){ xstrdup(host), port, barred, .verdict = VERDICT_DENIED };
	return row;
}

static struct row *count_other(struct ledger *ledger, enum verdict verdict)
{
	struct row *row = make_row(ledger, OTHERS, 0, verdict == VERDICT_DENIED);

	row->verdict = verdict;
	row->asked++;
	return row;
}

static cJSON *describe(const struct row *row)
{
	cJSON *json = cJSON_CreateObject();

	json_put_text(json, "host", row->host);
	json_put_int(json, "port", row->port);
	return json;
}

static void add_event(const struct ledger *ledger, const char *event, const struct row *row)
{
	auto_json cJSON *data = describe(row);

	if (row->reason)
		json_put_text(data, "reason", row->reason);
	events_add_capped(ledger->setup.session, event, data);
}

static void set_noticed(const struct ledger *ledger, struct row *row, bool noticed)
{
	if (row->noticed == noticed)
		return;

	auto_free char *text = rule_format(row->host, row->port);

	row->noticed = noticed;
	ledger->setup.set_attention(ledger->setup.owner, text, noticed);
}

static void set_verdict(const struct ledger *ledger, struct row *row, enum verdict verdict,
			const char *reason, bool quiet)
{
	row->verdict = verdict;
	row->quiet = quiet;
	string_set(&row->reason, reason);
	set_noticed(ledger, row, verdict != VERDICT_ALLOWED && !quiet);
}

static struct rule place_of(const struct row *row)
{
	struct rule place = { .port = row->port };

	rule_make_host(row->host, strlen(row->host), place.pattern);
	return place;
}

/* `target` is a map's, or NULL. */
static void send_grant(const struct ledger *ledger, const struct row *row, size_t index,
		       const struct rule *target, bool once)
{
	auto_json cJSON *json = describe(row);
	struct rule place = place_of(row);

	json_put_int(json, "row", (int64_t)index);
	json_put_bool(json, "once", once);
	/* Where every public host is allowed, a client may resolve names for itself. */
	json_put_bool(json, "unchecked",
		      ledger->setup.access->mode == ACCESS_BRIDGE && rule_is_literal(&place));
	json_put_bool(json, "mirror",
		      ledger->mirrors && mirrors_is_chosen(ledger->mirrors, row->host, row->port));
	if (target) {
		json_put_text(json, "to_host", target->pattern);
		json_put_int(json, "to_port", target->port);
	}
	ledger->setup.tell_gateway(ledger->setup.owner, WIRE_GRANT, json);
}

static void grant(struct ledger *ledger, struct row *row, const struct rule *target, bool once)
{
	bool is_news = row->verdict != VERDICT_ALLOWED;

	send_grant(ledger, row, row - ledger->rows, target, once);
	set_verdict(ledger, row, VERDICT_ALLOWED, NULL, false);
	row->held_until_ms = 0;
	row->pass = false;
	if (is_news)
		add_event(ledger, "network_allowed", row);
}

static const char *reason_for(enum judgement judgement)
{
	return judgement == JUDGED_DENIED ? "a rule denies it" : "no rule allows it";
}

static void send_refusal(const struct ledger *ledger, const struct row *row, const char *reason)
{
	auto_json cJSON *json = describe(row);
	struct rule place = place_of(row);
	auto_free char *text = rule_explain(&place, reason, ledger->setup.session, REMEDY_ALLOW);

	json_put_text(json, "text", text);
	ledger->setup.tell_gateway(ledger->setup.owner, WIRE_REFUSE, json);
}

/* The record comes first, so that whoever sees the refusal finds it there. */
static void refuse(struct ledger *ledger, struct row *row, enum judgement judgement)
{
	bool is_old_news = row->quiet && row->asked > 1;

	set_verdict(ledger, row, VERDICT_DENIED, reason_for(judgement),
		    judgement != JUDGED_UNLISTED);
	if (!is_old_news)
		add_event(ledger, "network_refused", row);
	send_refusal(ledger, row, row->reason);
}

static void on_mirrors(void *owner)
{
	ledger_review(owner);
}

static enum judgement judge(struct ledger *ledger, const struct row *row, struct rule *target)
{
	enum judgement judgement = access_judge(ledger->setup.access, row->host, row->port, target);

	if (judgement != JUDGED_UNLISTED || !ledger->mirrors)
		return judgement;
	mirrors_inquire(ledger->mirrors);
	return rule_find(mirrors_rules(ledger->mirrors), row->host, row->port) ? JUDGED_ALLOWED
									       : judgement;
}

/* A host is held once: its other ports share the first one's deadline. */
static void start_holding(struct ledger *ledger, struct row *row)
{
	int64_t now = units_steady_ms(), until = now + ledger->setup.hold_ms;
	size_t held = 0;

	for (struct row *other = ledger->rows; other && other != ledger->rows + ledger->count;
	     other++) {
		held += other->verdict == VERDICT_PENDING && other->held_until_ms;
		if (other->held_until_ms && text_equal(other->host, row->host))
			until = other->held_until_ms;
	}
	if (held >= LEDGER_PENDING_MAX || until <= now ||
	    !(ledger->setup.access->ask || network_is_attended()))
		return;
	row->held_until_ms = until;
	/* Even if the item for an earlier refusal was dismissed. */
	row->noticed = false;
	set_verdict(ledger, row, VERDICT_PENDING, NULL, false);
	add_event(ledger, "network_pending", row);
}

static bool keeps_waiting(struct ledger *ledger, struct row *row)
{
	if (ledger->mirrors && mirrors_may_learn(ledger->mirrors, row->host))
		return true;
	if (!row->held_until_ms)
		start_holding(ledger, row);
	return row->held_until_ms > units_steady_ms();
}

/* For a row whose connections are waiting for an answer. */
static void settle(struct ledger *ledger, struct row *row)
{
	struct rule target;
	enum judgement judgement = judge(ledger, row, &target);

	if (judgement >= JUDGED_ALLOWED)
		grant(ledger, row, judgement == JUDGED_MAPPED ? &target : NULL, false);
	else if (judgement != JUDGED_DENIED && row->pass)
		grant(ledger, row, NULL, true);
	else if (judgement == JUDGED_UNLISTED && keeps_waiting(ledger, row))
		row->verdict = VERDICT_PENDING;
	else
		refuse(ledger, row, judgement);
}

static void settle_other(struct ledger *ledger, char *host, int port)
{
	struct row passing = { .host = host, .port = port };
	struct rule target;
	enum judgement judgement = judge(ledger, &passing, &target);

	if (judgement >= JUDGED_ALLOWED) {
		const struct row *others = count_other(ledger, VERDICT_ALLOWED);

		send_grant(ledger, &passing, others - ledger->rows,
			   judgement == JUDGED_MAPPED ? &target : NULL, false);
	} else {
		count_other(ledger, VERDICT_DENIED);
		add_event(ledger, "network_refused", &passing);
		send_refusal(ledger, &passing, reason_for(judgement));
	}
}

static void schedule_expiry(struct ledger *ledger)
{
	int64_t now = units_steady_ms(), first = INT64_MAX;

	for (struct row *row = ledger->rows; row && row != ledger->rows + ledger->count; row++)
		if (row->verdict == VERDICT_PENDING && row->held_until_ms)
			first = MIN(first, row->held_until_ms);
	ledger->expiry.repeat = first == INT64_MAX ? 0 : (double)MAX(first - now, 10) / 1000;
	ev_timer_again(ledger->setup.loop, &ledger->expiry);
}

static void hear_question(struct ledger *ledger, char *host, int port)
{
	struct row *row = make_row(ledger, host, port, false);

	if (!row) {
		settle_other(ledger, host, port);
		return;
	}
	row->asked++;
	settle(ledger, row);
	if (row->verdict == VERDICT_PENDING)
		schedule_expiry(ledger);
}

static void hear_bar(struct ledger *ledger, const char *host, int port, const char *reason,
		     bool internal)
{
	struct row *row = find_row(ledger, host, port, false);

	if (row)
		row->asked--;
	row = make_row(ledger, host, port, true);
	if (!row) {
		count_other(ledger, VERDICT_DENIED);
		return;
	}
	row->asked++;
	row->internal = internal;
	set_verdict(ledger, row, VERDICT_DENIED, reason, false);
	add_event(ledger, "network_refused", row);
}

static void hear_failure(struct ledger *ledger, const char *host, int port, const char *reason)
{
	struct row *row = find_row(ledger, host, port, false);

	if (row && !text_equal(row->reason, reason)) {
		string_set(&row->reason, reason);
		add_event(ledger, "network_failed", row);
	}
}

void ledger_hear(struct ledger *ledger, enum wire_type type, const cJSON *json)
{
	const char *name = json_text(json, "host"), *said = json_text(json, "reason");
	auto_free char *reason = xstrndup(said ? said : "", REASON_MAX);
	int64_t port = json_int(json, "port", 0);
	char host[HOST_SIZE];

	if (!name || !rule_make_host(name, strlen(name), host) || port < 1 || port > UINT16_MAX)
		return;
	if (type == WIRE_ASK)
		hear_question(ledger, host, (int)port);
	else if (type == WIRE_BARRED)
		hear_bar(ledger, host, (int)port, reason, json_bool(json, "internal"));
	else if (type == WIRE_FAILED)
		hear_failure(ledger, host, (int)port, reason);
}

/* A barred row stays refused, as history; it only stops asking for attention. */
static void revise(struct ledger *ledger, struct row *row, const struct strlist *internal)
{
	struct rule target;
	enum judgement judgement = judge(ledger, row, &target);

	if (judgement == JUDGED_DENIED)
		set_verdict(ledger, row, VERDICT_DENIED, reason_for(judgement), true);
	else if (row->barred && row->internal && rule_find(internal, row->host, row->port))
		set_verdict(ledger, row, VERDICT_DENIED, "it was an internal address", true);
	else if (!row->barred && row->verdict == VERDICT_DENIED && judgement >= JUDGED_ALLOWED)
		set_verdict(ledger, row, VERDICT_ALLOWED, NULL, false);
}

void ledger_review(struct ledger *ledger)
{
	auto_strlist struct strlist internal = { 0 };

	access_list_internal(ledger->setup.access, &internal);
	for (struct row *row = ledger->rows; row && row != ledger->rows + ledger->count; row++) {
		if (row->verdict == VERDICT_PENDING)
			settle(ledger, row);
		else if (row->port)
			revise(ledger, row, &internal);
	}
	schedule_expiry(ledger);
}

bool ledger_allow_once(struct ledger *ledger, const struct rule *rule)
{
	struct rule target;
	bool found = false;

	for (struct row *row = ledger->rows; row && row != ledger->rows + ledger->count; row++) {
		if (row->barred || !rule_matches(rule, row->host, row->port) ||
		    judge(ledger, row, &target) > JUDGED_QUIET)
			continue;
		found = row->pass = true;
		set_noticed(ledger, row, false);
	}
	ledger_review(ledger);
	return found;
}

void ledger_close(struct ledger *ledger)
{
	for (struct row *row = ledger->rows; row && row != ledger->rows + ledger->count; row++)
		if (row->verdict == VERDICT_PENDING)
			refuse(ledger, row, JUDGED_UNLISTED);
}

static void on_expiry(struct ev_loop *loop, ev_timer *timer, int revents)
{
	ledger_review(timer->data);
}

struct ledger *ledger_new(const struct ledger_setup *setup)
{
	struct ledger *ledger = xcalloc(1, sizeof(*ledger));

	ledger->setup = *setup;
	ev_timer_init(&ledger->expiry, on_expiry, 0, 0);
	ledger->expiry.data = ledger;
	if (setup->access->learns_registries)
		ledger->mirrors = mirrors_new(setup->loop, setup->writable, on_mirrors, ledger);
	return ledger;
}

void ledger_free(struct ledger *ledger)
{
	if (!ledger)
		return;
	ev_timer_stop(ledger->setup.loop, &ledger->expiry);
	mirrors_free(ledger->mirrors);
	for (size_t i = 0; i < ledger->count; i++) {
		free(ledger->rows[i].host);
		free(ledger->rows[i].reason);
	}
	free(ledger->rows);
	free(ledger);
}

cJSON *ledger_json(const struct ledger *ledger)
{
	cJSON *array = cJSON_CreateArray();

	for (size_t i = 0; i < ledger->count; i++) {
		const struct row *row = &ledger->rows[i];
		struct tally tally = ledger->setup.tallies[i];
		int64_t count = (int64_t)(row->asked + tally.unasked);

		if (count <= 0 && !tally.bytes_in && !tally.bytes_out)
			continue;

		cJSON *json = describe(row);
		auto_free char *rule = rule_suggest(row->host, row->port);

		json_put_text(json, "verdict", verdict_names[row->verdict]);
		json_put_int(json, "count", MAX(count, 1));
		json_put_int(json, "bytes_in", (int64_t)tally.bytes_in);
		json_put_int(json, "bytes_out", (int64_t)tally.bytes_out);
		json_put_text(json, "rule", row->port ? rule : NULL);
		json_put_text(json, "reason", row->reason);
		json_put_bool(json, "barred", row->barred);
		json_put_bool(json, "internal", row->internal);
		json_put_bool(json, "quiet", row->quiet);
		cJSON_AddItemToArray(array, json);
	}
	return array;
}
