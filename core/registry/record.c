/* record.c - a session's record: update it, convert it to JSON, and store it in record.json. */
#include "core/registry/record.h"

#include <string.h>

#include "core/base/file.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/registry/clone_forecast.h"

#define RECORD_VERSION 1
#define COMMAND_SHOWN_MAX 200
#define ATTENTION_TEXT_MAX 512
/* An address is kept whole: see WEB_ADDRESS_MAX. */
#define ATTENTION_URL_MAX 2048
/* A session this young has not been written back to disk, and many are removed at once. */
#define YOUNG_MS 1000
/* Padding after a running session's record: room for its exit status if the disk fills. */
#define PADDING_BYTES 256

const char *const status_names[STATUSES] = {
	[STATUS_STARTING] = "starting", [STATUS_RUNNING] = "running", [STATUS_EXITED] = "exited",
	[STATUS_KILLED] = "killed",     [STATUS_FAILED] = "failed",   [STATUS_LOST] = "lost",
	[STATUS_QUEUED] = "queued",
};

const char *const state_names[STATES] = {
	[STATE_WORKING] = "working", [STATE_BLOCKED] = "blocked", [STATE_IDLE] = "idle",
	[STATE_DONE] = "done",       [STATE_ERROR] = "error",
};

const char *const attention_names[ATTENTION_KINDS] = {
	[ATTENTION_AGENT] = "agent", [ATTENTION_NETWORK] = "network", [ATTENTION_FILES] = "files",
	[ATTENTION_EXIT] = "exit",   [ATTENTION_BUDGET] = "budget",   [ATTENTION_NOTICE] = "notice",
	[ATTENTION_URL] = "url",     [ATTENTION_REQUEST] = "request",
};

const char *const check_names[CHECK_STATUSES] = {
	[CHECK_RUNNING] = "running",
	[CHECK_PASSED] = "passed",
	[CHECK_FAILED] = "failed",
};

static int index_of(const char *const *names, int count, const char *name)
{
	while (count-- && !text_equal(names[count], name))
		;
	return count;
}

enum state state_named(const char *name)
{
	int state = index_of(state_names, STATES, name);

	return state < 0 ? STATE_NONE : state;
}

void record_done(struct record *record)
{
	for (size_t i = 0; i < record->attention_count; i++)
		free(record->attention[i].text);
	free(record->attention);
	free(record->project);
	free(record->state_source);
	free(record->agent);
	free(record->task);
	free(record->last);
	free(record->asking);
	strlist_done(&record->answers);
	strlist_done(&record->forecast.conflicts);
	free(record->reason);
	free(record->network);
	strlist_done(&record->command);
	cJSON_Delete(record->extra);
	*record = (struct record){ 0 };
}

cJSON *record_extra(struct record *record)
{
	if (!record->extra)
		record->extra = cJSON_CreateObject();
	return record->extra;
}

void record_set_changes(struct record *record, const cJSON *counts)
{
	record->changes =
		(struct change_counts){ cJSON_IsObject(counts), json_int(counts, "files", 0),
					json_int(counts, "added", 0),
					json_int(counts, "removed", 0) };
}

size_t jobs_shown_len(const char *command)
{
	return text_whole_len(command, strnlen(command, COMMAND_SHOWN_MAX));
}

const char *record_last(const struct record *record)
{
	return record->asking ?: record->last;
}

bool record_name_is_valid(const char *name)
{
	size_t len =
		strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-");

	return len && len <= SESSION_NAME_MAX && !name[len] && name[0] != '-';
}

bool record_has_ended(const struct record *record)
{
	return record->status > STATUS_RUNNING;
}

int64_t record_ticket(const struct record *record)
{
	return json_int(record->extra, RECORD_TICKET, 0);
}

int record_exit_status(const struct record *record)
{
	if (text_equal(record->reason, "timeout"))
		return EXIT_TIMEOUT;
	if (record->signal)
		return 128 + record->signal;
	return record->exit_code < 0 ? 1 : record->exit_code;
}

char *record_outcome(const struct record *record)
{
	const char *signal = record->signal ? sigabbrev_np(record->signal) : NULL;

	if (text_equal(record->reason, "stopped"))
		return xstrdup("stopped");
	if (text_equal(record->reason, "timeout"))
		return xstrdup("timed out");
	if (record->reason)
		return xasprintf("%s: %s", status_names[record->status], record->reason);
	if (record->status == STATUS_EXITED)
		return xasprintf("exit %d", record->exit_code);
	if (signal)
		return xasprintf("killed by SIG%s", signal);
	return xstrdup(status_names[record->status]);
}

bool record_raise(struct record *record, enum attention_kind kind, const char *text)
{
	size_t most = kind == ATTENTION_URL ? ATTENTION_URL_MAX : ATTENTION_TEXT_MAX;
	size_t len = text_whole_len(text, strnlen(text, most)), of_kind = 0;
	auto_free char *kept = xstrndup(text, len);

	for (size_t i = 0; i < record->attention_count; i++) {
		if (record->attention[i].kind != kind)
			continue;
		if (++of_kind == ATTENTION_MAX || text_equal(record->attention[i].text, kept))
			return false;
	}
	*array_push(record->attention, record->attention_count) =
		(struct attention){ kind, take_ptr(&kept) };
	return true;
}

bool record_clear(struct record *record, enum attention_kind kind, const char *text)
{
	size_t before = record->attention_count;

	record->attention_count = 0;
	for (size_t i = 0; i < before; i++) {
		struct attention item = record->attention[i];

		if (item.kind == kind && (!text || text_equal(item.text, text)))
			free(item.text);
		else
			record->attention[record->attention_count++] = item;
	}
	return record->attention_count != before;
}

const char *record_newest(const struct record *record, enum attention_kind kind, size_t *count)
{
	const char *text = NULL;
	size_t found = 0;

	for (size_t i = 0; i < record->attention_count; i++) {
		if (record->attention[i].kind == kind) {
			text = record->attention[i].text;
			found++;
		}
	}
	if (count)
		*count = found;
	return text;
}

int record_attention_kind(const char *name)
{
	return index_of(attention_names, ATTENTION_KINDS, name);
}

static void put_int_or_null(cJSON *json, const char *key, int value, bool present)
{
	json_put(json, key, present ? cJSON_CreateNumber(value) : cJSON_CreateNull());
}

cJSON *record_json(const struct record *record)
{
	cJSON *json = cJSON_CreateObject();

	json_put_text(json, "name", record->name);
	json_put_text(json, "id", record->id);
	json_put_text(json, "project", record->project);
	json_put_strings(json, "command", &record->command);
	json_put_text(json, "status", status_names[record->status]);
	json_put_text(json, "state", state_names[record->state]);
	put_int_or_null(json, "exit_code", record->exit_code, record->exit_code >= 0);
	put_int_or_null(json, "signal", record->signal, record->signal);
	json_put_text(json, "reason", record->reason);
	json_put_bool(json, "tty", record->tty);
	put_int_or_null(json, "keeper_pid", record->keeper_pid, record->keeper_pid);
	json_put_text(json, "created_at", units_timestamp(record->created_ms).text);
	json_put_text(json, "ended_at",
		      record->ended_ms ? units_timestamp(record->ended_ms).text : NULL);

	cJSON *items = json_put(json, "attention", cJSON_CreateArray());

	for (size_t i = 0; i < record->attention_count; i++) {
		cJSON *item = json_push_object(items);

		json_put_text(item, "kind", attention_names[record->attention[i].kind]);
		json_put_text(item, "text", record->attention[i].text);
	}

	cJSON *changes = json_put(
		json, "changes", record->changes.known ? cJSON_CreateObject() : cJSON_CreateNull());

	if (record->changes.known) {
		json_put_int(changes, "files", record->changes.files);
		json_put_int(changes, "added", record->changes.added);
		json_put_int(changes, "removed", record->changes.removed);
	}
	json_put_text(json, "agent", record->agent);
	json_put_text(json, "task", record->task);
	json_put_text(json, "last", record_last(record));
	json_put_text(json, "state_since",
		      record->state_since_ms ? units_timestamp(record->state_since_ms).text : NULL);
	json_put(json, "question",
		 record->question ? cJSON_CreateNumber((double)record->question)
				  : cJSON_CreateNull());
	json_put(json, "usage", usage_json(&record->usage));
	json_put(json, "clone", clone_forecast_json(record));

	cJSON *check =
		json_put(json, "check", record->check ? cJSON_CreateObject() : cJSON_CreateNull());

	if (record->check) {
		json_put_text(check, "status", check_names[record->check]);
		json_put_text(check, "at", units_timestamp(record->check_ms).text);
	}
	return json;
}

cJSON *record_pack(const struct record *record)
{
	cJSON *json = record_json(record);

	/* An older release cannot read a record whose status it does not know. */
	if (record->status == STATUS_QUEUED) {
		json_put_text(json, "status", status_names[STATUS_STARTING]);
		json_put_bool(json, "queued", true);
	}
	json_put_text(json, "state_source", record->state_source);
	json_put_int(json, "init_pid", record->init_pid);
	json_put_int(json, "created_ms", record->created_ms);
	json_put_int(json, "started_ms", record->started_ms);
	json_put_int(json, "ended_ms", record->ended_ms);
	json_put_int(json, "grace_ms", record->grace_ms);
	json_put_text(json, "network", record->network);
	if (record->check)
		json_put_int(json, "check_ms", record->check_ms);
	if (record->state_since_ms)
		json_put_int(json, "state_since_ms", record->state_since_ms);
	if (record->asking) {
		json_put_text(json, "asking", record->asking);
		json_put_text(json, "last", record->last);
	}
	if (record->answers.count)
		json_put_strings(json, "answers", &record->answers);
	if (record->extra)
		json_put(json, "extra", cJSON_Duplicate(record->extra, true));
	return json;
}

int record_save(int dir, const struct record *record, struct error *err)
{
	auto_json cJSON *json = record_pack(record);

	cJSON_DeleteItemFromObject(json, "clone");
	json_put_int(json, "version", RECORD_VERSION);

	auto_free char *text = json_to_string(json);
	auto_free char *padded =
		xasprintf("%s%*s", text, record_has_ended(record) ? 0 : PADDING_BYTES, "");
	bool young = llabs(units_now_ms() - record->created_ms) <= YOUNG_MS;
	struct error ignored;

	if ((young ? file_replace_lazily : file_replace)(dir, RECORD_FILE, padded, strlen(padded),
							 0600, err) == 0)
		return 0;
	/* The disk is full, or the directory is not writable. */
	return file_overwrite(dir, RECORD_FILE, padded, &ignored);
}

bool record_unpack(const cJSON *json, struct record *record)
{
	const char *name = json_text(json, "name"), *id = json_text(json, "id");
	const cJSON *attention = json_get(json, "attention"), *item;
	int status = index_of(status_names, STATUSES, json_text(json, "status"));

	if (!name || !record_name_is_valid(name) || !id || strlen(id) != SESSION_ID_LEN ||
	    strspn(id, "0123456789abcdef") != SESSION_ID_LEN || status < 0)
		return false;
	record_done(record);
	memcpy(record->name, name, strlen(name));
	memcpy(record->id, id, SESSION_ID_LEN);
	record->status =
		status == STATUS_STARTING && json_bool(json, "queued") ? STATUS_QUEUED : status;
	record->state = state_named(json_text(json, "state"));
	string_set(&record->project, json_text(json, "project"));
	string_set(&record->state_source, json_text(json, "state_source"));
	string_set(&record->reason, json_text(json, "reason"));
	string_set(&record->network, json_text(json, "network"));
	string_set(&record->agent, json_text(json, "agent"));
	string_set(&record->task, json_text(json, "task"));
	string_set(&record->last, json_text(json, "last"));
	string_set(&record->asking, json_text(json, "asking"));
	json_strings(json, "answers", &record->answers);
	record->state_since_ms = json_int(json, "state_since_ms", 0);
	record->check = MAX(
		index_of(check_names, CHECK_STATUSES, json_text(json_get(json, "check"), "status")),
		0);
	record->check_ms = json_int(json, "check_ms", 0);
	record->question = json_int(json, "question", 0);
	record->usage = usage_from_json(json_get(json, "usage"));
	json_strings(json, "command", &record->command);
	record->exit_code = (int)json_int(json, "exit_code", -1);
	record->signal = (int)(json_int(json, "signal", 0) & 0x7f);
	record->tty = json_bool(json, "tty");
	record->keeper_pid = (pid_t)json_int(json, "keeper_pid", 0);
	record->init_pid = (pid_t)json_int(json, "init_pid", 0);
	record->created_ms = json_int(json, "created_ms", 0);
	record->started_ms = json_int(json, "started_ms", 0);
	record->ended_ms = json_int(json, "ended_ms", 0);
	record->grace_ms = json_int(json, "grace_ms", 0);
	record_set_changes(record, json_get(json, "changes"));
	clone_forecast_unpack(json_get(json, "clone"), record);
	cJSON_ArrayForEach (item, attention) {
		int kind = record_attention_kind(json_text(item, "kind"));

		if (kind >= 0 && json_text(item, "text"))
			record_raise(record, kind, json_text(item, "text"));
	}
	if (cJSON_IsObject(json_get(json, "extra")))
		record->extra = cJSON_Duplicate(json_get(json, "extra"), true);
	return true;
}

int record_load(int dir, struct record *record, struct error *err)
{
	auto_json cJSON *json = json_load(dir, RECORD_FILE, RECORD_VERSION, err);

	if (!json)
		return -1;
	/* A relative project would be looked for in the reader's own directory. */
	if (!record_unpack(json, record) || (record->project && *record->project != '/'))
		return fail(err, 0, "read %s: damaged, or not written by agenttop", RECORD_FILE);
	clone_forecast_load(dir, record);
	return 0;
}
