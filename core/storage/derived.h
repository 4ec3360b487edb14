/*
 * derived.h - cache a JSON value that is slow to derive from files, until one of them changes.
 *
 * The key holds every other input, such as a path or the value of a variable. Only its hash is
 * stored. The value is stored in the clear, so it must hold no secret.
 */
#pragma once

#include "core/base/json.h"

/* The value stored under `key`; NULL if there is none, or one of its files has changed. */
cJSON *derived_load(const char *key);

/* The time to pass to `derived_save`. Take it before reading any of the files. */
int64_t derived_begin(void);
/*
 * `files` has the absolute path of each file or directory that the value depends on, including
 * those that do not exist. Nothing is stored if one has changed since `began`, or on a failure.
 */
void derived_save(const char *key, int64_t began, const struct strlist *files, const cJSON *value);
/*
 * The same, and it also depends on `names`, which are looked up without following a symlink. For
 * one that is a directory, only its mode and owner count, so its other entries may change. Nothing
 * is stored unless all of them are on local file systems.
 */
void derived_save_lookups(const char *key, int64_t began, const struct strlist *files,
			  const struct strlist *names, const cJSON *value);
/* For a dry run, which creates nothing: this process and its children store no more values. */
void derived_stop_saving(void);
