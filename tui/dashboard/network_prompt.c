/*
 * network_prompt.c - ask whether to allow or deny a session's connection or held request.
 *
 * A pending connection only shows a banner. The prompt opens on a key and keeps its host, or the
 * id of its request, so a keystroke that was meant for something else cannot answer it.
 */
#include "tui/dashboard/network_prompt.h"

#include <string.h>

#include "core/base/text.h"
#include "core/control/net_client.h"
#include "sessions/network/net_rule.h"
#include "tui/dashboard/session_actions.h"

/* Longer than any name and port. */
#define RULE_BYTES_MAX 300
#define SUMMARY_BYTES_MAX 1700

/* Indexes into a prompt's subjects. */
enum {
	SUBJECT_SESSION,
	SUBJECT_RULE,
	SUBJECT_INTERNAL, /* present if the rule may resolve to a private address */
	SUBJECT_REQUEST = SUBJECT_INTERNAL, /* instead, the id of a held request */
};

static const struct choice either[] = {
	{ 'o', "once" }, { 's', "this session" }, { 'A', "always" }, { 'd', "deny" }, { 0 }
};
static const struct choice allowing[] = {
	{ 'o', "once" }, { 's', "this session" }, { 'A', "always" }, { 0 }
};
static const struct choice denying[] = { { 'd', "this session" }, { 'D', "always" }, { 0 } };

static const struct choice answering[] = { { 'o', "release it, once" },
					   { 'd', "refuse it" },
					   { 0 } };

static const cJSON *find_pending(const struct session_row *row)
{
	const cJSON *connection;

	if (!row || !row->network_sub || session_row_is_stale(row))
		return NULL;
	cJSON_ArrayForEach (connection,
			    json_get(subscription_reply(row->network_sub), "connections"))
		if (text_equal(json_text(connection, "verdict"), "pending") &&
		    (json_text(connection, "rule") || json_text(connection, "id")))
			return connection;
	return NULL;
}

bool network_prompt_find_pending(const struct session_list *sessions,
				 struct pending_connection *pending)
{
	pending->row = sessions->selected;
	for (size_t i = 0;; pending->row = sessions->all[i++]) {
		pending->connection = find_pending(pending->row);
		if (pending->connection || i == sessions->count)
			return pending->connection != NULL;
	}
}

char *network_prompt_describe(const struct pending_connection *pending)
{
	const char *summary = json_text(pending->connection, "summary");

	if (summary)
		return xasprintf("%s asks: %s", pending->row->name, summary);
	return xasprintf("%s is waiting to reach %s", pending->row->name,
			 json_text(pending->connection, "rule") ?: "");
}

static void decide(struct dashboard *dash, const char *target, const char *rule, bool internal,
		   int key)
{
	bool denies = key == 'd' || key == 'D', always = key == 'A' || key == 'D';
	const char *choice = denies ? "deny" : key == 'o' ? "once" : "allow";
	const struct session_row *row = session_actions_find(dash, target);

	if (!row)
		return;

	auto_free char *done =
		xasprintf("%s %s for %s%s", denies ? "Denied" : "Allowed", rule, row->name,
			  always       ? " and its project"
			  : key == 'o' ? ", once"
				       : "");
	struct operation_args args = { "decide", .choice = choice, .rule = rule,
				       .internal = internal && !denies, .always = always };

	session_actions_start(dash, row, &(struct action_call){ args, .done = done });
}

static int on_choice(struct dashboard *dash, const struct reply *reply, struct error *err)
{
	char *const *subjects = reply->subjects->items;

	decide(dash, subjects[SUBJECT_SESSION], subjects[SUBJECT_RULE],
	       reply->subjects->count > SUBJECT_INTERNAL, reply->key);
	return 0;
}

static int on_answer(struct dashboard *dash, const struct reply *reply, struct error *err)
{
	char *const *subjects = reply->subjects->items;
	const struct session_row *row = session_actions_find(dash, subjects[SUBJECT_SESSION]);
	struct operation_args args = { "decide", .choice = reply->key == 'o' ? "release" : "refuse",
				       .rule = subjects[SUBJECT_RULE],
				       .text = subjects[SUBJECT_REQUEST] };

	if (row)
		session_actions_start(dash, row, &(struct action_call){ .args = args });
	return 0;
}

static void open_request(struct dashboard *dash, const char *session, const cJSON *request)
{
	auto_strlist struct strlist subjects = { 0 };
	auto_free char *question = net_client_describe_request(request);
	auto_free char *summary = text_excerpt(question, SUMMARY_BYTES_MAX);
	auto_free char *text = xasprintf("%s asks: %s", session, summary);

	if (!text_equal(json_text(request, "verdict"), "pending")) {
		dashboard_notice(dash, ROLE_TEXT, "That request is not held any more");
		return;
	}
	session_actions_add_target(&subjects, session_list_find(&dash->sessions, session));
	strlist_adopt(&subjects, net_rule_format(json_text(request, "host") ?: "",
						 (int)json_int(request, "port", 0)));
	strlist_add(&subjects, json_text(request, "id"));
	prompt_open(dash, &(struct prompt_options){ text, answering, .subjects = &subjects,
						    .on_reply = on_answer });
}

void network_prompt_open(struct dashboard *dash, const char *session, const cJSON *connection,
			 enum default_choice preferred)
{
	static const struct choice *const choices[] = { either, allowing, denying };
	auto_strlist struct strlist subjects = { 0 };
	const char *rule = json_text(connection, "rule");
	bool internal = json_bool(connection, "internal");

	if (json_text(connection, "id"))
		open_request(dash, session, connection);
	if (!rule || strlen(rule) > RULE_BYTES_MAX)
		return;
	if (json_bool(connection, "final") && preferred != DEFAULT_DENY) {
		dashboard_notice(dash, ROLE_TEXT, "No rule can allow that: %s",
				 json_text(connection, "reason") ?: "");
		return;
	}

	auto_free char *text =
		xasprintf("%s %s%s for %s?", preferred == DEFAULT_DENY ? "Deny" : "Allow", rule,
			  internal ? " (a PRIVATE address)" : "", session);

	session_actions_add_target(&subjects, session_list_find(&dash->sessions, session));
	strlist_add(&subjects, rule);
	if (internal)
		strlist_add(&subjects, "internal");
	prompt_open(dash, &(struct prompt_options){ text, choices[preferred], .subjects = &subjects,
						    .on_reply = on_choice });
}

static const cJSON *find_denied(const struct session_row *row)
{
	const cJSON *connection, *latest = NULL;

	if (!row || !row->network_sub)
		return NULL;
	cJSON_ArrayForEach (connection,
			    json_get(subscription_reply(row->network_sub), "connections"))
		if (text_equal(json_text(connection, "verdict"), "denied") &&
		    !json_bool(connection, "quiet") && !json_bool(connection, "final"))
			latest = connection;
	return latest;
}

void network_prompt_next(struct dashboard *dash)
{
	struct session_row *row = dash->layout.pane.gone ? NULL : dash->sessions.selected;
	struct pending_connection pending;

	if (!network_prompt_find_pending(&dash->sessions, &pending))
		pending = (struct pending_connection){ row, find_denied(row) };
	if (pending.row && pending.connection)
		network_prompt_open(dash, pending.row->name, pending.connection, DEFAULT_NONE);
	else
		dashboard_notice(dash, ROLE_TEXT, "No connection is waiting for an answer");
}

static int on_rule(struct dashboard *dash, const struct reply *reply, struct error *err)
{
	if (*reply->text)
		decide(dash, reply->subjects->items[SUBJECT_SESSION], reply->text, false, 's');
	return 0;
}

void network_prompt_rule(struct dashboard *dash, const char *session)
{
	auto_strlist struct strlist subjects = { 0 };

	session_actions_add_target(&subjects, session_list_find(&dash->sessions, session));
	prompt_open(dash, &(struct prompt_options){ "Allow HOST[:PORT]:", .subjects = &subjects,
						    .on_reply = on_rule });
}
