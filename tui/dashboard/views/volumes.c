/* volumes.c - the Volumes view: one machine's caches, homes, images, clones and trash, by size. */
#include "core/base/text.h"
#include "core/base/units.h"
#include "tui/dashboard/session_actions.h"

enum {
	SIZE,
	KIND,
	USED,
	TITLE,
};

static const struct table_column columns[] = {
	[SIZE] = { "SIZE", .least = 5, .most = 5, .right = true },
	[KIND] = { "KIND", .least = 5, .most = 11, .spare = 2 },
	[USED] = { "USED", .least = 8, .most = 8, .spare = 1 },
	[TITLE] = { "VOLUME", 20, .keeps_tail = true },
	{ 0 },
};

static cJSON *volumes_of(const struct pane *pane)
{
	return json_get(pane->dash->volumes, "volumes");
}

static void fill(void *owner, int row, int column, struct table_cell *cell)
{
	const cJSON *item = cJSON_GetArrayItem(volumes_of(owner), row);

	if (column == SIZE)
		table_printf(cell, ROLE_STRONG, "%s", units_size(json_int(item, "bytes", 0)).text);
	else if (column != USED)
		table_set(cell, ROLE_TEXT, json_text(item, column == KIND ? "kind" : "title"));
	else if (json_bool(item, "in_use"))
		table_set(cell, ROLE_WORKING, "● now");
	else
		table_printf(cell, ROLE_FAINT, "%s ago",
			     units_age(units_now_ms() - MAX(json_int(item, "used_ms", 0), 0)).text);
}

static void choose_machine(struct dashboard *dash, const struct remote_host *host)
{
	if (host != dash->volumes_host)
		cJSON_Delete(take_ptr(&dash->volumes));
	dash->volumes_host = host;
	dashboard_measure_volumes(dash);
}

/* This machine comes before the first host, and after the last. */
static void step_machine(struct dashboard *dash, int step)
{
	const struct remote_host *hosts = dash->remotes.hosts;
	int count = dash->remotes.count + 1;
	int at = dash->volumes_host ? (int)(dash->volumes_host - hosts) + 1 : 0;

	at = (at + step + count) % count;
	choose_machine(dash, at ? &hosts[at - 1] : NULL);
}

static char *describe_machine(const struct dashboard *dash)
{
	if (dash->volumes_host)
		return xasprintf(" on %s", ssh_conn_destination(dash->volumes_host->conn));
	return xstrdup(dash->remotes.count ? " on this machine" : "");
}

static void volumes_open(struct pane *pane)
{
	const struct session_row *row = pane->dash->sessions.selected;

	choose_machine(pane->dash, row ? row->host : NULL);
}

static void volumes_draw(struct pane *pane, struct area area)
{
	int count = cJSON_GetArraySize(volumes_of(pane));

	if (count)
		table_draw(&pane->table, count, area);
	else if (pane->dash->volumes && !pane->dash->volume_scan)
		pane_message(area, ROLE_FAINT, "Nothing is stored between sessions.");
}

static void volumes_describe(struct pane *pane, struct buffer *out)
{
	struct dashboard *dash = pane->dash;
	auto_free char *machine = describe_machine(dash);

	if (dash->volume_scan)
		buffer_printf(out, "measuring%s…", machine);
	else if (dash->volumes)
		buffer_printf(out, "%s in all%s",
			      units_size(json_int(dash->volumes, "bytes", 0)).text, machine);
	else
		buffer_printf(out, "not measured%s", machine);
	if (dash->remotes.count)
		buffer_printf(out, " · %s %s: machine", layout_key(dash, ACTION_LEFT).text,
			      layout_key(dash, ACTION_RIGHT).text);
}

static void start(struct dashboard *dash, struct action_call call)
{
	call.whole_machine = true;
	call.after = dashboard_measure_volumes;
	session_actions_start(dash, &(struct session_row){ .host = dash->volumes_host }, &call);
}

/* The subjects are the volume's kind and name. */
static int on_clear(struct dashboard *dash, const struct reply *reply, struct error *err)
{
	char *const *subjects = reply->subjects->items;
	struct operation_args args = { "remove-volume", .kind = subjects[0], .text = subjects[1] };

	start(dash, (struct action_call){ args, .doing = "Removing", .done = "Removed" });
	return 0;
}

static int on_collect(struct dashboard *dash, const struct reply *reply, struct error *err)
{
	start(dash, (struct action_call){ { .operation = "collect" }, .doing = "Collecting" });
	return 0;
}

static void ask_to_collect(struct dashboard *dash)
{
	auto_free char *machine = describe_machine(dash);
	auto_free char *text =
		xasprintf("Remove what is old, over the size limit or orphaned%s?", machine);

	prompt_open(dash, &(struct prompt_options){ text, prompt_yes, .on_reply = on_collect });
}

static void ask_to_clear(struct pane *pane)
{
	const cJSON *item = cJSON_GetArrayItem(volumes_of(pane), pane->table.scroller.cursor);
	auto_strlist struct strlist subjects = { 0 };

	if (!json_text(item, "kind") || !json_text(item, "name") || !json_text(item, "title"))
		return;

	bool is_clone = text_equal(json_text(item, "kind"), "clone");
	auto_free char *machine = describe_machine(pane->dash);
	auto_free char *text = xasprintf("Remove %s%s%s for good?", json_text(item, "title"),
					 machine, is_clone ? ", with its session," : "");

	strlist_add(&subjects, json_text(item, "kind"));
	strlist_add(&subjects, json_text(item, "name"));
	prompt_open(pane->dash, &(struct prompt_options){ text, prompt_yes, .subjects = &subjects,
							  .on_reply = on_clear });
}

static void restore(struct pane *pane)
{
	const cJSON *item = cJSON_GetArrayItem(volumes_of(pane), pane->table.scroller.cursor);
	struct operation_args args = { "restore", .text = json_text(item, "name") };

	if (text_equal(json_text(item, "kind"), "trash"))
		start(pane->dash, (struct action_call){ args, .doing = "Restoring" });
	else
		dashboard_notice(pane->dash, ROLE_TEXT,
				 "Only a session in the trash can be restored");
}

static bool volumes_act(struct pane *pane, enum action action)
{
	if (action == ACTION_CLEAR)
		ask_to_clear(pane);
	else if (action == ACTION_RESTORE)
		restore(pane);
	else if (action == ACTION_COLLECT)
		ask_to_collect(pane->dash);
	else if ((action == ACTION_LEFT || action == ACTION_RIGHT) && pane->dash->remotes.count)
		step_machine(pane->dash, action == ACTION_LEFT ? -1 : 1);
	else
		return false;
	return true;
}

const struct view view_volumes = {
	.title = "Volumes",
	.scopes = SCOPE_BIT(SCOPE_VOLUMES),
	.table = { columns, fill, .scroller.selects = true },
	.open = volumes_open,
	.draw = volumes_draw,
	.act = volumes_act,
	.describe = volumes_describe,
};
