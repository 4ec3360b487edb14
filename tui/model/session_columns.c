/*
 * session_columns.c - each column's title, widths, text and order, and which columns suit a list.
 *
 * An agent's figure that is unknown shows as UNKNOWN. One that does not apply is empty.
 */
#include "tui/model/session_columns.h"

#include <inttypes.h>
#include <string.h>

#include "core/base/text.h"
#include "core/registry/unapplied.h"
#include "sessions/conversation/conversation_log.h"
#include "sessions/usage/budget.h"
#include "tui/model/session_list.h"

#define UNKNOWN "-"
/* Of a context or a quota window. */
#define NEARLY_FULL_PERCENT 80
#define FULL_PERCENT 95
/* A state of this many letters leaves room for its age. */
#define AGED_STATE_MAX 7

static printf_like(3, 4) void cell_printf(struct session_cell *cell, enum table_tone tone,
					  const char *fmt, ...)
{
	va_list ap;

	va_start(ap, fmt);
	vsnprintf(cell->buffer, sizeof(cell->buffer), fmt, ap);
	va_end(ap);
	cell->text = cell->buffer;
	cell->tone = tone;
}

static void cell_set(struct session_cell *cell, enum table_tone tone, const char *text)
{
	cell->text = text;
	cell->tone = tone;
}

static void fill_unknown(const struct session_row *row, struct session_cell *cell)
{
	cell_set(cell, TONE_FAINT, session_row_is_agent(row) ? UNKNOWN : NULL);
}

static void fill_name(const struct session_row *row, struct session_cell *cell)
{
	cell_set(cell, session_row_is_stale(row) ? TONE_FAINT : TONE_STRONG, row->record->name);
}

static void fill_id(const struct session_row *row, struct session_cell *cell)
{
	cell_set(cell, TONE_FAINT, row->record->id);
}

static void fill_host(const struct session_row *row, struct session_cell *cell)
{
	cell_set(cell, row->host ? TONE_ACCENT : TONE_FAINT,
		 row->host ? session_row_host(row) : "local");
}

/* An agent that `run` started has no profile in its record, and is named by its program. */
static void fill_agent(const struct session_row *row, struct session_cell *cell)
{
	if (row->record->agent)
		cell_set(cell, TONE_PLAIN, row->record->agent);
	else if (session_row_is_agent(row))
		cell_printf(cell, TONE_PLAIN, "%.*s", (int)strcspn(row->command, " "),
			    row->command);
}

/* The last row matches every other state. */
static const struct badge {
	const char *state, *sign;
	enum table_tone tone;
} badges[] = {
	{ "running", "●", TONE_GOOD },   { "working", "●", TONE_GOOD },
	{ "blocked", "◆", TONE_URGENT }, { "network", "◆", TONE_URGENT },
	{ "request", "◆", TONE_URGENT }, { "files", "◆", TONE_URGENT },
	{ "budget", "◆", TONE_URGENT },  { "url", "◆", TONE_URGENT },
	{ "starting", "○", TONE_IDLE },  { "idle", "○", TONE_IDLE },
	{ "done", "✓", TONE_DONE },      { "exit 0", "✓", TONE_DONE },
	{ "stopped", "■", TONE_FAINT },  { "unknown", "?", TONE_FAINT },
	{ "queued", "·", TONE_FAINT },   { NULL, "✗", TONE_BAD },
};

static const struct badge *badge_of(const char *state)
{
	const struct badge *at = badges;

	while (at->state && !text_equal(at->state, state))
		at++;
	return at;
}

/* When what the STATE column says began, or 0. */
static int64_t state_since_ms(const struct record *record, const char *state)
{
	if (record_has_ended(record))
		return record->ended_ms;
	return text_equal(state, state_names[record->state]) ? record->state_since_ms : 0;
}

static void fill_state(const struct session_row *row, struct session_cell *cell)
{
	struct label state = session_row_state(row);
	const struct badge *badge = badge_of(state.text);
	int64_t since_ms = state_since_ms(row->record, state.text);
	bool is_seen = text_equal(state.text, "exit 0") && !row->record->attention_count;

	cell_printf(cell, is_seen ? TONE_FAINT : badge->tone, "%s", state.text);
	cell->sign = badge->sign;
	if (row->list->traits.agents && since_ms && strlen(state.text) <= AGED_STATE_MAX)
		snprintf(cell->tail.text, sizeof(cell->tail.text), " %.8s",
			 units_age(units_now_ms() - since_ms).text);
}

static void fill_project(const struct session_row *row, struct session_cell *cell)
{
	cell_set(cell, TONE_PLAIN, row->project);
}

static void fill_command(const struct session_row *row, struct session_cell *cell)
{
	cell_set(cell, TONE_PLAIN, row->command);
}

static void fill_task(const struct session_row *row, struct session_cell *cell)
{
	if (row->record->task)
		cell_set(cell, TONE_PLAIN, row->record->task);
	else
		cell_set(cell, TONE_FAINT, session_row_is_agent(row) ? UNKNOWN : row->command);
}

static struct label format_lines(int64_t count)
{
	struct label label;
	static const char *const suffixes[] = { "", "k", "M" };
	size_t unit = 0;

	for (; count >= 10000 && unit < ARRAY_LEN(suffixes) - 1; unit++)
		count /= 1000;
	snprintf(label.text, sizeof(label.text), "%" PRId64 "%s", count, suffixes[unit]);
	return label;
}

/* Changes are counted when a turn ends. */
static bool is_in_turn(const struct record *record)
{
	return !record_has_ended(record) &&
	       (!record->tty || record->state == STATE_WORKING || record->state == STATE_BLOCKED);
}

static void fill_changes(const struct session_row *row, struct session_cell *cell)
{
	const struct change_counts *changes = &row->record->changes;
	bool unapplied = unapplied_has_work(row->record);

	if (unapplied && changes->files <= 0) {
		cell_set(cell, TONE_PLAIN, "some");
	} else if (!changes->known || (changes->files <= 0 && is_in_turn(row->record))) {
		fill_unknown(row, cell);
	} else if (changes->files <= 0) {
		cell_set(cell, TONE_FAINT, "none");
	} else if (!changes->added && !changes->removed) {
		cell_printf(cell, TONE_PLAIN, "%s file%s", format_lines(changes->files).text,
			    changes->files == 1 ? "" : "s");
	} else {
		cell_printf(cell, TONE_ADDED, "+%s", format_lines(changes->added).text);
		snprintf(cell->tail.text, sizeof(cell->tail.text), " -%.20s",
			 format_lines(changes->removed).text);
		cell->tail_tone = TONE_REMOVED;
	}
	cell->sign = unapplied ? UNAPPLIED_SIGN : NULL;
}

/* Only work that has yet to land can be behind. */
static bool needs_sync(const struct record *record)
{
	return record->forecast.conflicts.count ||
	       (record->forecast.behind &&
		(!record_has_ended(record) || unapplied_has_work(record)));
}

static void fill_sync(const struct session_row *row, struct session_cell *cell)
{
	const struct clone_forecast *forecast = &row->record->forecast;

	if (!needs_sync(row->record))
		return;
	if (!forecast->conflicts.count) {
		cell_printf(cell, TONE_FAINT, "%s behind", format_lines(forecast->behind).text);
		return;
	}
	cell_set(cell, TONE_URGENT, "conflict");
	if (forecast->behind)
		snprintf(cell->tail.text, sizeof(cell->tail.text), ", %.8s behind",
			 format_lines(forecast->behind).text);
}

static void fill_check(const struct session_row *row, struct session_cell *cell)
{
	static const struct badge results[CHECK_STATUSES] = {
		[CHECK_RUNNING] = { .sign = "●", TONE_FAINT },
		[CHECK_PASSED] = { .sign = "✓", TONE_GOOD },
		[CHECK_FAILED] = { .sign = "✗", TONE_BAD },
	};
	enum check_status check = row->record->check;

	cell_set(cell, results[check].tone, check_names[check]);
	cell->sign = results[check].sign;
}

static void fill_cost(const struct session_row *row, struct session_cell *cell)
{
	static const enum table_tone tones[] = {
		[BUDGET_AMPLE] = TONE_PLAIN, [BUDGET_LOW] = TONE_URGENT, [BUDGET_SPENT] = TONE_BAD
	};
	const struct usage *usage = &row->record->usage;

	if (usage->has_cost)
		cell_printf(cell, tones[budget_level(usage)], "%s", usage_cost_label(usage).text);
	else
		fill_unknown(row, cell);
	if (usage->budget_usd <= 0)
		return;

	struct label budget = usage_dollars(usage->budget_usd);
	int len = (int)strlen(budget.text);

	snprintf(cell->tail.text, sizeof(cell->tail.text), "/%.*s",
		 MIN(text_equal(budget.text + len - 3, ".00") ? len - 3 : len, 24), budget.text);
}

static enum table_tone fill_tone(double percent)
{
	if (percent >= FULL_PERCENT)
		return TONE_BAD;
	return percent >= NEARLY_FULL_PERCENT ? TONE_URGENT : TONE_PLAIN;
}

static void fill_context(const struct session_row *row, struct session_cell *cell)
{
	const struct usage *usage = &row->record->usage;

	if (usage->has_context)
		cell_printf(cell, fill_tone(usage->context_percent), "%d%%",
			    usage->context_percent);
	else
		fill_unknown(row, cell);
}

/* Of those that have not been reset since the agent recorded them; or NULL. */
static const struct quota_window *fullest_window(const struct usage *usage)
{
	const struct quota_window *fullest = NULL;

	for (const struct quota_window *at = usage->quota; at < usage->quota + usage->quota_count;
	     at++)
		if ((!at->resets_ms || at->resets_ms > units_now_ms()) &&
		    (!fullest || at->used_percent > fullest->used_percent))
			fullest = at;
	return fullest;
}

static void fill_quota(const struct session_row *row, struct session_cell *cell)
{
	const struct quota_window *window = fullest_window(&row->record->usage);

	if (!window) {
		fill_unknown(row, cell);
		return;
	}
	cell_printf(cell, fill_tone(window->used_percent), "%d%%", (int)window->used_percent);
	if (window->minutes)
		snprintf(cell->tail.text, sizeof(cell->tail.text), "/%.8s",
			 units_age(MIN(window->minutes, INT32_MAX) * 60000).text);
}

static void fill_cpu(const struct session_row *row, struct session_cell *cell)
{
	if (row->measured && !record_has_ended(row->record))
		cell_printf(cell, row->cpu < 0.5 ? TONE_FAINT : TONE_PLAIN,
			    row->cpu < 999 ? "%.0f%%" : "%.0f", row->cpu);
}

static void fill_memory(const struct session_row *row, struct session_cell *cell)
{
	if (row->measured && !record_has_ended(row->record))
		cell_printf(cell, TONE_PLAIN, "%s", units_size(row->bytes).text);
}

static void fill_network(const struct session_row *row, struct session_cell *cell)
{
	size_t refusals = session_row_refusals(row);

	if (refusals)
		cell_printf(cell, TONE_URGENT, "%s ✗%zu", row->record->network ?: "", refusals);
	else
		cell_set(cell, TONE_FAINT, row->record->network);
}

static void fill_ports(const struct session_row *row, struct session_cell *cell)
{
	cell_set(cell, TONE_ACCENT, row->ports);
}

static void fill_age(const struct session_row *row, struct session_cell *cell)
{
	cell_printf(cell, TONE_FAINT, "%s",
		    units_age(units_now_ms() - row->record->started_ms).text);
}

/*
 * An item's text without the state that it begins with. NULL if that leaves nothing, or if the
 * record says more: the message of a state rule names only the kind of a question.
 */
static const char *item_detail(const struct record *record, const struct attention *item)
{
	const char *state = state_names[record->state];
	const char *rest = state ? skip_prefix(item->text, state) : NULL;
	const char *message = rest ? skip_prefix(rest, ": ") : NULL;

	if (item->kind != ATTENTION_AGENT || !rest || (*rest && !message))
		return item->kind == ATTENTION_EXIT ? NULL : item->text;
	return record->state != STATE_ERROR && record_last(record) ? NULL : message;
}

static void fill_last(const struct session_row *row, struct session_cell *cell)
{
	const struct record *record = row->record;
	const struct attention *item = session_row_attention(row);
	const char *detail = item ? item_detail(record, item) : NULL;
	/* Before its first prompt, an agent's screen has only its banner. */
	bool is_new =
		record->state == STATE_IDLE && !record->task && conversation_log_exists(record);
	const char *last = record_last(record) ?: is_new ? NULL : row->last;

	if (detail && (item->kind == ATTENTION_BUDGET || item->kind == ATTENTION_NOTICE))
		cell_set(cell, item->kind == ATTENTION_BUDGET ? TONE_URGENT : TONE_ACCENT, detail);
	else if (detail && item->kind == ATTENTION_URL)
		cell_printf(cell, TONE_URGENT, "asks to open %s", detail);
	else if (detail)
		cell_printf(cell, badge_of(session_row_state(row).text)->tone, "%s%s",
			    item->kind == ATTENTION_NETWORK ? "wants " : "", detail);
	else if (record->status == STATUS_FAILED && record->reason)
		cell_set(cell, TONE_BAD, record->reason);
	else if (item && record->state == STATE_BLOCKED && record_last(record))
		cell_set(cell, TONE_URGENT, last);
	else
		cell_set(cell, item ? TONE_PLAIN : TONE_FAINT, last);
}

/* The figures that columns sort by. One that is unknown is negative, and so comes last. */
static double lines_of(const struct session_row *row)
{
	const struct change_counts *changes = &row->record->changes;

	return changes->known ? (double)changes->added + (double)changes->removed : -1;
}

static double lag_of(const struct session_row *row)
{
	const struct clone_forecast *forecast = &row->record->forecast;

	return needs_sync(row->record)
		       ? (double)forecast->behind + (forecast->conflicts.count ? 1e9 : 0)
		       : -1;
}

static double check_of(const struct session_row *row)
{
	return row->record->check;
}

static double cost_of(const struct session_row *row)
{
	return row->record->usage.has_cost ? row->record->usage.cost_usd : -1;
}

static double context_of(const struct session_row *row)
{
	return row->record->usage.has_context ? row->record->usage.context_percent : -1;
}

static double quota_of(const struct session_row *row)
{
	const struct quota_window *window = fullest_window(&row->record->usage);

	return window ? window->used_percent : -1;
}

static double cpu_of(const struct session_row *row)
{
	return row->cpu;
}

static double bytes_of(const struct session_row *row)
{
	return (double)row->bytes;
}

static const struct {
	struct table_column spec;
	int spare_with_agents;
	void (*fill)(const struct session_row *row, struct session_cell *cell);
	double (*figure)(const struct session_row *row); /* without one, it sorts by its text */
} columns[SESSION_COLUMNS] = {
	[COLUMN_NAME] = { { "NAME", .least = 10, .most = 32 }, .fill = fill_name },
	[COLUMN_ID] = { { "ID", .least = 12, .most = 12, .spare = 17 }, 14, .fill = fill_id },
	[COLUMN_HOST] = { { "HOST", .least = 6, .most = 24 }, .fill = fill_host },
	[COLUMN_AGENT] = { { "AGENT", .least = 8, .most = 12, .spare = 16 },
			   7,
			   .fill = fill_agent },
	[COLUMN_STATE] = { { "STATE", .least = 10, .most = 10 }, .fill = fill_state },
	[COLUMN_PROJECT] = { { "PROJECT", .least = 8, .most = 20, .spare = 3 },
			     10,
			     .fill = fill_project },
	[COLUMN_COMMAND] = { { "COMMAND", .least = 8, .most = 28, .spare = 5 },
			     11,
			     .fill = fill_command },
	[COLUMN_TASK] = { { "TASK", .least = 14, .most = 48, .spare = 11 }, 4, .fill = fill_task },
	[COLUMN_CHANGES] = { { "CHANGES", .least = 14, .most = 15, .spare = 1, .right = true },
			     5,
			     .fill = fill_changes,
			     .figure = lines_of },
	[COLUMN_SYNC] = { { "SYNC", .least = 20, .most = 22, .spare = 1 },
			  3,
			  .fill = fill_sync,
			  .figure = lag_of },
	[COLUMN_CHECK] = { { "CHECK", .least = 9, .most = 9, .spare = 1 },
			   3,
			   .fill = fill_check,
			   .figure = check_of },
	[COLUMN_COST] = { { "COST", .least = 17, .most = 18, .spare = 12, .right = true },
			  3,
			  .fill = fill_cost,
			  .figure = cost_of },
	[COLUMN_CONTEXT] = { { "CTX", .least = 4, .most = 4, .spare = 13, .right = true },
			     8,
			     .fill = fill_context,
			     .figure = context_of },
	[COLUMN_QUOTA] = { { "QUOTA", .least = 8, .most = 9, .spare = 14, .right = true },
			   9,
			   .fill = fill_quota,
			   .figure = quota_of },
	[COLUMN_CPU] = { { "CPU", .least = 4, .most = 4, .spare = 2, .right = true },
			 15,
			 .fill = fill_cpu,
			 .figure = cpu_of },
	[COLUMN_MEMORY] = { { "MEM", .least = 5, .most = 5, .spare = 4, .right = true },
			    16,
			    .fill = fill_memory,
			    .figure = bytes_of },
	[COLUMN_NETWORK] = { { "NET", .least = 11, .most = 14, .spare = 6 },
			     13,
			     .fill = fill_network },
	[COLUMN_PORTS] = { { "PORTS", .least = 11, .most = 23, .spare = 1 },
			   6,
			   .fill = fill_ports },
	[COLUMN_AGE] = { { "AGE", .least = 4, .most = 4, .spare = 1, .right = true },
			 12,
			 .fill = fill_age },
	[COLUMN_LAST] = { { "LAST", .least = 18, .most = 60 }, .fill = fill_last },
};

void list_traits_add(struct list_traits *traits, const struct session_row *row)
{
	const struct usage *usage = &row->record->usage;
	bool is_live = !record_has_ended(row->record);

	traits->agents |= session_row_is_agent(row);
	traits->unapplied |= unapplied_has_work(row->record);
	traits->behind |= needs_sync(row->record);
	traits->checks |= row->record->check != CHECK_NONE;
	traits->ports |= row->ports != NULL;
	traits->list_price |= usage->has_cost && usage->list_price;
	traits->estimated |= usage->has_cost && usage->estimated;
	traits->full_context |= is_live && context_of(row) >= NEARLY_FULL_PERCENT;
	traits->full_quota |= is_live && quota_of(row) >= NEARLY_FULL_PERCENT;
	traits->project = traits->project ?: row->project;
	traits->several_projects |= !text_equal(traits->project, row->project);
}

static int fail_unknown(const char *name, struct error *err)
{
	auto_buffer struct buffer names = { 0 };

	for (int column = 0; column < SESSION_COLUMNS; column++) {
		buffer_add_text(&names, column ? ", " : "");
		for (const char *at = columns[column].spec.title; *at; at++)
			buffer_add_byte(&names, (char)(*at - 'A' + 'a'));
	}
	fail(err, 0, "ui.columns: there is no column '%.*s'", text_name_len(name), name);
	return fail_hint(err, "the columns are %s", names.data);
}

int session_columns_parse(const struct strlist *names, struct column_order *order,
			  struct error *err)
{
	struct column_order parsed = { 0 };
	unsigned seen = 0;

	*order = parsed;
	strlist_each (name, names) {
		int column = 0;

		while (column < SESSION_COLUMNS &&
		       strcasecmp(columns[column].spec.title, name) != 0)
			column++;
		if (column == SESSION_COLUMNS)
			return fail_unknown(name, err);
		if (!(seen & 1U << column))
			parsed.items[parsed.count++] = column;
		seen |= 1U << column;
	}
	*order = parsed;
	return 0;
}

static bool suits(enum column column, const struct list_traits *traits)
{
	switch (column) {
	case COLUMN_ID:
		return traits->ids;
	case COLUMN_HOST:
		return traits->hosts;
	case COLUMN_PROJECT:
		return !traits->agents || traits->several_projects;
	case COLUMN_COMMAND:
	case COLUMN_NETWORK:
		return !traits->agents;
	case COLUMN_CHANGES:
		return traits->agents || traits->unapplied;
	case COLUMN_SYNC:
		return traits->behind;
	case COLUMN_CHECK:
		return traits->checks;
	case COLUMN_PORTS:
		return traits->ports;
	case COLUMN_AGENT:
	case COLUMN_TASK:
	case COLUMN_COST:
	case COLUMN_CONTEXT:
		return traits->agents;
	case COLUMN_QUOTA:
		return traits->full_quota;
	default:
		return true;
	}
}

struct column_order session_columns_choose(const struct list_traits *traits)
{
	struct column_order order = { 0 };

	for (int column = 0; column < SESSION_COLUMNS; column++)
		if (suits(column, traits))
			order.items[order.count++] = column;
	return order;
}

struct table_column session_column_spec(enum column column, const struct list_traits *traits)
{
	struct table_column spec = columns[column].spec;

	if (!traits->agents)
		return spec;
	spec.spare = columns[column].spare_with_agents;
	spec.yields = spec.spare >= columns[COLUMN_AGE].spare_with_agents;
	if (column == COLUMN_STATE)
		spec.least = spec.most = (int)strlen("* ") + AGED_STATE_MAX + (int)strlen(" 59m");
	/* A warning is hidden last. */
	if ((column == COLUMN_CONTEXT && traits->full_context) ||
	    (column == COLUMN_QUOTA && traits->full_quota))
		spec.spare = 2;
	return spec;
}

bool session_column_descends(enum column column)
{
	return columns[column].figure;
}

void session_column_fill(enum column column, const struct session_row *row,
			 struct session_cell *cell)
{
	cell->sign = cell->text = NULL;
	cell->tone = TONE_PLAIN;
	cell->tail_tone = TONE_FAINT;
	*cell->tail.text = '\0';
	columns[column].fill(row, cell);
}

int session_column_compare(enum column column, const struct session_row *a,
			   const struct session_row *b)
{
	struct session_cell left, right;

	if (columns[column].figure) {
		double x = columns[column].figure(a), y = columns[column].figure(b);

		return (x < y) - (x > y);
	}
	if (column == COLUMN_AGE)
		return records_compare(a->record, b->record);
	if (column == COLUMN_NAME)
		return strverscmp(a->name, b->name);
	if (column == COLUMN_HOST)
		return strverscmp(session_row_host(a), session_row_host(b));
	session_column_fill(column, a, &left);
	session_column_fill(column, b, &right);
	return strverscmp(left.text ?: "", right.text ?: "");
}
