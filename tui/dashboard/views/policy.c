/* policy.c - the Policy pane: the mounts, hosts and credentials that a session started with. */
#include "core/base/text.h"
#include "sessions/policy/left_out.h"
#include "tui/dashboard/dashboard.h"
#include "tui/model/session_report.h"

#define LABEL_COLS 13

struct policy_pane {
	cJSON *policy; /* of a session on this machine */
	struct error err;
};

static void policy_open(struct pane *pane)
{
	struct policy_pane *state = pane->state;

	if (!pane->remote)
		state->policy = session_report_policy(pane->names.items[0], &state->err);
}

static void policy_close(struct pane *pane)
{
	cJSON_Delete(((struct policy_pane *)pane->state)->policy);
}

static void write_item(struct pen *pen, const char *label, const char *text)
{
	if (!text || !*text)
		return;
	pen->indent = LABEL_COLS;
	draw_fit(pen, ROLE_HEADING, label, LABEL_COLS, ALIGN_LEFT);
	draw_words(pen, ROLE_TEXT, text);
	draw_newline(pen);
}

static void write_list(struct pen *pen, const char *label, const struct strlist *items)
{
	auto_free char *text = strlist_join(items, ", ");

	write_item(pen, label, text);
}

static void write_strings(struct pen *pen, const char *label, const cJSON *object, const char *key)
{
	auto_strlist struct strlist items = { 0 };

	json_strings(object, key, &items);
	write_list(pen, label, &items);
}

static void write_mounts(struct pen *pen, const char *label, const cJSON *mounts, const char *mode)
{
	auto_strlist struct strlist paths = { 0 };
	const cJSON *mount;

	cJSON_ArrayForEach (mount, mounts)
		if (json_text(mount, "shown") && text_equal(json_text(mount, "mode"), mode))
			strlist_add(&paths, json_text(mount, "shown"));
	write_list(pen, label, &paths);
}

static void write_network(struct pen *pen, const cJSON *network)
{
	static const char *const meanings[][2] = {
		{ "filtered", "only the hosts below" },
		{ "bridge", "any public host, logged by the gateway" },
		{ "host", "everything this machine can reach, unfiltered" },
		{ "none", "none" },
	};

	for (size_t i = 0; i < ARRAY_LEN(meanings); i++)
		if (text_equal(json_text(network, "mode"), meanings[i][0]))
			write_item(pen, "Network", meanings[i][1]);
	write_strings(pen, "Allowed", network, "allow_hosts");
	if (json_bool(network, "allow_own_registries"))
		write_item(pen, "", "and your configured package registries");
	write_strings(pen, "Denied", network, "deny_hosts");
	write_strings(pen, "Internal", network, "allow_internal");
	write_strings(pen, "Mapped", network, "tcp_maps");
	write_strings(pen, "Host ports", network, "host_ports");
	write_strings(pen, "Requests", network, "http_rules");
	if (cJSON_GetArraySize(json_get(network, "push_hosts"))) {
		write_item(pen, "Push", json_text(network, "push") ?: "");
		write_strings(pen, "Push at", network, "push_hosts");
		write_strings(pen, "Except to", network, "push_branches");
	}
	if (json_bool(network, "own_keys_only"))
		write_item(pen, "Keys", "only your own, at a host that has a secret");
}

static void write_credentials(struct pen *pen, const cJSON *credentials)
{
	static const char *const kinds[][2] = {
		{ "github", "GitHub, as you" }, { "ssh_agent", "signing with your ssh-agent" },
		{ "aws", "an AWS session" },    { "gcp", "a Google Cloud token" },
		{ "azure", "an Azure token" },
	};
	auto_strlist struct strlist items = { 0 };
	const cJSON *secret;

	for (size_t i = 0; i < ARRAY_LEN(kinds); i++)
		if (json_bool(credentials, kinds[i][0]))
			strlist_add(&items, kinds[i][1]);
	cJSON_ArrayForEach (secret, json_get(credentials, "secrets")) {
		auto_strlist struct strlist hosts = { 0 };
		const char *name = json_text(secret, "name");

		json_strings(secret, "hosts", &hosts);

		auto_free char *where = strlist_join(&hosts, " and ");

		if (name)
			strlist_adopt(&items, xasprintf("%s, only towards %s", name, where));
	}

	auto_free char *text = strlist_join(&items, "; ");

	write_item(pen, "Credentials", *text ? text : "none");
}

static void write_variables(struct pen *pen, const cJSON *env)
{
	auto_strlist struct strlist names = { 0 };
	const cJSON *variable;

	cJSON_ArrayForEach (variable, json_get(env, "additional"))
		if (variable->string)
			strlist_add(&names, variable->string);
	write_list(pen, "Variables", &names);
}

static void write_left_out(struct pen *pen, const cJSON *items)
{
	const cJSON *item;

	cJSON_ArrayForEach (item, items) {
		auto_free char *line = left_out_describe(item);

		write_item(pen, item == items->child ? "Left out" : "", line);
	}
}

static void write_policy(void *owner, struct pen *pen)
{
	const cJSON *policy = owner;
	auto_strlist struct strlist words = { 0 };

	json_strings(policy, "command", &words);

	auto_free char *command = text_quote_all(&words);

	write_item(pen, "Runs", command);
	write_left_out(pen, json_get(policy, "left_out"));
	write_mounts(pen, "Can change", json_get(policy, "mounts"), "rw");
	write_strings(pen, "Devices", policy, "devices");
	write_credentials(pen, json_get(policy, "credentials"));
	write_network(pen, json_get(policy, "network"));
	if (cJSON_GetArraySize(json_get(policy, "private_copies")))
		write_mounts(pen, "Own copies", json_get(policy, "private_copies"), "rw");
	write_mounts(pen, "Can read", json_get(policy, "mounts"), "ro");
	write_strings(pen, "Temporary", policy, "private");
	write_strings(pen, "Hidden", policy, "hidden");
	write_variables(pen, json_get(policy, "env"));
}

static void policy_draw(struct pane *pane, struct area area)
{
	struct policy_pane *state = pane->state;
	cJSON *policy = pane->remote ? pane->remote->answer : state->policy;

	if (policy)
		scroller_write(&pane->table.scroller, area, write_policy, policy);
	else if (!pane_awaits_report(pane, area))
		pane_message(area, ROLE_ERROR, state->err.text);
}

const struct view view_policy = {
	.title = "Policy",
	.report = "policy",
	.state_size = sizeof(struct policy_pane),
	.open = policy_open,
	.close = policy_close,
	.draw = policy_draw,
};
