/* git_push.h - read the ref updates that start a git push, and write a report that refuses them. */
#pragma once

#include "core/base/buffer.h"

#define GIT_ID_SIZE 65

enum ref_change {
	REF_DELETE,
	REF_UPDATE,
	REF_CREATE,
	REF_CHANGES,
};

struct ref_update {
	char *ref; /* starts with "refs/", and has no control character */
	enum ref_change change;
	char old_id[GIT_ID_SIZE], new_id[GIT_ID_SIZE];
};

/* Starts zeroed. With no update, it is the probe that git sends before a large push. */
struct git_push {
	struct ref_update *updates;
	size_t count;
	bool wants_report, wants_sideband; /* known from its first update on */
	bool is_unread;                    /* the caller gave up on it, so updates may be missing */
};

/*
 * Reads the start of a request's body. Returns the length of the updates with their final flush, 0
 * if that has not come yet, or -1. Call `git_push_done` whatever the result.
 */
ssize_t git_push_parse(struct git_push *push, const char *bytes, size_t len, struct error *err);
void git_push_done(struct git_push *push);

/* As in "delete branch old, branch main, new tag v1". Deletions come first. */
char *git_push_describe(const struct git_push *push);
/* Appends a response's body in which every update is refused for `reason`, which is one line. */
void git_push_write_refusal(const struct git_push *push, const char *reason, struct buffer *out);
/* The same for a fetch. */
void git_push_write_fetch_refusal(const char *reason, struct buffer *out);
