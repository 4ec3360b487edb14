/* apply.c - the operation that applies a clone's changes to its project. */
#include "sessions/clone/apply.h"
#include "core/base/text.h"
#include "sessions/clone/removal.h"
#include "sessions/mounts/watched_files.h"
#include "sessions/operations/operation.h"
#include "sessions/private/unaccepted.h"

#define EXECUTED " changed: the host may execute it, so read it first"

static void add_each(struct strlist *lines, const char *before, const struct strlist *names,
		     const char *after)
{
	strlist_each (name, names)
		strlist_adopt(lines, xasprintf("%s%s%s", before, name, after));
}

/* Those that git ignores are in no diff. A clone's ignored files never reach the project. */
static void warn_of_watched(const struct changes *changes, struct operation_result *result)
{
	auto_strlist struct strlist paths = { 0 };

	json_strings(changes->session.record.extra, WATCHED_FILES_KEY, &paths);
	strlist_each (path, &paths)
		if ((!changes->request.clone || strlist_has(&changes->result.changed, path)) &&
		    !strlist_has(&changes->executed, path))
			strlist_adopt(&result->warnings, xasprintf("%s" EXECUTED, path));
}

void operation_add_warnings(const struct changes *changes, struct operation_result *result)
{
	removal_warn_unreadable(changes, &result->warnings);
	strlist_extend(&result->warnings, &changes->result.warnings);
	add_each(&result->warnings, "", &changes->result.withheld,
		 " is left out: it is a git hook or git configuration");
	add_each(&result->warnings, "", &changes->executed, EXECUTED);
	warn_of_watched(changes, result);
	if (changes->session.record.check == CHECK_FAILED)
		strlist_adopt(
			&result->warnings,
			xasprintf("its check has failed: 'agenttop logs %s --check' shows why",
				  changes->session.record.name));
	unaccepted_warn(&changes->session.record, changes->request.clone, "this leaves out",
			&result->warnings);
	add_each(&result->warnings, "", &changes->result.large,
		 " is left out: it is too large to compare");
	add_each(&result->warnings, "the clone's ", &changes->result.other_refs,
		 " has commits that are not checked out there, and are left out");
}

static char *summarise(const struct changes *changes, const struct apply_options *options,
		       size_t count)
{
	struct buffer line = { 0 };

	buffer_printf(&line, "%s: ", changes->session.record.name);
	if (!count && !changes->result.branch.count)
		buffer_add_text(&line, "nothing new to apply");
	else
		buffer_printf(&line, "%s %zu file%s to the %s%s",
			      options->dry_run ? "would apply" : "applied", count,
			      count == 1 ? "" : "s", options->branch ? "branch " : "project",
			      options->branch ?: "");
	strlist_each (landed, &changes->result.landed) {
		auto_free char *safe = text_sanitise(landed);

		buffer_printf(&line, "; %s", safe);
	}
	if (changes->result.conflicts.count)
		buffer_printf(&line, "; %zu in conflict", changes->result.conflicts.count);
	else if ((options->paths.count || options->hunks.count) && changes->result.unapplied.count)
		buffer_add_text(&line, "; the rest stays unapplied");
	if (changes->executed.count)
		buffer_printf(&line, "; the host may execute %zu of them", changes->executed.count);
	if (changes->result.withheld.count)
		buffer_printf(&line, "; %zu left out", changes->result.withheld.count);
	if (changes->result.kept.count)
		buffer_printf(&line, "; kept your work in %zu file%s", changes->result.kept.count,
			      changes->result.kept.count == 1 ? "" : "s");
	return buffer_take(&line);
}

static void add_notices(const struct changes *changes, const struct apply_options *options,
			struct operation_result *result)
{
	const struct strlist *reverted = &changes->result.reverted;
	const char *name = changes->session.record.name;

	add_each(&result->notices, "kept your uncommitted work in ", &changes->result.kept,
		 ", which the clone dropped");
	if (changes->result.kept.count)
		strlist_adopt(&result->notices,
			      xasprintf("'agenttop apply %s --force' drops it here too", name));
	add_each(&result->warnings, "the clone replaced most of your uncommitted lines in ",
		 &changes->result.replaced,
		 options->dry_run ? "" : "; 'agenttop undo' brings them back");
	if (reverted->count)
		strlist_adopt(&result->notices,
			      xasprintf("the project no longer has what was applied to %s%s; "
					"'agenttop apply %s --again' brings it back",
					reverted->items[0],
					reverted->count > 1 ? " and other files" : "", name));
	if ((result->item_count || changes->result.landed.count) && !options->branch &&
	    !options->dry_run)
		strlist_add(&result->notices, "'agenttop undo' in the project reverses this");
}

static void add_conflicts(const struct strlist *paths, struct operation_result *result)
{
	strlist_each (path, paths)
		string_set(&operation_add_item(result, path)->detail, "conflict");
}

static void report_failure(const struct script_result *found, struct operation_result *result)
{
	add_each(&result->notices, "conflict in ", &found->conflicts, "");
	add_each(&result->notices, "conflict in ", &found->dropped, "");
	add_each(&result->notices, "unresolved conflict in ", &found->unresolved, "");
	add_conflicts(&found->conflicts, result);
	add_conflicts(&found->dropped, result);
	add_conflicts(&found->unresolved, result);
}

static void report_markers(const struct script_result *found, struct operation_result *result)
{
	for (size_t i = 0; i < result->item_count; i++)
		if (strlist_has(&found->marked, result->items[i].name))
			string_set(&result->items[i].detail, "conflict");
	strlist_each (path, &found->conflicts)
		strlist_adopt(&result->notices,
			      xasprintf("conflict in %s: %s", path,
					strlist_has(&found->marked, path)
						? "resolve it between its markers"
						: "it can have no markers, so it stays unapplied"));
	result->status = 1;
}

int operation_apply(const struct operation_args *args, struct operation_result *result,
		    struct error *err)
{
	struct apply_options options = {
		args->branch,  args->project,
		args->dry_run, args->again,
		args->force,   args->markers,
		args->paths,   args->hunks,
		args->text,    .commit = text_equal(args->kind, "commit")
	};
	auto_changes struct changes changes = CHANGES_INIT;
	auto_strlist struct strlist paths = { 0 };
	auto_json cJSON *files = NULL;

	if (operation_find_session(args, &changes.session, err) < 0 ||
	    changes_load(&changes, err) < 0)
		return -1;

	auto_free char *moved = args->project ? realpath(args->project, NULL) : NULL;

	if (changes.top &&
	    operation_resolve_paths(&args->paths, moved ?: changes.top, &paths, err) < 0)
		return -1;
	options.paths = paths;
	if (apply_changes(&changes, &options, &files, err) < 0) {
		report_failure(&changes.result, result);
		return -1;
	}
	operation_add_files(result, files);
	result->summary = summarise(&changes, &options, result->item_count);
	if (changes.result.conflicts.count)
		report_markers(&changes.result, result);
	add_notices(&changes, &options, result);
	operation_add_warnings(&changes, result);
	return 0;
}
