/* session_list.c - test the columns, order and selection of the session list, from records. */
#include "tests/support/unit.h"

#include <string.h>

#include "core/base/text.h"
#include "tui/model/session_list.h"

#define auto_list __attribute__((cleanup(session_list_done)))

/* Adds a running session that is older than those before it. `members` is JSON without braces. */
static void add(struct records *records, const char *name, const char *members)
{
	auto_free char *text =
		xasprintf("{%s%s\"name\":\"%s\",\"id\":\"0123456789ab\",\"tty\":true,"
			  "\"status\":\"running\",\"command\":[\"sh\"]}",
			  members, *members ? "," : "", name);

	for (char *quote = text; (quote = strchr(quote, '\''));)
		*quote = '"';

	auto_json cJSON *json = cJSON_Parse(text);
	struct record *record = array_push(records->items, records->count);

	*record = (struct record){ 0 };
	assert_true(record_unpack(json, record));
	record->started_ms = 1000 - (int64_t)records->count;
}

static void assert_order(const struct session_list *list, const char *expected)
{
	auto_strlist struct strlist names = { 0 };

	for (int i = 0; i < list->shown_count; i++)
		strlist_add(&names, list->shown[i]->name);

	auto_free char *joined = strlist_join(&names, " ");

	assert_string_equal(joined, expected);
}

static void cells_say_what_is_known_and_no_more(void **state)
{
	static const struct {
		enum column column;
		const char *members, *text;
	} cases[] = {
		{ COLUMN_COST, "", "" },
		{ COLUMN_COST, "'agent':'a'", "-" },
		{ COLUMN_COST, "'agent':'a','usage':{'cost_usd':0}", "$0.00" },
		{ COLUMN_COST, "'usage':{'budget_usd':2.5}", "-/$2.50" },
		{ COLUMN_COST, "'usage':{'cost_usd':1.5,'list_price':true,'budget_usd':10}",
		  "$1.50*/$10" },
		{ COLUMN_COST, "'usage':{'cost_usd':1.5,'estimated':true}", "~$1.50" },
		{ COLUMN_CONTEXT, "'agent':'a','usage':{'cost_usd':1}", "-" },
		{ COLUMN_CONTEXT, "'usage':{'context_percent':0}", "0%" },
		{ COLUMN_QUOTA,
		  "'usage':{'quota':[{'window_minutes':10080,'used_percent':40},"
		  "{'window_minutes':300,'used_percent':92.5}]}",
		  "92%/5h" },
		{ COLUMN_QUOTA, "'agent':'a','usage':{'quota':[{'used_percent':99,'resets_ms':1}]}",
		  "-" },
		{ COLUMN_CHANGES, "'agent':'a'", "-" },
		{ COLUMN_CHANGES, "'agent':'a','state':'working','changes':{}", "-" },
		{ COLUMN_CHANGES, "'agent':'a','state':'done','changes':{}", "none" },
		{ COLUMN_CHANGES, "'changes':{'files':2}", "2 files" },
		{ COLUMN_CHANGES, "'changes':{'files':2,'added':12345,'removed':9999}",
		  "+12k -9999" },
		{ COLUMN_AGENT, "'task':'t','command':['/usr/bin/claude','-c']", "claude" },
		{ COLUMN_STATE,
		  "'attention':[{'kind':'budget','text':'b'}],'usage':{'cost_usd':2,'budget_usd':"
		  "1}",
		  "budget" },
		{ COLUMN_LAST, "'state':'done','attention':[{'kind':'agent','text':'done'}]",
		  "screen" },
		{ COLUMN_LAST,
		  "'state':'done','last':'Shall I?','attention':[{'kind':'agent','text':'done'},"
		  "{'kind':'notice','text':'bell'}]",
		  "Shall I?" },
		{ COLUMN_LAST,
		  "'state':'blocked','last':'Run: ls',"
		  "'attention':[{'kind':'agent','text':'blocked: permission'}]",
		  "Run: ls" },
		{ COLUMN_LAST,
		  "'state':'blocked','attention':[{'kind':'agent','text':'blocked: permission'}]",
		  "permission" },
		{ COLUMN_LAST,
		  "'state':'error','last':'Hello','attention':[{'kind':'agent','text':'error: "
		  "529'}]",
		  "529" },
		{ COLUMN_LAST, "'last':'Hello','attention':[{'kind':'network','text':'a.test'}]",
		  "wants a.test" },
		{ COLUMN_LAST,
		  "'state':'blocked','last':'Run: "
		  "ls','attention':[{'kind':'network','text':'a.test'},"
		  "{'kind':'agent','text':'blocked: permission'}]",
		  "Run: ls" },
	};

	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		auto_records struct records records = { 0 };
		auto_list struct session_list list = { .sort = COLUMN_AGE };
		struct session_cell cell;

		add(&records, "s", cases[i].members);
		session_list_update(&list, &records);
		string_set(&list.selected->last, "screen");
		session_column_fill(cases[i].column, list.selected, &cell);

		auto_free char *text = xasprintf("%s%s", cell.text ?: "", cell.tail.text);

		assert_string_equal(text, cases[i].text);
	}
}

static bool has_column(const struct session_list *list, enum column column)
{
	struct column_order order = session_columns_choose(&list->traits);

	while (order.count && order.items[order.count - 1] != column)
		order.count--;
	return order.count;
}

static void a_nearly_full_quota_gets_a_column(void **state)
{
	auto_records struct records records = { 0 };
	auto_list struct session_list list = { .sort = COLUMN_AGE };

	add(&records, "a", "'agent':'codex','usage':{'quota':[{'used_percent':79}]}");
	session_list_update(&list, &records);
	assert_false(has_column(&list, COLUMN_QUOTA));
	records.items->usage.quota->used_percent = 80;
	session_list_update(&list, &records);
	assert_true(has_column(&list, COLUMN_QUOTA));
}

static void every_column_sorts(void **state)
{
	auto_records struct records records = { 0 };
	auto_list struct session_list list = { .sort = COLUMN_AGE };

	add(&records, "a",
	    "'id':'00000000000a','agent':'a','state':'done','project':'/a','command':['a'],"
	    "'clone':{'behind':1},'check':{'status':'failed'},"
	    "'task':'a','changes':{'added':2},'network':'a','last':'a',"
	    "'usage':{'cost_usd':10,'context_percent':0,'quota':[{'used_percent':1}]}");
	add(&records, "b",
	    "'agent':'b','state':'idle','project':'/b','task':'b','network':'b','last':'b',"
	    "'changes':{'removed':1},'usage':{'cost_usd':9}");
	session_list_update(&list, &records);
	list.all[0]->cpu = 1;
	list.all[0]->bytes = 1;
	string_set(&list.all[0]->ports, "1");
	string_set(&list.all[1]->ports, "2");
	for (list.sort = 0; list.sort < SESSION_COLUMNS; list.sort++) {
		for (int reversed = 0; reversed <= 1 && list.sort != COLUMN_HOST; reversed++) {
			list.reversed = reversed;
			session_list_rearrange(&list);
			assert_order(&list, reversed ? "b a" : "a b");
		}
	}
}

static void held_rows_keep_their_places(void **state)
{
	auto_records struct records before = { 0 }, after = { 0 };
	auto_list struct session_list list = { .sort = COLUMN_NAME };

	add(&before, "b", "'state':'blocked','attention':[{'kind':'agent','text':'blocked'}]");
	add(&before, "c", "'state':'done','attention':[{'kind':'agent','text':'done'}]");
	add(&before, "d", "");
	add(&before, "e", "");
	session_list_update(&list, &before);
	assert_order(&list, "b c d e");
	add(&after, "b", "'state':'working'");
	add(&after, "c", "'state':'done','attention':[{'kind':'agent','text':'done'}]");
	add(&after, "d", "'status':'exited'");
	add(&after, "e", "'state':'blocked','attention':[{'kind':'agent','text':'blocked'}]");
	add(&after, "a", "");
	list.held = true;
	session_list_update(&list, &after);
	assert_order(&list, "b c d e a");
	list.held = false;
	session_list_arrange(&list);
	assert_order(&list, "e c a b");
	assert_string_equal(list.selected->name, "b");
	assert_false(session_list_selection_jumped(&list));

	session_list_update(&list, &(struct records){ after.items + 1, after.count - 1 });
	assert_string_equal(list.selected->name, "a");
	assert_true(session_list_selection_jumped(&list));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(cells_say_what_is_known_and_no_more),
		cmocka_unit_test(a_nearly_full_quota_gets_a_column),
		cmocka_unit_test(every_column_sorts),
		cmocka_unit_test(held_rows_keep_their_places),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
