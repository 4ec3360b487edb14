/* batch.h - collect what a conversation's records say, each thing once, to send to the keeper. */
#pragma once

#include "sessions/conversation/conversation_log.h"

/* The keys that are remembered: at least this many of the latest, and at most twice as many. */
#define BATCH_KEYS_MAX 30000

/* One file, or one of the conversations in a database. All zeroes is its start. */
struct thread {
	bool subagent;   /* its usage counts, and its text does not */
	bool has_prompt; /* a prompt has been seen */
	bool forked;     /* it begins with a copy of another */
	bool has_usage_records;
	char *id, *model;
	int64_t begun_ms, time_ms; /* of its first record, and of the latest that has a time */
	int64_t context_window;
	int64_t total_tokens; /* the agent's running total */
};

void thread_done(struct thread *thread);

struct call_usage {
	struct tokens tokens;
	int64_t long_cache_write;
};

struct batch {
	const char *workdir;
	bool silent; /* the record is history: it is only remembered */
	cJSON *json; /* see READER_BATCH; NULL while it is empty */
	size_t size, record_size;
	void *keys[2]; /* trees of the latest keys, and of those before */
	size_t key_count;
	int64_t unknown, damaged; /* records since the last call */
};

void batch_done(struct batch *batch);
/* Call it before each record, since what one record may add is limited. */
void batch_begin_record(struct batch *batch, bool silent);
bool batch_is_full(const struct batch *batch);
/* Empties it. Returns NULL if it was empty. */
cJSON *batch_take(struct batch *batch);

/* Of one kind of thing, `space`: the counts that are stored under `key`, which begin at 0. */
struct call_usage *batch_counts(struct batch *batch, const char *space, const char *key);
/* True the first time for a key, and always for NULL. */
bool batch_is_new(struct batch *batch, const char *space, const char *key);
/* The same for a text to log. A subagent has none, though it may hold a copy of its parent's. */
bool batch_is_new_text(struct batch *batch, const struct thread *thread, const char *key);

/* Does nothing for text that is NULL or blank, and for a subagent. */
void batch_add_entry(struct batch *batch, struct thread *thread, enum entry_kind kind,
		     const char *text);
/* `input` is an object, or the text of a free-form tool. */
void batch_add_tool(struct batch *batch, struct thread *thread, const char *name,
		    const cJSON *input);
/*
 * Counts what `usage` has above the earlier records of the call `key`, which may be NULL. `aside`
 * is for a call that the conversation's context is not the input of.
 */
void batch_add_call(struct batch *batch, const struct thread *thread, const char *key,
		    const char *model, struct call_usage usage, bool aside);
/* Sets a member of the batch, and takes ownership of `value`. */
void batch_put(struct batch *batch, const char *key, cJSON *value);
/* Counts a record that is not understood: one of an unknown kind, or a `damaged` one. */
void batch_skip(struct batch *batch, bool damaged);

/* Raises each of `*counted` to that of `usage`, and returns the differences. */
struct call_usage call_usage_raise(struct call_usage *counted, struct call_usage usage);
