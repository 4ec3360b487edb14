/* path.c - join, normalise and compare paths. */
#include "core/base/path.h"

#include <string.h>

/* Appends the components of `path` to the normalised path between `start` and `end`. */
static char *append_components(const char *start, char *end, const char *path)
{
	for (size_t len; *path; path += len + (path[len] == '/')) {
		len = strchrnul(path, '/') - path;
		if (len == 2 && path[0] == '.' && path[1] == '.') {
			while (end > start && *--end != '/')
				;
		} else if (len > 1 || (len && path[0] != '.')) {
			*end++ = '/';
			end = mempcpy(end, path, len);
		}
	}
	return end;
}

char *path_resolve(const char *dir, const char *path)
{
	const char *from = path[0] == '/' ? "" : dir;
	char *clean = xmalloc(strlen(from) + strlen(path) + 3);
	char *end = append_components(clean, append_components(clean, clean, from), path);

	if (end == clean)
		*end++ = '/';
	*end = '\0';
	return clean;
}

char *path_join(const char *dir, const char *rest)
{
	size_t len = strlen(dir), rest_size = strlen(rest) + 1;
	char *joined = xmalloc(len + rest_size + 1), *end = mempcpy(joined, dir, len);

	if (*rest && len && dir[len - 1] != '/')
		*end++ = '/';
	memcpy(end, rest, rest_size);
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
	size_t len = dir[0] == '/' && !dir[1] ? 0 : strlen(dir);

	if (strncmp(path, dir, len) != 0)
		return NULL;
	if (path[len] == '/')
		return path + len + 1;
	return path[len] ? NULL : path + len;
}

void path_rebase(char **path, const char *from, const char *to)
{
	const char *rest = *path ? path_within(*path, from) : NULL;
	auto_free char *moved = rest ? path_join(to, rest) : NULL;

	if (moved)
		string_set(path, moved);
}

char *path_shorten(const char *path, const char *home)
{
	const char *rest = strcmp(home, "/") == 0 ? NULL : path_within(path, home);

	return rest ? path_join("~", rest) : xstrdup(path);
}
