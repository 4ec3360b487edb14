/* review.c - edit a review, keep it in its session's directory, and write its comments out. */
#include "sessions/review/review.h"

#include <inttypes.h>
#include <sys/file.h>

#include "core/base/fd.h"
#include "core/base/text.h"

#define REVIEW_FILE "review.json"
#define REVIEW_LOCK_FILE "review.lock"
#define REVIEW_VERSION 1

static cJSON *array_of(cJSON *review, const char *key)
{
	cJSON *array = json_get(review, key);

	return cJSON_IsArray(array) ? array : json_put(review, key, cJSON_CreateArray());
}

static cJSON *find(const cJSON *array, const char *key, const cJSON *like)
{
	cJSON *element;

	cJSON_ArrayForEach (element, array)
		if (text_equal(json_text(element, key), json_text(like, key)))
			return element;
	return NULL;
}

int review_edit(cJSON *review, const cJSON *edit, struct error *err)
{
	const cJSON *comment = json_get(edit, "comment"), *new = comment ?: json_get(edit, "read");
	const char *key = comment ? "id" : "path";
	const char *value = json_text(new, comment ? "text" : "version") ?: "";
	cJSON *array = array_of(review, comment ? "comments" : "read");
	cJSON *old = find(array, key, new);

	if (!json_text(new, key) || !json_text(new, "path"))
		return fail(err, 0, "the edit of the review names no file");
	if (comment && strlen(value) > REVIEW_TEXT_MAX)
		return fail(err, 0, "a comment has at most %d bytes", REVIEW_TEXT_MAX);
	if (comment && *value && !old && cJSON_GetArraySize(array) >= REVIEW_COMMENTS_MAX) {
		fail(err, 0, "a review has at most %d comments", REVIEW_COMMENTS_MAX);
		return fail_hint(err, "send these first");
	}
	if (!*value)
		cJSON_Delete(cJSON_DetachItemViaPointer(array, old));
	else if (old)
		cJSON_ReplaceItemViaPointer(array, old, cJSON_Duplicate(new, true));
	else
		cJSON_AddItemToArray(array, cJSON_Duplicate(new, true));
	return 0;
}

static int compare_places(const void *left, const void *right)
{
	const cJSON *a = *(const cJSON *const *)left, *b = *(const cJSON *const *)right;
	int64_t a_line = json_int(a, "line", 0), b_line = json_int(b, "line", 0);

	return strcmp(json_text(a, "path") ?: "", json_text(b, "path") ?: "")
		       ?: (a_line > b_line) - (a_line < b_line);
}

/* A path or a quoted line is the session's own, and must not reach its terminal as keys. */
static void add_text(struct buffer *out, const char *before, const cJSON *comment, const char *key)
{
	auto_free char *text = xstrdup(json_text(comment, key) ?: "");

	for (char *tab = text; (tab = strchr(tab, '\t'));)
		*tab = ' ';

	auto_free char *safe = text_sanitise(text_trim(text));

	if (*safe)
		buffer_printf(out, "%s%s", before, safe);
}

char *review_message(const cJSON *review)
{
	auto_free const cJSON **comments = NULL;
	struct buffer out = { 0 };
	const cJSON *comment;
	size_t count = 0;

	cJSON_ArrayForEach (comment, json_get(review, "comments"))
		*array_push(comments, count) = comment;
	if (count)
		qsort(comments, count, sizeof(const cJSON *), compare_places);
	buffer_printf(&out, "I reviewed your changes. Please address %s:",
		      count == 1 ? "this comment" : "these comments");
	for (size_t i = 0; i < count; i++) {
		add_text(&out, "\n\n", comments[i], "path");
		if (json_int(comments[i], "line", 0))
			buffer_printf(&out, ":%" PRId64 "%s", json_int(comments[i], "line", 0),
				      json_bool(comments[i], "removed")
					      ? " (a line that you removed)"
					      : "");
		add_text(&out, "\n> ", comments[i], "quote");
		add_text(&out, "\n", comments[i], "text");
	}
	return buffer_take(&out);
}

int review_open(struct stored_review *stored, const struct session *session, bool writes,
		struct error *err)
{
	stored->dir = session->dir;
	if (writes)
		stored->lock =
			openat(session->dir, REVIEW_LOCK_FILE, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	if (writes && (stored->lock < 0 || flock(stored->lock, LOCK_EX) < 0))
		return fail(err, errno, "lock the review of %s", session->record.name);
	stored->review = json_load(session->dir, REVIEW_FILE, REVIEW_VERSION, err);
	if (!stored->review && err->code == ENOENT)
		stored->review = cJSON_CreateObject();
	return stored->review ? 0 : fail_while(err, "read the review of %s", session->record.name);
}

int review_save(const struct stored_review *stored, struct error *err)
{
	return json_save_durably(stored->dir, REVIEW_FILE, REVIEW_VERSION, stored->review, err);
}

void review_close(struct stored_review *stored)
{
	drop_fd(&stored->lock);
	cJSON_Delete(take_ptr(&stored->review));
}
