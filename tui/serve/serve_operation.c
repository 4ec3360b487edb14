/* serve_operation.c - run an operation for a dashboard on another machine, and send its result. */
#include <string.h>

#include "core/base/fd.h"
#include "core/base/message.h"
#include "core/base/text.h"
#include "core/base/version.h"
#include "core/control/control.h"
#include "core/ipc/frame.h"
#include "sessions/operations/operation.h"
#include "tui/cli/trust_prompt.h"
#include "tui/serve/serve.h"

static int reply(enum frame_type type, cJSON *json, const struct buffer *output, struct error *err)
{
	auto_free char *text = json_to_string(json);
	auto_buffer struct buffer out = { 0 };

	cJSON_Delete(json);
	frame_add(&out, type, text, strlen(text));
	buffer_add(&out, buffer_text(output), output->len);
	return fd_write_all(STDOUT_FILENO, out.data, out.len) < 0 ? fail(err, errno, "reply") : 0;
}

int serve_operation(const cJSON *request, struct error *err)
{
	auto_operation_result struct operation_result result = { 0 };
	const char *name = json_text(request, "request");
	bool standalone = text_equal(name, "decide") || text_equal(name, "dismiss");
	struct operation_args args;

	operation_get_args(request, &args);
	args.ask_trust = trust_prompt_ask;
	if (!text_equal(name, "operation"))
		args.operation = standalone ? name : NULL;
	/* A subprocess finishes if the connection is lost, and cannot write between frames. */
	if (operation_named(args.operation))
		operation_in_child(operation_run, &args, &result);
	else
		fail(err, 0, "agenttop " AGENTTOP_VERSION " does not know that request");
	operation_args_done(&args);
	if (!operation_named(args.operation))
		return reply(FRAME_ERROR, frame_put_error(err), &result.output, err);
	if (standalone && result.error_count)
		return reply(FRAME_ERROR, frame_put_error(result.errors), &result.output, err);

	cJSON *json = cJSON_CreateObject();

	message_set_host(json_text(request, "host") ?: "");
	operation_put_result(json, &result);
	return reply(FRAME_REPLY, json, &result.output, err);
}
