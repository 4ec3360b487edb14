/*
 * fork.c - the operation that forks a session.
 *
 * The fork is registered, gets its copies, and then starts as an ended session does. Its home is
 * its own, so the conversation can keep its id. Its reader counts only what is newer than it.
 */
#include <string.h>

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/control/keeper_client.h"
#include "core/log/log_reader.h"
#include "sessions/checkpoint/checkpoint.h"
#include "sessions/clone/clone.h"
#include "sessions/conversation/conversation_log.h"
#include "sessions/launch/fork_copy.h"
#include "sessions/operations/create.h"
#include "sessions/policy/request_validate.h"

#define LOAD_TIMEOUT_MS 60000

static int check_source(const struct launch *source, const struct operation_args *args,
			struct error *err)
{
	const struct request *request = &source->request;

	if (record_ticket(&source->session.record))
		return fail(err, 0, "it has not run yet");
	if (!request->project)
		return fail(err, 0, "it has no project to clone");
	if (text_equal(args->text, ""))
		return fail_usage(err, "--prompt is empty");
	if (args->text && !request->tty && !request->agent.headless)
		return fail_usage(err, "it has no terminal to type a prompt into");
	return request_check_name(args->name, err);
}

static char *find_checkpoint(const struct record *source, const char *typed, struct error *err)
{
	auto_checkpoints struct checkpoints store = CHECKPOINTS_INIT;
	const cJSON *entry = checkpoints_find(&store, source->id, true, false, err) < 0
				     ? NULL
				     : checkpoint_find(&store, typed, err);

	return entry ? xstrdup(json_text(entry, "id")) : NULL;
}

static void copy_request(struct request *request, const struct launch *source, const char *name,
			 struct operation_result *result)
{
	request_copy(request, &source->request);
	free(request->name);
	request->name =
		name ? xstrdup(name)
		     : xasprintf("%.*s-fork", SESSION_NAME_MAX - 5, source->session.record.name);
	request->clone = true;
	request->no_clone = false;
	string_set(&request->clone_dir, NULL);
	clone_resolve(request);
	if (request->publish.count)
		strlist_add(&result->notices,
			    "the fork has no published port, since those are taken; "
			    "'agenttop net publish' adds one");
	strlist_done(&request->publish);
	request->agent.resumed = request->agent.forked = true;
	memcpy(request->agent.resumed_id, source->request.agent.resumed_id,
	       sizeof(request->agent.resumed_id));
}

static void describe(struct record *record, const struct record *source, const char *prompt)
{
	const cJSON *conversation = json_get(source->extra, CONVERSATION_KEY);

	record->usage.budget_usd = source->usage.budget_usd;
	string_set(&record->last, source->last);
	string_set(&record->task, source->task);
	if (prompt) {
		free(record->task);
		record->task = conversation_log_summary(ENTRY_PROMPT, prompt);
	}
	json_put_bool(record_extra(record), CLONE_MARK, true);
	if (conversation)
		json_put(record->extra, CONVERSATION_KEY, cJSON_Duplicate(conversation, true));
}

static int start_fork(struct launch *fork, const struct launch *source, const char *checkpoint,
		      struct error *err)
{
	struct session *session = &fork->session;
	struct error ignored;

	if (fork_copy(fork, source, checkpoint, err) == 0) {
		fork->restarted = true;
		if (create_resume(fork, err) == 0)
			return 0;
	}
	if (session->lock >= 0 || registry_lock(session, &ignored) == 0)
		registry_remove(session, &ignored);
	return -1;
}

static bool wait_for_output(const struct session *session, const char *text, struct error *err)
{
	int64_t deadline_ms = units_monotonic_ms() + LOAD_TIMEOUT_MS;
	auto_log_reader struct log_reader *reader =
		log_reader_open(session->dir, STREAM_BIT(STREAM_STDOUT), err);
	auto_fd int sock = reader ? keeper_client_connect(session, err) : -1;
	auto_buffer struct buffer seen = { 0 };
	struct log_cursor cursor = { 0 };
	struct log_piece piece;

	for (int64_t left_ms; sock >= 0 && (left_ms = deadline_ms - units_monotonic_ms()) > 0;) {
		auto_json cJSON *changed = keeper_client_call(
			sock, keeper_client_request("changes"), (int)left_ms, err);

		if (!changed || log_reader_refresh(reader, err) < 0)
			break;
		while (log_reader_next(reader, &cursor, &piece, err) > 0) {
			buffer_add(&seen, piece.bytes, piece.len);
			if (memmem(seen.data, seen.len, text, strlen(text)))
				return true;
			buffer_consume(&seen, seen.len - MIN(seen.len, strlen(text)));
		}
	}
	return false;
}

/* Gemini takes a prompt before it has loaded the conversation, and sends it without that. */
static void wait_until_loaded(const struct launch *fork, const struct record *source,
			      struct operation_result *result)
{
	const char *text = json_text(json_get(fork->policy.profile, "conversation"), "loaded");
	struct error ignored;

	if (text && fork->request.agent.conversation && source->usage.has_tokens &&
	    !wait_for_output(&fork->session, text, &ignored))
		strlist_add(&result->warnings, "the agent has not shown the conversation, and may "
					       "get the prompt without it");
}

static int send_prompt(const struct session *session, const char *text, struct error *err)
{
	cJSON *request = keeper_client_request("prompt");

	json_put_text(request, "text", text);
	json_put_bool(request, "when_idle", true);

	auto_json cJSON *reply = keeper_client_ask(session, request, err);

	return reply ? 0 : fail_while(err, "send the prompt to %s", session->record.name);
}

static int fork_session(struct launch *source, const struct operation_args *args,
			struct operation_result *result, struct error *err)
{
	auto_launch struct launch fork = LAUNCH_INIT;
	auto_free char *checkpoint = NULL;

	if (launch_read(source, err) < 0 || check_source(source, args, err) < 0 ||
	    (args->to && !(checkpoint = find_checkpoint(&source->session.record, args->to, err))))
		return -1;
	copy_request(&fork.request, source, args->name, result);
	describe(&fork.session.record, &source->session.record, args->text);
	if (launch_register(&fork, STATUS_STARTING, !args->name, err) < 0 ||
	    start_fork(&fork, source, checkpoint, err) < 0)
		return -1;
	operation_add_item(result, fork.session.record.name);
	result->summary = xasprintf("%s: forked as %s", source->session.record.name,
				    fork.session.record.name);
	if (args->text)
		wait_until_loaded(&fork, &source->session.record, result);
	if (args->text && send_prompt(&fork.session, args->text, err) < 0)
		operation_add_error(result, err);
	return 0;
}

int operation_fork(const struct operation_args *args, struct operation_result *result,
		   struct error *err)
{
	auto_launch struct launch source = LAUNCH_INIT;

	if (operation_find_session(args, &source.session, err) < 0)
		return -1;
	if (fork_session(&source, args, result, err) < 0)
		return fail_while(err, "fork session %s", source.session.record.name);
	return 0;
}
