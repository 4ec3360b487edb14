/* usage_store.h - each session's tokens and cost by time and model, kept after its removal. */
#pragma once

#include "core/registry/record.h"

/* A session's further models are counted together, as "other". */
#define USAGE_MODELS_MAX 32
/* How long after its last change a session's usage is kept. */
#define USAGE_KEPT_DAYS 400

/* What one model used in one time slot. */
struct usage_row {
	int64_t start_ms; /* of the slot */
	char *model;
	struct tokens tokens;
	double cost_usd;
	bool list_price, estimated;
};

/* All zeroes is empty. */
struct usage_history {
	char *id, *name, *project, *agent; /* the last two may be NULL */
	int64_t last_call;                 /* the number of the last call that the rows include */
	struct usage_row *rows;
	size_t row_count;
	struct usage latest; /* only its context and quota count */
	int64_t quota_ms;    /* when the quota last changed */
};

#define auto_usage_history __attribute__((cleanup(usage_history_done)))

void usage_history_done(struct usage_history *history);

/* Adds a copy of `row`, whose `start_ms` may be any time in a slot. */
void usage_history_add(struct usage_history *history, struct usage_row row, int64_t now_ms);
/* Adds a row's tokens and cost to a total. */
void usage_add_row(struct usage *total, const struct usage_row *row);
/* The sum of the rows whose slots start at `since_ms` or later. */
struct usage usage_history_total(const struct usage_history *history, int64_t since_ms);
/* The start of the slot that now holds a call at `time_ms`. Slots grow with their age. */
int64_t usage_slot_start(int64_t time_ms, int64_t now_ms);

/* ENOENT if that session has used nothing. */
int usage_store_load(const char *id, struct usage_history *history, struct error *err);
/* Only for the holder of that session's lock. */
int usage_store_save(const struct usage_history *history, struct error *err);
/* The same: stores the name that it has now, if it has used anything. */
void usage_store_rename(const struct record *record);
/* The ids of the sessions whose usage changed at `since_ms` or later. */
int usage_store_list(int64_t since_ms, struct strlist *ids, struct error *err);
