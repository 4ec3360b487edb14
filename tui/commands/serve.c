/* serve.c - the `serve` command: the server side of --host and ui.hosts (remote_protocol.h). */
#include <stdio.h>

#include "core/base/fd.h"
#include "core/base/text.h"
#include "core/base/version.h"
#include "tui/cli/command.h"
#include "tui/remote/remote_protocol.h"
#include "tui/serve/serve.h"

static int serve_run(const struct args *args, struct error *err)
{
	auto_buffer struct buffer store = { 0 };
	struct frame frame;

	if (isatty(STDIN_FILENO)) {
		fail_usage(err, "serve talks to another agenttop, not to a terminal");
		return fail_hint(err, "on the other machine, use --host or the setting ui.hosts");
	}
	printf("\n" REMOTE_GREETING "%d " AGENTTOP_VERSION "\n", REMOTE_PROTOCOL);
	fflush(stdout);
	if (frame_receive(STDIN_FILENO, &store, &frame, err) < 0)
		return err->code == ECONNRESET ? 0 : -1;

	auto_json cJSON *request = frame_json(&frame);

	if (text_equal(json_text(request, "request"), "run"))
		return serve_run_command(request, err);
	if (text_equal(json_text(request, "request"), "watch"))
		return serve_dashboard(err);
	if (text_equal(json_text(request, "request"), "pane"))
		return serve_pane(request, err);
	if (text_equal(json_text(request, "request"), "copy"))
		return serve_copy(request, err);
	return serve_operation(request, err);
}

const struct command cmd_serve = {
	.name = "serve",
	.help = "Serve another machine's agenttop on stdio; --host and ui.hosts start it",
	.run = serve_run,
};
