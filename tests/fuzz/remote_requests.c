/*
 * remote_requests.c - fuzz the requests that a dashboard sends to `serve`.
 *
 * Each line is a remote request, or asks for the parts of a log that a replica lacks. Whatever the
 * replica claims to have, each part is a range of the log, and the reply fits a frame.
 */
#include <string.h>

#include "core/base/base64.h"
#include "core/base/fd.h"
#include "sessions/operations/operation.h"
#include "tests/support/fuzz.h"
#include "tests/support/fuzz_home.h"
#include "tui/remote/log_replica.h"
#include "tui/remote/remote_protocol.h"
#include "tui/serve/serve_report.h"

#define LOG_SIZE (1 << 20)

static const char record[] = "{\"version\": 1, \"name\": \"tools\", \"id\": \"0123456789ab\", "
			     "\"status\": \"exited\", \"extra\": {\"jobs\": [{\"id\": \"1\"}]}}";
static char written[LOG_SIZE + LOG_SIZE / 2];

/* A log whose ring has wrapped. */
static int make_log(void)
{
	int dir = open(fuzz_home_path(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct log_writer *writer = log_writer_new(dir, LOG_SIZE);

	for (size_t i = 0; i < sizeof(written); i++)
		written[i] = (char)(i % 251);
	log_writer_write(writer, STREAM_STDOUT, written, sizeof(written));
	log_writer_free(writer);
	return dir;
}

static void check_log_parts(const cJSON *description, int dir)
{
	auto_json cJSON *reply = cJSON_CreateObject();
	auto_buffer struct buffer bytes = { 0 };

	log_replica_supply(description, dir, false, reply);

	const cJSON *part = json_get(json_get(reply, "parts"), "stdout.ring");
	uint64_t start = json_int(part, "start", 0);

	assert(part || description);
	if (!part)
		return;
	assert(strlen(json_text(part, "bytes")) < REMOTE_REPLY_MAX / 3);
	base64_decode(json_text(part, "bytes"), &bytes);
	assert(bytes.len && start < sizeof(written) && bytes.len <= sizeof(written) - start);
	assert(memcmp(bytes.data, written + start, bytes.len) == 0);
}

/* Runs only those that neither wait nor remove. The same line also serves as a host's result. */
static void check_operation(const cJSON *json)
{
	auto_operation_result struct operation_result result = { 0 };
	auto_json cJSON *copy = cJSON_CreateObject();
	operation_fn *run = operation_named(json_text(json, "request"));
	struct operation_args args;
	struct error err;

	operation_get_args(json, &args);
	if (run == operation_decide || run == operation_dismiss)
		run(&args, &result, &err);
	operation_args_done(&args);
	operation_get_result(json, &result);
	assert(result.status >= 0 && result.status < 256 && (result.status || !result.error_count));
	operation_put_result(copy, &result);
}

static void check_report(const cJSON *asked)
{
	struct event_report events = { 0 };
	struct error err = { 0 };
	auto_json cJSON *answer = serve_report(asked, &(struct process_sample){ 0 }, &events, &err);

	assert(answer || *err.text);
	assert(!json_get(answer, "tail") || strcmp(json_text(answer, "job"), "1") == 0);
	event_report_done(&events);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static int dir = -1;
	auto_free char *text = xstrndup((const char *)data, size);
	auto_strlist struct strlist lines = { 0 };

	if (dir < 0) {
		dir = make_log();
		check_log_parts(NULL, dir);
		fuzz_home_write("state/sessions/far/lock", "", 0);
		fuzz_home_write("state/sessions/tools/record.json", record, strlen(record));
	}
	strlist_split(&lines, text, "\n");
	strlist_each (line, &lines) {
		struct frame frame = { .payload = line, .len = strlen(line) };
		auto_json cJSON *request = frame_json(&frame);

		check_operation(request);
		check_report(json_get(request, "report"));
		if (json_get(request, "mirror"))
			check_log_parts(json_get(request, "mirror"), dir);
	}
	return 0;
}
