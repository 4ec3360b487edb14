/* attach_session.c - send the attach and exec requests, for the commands and the dashboard. */
#include "tui/cli/attach_session.h"

#include "core/base/fd.h"
#include "core/base/text.h"
#include "core/control/keeper_client.h"
#include "sessions/policy/environment.h"
#include "tui/cli/attach_client.h"

static cJSON *sized_request(const char *name)
{
	cJSON *request = keeper_client_request(name);
	int cols, rows;

	attach_client_size(&cols, &rows);
	json_put_int(request, "cols", cols);
	json_put_int(request, "rows", rows);
	return request;
}

int attach_refuse_self(const char *name, struct error *err)
{
	const char *own = getenv("AGENTTOP_SESSION");

	if (!own || !text_equal(name ?: own, own))
		return 0;
	fail(err, 0, "attach to session %s: a session cannot attach to itself", own);
	return fail_hint(err, "you are inside it already; Ctrl-\\ detaches");
}

int attach_session(const struct session *session, bool view, struct error *err)
{
	const struct record *record = &session->record;
	struct attach_client_options client = { record->name, record->tty,
						.view = view || !record->tty, .detachable = true,
						.agent = record->agent };
	auto_fd int sock = attach_refuse_self(record->name, err) < 0
				   ? -1
				   : keeper_client_connect(session, err);

	if (sock < 0)
		return -1;

	cJSON *request = sized_request("attach");

	json_put_bool(request, "view", client.view);
	json_put_text(request, "ssh_agent", getenv("SSH_AUTH_SOCK"));

	auto_json cJSON *reply = keeper_client_call(sock, request, KEEPER_TIMEOUT_MS, err);

	if (!reply)
		return fail_while(err, "attach to session %s", record->name);
	attach_client_catch_signals();
	return attach_client_run(sock, &client, err);
}

int attach_exec(const struct session *session, const struct exec_options *options,
		struct error *err)
{
	struct attach_client_options client = { session->record.name, options->tty, .owner = true };
	auto_strlist struct strlist env = { 0 };
	auto_fd int sock = keeper_client_connect(session, err);
	const char *term = getenv("TERM");

	if (sock < 0)
		return -1;

	cJSON *request = sized_request("exec");

	/* This terminal may differ from the one that started the session. */
	if (options->tty && term && environment_knows_terminal(term))
		strlist_set(&env, "TERM", term);
	strlist_extend(&env, &options->env);
	json_put_strings(request, "command", &options->command);
	json_put_strings(request, "env", &env);
	json_put_text(request, "workdir", options->workdir);
	json_put_bool(request, "tty", options->tty);
	attach_client_catch_signals();

	auto_json cJSON *reply = keeper_client_call(sock, request, KEEPER_TIMEOUT_MS, err);

	return reply ? attach_client_run(sock, &client, err) : -1;
}
