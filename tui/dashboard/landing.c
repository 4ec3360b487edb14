/*
 * landing.c - ask, then apply, commit, branch or push a clone's work.
 *
 * A prompt's subjects are the session and then the picked hunks, so a reload cannot change what a
 * yes means. After a conflict a notice names the keys that go on, since only a key opens a dialog.
 */
#include "tui/dashboard/landing.h"

#include "core/base/text.h"
#include "tui/dashboard/patch_preview.h"

/* Of a commit's message, as it is offered. */
#define SUBJECT_BYTES_MAX 200

struct running {
	struct dashboard *dash;
	struct subprocess *process;
	char *target;
	bool offers; /* the ways out of a conflict */
};

static const struct patch_preview_options pull_request = {
	.operation = "pull-request",
	.title = "Pull request of",
	.question = "Push this, and open a pull request?",
	.doing = "Pushing",
	.empty = "There is nothing to push.",
	.command = "apply --pr",
};

static bool has_conflict(const struct operation_result *result)
{
	for (size_t i = 0; i < result->item_count; i++)
		if (text_equal(result->items[i].detail, "conflict"))
			return true;
	return false;
}

static void offer_keys(const struct dashboard *dash, struct operation_result *result)
{
	unsigned scope = SCOPE_BIT(SCOPE_CHANGES);

	/* It names commands. */
	if (result->error_count)
		*result->errors[0].hint = '\0';
	strlist_adopt(&result->notices,
		      xasprintf("%s applies with markers; %s syncs, and has the agent resolve it",
				keymap_label(&dash->keymap, scope, ACTION_APPLY_MARKERS).text,
				keymap_label(&dash->keymap, scope, ACTION_RESOLVE).text));
}

static void on_done(void *owner, struct subprocess_result *child)
{
	auto_free struct running *running = owner;
	auto_free char *target = running->target;
	auto_operation_result struct operation_result result = { 0 };
	struct pane *pane = &running->dash->layout.pane;
	auto_strlist struct strlist shown = { 0 };

	operation_take_result(child, &result);
	subprocess_free(running->process);
	if (running->offers && result.status && has_conflict(&result))
		offer_keys(running->dash, &result);
	session_actions_show(running->dash, &result, NULL);
	if (pane->view == &view_changes)
		session_actions_add_target(&shown, pane_row(pane));
	if (strlist_has(&shown, target))
		pane_act(pane, ACTION_RELOAD);
}

static int start(struct dashboard *dash, const struct strlist *subjects, struct action_call call)
{
	const struct session_row *row = session_actions_find(dash, subjects->items[0]);

	if (!row)
		return 0;

	struct running *running = xmalloc(sizeof(*running));

	call.args.hunks = (struct strlist){ subjects->items + 1, subjects->count - 1 };
	dashboard_notice(dash, ROLE_TEXT, "%s…", call.doing);
	*running = (struct running){ dash, .offers = !call.args.markers && !call.args.resolve };
	running->process = session_actions_spawn(
		dash, row, &call,
		(struct subprocess_options){ .on_done = on_done, .owner = running });
	if (running->process)
		running->target = xstrdup(subjects->items[0]);
	else
		free(running);
	return 0;
}

/* An older host would ignore `hunks` and `markers`, but it knows no operation of this name. */
static int on_apply(struct dashboard *dash, const struct reply *reply, struct error *err)
{
	bool all = reply->subjects->count == 1;

	return start(dash, reply->subjects,
		     (struct action_call){ { .operation = all ? "apply" : "apply-part" },
					   all ? "apply @" : NULL,
					   .doing = "Applying" });
}

static int on_markers(struct dashboard *dash, const struct reply *reply, struct error *err)
{
	return start(
		dash, reply->subjects,
		(struct action_call){ { "apply-part", .markers = true }, .doing = "Applying" });
}

static int on_commit(struct dashboard *dash, const struct reply *reply, struct error *err)
{
	return start(dash, reply->subjects,
		     (struct action_call){ { "commit", .text = *reply->text ? reply->text : NULL },
					   .doing = "Committing" });
}

static int on_branch(struct dashboard *dash, const struct reply *reply, struct error *err)
{
	if (!*reply->text)
		return fail(err, 0, "a branch needs a name");
	return start(dash, reply->subjects,
		     (struct action_call){ { "apply", .branch = reply->text },
					   .doing = "Making the branch" });
}

static int on_resolve(struct dashboard *dash, const struct reply *reply, struct error *err)
{
	return start(dash, reply->subjects,
		     (struct action_call){ { "sync", .resolve = true }, .doing = "Syncing" });
}

static char *subject_of(const struct record *record)
{
	const char *task = record->task ?: "";
	auto_free char *line =
		xstrndup(task, text_whole_len(task, MIN(strcspn(task, "\n"), SUBJECT_BYTES_MAX)));

	return text_sanitise(line);
}

static void ask(struct dashboard *dash, const struct session_row *row,
		const struct landing *landing, enum action action)
{
	const char *despite = landing->warned ? ", despite the warnings above the diff" : "";
	const char *what = landing->picked ?: "the changes";
	auto_strlist struct strlist subjects = { 0 };
	auto_free char *text = NULL, *subject = subject_of(row->record);
	struct prompt_options options = { .subjects = &subjects };

	strlist_add(&subjects, landing->target);
	if (action != ACTION_BRANCH && action != ACTION_RESOLVE)
		strlist_extend(&subjects, landing->hunks);
	if (action == ACTION_COMMIT) {
		text = xasprintf("Commit %s of %s%s, with the message:", what, row->name, despite);
		options.initial = subject;
		options.on_reply = on_commit;
	} else if (action == ACTION_BRANCH) {
		text = xasprintf("Put all the work of %s on the new branch:", row->name);
		options.initial = row->record->name;
		options.on_reply = on_branch;
	} else if (action == ACTION_RESOLVE) {
		text = xasprintf("Sync %s with its project, and have it resolve any conflicts?",
				 row->name);
		options.choices = prompt_yes;
		options.on_reply = on_resolve;
	} else {
		text = xasprintf("Apply %s of %s to its project%s%s?", what, row->name,
				 action == ACTION_APPLY ? "" : ", with markers where they conflict",
				 despite);
		options.choices = prompt_yes;
		options.on_reply = action == ACTION_APPLY ? on_apply : on_markers;
	}
	options.text = text;
	prompt_open(dash, &options);
}

bool landing_act(struct dashboard *dash, const struct landing *landing, enum action action)
{
	if (action < ACTION_APPLY || action > ACTION_RESOLVE)
		return false;

	const struct session_row *row = session_actions_find(dash, landing->target);

	if (row && action == ACTION_PULL_REQUEST)
		patch_preview_open(dash, row, &pull_request);
	else if (row)
		ask(dash, row, landing, action);
	return true;
}
