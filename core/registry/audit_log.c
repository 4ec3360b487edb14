/*
 * audit_log.c - append to and read the audit log.
 *
 * An event is one write() to an O_APPEND file, so writers need no lock and lines never interleave.
 * The writer that finds the file full rotates it.
 */
#include "core/registry/audit_log.h"

#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "core/base/fd.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/settings/settings.h"
#include "core/storage/storage.h"

/* The file names include the format version. */
#define FOLDER "events"
#define NEWER FOLDER "/v1.jsonl"
#define OLDER FOLDER "/v1.old.jsonl"
#define LINE_START "{\"timestamp\":\""

#define FILE_BYTES_MAX (8 << 20)
#define EVENT_BYTES_MAX (64 << 10)
#define CAPPED_BYTES_MAX 1024
#define CAPPED_COUNT_MAX 500

struct audit_log_reader {
	int fd;
	struct buffer pending;
};

static int enabled = -1; /* not decided yet */

void audit_log_enable(bool on)
{
	enabled = on;
}

static bool is_enabled(void)
{
	if (enabled < 0) {
		auto_settings struct settings *settings = settings_load_or_defaults();

		audit_log_enable(settings_bool(settings, "general.audit_log"));
	}
	return enabled;
}

static int open_log(const char *path)
{
	int flags = O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, fd = open(path, flags, 0600);
	struct error ignored;

	if (fd >= 0 || errno != ENOENT)
		return fd;

	auto_fd int dir = storage_open(STORAGE_STATE, FOLDER, &ignored);

	return dir < 0 ? -1 : open(path, flags, 0600);
}

static void append(const char *line)
{
	auto_free char *path = storage_path(STORAGE_STATE, NEWER);
	auto_fd int fd = open_log(path);

	if (fd < 0 || write(fd, line, strlen(line)) < 0 || lseek(fd, 0, SEEK_CUR) < FILE_BYTES_MAX)
		return;

	auto_free char *older = storage_path(STORAGE_STATE, OLDER);

	/* If several writers find it full, only the first still finds it at this path. */
	if (flock(fd, LOCK_EX | LOCK_NB) == 0 && fd_is_at(fd, AT_FDCWD, path))
		rename(path, older);
}

static size_t json_len(const cJSON *json)
{
	auto_free char *text = json_to_string(json);

	return strlen(text);
}

/* Replaces the largest member of `object`, descending into nested objects. */
static bool drop_largest(cJSON *object)
{
	cJSON *largest = NULL, *item;
	size_t most = 0;

	cJSON_ArrayForEach (item, object) {
		size_t len = json_len(item);

		if (len > most) {
			largest = item;
			most = len;
		}
	}
	if (most < 32)
		return false;
	if (!cJSON_IsObject(largest) || !drop_largest(largest))
		json_put_text(object, largest->string, "(too long)");
	return true;
}

static void add(const char *session, const char *event, const cJSON *data, size_t limit)
{
	auto_json cJSON *line = cJSON_CreateObject();

	json_put_text(line, "timestamp", units_timestamp(units_now_ms()).text);
	json_put_text(line, "event", event);
	json_put_text(line, "session", session);

	if (data)
		cJSON_AddItemReferenceToObject(line, "data", (cJSON *)data);
	else
		json_put(line, "data", cJSON_CreateObject());

	auto_free char *text = json_to_display(line, false);
	/* Parsed, because a member may be raw text. */
	auto_json cJSON *shorter = strlen(text) > limit ? cJSON_Parse(text) : NULL;
	cJSON *rest = json_get(shorter, "data");

	for (int cuts = 0; rest && rest->child && strlen(text) > limit; cuts++) {
		if (cuts == 8 || !drop_largest(rest))
			rest = json_put(shorter, "data", cJSON_CreateObject());
		free(text);
		text = json_to_display(shorter, false);
	}
	append(text);
}

void audit_log_add(const char *session, const char *event, const cJSON *data)
{
	if (is_enabled())
		add(session, event, data, EVENT_BYTES_MAX);
}

static int64_t count_event(const char *event)
{
	static struct {
		const char *event;
		int64_t count;
	} kinds[16];
	size_t i = 0;

	while (i + 1 < ARRAY_LEN(kinds) && kinds[i].event && !text_equal(kinds[i].event, event))
		i++;
	kinds[i].event = event;
	return ++kinds[i].count;
}

void audit_log_add_capped(const char *session, const char *event, const cJSON *data)
{
	int64_t dropped = count_event(event) - CAPPED_COUNT_MAX, leading = dropped;

	if (dropped <= 0 && is_enabled())
		add(session, event, data, CAPPED_BYTES_MAX);
	while (leading > 1 && leading % 10 == 0)
		leading /= 10;
	if (leading != 1)
		return;

	auto_json cJSON *summary = cJSON_CreateObject();

	json_put_text(summary, "event", event);
	json_put_int(summary, "count", dropped);
	audit_log_add(session, "dropped", summary);
}

struct audit_log_reader *audit_log_reader_new(void)
{
	struct audit_log_reader *reader = xcalloc(1, sizeof(*reader));

	reader->fd = -1;
	return reader;
}

void audit_log_reader_free(struct audit_log_reader *reader)
{
	if (!reader)
		return;
	drop_fd(&reader->fd);
	buffer_done(&reader->pending);
	free(reader);
}

static bool read_more(struct audit_log_reader *reader)
{
	const size_t step = 1 << 16;
	ssize_t n =
		reader->fd < 0 ? 0 : read(reader->fd, buffer_reserve(&reader->pending, step), step);

	if (n > 0)
		buffer_commit(&reader->pending, n);
	return n > 0;
}

/* At end of file, opens the next file if there is one. */
static bool advance(struct audit_log_reader *reader)
{
	auto_free char *newer = storage_path(STORAGE_STATE, NEWER);
	auto_free char *older = storage_path(STORAGE_STATE, OLDER);
	auto_fd int next = open(newer, O_RDONLY | O_CLOEXEC);

	if (fd_is_at(reader->fd, AT_FDCWD, newer))
		return false;
	/* It may have grown between the last read and the rotation. */
	if (read_more(reader))
		return true;
	if (!fd_is_at(reader->fd, AT_FDCWD, older) && access(older, F_OK) == 0) {
		drop_fd(&next);
		next = open(older, O_RDONLY | O_CLOEXEC);
	}
	if (next < 0)
		return false;
	drop_fd(&reader->fd);
	reader->fd = take_fd(&next);
	return true;
}

/* A full disk can truncate a line; the next event then follows on the same line. */
static cJSON *parse_line(const char *line, const char *end)
{
	for (const char *at = line; at;
	     at = memmem(at + 1, end - at, LINE_START, strlen(LINE_START))) {
		const char *stop = NULL;
		auto_json cJSON *event = cJSON_ParseWithLengthOpts(at, end - at, &stop, false);

		if (stop == end && json_text(event, "event"))
			return take_ptr(&event);
	}
	return NULL;
}

cJSON *audit_log_next(struct audit_log_reader *reader)
{
	for (;;) {
		const char *line = buffer_text(&reader->pending);
		const char *end = memchr(line, '\n', reader->pending.len);

		if (!end) {
			if (!read_more(reader) && !advance(reader))
				return NULL;
			continue;
		}

		cJSON *event = parse_line(line, end);

		buffer_consume(&reader->pending, end + 1 - line);
		if (event)
			return event;
	}
}

char *audit_log_directory(struct error *err)
{
	auto_fd int dir = storage_open(STORAGE_STATE, FOLDER, err);

	return dir < 0 ? NULL : storage_path(STORAGE_STATE, FOLDER);
}
