/* sync.c - the operation that moves a clone's work onto its project. */
#include "sessions/clone/sync.h"
#include "core/base/text.h"
#include "sessions/client/check_client.h"
#include "sessions/clone/clone.h"
#include "sessions/operations/operation.h"

/* More than this many files are not named to an agent, or in a line. */
#define PROMPT_FILES_MAX 50
#define LINE_FILES_MAX 3

static void add_names(struct buffer *text, const struct strlist *paths, size_t limit)
{
	auto_free char *names = strlist_join_some(paths, limit, -1);
	auto_free char *safe = text_sanitise(names);

	buffer_add_text(text, safe);
}

static char *describe(const struct script_result *found, const struct strlist *conflicts)
{
	const char *behind = found->behind.count ? found->behind.items[0] : "0";
	size_t files = found->added.count + found->changed.count + found->deleted.count;
	auto_free char *branch = text_sanitise(found->branch.count ? found->branch.items[0] : "");
	struct buffer line = { 0 };

	if (found->state.count)
		buffer_printf(&line, "synced with %s: %lld commit%s, %zu file%s",
			      *branch ? branch : "the project", strtoll(behind, NULL, 10),
			      text_equal(behind, "1") ? "" : "s", files, files == 1 ? "" : "s");
	else if (!conflicts->count)
		buffer_add_text(&line, "up to date");
	if (conflicts->count) {
		buffer_add_text(&line,
				found->state.count ? "; conflict in " : "unresolved conflict in ");
		add_names(&line, conflicts, LINE_FILES_MAX);
	}
	return buffer_take(&line);
}

static int ask_agent(struct record *record, const struct strlist *conflicts, struct error *err)
{
	auto_operation_result struct operation_result sent = { 0 };
	auto_buffer struct buffer text = { 0 };

	if (record_has_ended(record)) {
		fail(err, 0, "it has ended");
		return fail_hint(err, "'agenttop start %s', and then sync it with --resolve again",
				 record->name);
	}
	buffer_add_text(&text, "Your work was moved onto the project's latest changes, and "
			       "conflicts with them in: ");
	add_names(&text, conflicts, PROMPT_FILES_MAX);
	buffer_add_text(&text, ". Resolve each conflict so that both your work and the project's "
			       "are kept, and remove "
			       "the markers (<<<<<<< session, =======, >>>>>>> project). A file "
			       "without markers is binary, "
			       "or was moved or deleted on one side. No git merge or rebase is "
			       "under way: just edit the files.");
	return operation_send(&(struct operation_args){ .sessions = { record, 1 },
							.text = buffer_text(&text),
							.enter = true,
							.when_idle = true },
			      &sent, err);
}

static void add_notice(struct operation_result *result, const char *name, const char *before,
		       const struct strlist *paths, const char *after)
{
	auto_buffer struct buffer names = { 0 };

	add_names(&names, paths, LINE_FILES_MAX);
	if (paths->count)
		strlist_adopt(&result->notices,
			      xasprintf("%s: %s %s, %s", name, before, buffer_text(&names), after));
}

static void add_notices(const struct changes *changes, const struct strlist *conflicts,
			bool resolve, struct operation_result *result)
{
	const struct script_result *found = &changes->result;
	const char *name = changes->session.record.name;
	auto_free char *tree = clone_path(&changes->request, CLONE_TREE);

	strlist_each (warning, &found->warnings)
		strlist_adopt(&result->warnings, xasprintf("%s: %s", name, warning));
	add_notice(result, name, "brought back your uncommitted work in", &found->kept,
		   "which the clone dropped");
	add_notice(result, name, "the project no longer has what was applied to", &found->reverted,
		   "so that is unapplied again");
	add_notice(result, name, "the project has edited or moved what was applied to",
		   &found->replaced, "and the clone now has that version");
	strlist_each (path, &found->unresolved)
		if (!strlist_has(&found->marked, path))
			strlist_adopt(&result->notices,
				      xasprintf("%s: %s can have no markers: the clone has the "
						"session's version, or the project's if the "
						"session deleted it; change or delete it there, or "
						"keep it with 'agenttop apply %s --force'",
						name, path, name));
	if (conflicts->count && !resolve)
		strlist_adopt(&result->notices, xasprintf("'agenttop sync %s --resolve' asks its "
							  "agent, or edit the files in %s",
							  name, tree));
	if ((conflicts->count || found->replaced.count) && found->state.count)
		strlist_adopt(&result->notices,
			      xasprintf("'agenttop undo %s' reverses this sync", name));
}

static int sync_session(const struct record *record, bool resolve, struct operation_result *result,
			struct error *err)
{
	auto_changes struct changes changes = CHANGES_INIT;
	auto_strlist struct strlist conflicts = { 0 };

	if (registry_find_same(record->name, record->id, &changes.session, err) < 0 ||
	    changes_load(&changes, err) < 0 || sync_clone(&changes, err) < 0)
		return fail_while(err, "sync %s", record->name);
	if (changes.result.state.count)
		check_client_outdate(&changes.session);
	strlist_extend(&conflicts, &changes.result.conflicts);
	strlist_each (path, &changes.result.unresolved)
		strlist_add_once(&conflicts, path);

	struct operation_item *item = operation_add_item(result, record->name);
	auto_free char *line = describe(&changes.result, &conflicts);
	bool asks = resolve && conflicts.count;
	int status = asks ? ask_agent(&changes.session.record, &conflicts, err) : 0;

	item->detail = xasprintf("%s%s", line,
				 asks && status == 0 ? "; asked its agent to resolve it" : "");
	item->status = conflicts.count > 0;
	result->status |= item->status;
	add_notices(&changes, &conflicts, resolve, result);
	return status < 0 ? fail_while(err, "ask %s to resolve the conflict", record->name) : 0;
}

int operation_sync(const struct operation_args *args, struct operation_result *result,
		   struct error *err)
{
	size_t conflicting = 0;

	for (size_t i = 0; i < args->sessions.count; i++) {
		struct error failure = { 0 };

		if (sync_session(&args->sessions.items[i], args->resolve, result, &failure) < 0)
			operation_add_error(result, &failure);
	}
	for (size_t i = 0; i < result->item_count; i++)
		conflicting += result->items[i].status;
	if (result->item_count == 1)
		result->summary =
			xasprintf("%s: %s", result->items[0].name, result->items[0].detail);
	else if (result->item_count)
		result->summary = xasprintf("synced %zu sessions, %zu with conflicts",
					    result->item_count, conflicting);
	return 0;
}
