/* pi.c - read Pi's session files. A fork repeats its parent's entries with their ids and times. */
#include "core/base/text.h"
#include "sessions/conversation/helper/format.h"

#define OTHER_TYPES                                                                                \
	"branch_summary compaction context_edit custom custom_message label message model_change " \
	"session session_info thinking_level_change usage"

static enum record_result read_usage(struct batch *batch, struct thread *thread,
				     const cJSON *holder, bool aside)
{
	const cJSON *used = json_get(holder, "usage");
	bool valid = true;
	struct call_usage usage = { { format_count(used, "input", true, &valid),
				      format_count(used, "output", true, &valid),
				      format_count(used, "cacheRead", false, &valid),
				      format_count(used, "cacheWrite", false, &valid) },
				    format_count(used, "cacheWrite1h", false, &valid) };

	if (!valid)
		return RECORD_DAMAGED;
	batch_add_call(batch, thread, NULL, json_text(holder, "model") ?: thread->model, usage,
		       aside);
	return RECORD_READ;
}

static enum record_result read_reply(struct batch *batch, struct thread *thread,
				     const cJSON *message)
{
	const char *reason = json_text(message, "stopReason");
	const cJSON *block;

	cJSON_ArrayForEach (block, json_get(message, "content")) {
		if (text_equal(json_text(block, "type"), "text"))
			batch_add_entry(batch, thread, ENTRY_REPLY, json_text(block, "text"));
		else if (text_equal(json_text(block, "type"), "toolCall"))
			batch_add_tool(batch, thread, json_text(block, "name"),
				       json_get(block, "arguments"));
	}
	if (text_equal(reason, "error"))
		batch_add_entry(batch, thread, ENTRY_ERROR,
				json_text(message, "errorMessage") ?: "the request failed");
	else if (text_equal(reason, "aborted"))
		batch_add_entry(batch, thread, ENTRY_NOTE, ENTRY_INTERRUPTED);
	return read_usage(batch, thread, message, false);
}

enum record_result pi_read(struct batch *batch, struct thread *thread, const cJSON *record)
{
	const cJSON *message = json_get(record, "message"), *holder = message ?: record;
	const char *type = json_text(record, "type"), *role = json_text(message, "role");
	const char *id = json_text(record, "id");
	/* An id has only 32 bits. */
	auto_free char *key = id ? xasprintf("%.64s %lld", id, (long long)thread->time_ms) : NULL;

	if (text_equal(type, "model_change"))
		string_set(&thread->model, json_text(record, "modelId"));
	if (!batch_is_new(batch, "entry", key))
		return RECORD_READ;
	if (text_equal(role, "assistant"))
		return read_reply(batch, thread, message);
	if (text_equal(role, "user")) {
		auto_free char *text = format_text(json_get(message, "content"));

		batch_add_entry(batch, thread, ENTRY_PROMPT, text);
	}
	if (text_equal(role, "bashExecution")) {
		auto_free char *text = xasprintf("!%s", json_text(message, "command") ?: "");

		batch_add_entry(batch, thread, ENTRY_NOTE, text);
	}
	/* Of a compaction, or of a tool that calls a model itself. */
	if (json_get(holder, "usage"))
		return read_usage(batch, thread, holder, true);
	return format_ignore(type, OTHER_TYPES);
}
