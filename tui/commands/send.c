/* send.c - the `send` command: type into a session. */
#include <string.h>

#include "core/base/fd.h"
#include "core/base/file.h"
#include "tui/commands/run_operation.h"

#define TEXT_MAX ((size_t)64 << 20)

static int read_text(const struct args *args, struct buffer *text, struct error *err)
{
	const char *operand = args->operands.count > 1 ? args->operands.items[1] : NULL;
	bool submits = args_has(args, "enter") || args_has(args, "when-idle");

	if (!operand && !args_has(args, "enter") && !args_has(args, "key")) {
		fail_usage(err, "nothing to send");
		return fail_hint(err, "give a text, - for standard input, --key or --enter");
	}
	if (!operand || strcmp(operand, "-") != 0) {
		buffer_add_text(text, operand ? operand : "");
		return 0;
	}
	if (file_read_fd(STDIN_FILENO, "standard input", TEXT_MAX, text, err) < 0)
		return -1;
	/* Enter replaces the input's final newline. */
	if (submits && text->len && text->data[text->len - 1] == '\n')
		buffer_truncate(text, text->len - 1);
	return 0;
}

static int send_run(const struct args *args, struct error *err)
{
	auto_session struct session session = SESSION_INIT;
	auto_strlist struct strlist keys = { 0 };
	auto_buffer struct buffer text = { 0 };

	if (read_text(args, &text, err) < 0 ||
	    registry_find_running(args->operands.items[0], &session, err) < 0)
		return -1;
	args_list(args, "key", &keys);

	struct operation_args send = { .sessions = { &session.record, 1 },
				       .text = text.data,
				       .text_len = text.len,
				       .keys = keys,
				       .enter = args_has(args, "enter"),
				       .force = args_has(args, "force"),
				       .when_idle = args_has(args, "when-idle") };

	return run_operation(operation_send, &send, NULL, err);
}

static const struct flag send_flags[] = {
	{ .name = "enter", .help = "Press Enter last, and mark the session as working" },
	{ .name = "key",
	  .value = ARG_KEY,
	  .label = "NAME",
	  .repeats = true,
	  .help = "Press a key after the text, such as esc, up, ctrl-c or shift-tab" },
	{ .name = "force", .help = "Type text even if a built-in agent is asking a question" },
	{ .name = "when-idle",
	  .excludes = "key force",
	  .help = "Have the text and Enter typed when its turn has ended, and do not wait" },
	{ 0 },
};

const struct command cmd_send = {
	.name = "send",
	.help = "Type into a session",
	.usage = "SESSION [TEXT | -]",
	.operand = ARG_RUNNING,
	.min_operands = 1,
	.max_operands = 2,
	.flags = send_flags,
	.run = send_run,
};
