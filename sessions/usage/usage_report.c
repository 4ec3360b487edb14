/* usage_report.c - select sessions from the usage store, and group their rows. */
#include "sessions/usage/usage_report.h"

#include <errno.h>
#include <string.h>

#include "core/base/text.h"
#include "core/registry/registry.h"
#include "sessions/usage/usage_store.h"

struct group {
	char *key; /* NULL for sessions without a project */
	struct usage usage;
	cJSON *session; /* the members that describe it, when grouping by session */
};

struct report {
	const struct usage_query *query;
	int64_t since_ms; /* moved back to the start of its slot */
	struct group *groups;
	size_t count;
};

static struct group *add_group(struct report *report, const char *key)
{
	struct group *group = array_push(report->groups, report->count);

	string_set(&group->key, key);
	return group;
}

static struct group *group_for(struct report *report, const char *key)
{
	for (size_t i = report->count; i--;)
		if (text_equal(report->groups[i].key, key))
			return &report->groups[i];
	return add_group(report, key);
}

/* Each has a group of its own, since a removed session's name can be used again. */
static void add_session(struct report *report, const struct usage_history *history)
{
	struct usage total = usage_history_total(history, report->since_ms);
	auto_session struct session session = SESSION_INIT;
	struct error ignored;

	if (!total.has_tokens)
		return;

	struct group *group = add_group(report, history->name);
	bool exists = registry_find_same(history->name, history->id, &session, &ignored) == 0;

	group->usage = exists ? session.record.usage : history->latest;
	group->usage.has_tokens = group->usage.has_cost = true;
	group->usage.tokens = total.tokens;
	group->usage.cost_usd = total.cost_usd;
	group->usage.list_price = total.list_price;
	group->usage.estimated = total.estimated;
	group->session = cJSON_CreateObject();
	json_put_text(group->session, "id", history->id);
	json_put_text(group->session, "project", history->project);
	json_put_text(group->session, "agent", history->agent);
	json_put_bool(group->session, "removed", !exists);
	json_put_int(group->session, "quota_ms", history->quota_ms);
}

static void add_rows(struct report *report, const struct usage_history *history)
{
	const char *by = report->query->by;

	for (size_t i = 0; i < history->row_count; i++) {
		const struct usage_row *row = &history->rows[i];
		struct label day = units_date(row->start_ms);
		const char *key = text_equal(by, "day")     ? day.text
				  : text_equal(by, "model") ? row->model
							    : history->project;

		if (row->start_ms >= report->since_ms)
			usage_add_row(&group_for(report, key)->usage, row);
	}
}

/* With `removed`, only the sessions that have this name or id. Returns how many there are. */
static size_t add_histories(struct report *report, const struct strlist *ids, const char *removed,
			    struct strlist *warnings)
{
	size_t count = 0;

	strlist_each (id, ids) {
		auto_usage_history struct usage_history history = { 0 };
		struct error err;

		if (usage_store_load(id, &history, &err) < 0) {
			if (err.code != ENOENT)
				strlist_adopt(warnings, xasprintf("not counted: %s", err.text));
		} else if (!removed || text_equal(history.name, removed) ||
			   (strlen(removed) >= 4 && skip_prefix(id, removed))) {
			(text_equal(report->query->by, "session") ? add_session
								  : add_rows)(report, &history);
			count++;
		}
	}
	return count;
}

static int collect(struct report *report, struct strlist *warnings, struct error *err)
{
	const char *wanted = report->query->wanted;
	auto_session struct session session = SESSION_INIT;
	auto_strlist struct strlist ids = { 0 };
	bool is_missing = wanted && registry_find(wanted, &session, err) < 0;

	if (is_missing && err->code != ENOENT)
		return -1;
	if (wanted && !is_missing)
		strlist_add(&ids, session.record.id);
	else if (usage_store_list(wanted ? 0 : report->since_ms, &ids, err) < 0)
		return -1;
	return !add_histories(report, &ids, is_missing ? wanted : NULL, warnings) && is_missing ? -1
												: 0;
}

static int compare_keys(const void *left, const void *right)
{
	const struct group *a = left, *b = right;

	return strcmp(a->key ?: "", b->key ?: "");
}

static int compare_costs(const void *left, const void *right)
{
	const struct group *a = left, *b = right;
	int order =
		(a->usage.cost_usd < b->usage.cost_usd) - (a->usage.cost_usd > b->usage.cost_usd);

	return order ?: compare_keys(left, right);
}

static void move_members(cJSON *to, cJSON *from)
{
	while (from && from->child) {
		cJSON *member = cJSON_DetachItemViaPointer(from, from->child);
		auto_free char *key = xstrdup(member->string);

		json_put(to, key, member);
	}
	cJSON_Delete(from);
}

static bool is_grouping(const char *by)
{
	split_each (name, USAGE_GROUPINGS, "|")
		if (text_equal(name, by))
			return true;
	return false;
}

cJSON *usage_report(const struct usage_query *query, struct strlist *warnings, struct error *err)
{
	struct report report = { query, .since_ms = usage_slot_start(MAX(query->since_ms, 0),
								     units_now_ms()) };

	if (!is_grouping(query->by)) {
		fail_usage(err, "usage is grouped by " USAGE_GROUPINGS);
		return NULL;
	}
	if (collect(&report, warnings, err) < 0)
		return NULL;

	cJSON *array = cJSON_CreateArray();

	if (report.count)
		qsort(report.groups, report.count, sizeof(*report.groups),
		      text_equal(query->by, "day") ? compare_keys : compare_costs);
	for (size_t i = 0; i < report.count; i++) {
		struct group *group = &report.groups[i];
		cJSON *item = json_push_object(array);

		json_put_text(item, "key", group->key);
		move_members(item, usage_json(&group->usage));
		move_members(item, group->session);
		free(group->key);
	}
	free(report.groups);
	return array;
}
