/*
 * requests.c - the table of a keeper's requests, and most of their handlers.
 *
 * A handler either replies, now or later, or fails, and its error is the reply. Replies that wait
 * for a state or for input to drain spare clients from polling.
 */
#include "sessions/keeper/requests.h"

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/registry/unapplied.h"
#include "sessions/client/send_input.h"
#include "sessions/keeper/answer_keys.h"
#include "sessions/keeper/checks.h"
#include "sessions/keeper/console.h"
#include "sessions/keeper/keeper_network.h"
#include "sessions/keeper/keeper_ports.h"
#include "sessions/keeper/lifecycle.h"
#include "sessions/keeper/prompt_queue.h"
#include "sessions/keeper/url_requests.h"
#include "sessions/keeper/usage_meter.h"

static int serve_attach(struct peer *peer, const cJSON *request, struct error *err)
{
	struct job *job = peer->keeper->main;

	peer_set_size(peer, request);
	/* A pipe session's input belongs to whoever started it. */
	peer->view = json_bool(request, "view") || !job->tty;
	keeper_network_switch_ssh_agent(peer->keeper, json_text(request, "ssh_agent"));
	if (job->started)
		peer_reply(peer, NULL);
	else
		peer->starting = job;
	peer_join(peer, job, false);
	return 0;
}

static int serve_exec(struct peer *peer, const cJSON *request, struct error *err)
{
	struct keeper *keeper = peer->keeper;

	if (keeper->stage >= STAGE_STOPPING)
		return fail(err, 0, "session %s is stopping", keeper->record->name);

	peer_set_size(peer, request);

	struct job *job = job_new(keeper, json_bool(request, "tty"), peer->cols, peer->rows);

	peer->starting = job;
	peer_join(peer, job, true);
	if (job_spawn(job, request, err) < 0)
		job_spawn_failed(job, err);
	return 0;
}

static int serve_wait(struct peer *peer, const cJSON *request, struct error *err)
{
	peer->awaits_exit = true;
	peer_reply(peer, NULL);
	return 0;
}

static int serve_stop(struct peer *peer, const cJSON *request, struct error *err)
{
	int64_t grace_ms = json_int(request, "grace_ms", -1);

	serve_wait(peer, request, err);
	lifecycle_stop(peer->keeper, "stopped",
		       grace_ms < 0 ? peer->keeper->request->grace_ms : grace_ms);
	return 0;
}

static int serve_changes(struct peer *peer, const cJSON *request, struct error *err)
{
	if (peer->outdated)
		peer_reply(peer, NULL);
	peer->follows = !peer->outdated;
	peer->outdated = false;
	return 0;
}

static int serve_dismiss(struct peer *peer, const cJSON *request, struct error *err)
{
	int kind = record_attention_kind(json_text(request, "kind"));

	if (kind < 0)
		return fail(err, 0, "dismiss: no such kind of attention");
	keeper_clear(peer->keeper, kind, json_text(request, "text"));
	peer_reply(peer, NULL);
	return 0;
}

static int serve_counts(struct peer *peer, const cJSON *request, struct error *err)
{
	record_set_changes(peer->keeper->record, json_get(request, "changes"));
	unapplied_set_applied(peer->keeper->record, false);
	keeper_save(peer->keeper);
	peer_reply(peer, NULL);
	return 0;
}

static int serve_applied(struct peer *peer, const cJSON *request, struct error *err)
{
	unapplied_set_applied(peer->keeper->record, json_bool(request, "applied"));
	keeper_save(peer->keeper);
	peer_reply(peer, NULL);
	return 0;
}

static const struct {
	const char *name;
	unsigned states;
} conditions[] = {
	{ "idle", 1U << STATE_IDLE | 1U << STATE_DONE | 1U << STATE_ERROR },
	{ "blocked", 1U << STATE_BLOCKED },
	{ "attention", AWAIT_ATTENTION },
};

static int serve_screen(struct peer *peer, const cJSON *request, struct error *err)
{
	struct console *console = peer->keeper->main->console;

	if (!console)
		return fail(err, 0, "session %s has no screen", peer->keeper->record->name);

	auto_json cJSON *snapshot = console_snapshot(console, request);

	peer_reply(peer, snapshot);
	return 0;
}

static void reply_to_sender(struct peer *peer, const struct job *job, bool refused)
{
	const struct agent_state *agent = job->console->agent;
	const struct terminal *term = job->console->term;
	auto_json cJSON *reply = cJSON_CreateObject();

	json_put_bool(reply, "pastes", terminal_mode(term, 2004));
	json_put_bool(reply, "agent", agent && agent_state_is_agent(agent));
	json_put_int(reply, "question", agent ? agent_state_question(agent) : 0);
	json_put_bool(reply, "refused", refused);
	json_put_bool(reply, "unseen", agent && !agent_state_shows_question(agent));
	json_put_bool(reply, "in_turn", agent && agent_state_is_in_turn(agent));
	json_put_bool(reply, "prompts",
		      agent && (terminal_mode(term, 2004) ||
				(agent_state_is_starting(agent) && terminal_is_blank(term))));
	peer->sending = false;
	peer_reply(peer, reply);
}

static int serve_send(struct peer *peer, const cJSON *request, struct error *err)
{
	struct job *job = peer->keeper->main;
	auto_buffer struct buffer input = { 0 };

	if (console_check(job->console, err) < 0)
		return -1;
	if (peer->sending)
		return fail(err, EBUSY, "send");
	if (send_input_decode(request, job->console->term, &input, err) < 0)
		return -1;

	struct agent_state *agent = job->console->agent;
	int64_t question = agent && json_get(request, "question") ? agent_state_question(agent) : 0;

	if (question && question != json_int(request, "question", 0)) {
		reply_to_sender(peer, job, true);
		return 0;
	}
	peer->sending = true;
	if (json_bool(request, "live"))
		console_input(job->console, peer, buffer_text(&input), input.len);
	else if (json_bool(request, "enter"))
		console_submit(job->console, input.data, input.len, false);
	else
		console_type(job->console, buffer_text(&input), input.len);
	return 0;
}

void requests_input_drained(struct job *job)
{
	for (struct peer *peer = job->keeper->peers; peer; peer = peer->next)
		if (peer->sending && job == job->keeper->main)
			reply_to_sender(peer, job, false);
}

static int serve_await(struct peer *peer, const cJSON *request, struct error *err)
{
	for (size_t i = 0; i < ARRAY_LEN(conditions); i++) {
		if (!text_equal(conditions[i].name, json_text(request, "for")))
			continue;
		peer->awaited_states = conditions[i].states |
				       (json_bool(request, "errors") ? AWAIT_READS_STATE : 0);
		requests_record_changed(peer->keeper);
		return 0;
	}
	return fail(err, 0, "await: no such state");
}

void requests_reply(struct keeper *keeper, unsigned awaited, const cJSON *reply,
		    const struct error *why)
{
	for (struct peer *peer = keeper->peers; peer; peer = peer->next) {
		if (!(peer->awaited_states & awaited))
			continue;
		peer->awaited_states = 0;
		if (why)
			peer_reply_error(peer, why);
		else
			peer_reply(peer, reply);
	}
}

static void reply_with_state(struct peer *peer)
{
	enum state state = peer->keeper->record->state;
	bool misread = state == STATE_ERROR &&
		       !(peer->awaited_states & (AWAIT_READS_STATE | AWAIT_ATTENTION));
	auto_json cJSON *reply = cJSON_CreateObject();
	struct error why;

	peer->awaited_states = 0;
	json_put_text(reply, "state", state_names[state]);
	fail(&why, 0, "its turn ended in an error");
	if (misread)
		peer_reply_error(peer, &why);
	else
		peer_reply(peer, reply);
}

void requests_record_changed(struct keeper *keeper)
{
	const struct record *record = keeper->record;
	const struct console *console = keeper->main ? keeper->main->console : NULL;
	unsigned current = 1U << record->state | (record->attention_count ? AWAIT_ATTENTION : 0);

	/* A question that has just got a key is probably about to go. */
	if (keeper->stage == STAGE_ENDED ||
	    (console && console->agent && agent_state_is_answered(console->agent)))
		return;
	for (struct peer *peer = keeper->peers; peer; peer = peer->next)
		if (peer->awaited_states & current)
			reply_with_state(peer);
}

static const struct {
	const char *name;
	int (*serve)(struct peer *peer, const cJSON *request, struct error *err);
	bool joins;          /* a client has at most one job */
	const char *audited; /* the members for the audit log; NULL adds no event */
} requests[] = {
	{ "attach", serve_attach, true, "view" },
	{ "exec", serve_exec, true, "command workdir tty" },
	{ "check", checks_serve_check, true, "" },
	{ "copy", peer_serve_copy, true, "what" },
	{ "recheck", .serve = checks_serve_recheck },
	{ "wait", .serve = serve_wait },
	{ "stop", serve_stop, .audited = "grace_ms" },
	{ "changes", .serve = serve_changes },
	{ "dismiss", .serve = serve_dismiss },
	{ "counts", .serve = serve_counts },
	{ "applied", .serve = serve_applied },
	{ "budget", usage_meter_serve_budget, .audited = "usd" },
	{ "rename", .serve = keeper_serve_rename },
	{ "net-list", .serve = keeper_network_list },
	{ "net-allow", .serve = keeper_network_allow },
	{ "net-answer", .serve = keeper_network_answer },
	{ "net-deny", .serve = keeper_network_deny },
	{ "net-publish", .serve = keeper_ports_serve_publish },
	{ "net-host-port", .serve = keeper_ports_serve_host_port },
	{ "address", .serve = url_requests_serve },
	{ "screen", .serve = serve_screen },
	{ "send", .serve = serve_send },
	{ "prompt", .serve = prompt_queue_serve },
	{ "answer", answer_keys_serve, .audited = "choice" },
	{ "pane", .serve = peer_serve_pane },
	{ "await", .serve = serve_await },
};

static int serve(struct peer *peer, const cJSON *request, struct error *err)
{
	const char *name = json_text(request, "request");

	if (units_monotonic_ms() > json_int(request, "expires_ms", INT64_MAX))
		return fail(err, ETIMEDOUT, "wait for the keeper");
	for (size_t i = 0; i < ARRAY_LEN(requests); i++) {
		if (!text_equal(requests[i].name, name))
			continue;
		if (requests[i].joins && (peer->job || peer->starting))
			return fail(err, EBUSY, "%s", name);
		if (requests[i].audited)
			keeper_audit(peer->keeper, name, request, requests[i].audited);
		return requests[i].serve(peer, request, err);
	}
	fail(err, 0, "this session's keeper does not know the request '%s'", name ?: "");
	return fail_hint(err, "it runs an older agenttop: stop the session and start it again");
}

void requests_serve(struct peer *peer, const cJSON *request)
{
	struct error err;

	if (serve(peer, request, &err) < 0)
		peer_reply_error(peer, &err);
}
