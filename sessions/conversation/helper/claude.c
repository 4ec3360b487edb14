/*
 * claude.c - read Claude Code's conversation files.
 *
 * A message has a line for each content block, and each repeats its usage. Calls that are no part
 * of the conversation, such as for a title or a compaction, appear only in the totals that are
 * written when a conversation is left.
 */
#include "core/base/text.h"
#include "sessions/conversation/helper/format.h"

#define OTHER_TYPES                                                                                \
	"agent-* ai-title api-request* atis-* call-* custom-title file-history-* last-prompt "     \
	"mode "                                                                                    \
	"permission-mode pr-link progress queue-operation summary system tag tools-used "          \
	"worktree-state"
/* Text that Claude Code writes in the user's name. */
#define OWN_TEXTS "<local-command-* <task-notification>* <system-reminder>* <bash-std*"
/* In place of a model's name, for the sum over all. */
#define ALL_MODELS "*"

static char *between_tags(const char *text, const char *tag)
{
	auto_free char *open = xasprintf("<%s>", tag), *close = xasprintf("</%s>", tag);
	const char *start = strstr(text, open), *end = start ? strstr(start, close) : NULL;

	return end ? xstrndup(start + strlen(open), end - start - strlen(open)) : NULL;
}

static void read_prompt(struct batch *batch, struct thread *thread, const cJSON *record,
			const cJSON *content)
{
	const char *origin = json_text(json_get(record, "origin"), "kind");
	auto_free char *text = format_text(content);

	if (json_bool(record, "isMeta") || json_bool(record, "isCompactSummary") ||
	    (origin && !text_equal(origin, "human")) || text_matches_any(text, OWN_TEXTS, 0))
		return;

	auto_free char *name =
		skip_prefix(text, "<command-") ? between_tags(text, "command-name") : NULL;
	auto_free char *arguments = name ? between_tags(text, "command-args") : NULL;
	auto_free char *command = name ? xasprintf("%s %s", name, arguments ?: "") : NULL;
	bool local = name && (text_equal(json_text(record, "rowSource"), "local") ||
			      text_equal(name, "/clear"));

	auto_free char *shell =
		skip_prefix(text, "<bash-input>") ? between_tags(text, "bash-input") : NULL;

	if (shell) {
		command = command ?: xasprintf("!%s", shell);
		local = true;
	}
	if (skip_prefix(text, "[Request interrupted by user"))
		batch_add_entry(batch, thread, ENTRY_NOTE, ENTRY_INTERRUPTED);
	else
		batch_add_entry(batch, thread, local ? ENTRY_NOTE : ENTRY_PROMPT, command ?: text);
}

/* What has been counted of one model in one conversation, with its subagents. */
static struct call_usage *tally_of(struct batch *batch, const cJSON *record, const char *model)
{
	auto_free char *key = xasprintf("%.64s %.*s", json_text(record, "sessionId") ?: "",
					(int)strcspn(model, "["), model);

	return batch_counts(batch, "tally", key);
}

static void add_to_tally(struct batch *batch, const cJSON *record, const char *model,
			 struct call_usage added)
{
	for (int all = 0; all < 2; all++) {
		struct call_usage *tally = tally_of(batch, record, all ? ALL_MODELS : model);

		tally->tokens.input += added.tokens.input;
		tally->tokens.output += added.tokens.output;
		tally->tokens.cache_read += added.tokens.cache_read;
		tally->tokens.cache_write += added.tokens.cache_write;
		tally->long_cache_write += added.long_cache_write;
	}
}

static bool read_usage(struct batch *batch, struct thread *thread, const cJSON *record)
{
	const cJSON *message = json_get(record, "message"), *used = json_get(message, "usage");
	const char *id = json_text(message, "id"), *model = json_text(message, "model");
	bool valid = id;
	struct call_usage usage = {
		{ format_count(used, "input_tokens", true, &valid),
		  format_count(used, "output_tokens", true, &valid),
		  format_count(used, "cache_read_input_tokens", false, &valid),
		  format_count(used, "cache_creation_input_tokens", false, &valid) },
		format_count(json_get(used, "cache_creation"), "ephemeral_1h_input_tokens", false,
			     &valid),
	};

	if (!valid)
		return false;

	/* A fork repeats the message, which counts once but is in both conversations' totals. */
	auto_free char *space = xasprintf("in %.64s", json_text(record, "sessionId") ?: "");

	add_to_tally(batch, record, json_text(record, "requestedModel") ?: model ?: "",
		     call_usage_raise(batch_counts(batch, space, id), usage));
	batch_add_call(batch, thread, id, model, usage, false);
	return true;
}

static enum record_result read_reply(struct batch *batch, struct thread *thread,
				     const cJSON *record, bool is_new)
{
	const cJSON *message = json_get(record, "message"), *block;
	bool synthetic = text_equal(json_text(message, "model"), "<synthetic>");
	bool failed = json_bool(record, "isApiErrorMessage");

	cJSON_ArrayForEach (block, json_get(message, "content")) {
		if (!is_new || (synthetic && !failed))
			break;
		if (text_equal(json_text(block, "type"), "text"))
			batch_add_entry(batch, thread, failed ? ENTRY_ERROR : ENTRY_REPLY,
					json_text(block, "text"));
		else if (text_ends_with(json_text(block, "type") ?: "", "tool_use"))
			batch_add_tool(batch, thread, json_text(block, "name"),
				       json_get(block, "input"));
	}
	return synthetic || read_usage(batch, thread, record) ? RECORD_READ : RECORD_DAMAGED;
}

static struct call_usage total_of(const cJSON *used, bool *valid)
{
	return (struct call_usage){
		{ format_count(used, "inputTokens", true, valid),
		  format_count(used, "outputTokens", true, valid),
		  format_count(used, "cacheReadInputTokens", false, valid),
		  format_count(used, "cacheCreationInputTokens", false, valid) },
		format_count(used, "cacheCreationEphemeral1hInputTokens", false, valid),
	};
}

static int64_t share(int64_t missing, int64_t total, int64_t counted)
{
	return MAX(MIN(missing, total - counted), 0);
}

/*
 * Counts what the totals have above the messages. A model may have another name here than in its
 * messages, so the sum over all models bounds what is added.
 */
static enum record_result read_totals(struct batch *batch, struct thread *thread,
				      const cJSON *record)
{
	const cJSON *models = json_get(record, "modelUsage"), *used;
	bool valid = cJSON_IsObject(models);
	struct tokens sum = { 0 };

	cJSON_ArrayForEach (used, models) {
		struct tokens total = total_of(used, &valid).tokens;

		sum = (struct tokens){ sum.input + total.input, sum.output + total.output,
				       sum.cache_read + total.cache_read,
				       sum.cache_write + total.cache_write };
	}
	if (!valid)
		return RECORD_DAMAGED;
	cJSON_ArrayForEach (used, models) {
		struct call_usage own = *tally_of(batch, record, used->string);
		struct call_usage more = call_usage_raise(&own, total_of(used, &valid));
		struct tokens all = tally_of(batch, record, ALL_MODELS)->tokens;

		more.tokens = (struct tokens){
			share(more.tokens.input, sum.input, all.input),
			share(more.tokens.output, sum.output, all.output),
			share(more.tokens.cache_read, sum.cache_read, all.cache_read),
			share(more.tokens.cache_write, sum.cache_write, all.cache_write),
		};
		more.long_cache_write = MIN(more.long_cache_write, more.tokens.cache_write);
		add_to_tally(batch, record, used->string, more);
		batch_add_call(batch, thread, NULL, used->string, more, true);
	}
	return RECORD_READ;
}

static enum record_result read_record(struct batch *batch, struct thread *thread,
				      const cJSON *record)
{
	const char *type = json_text(record, "type"), *uuid = json_text(record, "uuid");
	const cJSON *attachment = json_get(record, "attachment");

	if (text_equal(type, "assistant"))
		return read_reply(batch, thread, record, batch_is_new_text(batch, thread, uuid));
	if (text_equal(type, "cost-state"))
		return read_totals(batch, thread, record);
	if (text_equal(type, "user")) {
		const cJSON *content = json_get(json_get(record, "message"), "content");

		if (content && batch_is_new_text(batch, thread, uuid))
			read_prompt(batch, thread, record, content);
		return content ? RECORD_READ : RECORD_DAMAGED;
	}
	if (!text_equal(type, "attachment"))
		return format_ignore(type, OTHER_TYPES);
	/* A prompt that was typed during a turn. */
	if (text_equal(json_text(attachment, "type"), "queued_command") &&
	    batch_is_new_text(batch, thread, uuid))
		read_prompt(batch, thread, attachment, json_get(attachment, "prompt"));
	return RECORD_READ;
}

enum record_result claude_read(struct batch *batch, struct thread *thread, const cJSON *record)
{
	bool subagent = thread->subagent;

	/* Older versions put a subagent's records in the main file. */
	thread->subagent |= json_bool(record, "isSidechain");

	enum record_result result = read_record(batch, thread, record);

	thread->subagent = subagent;
	return result;
}
