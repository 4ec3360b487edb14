/* answer.c - the operation that answers an agent's question. The keeper does the typing. */
#include <fnmatch.h>

#include "core/base/fd.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/control/keeper_client.h"
#include "sessions/operations/operation.h"

/* More than the keeper takes for an answer of several keys. */
#define ANSWER_TIMEOUT_MS 30000

static const struct {
	const char *pattern, *outcome;
} choices[] = {
	{ "approve", "approved" }, { "always", "approved from now on" },
	{ "deny", "denied" },      { "interrupt", "interrupted" },
	{ "[1-9]", "answered" },
};

static const char *outcome_of(const char *choice)
{
	for (size_t i = 0; choice && i < ARRAY_LEN(choices); i++)
		if (fnmatch(choices[i].pattern, choice, 0) == 0)
			return choices[i].outcome;
	return NULL;
}

static int check_args(const struct operation_args *args, int64_t *question, struct error *err)
{
	if (!outcome_of(args->choice)) {
		fail_usage(err, "'%s' is not an answer", args->choice ?: "");
		return fail_hint(err,
				 "use approve, always, deny, interrupt or a number from 1 to 9");
	}
	if (args->text && *args->text && !text_equal(args->choice, "deny")) {
		fail_usage(err, "only deny takes a text");
		return fail_hint(err, "'agenttop send --when-idle' sends one after any answer");
	}
	return args->expected ? units_parse_count(args->expected, question, err) : 0;
}

int operation_answer(const struct operation_args *args, struct operation_result *result,
		     struct error *err)
{
	auto_session struct session session = SESSION_INIT;
	const struct record *record = &session.record;
	int64_t question = 0;

	if (check_args(args, &question, err) < 0 || operation_find_session(args, &session, err) < 0)
		return -1;

	auto_fd int sock = keeper_client_connect(&session, err);

	if (sock < 0)
		return fail_while(err, "answer %s", record->name);

	cJSON *request = keeper_client_request("answer");

	json_put_text(request, "choice", args->choice);
	json_put_text(request, "text", args->text && *args->text ? args->text : NULL);
	if (args->expected)
		json_put_int(request, "question", question);

	auto_json cJSON *reply = keeper_client_call(sock, request, ANSWER_TIMEOUT_MS, err);

	if (!reply)
		return fail_while(err, "answer %s", record->name);

	const char *asked = json_text(reply, "asked");

	result->summary = xasprintf("%s: %s%s%s", record->name, outcome_of(args->choice),
				    asked ? ": " : "", asked ?: "");
	if (json_bool(reply, "unchanged"))
		strlist_adopt(
			&result->warnings,
			xasprintf("%s got the answer, but shows the same question", record->name));
	return 0;
}
