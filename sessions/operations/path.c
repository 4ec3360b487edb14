/* path.c - the operation that finds a session's work tree, and checks that the host can use it. */
#include <errno.h>

#include "core/base/text.h"
#include "sessions/clone/changes.h"
#include "sessions/clone/clone.h"
#include "sessions/clone/host_audit.h"
#include "sessions/clone/host_objects.h"
#include "sessions/operations/operation.h"

#define PATHS_SHOWN 3
#define PATH_LEN_SHOWN 100

/* A keeper of an earlier release gives its session the file that is on disk. */
static int link_objects(struct session *session, const char *tree, struct operation_result *result,
			struct error *err)
{
	if (!host_objects_are_missing(tree))
		return 0;
	if (record_has_ended(&session->record))
		return registry_lock(session, err) < 0 ? -1 : host_objects_link(tree, err);
	strlist_adopt(&result->warnings,
		      xasprintf("an earlier agenttop runs session %s, so git on the host lacks the "
				"clone's history until 'agenttop restart %s'",
				session->record.name, session->record.name));
	return 0;
}

static int check_clone(const struct changes *changes, bool force, struct operation_result *result,
		       struct error *err)
{
	const struct record *record = &changes->session.record;
	auto_strlist struct strlist paths = { 0 };
	auto_buffer struct buffer text = { 0 };

	host_audit_list(&changes->request, &paths);
	if (!paths.count && !record_has_ended(record))
		strlist_adopt(&result->notices,
			      xasprintf("session %s is running, and can still add a repository or "
					"editor settings that the host would run",
					record->name));
	if (!paths.count)
		return 0;

	auto_free char *names = strlist_join_some(&paths, PATHS_SHOWN, PATH_LEN_SHOWN);

	buffer_printf(&text, "git or an editor may run what has changed in the clone of %s: %s",
		      record->name, names);
	if (force) {
		strlist_add(&result->warnings, text.data);
		return 0;
	}
	fail(err, 0, "%s", text.data);
	return fail_hint(err, "look at that with 'agenttop exec %s --ended', or add --force",
			 record->name);
}

int operation_path(const struct operation_args *args, struct operation_result *result,
		   struct error *err)
{
	auto_changes struct changes changes = CHANGES_INIT;
	const struct request *request = &changes.request;
	const char *name = changes.session.record.name;

	if (operation_find_session(args, &changes.session, err) < 0 ||
	    changes_load(&changes, err) < 0)
		return -1;
	if (!request->project)
		return fail(err, 0, "session %s has no project", name);

	auto_free char *tree =
		request->clone ? clone_path(request, CLONE_TREE) : xstrdup(request->project);

	if (access(tree, F_OK) < 0)
		return request->clone && errno == ENOENT
			       ? fail(err, 0, "session %s has no clone until it starts", name)
			       : fail(err, errno, "use the work tree %s", tree);
	if (request->clone && (check_clone(&changes, args->force, result, err) < 0 ||
			       link_objects(&changes.session, tree, result, err) < 0))
		return -1;
	operation_add_item(result, tree);
	return 0;
}
