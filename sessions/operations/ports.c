/* ports.c - the operations on a session's host ports, and on the addresses that it offers. */
#include <poll.h>

#include "core/base/fd.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/control/keeper_client.h"
#include "core/settings/edit.h"
#include "sessions/network/host_ports.h"
#include "sessions/network/listening_ports.h"
#include "sessions/network/port_forward.h"
#include "sessions/network/web_address.h"
#include "sessions/operations/operation.h"

#define CHECK_MS 1000

static int save_host_port(const char *project, struct published_port ports, bool removes,
			  struct error *err)
{
	auto_free char *item = ports.port == ports.host_port
				       ? xasprintf("%d", ports.port)
				       : xasprintf("%d:%d", ports.port, ports.host_port);

	if ((removes ? edit_remove_item : edit_add_item)(project, "network.host_ports", item, err) <
	    0)
		return fail_while(err, "the change is in force, but not saved");
	return 0;
}

int operation_host_port(const struct operation_args *args, struct operation_result *result,
			struct error *err)
{
	auto_session struct session session = SESSION_INIT;
	bool removes = text_equal(args->choice, "remove");
	struct published_port ports;

	if (host_ports_parse(args->text ?: "", &ports, err) < 0 ||
	    operation_find_session(args, &session, err) < 0)
		return -1;
	if (args->always && !session.record.project) {
		fail(err, 0, "session %s has no project to save a port for", session.record.name);
		return fail_hint(err,
				 "for every project, see 'agenttop config set network.host_ports'");
	}

	cJSON *request = keeper_client_request("net-host-port");

	json_put_text(request, "ports", args->text);
	json_put_bool(request, "remove", removes);

	auto_json cJSON *reply = keeper_client_ask(&session, request, err);

	if (!reply ||
	    (args->always && save_host_port(session.record.project, ports, removes, err) < 0))
		return -1;
	if (!removes && !listening_ports_has(getpid(), ports.host_port))
		strlist_adopt(&result->warnings,
			      xasprintf("nothing listens at the host's localhost:%d yet",
					ports.host_port));
	result->summary =
		xasprintf("%s: the host's port %d is %sat localhost:%d%s", session.record.name,
			  ports.host_port, removes ? "no longer " : "", ports.port,
			  args->always ? ", saved for its project" : "");
	return 0;
}

static int parse_port(const char *text, struct error *err)
{
	struct published_port ports;

	if (text && !strchr(text, ':') && net_rule_parse_published_port(text, &ports, err) == 0)
		return ports.port;
	return fail_usage(err, "'%s' is not a port from 1 to 65535", text ?: "");
}

static void add_address(struct operation_result *result, const char *name, const char *address)
{
	string_set(&operation_add_item(result, name)->detail, address);
}

/* Nothing listens inside any more, and the host's own port must not stand in. */
static int take_from_ended(struct session *session, const char *text,
			   struct operation_result *result, struct error *err)
{
	auto_free char *copy = xstrdup(text);
	struct web_address address;

	if (!web_address_parse(copy, &address) || address.is_loopback || address.callback_port)
		return fail(err, 0, "that address needs a port of session %s, which has ended",
			    session->record.name);
	add_address(result, "open", copy);
	return keeper_client_dismiss(session, ATTENTION_URL, copy, err);
}

int operation_address(const struct operation_args *args, struct operation_result *result,
		      struct error *err)
{
	auto_session struct session session = SESSION_INIT;
	int port = text_equal(args->kind, "port") ? parse_port(args->text, err) : 0;
	size_t count;

	if (port < 0 || (args->name ? registry_find(args->name, &session, err)
				    : operation_find_session(args, &session, err)) < 0)
		return -1;

	const char *newest = record_newest(&session.record, ATTENTION_URL, &count);
	const char *text = args->text ?: newest;

	if (!text)
		return fail(err, 0, "session %s is not asking to open an address",
			    session.record.name);
	if (!args->text && count > 1 && !args->any) {
		add_address(result, "confirm", text);
		return 0;
	}
	if (!port && record_has_ended(&session.record))
		return take_from_ended(&session, text, result, err);

	cJSON *request = keeper_client_request("address");

	json_put_text(request, "address", port ? NULL : text);
	json_put_int(request, "port", port);

	auto_json cJSON *reply = keeper_client_ask(&session, request, err);

	if (!reply)
		return -1;
	if (json_get(reply, "idle_port"))
		strlist_adopt(
			&result->warnings,
			xasprintf("nothing listens at localhost:%d in session %s yet: a server "
				  "has to bind 127.0.0.1, ::1 or all addresses",
				  (int)json_int(reply, "idle_port", 0), session.record.name));
	add_address(result, "open", json_text(reply, "address"));
	return 0;
}

int operation_sign_in_wait(const struct operation_args *args, struct operation_result *result,
			   struct error *err)
{
	int port = parse_port(args->text, err);
	int64_t until_ms = units_monotonic_ms() + PORT_FORWARD_SIGN_IN_MS;

	while (port > 0 && listening_ports_has(getpid(), port) && units_monotonic_ms() < until_ms)
		poll(NULL, 0, CHECK_MS);
	return MIN(port, 0);
}
