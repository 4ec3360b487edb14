/*
 * reader.c - fuzz the conversation reader with each format, and the log of what it finds.
 *
 * The input is a file of JSON lines. For opencode, its lines become a message and that one's parts.
 */
#include "sessions/conversation/helper/reader.h"

#include <signal.h>
#include <sqlite3.h>

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/ipc/frame.h"
#include "tests/support/fuzz.h"
#include "tests/support/fuzz_home.h"

#define SCHEMA                                                                                     \
	"PRAGMA synchronous = OFF; BEGIN; CREATE TABLE session (id, parent_id, time_created);"     \
	"CREATE TABLE message (id, session_id, time_created, data);"                               \
	"CREATE TABLE part (id INTEGER PRIMARY KEY, message_id, time_updated, data);"              \
	"INSERT INTO session VALUES ('s', NULL, 0)"

static void check_entry(const char *text)
{
	auto_buffer struct buffer log = { 0 };
	auto_free char *summary = conversation_log_summary(ENTRY_REPLY, text);
	struct conversation_entry entry;

	conversation_log_format(ENTRY_REPLY, text, &log);
	assert(conversation_log_parse(log.data, log.len, &entry) == log.len);
	assert(entry.kind == ENTRY_REPLY && !memchr(entry.text, '\033', entry.len));
	assert(!summary || !strpbrk(summary, "\033\n"));
}

static void on_batch(void *owner, const cJSON *batch)
{
	auto_free char *text = json_to_string(batch);
	const cJSON *item, *member;

	++*(int *)owner;
	assert(strlen(text) <= FRAME_PAYLOAD_MAX);
	cJSON_ArrayForEach (item, json_get(batch, "entries"))
		check_entry(json_text(item, "text"));
	cJSON_ArrayForEach (item, json_get(batch, "calls"))
		cJSON_ArrayForEach (member, item)
			assert(!text_ends_with(member->string, "_tokens") ||
			       member->valuedouble >= 0);
}

/* The second read has nothing to add. */
static void read_twice(const char *format, const char *file)
{
	auto_json cJSON *setup = cJSON_CreateObject();
	cJSON *place = json_push_object(json_put(setup, "files", cJSON_CreateArray()));
	struct reader reader;
	struct error err;
	int batches = 0;

	json_put_text(setup, "format", format);
	json_put_text(setup, "workdir", "/work");
	json_put_text(place, "dir", fuzz_home_path());
	json_put_text(place, "pattern", file);
	assert(reader_init(&reader, setup, on_batch, &batches, &err) == 0);
	reader_read(&reader);
	batches = 0;
	reader_read(&reader);
	assert(batches == 0);
	reader_done(&reader);
}

static void write_database(const uint8_t *data, size_t size)
{
	auto_free char *path = path_join(fuzz_home_path(), "db");
	auto_free char *text = xstrndup((const char *)data, size);
	const char *insert = "INSERT INTO message VALUES ('m', 's', 1, %Q)";
	sqlite3 *db;

	fuzz_home_write("db", "", 0);
	sqlite3_open(path, &db);
	assert(sqlite3_exec(db, SCHEMA, NULL, NULL, NULL) == SQLITE_OK);
	split_each (line, text, "\n") {
		char *sql = sqlite3_mprintf(insert, line);

		sqlite3_exec(db, sql, NULL, NULL, NULL);
		sqlite3_free(sql);
		insert = "INSERT INTO part VALUES (NULL, 'm', 1, %Q)";
	}
	assert(sqlite3_exec(db, "COMMIT", NULL, NULL, NULL) == SQLITE_OK);
	sqlite3_close(db);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	signal(SIGIO, SIG_IGN);
	fuzz_home_write("file", data, size);
	split_each (format, "claude codex gemini pi opencode", " ")
		read_twice(format, "file");
	write_database(data, size);
	read_twice("opencode", "db");
	return 0;
}
