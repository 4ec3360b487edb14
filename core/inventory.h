/* inventory.h - all that agenttop keeps on disk between sessions, and what of it can go. */
#pragma once

#include "core/volume.h"

/* Each kind is a folder of volumes. */
struct stored_kind {
	const char *name;
	enum storage_area area;
	const char *folder;
	const char *target; /* the switch of `cache clear` that removes it */
	const char *label;  /* the member of volume.json that tells those of one project apart */
	bool precious;      /* cannot be fetched again, so neither age nor size removes it */
};

/* Ends with an empty row. */
extern const struct stored_kind stored_kinds[];

struct stored {
	const struct stored_kind *kind;
	char *name;
	cJSON *about; /* volume.json, or NULL; "project" and "state" mean the same for all kinds */
	uint64_t bytes;
	int64_t used_ms;
	bool in_use;
};

struct inventory {
	struct stored *items; /* the longest unused first */
	size_t count;
};

#define auto_inventory __attribute__((cleanup(inventory_done)))

/* Walks every volume to size it; with a `project`, only that project's. */
int inventory_take(struct inventory *inventory, const char *project, struct error *err);
void inventory_done(struct inventory *inventory);
/* Removes what interrupted work left behind. */
void inventory_sweep(void);

enum verdict {
	VERDICT_KEEP,
	VERDICT_UNUSED,
	VERDICT_OVER_LIMIT,
	VERDICT_ORPHAN, /* precious, but its project is gone */
};

/*
 * What a collection does with each item, in an array that the caller frees. A negative `unused_ms`
 * and a `limit_bytes` of 0 turn those rules off. Precious kinds do not count towards the limit.
 */
enum verdict *inventory_judge(const struct inventory *inventory, int64_t unused_ms,
			      uint64_t limit_bytes);

/* In use: EBUSY. */
int stored_remove(const struct stored *item, struct error *err);
/* "the npm cache of /home/u/api" */
char *stored_title(const struct stored *item);
cJSON *stored_json(const struct stored *item);
