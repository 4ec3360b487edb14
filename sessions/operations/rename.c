/*
 * rename.c - the operation that renames a session.
 *
 * Whoever holds the session's lock renames its directory. The checkpoint store stays locked
 * meanwhile, so no apply, sync or undo is using the old path.
 */
#include <poll.h>
#include <stdio.h>

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/control/keeper_client.h"
#include "sessions/checkpoint/checkpoint.h"
#include "sessions/clone/clone.h"
#include "sessions/operations/operation.h"
#include "sessions/policy/request_validate.h"
#include "sessions/private/private_copies.h"
#include "sessions/usage/usage_store.h"

#define RETRY_MS 50

static int check_unshared(const struct record *record, struct error *err)
{
	const char *driver = json_text(record->extra, LAUNCH_HOOKS_KEY);
	auto_records struct records records = { 0 };

	if (!*record->id)
		return fail(err, 0, "%s", record->reason);
	if (driver && !record_has_ended(record)) {
		fail(err, 0, "'agenttop %s' is using it under this name", driver);
		return fail_hint(err, "rename it once that has ended");
	}
	if (registry_list(&records, err) < 0)
		return -1;
	for (size_t i = 0; i < records.count; i++)
		if (!record_has_ended(&records.items[i]) &&
		    text_equal(json_text(records.items[i].extra, CLONE_OWNER), record->name))
			return fail(err, 0, "session %s is running in its clone",
				    records.items[i].name);
	return 0;
}

static int rename_directory(struct session *session, const char *name, struct error *err)
{
	if (session->lock >= 0) {
		if (registry_rename(session, name, err) < 0)
			return -1;
		usage_store_rename(&session->record);
		return 0;
	}

	cJSON *request = keeper_client_request("rename");

	json_put_text(request, "name", name);

	auto_json cJSON *reply = keeper_client_ask(session, request, err);

	return reply ? 0 : -1;
}

static void move_paths(cJSON *json, const char *from, const char *to)
{
	for (cJSON *item = json ? json->child : NULL; item; item = item->next) {
		if (cJSON_IsString(item))
			path_rebase(&item->valuestring, from, to);
		move_paths(item, from, to);
	}
}

static int update_checkpoints(struct checkpoints *store, const char *id, const char *name,
			      struct error *err)
{
	cJSON *known = json_get(store->sessions, id), *entry;

	if (store->dir < 0)
		return 0;
	if (known)
		json_put_text(known, "name", name);
	cJSON_ArrayForEach (entry, store->entries)
		if (text_equal(json_text(entry, "session_id"), id))
			json_put_text(entry, "session", name);
	return checkpoints_save(store, err);
}

static void move_private_mark(const char *old, const char *name)
{
	auto_free char *dir = storage_path(STORAGE_STATE, PRIVATE_MARKS_DIR);
	auto_free char *from = path_join(dir, old), *to = path_join(dir, name);

	rename(from, to);
}

static int update_stored(const struct session *session, struct checkpoints *store, const char *old,
			 const char *name, struct error *err)
{
	auto_free char *from = registry_real_path(old), *to = registry_real_path(name);
	auto_json cJSON *launch = json_load(session->dir, LAUNCH_FILE, LAUNCH_VERSION, err);

	move_private_mark(old, name);
	move_paths(store->log, from, to);
	move_paths(launch, from, to);
	if (update_checkpoints(store, session->record.id, name, err) < 0)
		return -1;
	return launch ? json_save(session->dir, LAUNCH_FILE, LAUNCH_VERSION, launch, err) : 0;
}

static int try_rename(const struct operation_args *args, struct operation_result *result,
		      struct error *err)
{
	auto_session struct session session = SESSION_INIT;
	auto_checkpoints struct checkpoints store = CHECKPOINTS_INIT;
	struct error late;

	if (operation_find_session(args, &session, err) < 0 ||
	    check_unshared(&session.record, err) < 0 ||
	    (registry_lock(&session, err) < 0 && err->code != EBUSY) ||
	    (session.record.project &&
	     checkpoints_find(&store, session.record.id, true, false, err) < 0))
		return -1;

	auto_free char *old = xstrdup(session.record.name);

	if (!text_equal(old, args->name) && rename_directory(&session, args->name, err) < 0)
		return -1;
	if (update_stored(&session, &store, old, args->name, &late) < 0)
		strlist_adopt(&result->warnings,
			      xasprintf("its checkpoints may show the old name: %s", late.text));
	operation_add_item(result, args->name);
	result->summary = xasprintf("%s: renamed to %s", old, args->name);
	return 0;
}

int operation_rename(const struct operation_args *args, struct operation_result *result,
		     struct error *err)
{
	int64_t deadline_ms = units_monotonic_ms() + KEEPER_TIMEOUT_MS;

	if (request_check_name(args->name ?: "", err) < 0)
		return -1;
	while (try_rename(args, result, err) < 0) {
		if (err->code != EAGAIN || units_monotonic_ms() > deadline_ms)
			return fail_while(err, "rename session %s",
					  args->sessions.count ? args->sessions.items->name : "");
		poll(NULL, 0, RETRY_MS);
	}
	return 0;
}
