/*
 * codex.c - read Codex's rollout files.
 *
 * A fork, and so a subagent, begins with a copy of its parent's records under new times. Usage is
 * taken from the records of single calls, and from the running totals only where there are none.
 */
#include "core/base/text.h"
#include "sessions/conversation/helper/format.h"

#define OTHER_TYPES "compacted inter_agent_* world_state"
/* A fork's copy is written at once, and its first own call takes longer than this. */
#define COPY_MS 500

static void read_meta(struct thread *thread, const cJSON *meta)
{
	/* A fork's second one is its parent's. */
	if (thread->id)
		return;
	thread->id = xstrdup(json_text(meta, "id") ?: "");
	thread->forked = json_text(meta, "forked_from_id");
	thread->subagent |= json_get(json_get(meta, "source"), "subagent") != NULL;
}

static bool is_copied(const struct thread *thread)
{
	return thread->forked && thread->time_ms - thread->begun_ms < COPY_MS;
}

static enum record_result read_usage(struct batch *batch, struct thread *thread, const char *key,
				     const char *model, const cJSON *used)
{
	bool valid = true;
	struct tokens tokens = { format_count(used, "input_tokens", true, &valid),
				 format_count(used, "output_tokens", true, &valid),
				 format_count(used, "cached_input_tokens", false, &valid),
				 format_count(used, "cache_write_input_tokens", false, &valid) };

	tokens.input -= tokens.cache_read + tokens.cache_write;
	if (!valid || tokens.input < 0)
		return RECORD_DAMAGED;
	batch_add_call(batch, thread, key, model ?: thread->model,
		       (struct call_usage){ .tokens = tokens }, false);
	return RECORD_READ;
}

static enum record_result read_usage_record(struct batch *batch, struct thread *thread,
					    const cJSON *payload)
{
	const char *owner = json_text(payload, "thread_id");
	/* Some servers give every response the same id. */
	auto_free char *key = xasprintf(
		"%.64s %.64s %lld", owner ?: "", json_text(payload, "response_id") ?: "",
		(long long)json_int(json_get(payload, "thread_token_usage"), "total_tokens", 0));

	thread->has_usage_records = true;
	if (owner && thread->id && !text_equal(owner, thread->id))
		return RECORD_READ;
	return read_usage(batch, thread, key, json_text(payload, "model"),
			  json_get(payload, "usage"));
}

static void read_quota(struct batch *batch, const cJSON *limits)
{
	struct usage usage = { 0 };

	split_each (name, "primary secondary", " ") {
		const cJSON *window = json_get(limits, name);
		bool valid = true;

		format_count(window, "used_percent", true, &valid);
		usage.quota[usage.quota_count] = (struct quota_window){
			format_count(window, "window_minutes", true, &valid),
			format_count(window, "resets_at", false, &valid) * 1000,
			cJSON_GetNumberValue(json_get(window, "used_percent")),
		};
		usage.quota_count += valid;
	}
	if (usage.quota_count)
		batch_put(batch, "quota", usage_quota_json(&usage));
}

static enum record_result read_totals(struct batch *batch, struct thread *thread,
				      const cJSON *payload)
{
	const cJSON *info = json_get(payload, "info");
	int64_t before = thread->total_tokens;

	thread->total_tokens =
		json_int(json_get(info, "total_token_usage"), "total_tokens", before);
	if (is_copied(thread))
		return RECORD_READ;
	read_quota(batch, json_get(payload, "rate_limits"));
	if (thread->has_usage_records || thread->total_tokens == before)
		return RECORD_READ;
	return read_usage(batch, thread, NULL, NULL, json_get(info, "last_token_usage"));
}

static enum record_result read_event(struct batch *batch, struct thread *thread,
				     const cJSON *payload)
{
	const char *type = json_text(payload, "type");
	const cJSON *item = json_get(payload, "item");
	int64_t window = json_int(json_get(payload, "info") ?: payload, "model_context_window", 0);

	thread->context_window = window > 0 ? window : thread->context_window;
	if (text_equal(type, "token_count"))
		return read_totals(batch, thread, payload);
	if (text_equal(type, "item_completed") &&
	    text_equal(json_text(item, "type"), "UserMessage") &&
	    batch_is_new_text(batch, thread, json_text(item, "id"))) {
		auto_free char *text = format_text(json_get(item, "content"));

		batch_add_entry(batch, thread, ENTRY_PROMPT, text);
	} else if (is_copied(thread)) {
		return RECORD_READ;
	} else if (text_equal(type, "user_message")) {
		batch_add_entry(batch, thread, ENTRY_PROMPT, json_text(payload, "message"));
	} else if (text_equal(type, "task_complete")) {
		batch_add_entry(batch, thread, ENTRY_ERROR,
				json_text(json_get(payload, "error"), "message"));
	} else if (text_equal(type, "turn_aborted")) {
		batch_add_entry(batch, thread, ENTRY_NOTE, ENTRY_INTERRUPTED);
	}
	return type ? RECORD_READ : RECORD_DAMAGED;
}

static void read_item(struct batch *batch, struct thread *thread, const cJSON *item)
{
	const char *type = json_text(item, "type") ?: "", *name = json_text(item, "name");
	const char *id = json_text(item, "call_id") ?: json_text(item, "id");
	bool is_reply = text_equal(json_text(item, "role"), "assistant");

	if (!(is_reply || text_ends_with(type, "_call")) || !batch_is_new_text(batch, thread, id) ||
	    is_copied(thread))
		return;
	if (is_reply) {
		auto_free char *text = format_text(json_get(item, "content"));

		batch_add_entry(batch, thread, ENTRY_REPLY, text);
		return;
	}

	const char *arguments = json_text(item, "arguments");
	auto_json cJSON *parsed = arguments ? format_parse(arguments, strlen(arguments)) : NULL;

	batch_add_tool(batch, thread, name ?: type,
		       parsed ?: json_get(item, "input") ?: json_get(item, "action"));
}

enum record_result codex_read(struct batch *batch, struct thread *thread, const cJSON *record)
{
	const char *type = json_text(record, "type");
	const cJSON *payload = json_get(record, "payload");

	if (!cJSON_IsObject(payload))
		return RECORD_DAMAGED;
	/* A record that names the fork itself ends the copy. */
	if (thread->id && text_equal(json_text(payload, "thread_id"), thread->id))
		thread->forked = false;
	if (text_equal(type, "token_usage_record"))
		return read_usage_record(batch, thread, payload);
	if (text_equal(type, "event_msg"))
		return read_event(batch, thread, payload);
	if (text_equal(type, "session_meta"))
		read_meta(thread, payload);
	else if (text_equal(type, "turn_context"))
		string_set(&thread->model, json_text(payload, "model"));
	else if (text_equal(type, "response_item"))
		read_item(batch, thread, payload);
	else
		return format_ignore(type, OTHER_TYPES);
	return RECORD_READ;
}
