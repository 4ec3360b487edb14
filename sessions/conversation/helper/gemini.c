/* gemini.c - read Gemini CLI's chat files. A message is written again whenever it changes. */
#include "core/base/text.h"
#include "sessions/conversation/helper/format.h"

/* Text that Gemini CLI writes in the user's name. */
#define OWN_TEXTS "<session_context>* <state_snapshot>* System:?Please?continue."

static enum record_result read_usage(struct batch *batch, struct thread *thread,
				     const cJSON *record)
{
	const cJSON *used = json_get(record, "tokens");
	bool valid = true;
	struct tokens tokens = { .input = format_count(used, "input", true, &valid) +
					  format_count(used, "tool", false, &valid),
				 .output = format_count(used, "output", true, &valid) +
					   format_count(used, "thoughts", false, &valid),
				 .cache_read = format_count(used, "cached", false, &valid) };

	if (!used || cJSON_IsNull(used))
		return RECORD_READ;
	tokens.input -= tokens.cache_read;
	if (!valid || tokens.input < 0)
		return RECORD_DAMAGED;
	batch_add_call(batch, thread, json_text(record, "id"), json_text(record, "model"),
		       (struct call_usage){ .tokens = tokens }, false);
	return RECORD_READ;
}

static void read_tools(struct batch *batch, struct thread *thread, const cJSON *record)
{
	auto_free char *space = xasprintf("tool %.64s", json_text(record, "id"));
	const cJSON *call;

	cJSON_ArrayForEach (call, json_get(record, "toolCalls"))
		if (batch_is_new(batch, space, json_text(call, "id") ?: ""))
			batch_add_tool(batch, thread, json_text(call, "name"),
				       json_get(call, "args"));
}

enum record_result gemini_read(struct batch *batch, struct thread *thread, const cJSON *record)
{
	const char *type = json_text(record, "type"), *id = json_text(record, "id");

	if (json_text(record, "sessionId")) {
		thread->subagent |= text_equal(json_text(record, "kind"), "subagent");
		return RECORD_READ;
	}
	/* $set, $patch and the like change the history that is sent to the model. */
	if (record->child && record->child->string[0] == '$')
		return RECORD_READ;
	if (!id || !type)
		return RECORD_DAMAGED;

	auto_free char *text =
		format_text(json_get(record, "displayContent") ?: json_get(record, "content"));
	const char *news = *text && batch_is_new_text(batch, thread, id) ? text : NULL;

	if (text_equal(type, "gemini")) {
		batch_add_entry(batch, thread, ENTRY_REPLY, news);
		read_tools(batch, thread, record);
		return read_usage(batch, thread, record);
	}
	if (text_equal(type, "user") && !text_matches_any(text, OWN_TEXTS, 0))
		batch_add_entry(batch, thread, ENTRY_PROMPT, news);
	else if (text_equal(type, "error"))
		batch_add_entry(batch, thread, ENTRY_ERROR, news);
	else if (text_equal(type, "info") && text_equal(news, "Request cancelled."))
		batch_add_entry(batch, thread, ENTRY_NOTE, ENTRY_INTERRUPTED);
	return format_ignore(type, "user error info warning");
}
