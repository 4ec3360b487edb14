/*
 * host_objects.c - let git find a clone's object store both in its session and on the host.
 *
 * git prints an error for each alternate that is missing, so no one file serves both. The file on
 * disk has the host's paths, and the session has another mounted over it.
 */
#include "sessions/clone/host_objects.h"

#include "core/base/fd.h"
#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/safe_fs.h"
#include "core/base/text.h"
#include "sessions/clone/clone.h"
#include "sessions/clone/git_script.h"

#define INFO_DIR ".git/objects/info"
#define ALTERNATES "alternates"
#define IN_SESSION SCRIPT_OBJECTS "\n"
/*
 * Relative, so that they survive a rename, and hold in the scripts' sandbox too. git resolves a
 * line from .git/objects, and so skips the second. git-lfs resolves it from the top of the work
 * tree.
 */
#define ON_HOST "../../../" CLONE_OBJECTS "\n../" CLONE_OBJECTS "\n"

static bool has_text(const char *tree, const char *expected)
{
	auto_free char *path = path_join(tree, INFO_DIR "/" ALTERNATES);
	auto_buffer struct buffer text = { 0 };

	return safe_fs_read(AT_FDCWD, path, strlen(expected), &text, &(struct error){ 0 }) == 0 &&
	       text_equal(buffer_text(&text), expected);
}

bool host_objects_are_missing(const char *tree)
{
	return has_text(tree, IN_SESSION);
}

int host_objects_link(const char *tree, struct error *err)
{
	if (!host_objects_are_missing(tree))
		return 0;

	auto_free char *path = path_join(tree, INFO_DIR);
	auto_fd int dir = safe_fs_open(AT_FDCWD, path, O_PATH | O_DIRECTORY, 0);

	if (dir < 0)
		return fail(err, errno, "open %s", path);
	return file_replace(dir, ALTERNATES, ON_HOST, strlen(ON_HOST), 0644, err);
}

void host_objects_cover(struct policy *policy, const char *tree)
{
	auto_free char *guest = path_join(policy->project_guest, INFO_DIR "/" ALTERNATES);

	if (access(tree, F_OK) < 0 || has_text(tree, ON_HOST) || has_text(tree, IN_SESSION))
		policy_generate(policy, guest, IN_SESSION);
}
