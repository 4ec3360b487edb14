/*
 * patch_preview.c - show the output of a dry run, and run the operation once it is confirmed.
 *
 * It takes a yes only after it has drawn the whole patch. The real run gets the dry run's id, and
 * fails if the session or the user has changed a file since.
 */
#include "tui/dashboard/patch_preview.h"

#include "core/base/text.h"
#include "tui/dashboard/preview.h"
#include "tui/dashboard/widgets/patch_draw.h"

struct patch_preview {
	struct preview base;
	const struct patch_preview_options *options;
	char *name;
	char *expected; /* NULL unless there is something to confirm */
	struct patch_view patch;
};

static void on_dry_run(void *owner, struct subprocess_result *child)
{
	struct patch_preview *preview = owner;
	auto_operation_result struct operation_result result = { 0 };
	auto_strlist struct strlist messages = { 0 };

	operation_take_result(child, &result);
	subprocess_free(take_ptr(&preview->base.process));
	session_actions_messages(&result, &messages);

	size_t id_len = strcspn(buffer_text(&result.output), "\n");

	if (result.output_size > (int64_t)result.output.len)
		strlist_adopt(&messages, xasprintf("This is only a part: use agenttop %s.",
						   preview->options->command));
	else if (!result.status && id_len)
		preview->expected = xstrndup(result.output.data, id_len);
	else if (!result.status)
		strlist_add(&messages, preview->options->empty);
	buffer_consume(&result.output, MIN(id_len + 1, result.output.len));
	patch_view_set(&preview->patch, &result.output, &messages);
	dashboard_redraw(preview->base.dialog.dash);
}

static void preview_draw(struct dialog *dialog, struct area screen)
{
	struct patch_preview *preview = (struct patch_preview *)dialog;
	struct area box = { 0, 0, screen.cols, MAX(screen.rows - 1, 0) };

	draw_box(box, ROLE_ACCENT);
	patch_draw(&preview->patch, &preview->base.scroller, area_inset(box, 2, 1), NULL);

	struct pen pen = draw_in(area_inset(area_row(box, 0), 2, 0));

	draw_printf(&pen, ROLE_BADGE, " %s %s ", preview->options->title, preview->name);
	preview_draw_question(&preview->base, box,
			      preview->expected ? preview->options->question : NULL);
}

static void run(const struct preview *base, const struct session_row *row)
{
	const struct patch_preview *preview = (const struct patch_preview *)base;
	struct action_call call = { .args = { .operation = preview->options->operation,
					      .expected = preview->expected },
				    .doing = preview->options->doing };

	session_actions_start(base->dialog.dash, row, &call);
}

static void preview_destroy(struct dialog *dialog)
{
	struct patch_preview *preview = (struct patch_preview *)dialog;

	subprocess_abandon(preview->base.process);
	patch_view_done(&preview->patch);
	strlist_done(&preview->base.target);
	free(preview->expected);
	free(preview->name);
	free(preview);
}

void patch_preview_open(struct dashboard *dash, const struct session_row *row,
			const struct patch_preview_options *options)
{
	struct patch_preview *preview = xmalloc(sizeof(*preview));
	struct action_call call = { .args = { .operation = options->operation,
					      .kind = options->dry_kind,
					      .dry_run = true } };

	*preview = (struct patch_preview){ { { dash, preview_draw, .destroy = preview_destroy },
					     .run = run },
					   .options = options,
					   .name = xstrdup(row->record->name),
					   .patch.lists_files = true };
	preview_open(&preview->base, row, &call, on_dry_run);
}
