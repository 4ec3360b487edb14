/* file_search.h - find the files that match a pattern, and get SIGIO once they may have changed. */
#pragma once

#include <sys/stat.h>

#include "core/base/json.h"

/* Beyond these, the folders and files whose names sort first are left out. */
#define SEARCH_WATCHES_MAX 500
#define SEARCH_NAMES_MAX 50000

struct found_file {
	char *path;
	struct stat st;
};

/* All zeroes is a search that has not begun. */
struct file_search {
	int watches[SEARCH_WATCHES_MAX];
	size_t watch_count, name_count;
	bool incomplete; /* there were more than SEARCH_NAMES_MAX names */
	struct found_file *files;
	size_t count;
};

/*
 * Adds the regular files that match one of `places`, an array of {dir, pattern}. `id` stands for
 * {id}; a pattern that has none is used only with a NULL `id`.
 */
void file_search_add(struct file_search *search, const cJSON *places, const char *id);
/* Also ends the watches. */
void file_search_done(struct file_search *search);
