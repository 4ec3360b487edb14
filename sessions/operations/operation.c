/* operation.c - the table of operations, and their arguments and results as JSON. */
#include "sessions/operations/operation.h"

#include <stdio.h>
#include <string.h>

#include "core/base/fd.h"
#include "core/base/message.h"
#include "core/base/text.h"
#include "core/ipc/frame.h"

/* Of each list of a result in JSON, and of each text in it. */
#define LIST_MAX 200
#define TEXT_MAX 1024

/* The names are part of the remote protocol, as are the keys below. */
static const struct {
	const char *name;
	operation_fn *run;
} operations[] = {
	{ "create", operation_create },
	{ "start", operation_start },
	{ "stop", operation_stop },
	{ "remove", operation_remove },
	{ "restore", operation_restore },
	{ "wait", operation_wait },
	{ "send", operation_send },
	{ "answer", operation_answer },
	{ "usage", operation_usage },
	{ "budget", operation_budget },
	{ "decide", operation_decide },
	{ "publish", operation_publish },
	{ "host-port", operation_host_port },
	{ "address", operation_address },
	{ "sign-in-wait", operation_sign_in_wait },
	{ "dismiss", operation_dismiss },
	{ "diff", operation_diff },
	{ "apply", operation_apply },
	/* An older host would apply everything under the first name. */
	{ "apply-part", operation_apply },
	{ "commit", operation_commit },
	{ "pull-request", operation_pull_request },
	{ "sync", operation_sync },
	{ "review", operation_review },
	{ "check", operation_check },
	{ "check-report", operation_check_report },
	{ "path", operation_path },
	{ "fork", operation_fork },
	{ "rename", operation_rename },
	{ "restart", operation_restart },
	{ "accept", operation_accept },
	{ "checkpoint-list", operation_checkpoint_list },
	{ "checkpoint-save", operation_checkpoint_save },
	{ "timeline", operation_timeline },
	{ "undo-preview", operation_undo_preview },
	{ "undo", operation_undo },
	{ "redo", operation_redo },
	{ "volumes", operation_volumes },
	{ "collect", operation_collect },
	{ "remove-volume", operation_remove_volume },
};

#define ARG(key, member)                                                                           \
	{                                                                                          \
		key, offsetof(struct operation_args, member)                                       \
	}
#define SLOT(type, args, row) (*(type *)((char *)(args) + (row).offset))

static const struct {
	const char *key;
	size_t offset;
} switches[] = { ARG("force", force),         ARG("enter", enter),
		 ARG("internal", internal),   ARG("always", always),
		 ARG("dry_run", dry_run),     ARG("spare_running", spare_running),
		 ARG("has_time", has_time),   ARG("again", again),
		 ARG("when_idle", when_idle), ARG("any", any),
		 ARG("markers", markers),     ARG("resolve", resolve) },
  texts[] = { ARG("operation", operation), ARG("text", text),    ARG("rule", rule),
	      ARG("choice", choice),       ARG("kind", kind),    ARG("branch", branch),
	      ARG("turn", turn),           ARG("to", to),        ARG("expected", expected),
	      ARG("project", project),     ARG("new_name", name) };

operation_fn *operation_named(const char *name)
{
	for (size_t i = 0; i < ARRAY_LEN(operations); i++)
		if (text_equal(operations[i].name, name))
			return operations[i].run;
	return NULL;
}

int operation_find_session(const struct operation_args *args, struct session *session,
			   struct error *err)
{
	const struct record *wanted = args->sessions.items;

	if (args->sessions.count != 1)
		return fail(err, 0, "this operation needs exactly one session");
	return registry_find_same(wanted->name, wanted->id, session, err);
}

struct operation_item *operation_add_item(struct operation_result *result, const char *name)
{
	struct operation_item *item = array_push(result->items, result->item_count);

	item->name = xstrdup(name);
	return item;
}

void operation_add_error(struct operation_result *result, const struct error *err)
{
	*array_push(result->errors, result->error_count) = *err;
	result->status = err->status ?: EXIT_FAILURE;
}

void operation_result_done(struct operation_result *result)
{
	for (size_t i = 0; i < result->item_count; i++) {
		free(result->items[i].name);
		free(result->items[i].detail);
	}
	free(result->summary);
	free(result->items);
	free(result->errors);
	strlist_done(&result->warnings);
	strlist_done(&result->notices);
	buffer_done(&result->output);
	*result = (struct operation_result){ 0 };
}

static void on_child_done(void *owner, struct subprocess_result *child)
{
	operation_take_result(child, owner);
}

void operation_in_child(subprocess_fn *run, const void *argument, struct operation_result *result)
{
	struct subprocess_options options = { run, argument, .on_done = on_child_done,
					      .owner = result };
	struct ev_loop *loop = ev_loop_new(EVBACKEND_POLL | EVFLAG_NOENV);
	struct error err;
	struct subprocess *child = subprocess_start(loop, &options, &err);

	if (child)
		ev_run(loop, 0);
	else
		operation_add_error(result, &err);
	subprocess_free(child);
	ev_loop_destroy(loop);
}

void operation_put_args(cJSON *json, const struct operation_args *args)
{
	cJSON *sessions = json_put(json, "sessions", cJSON_CreateArray());

	for (size_t i = 0; i < args->sessions.count; i++) {
		cJSON *session = args->sessions.count == 1 ? json : json_push_object(sessions);

		json_put_text(session, "name", args->sessions.items[i].name);
		json_put_text(session, "session_id", args->sessions.items[i].id);
	}
	for (size_t i = 0; i < ARRAY_LEN(switches); i++)
		json_put_bool(json, switches[i].key, SLOT(bool, args, switches[i]));
	for (size_t i = 0; i < ARRAY_LEN(texts); i++)
		json_put_text(json, texts[i].key, SLOT(const char *, args, texts[i]));
	json_put_int(json, "time_ms", args->time_ms);
	json_put_strings(json, "keys", &args->keys);
	json_put_strings(json, "options", &args->options);
	json_put_strings(json, "paths", &args->paths);
	json_put_strings(json, "hunks", &args->hunks);
}

/* A name that is too long becomes "", which no session has. */
static void get_session(const cJSON *json, struct records *sessions)
{
	const char *name = json_text(json, "name");

	if (!name)
		return;

	struct record *record = array_push(sessions->items, sessions->count);

	snprintf(record->name, sizeof(record->name), "%s", record_name_is_valid(name) ? name : "");
	snprintf(record->id, sizeof(record->id), "%s", json_text(json, "session_id") ?: "");
}

void operation_get_args(const cJSON *json, struct operation_args *args)
{
	const cJSON *session;

	*args = (struct operation_args){ .time_ms = json_int(json, "time_ms", 0) };
	get_session(json, &args->sessions);
	cJSON_ArrayForEach (session, json_get(json, "sessions"))
		get_session(session, &args->sessions);
	for (size_t i = 0; i < ARRAY_LEN(switches); i++)
		SLOT(bool, args, switches[i]) = json_bool(json, switches[i].key);
	for (size_t i = 0; i < ARRAY_LEN(texts); i++)
		SLOT(const char *, args, texts[i]) = json_text(json, texts[i].key);
	json_strings(json, "keys", &args->keys);
	json_strings(json, "options", &args->options);
	json_strings(json, "paths", &args->paths);
	json_strings(json, "hunks", &args->hunks);
}

void operation_args_done(struct operation_args *args)
{
	records_done(&args->sessions);
	strlist_done(&args->keys);
	strlist_done(&args->options);
	strlist_done(&args->paths);
	strlist_done(&args->hunks);
}

static cJSON *text_json(const char *text)
{
	auto_free char *aimed = message_add_host(text), *cut = xstrndup(aimed, TEXT_MAX);

	return cJSON_CreateString(cut);
}

static size_t put_lines(cJSON *json, const char *key, const struct strlist *lines)
{
	cJSON *array = json_put(json, key, cJSON_CreateArray());

	for (size_t i = 0; i < MIN(lines->count, LIST_MAX); i++)
		cJSON_AddItemToArray(array, text_json(lines->items[i]));
	return lines->count - MIN(lines->count, LIST_MAX);
}

void operation_put_result(cJSON *json, const struct operation_result *result)
{
	cJSON *items = json_put(json, "items", cJSON_CreateArray());
	cJSON *errors = json_put(json, "errors", cJSON_CreateArray());
	size_t omitted = put_lines(json, "warnings", &result->warnings) +
			 put_lines(json, "notices", &result->notices) + result->error_count -
			 MIN(result->error_count, LIST_MAX);
	auto_free char *notice = xasprintf("%zu more messages are not shown", omitted);

	if (omitted)
		cJSON_AddItemToArray(json_get(json, "notices"), text_json(notice));
	json_put_int(json, "status", result->status);
	json_put_int(json, "output_size", result->output_size);
	if (result->summary)
		json_put(json, "summary", text_json(result->summary));
	for (size_t i = 0; i < MIN(result->item_count, LIST_MAX); i++) {
		cJSON *item = json_push_object(items);

		json_put(item, "name", text_json(result->items[i].name));
		json_put_text(item, "detail", result->items[i].detail);
		json_put_int(item, "status", result->items[i].status);
		json_put_int(item, "bytes", result->items[i].bytes);
	}
	for (size_t i = 0; i < MIN(result->error_count, LIST_MAX); i++) {
		cJSON *error = frame_put_error(&result->errors[i]);

		json_put(error, "hint", text_json(result->errors[i].hint));
		cJSON_AddItemToArray(errors, error);
	}
}

void operation_get_result(const cJSON *json, struct operation_result *result)
{
	const cJSON *entry;

	string_set(&result->summary, json_text(json, "summary"));
	result->output_size = json_int(json, "output_size", 0);
	json_strings(json, "warnings", &result->warnings);
	json_strings(json, "notices", &result->notices);
	cJSON_ArrayForEach (entry, json_get(json, "items")) {
		struct operation_item *item =
			operation_add_item(result, json_text(entry, "name") ?: "");

		string_set(&item->detail, json_text(entry, "detail"));
		item->status = (int)json_int(entry, "status", 0);
		item->bytes = json_int(entry, "bytes", 0);
	}
	cJSON_ArrayForEach (entry, json_get(json, "errors"))
		if (result->error_count < LIST_MAX)
			frame_get_error(entry, array_push(result->errors, result->error_count));

	int64_t status = json_int(json, "status", 0);

	/* Neither an error nor a status of 256 may pass for success. */
	result->status = status > 0 && status < 256 ? (int)status : status || result->error_count;
}

int operation_run(const void *argument, cJSON *value, struct error *err)
{
	const struct operation_args *args = argument;
	auto_operation_result struct operation_result result = { 0 };
	int status = operation_named(args->operation)(args, &result, err);

	result.output_size = (int64_t)result.output.len;
	operation_put_result(value, &result);
	fd_write_all(STDOUT_FILENO, result.output.data, result.output.len);
	return status;
}

void operation_take_result(struct subprocess_result *child, struct operation_result *result)
{
	operation_get_result(child->value, result);
	strlist_extend(&result->warnings, &child->warnings);
	strlist_extend(&result->notices, &child->notices);
	strlist_split(&result->notices, buffer_text(&child->err), "\r\n");
	if (child->status)
		operation_add_error(result, &child->error);
	result->output = child->out;
	result->output_size = MAX(result->output_size, (int64_t)child->out.len + child->cut);
	child->out = (struct buffer){ 0 };
}
