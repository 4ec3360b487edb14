/* host_port.c - the `net host-port` command: give a running session a port of the host. */
#include <stdio.h>

#include "sessions/network/host_ports.h"
#include "tui/commands/run_operation.h"

static void print_summary(const struct operation_args *args, struct operation_result *result)
{
	puts(result->summary);
}

static int host_port_run(const struct args *args, struct error *err)
{
	auto_session struct session session = SESSION_INIT;
	struct operation_args change = { .sessions = { &session.record, 1 },
					 .text = args->operands.items[1],
					 .choice = args_has(args, "remove") ? "remove" : NULL,
					 .always = args_has(args, "save") };
	struct published_port ports;

	if (host_ports_parse(change.text, &ports, err) < 0 ||
	    registry_find_running(args->operands.items[0], &session, err) < 0)
		return -1;
	return run_operation(operation_host_port, &change, print_summary, err);
}

static const struct flag host_port_flags[] = {
	{ .name = "remove", .help = "Take the port away, and close its connections" },
	{ .name = "save", .help = "Also save the change in your settings for this project" },
	{ 0 },
};

const struct command cmd_net_host_port = {
	.name = "net host-port",
	.help = "Let a running session reach a port of the host's loopback",
	.usage = "SESSION [GUESTPORT:]PORT",
	.operand = ARG_RUNNING,
	.min_operands = 2,
	.max_operands = 2,
	.flags = host_port_flags,
	.run = host_port_run,
};
