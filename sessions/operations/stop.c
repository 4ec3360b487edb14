/* stop.c - the operations that stop, remove and restore sessions. */
#include <errno.h>

#include "core/base/process.h"
#include "core/base/text.h"
#include "core/control/session_stop.h"
#include "core/gc/trash.h"
#include "sessions/clone/removal.h"
#include "sessions/git/guarded_files.h"
#include "sessions/launch/queue.h"
#include "sessions/operations/operation.h"

#define SPARE_FDS 32

struct batch {
	struct operation_result *result;
	size_t active;
	bool quiet; /* report only failures */
};

static void on_stopped(void *owner, const struct stop_result *stopped)
{
	struct batch *batch = owner;

	batch->active--;
	json_strings(stopped->exit_report, "notes", &batch->result->warnings);
	if (stopped->error) {
		operation_add_error(batch->result, stopped->error);
	} else if (!batch->quiet) {
		struct operation_item *item =
			operation_add_item(batch->result, stopped->record->name);

		item->status = stopped->status;
		item->bytes = (int64_t)stopped->bytes_logged;
	}
}

static void stop_one(struct ev_loop *loop, struct batch *batch, const struct record *record,
		     int64_t grace_ms)
{
	auto_session struct session session = SESSION_INIT;
	struct error err;

	if (registry_find_same(record->name, record->id, &session, &err) < 0) {
		if (err.code != ENOENT)
			operation_add_error(batch->result, &err);
	} else if (!record_has_ended(&session.record)) {
		session_stop_start(loop, &session, grace_ms, on_stopped, batch);
		batch->active++;
	} else if (!batch->quiet) {
		auto_free char *outcome = record_outcome(&session.record);

		strlist_adopt(&batch->result->notices,
			      xasprintf("session %s has already ended: %s", record->name, outcome));
	}
}

/* Stops as many at once as the descriptor limit allows. */
static int stop_all(const struct records *sessions, int64_t grace_ms, struct batch batch,
		    struct error *err)
{
	size_t limit = process_raise_file_limit();
	size_t room = (MAX(limit, SPARE_FDS + SESSION_STOP_FDS) - SPARE_FDS) / SESSION_STOP_FDS;
	struct ev_loop *loop = ev_loop_new(0);

	if (!loop)
		return fail(err, errno, "create an event loop");
	for (size_t next = 0; next < sessions->count || batch.active;) {
		if (next < sessions->count && batch.active < room)
			stop_one(loop, &batch, &sessions->items[next++], grace_ms);
		else
			ev_run(loop, EVRUN_ONCE);
	}
	ev_loop_destroy(loop);
	return 0;
}

int operation_stop(const struct operation_args *args, struct operation_result *result,
		   struct error *err)
{
	int64_t grace_ms = args->has_time ? args->time_ms : -1;

	return stop_all(&args->sessions, args->force ? 0 : grace_ms,
			(struct batch){ .result = result }, err);
}

static int remove_locked(struct session *session, const struct operation_args *args,
			 struct operation_result *result, struct error *err)
{
	enum removal_mode mode = text_equal(args->choice, "save") ? REMOVAL_SAVE : REMOVAL_CHECK;
	const char *name = session->record.name;
	int trash = text_equal(args->choice, "purge")
			    ? 0
			    : removal_check(session, mode, &result->notices, err);

	guarded_files_warn_marks(session->record.project, &result->warnings);
	if (trash >= 0)
		return (trash ? trash_put : registry_remove)(session, err);
	if (!args->force)
		return fail_while(err, "remove session %s", name);
	if (trash_put(session, err) < 0)
		return -1;
	strlist_adopt(&result->notices,
		      xasprintf("%s had unapplied work: for %d days, 'agenttop restore %s' brings "
				"it back",
				name, TRASH_DAYS, name));
	return 0;
}

/* A session that is already gone, as one with --rm is after a stop, is not an error. */
static int remove_one(const struct record *record, const struct operation_args *args,
		      struct operation_result *result, struct error *err)
{
	auto_session struct session session = SESSION_INIT;
	const char *name = record->name;

	if (registry_find_same(name, record->id, &session, err) == 0 &&
	    registry_lock(&session, err) == 0)
		return remove_locked(&session, args, result, err);
	if (err->code == EBUSY)
		return fail_hint(err, "'agenttop stop %s' first, or 'agenttop rm --force %s'", name,
				 name);
	return err->code == ENOENT ? 0 : -1;
}

int operation_remove(const struct operation_args *args, struct operation_result *result,
		     struct error *err)
{
	for (size_t i = 0; !args->spare_running && i < args->sessions.count; i++)
		queue_cancel(&args->sessions.items[i]);
	if (args->force && !args->spare_running &&
	    stop_all(&args->sessions, 0, (struct batch){ result, .quiet = true }, err) < 0)
		return -1;
	for (size_t i = 0; i < args->sessions.count; i++) {
		if (remove_one(&args->sessions.items[i], args, result, err) < 0)
			operation_add_error(result, err);
		else
			operation_add_item(result, args->sessions.items[i].name);
	}
	registry_sweep();
	return 0;
}

int operation_restore(const struct operation_args *args, struct operation_result *result,
		      struct error *err)
{
	auto_volume_list struct volume_list trash = { 0 };
	const struct volume_info *newest = NULL;
	const char *wanted = args->text ?: "";
	char name[SESSION_NAME_MAX + 1];
	size_t count = 0;

	if (trash_list(&trash, err) < 0)
		return -1;
	for (size_t i = 0; i < trash.count; i++) {
		if (trash_matches(&trash.items[i], wanted)) {
			newest = &trash.items[i];
			count++;
		}
	}
	if (!newest) {
		fail(err, 0, "restore %.*s: it is not in the trash", text_name_len(wanted), wanted);
		return fail_hint(err, "'agenttop cache list' shows the trash");
	}
	if (trash_restore(newest, name, err) < 0)
		return -1;

	const char *old_name = json_text(newest->about, "session") ?: wanted;

	operation_add_item(result, name);
	result->summary = text_equal(name, old_name)
				  ? xasprintf("%s: restored", name)
				  : xasprintf("%s: restored as %s, because its name is in use",
					      old_name, name);
	if (count > 1)
		strlist_adopt(&result->notices,
			      xasprintf("the trash has %zu more: 'agenttop restore %s' brings back "
					"the next older one",
					count - 1, wanted));
	return 0;
}
