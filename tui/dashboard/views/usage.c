/* usage.c - the Usage view: the selected session's tokens and quota, and its machine's totals. */
#include <inttypes.h>

#include "core/base/text.h"
#include "tui/dashboard/session_actions.h"

#define LABEL_COLS 9
#define RELOAD_MS 2000

enum {
	KEY,
	INPUT,
	OUTPUT,
	CACHE_READ,
	CACHE_WRITE,
	COST,
	NOTE,
};

static const struct table_column columns[] = {
	[KEY] = { "", .least = 12, .most = 40, .keeps_tail = true },
	[INPUT] = { "INPUT", .least = 9, .most = 11, .spare = 2, .right = true },
	[OUTPUT] = { "OUTPUT", .least = 9, .most = 11, .spare = 1, .right = true },
	[CACHE_READ] = { "CACHE READ", .least = 11, .most = 13, .spare = 3, .right = true },
	[CACHE_WRITE] = { "CACHE WRITE", .least = 11, .most = 11, .spare = 4, .right = true },
	[COST] = { "COST", .least = 9, .most = 10, .right = true },
	[NOTE] = { "", .least = 7, .spare = 5 },
	{ 0 },
};

static const char *const groupings[] = { "session", "project", "model", "day" };

struct usage_view {
	size_t grouping;
	struct subprocess *loader;
	int64_t loaded_ms;
	cJSON *rows; /* NULL until they are loaded */
	char *error;
};

static const struct session_row *subject(const struct pane *pane)
{
	return pane->names.count ? pane_row(pane) : NULL;
}

static void on_loaded(void *owner, struct subprocess_result *child)
{
	struct pane *pane = owner;
	struct usage_view *view = pane->state;
	auto_operation_result struct operation_result result = { 0 };
	auto_strlist struct strlist lines = { 0 };

	operation_take_result(child, &result);
	subprocess_free(take_ptr(&view->loader));
	session_actions_messages(&result, &lines);
	free(view->error);
	view->error = lines.count ? strlist_join(&lines, " · ") : NULL;
	cJSON_Delete(view->rows);
	view->rows = cJSON_Parse(buffer_text(&result.output));
	view->loaded_ms = units_monotonic_ms();
	dashboard_redraw(pane->dash);
}

static void load(struct pane *pane)
{
	struct usage_view *view = pane->state;
	struct action_call call = { .args = { "usage", .kind = groupings[view->grouping] },
				    .whole_machine = true };

	subprocess_cancel(take_ptr(&view->loader));
	/* Without its row, a remote session's view would show this machine's totals. */
	if (subject(pane) || !pane->names.count || !strchr(pane->names.items[0], '@'))
		view->loader = session_actions_spawn(
			pane->dash, subject(pane), &call,
			(struct subprocess_options){ .on_done = on_loaded, .owner = pane });
}

static void usage_refresh(struct pane *pane)
{
	const struct usage_view *view = pane->state;

	if (!view->loader && units_monotonic_ms() - view->loaded_ms >= RELOAD_MS)
		load(pane);
}

static void usage_close(struct pane *pane)
{
	struct usage_view *view = pane->state;

	subprocess_cancel(view->loader);
	cJSON_Delete(view->rows);
	free(view->error);
}

static void fill(void *owner, int row, int column, struct table_cell *cell)
{
	const struct usage_view *view = ((struct pane *)owner)->state;
	const cJSON *item = cJSON_GetArrayItem(view->rows, row);
	struct usage used = usage_from_json(item);
	const int64_t counts[] = { [INPUT] = used.tokens.input,
				   [OUTPUT] = used.tokens.output,
				   [CACHE_READ] = used.tokens.cache_read,
				   [CACHE_WRITE] = used.tokens.cache_write };

	if (column == KEY)
		table_set(cell, ROLE_TEXT, json_text(item, "key") ?: "(none)");
	else if (column == COST)
		table_printf(cell, ROLE_STRONG, "%s", usage_cost_label(&used).text);
	else if (column == NOTE)
		table_set(cell, ROLE_FAINT, json_bool(item, "removed") ? "removed" : NULL);
	else
		table_printf(cell, ROLE_TEXT, "%" PRId64, counts[column]);
}

static void write_fact(struct pen *pen, const char *label, const char *text)
{
	draw_fit(pen, ROLE_FAINT, label, LABEL_COLS, ALIGN_LEFT);
	pen->indent = LABEL_COLS;
	draw_words(pen, ROLE_TEXT, text);
	draw_newline(pen);
}

static void write_cost(struct pen *pen, const struct usage *usage)
{
	auto_buffer struct buffer text = { 0 };

	buffer_add_text(&text, usage->has_cost ? usage_dollars(usage->cost_usd).text : "unknown");
	if (usage->list_price)
		buffer_add_text(&text, " at the list price");
	if (usage->estimated)
		buffer_add_text(&text, ", estimated: a model has no price");
	if (usage->budget_usd > 0)
		buffer_printf(&text, " · budget %s", usage_dollars(usage->budget_usd).text);
	write_fact(pen, "cost", text.data);
}

static void write_quota(struct pen *pen, const struct quota_window *window)
{
	auto_buffer struct buffer text = { 0 };
	int64_t left_ms = window->resets_ms - units_now_ms();

	buffer_printf(&text, "%.0f%% of the %s window", window->used_percent,
		      units_age(MAX(0, MIN(window->minutes, INT32_MAX)) * 60000).text);
	if (window->resets_ms && left_ms > 0)
		buffer_printf(&text, ", which resets in %s", units_age(left_ms).text);
	else if (window->resets_ms)
		buffer_add_text(&text, ", which has reset since");
	write_fact(pen, "quota", text.data);
}

static void write_session(struct pen *pen, const struct session_row *row)
{
	const struct usage *usage = &row->record->usage;
	auto_free char *tokens = xasprintf("%" PRId64 " input · %" PRId64 " output · %" PRId64
					   " cache read · %" PRId64 " cache write",
					   usage->tokens.input, usage->tokens.output,
					   usage->tokens.cache_read, usage->tokens.cache_write);
	auto_free char *context = xasprintf("%d%% full", usage->context_percent);

	draw_text(pen, ROLE_HEADING, row->name);
	draw_newline(pen);
	write_fact(pen, "tokens", usage->has_tokens ? tokens : "unknown");
	write_cost(pen, usage);
	write_fact(pen, "context", usage->has_context ? context : "unknown");
	for (size_t i = 0; i < usage->quota_count; i++)
		write_quota(pen, &usage->quota[i]);
	draw_newline(pen);
}

static void usage_draw(struct pane *pane, struct area area)
{
	const struct usage_view *view = pane->state;
	const struct session_row *row = subject(pane);
	int count = cJSON_IsArray(view->rows) ? cJSON_GetArraySize(view->rows) : 0;
	struct pen pen = draw_in(area);

	if (row)
		write_session(&pen, row);
	draw_printf(&pen, ROLE_HEADING, "%s, by",
		    row && row->host ? session_row_host(row) : "All sessions");
	pen.x++;
	for (size_t i = 0; i < ARRAY_LEN(groupings); i++)
		draw_printf(&pen, i == view->grouping ? ROLE_BADGE : ROLE_FAINT, " %s ",
			    groupings[i]);
	draw_newline(&pen);
	pen.indent = 0;
	if (view->error || (view->rows && !count)) {
		draw_words(&pen, view->error ? ROLE_ERROR : ROLE_FAINT,
			   view->error ?: "No usage is recorded.");
		draw_newline(&pen);
	}
	if (count && pen.y < area.rows)
		table_draw(&pane->table, count,
			   (struct area){ area.x, area.y + pen.y, area.cols, area.rows - pen.y });
}

static bool usage_act(struct pane *pane, enum action action)
{
	struct usage_view *view = pane->state;

	if (action != ACTION_LEFT && action != ACTION_RIGHT)
		return false;
	view->grouping += action == ACTION_RIGHT ? 1 : ARRAY_LEN(groupings) - 1;
	view->grouping %= ARRAY_LEN(groupings);
	cJSON_Delete(take_ptr(&view->rows));
	load(pane);
	return true;
}

static void usage_describe(struct pane *pane, struct buffer *out)
{
	buffer_printf(out, "%s %s: group", layout_key(pane->dash, ACTION_LEFT).text,
		      layout_key(pane->dash, ACTION_RIGHT).text);
}

const struct view view_usage = {
	.title = "Usage",
	.state_size = sizeof(struct usage_view),
	.table = { .columns = columns, .fill = fill },
	.open = load,
	.close = usage_close,
	.draw = usage_draw,
	.act = usage_act,
	.refresh = usage_refresh,
	.describe = usage_describe,
};
