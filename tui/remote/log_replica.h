/*
 * log_replica.h - an in-memory copy of the newest part of a log on another machine.
 *
 * It fetches the end of the log and follows it. Older parts come after `log_replica_want_whole`.
 */
#pragma once

#include "core/base/json.h"
#include "core/log/log_reader.h"
#include "sessions/client/log_source.h"

/* Of each stream. */
#define LOG_REPLICA_BYTES_MAX ((uint64_t)16 << 20)

struct log_replica;

struct log_replica *log_replica_new(enum log_source source, struct error *err);
void log_replica_free(struct log_replica *replica);
/* A reader must be refreshed after each `log_replica_store`. */
struct log_reader *log_replica_read(const struct log_replica *replica, unsigned streams,
				    struct error *err);

/* Returns false if that was already requested. */
bool log_replica_want_whole(struct log_replica *replica);
/* Whether it has all that it requested, as of the last reply. */
bool log_replica_is_complete(const struct log_replica *replica);
/* Whether it is full, so that the host may have older bytes. False for NULL. */
bool log_replica_is_cut(const struct log_replica *replica);

/* The ranges that it has and needs, for a query. */
cJSON *log_replica_describe(const struct log_replica *replica);
/* On the host: adds the next parts of the log in `dir` to `reply`. False if there are none. */
bool log_replica_supply(const cJSON *description, int dir, bool tty, cJSON *reply);
/* Stores those parts of an untrusted reply that are consistent with what it has. */
void log_replica_store(struct log_replica *replica, const cJSON *reply);
