/* format.c - the table of conversation formats, and the parsing that they share. */
#include "sessions/conversation/helper/format.h"

#include <time.h>

#include "core/base/text.h"

/* No call comes near it, and sums of such counts cannot overflow. */
#define COUNT_MAX 1e11

static const struct {
	const char *name;
	format_fn *read;
} formats[] = {
	{ "claude", claude_read },
	{ "codex", codex_read },
	{ "gemini", gemini_read },
	{ "pi", pi_read },
};

format_fn *format_named(const char *name)
{
	for (size_t i = 0; i < ARRAY_LEN(formats); i++)
		if (text_equal(formats[i].name, name))
			return formats[i].read;
	return NULL;
}

/* cJSON takes about 80 bytes for a value. This counts too many, since it counts in strings too. */
static bool has_too_many_values(const char *bytes, size_t len)
{
	size_t values = 0;

	for (size_t i = 0; len > RECORD_VALUES_MAX && i < len; i++)
		values += bytes[i] == ',' || bytes[i] == '[' || bytes[i] == '{';
	return values > RECORD_VALUES_MAX;
}

cJSON *format_parse(const char *bytes, size_t len)
{
	if (!len || len > RECORD_BYTES_MAX || has_too_many_values(bytes, len))
		return NULL;

	const char *end = NULL;
	auto_json cJSON *json = cJSON_ParseWithLengthOpts(bytes, len, &end, false);

	while (json && end < bytes + len && (*end == ' ' || *end == '\r'))
		end++;
	return cJSON_IsObject(json) && end == bytes + len ? take_ptr(&json) : NULL;
}

/* As JavaScript's toISOString writes it. 0 for anything else. */
static int64_t parse_time_ms(const char *text)
{
	struct tm parts = { 0 };
	const char *rest = text ? strptime(text, "%Y-%m-%dT%H:%M:%S", &parts) : NULL;

	if (!rest || !text_ends_with(rest, "Z"))
		return 0;

	double fraction = *rest == '.' ? strtod(rest, NULL) : 0;

	return timegm(&parts) * 1000 + (fraction < 1 ? (int64_t)(fraction * 1000 + 0.5) : 0);
}

void format_read_line(format_fn *read, struct batch *batch, struct thread *thread, const char *line,
		      size_t len, bool silent, int64_t since_ms)
{
	if (!len || (len == 1 && *line == '\r'))
		return;

	auto_json cJSON *record = format_parse(line, len);

	thread->time_ms = parse_time_ms(json_text(record, "timestamp")) ?: thread->time_ms;
	thread->begun_ms = thread->begun_ms ?: thread->time_ms;
	batch_begin_record(batch, silent || (thread->time_ms && thread->time_ms < since_ms));

	enum record_result result = record ? read(batch, thread, record) : RECORD_DAMAGED;

	if (result != RECORD_READ)
		batch_skip(batch, result == RECORD_DAMAGED);
}

int64_t format_count(const cJSON *object, const char *key, bool required, bool *valid)
{
	const cJSON *member = json_get(object, key);
	double count = cJSON_GetNumberValue(member);

	if (count >= 0 && count <= COUNT_MAX)
		return (int64_t)count;
	*valid &= !required && (!member || cJSON_IsNull(member));
	return 0;
}

char *format_text(const cJSON *content)
{
	auto_buffer struct buffer text = { 0 };
	const cJSON *block;

	if (cJSON_IsString(content))
		return xstrdup(content->valuestring);
	cJSON_ArrayForEach (block, content)
		if (json_text(block, "text") && !json_bool(block, "thought"))
			buffer_printf(&text, "%s%s", text.len ? "\n" : "",
				      json_text(block, "text"));
	return buffer_take(&text);
}

enum record_result format_ignore(const char *type, const char *known)
{
	return !type                              ? RECORD_DAMAGED
	       : text_matches_any(type, known, 0) ? RECORD_READ
						  : RECORD_UNKNOWN;
}
