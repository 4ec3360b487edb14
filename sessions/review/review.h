/*
 * review.h - what a person has noted about a session's work.
 *
 * A review is a JSON object:
 *
 *   read        [{path, version}]: the files that were read; see `unified_diff_file_version`
 *   comments    [{id, path, line, removed, quote, text}]: those not yet sent, oldest first. `line`
 *               is 0 for the whole file, and counts in the old file if `removed`
 *   checkpoint  the id of the work as it was when the last review ended
 */
#pragma once

#include "core/base/json.h"
#include "core/registry/registry.h"

#define REVIEW_COMMENTS_MAX 200
#define REVIEW_TEXT_MAX 4000 /* bytes of a comment */
#define REVIEW_QUOTE_MAX 200 /* bytes of its line */

/*
 * `edit` is {read} or {comment}, with one element for that array. It replaces the one of the same
 * `path` or `id`, and without a `version` or a `text` it only removes that.
 */
int review_edit(cJSON *review, const cJSON *edit, struct error *err);
/* The comments, by file and line, as one prompt. */
char *review_message(const cJSON *review);

/* Declare it as `auto_stored_review struct stored_review stored = { .lock = -1 }`. */
struct stored_review {
	int dir, lock;
	cJSON *review;
};

/* If it `writes`, waits for the lock. A session that has no review yet gets an empty one. */
int review_open(struct stored_review *stored, const struct session *session, bool writes,
		struct error *err);
int review_save(const struct stored_review *stored, struct error *err);
void review_close(struct stored_review *stored);

#define auto_stored_review __attribute__((cleanup(review_close)))
