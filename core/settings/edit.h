/*
 * edit.h - change a settings file, keeping its comments, order, encoding and mode.
 *
 * A value is checked before anything is written, and the file is replaced atomically. The user's
 * file is written through its links; a project's never is.
 */
#pragma once

#include "core/base/memory.h"

/*
 * `local` is the directory, without links, of a project's file; NULL means the user's file. `key`
 * may name one entry of a map: "sandbox.env.CI". `text` is what a person typed: a value, or JSON
 * for a list or map.
 */
int edit_set(const char *local, const char *key, const char *text, struct error *err);
/* Returns 1 if the file did not set `key`. */
int edit_unset(const char *local, const char *key, struct error *err);

/*
 * In the user's file, add `item` to the list `key` of `project`'s entry under `projects`, or take
 * it out; with no project, at the top. Since lists replace, a list that this creates starts with
 * the items that the file gave the project until then.
 */
int edit_add_item(const char *project, const char *key, const char *item, struct error *err);
int edit_remove_item(const char *project, const char *key, const char *item, struct error *err);

/* Writes a file in which every setting is a comment. Fails with EEXIST unless `force` is set. */
int edit_create(const char *local, bool force, struct error *err);

/* Refuses `key` as bad usage, naming the nearest one. */
int edit_refuse_key(const char *key, struct error *err);
