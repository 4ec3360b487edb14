/* print_conversation.c - print the entries of a conversation's log as lines of JSON. */
#include "core/base/fd.h"
#include "core/base/units.h"
#include "sessions/conversation/conversation_log.h"
#include "tui/commands/logs/logs.h"

struct entry_reader {
	struct log_reader *reader;
	uint64_t at; /* of `bytes` */
	struct buffer bytes;
	size_t size; /* of the current entry, which `bytes` begins with */
	struct conversation_entry entry;
};

static void entry_reader_done(struct entry_reader *entries)
{
	buffer_done(&entries->bytes);
}

#define auto_entry_reader __attribute__((cleanup(entry_reader_done)))

/* Returns 1, or 0 at the end. An entry whose start has been overwritten is passed over. */
static int next_entry(struct entry_reader *entries, struct error *err)
{
	struct buffer *bytes = &entries->bytes;

	for (;;) {
		struct ring_window got;

		buffer_consume(bytes, entries->size);
		entries->at += entries->size;
		entries->size = conversation_log_parse(bytes->data, bytes->len, &entries->entry);
		if (entries->size && entries->entry.kind != ENTRY_KINDS)
			return 1;
		if (entries->size)
			continue;

		size_t held = bytes->len;

		if (log_reader_copy(entries->reader, STREAM_STDOUT, entries->at + held, LOGS_CHUNK,
				    bytes, &got, err) < 0)
			return -1;
		if (got.start == got.end)
			return 0;
		if (got.start != entries->at + held) {
			buffer_consume(bytes, held);
			entries->at = got.start;
		}
	}
}

int print_conversation_back(struct log_printer *print, int64_t count, struct error *err)
{
	auto_entry_reader struct entry_reader all = { .reader = print->reader };
	auto_entry_reader struct entry_reader older = { .reader = print->reader };
	int found;

	while ((found = next_entry(&all, err)) > 0)
		if (count-- <= 0 && next_entry(&older, err) < 0)
			return -1;
	print->cursor.at[STREAM_STDOUT] = older.at + older.size;
	return found;
}

int print_conversation_json(struct log_printer *print, struct error *err)
{
	uint64_t *at = &print->cursor.at[STREAM_STDOUT];
	auto_entry_reader struct entry_reader entries = { print->reader, .at = *at };
	auto_buffer struct buffer out = { 0 };
	int found;

	while ((found = next_entry(&entries, err)) > 0) {
		auto_json cJSON *json = cJSON_CreateObject();
		int64_t time_ms = log_reader_time(print->reader, STREAM_STDOUT, entries.at);

		*at = entries.at + entries.size;
		if (print->options->merged)
			json_put_text(json, "name", print->session->record.name);
		json_put_text(json, "time", units_timestamp(time_ms).text);
		json_put_text(json, "kind", entry_kind_names[entries.entry.kind]);
		json_put_bytes(json, "text", entries.entry.text, entries.entry.len);
		json_put_int(json, "start", (int64_t)entries.at);
		json_put_int(json, "end", (int64_t)*at);

		auto_free char *line = json_to_display(json, false);

		if (print->options->merged)
			merge_add_line(STDOUT_FILENO, time_ms,
				       &(struct buffer){ line, .len = strlen(line) }, &out);
		else
			buffer_add_text(&out, line);
		if (out.len >= LOGS_CHUNK && print_stream_flush(STDOUT_FILENO, &out, err) < 0)
			return -1;
	}
	return print_stream_flush(STDOUT_FILENO, &out, err) < 0 ? -1 : found;
}
