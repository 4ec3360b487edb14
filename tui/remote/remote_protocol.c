/* remote_protocol.c - parse what another machine sends, all of which is untrusted. */
#include "tui/remote/remote_protocol.h"

#include <string.h>

#include "core/base/text.h"
#include "core/base/version.h"
#include "core/control/control.h"
#include "core/registry/unapplied.h"
#include "sessions/client/check_client.h"
#include "sessions/conversation/conversation_log.h"

#define RELEASE_CHARACTERS "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.+~-"

const char *const remote_variables[] = { "TERM", "COLORTERM", "NO_COLOR", NULL };

static int parse_greeting(struct greeting *greeting, const char *line, struct error *err)
{
	char *rest;
	long protocol = strtol(line, &rest, 10);
	const char *release = rest + (*rest == ' ');
	size_t len = MIN(strspn(release, RELEASE_CHARACTERS), sizeof(greeting->release) - 1);

	memcpy(greeting->release, release, len);
	greeting->release[len] = '\0';
	if (protocol == REMOTE_PROTOCOL)
		return 1;
	if (!protocol) {
		fail(err, 0, "agenttop is not installed there");
		fail_hint(err,
			  "install it there, on the PATH or with 'make install PREFIX=~/.local'");
		return fail_status(err, EXIT_NOT_FOUND);
	}
	fail(err, 0, "it runs agenttop %s, which cannot talk to this %s", greeting->release,
	     AGENTTOP_VERSION);
	return fail_hint(err, "install the same release on both machines");
}

int remote_read_greeting(struct greeting *greeting, const char *bytes, size_t len,
			 struct error *err)
{
	struct buffer *received = &greeting->received;

	buffer_add(received, bytes, MIN(len, REMOTE_NOISE_MAX - received->len));

	const char *text = buffer_text(received);
	const char *line = memmem(text, received->len, REMOTE_GREETING, strlen(REMOTE_GREETING));

	if (line && memchr(line, '\n', received->len - (line - text)))
		return parse_greeting(greeting, line + strlen(REMOTE_GREETING), err);
	if (received->len < REMOTE_NOISE_MAX)
		return 0;
	fail(err, 0, "it sent %zu KiB that did not come from agenttop", REMOTE_NOISE_MAX >> 10);
	return fail_hint(err, "keep its login scripts quiet when they have no terminal");
}

cJSON *remote_read_reply(const struct frame *frame)
{
	bool fits = frame->type == FRAME_REPLY && frame->len <= REMOTE_REPLY_MAX;
	auto_json cJSON *reply = fits ? frame_json(frame) : NULL;

	return json_int(reply, "id", 0) > 0 ? take_ptr(&reply) : NULL;
}

static size_t count_values(const cJSON *json)
{
	size_t count = 1;

	for (const cJSON *item = json->child; item; item = item->next)
		count += count_values(item);
	return count;
}

cJSON *remote_copy_member(const cJSON *reply, const char *key)
{
	const cJSON *member = json_get(reply, key);

	return member && count_values(member) <= REMOTE_VALUES_MAX ? cJSON_Duplicate(member, true)
								   : NULL;
}

static void truncate_text(char *text, size_t limit)
{
	if (text && strnlen(text, limit + 1) > limit)
		text[text_whole_len(text, limit)] = '\0';
}

/* What a dashboard needs of `extra`, or NULL. Jobs and a check's log are fetched separately. */
static cJSON *copy_marks(const struct record *record)
{
	auto_json cJSON *marks = unapplied_copy_marks(record) ?: cJSON_CreateObject();

	if (record_ticket(record))
		json_put_int(marks, RECORD_TICKET, record_ticket(record));
	if (conversation_log_exists(record))
		json_put_bool(json_put(marks, CONVERSATION_KEY, cJSON_CreateObject()),
			      "full_screen", conversation_log_is_preferred(record));
	if (json_get(record->extra, JOBS_KEY))
		json_put(marks, JOBS_KEY, cJSON_CreateArray());
	if (json_get(record->extra, CHECK_KEY))
		json_put(marks, CHECK_KEY, cJSON_CreateObject());
	return marks->child ? take_ptr(&marks) : NULL;
}

/* Keeps only what a list shows, with texts truncated and process ids cleared. */
static void trim_record(struct record *record)
{
	auto_strlist struct strlist words = record->command;
	cJSON *marks = copy_marks(record);
	size_t room = REMOTE_TEXT_MAX;

	record->command = (struct strlist){ 0 };
	for (size_t i = 0; i < words.count && room; i++) {
		truncate_text(words.items[i], room - 1);
		room -= strlen(words.items[i]) + 1;
		strlist_add(&record->command, words.items[i]);
	}
	truncate_text(record->project, REMOTE_TEXT_MAX);
	truncate_text(record->reason, REMOTE_TEXT_MAX);
	truncate_text(record->network, REMOTE_TEXT_MAX);
	string_set(&record->state_source, NULL);
	truncate_text(record->agent, REMOTE_TEXT_MAX);
	truncate_text(record->task, REMOTE_TEXT_MAX);
	truncate_text(record->last, REMOTE_TEXT_MAX);
	truncate_text(record->asking, REMOTE_QUESTION_MAX);
	cJSON_Delete(record->extra);
	record->extra = marks;
	record->keeper_pid = record->init_pid = 0;
}

static cJSON *pack_trimmed(const struct record *record)
{
	auto_json cJSON *whole = record_pack(record);
	struct record copy = { 0 };

	record_unpack(whole, &copy);
	trim_record(&copy);

	/* It only refers to the record's `extra`. */
	auto_json cJSON *packed = record_pack(&copy);
	cJSON *json = cJSON_Duplicate(packed, true);

	record_done(&copy);
	return json;
}

/* Takes `item` over, and returns whether it was added. */
static bool add_if_room(cJSON *list, cJSON *item, size_t *room)
{
	auto_free char *text = json_to_string(item);

	if (strlen(text) >= *room) {
		cJSON_Delete(item);
		return false;
	}
	*room -= strlen(text) + 1;
	return cJSON_AddItemToArray(list, item);
}

cJSON *remote_put_sessions(const struct records *records)
{
	cJSON *reply = cJSON_CreateObject();
	cJSON *list = json_put(reply, "sessions", cJSON_CreateArray());
	size_t room = REMOTE_REPLY_MAX / 2, count = 0;

	for (int inactive = 0; inactive <= 1; inactive++) {
		for (size_t i = 0; i < records->count && count < REMOTE_SESSIONS_MAX; i++) {
			const struct record *record = &records->items[i];

			if ((record_has_ended(record) && !record->attention_count &&
			     !unapplied_has_work(record)) == inactive)
				count += add_if_room(list, pack_trimmed(record), &room);
		}
	}
	json_put_int(reply, "omitted", (int64_t)(records->count - count));
	return reply;
}

static bool has_name(const struct records *records, const char *name)
{
	for (size_t i = 0; i < records->count; i++)
		if (strcmp(records->items[i].name, name) == 0)
			return true;
	return false;
}

int64_t remote_get_sessions(const cJSON *reply, struct records *records)
{
	int64_t missing = MAX(json_int(reply, "omitted", 0), 0), seen = 0;
	const cJSON *item;

	cJSON_ArrayForEach (item, json_get(reply, "sessions")) {
		struct record record = { 0 };

		if (++seen > REMOTE_SESSIONS_MAX || !record_unpack(item, &record) ||
		    has_name(records, record.name)) {
			record_done(&record);
			missing++;
			continue;
		}
		trim_record(&record);
		*array_push(records->items, records->count) = record;
	}
	return missing;
}
