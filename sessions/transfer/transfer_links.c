/* transfer_links.c - judge a link by its text, and by that of each link on its way. */
#include "sessions/transfer/transfer_links.h"

#include "core/base/fd.h"
#include "core/base/path.h"
#include "core/base/safe_fs.h"
#include "core/base/symlinks.h"
#include "core/base/text.h"

/* A ".." after a name could follow another link, and so is never safe. */
static bool text_stays_inside(const char *root, const char *path, const char *text)
{
	bool named = false;
	int depth = 0;

	split_each (part, path_within(path, root) ?: "", "/")
		depth++;
	split_each (part, text, "/") {
		if (!text_equal(part, ".."))
			named |= !text_equal(part, ".");
		else if (named || --depth < 1)
			return false;
	}
	return depth && *text != '/';
}

static bool way_stays_inside(const char *root, const char *path)
{
	auto_strlist struct strlist links = { 0 };
	auto_free char *real = symlinks_resolve(path, &links);

	if (!real && errno != ENOENT && errno != ENOTDIR && errno != ELOOP)
		return false;
	strlist_each (link, &links) {
		char text[PATH_MAX] = "";

		if (readlink(link, text, sizeof(text) - 1) < 0 ||
		    !text_stays_inside(root, link, text))
			return false;
	}
	return true;
}

bool transfer_link_stays_inside(const char *root, const char *path, const char *text)
{
	auto_free char *parent = path_parent(path), *way = path_join(parent, text);

	return text_stays_inside(root, path, text) && way_stays_inside(root, way);
}

bool transfer_link_remove_if_outside(const char *root, const char *path)
{
	if (way_stays_inside(root, path))
		return false;

	auto_free char *parent = path_parent(path);
	auto_fd int dir = safe_fs_open(AT_FDCWD, parent, O_PATH | O_DIRECTORY, 0);

	return unlinkat(dir, path_base(path), 0) == 0;
}
