/*
 * remote_replies.c - fuzz the replies of a remote host.
 *
 * What is kept of them is within its limits, and the replicated log can be read.
 */
#include "tui/remote/remote_protocol.h"

#include <string.h>

#include "core/control/control.h"
#include "tests/support/fuzz.h"
#include "tui/model/log_lines.h"
#include "tui/remote/log_replica.h"

#define LINES_WALKED 200

static void check_greeting(const char *bytes, size_t len)
{
	struct greeting whole = { 0 }, halves = { 0 };
	struct error err;
	int verdict = remote_read_greeting(&whole, bytes, len, &err);
	int first = remote_read_greeting(&halves, bytes, len / 2, &err);

	assert(verdict ==
	       (first ? first
		      : remote_read_greeting(&halves, bytes + len / 2, len - len / 2, &err)));
	for (const char *at = whole.release; *at; at++)
		assert(*at > ' ' && *at < 0x7f);
	buffer_done(&whole.received);
	buffer_done(&halves.received);
}

static void check_sessions(const cJSON *reply)
{
	auto_records struct records records = { 0 };

	assert(remote_get_sessions(reply, &records) >= 0 && records.count <= REMOTE_SESSIONS_MAX);
	for (size_t i = 0; i < records.count; i++) {
		const struct record *record = &records.items[i];
		auto_free char *command = strlist_join(&record->command, " ");
		auto_free char *outcome = record_outcome(record);
		auto_free char *marks = record->extra ? json_to_string(record->extra) : xstrdup("");

		assert(record_name_is_valid(record->name) && strlen(command) <= REMOTE_TEXT_MAX);
		assert(*outcome || record->reason);
		assert(!record->init_pid && !record->keeper_pid);
		assert(!cJSON_GetArraySize(json_get(record->extra, JOBS_KEY)));
		assert(strlen(marks) <= REMOTE_TEXT_MAX);
		assert(!record->project || strlen(record->project) <= REMOTE_TEXT_MAX);
		for (size_t before = 0; before < i; before++)
			assert(strcmp(records.items[before].name, record->name) != 0);
	}
}

static void walk(struct log_lines *logs, const cJSON *answer)
{
	struct log_position place = { 0 };
	struct log_line line = { 0 };

	for (int session = 0; session < log_lines_count(logs); session++)
		log_lines_refresh(logs, session, answer, &place);
	for (int forwards = 0; forwards <= 1; forwards++) {
		place = forwards ? (struct log_position){ 0 } : log_lines_end(logs);
		for (int i = 0; i < LINES_WALKED && log_lines_step(logs, &place, forwards, &line);
		     i++) {
			assert(!strchr(buffer_text(&line.plain), '\033'));
			log_lines_time(logs, &line);
		}
	}
	log_lines_percent(logs, &place);
	log_line_done(&line);
}

/* Each line is the payload of a frame; frame.c fuzzes the framing. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct error err;
	struct log_replica *replica = log_replica_new(LOG_OUTPUT, &err);
	struct log_lines *logs = log_lines_new();

	check_greeting((const char *)data, size);
	for (int tty = 0; tty <= 1; tty++)
		assert(log_lines_add(logs, "far", &(struct record){ .tty = tty }, replica,
				     LOG_OUTPUT, &err) == 0);
	for (const char *at = (const char *)data, *end = at + size; at < end;) {
		const char *newline = memchr(at, '\n', end - at);
		struct frame frame = { FRAME_REPLY, at, (newline ? newline : end) - at };
		auto_json cJSON *reply = remote_read_reply(&frame);
		auto_json cJSON *answer = remote_copy_member(reply, "answer");

		check_sessions(reply);
		log_replica_store(replica, reply);
		walk(logs, answer);
		at += frame.len + (newline != NULL);
	}
	log_lines_free(logs);
	log_replica_free(replica);
	return 0;
}
