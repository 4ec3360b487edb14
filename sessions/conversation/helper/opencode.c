/*
 * opencode.c - read opencode's SQLite database.
 *
 * Rows change in place, so each conversation is read strictly in order, as far as its first part
 * that is still being written. The database is open only during a read, and never for writing.
 */
#include <sqlite3.h>

#include "core/base/text.h"
#include "sessions/conversation/helper/reader.h"
#include "sessions/conversation/reader_protocol.h"

#define HEAP_MAX ((int64_t)64 << 20)
/* As a source's `parts`: the message has ended. */
#define ALL_PARTS INT32_MAX
#define OTHER_TYPES "agent compaction file patch reasoning retry snapshot step-start subtask text"

#define SESSIONS                                                                                   \
	"SELECT id, parent_id IS NOT NULL, time_created, (SELECT max(time_created) FROM message "  \
	"WHERE session_id = session.id) AS latest FROM session WHERE latest >= ?1 ORDER BY latest"
#define MESSAGES                                                                                   \
	"SELECT id, time_created, data FROM message WHERE session_id = ?2 AND time_created >= ?1 " \
	"AND (time_created > ?1 OR id >= ?3) ORDER BY time_created, id"
#define LATER_MESSAGES                                                                             \
	"SELECT data FROM message WHERE session_id = ?2 AND time_created > ?1 LIMIT 20"
#define PARTS                                                                                      \
	"SELECT data, time_updated FROM part WHERE message_id = ?2 ORDER BY id LIMIT -1 OFFSET ?1"

struct database {
	struct reader *reader;
	sqlite3 *handle;
	bool failed;
};

static void drop_query(sqlite3_stmt **query)
{
	sqlite3_finalize(*query);
}

#define auto_query __attribute__((cleanup(drop_query)))

static sqlite3_stmt *select_rows(struct database *db, const char *sql, int64_t first,
				 const char *second, const char *third)
{
	sqlite3_stmt *query = NULL;
	int status = sqlite3_prepare_v2(db->handle, sql, -1, &query, NULL);

	/* The tables of a new database may not exist yet. */
	db->failed |=
		status == SQLITE_NOTADB ||
		(status == SQLITE_ERROR && !strstr(sqlite3_errmsg(db->handle), "no such table"));
	if (!query)
		return NULL;
	sqlite3_bind_int64(query, 1, first);
	if (second)
		sqlite3_bind_text(query, 2, second, -1, SQLITE_TRANSIENT);
	if (third)
		sqlite3_bind_text(query, 3, third, -1, SQLITE_TRANSIENT);
	return query;
}

static bool next_row(struct database *db, sqlite3_stmt *query)
{
	int status = query ? sqlite3_step(query) : SQLITE_DONE;

	db->failed |= status == SQLITE_TOOBIG || status == SQLITE_NOMEM;
	return status == SQLITE_ROW;
}

static char *id_in(sqlite3_stmt *query)
{
	return xstrndup((const char *)sqlite3_column_text(query, 0) ?: "", READER_NAME_MAX);
}

static cJSON *json_in(sqlite3_stmt *query, int column)
{
	const char *text = (const char *)sqlite3_column_text(query, column);

	return text ? format_parse(text, sqlite3_column_bytes(query, column)) : NULL;
}

static bool is_reply(const cJSON *message)
{
	return text_equal(json_text(message, "role"), "assistant");
}

static enum record_result read_usage(struct batch *batch, struct thread *thread,
				     const cJSON *message, const cJSON *used)
{
	const cJSON *cache = json_get(used, "cache");
	bool valid = true;
	struct tokens tokens = { format_count(used, "input", true, &valid),
				 format_count(used, "output", true, &valid) +
					 format_count(used, "reasoning", false, &valid),
				 format_count(cache, "read", false, &valid),
				 format_count(cache, "write", false, &valid) };

	if (!valid)
		return RECORD_DAMAGED;
	batch_add_call(batch, thread, NULL, json_text(message, "modelID"),
		       (struct call_usage){ .tokens = tokens }, json_bool(message, "summary"));
	return RECORD_READ;
}

static enum record_result read_part(struct batch *batch, struct thread *thread,
				    const cJSON *message, const cJSON *part)
{
	const char *type = json_text(part, "type");

	if (text_equal(type, "step-finish"))
		return read_usage(batch, thread, message, json_get(part, "tokens"));
	if (text_equal(type, "tool")) {
		batch_add_tool(batch, thread, json_text(part, "tool"),
			       json_get(json_get(part, "state"), "input"));
		return RECORD_READ;
	}
	if (text_equal(type, "text") && !json_bool(part, "synthetic") &&
	    !json_bool(message, "summary"))
		batch_add_entry(batch, thread, is_reply(message) ? ENTRY_REPLY : ENTRY_PROMPT,
				json_text(part, "text"));
	return format_ignore(type, OTHER_TYPES);
}

static bool is_being_written(const cJSON *message, const cJSON *part)
{
	if (text_equal(json_text(part, "type"), "text"))
		return is_reply(message) && !json_get(json_get(part, "time"), "end");
	return text_equal(json_text(json_get(part, "state"), "status"), "pending");
}

/* A reply that a killed agent left unfinished has ended too. A prompt may be queued after one. */
static bool has_ended(struct database *db, const struct source *source, const cJSON *message)
{
	if (json_get(json_get(message, "time"), "completed") ||
	    source->sent < json_int(db->reader->setup, "started_ms", 0))
		return true;

	auto_query sqlite3_stmt *later =
		select_rows(db, LATER_MESSAGES, source->sent, source->name, NULL);

	while (next_row(db, later)) {
		auto_json cJSON *next = json_in(later, 0);

		if (!is_reply(message) || is_reply(next))
			return true;
	}
	return false;
}

/* Reads the message at the source's cursor. Returns whether it has ended. */
static bool read_message(struct database *db, struct source *source, const cJSON *message)
{
	struct batch *batch = &db->reader->batch;
	struct thread *thread = &source->thread;
	const cJSON *error = json_get(message, "error");
	/* A fork's copies are older than the fork. */
	bool silent = source->sent < MAX(source->since_ms, thread->begun_ms);
	bool ended = has_ended(db, source, message);
	auto_query sqlite3_stmt *parts =
		select_rows(db, PARTS, source->parts, source->message, NULL);

	while (next_row(db, parts)) {
		auto_json cJSON *part = json_in(parts, 0);

		if (!ended && is_being_written(message, part))
			return false;
		thread->time_ms = sqlite3_column_int64(parts, 1);
		batch_begin_record(batch, silent);

		enum record_result result =
			message ? read_part(batch, thread, message, part) : RECORD_DAMAGED;

		if (result != RECORD_READ)
			batch_skip(batch, result == RECORD_DAMAGED);
		source->parts++;
		reader_send_if_full(db->reader);
	}
	if (!ended)
		return false;
	batch_begin_record(batch, silent);
	if (text_equal(json_text(error, "name"), "MessageAbortedError"))
		batch_add_entry(batch, thread, ENTRY_NOTE, ENTRY_INTERRUPTED);
	else if (cJSON_IsObject(error))
		batch_add_entry(batch, thread, ENTRY_ERROR,
				json_text(json_get(error, "data"), "message")
					?: json_text(error, "name"));
	source->parts = ALL_PARTS;
	return true;
}

static void read_session(struct database *db, struct source *source)
{
	auto_query sqlite3_stmt *messages =
		select_rows(db, MESSAGES, source->sent, source->name, source->message ?: "");

	while (next_row(db, messages)) {
		auto_free char *id = id_in(messages);

		if (!text_equal(id, source->message)) {
			string_set(&source->message, id);
			source->sent = sqlite3_column_int64(messages, 1);
			source->parts = 0;
		} else if (source->parts) {
			source->thread.has_prompt = true;
		}
		if (source->parts >= ALL_PARTS)
			continue;

		auto_json cJSON *message = json_in(messages, 2);

		if (!read_message(db, source, message))
			break;
	}
}

/* Without a write-ahead log nothing has it open, and a lock could make opencode's start fail. */
static int open_database(const char *path, sqlite3 **handle)
{
	auto_free char *log = xasprintf("%s-wal", path);
	auto_buffer struct buffer uri = { 0 };

	buffer_add_text(&uri, "file:");
	for (const char *at = path; *at; at++)
		buffer_printf(&uri, strchr("%?#", *at) ? "%%%02x" : "%c", *at);
	buffer_add_text(&uri, access(log, F_OK) == 0 ? "?readonly_shm=1" : "?immutable=1");
	sqlite3_hard_heap_limit64(HEAP_MAX);
	if (sqlite3_open_v2(uri.data, handle, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, NULL))
		return -1;
	sqlite3_db_config(*handle, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
	sqlite3_db_config(*handle, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
	sqlite3_busy_timeout(*handle, 200);
	/* One transaction, so that all queries see the same rows. */
	sqlite3_exec(*handle, "PRAGMA temp_store = MEMORY; BEGIN", NULL, NULL, NULL);
	return 0;
}

static void read_sessions(struct database *db)
{
	auto_query sqlite3_stmt *sessions =
		select_rows(db, SESSIONS, json_int(db->reader->setup, "since_ms", 0), NULL, NULL);

	while (next_row(db, sessions)) {
		auto_free char *id = id_in(sessions);
		struct source *source =
			reader_claim(db->reader, id, sqlite3_column_int64(sessions, 3));

		if (!source)
			continue;
		source->thread.subagent = sqlite3_column_int(sessions, 1);
		source->thread.begun_ms = sqlite3_column_int64(sessions, 2);
		read_session(db, source);
	}
}

void opencode_read(struct reader *reader, const char *path)
{
	struct database db = { .reader = reader };

	if (open_database(path, &db.handle) == 0)
		read_sessions(&db);
	if (db.failed)
		reader_report(reader, "its database is not understood, so usage is not counted");
	sqlite3_close(db.handle);
}
