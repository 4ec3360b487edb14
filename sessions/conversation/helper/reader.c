/*
 * reader.c - decide which conversation files are this session's, and read them in order.
 *
 * A folder of the session's own has only its files. In a folder that the project's sessions share,
 * an agent may name its conversations in its id files. If it does not, a file is this session's if
 * it grows while no other session holds the folder's lock; else it is not counted at all.
 */
#include "sessions/conversation/helper/reader.h"

#include "core/base/fd.h"
#include "core/base/file.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "sessions/conversation/reader_protocol.h"

#define ID_FILE_MAX ((size_t)64 << 10)
/* An agent may write a conversation's first records before it names it in an id file. */
#define ID_DELAY_MS 3000
/* A file's time comes from a coarser clock. */
#define MTIME_SLACK_MS 1000

struct due_file {
	struct source *source;
	struct stat st;
};

static struct source *add_source(struct reader *reader, const char *name, int64_t since_ms)
{
	if (reader->source_count == READER_SOURCES_MAX) {
		reader_report(reader, "it has too many conversation files to count them all");
		return NULL;
	}

	struct source *source = xcalloc(1, sizeof(*source));

	source->name = xstrdup(name);
	source->since_ms = MAX(since_ms, json_int(reader->setup, "since_ms", 0));
	return *array_push(reader->sources, reader->source_count) = source;
}

static void add_id(struct reader *reader, const char *id, int64_t since_ms, bool subagent)
{
	if (!conversation_id_is_valid(id) || json_get(reader->ids, id))
		return;
	/* The oldest is no longer written to. */
	if (cJSON_GetArraySize(reader->ids) == READER_IDS_MAX)
		cJSON_DeleteItemFromArray(reader->ids, 0);

	cJSON *known = json_put(reader->ids, id, cJSON_CreateObject());

	json_put_int(known, "since_ms", since_ms);
	json_put_bool(known, "subagent", subagent);
}

static void load_cursor(struct reader *reader, const cJSON *cursor)
{
	const cJSON *item;

	cJSON_ArrayForEach (item, json_get(cursor, "ids"))
		add_id(reader, item->string, json_int(item, "since_ms", 0),
		       json_bool(item, "subagent"));
	cJSON_ArrayForEach (item, json_get(cursor, "sources")) {
		struct source *source = add_source(reader, json_text(item, "name") ?: "",
						   json_int(item, "since_ms", 0));

		if (!source)
			break;
		source->owned = true;
		source->sent = json_int(item, "sent", 0);
		source->parts = json_int(item, "parts", 0);
		string_set(&source->message, json_text(item, "message"));
	}
}

static cJSON *cursor_json(const struct reader *reader)
{
	cJSON *cursor = cJSON_CreateObject();
	cJSON *sources = json_put(cursor, "sources", cJSON_CreateArray());

	json_put(cursor, "ids", cJSON_Duplicate(reader->ids, true));
	for (size_t i = 0; i < reader->source_count; i++) {
		const struct source *source = reader->sources[i];
		cJSON *item = source->owned ? json_push_object(sources) : NULL;

		if (!item)
			continue;
		json_put_text(item, "name", source->name);
		json_put_int(item, "since_ms", source->since_ms);
		json_put_int(item, "sent", source->sent);
		if (source->message) {
			json_put_text(item, "message", source->message);
			json_put_int(item, "parts", source->parts);
		}
	}
	return cursor;
}

int reader_init(struct reader *reader, const cJSON *setup,
		void (*send)(void *owner, const cJSON *batch), void *owner, struct error *err)
{
	const char *format = json_text(setup, "format"), *shared = json_text(setup, "shared_dir");

	*reader = (struct reader){ setup,
				   format_named(format),
				   send,
				   owner,
				   .batch.workdir = json_text(setup, "workdir"),
				   .ids = cJSON_CreateObject(),
				   .shared_lock = -1 };
	if (!reader->read && !text_equal(format, "opencode"))
		return fail(err, 0, "no conversation format is called '%s'", format ?: "");
	if (shared &&
	    ((reader->shared_lock = open(shared, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0 ||
	     fcntl(reader->shared_lock, F_OFD_SETLK, &(struct flock){ .l_type = F_RDLCK }) < 0))
		return fail(err, errno, "lock %s", shared);
	load_cursor(reader, json_get(setup, "cursor"));
	add_id(reader, json_text(setup, "id"), json_int(setup, "since_ms", 0), false);
	return 0;
}

void reader_done(struct reader *reader)
{
	for (size_t i = 0; i < reader->source_count; i++) {
		struct source *source = reader->sources[i];

		free(source->name);
		free(source->message);
		thread_done(&source->thread);
		free(source);
	}
	free(reader->sources);
	cJSON_Delete(reader->ids);
	drop_fd(&reader->shared_lock);
	file_search_done(&reader->search);
	batch_done(&reader->batch);
}

static void send_batch(struct reader *reader)
{
	auto_json cJSON *batch = batch_take(&reader->batch);

	if (!batch)
		return;
	json_put(batch, "cursor", cursor_json(reader));
	reader->send(reader->owner, batch);
}

void reader_send_if_full(struct reader *reader)
{
	if (batch_is_full(&reader->batch))
		send_batch(reader);
}

void reader_report(struct reader *reader, const char *problem)
{
	batch_begin_record(&reader->batch, false);
	if (batch_is_new(&reader->batch, "problem", problem))
		batch_put(&reader->batch, "problem", cJSON_CreateString(problem));
}

static bool is_alone(const struct reader *reader)
{
	struct flock other = { .l_type = F_WRLCK };

	return reader->shared_lock < 0 ||
	       (fcntl(reader->shared_lock, F_OFD_GETLK, &other) == 0 && other.l_type == F_UNLCK);
}

static bool owns_any(const struct reader *reader)
{
	for (size_t i = 0; i < reader->source_count; i++)
		if (reader->sources[i]->owned)
			return true;
	return false;
}

struct source *reader_claim(struct reader *reader, const char *name, int64_t extent)
{
	struct source *source = NULL;

	for (size_t i = 0; !source && i < reader->source_count; i++)
		if (text_equal(reader->sources[i]->name, name))
			source = reader->sources[i];
	if (!source && !(source = add_source(reader, name, 0)))
		return NULL;
	if (!source->owned && extent != source->extent && !(source->owned = is_alone(reader))) {
		source->since_ms = units_now_ms();
		if (!owns_any(reader))
			reader_report(reader,
				      "another session writes to the same conversation folder, so "
				      "usage is not counted; 'agenttop agent' gives each its own");
	}
	source->extent = extent;
	return source->owned ? source : NULL;
}

static int compare_pids(const void *a, const void *b)
{
	return strverscmp(((const struct found_file *)a)->path,
			  ((const struct found_file *)b)->path);
}

/* They are named by process id. The lowest is the session's own agent, which ran the others. */
static void read_id_files(struct reader *reader)
{
	struct file_search *search = &reader->search;
	int64_t since_ms =
		MAX(units_now_ms() - ID_DELAY_MS, json_int(reader->setup, "started_ms", 0));

	file_search_add(search, json_get(reader->setup, "id_files"), NULL);
	if (search->count)
		qsort(search->files, search->count, sizeof(*search->files), compare_pids);
	for (size_t i = 0; i < MIN(search->count, READER_IDS_MAX / 2); i++) {
		auto_buffer struct buffer text = { 0 };
		struct error ignored;
		auto_fd int fd = open(search->files[i].path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

		file_read_fd(fd, "", ID_FILE_MAX, &text, &ignored);

		auto_json cJSON *json = cJSON_Parse(buffer_text(&text));

		add_id(reader, json_text(json, "sessionId"),
		       reader->has_read ? since_ms : json_int(reader->setup, "started_ms", 0),
		       i > 0);
	}
}

/* `id` is a member of `ids`, or NULL for the patterns that have no {id}. */
static void find_due(struct reader *reader, const char *list, const cJSON *id,
		     struct due_file **due, size_t *count)
{
	struct file_search *search = &reader->search;
	int64_t since_ms = MAX(json_int(id, "since_ms", 0), json_int(reader->setup, "since_ms", 0));
	size_t at = search->count;

	file_search_add(search, json_get(reader->setup, list), id ? id->string : NULL);
	for (; at < search->count; at++) {
		const struct found_file *file = &search->files[at];

		if (units_ns(file->st.st_mtim) / 1000000 < since_ms - MTIME_SLACK_MS)
			continue;

		struct source *source = reader_claim(reader, file->path, file->st.st_size);

		if (!source)
			continue;
		source->since_ms = MAX(source->since_ms, since_ms);
		source->thread.subagent |= !text_equal(list, "files") || json_bool(id, "subagent");
		if (id)
			string_set(&source->thread.id, id->string);
		if (source->offset != file->st.st_size || source->inode != file->st.st_ino)
			*array_push(*due, *count) = (struct due_file){ source, file->st };
	}
}

/* Subagents come first, since a total in the main file includes them. Then the older file. */
static int compare_due(const void *left, const void *right)
{
	const struct due_file *a = left, *b = right;
	int64_t later = units_ns(a->st.st_mtim) - units_ns(b->st.st_mtim);

	return b->source->thread.subagent - a->source->thread.subagent ?: (later > 0) - (later < 0);
}

static void read_files(struct reader *reader)
{
	auto_free struct due_file *due = NULL;
	size_t count = 0;
	const cJSON *id;

	read_id_files(reader);
	/* The main files' sizes are taken first, so their totals have no later subagent call. */
	split_each (list, "files subagent_files", " ") {
		find_due(reader, list, NULL, &due, &count);
		cJSON_ArrayForEach (id, reader->ids)
			find_due(reader, list, id, &due, &count);
	}
	if (count)
		qsort(due, count, sizeof(*due), compare_due);
	for (size_t i = 0; i < count; i++)
		json_lines_read(reader, due[i].source, &due[i].st);
}

void reader_read(struct reader *reader)
{
	file_search_done(&reader->search);
	if (reader->read) {
		read_files(reader);
	} else {
		file_search_add(&reader->search, json_get(reader->setup, "files"), NULL);
		if (reader->search.count)
			opencode_read(reader, reader->search.files[0].path);
	}
	if (reader->search.incomplete)
		reader_report(reader, "it has too many conversation files to count them all");
	reader->has_read = true;
	send_batch(reader);
}
