/*
 * warm.c - choose the ignored files that a new clone gets, and report those that it lacks.
 *
 * create.sh finds them, and agenttop-copy copies them. The names come from the project.
 */
#include "sessions/clone/warm.h"

#include "core/base/fd.h"
#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "sessions/policy/left_out.h"
#include "sessions/tools/tool_table.h"

#define LEFT_OUT_BYTES_MAX ((size_t)16 << 20)
#define REPORTED_MAX 20

static char *join_names(bool outputs)
{
	auto_strlist struct strlist names = { 0 };

	tool_each (tool)
		split_each (name, (outputs ? tool->outputs : tool->dependencies) ?: "", " ")
			strlist_add_once(&names, name);
	return strlist_join(&names, " ");
}

void warm_arguments(const struct request *request, struct strlist *arguments)
{
	strlist_add(arguments, request->no_warm ? "cold" : "warm");
	strlist_adopt(arguments, join_names(false));
	strlist_adopt(arguments, join_names(true));
	strlist_adopt(arguments, strlist_join(&request->settings_clone_include, "\n"));
	strlist_extend(arguments, &request->clone_include);
}

static void report_path(struct policy *policy, const char *kind, const char *path)
{
	auto_free char *quoted = text_quote(path);
	auto_free char *include = xasprintf("--clone-include %s copies it", quoted);
	auto_free char *large = xasprintf("a clone gets no folder of more than %s or %d files",
					  units_size(WARM_BYTES_MAX).text, WARM_FILES_MAX);

	if (skip_prefix(kind, "large "))
		left_out_add(policy, path, large, include);
	else if (skip_prefix(kind, "full "))
		left_out_add(policy, path, "a clone takes at most half of the free disk space",
			     include);
	else if (skip_prefix(kind, "failed "))
		left_out_add(policy, path, "something in it cannot be read or copied",
			     "make it readable, or let sandbox.setup create it");
	else
		left_out_add(policy, path, "git ignores it, and it may hold secrets",
			     "a clone gets it if .worktreeinclude, sandbox.clone_include or "
			     "--clone-include names it");
}

void warm_report(struct policy *policy, const char *state)
{
	auto_free char *file = path_join(state, WARM_FILE);
	auto_buffer struct buffer list = { 0 };

	file_read(AT_FDCWD, file, LEFT_OUT_BYTES_MAX, &list, &(struct error){ 0 });
	for (size_t at = 0, count = 0; at < list.len && count < REPORTED_MAX; count++) {
		const char *record = list.data + at, *space = strchr(record, ' ');

		if (space)
			report_path(policy, record, space + 1);
		at += strlen(record) + 1;
	}
}
