/* changes.c - the Changes pane: load a session's diff, and show it beside a list of its files. */
#include <inttypes.h>

#include "core/base/text.h"
#include "tui/dashboard/landing.h"
#include "tui/dashboard/views/changes/changes_pane.h"
#include "tui/dashboard/widgets/patch_draw.h"
#include "tui/dashboard/widgets/patch_move.h"

/* From this width the list is beside the diff, and else above it. */
#define BESIDE_COLS_MIN 100
#define LIST_COLS_MAX 48
/* With fewer rows for it, a list above the diff is left out. */
#define LIST_ROWS_MIN 2
#define DIVIDER_COLS 3

static const struct {
	const char *kind, *title, *empty;
} ranges[CHANGES_RANGES] = {
	[CHANGES_UNAPPLIED] = { "unapplied", NULL, "Nothing has changed." },
	[CHANGES_NEW] = { "new", "new since the last review",
			  "Nothing is new since the last review." },
	[CHANGES_WHOLE] = { "whole", "applied work too", "Nothing has changed." },
};

const char *changes_kind(const struct changes_pane *state)
{
	return ranges[state->range].kind;
}

const struct diff_line *changes_line(const struct changes_pane *state)
{
	int line = patch_view_line(&state->diff.patch, state->scroller.cursor);

	return line < 0 ? NULL : &state->diff.patch.diff.lines[line];
}

const struct diff_file *changes_file(const struct changes_pane *state)
{
	const struct diff_line *line = changes_line(state);

	return line && line->file >= 0 ? &state->diff.patch.diff.files[line->file] : NULL;
}

static bool is_clone(const struct pane *pane)
{
	const struct session_row *row = pane_row(pane);

	return row && json_bool(row->record->extra, CLONE_MARK);
}

/* A change in any of these, such as from working to done, probably means changed files. */
static char *summarise(const struct record *record)
{
	return xasprintf("%s %d %" PRId64 " %" PRId64 " %" PRId64, record->id, record->state,
			 record->changes.added, record->changes.removed, record->forecast.behind);
}

static void on_patch(struct pane *pane, const struct patch_view *old)
{
	struct changes_pane *state = pane->state;
	struct scroller at = state->scroller;

	/* After an apply, its result is the notice. */
	if (!picks_carry(&state->diff.patch, old) && !pane->dash->notice)
		dashboard_notice(pane->dash, ROLE_BLOCKED,
				 "A picked file has changed, and is no longer picked");
	notes_show(state);
	state->scroller = at;
	patch_move_follow(&state->diff.patch, old, &state->scroller);
}

static void compare(struct pane *pane)
{
	struct changes_pane *state = pane->state;
	const struct session_row *row = pane_row(pane);
	struct action_call call = { { "diff", .kind = changes_kind(state) }, .command = "diff @" };

	if (!row)
		return;
	if (state->range == CHANGES_NEW)
		call = (struct action_call){ .args = { "review", .choice = "diff" } };
	strlist_done(&state->target);
	session_actions_add_target(&state->target, row);
	free(state->record);
	state->record = summarise(row->record);
	state->diff.on_patch = on_patch;
	diff_request_start(&state->diff, pane, &call);
	notes_fetch(pane);
}

static void changes_open(struct pane *pane)
{
	struct changes_pane *state = pane->state;

	state->review = cJSON_CreateObject();
	state->files.selects = true;
	compare(pane);
}

static void changes_close(struct pane *pane)
{
	struct changes_pane *state = pane->state;

	diff_request_done(&state->diff);
	strlist_done(&state->target);
	cJSON_Delete(state->review);
	free(state->record);
	free(state->search);
}

static void changes_refresh(struct pane *pane)
{
	const struct changes_pane *state = pane->state;
	const struct session_row *row = pane_row(pane);
	auto_free char *record = row ? summarise(row->record) : NULL;

	if (row && !state->diff.process && !text_equal(record, state->record))
		compare(pane);
}

static void draw_totals(const struct patch_view *view, struct pen *pen)
{
	int added = 0, removed = 0, read = 0, files = view->diff.file_count;

	for (int i = 0; i < files; i++) {
		added += view->diff.files[i].added;
		removed += view->diff.files[i].removed;
		read += view->marks[i].read;
	}
	draw_printf(pen, ROLE_HEADING, " %d file%s", files, files == 1 ? "" : "s");
	draw_printf(pen, ROLE_ADDED, " +%d", added);
	draw_printf(pen, ROLE_REMOVED, " -%d", removed);
	if (read)
		draw_printf(pen, ROLE_DONE, " ✓%d", read);
	pen->x++;
}

static void split_beside(struct changes_pane *state, struct area area)
{
	int cols = MIN(area.cols / 4 + DIVIDER_COLS, LIST_COLS_MAX);
	struct pen pen = draw_in((struct area){ area.x, area.y, cols, 1 });

	draw_totals(&state->diff.patch, &pen);
	state->files_area = (struct area){ area.x, area.y + 1, cols, MAX(area.rows - 1, 0) };
	state->diff_area.x += cols + DIVIDER_COLS - 1;
	state->diff_area.cols -= cols + DIVIDER_COLS - 1;
	pen = draw_in((struct area){ area.x + cols + 1, area.y, 1, area.rows });
	for (; pen.y < area.rows; draw_newline(&pen))
		draw_text(&pen, ROLE_BORDER, "│");
	state->diff_area.x += !state->scroller.selects;
	state->diff_area.cols -= !state->scroller.selects;
}

static void split_above(struct changes_pane *state, struct area area)
{
	int rows = MIN(state->diff.patch.diff.file_count, area.rows / 4);
	struct pen pen = draw_in(area_row(area, rows));

	if (rows < LIST_ROWS_MIN)
		return;
	state->files_area = (struct area){ area.x, area.y, area.cols, rows };
	state->diff_area.y += rows + 1;
	state->diff_area.rows -= rows + 1;
	draw_text(&pen, ROLE_BORDER, "──");
	draw_totals(&state->diff.patch, &pen);
	draw_repeat(&pen, ROLE_BORDER, "─", area.cols - pen.x);
}

/* On the pane's right border. */
static void draw_scrollbar(const struct scroller *at, struct area diff)
{
	if (at->count <= at->rows)
		return;

	int rows = MAX((int)((int64_t)diff.rows * at->rows / at->count), 1);
	int y = (int)((int64_t)(diff.rows - rows) * at->top / (at->count - at->rows));
	struct pen pen = draw_in(
		(struct area){ diff.x + diff.cols + 1, diff.y + y, 1, MIN(rows, diff.rows) });

	for (; pen.y < rows; draw_newline(&pen))
		draw_text(&pen, ROLE_KEY, "│");
}

static void changes_draw(struct pane *pane, struct area area)
{
	struct changes_pane *state = pane->state;
	const struct patch_view *view = &state->diff.patch;
	auto_free char *applied = xasprintf(
		"Nothing is left to apply. %s shows what is new, and then all of its work.",
		layout_key(pane->dash, ACTION_RANGE).text);

	state->scroller.selects = pane->dash->layout.zoomed;
	state->diff_area = area;
	state->files_area = (struct area){ 0 };
	if (view->diff.file_count)
		(area.cols >= BESIDE_COLS_MIN ? split_beside : split_above)(state, area);
	diff_request_draw(&state->diff, &state->scroller, state->diff_area, state->search,
			  state->range == CHANGES_UNAPPLIED && is_clone(pane)
				  ? applied
				  : ranges[state->range].empty);
	draw_scrollbar(&state->scroller, state->diff_area);

	const struct diff_file *file = changes_file(state);

	state->files.cursor = file ? (int)(file - view->diff.files) : 0;
	patch_draw_files(view, &state->files, state->files_area);
}

static void add_part(struct buffer *out, const char *text)
{
	if (text && *text)
		buffer_printf(out, "%s%s", out->len ? " · " : "", text);
}

static void changes_describe(struct pane *pane, struct buffer *out)
{
	const struct changes_pane *state = pane->state;
	const struct scroller *at = &state->scroller;
	int comments = cJSON_GetArraySize(json_get(state->review, "comments"));
	auto_free char *picked = picks_describe(&state->diff.patch, NULL);

	diff_request_describe(&state->diff, out);
	add_part(out, ranges[state->range].title);
	add_part(out, picked);
	buffer_add_text(out, picked ? " picked" : "");
	if (comments)
		buffer_printf(out, "%s%d comment%s", out->len ? " · " : "", comments,
			      comments == 1 ? "" : "s");
	if (comments && at->selects)
		buffer_printf(out, ": %s sends", layout_key(pane->dash, ACTION_COMMENTS_SEND).text);
	if (at->count > at->rows)
		buffer_printf(out, "%s%d%%", out->len ? " · " : "",
			      (int)((int64_t)(at->top + at->rows) * 100 / at->count));
	if (at->count && !at->selects)
		buffer_printf(out, "%s%s reviews", out->len ? " · " : "",
			      layout_key(pane->dash, ACTION_ZOOM).text);
}

static void find_next(struct pane *pane, int step)
{
	struct changes_pane *state = pane->state;
	int row = state->search ? patch_view_find(&state->diff.patch, state->scroller.cursor, step,
						  state->search)
				: -1;

	if (row >= 0)
		patch_move_to(&state->scroller, row, state->diff_area.rows / 3);
	else if (state->search)
		dashboard_notice(pane->dash, ROLE_TEXT, "The diff has no '%s'", state->search);
	else
		dashboard_notice(pane->dash, ROLE_TEXT, "There is no search: %s starts one",
				 layout_key(pane->dash, ACTION_FIND).text);
}

static int on_search(struct dashboard *dash, const struct reply *reply, struct error *err)
{
	struct pane *pane = &dash->layout.pane;

	if (pane->view != &view_changes)
		return 0;
	string_set(&((struct changes_pane *)pane->state)->search,
		   *reply->text ? reply->text : NULL);
	if (*reply->text)
		find_next(pane, 1);
	return 0;
}

static void next_range(struct pane *pane)
{
	struct changes_pane *state = pane->state;

	state->range = (state->range + 1) % (is_clone(pane) ? CHANGES_RANGES : CHANGES_WHOLE);
	state->scroller = (struct scroller){ .selects = state->scroller.selects };
	diff_request_done(&state->diff);
	compare(pane);
}

static bool land(struct pane *pane, enum action action)
{
	const struct changes_pane *state = pane->state;
	auto_strlist struct strlist hunks = { 0 };
	auto_free char *picked = picks_describe(&state->diff.patch, &hunks);

	return landing_act(pane->dash,
			   &(struct landing){ state->target.items[0], &hunks, picked,
					      state->diff.patch.messages.count },
			   action);
}

static bool changes_act(struct pane *pane, enum action action)
{
	struct changes_pane *state = pane->state;

	if (!state->target.count)
		return false;
	state->scroller.selects = pane->dash->layout.zoomed;
	if (action == ACTION_RELOAD)
		compare(pane);
	else if (action == ACTION_RANGE)
		next_range(pane);
	else if (action == ACTION_FIND)
		prompt_open(pane->dash,
			    &(struct prompt_options){ "Search:", .on_reply = on_search });
	else if (action == ACTION_FIND_NEXT || action == ACTION_FIND_PREVIOUS)
		find_next(pane, action == ACTION_FIND_NEXT ? 1 : -1);
	else
		return patch_move(&state->diff.patch, &state->scroller, action) ||
		       picks_act(pane, action) || notes_act(pane, action) || land(pane, action);
	return true;
}

static void changes_click(struct pane *pane, int x, int y)
{
	struct changes_pane *state = pane->state;
	const struct patch_view *view = &state->diff.patch;
	int file = state->files.top + y - state->files_area.y;

	if (area_contains(state->files_area, x, y) && file < view->diff.file_count) {
		patch_move_to(&state->scroller, view->row_of[view->diff.files[file].line], 0);
	} else if (area_contains(state->diff_area, x, y)) {
		int row = patch_draw_row_at(view, &state->scroller, state->diff_area,
					    y - state->diff_area.y);

		state->scroller.cursor = row < 0 ? state->scroller.cursor : row;
	}
}

const struct view view_changes = {
	.title = "Changes",
	.scopes = SCOPE_BIT(SCOPE_CHANGES) | SCOPE_BIT(SCOPE_DIFF),
	.zoomed_scopes = SCOPE_BIT(SCOPE_REVIEW) | SCOPE_BIT(SCOPE_SESSION),
	.costly = true,
	.state_size = sizeof(struct changes_pane),
	.open = changes_open,
	.close = changes_close,
	.draw = changes_draw,
	.act = changes_act,
	.click = changes_click,
	.refresh = changes_refresh,
	.describe = changes_describe,
};
