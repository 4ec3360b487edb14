/* net.c - the `net` commands: list and change a session's network access. */
#include <inttypes.h>
#include <stdio.h>

#include "core/base/message.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/control/net_client.h"
#include "sessions/network/net_rule.h"
#include "tui/cli/text_table.h"
#include "tui/commands/run_operation.h"

static const struct table_column columns[] = {
	{ .title = "HOST", .least = 24, .keeps_tail = true },
	{ .title = "PORT", .right = true },
	{ .title = "VERDICT" },
	{ .title = "COUNT", .right = true, .spare = 1 },
	{ .title = "IN", .right = true, .spare = 2 },
	{ .title = "OUT", .right = true, .spare = 3 },
	{ .title = "REASON", .least = 18 },
	{ 0 },
};

static bool has_verdict(const cJSON *row, const char *verdict)
{
	return text_equal(json_text(row, "verdict"), verdict);
}

static void add_row(struct text_table *table, const cJSON *row)
{
	auto_free char *port = xasprintf("%" PRId64, json_int(row, "port", 0));
	auto_free char *count = xasprintf("%" PRId64, json_int(row, "count", 0));
	enum table_tone refused = json_bool(row, "quiet") ? TONE_FAINT : TONE_BAD;
	enum table_tone other = has_verdict(row, "pending") ? TONE_URGENT : TONE_GOOD;

	text_table_add(table, TONE_STRONG, json_text(row, "host"));
	text_table_add(table, TONE_PLAIN, port);
	text_table_add(table, has_verdict(row, "denied") ? refused : other,
		       json_text(row, "verdict"));
	text_table_add(table, TONE_PLAIN, count);
	text_table_add(table, TONE_PLAIN, units_size(json_int(row, "bytes_in", 0)).text);
	text_table_add(table, TONE_PLAIN, units_size(json_int(row, "bytes_out", 0)).text);
	text_table_add(table, TONE_FAINT, json_text(row, "reason") ?: json_text(row, "summary"));
}

/* The table has no room for the whole of what a request does. */
static void print_request(const cJSON *row)
{
	auto_free char *summary = net_client_describe_request(row);
	const char *released =
		json_text(row, "reason") ? "was released, but failed" : "was released";
	const char *outcome = has_verdict(row, "pending")   ? "is held"
			      : has_verdict(row, "allowed") ? released
							    : "was refused";

	printf("request %s %s: %s\n", json_text(row, "id"), outcome, summary);
}

static void print_table(const cJSON *report)
{
	auto_text_table struct text_table table = { .columns = columns };
	const cJSON *row;

	cJSON_ArrayForEach (row, json_get(report, "connections"))
		add_row(&table, row);
	text_table_print(&table);
	if (!table.count)
		message_notice("no connection has been logged");
	cJSON_ArrayForEach (row, json_get(report, "connections"))
		if (json_text(row, "id"))
			print_request(row);
	cJSON_ArrayForEach (row, json_get(report, "published"))
		printf("port %d is published at 127.0.0.1:%d\n", (int)json_int(row, "port", 0),
		       (int)json_int(row, "host_port", 0));

	auto_strlist struct strlist host_ports = { 0 }, idle = { 0 };

	json_strings(report, "host_ports", &host_ports);
	json_strings(report, "idle_host_ports", &idle);
	strlist_each (ports, &host_ports)
		printf("host port %s%s\n", ports,
		       strlist_has(&idle, ports) ? ": nothing listens there on the host" : "");
}

static void print_plain(const cJSON *report)
{
	const cJSON *row;

	cJSON_ArrayForEach (row, json_get(report, "connections")) {
		auto_free char *address = net_rule_format(json_text(row, "host") ?: "",
							  (int)json_int(row, "port", 0));

		printf("%s %s", address, json_text(row, "verdict"));
		if (json_text(row, "id"))
			printf(" %s %s", json_text(row, "method"), json_text(row, "path"));
		putchar('\n');
	}
}

static int list_run(const struct args *args, struct error *err)
{
	auto_session struct session session = SESSION_INIT;
	const char *format = args_text(args, "format");

	if (registry_find(args->operands.items[0], &session, err) < 0)
		return -1;

	auto_json cJSON *report = net_client_list(&session, err);

	if (!report)
		return -1;
	if (text_equal(format, "json"))
		json_print(json_get(report, "connections"), true);
	else if (text_equal(format, "plain"))
		print_plain(report);
	else
		print_table(report);
	return 0;
}

static void print_decision(const struct operation_args *args, struct operation_result *result)
{
	if (result->summary)
		puts(result->summary);
	else
		printf("%s: %s %s%s%s\n", args->sessions.items->name,
		       text_equal(args->choice, "deny") ? "denied" : "allowed", args->rule,
		       text_equal(args->choice, "once") ? " once" : "",
		       args->always ? ", and saved that for its project" : "");
}

/* A rule for a host answers none of its requests. */
static void mention_held(const struct session *session, const struct strlist *rules)
{
	auto_json cJSON *report = net_client_list(session, &(struct error){ 0 });
	const cJSON *row;

	cJSON_ArrayForEach (row, json_get(report, "connections")) {
		if (!json_text(row, "id") || !has_verdict(row, "pending") ||
		    !net_rule_names(rules, json_text(row, "host") ?: ""))
			continue;

		auto_free char *summary = net_client_describe_request(row);

		message_warning("this is still held: %s", summary);
		message_hint("release it with 'agenttop net allow %s --request %s'",
			     session->record.name, json_text(row, "id"));
	}
}

static int decide(const struct args *args, const char *choice, struct error *err)
{
	auto_session struct session session = SESSION_INIT;
	auto_strlist struct strlist rules = { 0 };
	struct operation_args decision = { .sessions = { &session.record, 1 },
					   .choice = choice,
					   .text = args_text(args, "request"),
					   .internal = args_has(args, "internal"),
					   .always = args_has(args, "save") };

	for (size_t i = 1; i < args->operands.count; i++)
		if (net_rule_add(&rules, args->operands.items[i], err) < 0)
			return -1;
	if (!rules.count && !decision.text) {
		fail_usage(err, "missing RULE");
		return fail_hint(err, "name a host, or a held request with --request ID");
	}
	if (!rules.count)
		strlist_add(&rules, "*");
	if (registry_find_running(args->operands.items[0], &session, err) < 0)
		return -1;
	strlist_each (rule, &rules) {
		decision.rule = rule;
		if (!text_equal(choice, "deny"))
			net_rule_warn_loopback(rule);
		if (run_operation(operation_decide, &decision, print_decision, err) < 0)
			return -1;
	}
	if (text_equal(choice, "allow"))
		mention_held(&session, &rules);
	return 0;
}

static int allow_run(const struct args *args, struct error *err)
{
	if (args_has(args, "request"))
		return decide(args, "release", err);
	return decide(args, args_has(args, "once") ? "once" : "allow", err);
}

static int deny_run(const struct args *args, struct error *err)
{
	bool is_single = args_has(args, "once") || args_has(args, "request");

	return decide(args, is_single ? "refuse" : "deny", err);
}

static void print_summary(const struct operation_args *args, struct operation_result *result)
{
	puts(result->summary);
}

static int publish_run(const struct args *args, struct error *err)
{
	auto_session struct session session = SESSION_INIT;
	struct operation_args publish = { .sessions = { &session.record, 1 },
					  .text = args->operands.items[1] };
	struct published_port ports;

	if (net_rule_parse_published_port(publish.text, &ports, err) < 0 ||
	    registry_find_running(args->operands.items[0], &session, err) < 0)
		return -1;
	return run_operation(operation_publish, &publish, print_summary, err);
}

static const struct flag list_flags[] = {
	LIST_FORMAT_FLAG("table|json|plain",
			 "A table, a JSON array, or HOST:PORT and its verdict on each line"),
	{ 0 },
};

#define SAVE_FLAG                                                                                  \
	{                                                                                          \
		.name = "save", .help = "Also save the rule in your settings for this project"     \
	}

static const struct flag allow_flags[] = {
	SAVE_FLAG,
	{ .name = "once",
	  .excludes = "save internal",
	  .help = "Release the oldest held request; or allow the pending or next connection" },
	{ .name = "request",
	  .value = ARG_TEXT,
	  .label = "ID",
	  .excludes = "save internal",
	  .help = "Release only the held request with this id" },
	{ .name = "internal", .help = "Let the host resolve to a private address" },
	{ 0 },
};

static const struct flag deny_flags[] = {
	SAVE_FLAG,
	{ .name = "once", .excludes = "save", .help = "Refuse only the oldest held request" },
	{ .name = "request",
	  .value = ARG_TEXT,
	  .label = "ID",
	  .excludes = "save",
	  .help = "Refuse only the held request with this id" },
	{ 0 },
};

const struct command cmd_net_list = {
	.name = "net list",
	.help = "List the hosts that a session connected to or was refused",
	.usage = "SESSION",
	.operand = ARG_SESSION,
	.min_operands = 1,
	.max_operands = 1,
	.flags = list_flags,
	.run = list_run,
};

const struct command cmd_net_allow = {
	.name = "net allow",
	.help = "Let a running session connect to more hosts",
	.usage = "SESSION [RULE...]",
	.operand = ARG_RUNNING,
	.more = ARG_REFUSED,
	.min_operands = 1,
	.max_operands = -1,
	.flags = allow_flags,
	.run = allow_run,
};

const struct command cmd_net_deny = {
	.name = "net deny",
	.help = "Deny hosts to a running session, and close its connections to them",
	.usage = "SESSION [RULE...]",
	.operand = ARG_RUNNING,
	.more = ARG_REFUSED,
	.min_operands = 1,
	.max_operands = -1,
	.flags = deny_flags,
	.run = deny_run,
};

const struct command cmd_net_publish = {
	.name = "net publish",
	.help = "Publish a port of a running session on the host's loopback",
	.usage = "SESSION [HOSTPORT:]PORT",
	.operand = ARG_RUNNING,
	.min_operands = 2,
	.max_operands = 2,
	.run = publish_run,
};
