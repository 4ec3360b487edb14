/* check.c - the operations that run a session's check, and report its failure to the agent. */
#include "core/base/fd.h"
#include "core/base/text.h"
#include "core/log/log_filter.h"
#include "core/log/log_reader.h"
#include "sessions/client/check_client.h"
#include "sessions/operations/operation.h"

/* Of the output, in a report. */
#define REPORT_LINES 60
#define REPORT_BYTES 6000

int operation_check(const struct operation_args *args, struct operation_result *result,
		    struct error *err)
{
	auto_session struct session session = SESSION_INIT;

	if (operation_find_session(args, &session, err) < 0)
		return -1;

	int status = check_client_run(&session, false, err);

	if (status < 0)
		return -1;
	registry_refresh(&session);

	auto_free char *how =
		status ? check_client_describe_failure(&session.record) : xstrdup("passed");

	result->status = status;
	result->summary = xasprintf("%s: its check %s", session.record.name, how);
	return 0;
}

/* Appends the end of the latest run, without control sequences, which would be keys. */
static int add_output(const struct session *session, struct buffer *message, struct error *err)
{
	auto_fd int dir = check_client_open_log(session, err);
	auto_log_reader struct log_reader *reader =
		dir < 0 ? NULL : log_reader_open(dir, STREAM_BIT(STREAM_STDOUT), err);
	auto_buffer struct buffer raw = { 0 };
	struct log_filter filter = { 0 };
	struct ring_window got;

	if (!reader)
		return -1;

	struct log_cursor cursor = log_reader_end(reader);
	uint64_t start = check_client_log_start(&session->record);

	if (log_reader_back(reader, &cursor, REPORT_LINES, REPORT_BYTES, err) < 0 ||
	    log_reader_copy(reader, STREAM_STDOUT, MAX(start, cursor.at[STREAM_STDOUT]),
			    REPORT_BYTES, &raw, &got, err) < 0)
		return -1;
	log_filter_add(&filter, buffer_text(&raw), raw.len, message);
	log_filter_finish(&filter, message);
	return 0;
}

int operation_check_report(const struct operation_args *args, struct operation_result *result,
			   struct error *err)
{
	auto_session struct session session = SESSION_INIT;
	auto_buffer struct buffer message = { 0 };
	const char *name = session.record.name;
	struct log_filter filter = { 0 };

	if (operation_find_session(args, &session, err) < 0)
		return -1;
	if (session.record.check != CHECK_FAILED) {
		fail(err, 0, "%s has no failed check to report", name);
		return fail_hint(err, "'agenttop check %s' runs it now", name);
	}

	auto_free char *how = check_client_describe_failure(&session.record);
	auto_free char *head = xasprintf(
		"The check `%s` %s. Find the cause and fix it. The end of its output:\n\n",
		json_text(json_get(session.record.extra, CHECK_KEY), "command") ?: "", how);

	log_filter_add(&filter, head, strlen(head), &message);
	if (add_output(&session, &message, err) < 0)
		return fail_while(err, "report the check of %s", name);

	struct operation_args send = { .sessions = args->sessions,
				       .text = text_trim(message.data),
				       .enter = true,
				       .when_idle = true };

	if (operation_send(&send, result, err) < 0)
		return -1;
	if (!result->summary)
		result->summary = xasprintf("sent the failure to %s", name);
	return 0;
}
