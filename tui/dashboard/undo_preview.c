/*
 * undo_preview.c - show a dry run of an undo, a redo or a return, and run it once it is confirmed.
 *
 * The dialog opens with the key press, but accepts a yes only after it has drawn the files. The
 * real run gets the dry run's `expected`, and fails if it would write anything else.
 */
#include "tui/dashboard/undo_preview.h"

#include <inttypes.h>

#include "core/base/text.h"
#include "tui/dashboard/preview.h"

#define KIND_COLS 10

struct undo_preview {
	struct preview base;
	const char *operation, *verb, *doing;
	char *to, *to_title;
	void (*after)(struct dashboard *dash);
	struct operation_result result;
	cJSON *plan; /* the dry run's output; see `operation_undo_preview` */
};

static void on_dry_run(void *owner, struct subprocess_result *child)
{
	struct undo_preview *preview = owner;

	operation_take_result(child, &preview->result);
	subprocess_free(take_ptr(&preview->base.process));
	preview->plan = cJSON_Parse(buffer_text(&preview->result.output));
	dashboard_redraw(preview->base.dialog.dash);
}

static enum role role_of(const char *kind)
{
	return text_equal(kind, "conflict")  ? ROLE_ERROR
	       : text_equal(kind, "added")   ? ROLE_ADDED
	       : text_equal(kind, "deleted") ? ROLE_REMOVED
					     : ROLE_ACCENT;
}

static void write_paragraph(struct pen *pen, enum role role, const char *text)
{
	draw_words(pen, role, text);
	draw_newline(pen);
}

static void write_messages(const struct undo_preview *preview, struct pen *pen)
{
	const struct operation_result *result = &preview->result;

	if (json_int(preview->plan, "conflicts", 0)) {
		write_paragraph(pen, ROLE_ERROR, "Later changes conflict with this.");
		write_paragraph(
			pen, ROLE_FAINT,
			"Return to a checkpoint instead, which saves the present files first.");
	}
	for (size_t i = 0; i < result->error_count; i++) {
		write_paragraph(pen, ROLE_ERROR, result->errors[i].text);
		if (*result->errors[i].hint)
			write_paragraph(pen, ROLE_FAINT, result->errors[i].hint);
	}
	strlist_each (warning, &result->warnings)
		write_paragraph(pen, ROLE_BLOCKED, warning);
	strlist_each (notice, &result->notices)
		write_paragraph(pen, ROLE_FAINT, notice);
}

static void write_body(void *owner, struct pen *pen)
{
	const struct undo_preview *preview = owner;
	const struct operation_result *result = &preview->result;
	int64_t unlisted = json_int(preview->plan, "files", 0) - (int64_t)result->item_count;
	int top = pen->y;

	write_messages(preview, pen);
	if (pen->y > top && result->item_count)
		draw_newline(pen);
	for (size_t i = 0; i < result->item_count; i++, draw_newline(pen)) {
		const struct operation_item *file = &result->items[i];

		draw_fit(pen, role_of(file->detail), file->detail, KIND_COLS, ALIGN_LEFT);
		draw_fit(pen, ROLE_TEXT, file->name, pen->area.cols - pen->x, ALIGN_TAIL);
	}
	if (unlisted > 0) {
		draw_printf(pen, ROLE_FAINT, "and %" PRId64 " more", unlisted);
		draw_newline(pen);
	}
	if (pen->y == top)
		write_paragraph(pen, ROLE_FAINT,
				preview->base.process ? "Comparing…" : "No file would change.");
}

/* NULL unless there is something to confirm. */
static char *make_question(const struct undo_preview *preview)
{
	int64_t files = json_int(preview->plan, "files", 0);

	if (preview->result.status || !json_text(preview->plan, "expected"))
		return NULL;
	return xasprintf("%s, and write %" PRId64 " file%s?",
			 preview->to ? "Return" : preview->verb, files, files == 1 ? "" : "s");
}

static void preview_draw(struct dialog *dialog, struct area screen)
{
	struct undo_preview *preview = (struct undo_preview *)dialog;
	auto_free char *question = make_question(preview);
	const char *title = preview->to_title ?: json_text(preview->plan, "title");
	struct pen pen = draw_in((struct area){ .cols = MAX(screen.cols - 4, 1) });

	write_body(preview, &pen);

	/* It sits on the question, so that the two are read together. */
	int rows = MIN(pen.y + 2, MAX(screen.rows - 2, 0));
	struct area box = { 0, screen.rows - 1 - rows, screen.cols, rows };

	draw_box(box, ROLE_ACCENT);
	pen = draw_in(area_inset(area_row(box, 0), 2, 0));
	draw_printf(&pen, ROLE_BADGE, " %s%s%s ", preview->verb, title ? " " : "", title ?: "");
	scroller_write(&preview->base.scroller, area_inset(box, 2, 1), write_body, preview);
	preview_draw_question(&preview->base, box, question);
}

static void run(const struct preview *base, const struct session_row *row)
{
	const struct undo_preview *preview = (const struct undo_preview *)base;
	struct action_call call = { .args = { .operation = preview->operation,
					      .to = preview->to,
					      .expected = json_text(preview->plan, "expected") },
				    .doing = preview->doing,
				    .after = preview->after };

	session_actions_start(base->dialog.dash, row, &call);
}

static void preview_destroy(struct dialog *dialog)
{
	struct undo_preview *preview = (struct undo_preview *)dialog;

	subprocess_cancel(preview->base.process);
	operation_result_done(&preview->result);
	cJSON_Delete(preview->plan);
	strlist_done(&preview->base.target);
	free(preview->to);
	free(preview->to_title);
	free(preview);
}

void undo_preview_open(struct dashboard *dash, const struct session_row *row,
		       const struct undo_request *request)
{
	static const char *const words[][3] = { { "undo", "Undo", "Undoing" },
						{ "redo", "Redo", "Redoing" },
						{ "undo", "Return to", "Returning" } };
	const char *const *word = words[request->to ? 2 : request->redo];
	struct undo_preview *preview = xmalloc(sizeof(*preview));
	struct action_call call = {
		.args = { .operation = "undo-preview", .kind = word[0], .to = request->to }
	};

	*preview = (struct undo_preview){ { { dash, preview_draw, .destroy = preview_destroy },
					    .run = run },
					  word[0],
					  word[1],
					  word[2],
					  .after = request->after };
	string_set(&preview->to, request->to);
	string_set(&preview->to_title, request->to_title);
	preview_open(&preview->base, row, &call, on_dry_run);
}
