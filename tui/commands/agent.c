/* agent.c - the `agent` command: start a coding agent from its profile. */
#include <stdio.h>

#include "core/base/fd.h"
#include "sessions/launch/task_list.h"
#include "sessions/operations/create.h"
#include "sessions/profiles/agent_options.h"
#include "tui/commands/options/sandbox_options.h"
#include "tui/commands/run.h"

/* A headless agent appends stdin to its prompt, and would wait for EOF on a terminal. */
static int drop_terminal_input(struct error *err)
{
	auto_fd int null = open("/dev/null", O_RDONLY | O_CLOEXEC);

	if (null < 0 || dup2(null, STDIN_FILENO) < 0)
		return fail(err, errno, "open /dev/null");
	return 0;
}

static void print_name(const char *name)
{
	puts(name);
	fflush(stdout);
}

static int agent_run(const struct args *args, struct error *err)
{
	auto_launch struct launch launch = LAUNCH_INIT;
	auto_strlist struct strlist tasks = { 0 };
	struct request *request = &launch.request;
	const char *task_file = args_text(args, "tasks");
	bool queued = task_file || args_has(args, "queue");

	if ((task_file && task_list_read(task_file, &tasks, err) < 0) ||
	    sandbox_options_apply(args, &launch, err) < 0)
		return -1;
	if (task_file) {
		string_set(&request->agent.prompt, tasks.items[0]);
		request->clone |= !request->no_clone;
	}
	string_set(&request->agent.profile,
		   args->operands.count ? args->operands.items[0]
					: settings_text(launch.settings, "agents.default"));
	if (!request->agent.profile) {
		fail_usage(err, "agent needs a PROFILE, such as claude or codex");
		return fail_hint(err, "name one, or choose a default with 'agenttop config set "
				      "agents.default PROFILE'");
	}
	request->agent.composed = true;
	request->tty = request->agent.headless ? args_has(args, "tty")
		       : queued                ? !args_has(args, "no-tty")
					       : run_wants_tty(args);
	if (agent_options_resolve(request, err) < 0)
		return -1;
	if (args_has(args, "dry-run"))
		return launch_dry_run(&launch, err);
	if (queued)
		return create_queue(&launch, task_file ? &tasks : NULL, print_name, err);
	if (request->agent.headless && request->agent.prompt && !request->tty &&
	    isatty(STDIN_FILENO) && drop_terminal_input(err) < 0)
		return -1;
	return run_launch(args, &launch, err);
}

static const struct flag agent_flags[] = {
	{ .name = "prompt",
	  .value = ARG_TEXT,
	  .field = "agent.prompt",
	  .help = "The first message to the agent" },
	{ .name = "headless",
	  .field = "agent.headless",
	  .help = "Print the answer and exit with the agent's status" },
	{ .name = "provider",
	  .value = ARG_TEXT,
	  .label = "NAME",
	  .field = "agent.provider",
	  .help = "Use this provider, and forward only its key" },
	{ .name = "model",
	  .value = ARG_TEXT,
	  .label = "NAME",
	  .field = "agent.model",
	  .help = "Use this model" },
	{ .name = "thinking",
	  .value = ARG_TEXT,
	  .label = "LEVEL",
	  .field = "agent.thinking",
	  .help = "Reasoning effort, as the agent names it" },
	{ .name = "extension",
	  .value = ARG_FILE,
	  .label = "PATH",
	  .repeats = true,
	  .field = "agent.extensions",
	  .help = "Load an extension, mounted read-only if necessary" },
	{ .name = "auth-json-source",
	  .value = ARG_FILE,
	  .field = "agent.auth_source",
	  .help = "Log in with a private copy of this file" },
	{ .name = "yolo", .field = "agent.yolo", .help = "Let the agent act without asking" },
	{ .name = "queue",
	  .help = "Detach, and start when fewer than agents.max_working agents are working" },
	{ .name = "tasks",
	  .value = ARG_FILE,
	  .excludes = "prompt",
	  .help = "Queue a clone for each line of this file, or of - for stdin" },
	{ 0 },
};

const struct command cmd_agent = {
	.name = "agent",
	.help = "Start a coding agent: claude, codex, gemini, opencode, pi or your own",
	.usage = "[PROFILE] [-- ARGS...]",
	.operand = ARG_PROFILE,
	.more = ARG_FILE,
	.max_operands = 1,
	.takes_command = true,
	.flags = agent_flags,
	.extends = &cmd_run,
	.groups = sandbox_groups,
	.run = agent_run,
};
