/* preview.c - open the dialog of a dry run, ask its question and take the answer. */
#include "tui/dashboard/preview.h"

static void on_input(struct dialog *dialog, const struct input *input)
{
	struct preview *preview = (struct preview *)dialog;

	if (input->pasted || (input->key == 'y' && !preview->offered))
		return;

	const struct session_row *row =
		input->key == 'y' ? session_actions_find(dialog->dash, preview->target.items[0])
				  : NULL;

	if (row)
		preview->run(preview, row);
	prompt_scroll_or_close(dialog, &preview->scroller, input->key);
}

void preview_open(struct preview *preview, const struct session_row *row,
		  const struct action_call *dry_run,
		  void (*on_done)(void *owner, struct subprocess_result *child))
{
	struct dialog *dialog = &preview->dialog;

	dialog->input = on_input;
	session_actions_add_target(&preview->target, row);
	preview->process = session_actions_spawn(
		dialog->dash, row, dry_run,
		(struct subprocess_options){ .on_done = on_done, .owner = preview });
	if (preview->process)
		dashboard_set_dialog(dialog->dash, dialog);
	else
		dialog->destroy(dialog);
}

void preview_draw_question(struct preview *preview, struct area box, const char *question)
{
	const struct scroller *at = &preview->scroller;
	struct pen pen = draw_in(area_inset(area_row(box, box.rows - 1), 2, 0));

	if (at->count > at->rows)
		draw_printf(&pen, ROLE_FAINT, " %d-%d of %d ", at->top + 1, at->top + at->rows,
			    at->count);
	pen = draw_on((struct area){ box.x, box.y + box.rows, box.cols, 1 }, ROLE_PROMPT);
	preview->offered = question;
	draw_printf(&pen, ROLE_STRONG, " %s",
		    question
			    ?: preview->process ? "Comparing…"
						: "Nothing was changed.");
	if (question)
		prompt_draw_key(&pen, "y", "yes");
	prompt_draw_key(&pen, "Esc", question || preview->process ? "cancel" : "close");
	if (at->count > at->rows)
		prompt_draw_key(&pen, "j k", "scroll");
}
