/* format.h - the formats in which agents record their conversations. All input is untrusted. */
#pragma once

#include "sessions/conversation/helper/batch.h"

/* A longer record is skipped, as is one with more values than this. */
#define RECORD_BYTES_MAX ((size_t)16 << 20)
#define RECORD_VALUES_MAX 500000

enum record_result {
	RECORD_READ,
	RECORD_UNKNOWN, /* well formed, but of a kind that is not known */
	RECORD_DAMAGED,
};

/* Reads one line of a JSON Lines file. */
typedef enum record_result format_fn(struct batch *batch, struct thread *thread,
				     const cJSON *record);

format_fn claude_read, codex_read, gemini_read, pi_read;

/* NULL if `name` is not one of those. */
format_fn *format_named(const char *name);
/* Parses a line and passes it on. It is history with `silent`, or if it is older than `since_ms`.
 */
void format_read_line(format_fn *read, struct batch *batch, struct thread *thread, const char *line,
		      size_t len, bool silent, int64_t since_ms);

/* The rest is for the formats. */

/* NULL unless it is an object within the limits. */
cJSON *format_parse(const char *bytes, size_t len);
/* Clears `*valid` unless the member is a count. Without `required`, it may be absent or null. */
int64_t format_count(const cJSON *object, const char *key, bool required, bool *valid);
/* `content` itself if it is a string, else the "text" of its blocks that are not thoughts. */
char *format_text(const cJSON *content);
/* RECORD_READ if `type` is among the space-separated `known`. */
enum record_result format_ignore(const char *type, const char *known);
