/* list.c - the `list` command: print the sessions as a table, names or JSON. */
#include <string.h>
#include <sys/stat.h>

#include "core/base/fd.h"
#include "core/base/message.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/registry/registry_watch.h"
#include "core/registry/unapplied.h"
#include "core/settings/settings.h"
#include "core/storage/storage.h"
#include "tui/cli/command.h"
#include "tui/cli/text_table.h"
#include "tui/model/forecasts.h"
#include "tui/model/session_list.h"

/* The index of the column that is shown only if a session has ports. */
#define PORTS 7
/* To look at a session's ports costs half as much as the rest of its row. */
#define PORT_LOOKS_MAX 12

static const struct table_column columns[] = {
	{ .title = "NAME", .least = 24 },
	{ .title = "ID", .spare = 6 },
	{ .title = "STATUS", .least = 12, .most = 60 },
	{ .title = "STATE", .spare = 1 },
	{ .title = "PROJECT", .least = 14, .most = 60, .spare = 4, .keeps_tail = true },
	{ .title = "COMMAND", .least = 16, .most = 60, .spare = 3 },
	{ .title = "NETWORK", .most = 20, .spare = 7 },
	{ .title = "PORTS", .least = 11, .most = 40, .spare = 1 },
	{ .title = "AGE", .spare = 5, .right = true },
	{ .title = "ATTENTION", .least = 16, .most = 80, .spare = 2 },
	{ 0 },
};

static bool is_listed(const struct record *record, bool all)
{
	return all || !record_has_ended(record);
}

static enum table_tone status_tone(const struct record *record)
{
	if (!record_has_ended(record))
		return TONE_GOOD;
	if (text_equal(record->reason, "stopped") || !record_exit_status(record))
		return TONE_FAINT;
	return TONE_BAD;
}

/* The newest item, and how many more there are. */
static char *describe_attention(const struct record *record)
{
	if (!record->attention_count)
		return NULL;

	size_t others = record->attention_count - 1;
	const struct attention *item = &record->attention[others];
	const char *kind = attention_names[item->kind];

	if (others)
		return xasprintf("%s (+%zu): %s", kind, others, item->text);
	if (item->kind == ATTENTION_EXIT)
		return xstrdup("log not read");
	return xasprintf("%s: %s", kind, item->text);
}

static void add_row(struct text_table *table, const struct record *record, const char *home,
		    const char *ports)
{
	static const enum table_tone state_tones[STATES] = {
		[STATE_WORKING] = TONE_GOOD, [STATE_BLOCKED] = TONE_URGENT,
		[STATE_IDLE] = TONE_FAINT,   [STATE_DONE] = TONE_STRONG,
		[STATE_ERROR] = TONE_BAD,
	};
	auto_free char *outcome = record_outcome(record);
	auto_free char *project = path_shorten(record->project ?: "-", home);
	auto_free char *command = text_quote_all(&record->command);
	auto_free char *attention = describe_attention(record);

	text_table_add(table, TONE_STRONG, record->name);
	text_table_add(table, TONE_FAINT, record->id);
	text_table_add(table, status_tone(record), outcome);
	text_table_add(table, state_tones[record->state], state_names[record->state]);
	text_table_add(table, TONE_PLAIN, project);
	text_table_add(table, TONE_PLAIN, command);
	text_table_add(table, TONE_PLAIN, record->network);
	if (ports)
		text_table_add(table, TONE_ACCENT, ports);
	text_table_add(table, TONE_PLAIN, units_age(units_now_ms() - record->started_ms).text);
	text_table_add(table, TONE_URGENT, attention);
}

static void add_agent_row(struct text_table *table, const struct column_order *order,
			  const struct session_row *row)
{
	for (int i = 0; i < order->count; i++) {
		struct session_cell cell;

		session_column_fill(order->items[i], row, &cell);

		auto_free char *text = xasprintf("%s%s", cell.text ?: "", cell.tail.text);

		text_table_add(table, cell.tone, text);
	}
}

static int choose_columns(const struct list_traits *traits, struct column_order *order,
			  struct error *err)
{
	auto_settings struct settings *settings = settings_load_or_defaults();
	auto_strlist struct strlist names = { 0 };
	struct list_traits with_ids = *traits;

	settings_list(settings, "ui.columns", &names);
	with_ids.ids = true;
	*order = session_columns_choose(&with_ids);
	return names.count ? session_columns_parse(&names, order, err) : 0;
}

static void print_legend(const struct session_list *list)
{
	auto_strlist struct strlist unapplied = { 0 };

	for (int i = 0; i < list->shown_count; i++)
		if (unapplied_has_work(list->shown[i]->record))
			strlist_add(&unapplied, list->shown[i]->name);

	auto_free char *names = strlist_join(&unapplied, ", ");

	fflush(stdout);
	if (list->traits.list_price)
		message_notice("* is the list price: a subscription is not billed by the token");
	if (list->traits.estimated)
		message_notice("~ is an estimate: a model has no known price");
	if (*names)
		message_notice("to review, with unapplied work: %s", names);
}

static int64_t last_change_ms(const struct record *record)
{
	return MAX(record->state_since_ms, record->started_ms);
}

static int by_last_change(const void *left, const void *right, void *records)
{
	const struct record *items = records;
	int64_t left_ms = last_change_ms(&items[*(const size_t *)left]);
	int64_t right_ms = last_change_ms(&items[*(const size_t *)right]);

	return (left_ms < right_ms) - (left_ms > right_ms);
}

/* Adds a cell for each session, or none if no port was found. "-" is a session not looked at. */
static void find_ports(const struct records *listed, struct strlist *cells)
{
	auto_free size_t *order = xcalloc(listed->count + 1, sizeof(*order));
	size_t running = 0;
	bool any = false;

	for (size_t i = 0; i < listed->count; i++) {
		strlist_add(cells, "");
		if (listed->items[i].status == STATUS_RUNNING)
			order[running++] = i;
	}
	qsort_r(order, running, sizeof(*order), by_last_change, listed->items);
	for (size_t i = 0; i < running; i++) {
		const struct record *record = &listed->items[order[i]];
		bool looks = i < PORT_LOOKS_MAX || json_get(record->extra, RECORD_PUBLISHED);
		auto_free char *ports = looks ? session_ports_text(record) : NULL;

		any |= ports != NULL;
		string_set(&cells->items[order[i]], looks ? ports ?: "" : "-");
	}
	if (!any)
		strlist_done(cells);
}

static int print_agents(const struct records *listed, struct error *err)
{
	__attribute__((cleanup(session_list_done))) struct session_list list = { .sort = COLUMN_AGE,
										 .shows_ended =
											 true };
	struct table_column specs[SESSION_COLUMNS + 1] = { 0 };
	auto_text_table struct text_table table = { .columns = specs };
	auto_strlist struct strlist ports = { 0 };
	struct column_order order;

	session_list_update(&list, listed);
	find_ports(listed, &ports);
	for (size_t i = 0; i < ports.count; i++)
		if (*ports.items[i])
			string_set(&session_list_find(&list, listed->items[i].name)->ports,
				   ports.items[i]);
	session_list_rearrange(&list);
	if (choose_columns(&list.traits, &order, err) < 0)
		return -1;
	for (int i = 0; i < order.count; i++) {
		specs[i] = session_column_spec(order.items[i], &list.traits);
		/* A script may read the name, and no other column shows it. */
		if (order.items[i] == COLUMN_NAME)
			specs[i] = columns[0];
	}
	for (size_t i = 0; i < listed->count; i++)
		add_agent_row(&table, &order, session_list_find(&list, listed->items[i].name));
	text_table_print(&table);
	print_legend(&list);
	return 0;
}

static void print_sessions(const struct records *listed)
{
	struct table_column specs[ARRAY_LEN(columns)] = { 0 };
	auto_text_table struct text_table table = { .columns = specs };
	auto_free char *home = storage_user_home();
	auto_strlist struct strlist ports = { 0 };

	find_ports(listed, &ports);
	for (size_t i = 0, at = 0; i < ARRAY_LEN(columns); i++)
		if (i != PORTS || ports.count)
			specs[at++] = columns[i];
	for (size_t i = 0; i < listed->count; i++)
		add_row(&table, &listed->items[i], home, ports.count ? ports.items[i] : NULL);
	text_table_print(&table);
}

/* An agent that has ended stays in the table while it has unapplied work. */
static int print_table(const struct records *records, bool all, struct error *err)
{
	/* These share the strings of `records`. */
	auto_free struct record *copies = xcalloc(records->count + 1, sizeof(*copies));
	struct records listed = { copies, 0 };
	size_t unseen = 0;
	bool agents = false;

	for (size_t i = 0; i < records->count; i++) {
		const struct record *record = &records->items[i];
		bool is_agent = session_row_is_agent(&(struct session_row){ .record = record });

		if (is_listed(record, all) || (is_agent && unapplied_has_work(record))) {
			copies[listed.count++] = *record;
			agents |= is_agent;
		} else if (record->attention_count) {
			unseen++;
		}
	}
	if (!agents)
		print_sessions(&listed);
	else if (print_agents(&listed, err) < 0)
		return -1;
	if (!listed.count)
		message_notice(records->count ? "no session is running"
					      : "no sessions; 'agenttop run' starts one");
	if (unseen)
		printf("%zu ended session%s attention: agenttop list --all\n", unseen,
		       unseen == 1 ? " needs" : "s need");
	return 0;
}

static char *as_json(const struct records *records, bool all, bool indented)
{
	auto_json cJSON *array = cJSON_CreateArray();

	for (size_t i = 0; i < records->count; i++)
		if (is_listed(&records->items[i], all))
			cJSON_AddItemToArray(array, record_json(&records->items[i]));
	return json_to_display(array, indented);
}

struct watch {
	struct ev_loop *loop;
	struct registry_watch *watcher;
	bool all;
	char *printed;
	int error; /* an errno from stdout */
};

static void on_change(void *owner)
{
	struct watch *watch = owner;
	auto_free char *line = as_json(registry_watch_records(watch->watcher), watch->all, false);

	if (text_equal(line, watch->printed))
		return;
	if (fd_write_all(STDOUT_FILENO, line, strlen(line)) < 0) {
		watch->error = errno;
		ev_break(watch->loop, EVBREAK_ALL);
	}
	string_set(&watch->printed, line);
}

static void on_reader_gone(struct ev_loop *loop, ev_io *io, int revents)
{
	ev_break(loop, EVBREAK_ALL);
}

static void keep_printing(struct watch *watch)
{
	struct stat st;
	ev_io output;

	/* The write end of a pipe becomes readable only when its read end is closed. */
	ev_io_init(&output, on_reader_gone, STDOUT_FILENO, EV_READ);
	if (fstat(STDOUT_FILENO, &st) == 0 && S_ISFIFO(st.st_mode) &&
	    (fcntl(STDOUT_FILENO, F_GETFL) & O_ACCMODE) == O_WRONLY)
		ev_io_start(watch->loop, &output);
	on_change(watch);
	if (!watch->error)
		ev_run(watch->loop, 0);
	ev_io_stop(watch->loop, &output);
}

static int watch_sessions(bool all, struct error *err)
{
	struct watch watch = { .loop = ev_default_loop(0), .all = all };

	watch.watcher = registry_watch_new(watch.loop, on_change, &watch, err);
	if (!watch.watcher)
		return -1;
	keep_printing(&watch);
	registry_watch_free(watch.watcher);
	free(watch.printed);
	return watch.error ? fail(err, watch.error, "write to stdout") : 0;
}

static int list_run(const struct args *args, struct error *err)
{
	auto_records struct records records = { 0 };
	const char *format = args_text(args, "format");
	bool all = args_has(args, "all");

	if (args_has(args, "watch")) {
		if (!args_has(args, "format") || text_equal(format, "json"))
			return watch_sessions(all, err);
		fail_usage(err, "--watch cannot go with --format %s", format);
		return fail_hint(err, "it prints JSON; 'agenttop' alone shows a live table");
	}
	if (registry_list(&records, err) < 0)
		return -1;
	if (!text_equal(format, "plain"))
		forecasts_refresh_now(&records);
	if (text_equal(format, "table"))
		return print_table(&records, all, err);
	if (text_equal(format, "plain")) {
		for (size_t i = 0; i < records.count; i++)
			if (is_listed(&records.items[i], all))
				puts(records.items[i].name);
	} else {
		auto_free char *json = as_json(&records, all, true);

		fputs(json, stdout);
	}
	return 0;
}

static const struct flag list_flags[] = {
	{ .name = "all", .letter = 'a', .help = "Include sessions that have ended" },
	LIST_FORMAT_FLAG("table|json|plain", "A table, a JSON array, or one name per line"),
	{ .name = "watch", .help = "Print the JSON array on one line, now and at each change" },
	{ 0 },
};

const struct command cmd_list = {
	.name = "list",
	.help = "List the running sessions, newest first",
	.flags = list_flags,
	.run = list_run,
};
