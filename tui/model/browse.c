/*
 * browse.c - take an address from a session, and open it on this machine.
 *
 * Another machine's reply is untrusted: it is parsed again, and must be what the person agreed to.
 * A loopback address from there opens only through a forwarded port.
 */
#include "tui/model/browse.h"

#include <stdio.h>

#include "core/base/fd.h"
#include "core/base/message.h"
#include "core/base/text.h"
#include "core/exec/browser.h"
#include "sessions/network/port_forward.h"
#include "sessions/network/web_address.h"
#include "tui/cli/confirm.h"
#include "tui/remote/port_tunnel.h"
#include "tui/remote/remote_client.h"

static int operate(const struct ssh_route *route, const struct operation_args *args,
		   struct operation_result *result, struct error *err)
{
	auto_json cJSON *value = cJSON_CreateObject();

	if (!route->destination)
		return operation_named(args->operation)(args, result, err);

	int unknown = remote_client_operate(route, "operation", args, value, err);

	if (unknown > 0)
		return fail_hint(err, "this needs a newer agenttop on %s", route->destination);
	operation_get_result(value, result);
	if (result->error_count)
		*err = result->errors[0];
	return unknown || result->error_count ? -1 : 0;
}

/* Only the port of a loopback address may change on the way. */
static bool is_expected(const struct operation_args *args, const char *text,
			const struct web_address *address)
{
	struct web_address asked;

	if (args->kind)
		return address->is_loopback;
	if (!args->text || text_equal(args->text, text))
		return true;
	return address->is_loopback && web_address_parse(args->text, &asked) && asked.is_loopback &&
	       text_equal(args->text + asked.path_at, text + address->path_at);
}

static char *take_address(const struct ssh_route *route, struct operation_args args,
			  struct web_address *address, struct error *err)
{
	auto_operation_result struct operation_result result = { 0 };

	if (operate(route, &args, &result, err) < 0)
		return NULL;

	const char *text = result.item_count ? result.items->detail : NULL;

	if (!text || !web_address_parse(text, address) || !is_expected(&args, text, address)) {
		fail(err, 0, "the reply has no address that can be opened");
		return NULL;
	}
	strlist_each (warning, &result.warnings)
		message_warning("%s", warning);
	if (args.text || !text_equal(result.items->name, "confirm"))
		return xstrdup(text);
	if (confirm_ask("It asks for several addresses. Open the newest, %s ?", text) !=
	    ANSWER_YES) {
		fail(err, 0, "nothing was opened");
		return NULL;
	}
	args.text = text;
	return take_address(route, args, address, err);
}

static void show(const char *text)
{
	struct error why;

	puts(text);
	fflush(stdout);
	if (browser_open(text, NULL, &why) == 0)
		return;
	message_notice("%s: copy the address to open it", why.text);
	if (*why.hint)
		message_hint("%s", why.hint);
}

static void close_after_sign_in(struct port_tunnel *tunnel)
{
	auto_operation_result struct operation_result result = { 0 };
	auto_free char *port = xasprintf("%d", tunnel->remote_port);
	struct error ignored;

	operate(tunnel->route, &(struct operation_args){ "sign-in-wait", .text = port }, &result,
		&ignored);
	port_tunnel_close(tunnel);
}

static void keep_forwarding(struct port_tunnel *page, struct port_tunnel *callback)
{
	if (page->ssh) {
		message_notice("forwarding port %d until Ctrl-C", page->local_port);
		port_tunnel_wait(page);
		port_tunnel_close(page);
		port_tunnel_close(callback);
	} else if (callback->ssh) {
		message_notice("forwarding port %d until the sign-in ends", callback->local_port);
		close_after_sign_in(callback);
	} else if (callback->local_port &&
		   child_fork(&(struct child_options){ .new_session = true }) == 0) {
		fd_silence_stdio();
		close_after_sign_in(callback);
		_exit(0);
	}
}

static int forward_page(struct port_tunnel *page, struct error *err)
{
	page->local_port = page->remote_port;
	if (port_tunnel_open(page, err) == 0)
		return 0;
	page->local_port = port_forward_unused_port();
	return port_tunnel_open(page, err);
}

int browse_run(const struct ssh_route *route, struct operation_args args, struct error *err)
{
	struct web_address address;

	args.operation = "address";
	args.any = !confirm_is_possible();

	auto_free char *text = take_address(route, args, &address, err);

	if (!text)
		return -1;
	if (!route->destination) {
		show(text);
		return 0;
	}

	struct port_tunnel page = { route, .remote_port = address.port };
	struct port_tunnel callback = { route, .remote_port = address.callback_port };

	if (address.is_loopback && forward_page(&page, err) < 0)
		return -1;
	if (address.callback_port != page.local_port)
		callback.local_port = address.callback_port;
	if (callback.local_port && port_tunnel_open(&callback, err) < 0) {
		port_tunnel_close(&page);
		return -1;
	}

	auto_free char *moved =
		page.local_port ? web_address_at_port(text, &address, page.local_port) : NULL;

	show(moved ?: text);
	keep_forwarding(&page, &callback);
	return 0;
}

int browse_publish(const struct ssh_route *route, struct operation_args args, int local_port,
		   int port, struct error *err)
{
	auto_free char *number = xasprintf("%d", port);
	struct web_address address;

	args.operation = "address";
	args.kind = "port";
	args.text = number;

	auto_free char *text = take_address(route, args, &address, err);

	if (!text || port_tunnel_open(&(struct port_tunnel){ route, local_port,
							     .remote_port = address.port },
				      err) < 0)
		return -1;
	printf("port %d is published at 127.0.0.1:%d, while this dashboard stays connected\n", port,
	       local_port);
	fflush(stdout);
	return 0;
}
