/*
 * file_search.c - match a path pattern one component at a time, watching the folders on the way.
 *
 * A folder is watched before it is listed, so no change falls between the two. It uses F_NOTIFY,
 * since a user has only 128 inotify instances.
 */
#include "sessions/conversation/helper/file_search.h"

#include <dirent.h>
#include <fnmatch.h>

#include "core/base/fd.h"
#include "core/base/path.h"

#define ID "{id}"

static void watch(struct file_search *search, const char *dir, bool holds_files)
{
	if (search->watch_count == SEARCH_WATCHES_MAX)
		return;

	auto_fd int fd = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd >= 0 &&
	    fcntl(fd, F_NOTIFY, DN_CREATE | DN_RENAME | (holds_files ? DN_MODIFY : 0)) == 0)
		search->watches[search->watch_count++] = take_fd(&fd);
}

static void list_matches(struct file_search *search, const char *dir, const char *pattern,
			 struct strlist *names)
{
	DIR *listing = opendir(dir);

	for (struct dirent *entry; listing && (entry = readdir(listing));) {
		if ((search->incomplete |= ++search->name_count > SEARCH_NAMES_MAX))
			break;
		if (fnmatch(pattern, entry->d_name, FNM_PERIOD) == 0)
			strlist_add(names, entry->d_name);
	}
	if (listing)
		closedir(listing);
	strlist_sort(names);
}

static void walk(struct file_search *search, const char *path, const char *rest)
{
	struct stat st;

	if (stat(path, &st) < 0)
		return;
	if (!*rest && S_ISREG(st.st_mode))
		*array_push(search->files, search->count) =
			(struct found_file){ xstrdup(path), st };
	if (!*rest || !S_ISDIR(st.st_mode))
		return;

	size_t len = strcspn(rest, "/");
	auto_free char *pattern = xstrndup(rest, len);
	auto_free char *literal = strchr(pattern, '*') ? NULL : path_join(path, pattern);
	auto_strlist struct strlist names = { 0 };

	rest += len + (rest[len] == '/');
	if (!literal || !*rest || stat(literal, &st) < 0)
		watch(search, path, !*rest);
	if (literal)
		strlist_add(&names, pattern);
	else
		list_matches(search, path, pattern, &names);
	/* Folders that are named by date are watched from the newest. */
	for (size_t i = names.count; i-- > 0;) {
		auto_free char *next = path_join(path, names.items[i]);

		walk(search, next, rest);
	}
}

void file_search_add(struct file_search *search, const cJSON *places, const char *id)
{
	const cJSON *place;

	cJSON_ArrayForEach (place, places) {
		const char *pattern = json_text(place, "pattern") ?: "",
			   *mark = strstr(pattern, ID);
		auto_free char *filled = mark && id ? xasprintf("%.*s%s%s", (int)(mark - pattern),
								pattern, id, mark + strlen(ID))
						    : NULL;

		if (!mark == !id)
			walk(search, json_text(place, "dir") ?: "", filled ?: pattern);
	}
}

void file_search_done(struct file_search *search)
{
	while (search->watch_count)
		close(search->watches[--search->watch_count]);
	while (search->count)
		free(search->files[--search->count].path);
	free(search->files);
	*search = (struct file_search){ 0 };
}
