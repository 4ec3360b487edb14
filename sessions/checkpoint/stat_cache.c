/* stat_cache.c - a table from a file's inode, size and times to its state. */
#include "sessions/checkpoint/stat_cache.h"

#include <string.h>

#include "core/base/file.h"
#include "core/base/units.h"

#define CACHE_BYTES_MAX ((size_t)256 << 20)
#define NS_PER_S INT64_C(1000000000)
/* A file can change again with no new ctime within one tick of its file system's clock. */
#define FINE_TICK_NS (NS_PER_S / 50)
#define COARSE_TICK_NS (2 * NS_PER_S)

struct stat_key {
	uint64_t inode, size;
	int64_t mtime_ns, ctime_ns;
};

struct stat_record {
	struct stat_key key;
	struct file_state state;
	uint32_t padding;
};

static struct stat_key key_of(const struct stat *st)
{
	return (struct stat_key){ st->st_ino, st->st_size,
				  (int64_t)((uint64_t)st->st_mtim.tv_sec * NS_PER_S +
					    st->st_mtim.tv_nsec),
				  st->st_ctim.tv_sec * NS_PER_S + st->st_ctim.tv_nsec };
}

static const struct stat_record *record_at(const struct stat_cache *cache, uint32_t position)
{
	return (const struct stat_record *)(cache->old.data + sizeof(cache->header)) + position - 1;
}

static uint32_t *slot_of(const struct stat_cache *cache, const struct stat_key *key)
{
	for (uint64_t at = key->inode * UINT64_C(0x9e3779b97f4a7c15) >> 32;; at++) {
		uint32_t *slot = &cache->slots[at % cache->slot_count];

		if (!*slot || memcmp(&record_at(cache, *slot)->key, key, sizeof(*key)) == 0)
			return slot;
	}
}

void stat_cache_load(struct stat_cache *cache, int dir, const char *name)
{
	size_t count = 0;
	struct error ignored;

	*cache = (struct stat_cache){ .started_ns = units_now_ms() * (NS_PER_S / 1000) };
	if (file_read(dir, name, CACHE_BYTES_MAX, &cache->old, &ignored) == 0 &&
	    cache->old.len >= sizeof(cache->header)) {
		memcpy(&cache->header, cache->old.data, sizeof(cache->header));
		count = (cache->old.len - sizeof(cache->header)) / sizeof(struct stat_record);
	}
	cache->slot_count = 2 * count + 1;
	cache->slots = xcalloc(cache->slot_count, sizeof(*cache->slots));
	for (uint32_t position = 1; position <= count; position++)
		*slot_of(cache, &record_at(cache, position)->key) = position;
	buffer_add(&cache->new, &cache->header, sizeof(cache->header));
}

void stat_cache_save(struct stat_cache *cache, int dir, const char *name)
{
	struct error ignored;

	memcpy(cache->new.data, &cache->header, sizeof(cache->header));
	if (cache->new.len != cache->old.len ||
	    memcmp(cache->new.data, cache->old.data, cache->new.len) != 0)
		file_replace_lazily(dir, name, cache->new.data, cache->new.len, 0600, &ignored);
}

const struct object_id *stat_cache_find_index(const struct stat_cache *cache,
					      const struct object_id *entries)
{
	for (size_t i = 0; i < STAT_CACHE_INDEXES; i++)
		if (object_id_equal(&cache->header.indexes[i].entries, entries))
			return &cache->header.indexes[i].file;
	return NULL;
}

void stat_cache_add_index(struct stat_cache *cache, const struct object_id *entries,
			  const struct object_id *file)
{
	struct stat_cache_header *header = &cache->header;

	memmove(header->indexes + 1, header->indexes,
		sizeof(header->indexes) - sizeof(*header->indexes));
	header->indexes[0].entries = *entries;
	header->indexes[0].file = *file;
}

bool stat_cache_find(const struct stat_cache *cache, const struct stat *st,
		     struct file_state *state)
{
	struct stat_key key = key_of(st);
	uint32_t position = *slot_of(cache, &key);

	if (position)
		*state = record_at(cache, position)->state;
	return position;
}

void stat_cache_add(struct stat_cache *cache, const struct stat *st, const struct file_state *state)
{
	struct stat_record record = { key_of(st), .state = *state };
	int64_t tick_ns = st->st_ctim.tv_nsec ? FINE_TICK_NS : COARSE_TICK_NS;

	if (record.key.ctime_ns < cache->started_ns - tick_ns)
		buffer_add(&cache->new, &record, sizeof(record));
}
