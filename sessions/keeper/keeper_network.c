/*
 * keeper_network.c - run a session's gateway and ssh-agent relay.
 *
 * Rules that change while a session runs change only this process's copy of the policy, so `start`
 * uses the stored ones again.
 */
#include "sessions/keeper/keeper_network.h"

#include "core/base/socket.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/control/net_client.h"
#include "core/registry/audit_log.h"
#include "sessions/credentials/credentials.h"
#include "sessions/credentials/secret_server.h"
#include "sessions/credentials/ssh_relay.h"
#include "sessions/gateway/connection_table.h"
#include "sessions/gateway/request_table.h"
#include "sessions/gateway/supervisor.h"
#include "sessions/keeper/budget_hold.h"
#include "sessions/keeper/job.h"
#include "sessions/keeper/keeper_ports.h"
#include "sessions/keeper/person.h"
#include "sessions/network/push_check.h"

#define PENDING_MS 30000
#define NAMED_REFUSALS_MAX 8

/* A session can have requests held and withdrawn without end. */
#define TELL_INTERVAL_MS 1000

struct keeper_network {
	struct supervisor *gateway;     /* in the modes that have a gateway */
	struct connection_table *table; /* NULL until the gateway starts */
	struct request_table *requests; /* the same */
	struct secret_server *secrets;
	struct ssh_relay *ssh_relay; /* or NULL */
	struct strlist writable;
	int64_t told_ms; /* when those who are attached last heard of a held request */
};

void keeper_network_send(struct keeper *keeper, enum gateway_message type, const cJSON *json)
{
	if (keeper->network && keeper->network->gateway)
		supervisor_send(keeper->network->gateway, type, json);
}

static void send_to_gateway(void *owner, enum gateway_message type, const cJSON *json)
{
	keeper_network_send(owner, type, json);
}

static void on_secret(void *owner, const cJSON *answer)
{
	send_to_gateway(owner, GATEWAY_SECRET, answer);
}

static void on_token_expiry(void *owner, const char *text)
{
	keeper_raise(owner, ATTENTION_AGENT, text);
}

static void set_attention(void *owner, const char *text, bool raised)
{
	(raised ? keeper_raise : keeper_clear)(owner, ATTENTION_NETWORK, text);
}

static void set_request_attention(void *owner, const char *text, bool raised)
{
	(raised ? keeper_raise : keeper_clear)(owner, ATTENTION_REQUEST, text);
}

static void tell_held(const struct peer *peer, const cJSON *row)
{
	const char *summary = json_text(row, "summary");
	auto_free char *remote = person_remote_name(peer);
	auto_free char *question = net_client_describe_request(row);
	auto_free char *text = xasprintf("held until you answer: %s", question);
	auto_free char *brief = xasprintf("answer in the dashboard: %s", summary);
	auto_free char *hint = xasprintf(
		"answer in the dashboard, or release it with: agenttop %s%s%snet allow %s "
		"--request %s",
		remote ? "-H " : "", remote ?: "", remote ? " " : "", peer->keeper->record->name,
		json_text(row, "id"));

	person_tell(peer, text, hint, brief);
}

static void on_held(void *owner, const cJSON *row)
{
	struct keeper *keeper = owner;

	if (units_monotonic_ms() - keeper->network->told_ms < TELL_INTERVAL_MS)
		return;
	keeper->network->told_ms = units_monotonic_ms();
	for (const struct peer *peer = keeper->peers; peer; peer = peer->next)
		if (person_is_at(peer))
			tell_held(peer, row);
}

static void send_rules(struct keeper *keeper)
{
	auto_json cJSON *json = cJSON_CreateObject();
	auto_strlist struct strlist allowed = { 0 }, internal = { 0 };

	net_policy_list_internal(&keeper->policy->net, &internal);
	net_policy_list_allowed(&keeper->policy->net, &allowed);
	json_put_text(json, "session", keeper->record->name);
	json_put_strings(json, "allow", &allowed);
	json_put_strings(json, "deny", &keeper->policy->net.deny);
	json_put_strings(json, "internal", &internal);
	json_put_strings(json, "push_hosts", &keeper->policy->net.requests.push_hosts);
	send_to_gateway(keeper, GATEWAY_RULES, json);
}

static void open_tables(struct keeper *keeper)
{
	keeper->network->table = connection_table_new(&(struct connection_table_setup){
		.loop = keeper->loop,
		.session = keeper->record->name,
		.access = &keeper->policy->net,
		.writable = &keeper->network->writable,
		.counters = supervisor_counters(keeper->network->gateway),
		.pending_ms = PENDING_MS,
		.send_to_gateway = send_to_gateway,
		.set_attention = set_attention,
		.owner = keeper,
	});
	keeper->network->requests = request_table_new(&(struct request_table_setup){
		.loop = keeper->loop,
		.session = keeper->record->name,
		.hold_ms = keeper->policy->request->hold_timeout_ms,
		.send_to_gateway = send_to_gateway,
		.set_attention = set_request_attention,
		.on_held = on_held,
		.owner = keeper,
	});
}

static void on_gateway_start(void *owner)
{
	struct keeper *keeper = owner;
	auto_json cJSON *setup = cJSON_CreateObject();

	if (!keeper->network->table)
		open_tables(keeper);
	json_put_text(setup, "session", keeper->record->name);
	json_put_text(setup, "dns_range", keeper->policy->net.dns_range);
	json_put(setup, "web",
		 secret_server_intercept_setup(keeper->network->secrets) ?: cJSON_CreateNull());
	json_put(setup, "requests", request_rules_to_json(&keeper->policy->net.requests));
	send_to_gateway(keeper, GATEWAY_SETUP, setup);
	budget_hold_set_up_gates(keeper);
	send_rules(keeper);
}

static void on_gateway_frame(void *owner, enum gateway_message type, const cJSON *json)
{
	struct keeper *keeper = owner;

	if (type == GATEWAY_ASK_SECRET)
		secret_server_request(keeper->network->secrets, json_text(json, "name"));
	else if (type == GATEWAY_ASK_BUDGET)
		budget_hold_check(keeper, BUDGET_GATE_GATEWAY, json_int(json, "ticket", 0));
	else if (type == GATEWAY_REQUEST || type == GATEWAY_WITHDRAWN)
		request_table_handle(keeper->network->requests, type, json);
	else
		connection_table_handle(keeper->network->table, type, json);
}

static void on_gateway_end(void *owner, const struct error *cause)
{
	struct keeper *keeper = owner;
	auto_json cJSON *data = cJSON_CreateObject();

	budget_hold_forget_gateway(keeper);
	if (keeper->network->requests)
		request_table_abandon(keeper->network->requests,
				      "the gateway ended while it was held");
	json_put_text(data, "reason", cause ? cause->text : "it was killed");
	audit_log_add_capped(keeper->record->name, "gateway_ended", data);
	if (!cause)
		return;

	auto_free char *text = xasprintf("no network: %s%s%s", cause->text,
					 cause->hint[0] ? "; " : "", cause->hint);

	keeper_raise(keeper, ATTENTION_NETWORK, text);
	strlist_add_once(&keeper->notes, text);
}

/* The ssh-agent relay's socket is mounted in the sandbox, so it must exist first. */
static int forward_credentials(struct keeper *keeper, struct error *err)
{
	static const struct secret_server_events events = { on_secret, on_token_expiry };
	const struct policy *policy = keeper->policy;
	struct keeper_network *network = keeper->network;

	network->secrets =
		secret_server_new(keeper->loop, policy, &network->writable, &events, keeper);
	if (!policy->credentials.ssh_agent)
		return 0;

	int listener = socket_listen(keeper->session->dir, SSH_AGENT_SOCKET, 0);

	if (listener < 0)
		return fail(err, errno, "create the socket for ssh-agent");
	network->ssh_relay = ssh_relay_new(keeper->loop, listener, policy->credentials.ssh_agent);
	return 0;
}

int keeper_network_prepare(struct keeper *keeper, struct error *err)
{
	static const struct supervisor_events events = { on_gateway_start, on_gateway_frame,
							 on_gateway_end };

	keeper->network = xcalloc(1, sizeof(*keeper->network));
	mount_list_writable(&keeper->policy->mounts, &keeper->network->writable);
	if (forward_credentials(keeper, err) < 0)
		return -1;
	if (!net_policy_has_gateway(&keeper->policy->net))
		return 0;
	keeper->network->gateway = supervisor_new(keeper->loop, &events, keeper, err);
	return keeper->network->gateway ? 0 : -1;
}

void keeper_network_follow_rename(struct keeper *keeper)
{
	strlist_done(&keeper->network->writable);
	mount_list_writable(&keeper->policy->mounts, &keeper->network->writable);
	if (keeper->network->table)
		send_rules(keeper);
}

void keeper_network_switch_ssh_agent(struct keeper *keeper, const char *path)
{
	if (keeper->network && keeper->network->ssh_relay && path && *path == '/')
		ssh_relay_switch(keeper->network->ssh_relay, path);
}

void keeper_network_take_redirect(struct keeper *keeper, int *fds, size_t count)
{
	if (count)
		supervisor_watch(keeper->network->gateway, fds, count);
}

/* No rule helps a connection that failed a check of its server name or Host. */
static char *remedy_for(const cJSON *row)
{
	const char *rule = json_text(row, "rule");
	auto_free char *word = text_quote(rule ?: "HOST");

	if (json_bool(row, "internal"))
		return xasprintf("--allow-internal %s allows it", word);
	if (json_bool(row, "barred") && rule)
		return xstrdup(json_text(row, "reason"));
	return xstrdup(
		"to allow a host, add it to the setting network.allow or to --network-allow");
}

/* An agent may try ssh by itself, as Claude Code does at its start, and then uses HTTPS. */
static bool is_worth_a_note(const struct policy *policy, const cJSON *row)
{
	return text_equal(json_text(row, "verdict"), "denied") && !json_bool(row, "quiet") &&
	       !(policy->request->agent.profile &&
		 text_equal(json_text(row, "reason"), PUSH_CHECK_SSH_REASON));
}

static void note_refusals(struct keeper *keeper, const cJSON *connections)
{
	auto_strlist struct strlist hosts = { 0 };
	const cJSON *row, *first = NULL;
	size_t count = 0;

	cJSON_ArrayForEach (row, connections) {
		if (!is_worth_a_note(keeper->policy, row))
			continue;
		first = first ?: row;
		if (count++ < NAMED_REFUSALS_MAX)
			strlist_adopt(&hosts, net_rule_format(json_text(row, "host"),
							      (int)json_int(row, "port", 0)));
	}
	if (!first)
		return;
	if (count > hosts.count)
		strlist_adopt(&hosts, xasprintf("and %zu more", count - hosts.count));

	auto_free char *list = strlist_join(&hosts, ", ");
	auto_free char *remedy = remedy_for(first);

	strlist_adopt(&keeper->notes, xasprintf("connections were refused: %s (%s)", list, remedy));
}

static cJSON *list_connections(const struct keeper_network *network)
{
	if (!network->table)
		return cJSON_CreateArray();

	cJSON *connections = connection_table_json(network->table);

	request_table_list(network->requests, connections);
	return connections;
}

static void save_table(struct keeper *keeper)
{
	auto_json cJSON *report = cJSON_CreateObject();
	struct error ignored;

	connection_table_refuse_pending(keeper->network->table);
	request_table_abandon(keeper->network->requests, "the session ended while it was held");
	note_refusals(keeper, json_put(report, "connections", list_connections(keeper->network)));
	json_save(keeper->session->dir, NETWORK_FILE, NETWORK_VERSION, report, &ignored);
	keeper_clear(keeper, ATTENTION_NETWORK, NULL);
}

void keeper_network_end(struct keeper *keeper)
{
	struct keeper_network *network = keeper->network;

	if (!network)
		return;
	if (network->gateway)
		supervisor_finish(network->gateway);
	if (network->table)
		save_table(keeper);
	else if (keeper->launch->restarted)
		unlinkat(keeper->session->dir, NETWORK_FILE, 0);
	connection_table_free(network->table);
	request_table_free(network->requests);
	supervisor_free(network->gateway);
	if (network->ssh_relay)
		unlinkat(keeper->session->dir, SSH_AGENT_SOCKET, 0);
	ssh_relay_free(network->ssh_relay);
	secret_server_free(network->secrets);
	strlist_done(&network->writable);
	free(take_ptr(&keeper->network));
}

int keeper_network_list(struct peer *peer, const cJSON *request, struct error *err)
{
	struct keeper *keeper = peer->keeper;
	const struct keeper_network *network = keeper->network;
	auto_json cJSON *reply = cJSON_CreateObject();

	json_put(reply, "connections", list_connections(network));
	json_put(reply, "rules",
		 net_policy_json(&keeper->policy->net, keeper->policy->credentials.websockets));
	keeper_ports_describe(keeper, reply);
	peer_reply(peer, reply);
	return 0;
}

static int read_rule(const struct keeper *keeper, const cJSON *request, struct net_rule *rule,
		     struct error *err)
{
	if (keeper->network->gateway)
		return net_rule_parse(json_text(request, "rule") ?: "", rule, err);
	fail(err, 0, "session %s runs with --network %s, which has no gateway",
	     keeper->record->name, net_mode_names[keeper->policy->net.mode]);
	return fail_hint(err, "start a session with --network filtered");
}

static void audit_and_reply(struct peer *peer, const char *event, const cJSON *request)
{
	auto_json cJSON *data = cJSON_Duplicate(request, true);

	cJSON_DeleteItemFromObjectCaseSensitive(data, "request");
	audit_log_add(peer->keeper->record->name, event, data);
	peer_reply(peer, NULL);
}

static void apply_rules(struct keeper *keeper)
{
	send_rules(keeper);
	if (keeper->network->table)
		connection_table_reevaluate(keeper->network->table);
}

/* Replies, unless no such request is held. */
static bool answer_request(struct peer *peer, const struct net_rule *rule, const char *id,
			   bool release)
{
	struct request_table *requests = peer->keeper->network->requests;
	const char *summary = requests ? request_table_answer(requests, rule, id, release) : NULL;
	auto_json cJSON *reply = cJSON_CreateObject();

	json_put_text(reply, "summary", summary);
	if (summary)
		peer_reply(peer, reply);
	return summary;
}

int keeper_network_answer(struct peer *peer, const cJSON *request, struct error *err)
{
	const char *name = peer->keeper->record->name, *id = json_text(request, "id");
	struct net_rule rule;

	if (read_rule(peer->keeper, request, &rule, err) < 0)
		return -1;
	if (answer_request(peer, &rule, id, json_bool(request, "release")))
		return 0;
	if (id)
		fail(err, 0, "session %s does not hold that request any more", name);
	else
		fail(err, 0, "session %s holds no request to %s", name, rule.pattern);
	return fail_hint(err, "see 'agenttop net list %s'", name);
}

static int allow_once(struct keeper *keeper, const struct net_rule *rule, struct error *err)
{
	if (keeper->network->table && connection_table_allow_once(keeper->network->table, rule))
		return 0;
	fail(err, 0, "no unlisted host that session %s has tried matches, and no held request",
	     keeper->record->name);
	return fail_hint(err, "see 'agenttop net list %s'", keeper->record->name);
}

static int allow(struct keeper *keeper, const struct net_rule *rule, bool internal,
		 struct error *err)
{
	if (supervisor_enable_redirect(keeper->network->gateway, err) < 0 ||
	    net_policy_allow(&keeper->policy->net, rule, internal, err) < 0)
		return -1;
	apply_rules(keeper);
	return 0;
}

int keeper_network_allow(struct peer *peer, const cJSON *request, struct error *err)
{
	struct keeper *keeper = peer->keeper;
	struct net_rule rule;

	if (read_rule(keeper, request, &rule, err) < 0)
		return -1;
	if (json_bool(request, "once") && answer_request(peer, &rule, NULL, true))
		return 0;
	if ((json_bool(request, "once")
		     ? allow_once(keeper, &rule, err)
		     : allow(keeper, &rule, json_bool(request, "internal"), err)) < 0)
		return -1;
	audit_and_reply(peer, "network_rule_allow", request);
	return 0;
}

int keeper_network_deny(struct peer *peer, const cJSON *request, struct error *err)
{
	struct net_rule rule;

	if (read_rule(peer->keeper, request, &rule, err) < 0 ||
	    net_policy_deny(&peer->keeper->policy->net, &rule, err) < 0)
		return -1;
	/* First, so that their clients get the reason rather than a reset. */
	while (peer->keeper->network->requests &&
	       request_table_answer(peer->keeper->network->requests, &rule, NULL, false))
		continue;
	apply_rules(peer->keeper);
	audit_and_reply(peer, "network_rule_deny", request);
	return 0;
}
