/* run.c - the `run` command: start a command in a new session. */
#include "tui/commands/run.h"

#include <stdio.h>

#include "core/base/fd.h"
#include "sessions/operations/create.h"
#include "sessions/policy/environment.h"
#include "sessions/profiles/agent_options.h"
#include "tui/cli/attach_client.h"
#include "tui/commands/options/sandbox_options.h"

bool run_wants_tty(const struct args *args)
{
	if (args_has(args, "tty") || args_has(args, "no-tty"))
		return args_has(args, "tty");
	return args_has(args, "detach") || (isatty(STDIN_FILENO) && isatty(STDOUT_FILENO));
}

int run_launch(const struct args *args, struct launch *launch, struct error *err)
{
	struct attach_client_options client = { launch->session.record.name, launch->request.tty,
						.owner = true, .detachable = true,
						.agent = launch->request.agent.profile };

	launch->foreground = !args_has(args, "detach");
	attach_client_size(&launch->cols, &launch->rows);

	auto_fd int sock = create_start(launch, attach_client_catch_signals, err);

	if (sock < 0)
		return -1;
	if (launch->foreground)
		return attach_client_run(sock, &client, err);
	puts(client.name);
	return 0;
}

static int run_run(const struct args *args, struct error *err)
{
	auto_launch struct launch launch = LAUNCH_INIT;

	if (environment_check_command(&args->command_line, err) < 0 ||
	    sandbox_options_apply(args, &launch, err) < 0)
		return -1;
	launch.request.tty = run_wants_tty(args);
	if (agent_options_resolve(&launch.request, err) < 0)
		return -1;
	if (args_has(args, "dry-run"))
		return launch_dry_run(&launch, err);
	return run_launch(args, &launch, err);
}

static const struct flag run_flags[] = {
	{ .name = "name",
	  .letter = 'n',
	  .value = ARG_TEXT,
	  .label = "NAME",
	  .field = "name",
	  .help = "Name the session; by default after the project" },
	{ .name = "detach", .letter = 'd', .help = "Print the name and return once CMD runs" },
	{ .name = "tty", .excludes = "no-tty", .help = "Give CMD a terminal" },
	{ .name = "no-tty", .help = "Give CMD pipes" },
	{ .name = "rm", .field = "remove", .help = "Remove the session when it ends" },
	{ .name = "checkpoints",
	  .excludes = "no-checkpoints no-project project-ro",
	  .field = "checkpoints",
	  .help = "Take checkpoints for undo, as for an agent" },
	{ .name = "no-checkpoints", .field = "no_checkpoints", .help = "Take no checkpoints" },
	{ .name = "budget",
	  .value = ARG_TEXT,
	  .label = "USD",
	  .field = "agent.budget",
	  .help = "Pause the agent once the session has cost this much, or none" },
	{ 0 },
};

const struct command cmd_run = {
	.name = "run",
	.help = "Start a command, or your shell, in a new sandboxed session",
	.usage = "[[--] CMD...]",
	.takes_command = true,
	.flags = run_flags,
	.groups = sandbox_groups,
	.key = 'n',
	.run = run_run,
};
