/*
 * sync.c - write what sync.sh has staged to a clone.
 *
 * The files, git's references and index, and the clone's base change in one transaction, which
 * `undo` reverses. The checkpoint store stays locked, so a turn that begins meanwhile is saved
 * after it.
 */
#include "sessions/clone/sync.h"

#include "core/base/fd.h"
#include "core/base/message.h"
#include "core/base/path.h"
#include "core/registry/audit_log.h"
#include "sessions/checkpoint/session_report.h"
#include "sessions/checkpoint/turn.h"
#include "sessions/clone/apply.h"
#include "sessions/clone/clone.h"
#include "sessions/clone/staged_write.h"
#include "sessions/clone/warm.h"
#include "sessions/policy/path_patterns.h"
#include "sessions/private/private_copies.h"

#define GIT_PATHS ".git/HEAD .git/index .git/refs/heads .git/logs .git/objects/pack"

static int save_first(struct checkpoints *store, struct error *err)
{
	if (!store->enabled)
		return 0;
	if (checkpoints_scan(store, err) == 0)
		return checkpoints_end_turns(store, err);
	message_warning("only the files that are replaced are saved first: %s", err->text);
	return 0;
}

/* See sync.sh. A file of the project may have come to match --hide since the clone was made. */
static int list_arguments(const struct request *request, struct strlist *arguments,
			  struct error *err)
{
	auto_strlist struct strlist warm = { 0 }, hidden = { 0 };

	warm_arguments(request, &warm);
	strlist_add(arguments, warm.items[1]);
	if (path_patterns_list_hidden(request, &hidden, err) < 0)
		return -1;
	strlist_each (path, &hidden)
		if (!strlist_has(&request->hide, path) && path_within(path, request->project))
			strlist_add(arguments, path_within(path, request->project));
	return 0;
}

static int explain_failure(const struct changes *changes, struct error *err)
{
	auto_free char *tree = clone_path(&changes->request, CLONE_TREE);

	if (!changes->result.conflicts.count)
		return -1;
	fail(err, 0, "%s is in the way in its clone, so nothing was changed",
	     changes->result.conflicts.items[0]);
	return fail_hint(
		err, "git ignores it there, or a program is writing it; move it away in %s", tree);
}

static void record_synced(struct changes *changes, struct checkpoints *store)
{
	struct record *record = &changes->session.record;
	auto_private_copies struct private_copies copies = PRIVATE_COPIES_INIT;
	auto_json cJSON *data = cJSON_CreateObject();
	struct error err;

	if (private_copies_open(&copies, record, -1, &err) < 0)
		message_warning("%s", err.text);
	drop_fd(&copies.dir);
	json_put_int(data, "conflicts", (int64_t)changes->result.conflicts.count);
	audit_log_add(record->name, "synced", data);
	apply_mark_record(changes);
	drop_fd(&changes->session.lock);
	if (record->changes.known)
		session_report_changes(store, record->name, record->id, changes_count_moved);
}

int sync_clone(struct changes *changes, struct error *err)
{
	static const struct staged_write_options options = { SCRIPT_SYNC, "sync",
							     .git_paths = GIT_PATHS };
	const struct record *record = &changes->session.record;
	auto_checkpoints struct checkpoints store = CHECKPOINTS_INIT;
	auto_strlist struct strlist arguments = { 0 };
	auto_json cJSON *files = NULL;

	if (!changes->request.clone) {
		fail(err, 0, "it has no clone, so it works in the project already");
		return fail_hint(err,
				 "a session that is started with --clone keeps its work separate");
	}

	auto_fd int lock = apply_lock(changes, NULL, err);

	if (lock < 0 || checkpoints_open_session(&store, record, err) < 0 ||
	    checkpoints_refuse_working(record->name, record->id, err) < 0 ||
	    list_arguments(&changes->request, &arguments, err) < 0 || save_first(&store, err) < 0)
		return -1;
	if (staged_write_run(changes, &store, &options, &arguments, &files, err) < 0)
		return explain_failure(changes, err);
	if (changes->result.state.count)
		record_synced(changes, &store);
	return 0;
}
