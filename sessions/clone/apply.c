/* apply.c - apply a clone's work to its project, and note that in its record. */
#include "sessions/clone/apply.h"

#include "core/base/fd.h"
#include "core/base/message.h"
#include "core/base/symlinks.h"
#include "core/base/text.h"
#include "core/control/keeper_client.h"
#include "core/gc/session_gc.h"
#include "core/registry/audit_log.h"
#include "core/registry/clone_forecast.h"
#include "sessions/clone/clone.h"
#include "sessions/clone/landing.h"
#include "sessions/clone/staged_write.h"
#include "sessions/git/repository.h"
#include "sessions/policy/request_validate.h"
#include "sessions/private/unaccepted.h"

#define APPLY_LOCK_FILE "apply.lock"

static void add_arguments(struct strlist *arguments, const char *kind, const struct strlist *texts)
{
	strlist_each (text, texts)
		strlist_adopt(arguments, xasprintf("%s:%s", kind, text));
}

static int write_files(struct changes *changes, const struct apply_options *options,
		       struct strlist *arguments, cJSON **files, struct error *err)
{
	auto_checkpoints struct checkpoints store = CHECKPOINTS_INIT;
	auto_strlist struct strlist withheld = { 0 }, others = { 0 };
	struct staged_write_options write = { SCRIPT_APPLY, "apply", .dry_run = options->dry_run,
					      .extend = options->commit ? landing_add_commit : NULL,
					      .context = (void *)options };

	if (changes_list_executed(changes, &withheld, &others, err) < 0 ||
	    checkpoints_open_project(&store, changes->top, err) < 0)
		return -1;
	add_arguments(arguments, "withheld", &withheld);
	add_arguments(arguments, "path", &options->paths);
	add_arguments(arguments, "hunk", &options->hunks);
	if (store.enabled && !options->dry_run && checkpoints_scan(&store, err) < 0)
		message_warning("only the files that are replaced are saved first: %s", err->text);
	return staged_write_run(changes, &store, &write, arguments, files, err);
}

static void describe_each(cJSON *files, const char *kind, const struct strlist *paths)
{
	strlist_each (path, paths) {
		cJSON *file = json_push_object(files);

		json_put_text(file, "kind", kind);
		json_put_text(file, "path", path);
	}
}

static int write_branch(struct changes *changes, const struct apply_options *options,
			const char *flags, cJSON **files, struct error *err)
{
	int status = landing_write_branch(changes, options, flags, err);

	*files = cJSON_CreateArray();
	describe_each(*files, "added", &changes->result.added);
	describe_each(*files, "changed", &changes->result.changed);
	describe_each(*files, "deleted", &changes->result.deleted);
	return status;
}

static int find_project(struct changes *changes, const char *moved_to, struct error *err)
{
	auto_git_dirs struct git_dirs dirs = { 0 };

	if (moved_to && request_move_project(&changes->request, moved_to, err) < 0)
		return -1;
	string_set(&changes->top, changes->request.project);

	auto_free char *real = symlinks_resolve_new(changes->top);

	if (!text_equal(real, changes->top))
		fail(err, 0, "%s has become a link to %s", changes->top, real);
	else if (access(real, F_OK) < 0)
		fail(err, 0, "its project %s no longer exists", real);
	else if (!repository_find_dirs(real, &dirs))
		fail(err, 0, "%s is %s a git repository", real, moved_to ? "not" : "no longer");
	else
		return 0;
	return fail_hint(err, "if the project has moved, 'agenttop apply %s -p DIR' applies there",
			 changes->session.record.name);
}

/* Stores the new path of a project that has left its old one, for `start` and `rm`. */
static void record_move(struct changes *changes)
{
	struct session *session = &changes->session;
	struct error err;

	if (!session->record.project || access(session->record.project, F_OK) == 0)
		return;

	auto_json cJSON *stored = json_load(session->dir, LAUNCH_FILE, LAUNCH_VERSION, &err);
	cJSON *moved = request_to_json(&changes->request), *first = json_get(stored, "request");

	/* `changes` has the request without its variables. */
	json_put(moved, "env",
		 cJSON_Duplicate(json_get(first, "env"), true) ?: cJSON_CreateArray());
	json_put(moved, "settings_env",
		 cJSON_Duplicate(json_get(first, "settings_env"), true) ?: cJSON_CreateArray());
	if (!stored)
		cJSON_Delete(moved);
	else
		json_put(stored, "request", moved);
	if (!stored || json_save(session->dir, LAUNCH_FILE, LAUNCH_VERSION, stored, &err) < 0) {
		message_warning("%s", err.text);
		return;
	}
	string_set(&session->record.project, changes->top);
	json_put_text(record_extra(&session->record), RECORD_FIRST_PROJECT,
		      changes->request.first_project);
}

void apply_mark_record(struct changes *changes)
{
	struct session *session = &changes->session;
	bool has_work = script_result_has_work(&changes->result);
	struct error ignored;

	/* An ended clone with nothing left to apply gets no new forecast. */
	unlinkat(session->dir, FORECAST_FILE, 0);
	if (session->lock < 0) {
		keeper_client_set_applied(session, !has_work);
		return;
	}
	record_move(changes);
	unaccepted_update_items(&session->record);
	json_put_bool(record_extra(&session->record), RECORD_UNAPPLIED, has_work);
	unapplied_set_applied(&session->record, !has_work);
	record_save(session->dir, &session->record, &ignored);
}

static void record_applied(struct changes *changes, const char *branch)
{
	auto_json cJSON *data = cJSON_CreateObject();

	json_put_text(data, "branch", branch);
	json_put_int(data, "files", (int64_t)changes->result.changed.count);
	audit_log_add(changes->session.record.name, "applied", data);
	apply_mark_record(changes);
}

int apply_lock(struct changes *changes, const char *moved_to, struct error *err)
{
	/* One at a time, so that each merges with the previous one's result. */
	auto_fd int lock = storage_lock(APPLY_LOCK_FILE, err);

	/* A running session's keeper owns the record, and does its own check at exit. */
	if (lock < 0 || (registry_lock(&changes->session, err) < 0 && err->code != EBUSY) ||
	    find_project(changes, moved_to, err) < 0)
		return -1;
	return take_fd(&lock);
}

static int explain_failure(const struct changes *changes, bool markers, struct error *err)
{
	const char *name = changes->session.record.name;
	auto_free char *tree = clone_path(&changes->request, CLONE_TREE);

	if (changes->result.dropped.count) {
		fail(err, 0,
		     "its clone dropped uncommitted work of yours and then edited the same lines, "
		     "so nothing was changed");
		fail_hint(err,
			  "--force takes the clone's version; 'agenttop apply %s --branch NAME' "
			  "gives you its work to merge by hand",
			  name);
	} else if (changes->result.conflicts.count && markers) {
		fail(err, 0, "a file that it cannot merge is in the way, so nothing was changed");
		fail_hint(err, "git ignores it, it is in a nested repository, or a program is "
			       "writing it; move it away, or name other paths after --");
	} else if (changes->result.conflicts.count) {
		fail(err, 0, "it conflicts with the project, so nothing was changed");
		fail_hint(err,
			  "'agenttop sync %s --resolve' hands the conflict to its agent, and "
			  "--markers writes it to your files; "
			  "'agenttop apply %s --branch NAME' gives you its work to merge by hand",
			  name, name);
	} else if (changes->result.unresolved.count) {
		fail_hint(err,
			  "resolve them in %s, or ask its agent with 'agenttop sync %s --resolve'; "
			  "--force takes the files as they are",
			  tree, name);
	} else if (!*err->hint) {
		fail_hint(err, "nothing was changed; the session's files are in %s", tree);
	}
	return fail_while(err, "apply %s", name);
}

int apply_changes(struct changes *changes, const struct apply_options *options, cJSON **files,
		  struct error *err)
{
	const char *name = changes->session.record.name;
	auto_strlist struct strlist arguments = { 0 };

	if (!changes->request.clone) {
		fail(err, 0, "apply %s: it has no clone, so its changes are in the project already",
		     name);
		return fail_hint(err,
				 "a session that is started with --clone keeps its work separate");
	}
	strlist_adopt(&arguments,
		      xasprintf("%s,%s,%s,%s,%s", options->dry_run ? "dry-run" : "",
				options->again ? "again" : "", options->force ? "force" : "",
				options->project ? "moved" : "",
				options->markers ? "markers" : ""));

	auto_fd int lock = apply_lock(changes, options->project, err);

	if (lock < 0 ||
	    (options->branch ? write_branch(changes, options, arguments.items[0], files, err)
			     : write_files(changes, options, &arguments, files, err)) < 0)
		return explain_failure(changes, options->markers, err);
	strlist_extend(&changes->result.changed, &changes->result.added);
	strlist_extend(&changes->result.changed, &changes->result.deleted);
	changes_find_executed(changes);
	if (!options->dry_run)
		record_applied(changes, options->branch);
	return 0;
}
