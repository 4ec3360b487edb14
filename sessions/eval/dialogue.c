/*
 * dialogue.c - hear the runner, and serve its tool calls.
 *
 * The code can write anything here. One bounded line is held at a time, and none is read while an
 * answer is owed or unsent, so it can make neither memory nor host processes pile up.
 */
#include "sessions/eval/dialogue.h"

#include <inttypes.h>
#include <string.h>

#include "core/base/fd.h"
#include "core/base/text.h"
#include "sessions/eval/verbatim.h"

#define LINE_BYTES_MAX (((size_t)4 << 20) + 256)
#define READ_SIZE 65536

/* Takes `json` over. */
static void answer(struct dialogue *dialogue, cJSON *json)
{
	auto_json cJSON *owned = json;
	auto_free char *line = json_show(owned, false);

	buffer_add_text(&dialogue->unsent, line);
	ev_io_start(dialogue->loop, &dialogue->writer);
}

printf_like(2, 3) static void refuse(struct dialogue *dialogue, const char *fmt, ...)
{
	cJSON *json = cJSON_CreateObject();
	va_list ap;

	va_start(ap, fmt);
	auto_free char *text = xvasprintf(fmt, ap);
	va_end(ap);
	json_put_text(json, "error", text);
	answer(dialogue, json);
}

static void on_tool_done(void *owner, struct host_result *result)
{
	struct dialogue *dialogue = owner;
	auto_free char *value = verbatim_check(buffer_text(&result->out), result->out.len, NULL);
	auto_free char *remarks = xstrndup(buffer_text(&result->err), MIN(result->err.len, 1000));

	if (result->status) {
		refuse(dialogue, "the tool exited with status %d: %s", result->status,
		       text_trim(remarks));
	} else if (!value) {
		refuse(dialogue, "the tool's answer is not JSON, or is over 4M");
	} else {
		cJSON *json = cJSON_CreateObject();

		json_put(json, "value", cJSON_CreateRaw(value));
		answer(dialogue, json);
	}
	host_call_free(take_ptr(&dialogue->call));
}

static void run_on_host(struct dialogue *dialogue, const char *command, const char *arguments)
{
	auto_strlist struct strlist writable = { 0 };
	auto_strlist struct strlist env = { 0 };
	auto_free char *input = xasprintf("%s\n", arguments);
	const char *argv[] = { "/bin/sh", "-c", command, NULL };
	struct error err;

	policy_writable(dialogue->policy, &writable);
	if (dialogue->spec->request.project)
		strlist_add_once(&writable, dialogue->spec->request.project);
	strlist_set(&env, EVAL_TOOL_MARK, "1");
	dialogue->call = host_call_new(
		dialogue->loop, &(struct host_command){ argv, &writable, &env, .input = input },
		on_tool_done, dialogue, &err);
	if (!dialogue->call)
		refuse(dialogue, "%s", err.text);
}

static void hear_call(struct dialogue *dialogue, const char *text, size_t len)
{
	const struct eval_spec *spec = dialogue->spec;
	auto_free char *name = xstrndup(text, strcspn(text, " "));
	auto_free char *arguments = verbatim_check(text + strlen(name), len - strlen(name), NULL);

	if (dialogue->over)
		return;
	if (!strlist_has(&spec->tools, name)) {
		refuse(dialogue, "the tool %.64s is not allowed", name);
	} else if (dialogue->calls >= spec->max_tool_calls) {
		refuse(dialogue, "the limit of %" PRId64 " tool calls has been reached",
		       spec->max_tool_calls);
	} else if (!arguments || arguments[0] != '{') {
		refuse(dialogue, "the arguments are not a JSON object");
	} else {
		const char *command = strlist_get(&spec->host_tools, name);

		dialogue->calls++;
		if (command)
			run_on_host(dialogue, command, arguments);
		else
			answer(dialogue, cJSON_CreateObject());
	}
}

static void hear_result(struct dialogue *dialogue, const char *text, size_t len)
{
	free(dialogue->value);
	dialogue->value = verbatim_check(text, len, NULL);
	dialogue->fault =
		dialogue->value ? NULL : "the result is not JSON, or is over 100 levels deep";
}

/* Parsed JSON takes many times the room of its text. */
static void replace(cJSON **slot, const char *text, size_t len)
{
	cJSON_Delete(*slot);
	*slot = len <= LINE_BYTES_MAX / 8 ? cJSON_ParseWithLength(text, len) : NULL;
}

static void hear_failure(struct dialogue *dialogue, const char *text, size_t len)
{
	replace(&dialogue->failure, text, len);
}

static void hear_validation(struct dialogue *dialogue, const char *text, size_t len)
{
	replace(&dialogue->validation, text, len);
}

static const struct {
	const char *word;
	void (*hear)(struct dialogue *dialogue, const char *text, size_t len);
} words[] = {
	{ "call ", hear_call },
	{ "result ", hear_result },
	{ "failure ", hear_failure },
	{ "validation ", hear_validation },
};

/* A NUL follows the line. */
static void hear(struct dialogue *dialogue, const char *line, size_t len)
{
	dialogue->ready |= text_equal(line, "ready");
	for (size_t i = 0; i < ARRAY_LEN(words); i++) {
		const char *rest = text_after(line, words[i].word);

		if (rest)
			words[i].hear(dialogue, rest, len - (rest - line));
	}
}

static bool is_busy(const struct dialogue *dialogue)
{
	return !dialogue->over && (dialogue->call || dialogue->unsent.len);
}

static void digest(struct dialogue *dialogue)
{
	struct buffer *heard = &dialogue->heard;

	for (char *end;
	     !is_busy(dialogue) && heard->len && (end = memchr(heard->data, '\n', heard->len));) {
		*end = '\0';
		if (!dialogue->skipping)
			hear(dialogue, heard->data, end - heard->data);
		dialogue->skipping = false;
		buffer_consume(heard, end + 1 - heard->data);
	}
	if (is_busy(dialogue)) {
		ev_io_stop(dialogue->loop, &dialogue->reader);
	} else if (heard->len > LINE_BYTES_MAX) {
		dialogue->fault = "the code sent a message of over 4M";
		dialogue->skipping = true;
		buffer_done(heard);
	}
}

/* Returns whether it got anything. */
static bool receive(struct dialogue *dialogue)
{
	char bytes[READ_SIZE];
	ssize_t n = read(dialogue->reader.fd, bytes, sizeof(bytes));

	if (n == 0)
		ev_io_stop(dialogue->loop, &dialogue->reader);
	if (n > 0)
		buffer_add(&dialogue->heard, bytes, n);
	digest(dialogue);
	return n > 0;
}

static void on_readable(struct ev_loop *loop, ev_io *io, int revents)
{
	receive(io->data);
}

static void on_writable(struct ev_loop *loop, ev_io *io, int revents)
{
	struct dialogue *dialogue = io->data;
	ssize_t n = write(io->fd, dialogue->unsent.data, dialogue->unsent.len);

	if (n < 0 && (errno == EAGAIN || errno == EINTR))
		return;
	buffer_consume(&dialogue->unsent, n < 0 ? dialogue->unsent.len : (size_t)n);
	if (dialogue->unsent.len)
		return;
	ev_io_stop(loop, io);
	ev_io_start(loop, &dialogue->reader);
	digest(dialogue);
}

/* Returns the runner's end. */
static int open_pipe(ev_io *io, int events)
{
	int ends[2], ours = events == EV_WRITE;

	if (pipe2(ends, O_CLOEXEC) < 0)
		return -1;
	fd_set_nonblocking(ends[ours]);
	ev_io_set(io, ends[ours], events);
	return ends[!ours];
}

int dialogue_init(struct dialogue *dialogue, struct ev_loop *loop, const struct eval_spec *spec,
		  const struct policy *policy, int inner[2], struct error *err)
{
	*dialogue = (struct dialogue){ .loop = loop, .spec = spec, .policy = policy };
	ev_io_init(&dialogue->reader, on_readable, -1, EV_READ);
	ev_io_init(&dialogue->writer, on_writable, -1, EV_WRITE);
	dialogue->reader.data = dialogue->writer.data = dialogue;
	inner[0] = open_pipe(&dialogue->reader, EV_READ);
	inner[1] = open_pipe(&dialogue->writer, EV_WRITE);
	if (inner[0] < 0 || inner[1] < 0)
		return fail(err, errno, "create a pipe");
	ev_io_start(loop, &dialogue->reader);
	return 0;
}

void dialogue_finish(struct dialogue *dialogue)
{
	dialogue->over = true;
	host_call_free(take_ptr(&dialogue->call));
	while (receive(dialogue))
		;
}

void dialogue_done(struct dialogue *dialogue)
{
	if (!dialogue->loop)
		return;
	ev_io_stop(dialogue->loop, &dialogue->reader);
	ev_io_stop(dialogue->loop, &dialogue->writer);
	drop_fd(&dialogue->reader.fd);
	drop_fd(&dialogue->writer.fd);
	buffer_done(&dialogue->heard);
	buffer_done(&dialogue->unsent);
	free(dialogue->value);
	cJSON_Delete(dialogue->failure);
	cJSON_Delete(dialogue->validation);
}
