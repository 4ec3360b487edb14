/*
 * turns.c - the Turns pane: a session's turns and checkpoints, and the diff of the chosen turn.
 *
 * Another process may add to a store at any time, also on another machine. So while the pane is
 * open, it reads the timeline when the session's record changes, and on each of the dashboard's
 * ticks.
 */
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <time.h>

#include "core/base/text.h"
#include "tui/dashboard/diff_request.h"
#include "tui/dashboard/undo_preview.h"
#include "tui/dashboard/widgets/patch_move.h"

/* Just under a tick. */
#define POLL_MS 1500
/* From this width, the diff is beside the list. */
#define BESIDE_COLS_MIN 140
#define LIST_COLS_MAX 80
#define SECONDS_PER_DAY (24 * 3600)

enum {
	TURN,
	TIME,
	FILES,
	ADDED,
	REMOVED,
	NOTE,
};

static const struct table_column columns[] = {
	[TURN] = { "TURN", .least = 4, .most = 4, .right = true },
	[TIME] = { "TIME", .least = 8, .most = 12, .spare = 1 },
	[FILES] = { "FILES", .least = 5, .most = 7, .spare = 2, .right = true },
	[ADDED] = { "+", .least = 2, .most = 8, .right = true },
	[REMOVED] = { "-", .least = 2, .most = 8, .right = true },
	[NOTE] = { "NOTE", .least = 8 },
	{ 0 },
};

struct turns_pane {
	struct subprocess *process;
	char *record;    /* what mattered of it at the last request */
	int64_t read_ms; /* of that request */
	bool stale;      /* read again when this request ends */
	char *error;
	cJSON *timeline;    /* see `operation_timeline` */
	const cJSON **rows; /* in `timeline`, newest first */
	int count;

	struct diff_request diff;
	char *diff_id; /* of the row that `diff` is for */
	struct scroller scroller;
};

static const cJSON *chosen(const struct pane *pane)
{
	const struct turns_pane *state = pane->state;

	return state->count ? state->rows[MIN(pane->table.scroller.cursor, state->count - 1)]
			    : NULL;
}

static int64_t turn_of(const cJSON *row)
{
	return json_int(row, "turn", 0);
}

static bool is_open(const cJSON *row)
{
	return json_bool(row, "open");
}

static struct label local_time(const cJSON *row)
{
	time_t then = json_int(row, "time_ms", 0) / 1000;
	struct label label = { "" };
	struct tm tm;

	if (localtime_r(&then, &tm))
		strftime(label.text, sizeof(label.text),
			 then > time(NULL) - SECONDS_PER_DAY ? "%T" : "%b %e %R", &tm);
	return label;
}

static const char *note_of(const cJSON *row)
{
	static const char *const notes[][2] = { { "start", "before the session" },
						{ "turn", "changes between turns" },
						{ "timer", "during a long turn" },
						{ "end", "after the session" },
						{ "manual", "saved" } };
	const char *cause = json_text(row, "cause"), *message = json_text(row, "message");

	if (turn_of(row))
		return is_open(row) ? "in progress" : json_bool(row, "undone") ? "undone" : "";
	if (message && *message)
		return message;
	for (size_t i = 0; i < ARRAY_LEN(notes); i++)
		if (text_equal(cause, notes[i][0]))
			return notes[i][1];
	return cause ?: "";
}

static void fill(void *owner, int index, int column, struct table_cell *cell)
{
	const struct turns_pane *state = ((struct pane *)owner)->state;
	const cJSON *row = state->rows[index], *counts = json_get(row, "counts");
	bool saved = text_equal(json_text(row, "cause"), "manual");
	bool undone = json_bool(row, "undone"), stands = turn_of(row) && !undone;
	enum role mark = is_open(row) ? ROLE_WORKING
			 : undone     ? ROLE_BLOCKED
			 : stands     ? ROLE_DONE
			 : saved      ? ROLE_ACCENT
				      : ROLE_FAINT;
	int64_t lines = json_int(counts, column == ADDED ? "added" : "removed", 0);

	if (column < 0)
		table_set(cell, mark, stands ? "●" : undone ? "○" : saved ? "◆" : "·");
	else if (column == NOTE)
		table_set(cell, mark, note_of(row));
	else if (column == TIME)
		table_printf(cell, stands ? ROLE_TEXT : ROLE_FAINT, "%s",
			     is_open(row) ? "now" : local_time(row).text);
	else if (column == TURN && turn_of(row))
		table_printf(cell, stands ? ROLE_STRONG : ROLE_FAINT, "%" PRId64, turn_of(row));
	else if (column == FILES && cJSON_IsObject(counts))
		table_printf(cell, stands ? ROLE_TEXT : ROLE_FAINT, "%" PRId64,
			     json_int(counts, "files", 0));
	else if (column == ADDED && lines)
		table_printf(cell, stands ? ROLE_ADDED : ROLE_FAINT, "+%" PRId64, lines);
	else if (column == REMOVED && lines)
		table_printf(cell, stands ? ROLE_REMOVED : ROLE_FAINT, "-%" PRId64, lines);
}

static int newest_turn(const struct turns_pane *state)
{
	for (int i = 0; i < state->count; i++)
		if (turn_of(state->rows[i]))
			return i;
	return 0;
}

/* On the newest turn, the cursor moves to a newer one. Elsewhere it stays on its row. */
static void set_timeline(struct pane *pane, cJSON *timeline)
{
	struct turns_pane *state = pane->state;
	cJSON *old = state->timeline;
	int *cursor = &pane->table.scroller.cursor;
	const char *id = *cursor == newest_turn(state) ? NULL : json_text(chosen(pane), "id");
	const cJSON *row;

	state->timeline = timeline;
	state->count = 0;
	cJSON_ArrayForEach (row, json_get(timeline, "rows"))
		if (json_text(row, "id"))
			*array_push(state->rows, state->count) = row;
	*cursor = newest_turn(state);
	for (int i = 0; i < state->count; i++)
		if (text_equal(json_text(state->rows[i], "id"), id))
			*cursor = i;
	cJSON_Delete(old);
}

static void read_timeline(struct pane *pane);

static void on_timeline(void *owner, struct subprocess_result *child)
{
	struct pane *pane = owner;
	struct turns_pane *state = pane->state;
	auto_operation_result struct operation_result result = { 0 };

	operation_take_result(child, &result);
	subprocess_free(take_ptr(&state->process));

	cJSON *timeline = result.status ? NULL : cJSON_Parse(buffer_text(&result.output));

	string_set(&state->error, NULL);
	if (timeline)
		set_timeline(pane, timeline);
	else
		state->error = result.error_count ? dashboard_error_text(result.errors)
						  : xstrdup("the list of turns is invalid");
	if (state->stale)
		read_timeline(pane);
	pane_on_update(pane);
}

static char *summarise(const struct record *record)
{
	auto_free char *extra = record->extra ? json_to_string(record->extra) : NULL;

	return xasprintf("%d %d %s", record->status, record->state, extra ?: "");
}

static void read_timeline(struct pane *pane)
{
	struct turns_pane *state = pane->state;
	const struct session_row *row = pane_row(pane);

	state->stale = state->process;
	if (!row || state->process)
		return;
	free(state->record);
	state->record = summarise(row->record);
	state->read_ms = units_monotonic_ms();
	state->process = session_actions_spawn(
		pane->dash, row, &(struct action_call){ .args = { .operation = "timeline" } },
		(struct subprocess_options){ .on_done = on_timeline, .owner = pane });
}

static void after_write(struct dashboard *dash)
{
	if (dash->layout.pane.view == &view_turns)
		read_timeline(&dash->layout.pane);
}

static void turns_open(struct pane *pane)
{
	((struct turns_pane *)pane->state)->diff.patch.lists_files = true;
	read_timeline(pane);
}

static void read_diff(struct pane *pane)
{
	struct turns_pane *state = pane->state;
	auto_free char *turn = xasprintf("%" PRId64, turn_of(chosen(pane)));

	if (turn_of(chosen(pane)))
		diff_request_start(
			&state->diff, pane,
			&(struct action_call){ .args = { .operation = "diff", .turn = turn } });
}

static bool has_own_diff(const struct pane *pane)
{
	const struct turns_pane *state = pane->state;

	return text_equal(state->diff_id, json_text(chosen(pane), "id"));
}

static void turns_refresh(struct pane *pane)
{
	const struct turns_pane *state = pane->state;
	const struct session_row *row = pane_row(pane);
	auto_free char *record = row ? summarise(row->record) : NULL;
	bool changed = !text_equal(record, state->record);

	if (changed && is_open(chosen(pane)) && has_own_diff(pane) && !state->diff.process)
		read_diff(pane);
	if (changed || (!state->process && units_monotonic_ms() - state->read_ms >= POLL_MS))
		read_timeline(pane);
}

static void on_idle(struct ev_loop *loop, ev_idle *idle, int revents)
{
	struct pane *pane = idle->data;
	struct turns_pane *state = pane->state;

	ev_idle_stop(loop, idle);
	if (has_own_diff(pane) || state->diff.process)
		return;
	diff_request_done(&state->diff);
	string_set(&state->diff_id, json_text(chosen(pane), "id"));
	state->scroller = (struct scroller){ 0 };
	read_diff(pane);
	pane_on_update(pane);
}

static char *title_of(const cJSON *row)
{
	return turn_of(row) ? xasprintf("turn %" PRId64, turn_of(row))
			    : xasprintf("checkpoint %s", json_text(row, "id"));
}

static void draw_checkpoint(const struct pane *pane, const cJSON *row, struct area area)
{
	struct pen pen = draw_in(area);
	auto_free char *text =
		xasprintf("It holds %" PRId64 " file%s. Press %s to return to it, after a preview.",
			  json_int(row, "files", 0), json_int(row, "files", 0) == 1 ? "" : "s",
			  layout_key(pane->dash, ACTION_RETURN).text);

	draw_words(&pen, ROLE_TEXT, note_of(row));
	draw_newline(&pen);
	draw_words(&pen, ROLE_FAINT,
		   json_get(row, "files") ? text
					  : "It holds only the files that were written then.");
}

static void draw_detail(struct pane *pane, struct area area)
{
	struct turns_pane *state = pane->state;
	const cJSON *row = chosen(pane);
	auto_free char *title = title_of(row);
	struct pen pen = draw_in(area_row(area, 0));
	struct area body = { area.x, area.y + 1, area.cols, MAX(area.rows - 1, 0) };

	draw_text(&pen, ROLE_BORDER, "── ");
	draw_printf(&pen, ROLE_KEY, "%s ", title);
	if (turn_of(row) && *note_of(row))
		draw_printf(&pen, is_open(row) ? ROLE_WORKING : ROLE_BLOCKED, "%s ", note_of(row));
	draw_repeat(&pen, ROLE_BORDER, "─", area.cols - pen.x);
	/* One diff is read at a time, so a held key does not start one for each row. */
	if (!has_own_diff(pane) && !state->diff.process)
		ev_idle_start(pane->dash->loop, &pane->idle);
	if (!turn_of(row))
		draw_checkpoint(pane, row, body);
	else if (has_own_diff(pane) && is_open(row) && state->diff.error_code == ESRCH)
		pane_message(body, ROLE_FAINT, "It has changed nothing so far.");
	else if (has_own_diff(pane))
		diff_request_draw(&state->diff, &state->scroller, body, NULL,
				  "It changed nothing that a patch can show.");
}

static void draw_empty(const struct pane *pane, struct area area)
{
	struct pen pen = draw_in(area);
	auto_free char *save = xasprintf("%s saves a checkpoint now, to return to later.",
					 layout_key(pane->dash, ACTION_CHECKPOINT).text);

	draw_words(&pen, ROLE_TEXT,
		   "This session has no checkpoints, so there is no turn to undo.");
	pen = (struct pen){ area, .y = pen.y + 2, .base = pen.base };
	draw_words(&pen, ROLE_FAINT,
		   "An agent's session has them, unless --no-checkpoints or checkpoints.enabled "
		   "turns them off. Start any other with --checkpoints.");
	draw_newline(&pen);
	draw_words(&pen, ROLE_FAINT, save);
}

static void turns_draw(struct pane *pane, struct area area)
{
	const struct turns_pane *state = pane->state;
	struct area list = area, detail = area;

	if (!state->count) {
		if (state->error)
			pane_message(area, ROLE_ERROR, state->error);
		else if (state->timeline)
			draw_empty(pane, area);
		return;
	}
	if (area.cols >= BESIDE_COLS_MIN) {
		list.cols = MIN(area.cols * 2 / 5, LIST_COLS_MAX);

		struct pen pen =
			draw_in((struct area){ area.x + list.cols + 1, area.y, 1, area.rows });

		for (; pen.y < area.rows; draw_newline(&pen))
			draw_text(&pen, ROLE_BORDER, "│");
		detail.x += list.cols + 3;
		detail.cols -= list.cols + 3;
	} else {
		list.rows = MIN(MIN(state->count + 1, MAX(area.rows * 2 / 5, 2)), area.rows);
		detail.y += list.rows;
		detail.rows -= list.rows;
	}
	table_draw(&pane->table, state->count, list);
	draw_detail(pane, detail);
}

static void turns_describe(struct pane *pane, struct buffer *out)
{
	const struct turns_pane *state = pane->state;
	const struct scroller *at = &state->scroller;

	if (!state->count) {
		buffer_add_text(out, state->timeline || state->error ? "" : "reading…");
		return;
	}
	buffer_printf(out, "%d of %d", pane->table.scroller.cursor + 1, state->count);
	if (state->error) {
		buffer_printf(out, " · out of date: %s", state->error);
	} else if (state->diff.process || state->diff.truncated) {
		buffer_add_text(out, " · ");
		diff_request_describe(&state->diff, out);
	} else if (at->count > at->rows) {
		buffer_printf(out, " · lines %d-%d of %d · %s %s scroll", at->top + 1,
			      at->top + at->rows, at->count,
			      layout_key(pane->dash, ACTION_PANE_DOWN).text,
			      layout_key(pane->dash, ACTION_PANE_UP).text);
	}
}

static int on_note(struct dashboard *dash, const struct reply *reply, struct error *err)
{
	const struct session_row *row = session_actions_find(dash, reply->subjects->items[0]);
	struct action_call call = { .args = { .operation = "checkpoint-save", .text = reply->text },
				    .doing = "Saving a checkpoint",
				    .done = "Saved a checkpoint",
				    .after = after_write };

	if (row)
		session_actions_start(dash, row, &call);
	return 0;
}

static void ask_for_note(struct dashboard *dash, const struct session_row *row)
{
	auto_strlist struct strlist target = { 0 };

	session_actions_add_target(&target, row);
	prompt_open(dash, &(struct prompt_options){ "Save a checkpoint, with the note:",
						    .subjects = &target, .on_reply = on_note });
}

static void preview_return(struct pane *pane, const struct session_row *session)
{
	const cJSON *row = chosen(pane);

	if (!row || is_open(row)) {
		dashboard_notice(pane->dash, ROLE_TEXT,
				 "Choose a finished turn or a checkpoint first");
		return;
	}

	auto_free char *name = title_of(row);
	auto_free char *title = xasprintf("%s%s, at %s", turn_of(row) ? "the end of " : "", name,
					  local_time(row).text);

	undo_preview_open(
		pane->dash, session,
		&(struct undo_request){ false, json_text(row, "id"), title, after_write });
}

/* The keys that choose a row move the list, and all others the diff. */
static bool move(struct pane *pane, enum action action)
{
	struct turns_pane *state = pane->state;

	if (action == ACTION_OLDER || action == ACTION_NEWER)
		return scroller_act(&pane->table.scroller,
				    action == ACTION_OLDER ? ACTION_DOWN : ACTION_UP);
	if (action == ACTION_DOWN || action == ACTION_UP || action == ACTION_TOP ||
	    action == ACTION_BOTTOM)
		return scroller_act(&pane->table.scroller, action);
	return patch_move(&state->diff.patch, &state->scroller, action);
}

static bool turns_act(struct pane *pane, enum action action)
{
	const struct session_row *row = pane_row(pane);

	if (row && (action == ACTION_UNDO || action == ACTION_REDO))
		undo_preview_open(
			pane->dash, row,
			&(struct undo_request){ action == ACTION_REDO, .after = after_write });
	else if (row && action == ACTION_RETURN)
		preview_return(pane, row);
	else if (row && action == ACTION_CHECKPOINT)
		ask_for_note(pane->dash, row);
	else if (action == ACTION_RELOAD_TURN && has_own_diff(pane))
		read_diff(pane);
	else
		return move(pane, action);
	return true;
}

static void turns_close(struct pane *pane)
{
	struct turns_pane *state = pane->state;

	subprocess_cancel(state->process);
	diff_request_done(&state->diff);
	cJSON_Delete(state->timeline);
	free(state->rows);
	free(state->record);
	free(state->error);
	free(state->diff_id);
}

const struct view view_turns = {
	.title = "Turns",
	.scopes = SCOPE_BIT(SCOPE_TURNS) | SCOPE_BIT(SCOPE_DIFF),
	.costly = true,
	.state_size = sizeof(struct turns_pane),
	.table = { columns, fill, .scroller.selects = true, .marks = true },
	.open = turns_open,
	.close = turns_close,
	.draw = turns_draw,
	.act = turns_act,
	.refresh = turns_refresh,
	.describe = turns_describe,
	.on_idle = on_idle,
};
