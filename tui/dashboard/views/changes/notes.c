/*
 * notes.c - the Changes pane's read marks and comments.
 *
 * A key edits the pane's copy of the review at once, and the operation then makes the same edit.
 */
#include <inttypes.h>

#include "core/base/random.h"
#include "core/base/text.h"
#include "sessions/review/review.h"
#include "tui/dashboard/review_requests.h"
#include "tui/dashboard/views/changes/changes_pane.h"
#include "tui/dashboard/widgets/patch_move.h"

#define COMMENT_ID_SIZE 13
#define CONTEXT_ROWS 3

static cJSON *comments_of(const struct changes_pane *state)
{
	return json_get(state->review, "comments");
}

static char *quote_of(const struct diff_line *line)
{
	const char *code = line->text + 1;

	return xstrndup(code, text_whole_len(code, strnlen(code, REVIEW_QUOTE_MAX)));
}

static bool has_quote(const struct diff_line *line, const char *quote, size_t len)
{
	/* A quote that was cut may have lost the start of a character too. */
	return strncmp(line->text + 1, quote, len) == 0 &&
	       (!line->text[1 + len] || len + 3 >= REVIEW_QUOTE_MAX);
}

/* The line with the comment's text that is nearest to its number, or -1. */
static int find_line(const struct unified_diff *diff, const struct diff_file *file,
		     const cJSON *comment)
{
	const char *quote = json_text(comment, "quote") ?: "";
	bool removed = json_bool(comment, "removed");
	int64_t wanted = MAX(json_int(comment, "line", 0), 0), nearest = INT64_MAX;
	size_t len = strlen(quote);
	int found = -1;

	for (int i = file->line; nearest && i < file->line + file->lines; i++) {
		const struct diff_line *line = &diff->lines[i];
		int number = removed ? line->new ? 0 : line->old : line->new;

		if (number && imaxabs(number - wanted) < nearest && has_quote(line, quote, len)) {
			nearest = imaxabs(number - wanted);
			found = i;
		}
	}
	return found;
}

/* One whose line is not in the diff goes under its file's heading, or above the diff. */
static struct patch_note place(const struct unified_diff *diff, const cJSON *comment, int id)
{
	const char *path = json_text(comment, "path") ?: "";
	const struct diff_file *file = unified_diff_find(diff, path);
	int64_t number = json_int(comment, "line", 0);
	int line = !file ? -1 : number ? find_line(diff, file, comment) : file->line;
	struct buffer text = { 0 };

	if (line < 0 && number)
		buffer_printf(&text, "%s:%" PRId64 ", not in this diff: ", path, number);
	else if (line < 0)
		buffer_printf(&text, "%s, not in this diff: ", path);
	buffer_printf(&text, "%.*s", REVIEW_TEXT_MAX, json_text(comment, "text") ?: "");
	return (struct patch_note){ line < 0 && file ? file->line : line, buffer_take(&text), id };
}

static void show_read(struct patch_view *view, const cJSON *mark)
{
	const struct unified_diff *diff = &view->diff;
	const struct diff_file *file = unified_diff_find(diff, json_text(mark, "path"));
	auto_free char *version = file ? unified_diff_file_version(diff, file) : NULL;

	if (!file || !text_equal(version, json_text(mark, "version")))
		return;
	for (int i = (int)(file - diff->files);
	     i < diff->file_count && text_equal(diff->files[i].path, file->path); i++)
		view->marks[i].read = true;
}

void notes_show(struct changes_pane *state)
{
	struct patch_view *view = &state->diff.patch;
	struct patch_note *notes = NULL;
	const cJSON *element;
	int count = 0, line = patch_view_line(view, state->scroller.cursor);
	int before = line < 0 ? 0 : view->row_of[line];

	if (!state->diff.loaded)
		return;
	for (int i = 0; i < view->diff.file_count; i++)
		view->marks[i].read = false;
	cJSON_ArrayForEach (element, json_get(state->review, "read"))
		show_read(view, element);
	cJSON_ArrayForEach (element, comments_of(state)) {
		if (count == REVIEW_COMMENTS_MAX)
			break;

		struct patch_note note = place(&view->diff, element, count);

		*array_push(notes, count) = note;
	}
	patch_view_set_notes(view, notes, count);
	if (line >= 0 && state->scroller.cursor)
		state->scroller.cursor += view->row_of[line] - before;
}

/* The pane may have closed, or be another session's, since a prompt opened or a request began. */
static struct changes_pane *pane_of(struct dashboard *dash, const char *target)
{
	const struct pane *pane = &dash->layout.pane;
	struct changes_pane *state = pane->view == &view_changes ? pane->state : NULL;

	return state && strlist_has(&state->target, target) ? state : NULL;
}

static void on_review(struct dashboard *dash, const char *target, const cJSON *review)
{
	struct changes_pane *state = pane_of(dash, target);

	if (!state)
		return;
	cJSON_Delete(state->review);
	state->review =
		cJSON_IsObject(review) ? cJSON_Duplicate(review, true) : cJSON_CreateObject();
	notes_show(state);
	dashboard_redraw(dash);
}

void notes_fetch(struct pane *pane)
{
	const struct changes_pane *state = pane->state;

	review_requests_add(pane->dash, state->target.items[0],
			    &(struct operation_args){ .choice = "get" }, NULL, on_review);
}

static int submit(struct dashboard *dash, const char *target, const cJSON *edit, struct error *err)
{
	struct changes_pane *state = pane_of(dash, target);
	auto_free char *text = json_to_string(edit);

	if (state && review_edit(state->review, edit, err) < 0)
		return -1;
	if (state)
		notes_show(state);
	review_requests_add(dash, target,
			    &(struct operation_args){ .choice = "edit", .text = text },
			    json_text(json_get(edit, "comment"), "text"), on_review);
	return 0;
}

static void submit_or_show(struct pane *pane, const cJSON *edit)
{
	const struct changes_pane *state = pane->state;
	struct error err;

	if (submit(pane->dash, state->target.items[0], edit, &err) < 0)
		dashboard_error(pane->dash, &err);
}

/* `choice` is "finish" or "send". A diff that was not shown whole ends no review. */
static void finish(struct dashboard *dash, const char *target, const char *choice)
{
	const struct changes_pane *state = pane_of(dash, target);
	bool shown = state && state->diff.loaded && !state->diff.truncated && !state->diff.error;
	auto_free char *version = shown ? unified_diff_version(&state->diff.patch.diff) : NULL;

	review_requests_add(dash, target,
			    &(struct operation_args){ .choice = choice,
						      .kind = shown ? changes_kind(state) : NULL,
						      .expected = version },
			    NULL, on_review);
}

static void go_to_unread(struct pane *pane, int from)
{
	struct changes_pane *state = pane->state;
	const struct patch_view *view = &state->diff.patch;

	for (int i = 1; i < view->diff.file_count; i++) {
		int index = (from + i) % view->diff.file_count;

		if (!view->marks[index].read) {
			patch_move_to(&state->scroller, view->row_of[view->diff.files[index].line],
				      0);
			return;
		}
	}
	dashboard_notice(pane->dash, ROLE_TEXT, "You have read every file");
	finish(pane->dash, state->target.items[0], "finish");
}

static void toggle_read(struct pane *pane, const struct diff_file *file)
{
	const struct patch_view *view = &((struct changes_pane *)pane->state)->diff.patch;
	int index = (int)(file - view->diff.files);
	auto_json cJSON *edit = cJSON_CreateObject();
	cJSON *mark = json_put(edit, "read", cJSON_CreateObject());
	auto_free char *version =
		view->marks[index].read ? NULL : unified_diff_file_version(&view->diff, file);

	json_put_text(mark, "path", file->path);
	json_put_text(mark, "version", version);
	submit_or_show(pane, edit);
	if (version)
		go_to_unread(pane, index);
}

static const cJSON *comment_at_cursor(const struct changes_pane *state)
{
	const struct patch_view *view = &state->diff.patch;
	int row = state->scroller.cursor;

	/* On a line, it is the one that follows. */
	if (row + 1 < view->count && view->rows[row].kind == PATCH_LINE)
		row++;
	if (row >= view->count || view->rows[row].kind != PATCH_NOTE)
		return NULL;
	return cJSON_GetArrayItem(comments_of(state), view->notes[view->rows[row].index].id);
}

static cJSON *new_comment(const struct diff_file *file, const struct diff_line *line)
{
	cJSON *comment = cJSON_CreateObject();
	auto_free char *quote = line->kind >= DIFF_CONTEXT ? quote_of(line) : NULL;
	char id[COMMENT_ID_SIZE];

	random_hex(id, sizeof(id));
	json_put_text(comment, "id", id);
	json_put_text(comment, "path", file->path);
	json_put_int(comment, "line", line->new ?: line->old);
	json_put_bool(comment, "removed", line->kind == DIFF_REMOVED);
	json_put_text(comment, "quote", quote);
	return comment;
}

static int on_comment(struct dashboard *dash, const struct reply *reply, struct error *err)
{
	auto_json cJSON *edit = cJSON_CreateObject();
	auto_free char *text = xstrdup(reply->text);

	json_put_text(json_put(edit, "comment", cJSON_Parse(reply->subjects->items[1])), "text",
		      text_trim(text));
	return submit(dash, reply->subjects->items[0], edit, err);
}

static void ask_for_comment(struct pane *pane, const cJSON *old)
{
	const struct changes_pane *state = pane->state;
	auto_json cJSON *comment = old ? cJSON_Duplicate(old, true)
				       : new_comment(changes_file(state), changes_line(state));
	auto_strlist struct strlist subjects = { 0 };
	auto_buffer struct buffer text = { 0 };
	auto_free char *initial = text_sanitise(json_text(old, "text") ?: "");

	strlist_extend(&subjects, &state->target);
	strlist_adopt(&subjects, json_to_string(comment));
	if (json_int(comment, "line", 0))
		buffer_printf(&text, "Comment on line %" PRId64 ":", json_int(comment, "line", 0));
	else
		buffer_add_text(&text, "Comment on the file:");
	prompt_open(pane->dash,
		    &(struct prompt_options){ text.data, .initial = initial, .subjects = &subjects,
					      .on_reply = on_comment });
}

static void delete_comment(struct pane *pane, const cJSON *comment)
{
	auto_json cJSON *edit = cJSON_CreateObject();

	json_put_text(json_put(edit, "comment", cJSON_Duplicate(comment, true)), "text", NULL);
	submit_or_show(pane, edit);
}

static void go_to_comment(struct changes_pane *state)
{
	const struct patch_view *view = &state->diff.patch;

	for (int i = 1; i <= view->count; i++) {
		int row = (state->scroller.cursor + i) % view->count;

		if (view->rows[row].kind == PATCH_NOTE) {
			patch_move_to(&state->scroller, row, CONTEXT_ROWS);
			return;
		}
	}
}

/* A comment is sent with the number that its line has now. */
static void renumber(struct dashboard *dash, const char *target)
{
	const struct changes_pane *state = pane_of(dash, target);
	auto_json cJSON *edits = cJSON_CreateArray();
	const cJSON *edit;

	for (int i = 0; state && i < state->diff.patch.note_count; i++) {
		const struct patch_note *note = &state->diff.patch.notes[i];
		const struct diff_line *line =
			note->line < 0 ? NULL : &state->diff.patch.diff.lines[note->line];
		const cJSON *comment = cJSON_GetArrayItem(comments_of(state), note->id);

		if (line && line->new && line->new != json_int(comment, "line", 0))
			json_put_int(json_put(json_push_object(edits), "comment",
					      cJSON_Duplicate(comment, true)),
				     "line", line->new);
	}
	cJSON_ArrayForEach (edit, edits)
		submit(dash, target, edit, &(struct error){ 0 });
}

static int on_send(struct dashboard *dash, const struct reply *reply, struct error *err)
{
	dashboard_notice(dash, ROLE_TEXT, "Sending the comments…");
	renumber(dash, reply->subjects->items[0]);
	finish(dash, reply->subjects->items[0], "send");
	return 0;
}

static void ask_to_send(struct pane *pane, int count)
{
	const struct changes_pane *state = pane->state;
	auto_free char *text = xasprintf("Send %d comment%s to %s?", count, count == 1 ? "" : "s",
					 pane->names.items[0]);

	prompt_open(pane->dash,
		    &(struct prompt_options){ text, prompt_yes, .subjects = &state->target,
					      .on_reply = on_send });
}

bool notes_act(struct pane *pane, enum action action)
{
	struct changes_pane *state = pane->state;
	const struct diff_file *file = changes_file(state);
	const cJSON *comment = comment_at_cursor(state);
	int count = cJSON_GetArraySize(comments_of(state));

	if (action < ACTION_READ || action > ACTION_COMMENTS_SEND)
		return false;
	/* Above the first file, the list has that one selected. */
	if (action == ACTION_READ && state->diff.patch.diff.file_count)
		toggle_read(pane, file ?: state->diff.patch.diff.files);
	else if (action == ACTION_COMMENT && (file || comment))
		ask_for_comment(pane, comment);
	else if (action == ACTION_READ || action == ACTION_COMMENT)
		dashboard_notice(pane->dash, ROLE_TEXT, "Move to a file or a line first");
	else if (!count)
		dashboard_notice(pane->dash, ROLE_TEXT, "There are no comments: %s writes one",
				 layout_key(pane->dash, ACTION_COMMENT).text);
	else if (action == ACTION_COMMENTS_SEND)
		ask_to_send(pane, count);
	else if (action == ACTION_COMMENT_NEXT)
		go_to_comment(state);
	else if (comment)
		delete_comment(pane, comment);
	else
		dashboard_notice(pane->dash, ROLE_TEXT, "Move to a comment first");
	return true;
}
