/* footer.c - draw the footer: the keys that apply, a notice, and a pending connection. */
#include "tui/dashboard/footer.h"

#include "core/base/text.h"
#include "tui/dashboard/network_prompt.h"
#include "tui/dashboard/port_keys.h"
#include "tui/dashboard/session_actions.h"

int footer_height(const struct dashboard *dash)
{
	struct pending_connection pending;

	return 1 + network_prompt_find_pending(&dash->sessions, &pending);
}

static int hint_cols(const struct dashboard *dash, enum action action, const char *label)
{
	return draw_width(layout_key(dash, action).text) + draw_width(label) + 3;
}

static void write_hint(struct dashboard *dash, struct pen *pen, enum action action,
		       const char *label)
{
	int x = pen->x;

	draw_printf(pen, ROLE_KEY, " %s", layout_key(dash, action).text);
	draw_printf(pen, ROLE_TEXT, " %s ", label);
	layout_hotspot(&dash->layout, pen, x, action);
}

static bool is_relevant(struct dashboard *dash, enum action action)
{
	const struct session_row *row = dash->sessions.selected;

	if (bindings[action].shown == SHOWN_IF_CHECK_FAILED)
		return row && row->record->check == CHECK_FAILED;
	if (bindings[action].shown == SHOWN_IF_BEHIND)
		return row &&
		       (row->record->forecast.behind || row->record->forecast.conflicts.count);
	if (action == ACTION_BROWSE)
		return port_keys_can_browse(row);
	if (action == ACTION_QUIT || action == ACTION_ZOOM)
		return !layout_focus(&dash->layout);
	return session_actions_apply(dash, action);
}

static void draw_keys(struct dashboard *dash, struct area row)
{
	struct pen pen = draw_on(row, ROLE_BAR);
	int room = row.cols - hint_cols(dash, ACTION_HELP, "help");

	if (layout_focus(&dash->layout))
		write_hint(dash, &pen, ACTION_QUIT, "back");
	for (int action = ACTION_NONE + 1; action < ACTIONS; action++) {
		const char *label = bindings[action].label;

		if (!label || !*layout_key(dash, action).text || !is_relevant(dash, action))
			continue;
		if (pen.x + hint_cols(dash, action, label) > room)
			break;
		write_hint(dash, &pen, action, label);
	}
	pen.x = room;
	write_hint(dash, &pen, ACTION_HELP, "help");
}

static void write_notice(const struct dashboard *dash, struct pen *pen)
{
	pen->x = pen->indent = 1;
	draw_text(pen, ROLE_ERROR, dash->notice_role == ROLE_ERROR ? "✗ " : "");
	draw_words(pen, dash->notice_role, dash->notice);
}

static void draw_notice(const struct dashboard *dash, struct area screen)
{
	struct pen pen = draw_in((struct area){ .cols = screen.cols });

	write_notice(dash, &pen);

	int rows = MIN(pen.y + 1, MAX(screen.rows / 2, 1));

	pen = draw_on((struct area){ 0, screen.rows - rows, screen.cols, rows }, ROLE_BAR);
	write_notice(dash, &pen);
}

static void draw_pending(struct dashboard *dash, const struct pending_connection *pending,
			 struct area row)
{
	/* Dimmed under a dialog, so that it is not read as part of that prompt. */
	struct pen pen = draw_on(row, dash->dialog ? ROLE_FAINT : ROLE_PROMPT);
	int cols = row.cols - hint_cols(dash, ACTION_ANSWER, "answer");
	auto_free char *question = network_prompt_describe(pending);
	auto_free char *text = xasprintf(" ◆ %s", question);

	draw_fit(&pen, ROLE_STRONG, text, cols, ALIGN_LEFT);
	if (!dash->dialog) {
		draw_printf(&pen, ROLE_STRONG, " %s", layout_key(dash, ACTION_ANSWER).text);
		draw_text(&pen, ROLE_TEXT, " answer");
	}
	layout_hotspot(&dash->layout, &pen, 0, ACTION_ANSWER);
}

void footer_draw(struct dashboard *dash, struct area screen)
{
	struct pending_connection pending;

	if (network_prompt_find_pending(&dash->sessions, &pending))
		draw_pending(dash, &pending, area_row(screen, screen.rows - 2));
	if (dash->notice)
		draw_notice(dash, screen);
	else if (!dash->dialog)
		draw_keys(dash, area_row(screen, screen.rows - 1));
}
