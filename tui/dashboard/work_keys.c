/* work_keys.c - ask for what these keys need, and start their operations. */
#include "tui/dashboard/work_keys.h"

#include "core/base/text.h"
#include "sessions/client/check_client.h"
#include "tui/cli/editor.h"
#include "tui/dashboard/port_keys.h"
#include "tui/dashboard/session_actions.h"

static const struct choice sync_choices[] = { { 'y', "yes, and its agent resolves conflicts" },
					      { 'M', "only leave markers" },
					      { 0 } };

static int on_sync(struct dashboard *dash, const struct reply *reply, struct error *err)
{
	session_actions_start_all(
		dash, reply->subjects,
		(struct action_call){ .args = { .operation = "sync", .resolve = reply->key == 'y' },
				      .doing = "Syncing" });
	return 0;
}

static int on_restart(struct dashboard *dash, const struct reply *reply, struct error *err)
{
	session_actions_start_all(dash, reply->subjects,
				  (struct action_call){ .args = { .operation = "restart" },
							.doing = "Restarting",
							.done = "Restarted" });
	return 0;
}

static int on_fork(struct dashboard *dash, const struct reply *reply, struct error *err)
{
	const struct session_row *row = session_actions_find(dash, reply->subjects->items[0]);
	struct action_call call = { .args = { .operation = "fork",
					      .text = *reply->text ? reply->text : NULL },
				    .doing = "Forking" };

	if (row)
		session_actions_start(dash, row, &call);
	return 0;
}

static int on_rename(struct dashboard *dash, const struct reply *reply, struct error *err)
{
	const struct session_row *row = session_actions_find(dash, reply->subjects->items[0]);

	if (!row || text_equal(reply->text, row->record->name))
		return 0;
	if (!record_name_is_valid(reply->text))
		return fail(err, 0, "a name is 1 to %d letters, digits, underscores and dashes",
			    SESSION_NAME_MAX);
	session_actions_start(
		dash, row,
		&(struct action_call){ .args = { .operation = "rename", .name = reply->text } });
	return 0;
}

static void ask(struct dashboard *dash, const struct session_row *row, const char *before,
		const char *after, struct prompt_options prompt)
{
	auto_strlist struct strlist target = { 0 };
	auto_free char *text = xasprintf("%s %s%s", before, row->name, after);

	session_actions_add_target(&target, row);
	prompt.text = text;
	prompt.subjects = &target;
	prompt_open(dash, &prompt);
}

static int open_editor(const void *record, cJSON *value, struct error *err)
{
	return editor_open((struct record *)record, false, err);
}

static void open_check_log(struct dashboard *dash, const struct session_row *row)
{
	if (row->record->check || json_get(row->record->extra, CHECK_KEY))
		pane_open(&dash->layout.overlay, &view_check_log,
			  &(struct strlist){ (char *[]){ row->name, NULL }, 1 });
	else
		dashboard_notice(dash, ROLE_TEXT, "No check has run in %s; see sandbox.check",
				 row->name);
}

bool work_keys_run(struct dashboard *dash, const struct session_row *row, enum action action)
{
	switch (action) {
	case ACTION_SYNC:
		session_actions_confirm(
			dash, "Sync", " with the project",
			(struct prompt_options){ .choices = sync_choices, .on_reply = on_sync });
		return true;
	case ACTION_RESTART:
		session_actions_confirm(
			dash, "Restart", "",
			(struct prompt_options){ .choices = prompt_yes, .on_reply = on_restart });
		return true;
	case ACTION_FORK:
		ask(dash, row, "Fork", session_row_is_agent(row) ? ", with the prompt:" : "?",
		    (struct prompt_options){ .on_reply = on_fork });
		return true;
	case ACTION_RENAME:
		ask(dash, row, "Rename", " to:",
		    (struct prompt_options){ .initial = row->record->name, .on_reply = on_rename });
		return true;
	case ACTION_OPEN:
		dashboard_run_foreground(dash, row,
					 &(struct action_call){ .command = "open @",
								.fn = open_editor,
								.argument = row->record });
		return true;
	case ACTION_BROWSE:
		port_keys_browse(dash, row);
		return true;
	case ACTION_CHECK_LOG:
		open_check_log(dash, row);
		return true;
	case ACTION_CHECK:
		session_actions_start(dash, row,
				      &(struct action_call){ .args = { .operation = "check" },
							     .doing = "Checking" });
		return true;
	case ACTION_CHECK_REPORT:
		session_actions_start(
			dash, row,
			&(struct action_call){ .args = { .operation = "check-report" } });
		return true;
	default:
		return false;
	}
}
