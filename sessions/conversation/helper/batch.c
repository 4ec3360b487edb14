/* batch.c - collect entries and calls for the keeper, in bounded memory, and drop repeated ones. */
#include "sessions/conversation/helper/batch.h"

#include <search.h>

#include "core/base/text.h"
#include "sessions/conversation/helper/tool_call.h"
#include "sessions/conversation/reader_protocol.h"

/* With a last record's text, and each byte escaped, a batch still fits a frame. */
#define FULL_BYTES ((size_t)64 << 10)
/* What an entry or a call costs besides its text. */
#define ITEM_BYTES 256
/* So many such records with no call between them mean that the format has changed. */
#define UNKNOWN_IN_A_ROW 50
#define DAMAGED_IN_A_ROW 5
#define CUT_MARK "\n[the rest is left out]"

struct key {
	char *name;
	struct call_usage counts;
};

void thread_done(struct thread *thread)
{
	free(thread->id);
	free(thread->model);
	*thread = (struct thread){ 0 };
}

static int compare_keys(const void *a, const void *b)
{
	return strcmp(((const struct key *)a)->name, ((const struct key *)b)->name);
}

static void free_key(void *key)
{
	free(((struct key *)key)->name);
	free(key);
}

void batch_done(struct batch *batch)
{
	cJSON_Delete(batch->json);
	tdestroy(batch->keys[0], free_key);
	tdestroy(batch->keys[1], free_key);
}

void batch_begin_record(struct batch *batch, bool silent)
{
	batch->silent = silent;
	batch->record_size = 0;
}

bool batch_is_full(const struct batch *batch)
{
	return batch->size >= FULL_BYTES;
}

cJSON *batch_take(struct batch *batch)
{
	batch->size = 0;
	return take_ptr(&batch->json);
}

/* The result is valid until the next call. */
static struct key *find_key(struct batch *batch, const char *space, const char *name, bool *is_new)
{
	auto_free char *whole = xasprintf("%s %.*s", space, READER_NAME_MAX, name);
	struct key wanted = { .name = whole },
		   **found = tfind(&wanted, &batch->keys[0], compare_keys);

	*is_new = false;
	if (found)
		return *found;
	found = tfind(&wanted, &batch->keys[1], compare_keys);
	*is_new = !found;

	struct key *key = xcalloc(1, sizeof(*key));

	key->name = take_ptr(&whole);
	if (found)
		key->counts = (*found)->counts;
	if (++batch->key_count > BATCH_KEYS_MAX) {
		tdestroy(batch->keys[1], free_key);
		batch->keys[1] = take_ptr(&batch->keys[0]);
		batch->key_count = 1;
	}
	if (!tsearch(key, &batch->keys[0], compare_keys))
		abort();
	return key;
}

struct call_usage *batch_counts(struct batch *batch, const char *space, const char *key)
{
	bool is_new;

	return &find_key(batch, space, key, &is_new)->counts;
}

bool batch_is_new(struct batch *batch, const char *space, const char *key)
{
	bool is_new = true;

	if (key)
		find_key(batch, space, key, &is_new);
	return is_new;
}

bool batch_is_new_text(struct batch *batch, const struct thread *thread, const char *key)
{
	return !thread->subagent && batch_is_new(batch, "text", key);
}

static cJSON *json_of(struct batch *batch)
{
	return batch->json ?: (batch->json = cJSON_CreateObject());
}

void batch_put(struct batch *batch, const char *key, cJSON *value)
{
	if (batch->silent)
		cJSON_Delete(value);
	else
		json_put(json_of(batch), key, value);
}

void batch_skip(struct batch *batch, bool damaged)
{
	if (batch->silent)
		return;

	cJSON *json = json_of(batch);

	++*(damaged ? &batch->damaged : &batch->unknown);
	json_put_int(json, "skipped", json_int(json, "skipped", 0) + 1);
	json_put_int(json, "damaged", json_int(json, "damaged", 0) + damaged);
	json_put_bool(json, "unknown_format",
		      batch->unknown >= UNKNOWN_IN_A_ROW || batch->damaged >= DAMAGED_IN_A_ROW);
}

static cJSON *add_item(struct batch *batch, const char *list, size_t text_len)
{
	cJSON *json = json_of(batch);

	batch->size += text_len + ITEM_BYTES;
	batch->record_size += text_len + ITEM_BYTES;
	return json_push_object(json_get(json, list) ?: json_put(json, list, cJSON_CreateArray()));
}

void batch_add_entry(struct batch *batch, struct thread *thread, enum entry_kind kind,
		     const char *text)
{
	if (thread->subagent || !text || !text[strspn(text, " \t\r\n")])
		return;

	bool first = kind == ENTRY_PROMPT && !thread->has_prompt;

	thread->has_prompt |= first;
	if (batch->silent || batch->record_size >= READER_TEXT_MAX - ITEM_BYTES)
		return;

	size_t room = READER_TEXT_MAX - ITEM_BYTES - batch->record_size;
	size_t len = text_whole_len(text, strnlen(text, room));
	auto_free char *cut = text[len] ? xasprintf("%.*s" CUT_MARK, (int)len, text) : NULL;
	cJSON *entry = add_item(batch, "entries", len);

	json_put_text(entry, "kind", entry_kind_names[kind]);
	json_put_text(entry, "text", cut ?: text);
	json_put_bool(entry, "first", first);
	if ((kind == ENTRY_PROMPT || kind == ENTRY_NOTE) && conversation_id_is_valid(thread->id))
		batch_put(batch, "id", cJSON_CreateString(thread->id));
}

void batch_add_tool(struct batch *batch, struct thread *thread, const char *name,
		    const cJSON *input)
{
	if (thread->subagent || batch->silent)
		return;

	auto_free char *text = tool_call_describe(name ?: "tool", input, batch->workdir);

	batch_add_entry(batch, thread, ENTRY_TOOL, text);
}

static int64_t raise_count(int64_t *counted, int64_t count)
{
	int64_t added = MAX(count - *counted, 0);

	*counted += added;
	return added;
}

struct call_usage call_usage_raise(struct call_usage *counted, struct call_usage usage)
{
	struct tokens *tokens = &counted->tokens;

	return (struct call_usage){
		{ raise_count(&tokens->input, usage.tokens.input),
		  raise_count(&tokens->output, usage.tokens.output),
		  raise_count(&tokens->cache_read, usage.tokens.cache_read),
		  raise_count(&tokens->cache_write, usage.tokens.cache_write) },
		raise_count(&counted->long_cache_write, usage.long_cache_write),
	};
}

static int64_t prompt_tokens(const struct tokens *tokens)
{
	return tokens->input + tokens->cache_read + tokens->cache_write;
}

void batch_add_call(struct batch *batch, const struct thread *thread, const char *key,
		    const char *model, struct call_usage usage, bool aside)
{
	struct call_usage none = { 0 }, *counted = key ? batch_counts(batch, "call", key) : &none;
	struct call_usage added = call_usage_raise(counted, usage);

	if (batch->silent || prompt_tokens(&added.tokens) + added.tokens.output == 0 ||
	    batch->record_size >= READER_TEXT_MAX + FULL_BYTES)
		return;

	auto_free char *name = model ? xstrndup(model, READER_NAME_MAX) : NULL;
	cJSON *call = add_item(batch, "calls", 0);

	batch->unknown = batch->damaged = 0;
	json_put_bool(batch->json, "unknown_format", false);
	json_put_int(call, "time_ms", thread->time_ms);
	json_put_text(call, "model", name);
	tokens_put(call, &added.tokens);
	json_put_int(call, "long_cache_write", added.long_cache_write);
	json_put_int(call, "prompt_tokens", aside ? 0 : prompt_tokens(&counted->tokens));
	json_put_int(call, "context_window", thread->context_window);
	json_put_bool(call, "main", !thread->subagent && !aside);
}
