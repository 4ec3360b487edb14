/* diff_request.c - run the diff operation for the Changes and Turns panes. */
#include "tui/dashboard/diff_request.h"

#include "core/base/text.h"
#include "tui/dashboard/widgets/patch_draw.h"

static void on_diff(void *owner, struct subprocess_result *child)
{
	struct diff_request *diff = owner;
	auto_operation_result struct operation_result result = { 0 };
	auto_strlist struct strlist messages = { 0 };

	operation_take_result(child, &result);
	subprocess_free(take_ptr(&diff->process));
	session_actions_messages(&result, &messages);
	diff->loaded = true;
	diff->truncated = result.output_size > (int64_t)result.output.len ||
			  (result.status && result.output.len);
	diff->error_code = result.error_count ? result.errors[0].code : 0;
	string_set(&diff->error, NULL);
	if (result.status && !result.output.len)
		diff->error = strlist_join(&messages, " · ");

	struct patch_view old = diff->patch;

	diff->patch = (struct patch_view){ .lists_files = old.lists_files };
	patch_view_set(&diff->patch, &result.output,
		       diff->error ? &(struct strlist){ 0 } : &messages);
	if (diff->on_patch)
		diff->on_patch(diff->pane, &old);
	patch_view_done(&old);
	pane_on_update(diff->pane);
}

void diff_request_start(struct diff_request *diff, struct pane *pane,
			const struct action_call *call)
{
	const struct session_row *row = pane_row(pane);
	struct subprocess_options options = { .on_done = on_diff, .owner = diff };

	subprocess_cancel(diff->process);
	diff->pane = pane;
	diff->process = row ? session_actions_spawn(pane->dash, row, call, options) : NULL;
}

void diff_request_draw(const struct diff_request *diff, struct scroller *scroller, struct area area,
		       const char *search, const char *empty)
{
	patch_draw(&diff->patch, scroller, area, search);
	if (diff->error) {
		draw_on(area, ROLE_TEXT);
		pane_message(area, ROLE_ERROR, diff->error);
	} else if (diff->loaded && !diff->patch.count) {
		pane_message(area, ROLE_FAINT, empty);
	}
}

void diff_request_describe(const struct diff_request *diff, struct buffer *out)
{
	if (diff->process)
		buffer_add_text(out, "comparing…");
	else if (diff->truncated)
		buffer_add_text(out, "only a part: see agenttop diff");
}

void diff_request_done(struct diff_request *diff)
{
	subprocess_cancel(diff->process);
	patch_view_done(&diff->patch);
	free(diff->error);
	*diff = (struct diff_request){ .patch = diff->patch };
}
