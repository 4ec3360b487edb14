/*
 * session_actions.c - run operations for the dashboard, and handle the keys that act on sessions.
 *
 * A session is identified by its id, because its name can pass to another one at any time. A host
 * that lacks an operation runs the command instead, whose output is shown but never parsed.
 */
#include "tui/dashboard/session_actions.h"
#include "tui/dashboard/accept_preview.h"

#include <string.h>

#include "core/base/text.h"
#include "core/exec/self_exec.h"
#include "sessions/conversation/conversation_log.h"
#include "tui/cli/attach_session.h"
#include "tui/dashboard/message.h"
#include "tui/dashboard/work_keys.h"
#include "tui/remote/remote_client.h"

/* More sessions are counted, not named. */
#define NAMED_MAX 4

struct child {
	struct dashboard *dash;
	const struct session_row *row;
	const struct action_call *call;
};

struct running {
	struct dashboard *dash;
	struct subprocess *process;
	char *done;
	void (*after)(struct dashboard *dash);
};

static const struct choice stop_choices[] = { { 'y', "yes" }, { 'F', "force at once" }, { 0 } };
/* A capital, because a user who takes this for a shell may type "df". */
static const struct choice remove_choices[] = { { 'y', "yes" },
						{ 'F', "force: even if running or unapplied" },
						{ 0 } };

static int add_ids(const struct child *child, const struct records *sessions, struct strlist *words,
		   struct error *err)
{
	const char *host = session_row_host(child->row);

	for (size_t i = 0; i < sessions->count; i++) {
		const struct record *record = &sessions->items[i];
		auto_free char *namesake = xasprintf("%s@%s", record->id, host);

		/* The first release looks up a name before an id. */
		if (session_list_find(&child->dash->sessions, namesake)) {
			fail(err, 0, "%s is named like the id of %s@%s", namesake, record->name,
			     host);
			return fail_hint(err, "remove it first");
		}
		/* An unreadable record has no id. */
		strlist_add(words, *record->id ? record->id : record->name);
	}
	return 0;
}

static int run_command(const struct child *child, const struct ssh_route *route,
		       const struct records *sessions, struct error *err)
{
	auto_strlist struct strlist pattern = { 0 }, words = { 0 };

	strlist_split(&pattern, child->call->command, " ");
	strlist_each (word, &pattern) {
		if (!text_equal(word, "@"))
			strlist_add(&words, word);
		else if (add_ids(child, sessions, &words, err) < 0)
			return -1;
	}
	return remote_client_run(route, &words,
				 skip_prefix(child->call->command, "attach ") ? REMOTE_ATTACH
									      : REMOTE_TERMINAL,
				 err);
}

/* Returns as a `subprocess_fn` does. */
static int perform(const struct child *child, cJSON *value, struct error *err)
{
	const struct action_call *call = child->call;
	const struct session_row *row = child->row;
	struct operation_args args = call->args;
	struct ssh_route route;

	if (row && !args.sessions.count && !call->whole_machine)
		args.sessions = (struct records){ (struct record *)row->record, 1 };
	/* A keeper is a fork of its starter, and must not inherit the dashboard's memory. */
	if ((!row || !row->host) &&
	    text_matches_any(args.operation ?: "", "create start restart fork", 0))
		return remote_client_operate(&(struct ssh_route){ 0 }, "operation", &args, value,
					     err)
			       ? -1
			       : 0;
	if (!row || !row->host)
		return call->fn ? call->fn(call->argument, value, err)
				: operation_run(&args, value, err);
	if (ssh_conn_route(row->host->conn, &route, err) < 0)
		return -1;

	int unknown =
		args.operation ? remote_client_operate(&route, "operation", &args, value, err) : 1;

	if (unknown <= 0)
		return unknown;
	if (call->command)
		return run_command(child, &route, &args.sessions, err);
	unknown = remote_client_operate(&route, args.operation, &args, value, err);
	if (unknown > 0)
		fail_hint(err, "this needs a newer agenttop on %s", route.destination);
	return unknown ? -1 : 0;
}

static int run_child(const void *argument, cJSON *value, struct error *err)
{
	int status = perform(argument, value, err);

	/* A command's exit status is part of the result, and not an error of the subprocess. */
	if (status > 0)
		json_put_int(value, "status", status);
	return MIN(status, 0);
}

struct subprocess *session_actions_spawn(struct dashboard *dash, const struct session_row *row,
					 const struct action_call *call,
					 struct subprocess_options options)
{
	struct child child = { dash, row, call };
	struct error err;

	options.fn = run_child;
	options.argument = &child;
	options.input = call->input;
	options.keep_all = call->keep_all;

	struct subprocess *process = subprocess_start(dash->loop, &options, &err);

	if (!process)
		dashboard_error(dash, &err);
	return process;
}

void session_actions_messages(const struct operation_result *result, struct strlist *lines)
{
	for (size_t i = 0; i < result->error_count; i++)
		strlist_adopt(lines, dashboard_error_text(&result->errors[i]));
	strlist_each (warning, &result->warnings)
		strlist_adopt(lines, xasprintf("warning: %s", warning));
	strlist_extend(lines, &result->notices);
}

void session_actions_show(struct dashboard *dash, const struct operation_result *result,
			  const char *done)
{
	auto_strlist struct strlist lines = { 0 };

	if (!result->status)
		strlist_split(&lines, done ?: result->summary ?: buffer_text(&result->output), "\n");
	else if (!result->error_count)
		strlist_adopt(&lines, result->summary ? xstrdup(result->summary)
						      : xasprintf("status %d", result->status));

	size_t before = lines.count;

	session_actions_messages(result, &lines);

	auto_free char *text = strlist_join(&lines, " · ");
	enum role role = lines.count > before ? ROLE_BLOCKED : ROLE_TEXT;

	if (lines.count)
		dashboard_notice(dash, result->status ? ROLE_ERROR : role, "%s", text);
}

static void on_done(void *owner, struct subprocess_result *child)
{
	auto_free struct running *running = owner;
	auto_free char *done = running->done;
	auto_operation_result struct operation_result result = { 0 };

	operation_take_result(child, &result);
	subprocess_free(running->process);
	session_actions_show(running->dash, &result, done);
	if (running->after)
		running->after(running->dash);
}

void session_actions_start(struct dashboard *dash, const struct session_row *row,
			   const struct action_call *call)
{
	struct running *running = xmalloc(sizeof(*running));

	*running = (struct running){ dash, .after = call->after };
	if (call->doing)
		dashboard_notice(dash, ROLE_TEXT, "%s…", call->doing);
	running->process = session_actions_spawn(
		dash, row, call,
		(struct subprocess_options){ .on_done = on_done, .owner = running });
	if (running->process)
		string_set(&running->done, call->done);
	else
		free(running);
}

void session_actions_add_target(struct strlist *targets, const struct session_row *row)
{
	strlist_adopt(targets, row ? xasprintf("%s=%s", row->name, row->record->id)
				   : xstrdup("the session="));
}

struct session_row *session_actions_find(struct dashboard *dash, const char *target)
{
	const char *id = strchr(target, '=') + 1;
	auto_free char *name = xstrndup(target, id - target - 1);
	struct session_row *row = session_list_find(&dash->sessions, name);

	if (row && text_equal(row->record->id, id))
		return row;
	dashboard_notice(dash, ROLE_ERROR, "%s has been removed, so nothing was done", name);
	return NULL;
}

static char *describe_names(const char *verb, const struct strlist *names)
{
	auto_free char *all = strlist_join(names, ", ");

	return names->count > NAMED_MAX ? xasprintf("%s %zu sessions", verb, names->count)
					: xasprintf("%s %s", verb, all);
}

/* One call for the targets on one machine. The call's `doing` and `done` are verbs. */
static void start_on_host(struct dashboard *dash, const struct remote_host *host,
			  const struct strlist *targets, struct action_call call)
{
	auto_strlist struct strlist names = { 0 };
	auto_free struct record *records = xcalloc(targets->count, sizeof(*records));
	const struct session_row *last = NULL;

	strlist_each (target, targets) {
		const struct session_row *row = session_actions_find(dash, target);

		if (row->host == host) {
			records[names.count] = *row->record;
			strlist_add(&names, row->name);
			last = row;
		}
	}

	auto_free char *doing = describe_names(call.doing, &names);
	auto_free char *done = call.done ? describe_names(call.done, &names) : NULL;

	call.args.sessions = (struct records){ records, names.count };
	call.doing = doing;
	call.done = done;
	if (last)
		session_actions_start(dash, last, &call);
}

bool session_actions_start_all(struct dashboard *dash, const struct strlist *targets,
			       struct action_call call)
{
	strlist_each (target, targets)
		if (!session_actions_find(dash, target))
			return false;
	start_on_host(dash, NULL, targets, call);
	for (int i = 0; i < dash->remotes.count; i++)
		start_on_host(dash, &dash->remotes.hosts[i], targets, call);
	return true;
}

static int on_stop(struct dashboard *dash, const struct reply *reply, struct error *err)
{
	bool force = reply->key == 'F';
	struct action_call call = { .args = { .operation = "stop", .force = force },
				    force ? "stop --force @" : "stop @",
				    .doing = "Stopping",
				    .done = "Stopped" };

	if (session_actions_start_all(dash, reply->subjects, call))
		strlist_each (target, reply->subjects)
			session_actions_find(dash, target)->marked = false;
	return 0;
}

static int on_remove(struct dashboard *dash, const struct reply *reply, struct error *err)
{
	bool force = reply->key == 'F';
	struct action_call call = { .args = { .operation = "remove", .force = force },
				    force ? "rm --force @" : "rm @",
				    .doing = "Removing",
				    .done = "Removed" };

	session_actions_start_all(dash, reply->subjects, call);
	return 0;
}

static void list_targets(struct dashboard *dash, struct strlist *names, struct strlist *targets)
{
	session_list_targets(&dash->sessions, names);
	strlist_each (name, names)
		session_actions_add_target(targets, session_list_find(&dash->sessions, name));
}

void session_actions_confirm(struct dashboard *dash, const char *verb, const char *consequence,
			     struct prompt_options prompt)
{
	auto_strlist struct strlist names = { 0 }, targets = { 0 };

	list_targets(dash, &names, &targets);

	auto_free char *action = describe_names(verb, &names);
	auto_free char *text = xasprintf("%s%s?", action, consequence);

	prompt.text = text;
	prompt.subjects = &targets;
	prompt_open(dash, &prompt);
}

static void start_again(struct dashboard *dash)
{
	auto_strlist struct strlist names = { 0 }, targets = { 0 };
	struct action_call call = { .args = { .operation = "start" },
				    "start --detach @",
				    .doing = "Starting",
				    .done = "Started" };

	list_targets(dash, &names, &targets);
	for (size_t i = 0; i < targets.count; i++)
		session_actions_start_all(
			dash, &(struct strlist){ (char *[]){ targets.items[i], NULL }, 1 }, call);
}

void session_actions_mark_read(struct dashboard *dash, const struct session_row *row)
{
	struct action_call call = { .args = { .operation = "dismiss",
					      .kind = attention_names[ATTENTION_EXIT] } };

	/* Nobody asked for this, and it fails for a session that is removing itself. */
	if (row && record_has_ended(row->record) && session_row_needs_attention(row))
		subprocess_abandon(
			session_actions_spawn(dash, row, &call, (struct subprocess_options){ 0 }));
}

/* Dismisses only the item that each row shows, so that none is cleared unseen. */
static int dismiss_shown(const void *argument, cJSON *value, struct error *err)
{
	struct dashboard *dash = (struct dashboard *)argument;
	auto_strlist struct strlist names = { 0 };

	session_list_targets(&dash->sessions, &names);
	strlist_each (name, &names) {
		const struct session_row *row = session_list_find(&dash->sessions, name);
		const struct attention *item = session_row_attention(row);

		if (!item || json_int(value, "status", 0))
			continue;

		struct action_call call = { .args = { .operation = "dismiss",
						      .kind = attention_names[item->kind],
						      .text = item->text } };

		if (perform(&(struct child){ dash, row, &call }, value, err) < 0)
			return -1;
	}
	return 0;
}

/* A command gets the text on stdin: it may be a password, and a command line is public. */
static int on_send(struct dashboard *dash, const struct reply *reply, struct error *err)
{
	const struct session_row *row = session_actions_find(dash, reply->subjects->items[0]);
	struct label key = input_name(reply->key);
	char *keys[] = { key.text, NULL };

	if (!row)
		return 0;

	auto_free char *done = xasprintf("Sent to %s", row->name);
	auto_free char *press = xasprintf("send @ --key=%s", key.text);
	struct action_call call = { .args = { .operation = "send", .enter = reply->text },
				    press,
				    .done = done };

	if (reply->text || (input_is_text(reply->key) && reply->key != ' ')) {
		call.input = call.args.text = reply->text ?: key.text;
		call.command = reply->text ? "send @ --enter -" : "send @ -";
	} else {
		call.args.keys = (struct strlist){ keys, 1 };
	}
	if (reply->text)
		message_send(dash, row, call);
	else
		session_actions_start(dash, row, &call);
	return 0;
}

static void ask_what_to_send(struct dashboard *dash, const struct session_row *row, bool one_key)
{
	auto_strlist struct strlist target = { 0 };
	auto_free char *text =
		xasprintf(one_key ? "Press the key to send to %s" : "Send to %s:", row->name);

	session_actions_add_target(&target, row);
	prompt_open(dash,
		    &(struct prompt_options){ text, .any_key = one_key, .is_for_session = !one_key,
					      .subjects = &target, .on_reply = on_send });
}

static int attach(const void *argument, cJSON *value, struct error *err)
{
	const struct record *record = argument;
	auto_session struct session session = SESSION_INIT;

	if (registry_find_same(record->name, record->id, &session, err) < 0)
		return -1;
	return attach_session(&session, false, err);
}

static int open_shell(const void *argument, cJSON *value, struct error *err)
{
	const struct record *record = argument;
	auto_session struct session session = SESSION_INIT;

	/* It starts a keeper, which must not be a fork of the dashboard. */
	if (record_has_ended(record))
		return self_exec(
			&(struct strlist){
				(char *[]){ "exec", "--ended", (char *)record->id, NULL }, 3 },
			err);
	if (registry_find_same(record->name, record->id, &session, err) < 0)
		return -1;
	return attach_exec(&session, &(struct exec_options){ .tty = true }, err);
}

static void act_on_running(struct dashboard *dash, const struct session_row *row,
			   enum action action)
{
	bool shell = action == ACTION_SHELL, ended = record_has_ended(row->record);
	/* An older host lacks the flag. */
	struct action_call join = { .command = !shell  ? "attach @"
					       : ended ? "exec --ended @"
						       : "exec @",
				    .fn = shell ? open_shell : attach,
				    .argument = row->record };

	if (session_row_is_stale(row))
		dashboard_notice(dash, ROLE_ERROR, "%s is not connected", session_row_host(row));
	else if (ended && !shell)
		dashboard_notice(
			dash, ROLE_TEXT, "%s has ended; %s starts it again", row->name,
			keymap_label(&dash->keymap, layout_scopes(dash), ACTION_START).text);
	else if (shell || action == ACTION_ATTACH)
		dashboard_run_foreground(dash, row, &join);
	else if (action == ACTION_TYPE)
		typing_open(dash, row);
	else if (action == ACTION_MESSAGE)
		message_open(dash, row);
	else if (!agent_keys_run(dash, row, action))
		ask_what_to_send(dash, row, action == ACTION_SEND_KEY);
}

bool session_actions_is_agent(const struct session_row *row)
{
	return row->record->agent || row->record->answers.count;
}

static bool has_item(const struct record *record, enum attention_kind kind)
{
	for (size_t i = 0; i < record->attention_count; i++)
		if (record->attention[i].kind == kind)
			return true;
	return false;
}

bool session_actions_apply(const struct dashboard *dash, enum action action)
{
	const struct session_row *row = dash->sessions.selected;

	if (!row)
		return bindings[action].shown == SHOWN_ALWAYS;

	const struct record *record = row->record;
	bool runs = !record_has_ended(record) && record->status != STATUS_QUEUED;
	bool is_agent = session_actions_is_agent(row);
	const bool applies[] = {
		[SHOWN_ALWAYS] = true,
		[SHOWN_IF_RUNNING] = runs,
		[SHOWN_IF_ENDED] = !runs,
		[SHOWN_IF_TERMINAL] = runs && record->tty,
		[SHOWN_IF_AGENT] = runs && record->tty &&
				   (is_agent || strlist_get(&dash->layout.drafts, record->id)),
		[SHOWN_IF_COMMAND] = runs && !is_agent,
		[SHOWN_IF_ANSWER] = agent_keys_can_answer(row, action),
		[SHOWN_IF_BUDGET] = has_item(record, ATTENTION_BUDGET),
		[SHOWN_IF_CONVERSATION] = conversation_log_exists(record),
		[SHOWN_IF_USAGE] = record->usage.has_tokens,
	};

	return applies[bindings[action].shown];
}

/* These ask for no operation, so the first release on a host could not refuse them clearly. */
static bool needs_newer_host(const struct session_row *row, enum action action)
{
	return row->host && row->host->usage && !row->host->has_reports &&
	       (action == ACTION_OPEN || action == ACTION_BROWSE || action == ACTION_CHECK_LOG ||
		(action == ACTION_SHELL && record_has_ended(row->record)));
}

bool session_actions_run(struct dashboard *dash, enum action action)
{
	if (bindings[action].scope != SCOPE_SESSION || !dash->sessions.selected)
		return false;
	if (needs_newer_host(dash->sessions.selected, action))
		dashboard_notice(dash, ROLE_ERROR, "This key needs a newer agenttop on %s",
				 session_row_host(dash->sessions.selected));
	else if (action == ACTION_STOP)
		session_actions_confirm(
			dash, "Stop", "",
			(struct prompt_options){ .choices = stop_choices, .on_reply = on_stop });
	else if (action == ACTION_REMOVE)
		session_actions_confirm(dash, "Remove", ", with all logs",
					(struct prompt_options){ .choices = remove_choices,
								 .on_reply = on_remove });
	else if (action == ACTION_START)
		start_again(dash);
	else if (action == ACTION_ACCEPT)
		accept_preview_open(dash, dash->sessions.selected);
	else if (action == ACTION_BUDGET)
		agent_keys_run(dash, dash->sessions.selected, action);
	else if (action == ACTION_DISMISS)
		session_actions_start(
			dash, NULL, &(struct action_call){ .fn = dismiss_shown, .argument = dash });
	else if (!work_keys_run(dash, dash->sessions.selected, action))
		act_on_running(dash, dash->sessions.selected, action);
	return true;
}
