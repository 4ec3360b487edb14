/*
 * splice.h - change one value of a document and leave every other byte as it was.
 *
 * A path is a list of keys from the root. Keys that the file has joined with dots are found too.
 * Each change reads the document anew, so earlier pointers into it are void.
 */
#pragma once

#include "core/settings/document.h"

const cJSON *splice_find(const struct document *doc, const struct strlist *path);

/* Creates the objects on the way. */
int splice_set(struct document *doc, const struct strlist *path, const cJSON *value,
	       struct error *err);
/* Adds to the list at `path`, first making a list of a single value or of nothing. */
int splice_append(struct document *doc, const struct strlist *path, const cJSON *value,
		  struct error *err);
/* Removes a member or an element, with its line if nothing else stands on it. */
int splice_remove(struct document *doc, const cJSON *item, struct error *err);

/* Appends the document in the encoding that it came in. */
void splice_bytes(const struct document *doc, struct buffer *out);
