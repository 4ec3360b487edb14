/* diff.c - the operation that shows what a session changed. */
#include "core/base/text.h"
#include "sessions/checkpoint/checkpoint.h"
#include "sessions/clone/changes.h"
#include "sessions/operations/operation.h"

/* A removed session has no request any more, and its store names the project. */
static int load_removed(const char *wanted, struct changes *changes, struct error *err)
{
	auto_checkpoints struct checkpoints store = CHECKPOINTS_INIT;

	if (checkpoints_find(&store, wanted, false, false, err) < 0)
		return -1;
	changes->request.project = xstrdup(store.tree.project);
	changes->request.user_home = storage_user_home();
	return 0;
}

static int diff_checkpoints(const struct operation_args *args, const struct strlist *options,
			    struct changes *changes, struct operation_result *result,
			    struct error *err)
{
	if (operation_diff_checkpoints(args, options, &changes->result.changed, result, err) < 0)
		return -1;
	/* A checkpoint's paths start at the project, also in a sub-folder of a repository. */
	string_set(&changes->top, changes->request.project);
	changes_find_executed(changes);
	return 0;
}

static int diff_with_git(const struct operation_args *args, const struct strlist *options,
			 struct changes *changes, struct operation_result *result,
			 struct error *err)
{
	const char *project = changes->request.project;
	auto_strlist struct strlist paths = { 0 };

	if ((project && operation_resolve_paths(&args->paths, project, &paths, err) < 0) ||
	    changes_diff(changes, skip_prefix(args->kind ?: "", "unapplied") != NULL, options,
			 &paths, err) < 0)
		return -1;
	result->output = changes->result.patch;
	changes->result.patch = (struct buffer){ 0 };
	return 0;
}

static const char *options_of(const char *kind)
{
	if (text_equal(kind, "whole") || text_equal(kind, "unapplied"))
		return "--patch --full-index";
	if (text_equal(kind, "binary"))
		return "--patch --binary";
	return text_equal(kind, "stat") || text_equal(kind, "unapplied-stat") ? "--stat --summary"
									      : "--patch";
}

int operation_diff(const struct operation_args *args, struct operation_result *result,
		   struct error *err)
{
	auto_changes struct changes changes = CHANGES_INIT;
	auto_strlist struct strlist options = { 0 };
	bool removed = !args->sessions.count && args->wanted;

	strlist_split(&options, options_of(args->kind), " ");
	if (removed ? load_removed(args->wanted, &changes, err) < 0
		    : operation_find_session(args, &changes.session, err) < 0 ||
			      changes_load(&changes, err) < 0)
		return -1;

	bool stored = removed || args->turn ||
		      (!changes.request.clone && changes.session.record.changes.known);

	if ((stored ? diff_checkpoints : diff_with_git)(args, &options, &changes, result, err) < 0)
		return -1;
	operation_add_warnings(&changes, result);
	return 0;
}
