/* changes.c - the pane that shows `agenttop diff` in colour, and runs `agenttop apply`. */
#include <string.h>

#include "core/base/text.h"
#include "tui/dashboard/chore.h"

struct changes_pane {
	struct task *task;
	char *text, *remarks;
	char **lines; /* into `text` */
	int count;
	bool failed, cut;
	enum state state; /* of the session when it was compared */
	struct scroller scroller;
};

static enum role role_of(const char *line)
{
	static const struct {
		const char *start;
		enum role role;
	} kinds[] = {
		{ "diff ", ROLE_STRONG }, { "+++ ", ROLE_FAINT }, { "--- ", ROLE_FAINT },
		{ "@@", ROLE_ACCENT },    { "+", ROLE_ADDED },    { "-", ROLE_REMOVED },
		{ " ", ROLE_TEXT },
	};

	for (size_t i = 0; i < ARRAY_LEN(kinds); i++)
		if (text_after(line, kinds[i].start))
			return kinds[i].role;
	return ROLE_FAINT;
}

static void on_diff(void *owner, struct task_result *result)
{
	struct changes_pane *state = ((struct pane *)owner)->state;

	/* A file's own colours could hide a line, and a NUL all that follows. */
	for (size_t i = 0; i < result->output.len; i++)
		if (!result->output.data[i] || result->output.data[i] == '\033')
			result->output.data[i] = '?';
	free(state->text);
	state->text = buffer_take(&result->output);
	state->task = NULL;
	state->failed = result->status != 0;
	state->cut = result->cut;
	state->count = 0;
	string_set(&state->remarks, result->remarks);
	for (char *rest = state->text; rest && *rest;)
		*array_push(state->lines, state->count) = strsep(&rest, "\n");
	pane_on_news(owner);
}

static void compare(struct pane *pane)
{
	struct changes_pane *state = pane->state;
	const struct entry *entry = pane_entry(pane);
	struct strlist words = { (char *[]){ "diff", pane->names.items[0], NULL }, 2 };

	task_cancel(state->task);
	state->state = entry ? entry->record->state : STATE_NONE;
	state->task = task_start(
		pane->dash->loop,
		&(struct task_order){ task_agenttop, &words, .on_done = on_diff, .owner = pane });
}

static void changes_open(struct pane *pane)
{
	pane->scroller = &((struct changes_pane *)pane->state)->scroller;
	compare(pane);
}

static void changes_close(struct pane *pane)
{
	struct changes_pane *state = pane->state;

	task_cancel(state->task);
	free(state->text);
	free(state->remarks);
	free(state->lines);
}

/* An agent that has moved on, from working to done say, has likely changed something. */
static void changes_refresh(struct pane *pane)
{
	const struct changes_pane *state = pane->state;
	const struct entry *entry = pane_entry(pane);

	if (entry && !state->task && entry->record->state != state->state)
		compare(pane);
}

static void changes_draw(struct pane *pane, struct area area)
{
	struct changes_pane *state = pane->state;
	struct pen pen = pen_in(area);

	scroller_fit(&state->scroller, state->count, area.rows);
	if (!state->count && state->text)
		pane_remark(area, state->failed ? ROLE_ERROR : ROLE_FAINT,
			    *state->remarks ? state->remarks : "Nothing has changed.");
	for (int i = state->scroller.top; i < state->count && pen.y < area.rows; i++, pen.y++) {
		pen.x = -state->scroller.left;
		pen_rich(&pen, role_of(state->lines[i]), state->lines[i], NULL, 0);
	}
}

static void changes_describe(struct pane *pane, struct buffer *out)
{
	const struct changes_pane *state = pane->state;

	if (state->task)
		buffer_add_text(out, "comparing…");
	else if (state->cut || (state->failed && state->count))
		buffer_add_text(out, "only a part: see agenttop diff");
}

static int on_apply(struct dashboard *dash, const struct reply *reply, struct error *err)
{
	struct strlist words = { (char *[]){ "apply", reply->subjects->items[0], NULL }, 2 };

	chore_start(dash, &(struct chore){ task_agenttop, &words, .doing = "Applying" });
	return 0;
}

static bool changes_act(struct pane *pane, enum action action)
{
	auto_free char *text =
		xasprintf("Bring the work of %s into its project?", pane->names.items[0]);

	if (action == ACTION_RELOAD)
		compare(pane);
	else if (action == ACTION_APPLY)
		prompt_open(pane->dash,
			    &(struct question){ text, prompt_yes, .subjects = &pane->names,
						.on_reply = on_apply });
	return action == ACTION_RELOAD || action == ACTION_APPLY;
}

const struct view view_changes = {
	.title = "Changes",
	.scopes = SCOPE_BIT(SCOPE_CHANGES),
	.costly = true,
	.state_size = sizeof(struct changes_pane),
	.open = changes_open,
	.close = changes_close,
	.draw = changes_draw,
	.act = changes_act,
	.refresh = changes_refresh,
	.describe = changes_describe,
};
