/* open.c - the `open` command: open a session's work tree, or its address or port. */
#include "tui/commands/open.h"

#include "core/base/text.h"
#include "tui/cli/editor.h"
#include "tui/model/browse.h"

bool open_wants_browser(const struct args *args)
{
	return args->command && text_equal(args->command->name, "open") &&
	       !args_has(args, "help") && (args_has(args, "url") || args_has(args, "port"));
}

int open_in_browser(const struct args *args, const char *destination, struct error *err)
{
	struct ssh_route route = { .destination = destination };
	struct operation_args address = { .name = args->operands.items[0],
					  .kind = args_has(args, "port") ? "port" : NULL,
					  .text = args_text(args, "port") };

	return browse_run(&route, address, err);
}

static int open_run(const struct args *args, struct error *err)
{
	auto_session struct session session = SESSION_INIT;

	if (open_wants_browser(args))
		return open_in_browser(args, NULL, err);
	if (registry_find(args->operands.items[0], &session, err) < 0)
		return -1;
	return editor_open(&session.record, args_has(args, "force"), err);
}

static const struct flag open_flags[] = {
	{ .name = "force",
	  .letter = 'f',
	  .help = "Open it even if git or the editor may run what the session put there" },
	{ .name = "url",
	  .excludes = "force port",
	  .help = "Open the address that it asks for, in your browser" },
	{ .name = "port",
	  .value = ARG_TEXT,
	  .label = "PORT",
	  .excludes = "force",
	  .help = "Publish this port of the session, and open it in your browser" },
	{ 0 },
};

const struct command cmd_open = {
	.name = "open",
	.help = "Open a session's work tree in your editor, or its address in your browser",
	.usage = "SESSION",
	.operand = ARG_SESSION,
	.min_operands = 1,
	.max_operands = 1,
	.flags = open_flags,
	.run = open_run,
};
