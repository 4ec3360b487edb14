/* stat_cache.h - what each file held at the last scan, so that an unchanged one is not read. */
#pragma once

#include <sys/stat.h>

#include "sessions/checkpoint/changeset.h"

#define STAT_CACHE_INDEXES 32

/* The latest git indexes, newest first: a hash of the entries, and the stored file that has them.
 */
struct stat_cache_header {
	struct {
		struct object_id entries, file;
	} indexes[STAT_CACHE_INDEXES];
};

struct stat_cache {
	struct stat_cache_header header;
	struct buffer old, new; /* the files: a header, then records */
	uint32_t *slots;        /* an open-addressing table of records in `old`, plus 1 */
	size_t slot_count;
	int64_t started_ns;
};

/* A missing or damaged file is an empty cache. */
void stat_cache_load(struct stat_cache *cache, int dir, const char *name);
/* Keeps only what was added since the load. A failure costs only time. */
void stat_cache_save(struct stat_cache *cache, int dir, const char *name);

/* The stored index that has these entries, or NULL. */
const struct object_id *stat_cache_find_index(const struct stat_cache *cache,
					      const struct object_id *entries);
void stat_cache_add_index(struct stat_cache *cache, const struct object_id *entries,
			  const struct object_id *file);

bool stat_cache_find(const struct stat_cache *cache, const struct stat *st,
		     struct file_state *state);
/* `st` is from before the file was read. */
void stat_cache_add(struct stat_cache *cache, const struct stat *st,
		    const struct file_state *state);
