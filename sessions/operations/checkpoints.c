/* checkpoints.c - the operations that list, take and return to checkpoints, and show a turn. */
#include <inttypes.h>
#include <string.h>

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "sessions/checkpoint/patch.h"
#include "sessions/checkpoint/session_report.h"
#include "sessions/checkpoint/turn.h"
#include "sessions/checkpoint/undo.h"
#include "sessions/client/check_client.h"
#include "sessions/clone/changes.h"
#include "sessions/operations/operation.h"
#include "sessions/private/unaccepted.h"

#define NOTICES_MAX 20

static int open_store(const struct operation_args *args, bool writes, bool create,
		      struct checkpoints *store, struct error *err)
{
	const char *wanted = args->sessions.count ? args->sessions.items[0].id : args->wanted;

	return checkpoints_find(store, wanted, writes, create, err);
}

static void warn_of_copies(const struct operation_args *args, const char *consequence,
			   struct operation_result *result)
{
	const char *wanted = args->sessions.count ? args->sessions.items[0].id : args->wanted;
	auto_session struct session session = SESSION_INIT;

	if (wanted && registry_find(wanted, &session, &(struct error){ 0 }) == 0)
		unaccepted_warn(&session.record, false, consequence, &result->warnings);
}

int operation_checkpoint_list(const struct operation_args *args, struct operation_result *result,
			      struct error *err)
{
	auto_checkpoints struct checkpoints store = CHECKPOINTS_INIT;

	if (open_store(args, false, false, &store, err) < 0)
		return -1;

	auto_json cJSON *list = checkpoints_list(&store);
	auto_free char *text = json_to_string(list);

	buffer_add_text(&result->output, text);
	return 0;
}

int operation_checkpoint_save(const struct operation_args *args, struct operation_result *result,
			      struct error *err)
{
	auto_checkpoints struct checkpoints store = CHECKPOINTS_INIT;
	const cJSON *entry;

	warn_of_copies(args, "no checkpoint holds", result);
	if (open_store(args, false, true, &store, err) < 0 ||
	    !(entry = checkpoint_take(&store, CHECKPOINT_MANUAL, args->text, err)))
		return fail_while(err, "take a checkpoint");
	operation_add_item(result, json_text(entry, "id"));
	return 0;
}

int operation_resolve_paths(const struct strlist *typed, const char *project, struct strlist *paths,
			    struct error *err)
{
	auto_free char *here = realpath(".", NULL);
	const char *base = here && path_within(here, project) ? here : project;

	strlist_each (word, typed) {
		auto_free char *path = path_resolve(base, word);

		if (!*word || !path_within(path, project))
			return fail_usage(err, "'%s' is no path in the project %s", word, project);
		strlist_add(paths, path_within(path, project));
	}
	return 0;
}

void operation_add_files(struct operation_result *result, const cJSON *files)
{
	const cJSON *file;

	cJSON_ArrayForEach (file, files) {
		const char *path = json_text(file, "path"), *from = json_text(file, "from");
		auto_free char *name = from ? xasprintf("%s -> %s", from, path) : xstrdup(path);

		string_set(&operation_add_item(result, name)->detail, json_text(file, "kind"));
	}
}

static void note_undo(struct checkpoints *store, const char *name, const char *id)
{
	auto_session struct session session = SESSION_INIT;
	struct error ignored;

	session_report_changes(store, name, id, changes_count_moved);
	if (registry_find_same(name, id, &session, &ignored) == 0)
		check_client_outdate(&session);
}

static int reverse(const struct operation_args *args, bool redo, struct operation_result *result,
		   struct error *err)
{
	auto_checkpoints struct checkpoints store = CHECKPOINTS_INIT;
	auto_undo_result struct undo_result undone = { 0 };
	auto_strlist struct strlist paths = { 0 };
	struct undo_options options = { redo, args->to, args->expected, args->dry_run, &paths };

	warn_of_copies(args, "this does not reverse", result);
	if (open_store(args, true, false, &store, err) < 0 ||
	    operation_resolve_paths(&args->paths, store.tree.project, &paths, err) < 0)
		return -1;
	if (undo_run(&store, &options, &undone, err) < 0) {
		strlist_each (path, &undone.conflicts)
			strlist_adopt(&result->notices, xasprintf("conflict in %s", path));
		return -1;
	}

	const cJSON *session;

	/* Without a session, it may have reversed a turn of any. */
	cJSON_ArrayForEach (session, store.sessions)
		if (!args->dry_run && json_int(session, "turns", 0) &&
		    (store.session_id ? text_equal(session->string, store.session_id)
				      : !json_bool(session, "clone")))
			note_undo(&store, json_text(session, "name"), session->string);

	static const char *const verbs[][2] = { { "undid", "would undo" },
						{ "redid", "would redo" },
						{ "returned to", "would return to" } };
	int count = cJSON_GetArraySize(undone.files);

	operation_add_files(result, undone.files);
	buffer_add_text(&result->output, undone.id);
	result->summary = xasprintf("%s %s: %d file%s", verbs[args->to ? 2 : redo][args->dry_run],
				    undone.title, count, count == 1 ? "" : "s");
	return 0;
}

int operation_undo(const struct operation_args *args, struct operation_result *result,
		   struct error *err)
{
	return reverse(args, false, result, err);
}

int operation_redo(const struct operation_args *args, struct operation_result *result,
		   struct error *err)
{
	return reverse(args, true, result, err);
}

/* A patch cannot show git's own files, nor those whose content is not stored. */
static void note_unshown(const struct checkpoints *store, const struct changeset *set,
			 struct operation_result *result)
{
	size_t count = 0;

	changeset_each (change, set) {
		bool skipped = (change->old.mode | change->new.mode) & FILE_SKIPPED;
		const char *what = !change->old.mode   ? "created"
				   : !change->new.mode ? "deleted"
						       : "changed";
		enum path_kind kind = path_kind_of(change->path, store->tree.index);

		if ((kind == PATH_FILE
			     ? skipped
			     : kind == PATH_GIT_STATE &&
				       file_state_has_content(change->old.mode ? &change->old
									       : &change->new)) &&
		    ++count <= NOTICES_MAX)
			strlist_adopt(
				&result->notices,
				xasprintf("%s was %s too%s", change->path + (*change->path == '/'),
					  what,
					  skipped ? ", and its content is in no checkpoint" : ""));
	}
	if (count > NOTICES_MAX)
		strlist_adopt(&result->notices, xasprintf("and %zu more", count - NOTICES_MAX));
}

int operation_diff_checkpoints(const struct operation_args *args, const struct strlist *options,
			       struct strlist *changed, struct operation_result *result,
			       struct error *err)
{
	auto_checkpoints struct checkpoints store = CHECKPOINTS_INIT;
	auto_changeset struct changeset set = { 0 };
	auto_strlist struct strlist paths = { 0 };
	int64_t turn = 0, missing = 0;

	if (args->turn && !text_equal(args->turn, "last") &&
	    (units_parse_count(args->turn, &turn, err) < 0 || turn < 1))
		return fail_usage(err, "--turn takes a number from 1, or 'last'");
	if (open_store(args, false, false, &store, err) < 0 ||
	    operation_resolve_paths(&args->paths, store.tree.project, &paths, err) < 0 ||
	    (args->turn ? checkpoints_turn_changes(&store, turn, &set, err)
			: checkpoints_session_changes(&store, store.session_id, &set, &missing,
						      err)) < 0)
		return -1;
	if (missing > 0)
		strlist_adopt(
			&result->warnings,
			xasprintf(
				"%" PRId64
				" of the turns of session %s are no longer kept, and are left out",
				missing, store.session));
	changeset_each (change, &set)
		if (!path_is_chosen(change->path, &paths))
			change->new = change->old;
	changeset_sort(&set);
	note_unshown(&store, &set, result);
	changeset_each (change, &set)
		if (!path_in_git(change->path) && !S_ISDIR(change->old.mode | change->new.mode))
			strlist_add(changed, change->path);
	return patch_render(store.objects, store.path, &set, options, &result->output, err);
}
