/* network.c - the Network pane: a session's connections and ports. */
#include <inttypes.h>

#include "core/base/text.h"
#include "tui/dashboard/network_prompt.h"
#include "tui/dashboard/port_keys.h"
#include "tui/dashboard/session_actions.h"

enum {
	HOST,
	VERDICT,
	COUNT,
	RECEIVED,
	SENT,
	REASON,
};

static const struct table_column columns[] = {
	[HOST] = { "HOST", .least = 16, .most = 60, .keeps_tail = true },
	[VERDICT] = { "VERDICT", .least = 9, .most = 9 },
	[COUNT] = { "TIMES", .least = 5, .most = 5, .spare = 2, .right = true },
	[RECEIVED] = { "IN", .least = 5, .most = 5, .spare = 1, .right = true },
	[SENT] = { "OUT", .least = 5, .most = 5, .spare = 3, .right = true },
	[REASON] = { "", .least = 0 },
	{ 0 },
};

static void fill(void *owner, int row, int column, struct table_cell *cell)
{
	const cJSON *connection = ((const cJSON **)owner)[row];
	const char *verdict = json_text(connection, "verdict");
	const char *summary = json_text(connection, "summary");
	const char *reason = json_text(connection, "reason");
	int64_t bytes = json_int(connection, column == SENT ? "bytes_out" : "bytes_in", 0);

	if (column == HOST)
		table_printf(cell, ROLE_TEXT, "%s:%" PRId64, json_text(connection, "host") ?: "",
			     json_int(connection, "port", 0));
	else if (column == VERDICT && text_equal(verdict, "allowed"))
		table_set(cell, ROLE_WORKING, "✓ allowed");
	else if (column == VERDICT && text_equal(verdict, "pending"))
		table_set(cell, ROLE_BLOCKED, "◆ pending");
	else if (column == VERDICT)
		table_set(cell, ROLE_ERROR, "✗ denied");
	else if (column == COUNT)
		table_printf(cell, ROLE_TEXT, "%" PRId64, json_int(connection, "count", 0));
	else if (column == REASON && summary)
		table_printf(cell, ROLE_TEXT, "%s%s%s", summary, reason ? " · " : "", reason ?: "");
	else if (column == REASON)
		table_set(cell, ROLE_FAINT, reason);
	else
		table_printf(cell, ROLE_TEXT, "%s", units_size(bytes).text);
}

static char *describe_ports(const cJSON *report, const struct session_row *row)
{
	const char *host = row ? session_row_host(row) : "";
	auto_strlist struct strlist host_ports = { 0 }, idle = { 0 };
	struct buffer text = { 0 };
	const cJSON *item;

	cJSON_ArrayForEach (item, json_get(report, "ports"))
		buffer_printf(&text, "%s %d", text.len ? "," : "Listening on", item->valueint);
	cJSON_ArrayForEach (item, json_get(report, "published"))
		buffer_printf(&text, "%s%s%slocalhost:%" PRId64 " → %" PRId64,
			      text.len ? " · " : "", host, *host ? "'s " : "",
			      json_int(item, "host_port", 0), json_int(item, "port", 0));
	json_strings(report, "host_ports", &host_ports);
	json_strings(report, "idle_host_ports", &idle);
	strlist_each (ports, &host_ports)
		buffer_printf(&text, "%shost port %s%s", text.len ? " · " : "", ports,
			      strlist_has(&idle, ports) ? " (no server)" : "");
	return buffer_take(&text);
}

/* At the bottom, in at most half of the rows. Returns how many it took. */
static int draw_status(struct area area, enum role role, const char *text)
{
	struct pen pen = draw_in((struct area){ .cols = area.cols });

	draw_words(&pen, role, text);

	int needed = pen.y + 1, rows = MIN(needed, MAX(area.rows / 2, 1));

	pane_message((struct area){ area.x, area.y + area.rows - rows, area.cols, rows }, role,
		     text);
	pen = draw_in(area_row(area, area.rows - 1));
	pen.x = area.cols - 1;
	if (rows < needed)
		draw_text(&pen, role, "…");
	return rows;
}

static void network_draw(struct pane *pane, struct area area)
{
	const cJSON *reply = subscription_reply(pane->sub), *connection;
	const char *error = subscription_error(pane->sub);
	auto_free char *ports = describe_ports(reply, pane_row(pane));
	auto_free const cJSON **rows = NULL;
	int count = 0;

	cJSON_ArrayForEach (connection, json_get(reply, "connections"))
		*array_push(rows, count) = connection;
	pane->table.owner = rows;
	if (error || *ports)
		area.rows -= draw_status(area, error ? ROLE_ERROR : ROLE_ACCENT, error ?: ports);
	if (count)
		table_draw(&pane->table, count, area);
	else if (reply)
		pane_message(area, ROLE_FAINT, "No connections through the gateway.");
}

static int on_ports(struct dashboard *dash, const struct reply *reply, struct error *err)
{
	const struct session_row *row = session_actions_find(dash, reply->subjects->items[0]);

	return row && *reply->text ? port_keys_publish(dash, row, reply->text, err) : 0;
}

static void ask_ports(struct pane *pane)
{
	const cJSON *first =
		cJSON_GetArrayItem(json_get(subscription_reply(pane->sub), "ports"), 0);
	auto_free char *initial = first ? xasprintf("%d", first->valueint) : NULL;
	auto_strlist struct strlist target = { 0 };

	session_actions_add_target(&target, pane_row(pane));
	prompt_open(pane->dash,
		    &(struct prompt_options){ "Publish [HOSTPORT:]PORT:", .initial = initial,
					      .subjects = &target, .on_reply = on_ports });
}

static bool network_act(struct pane *pane, enum action action)
{
	const cJSON *connections = json_get(subscription_reply(pane->sub), "connections");
	const cJSON *selected = cJSON_GetArrayItem(connections, pane->table.scroller.cursor);

	if (bindings[action].scope != SCOPE_NETWORK)
		return false;
	if (action == ACTION_HOST_PORT)
		port_keys_ask_host_port(pane->dash, pane_row(pane));
	else if (action == ACTION_PUBLISH)
		ask_ports(pane);
	else if (selected && action != ACTION_ALLOW_RULE)
		network_prompt_open(pane->dash, pane->names.items[0], selected,
				    action == ACTION_DENY ? DEFAULT_DENY : DEFAULT_ALLOW);
	else if (action != ACTION_DENY)
		network_prompt_rule(pane->dash, pane->names.items[0]);
	return true;
}

const struct view view_network = {
	.title = "Network",
	.scopes = SCOPE_BIT(SCOPE_NETWORK),
	.table = { columns, fill, .scroller.selects = true },
	.topic = TOPIC_NETWORK,
	.pause_s = 0.5,
	.draw = network_draw,
	.act = network_act,
};
