/*
 * port_keys.c - open what a session offers in the browser, publish a port, and add a host port.
 *
 * An address opens only from a prompt that shows all of it. The prompt keeps that address, so the
 * session cannot exchange it meanwhile.
 */
#include "tui/dashboard/port_keys.h"

#include <string.h>

#include "core/base/text.h"
#include "core/exec/browser.h"
#include "sessions/network/host_ports.h"
#include "sessions/network/web_address.h"
#include "tui/dashboard/session_actions.h"
#include "tui/dashboard/term/osc52.h"
#include "tui/model/browse.h"

/* Of a prompt, besides the address: its question and its keys. */
#define OTHER_ROWS 4

struct browsing {
	const struct session_row *row;
	const char *kind, *text;
	const char *done;
};

struct publishing {
	const struct session_row *row;
	struct published_port ports;
};

static const struct choice address_choices[] = { { 'y', "open it" }, { 'c', "dismiss it" }, { 0 } };
static const struct choice copy_choices[] = { { 'y', "copy it" }, { 'c', "dismiss it" }, { 0 } };

static int browse_in_child(const void *argument, cJSON *value, struct error *err)
{
	const struct browsing *browsing = argument;
	const struct session_row *row = browsing->row;
	struct operation_args args = { .sessions = { (struct record *)row->record, 1 },
				       .kind = browsing->kind,
				       .text = browsing->text };
	struct ssh_route route = { 0 };

	if (row->host && ssh_conn_route(row->host->conn, &route, err) < 0)
		return -1;
	return browse_run(&route, args, err);
}

static void browse(struct dashboard *dash, struct browsing browsing)
{
	if (browsing.row)
		session_actions_start(dash, NULL,
				      &(struct action_call){ .fn = browse_in_child,
							     .argument = &browsing,
							     .doing = "Opening",
							     .done = browsing.done });
}

/* Not a loopback address, whose port may yet change. */
static bool is_to_copy(const char *text)
{
	auto_free char *browser = browser_command();
	struct web_address address;

	return !browser && web_address_parse(text, &address) && !address.is_loopback;
}

/* On the screen a long address is cut into rows. Its sign-in still needs the port. */
static void copy(struct dashboard *dash, const struct session_row *row, const char *address)
{
	auto_buffer struct buffer text = { 0 };
	auto_free char *done = xasprintf("Copied, if %s: %s", osc52_condition(), address);

	buffer_add_text(&text, address);
	osc52_copy(&text);
	browse(dash, (struct browsing){ row, .text = address, .done = done });
}

static int on_address(struct dashboard *dash, const struct reply *reply, struct error *err)
{
	const struct session_row *row = session_actions_find(dash, reply->subjects->items[0]);
	const char *address = reply->subjects->items[1];
	struct operation_args dismiss = { "dismiss", .kind = attention_names[ATTENTION_URL],
					  .text = address };

	if (reply->key == 'y' && is_to_copy(address))
		copy(dash, row, address);
	else if (reply->key == 'y')
		browse(dash, (struct browsing){ row, .text = address });
	else if (row)
		session_actions_start(dash, row, &(struct action_call){ .args = dismiss });
	return 0;
}

static int on_port(struct dashboard *dash, const struct reply *reply, struct error *err)
{
	if (*reply->text)
		browse(dash,
		       (struct browsing){ session_actions_find(dash, reply->subjects->items[0]),
					  "port", .text = reply->text });
	return 0;
}

static void ask(struct dashboard *dash, const struct session_row *row, const char *subject,
		struct prompt_options prompt)
{
	auto_strlist struct strlist subjects = { 0 };

	session_actions_add_target(&subjects, row);
	if (subject)
		strlist_add(&subjects, subject);
	prompt.subjects = &subjects;
	prompt_open(dash, &prompt);
}

static void ask_address(struct dashboard *dash, const struct session_row *row, const char *address)
{
	struct area screen = dash->layout.screen;
	auto_free char *text = xasprintf("%s asks to open %s", row->name, address);

	if (draw_width(text) > (screen.rows - OTHER_ROWS) * (screen.cols - 1))
		dashboard_notice(dash, ROLE_ERROR,
				 "The address does not fit: enlarge the window to read it");
	else
		ask(dash, row, address,
		    (struct prompt_options){ text,
					     is_to_copy(address) ? copy_choices : address_choices,
					     .on_reply = on_address });
}

bool port_keys_can_browse(const struct session_row *row)
{
	return row && (row->ports || record_newest(row->record, ATTENTION_URL, NULL));
}

void port_keys_browse(struct dashboard *dash, const struct session_row *row)
{
	const char *address = record_newest(row->record, ATTENTION_URL, NULL);
	const char *ports = row->ports ?: "";
	auto_free char *first = xstrndup(ports, strcspn(ports, ","));
	auto_free char *text = xasprintf("%s listens on %s. Open port:", row->name, ports);
	auto_free char *host = browser_remote_name(getpid());

	if (!address && !row->ports)
		dashboard_notice(dash, ROLE_TEXT,
				 "%s asks for no address, and has no port of its own", row->name);
	else if (host)
		dashboard_notice(
			dash, ROLE_ERROR,
			"This dashboard runs on %s, away from your browser · hint: on your "
			"own machine, run agenttop -H %s open %s %s%s",
			host, host, row->name, address ? "--url" : "--port ", address ? "" : first);
	else if (address)
		ask_address(dash, row, address);
	else if (text_equal(first, ports))
		browse(dash, (struct browsing){ row, "port", .text = first });
	else
		ask(dash, row, NULL,
		    (struct prompt_options){ text, .initial = first, .on_reply = on_port });
}

static int publish_from_host(const void *argument, cJSON *value, struct error *err)
{
	const struct publishing *publishing = argument;
	const struct session_row *row = publishing->row;
	struct operation_args args = { .sessions = { (struct record *)row->record, 1 } };
	struct ssh_route route;

	if (ssh_conn_route(row->host->conn, &route, err) < 0)
		return -1;
	return browse_publish(&route, args, publishing->ports.host_port, publishing->ports.port,
			      err);
}

int port_keys_publish(struct dashboard *dash, const struct session_row *row, const char *ports,
		      struct error *err)
{
	struct publishing publishing = { .row = row };
	struct action_call forward = { .fn = publish_from_host, .argument = &publishing };

	if (!row->host)
		session_actions_start(
			dash, row, &(struct action_call){ .args = { "publish", .text = ports } });
	else if (net_rule_parse_published_port(ports, &publishing.ports, err) < 0)
		return -1;
	else
		session_actions_start(dash, NULL, &forward);
	return 0;
}

static int on_host_port(struct dashboard *dash, const struct reply *reply, struct error *err)
{
	const struct session_row *row = session_actions_find(dash, reply->subjects->items[0]);
	bool removes = *reply->text == '-';
	struct operation_args args = { "host-port", .text = reply->text + removes,
				       .choice = removes ? "remove" : NULL };
	struct published_port ports;

	if (!row || !*reply->text)
		return 0;
	if (host_ports_parse(args.text, &ports, err) < 0)
		return -1;
	session_actions_start(dash, row, &(struct action_call){ .args = args });
	return 0;
}

void port_keys_ask_host_port(struct dashboard *dash, const struct session_row *row)
{
	ask(dash, row, NULL,
	    (struct prompt_options){ "Host port [GUESTPORT:]PORT, or -PORT to remove:",
				     .on_reply = on_host_port });
}
