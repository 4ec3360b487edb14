/* keeper_requests.c - the operations that ask a session's keeper: send, decide, publish, dismiss.
 */
#include <string.h>

#include "core/base/text.h"
#include "core/control/keeper_client.h"
#include "core/control/net_client.h"
#include "sessions/client/send_input.h"
#include "sessions/network/net_rule.h"
#include "sessions/operations/operation.h"

int operation_send(const struct operation_args *args, struct operation_result *result,
		   struct error *err)
{
	auto_session struct session session = SESSION_INIT;
	const char *text = args->text ?: "";
	struct typing typing = { text,        args->text_len ?: strlen(text),
				 &args->keys, args->enter,
				 args->force, args->when_idle };

	if (args->when_idle && args->keys.count)
		return fail_usage(err, "keys cannot wait for the end of a turn");
	if (operation_find_session(args, &session, err) < 0)
		return -1;

	int queued = send_input_write(&session, &typing, err);

	if (queued < 0)
		return fail_while(err, "type into %s", session.record.name);
	if (!queued)
		return 0;
	result->summary =
		xasprintf("%s gets the text once it can take a prompt", session.record.name);
	if (!args->when_idle)
		strlist_add(&result->notices, result->summary);
	return 0;
}

/* For a held request, `text` is its id, and the result has a summary. */
int operation_decide(const struct operation_args *args, struct operation_result *result,
		     struct error *err)
{
	static const char *const choices[] = { [NETWORK_ALLOW_ONCE] = "once",
					       [NETWORK_ALLOW] = "allow",
					       [NETWORK_DENY] = "deny",
					       [NETWORK_RELEASE] = "release",
					       [NETWORK_REFUSE] = "refuse" };
	auto_session struct session session = SESSION_INIT;
	struct network_decision decision = { 0, args->rule, args->internal, args->always,
					     args->text };
	auto_free char *request = NULL;

	if (operation_find_session(args, &session, err) < 0)
		return -1;
	while (decision.choice < ARRAY_LEN(choices) &&
	       !text_equal(args->choice, choices[decision.choice]))
		decision.choice++;
	if (!args->rule || decision.choice == ARRAY_LEN(choices))
		return fail(err, 0, "a decision needs a rule, and once, allow or deny");
	if (net_client_decide(&session, &decision, &request, err) < 0)
		return -1;
	if (request)
		result->summary = xasprintf(
			"%s: %s %s", session.record.name,
			decision.choice == NETWORK_REFUSE ? "refused" : "released", request);
	return 0;
}

int operation_publish(const struct operation_args *args, struct operation_result *result,
		      struct error *err)
{
	auto_session struct session session = SESSION_INIT;
	struct published_port ports;

	if (net_rule_parse_published_port(args->text ?: "", &ports, err) < 0 ||
	    operation_find_session(args, &session, err) < 0 ||
	    net_client_publish(&session, args->text, err) < 0)
		return -1;
	result->summary =
		xasprintf("port %d is published at 127.0.0.1:%d", ports.port, ports.host_port);
	return 0;
}

int operation_dismiss(const struct operation_args *args, struct operation_result *result,
		      struct error *err)
{
	auto_session struct session session = SESSION_INIT;
	int kind = record_attention_kind(args->kind);

	if (kind < 0)
		return fail(err, 0, "dismiss an item: unknown kind of attention");
	if (operation_find_session(args, &session, err) < 0)
		return -1;
	if (keeper_client_dismiss(&session, kind, args->text, err) < 0)
		return fail_while(err, "dismiss an item of %s", session.record.name);
	return 0;
}
