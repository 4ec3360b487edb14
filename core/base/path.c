/* path.c - join, clean and compare paths. */
#include "core/base/path.h"

#include <string.h>

#include "core/base/buffer.h"
#include "core/base/strlist.h"

char *path_resolve(const char *dir, const char *path)
{
	auto_strlist struct strlist names = { 0 };
	struct buffer clean = { 0 };

	if (path[0] != '/')
		strlist_split(&names, dir, "/");
	strlist_split(&names, path, "/");
	strlist_each (name, &names) {
		if (strcmp(name, "..") == 0) {
			if (clean.len)
				buffer_truncate(&clean, strrchr(clean.data, '/') - clean.data);
		} else if (strcmp(name, ".") != 0) {
			buffer_add_byte(&clean, '/');
			buffer_add_text(&clean, name);
		}
	}
	if (!clean.len)
		buffer_add_byte(&clean, '/');
	return buffer_take(&clean);
}

char *path_join(const char *dir, const char *rest)
{
	size_t len = strlen(dir);
	bool slash = *rest && len && dir[len - 1] != '/';
	char *joined = xmalloc(len + strlen(rest) + 2);

	stpcpy(stpcpy(stpcpy(joined, dir), slash ? "/" : ""), rest);
	return joined;
}

char *path_parent(const char *path)
{
	const char *slash = strrchr(path, '/');

	if (!slash)
		return xstrdup(".");
	return xstrndup(path, slash == path ? 1 : slash - path);
}

const char *path_base(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

const char *path_within(const char *path, const char *dir)
{
	size_t len = strcmp(dir, "/") == 0 ? 0 : strlen(dir);

	if (strncmp(path, dir, len) != 0)
		return NULL;
	if (path[len] == '/')
		return path + len + 1;
	return path[len] ? NULL : path + len;
}
