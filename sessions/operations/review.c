/*
 * review.c - the operation that keeps a review's marks and comments; see sessions/review/review.h.
 *
 *   choice    does
 *   "get"     nothing
 *   "edit"    applies `text`, which is the JSON for `review_edit`
 *   "finish"  ends the review with a checkpoint, if the diff `kind` still has the version
 * `expected` "send"    the same, then sends the comments as one prompt and forgets them "diff"
 * gives the diff of the `kind` "new": what has changed since that checkpoint
 *
 * For all but "diff", the `output` is the review as it then is.
 */
#include "sessions/review/review.h"

#include "core/base/text.h"
#include "sessions/checkpoint/patch.h"
#include "sessions/checkpoint/turn.h"
#include "sessions/clone/changes.h"
#include "sessions/operations/operation.h"
#include "sessions/review/unified_diff.h"

static bool has_checkpoints(const struct session *session)
{
	auto_checkpoints struct checkpoints store = CHECKPOINTS_INIT;

	store.peeks = true;
	return checkpoints_find(&store, session->record.id, true, false, &(struct error){ 0 }) ==
		       0 &&
	       json_get(store.sessions, session->record.id);
}

/* Leaves out what a sync wrote to files that the session had not changed before it. */
static int changes_since(struct checkpoints *store, const cJSON *reviewed, struct changeset *set,
			 struct error *err)
{
	struct object_id tree;

	if (!object_id_parse(json_text(reviewed, "tree"), &tree))
		return fail(err, 0, "the checkpoint of the last review is no longer kept");
	if (checkpoints_scan(store, err) < 0 ||
	    changeset_diff(set, store->objects, &tree, &store->scan.tree, err) < 0)
		return -1;
	for (const cJSON *entry = reviewed->next; entry; entry = entry->next) {
		auto_changeset struct changeset written = { 0 };

		if (text_equal(json_text(entry, "cause"), "sync") && json_text(entry, "changes") &&
		    checkpoint_is_here(store, entry, false) && !checkpoint_reversal(store, entry) &&
		    checkpoint_changes(store, entry, &written, err) < 0)
			return -1;
		changeset_each (write, &written) {
			struct change *change = changeset_find(set, write->path);

			if (change && file_state_equal(&change->old, &write->old))
				change->old = write->new;
		}
	}
	changeset_each (change, set)
		if (path_in_git(change->path) ||
		    (change->old.mode | change->new.mode) & FILE_IGNORED)
			change->new = change->old;
	changeset_sort(set);
	return 0;
}

static int diff_new(const struct operation_args *args, const cJSON *review,
		    struct operation_result *result, struct error *err)
{
	const struct strlist options = { (char *[]){ "--patch", "--full-index", NULL }, 2 };
	const char *id = json_text(review, "checkpoint");
	auto_checkpoints struct checkpoints store = CHECKPOINTS_INIT;
	auto_changes struct changes changes = CHANGES_INIT;
	auto_changeset struct changeset set = { 0 };

	if (operation_find_session(args, &changes.session, err) < 0 ||
	    changes_load(&changes, err) < 0)
		return -1;
	if (!has_checkpoints(&changes.session)) {
		fail(err, 0, "session %s has no checkpoints", changes.session.record.name);
		return fail_hint(err, "an agent's session has them; give any other --checkpoints");
	}
	if (!id) {
		fail(err, 0, "no review of %s has ended yet", changes.session.record.name);
		return fail_hint(err, "one ends when you have read every file, or send comments");
	}
	if (checkpoints_find(&store, changes.session.record.id, true, false, err) < 0 ||
	    changes_since(&store, checkpoint_with_id(&store, id), &set, err) < 0)
		return -1;
	changeset_each (change, &set) {
		if (S_ISDIR(change->old.mode | change->new.mode))
			continue;
		strlist_add(&changes.result.changed, change->path);
		if ((change->old.mode | change->new.mode) & FILE_SKIPPED)
			strlist_add(&changes.result.large, change->path);
	}
	if (!changes.request.clone)
		string_set(&changes.top, changes.request.project);
	changes_find_executed(&changes);
	operation_add_warnings(&changes, result);
	return patch_render(store.objects, store.path, &set, &options, &result->output, err);
}

static char *take_checkpoint(const struct session *session, struct error *err)
{
	auto_checkpoints struct checkpoints store = CHECKPOINTS_INIT;
	const cJSON *entry = checkpoints_find(&store, session->record.id, true, false, err) < 0
				     ? NULL
				     : checkpoint_take(&store, CHECKPOINT_MANUAL, "reviewed", err);

	return entry ? xstrdup(json_text(entry, "id")) : NULL;
}

/* The checkpoint comes before the comparison, so it holds nothing that the person was not shown. */
static int finish(const struct operation_args *args, const struct session *session, cJSON *review,
		  struct error *err)
{
	const struct operation_args compared = { .sessions = args->sessions, .kind = args->kind };
	auto_operation_result struct operation_result now = { 0 };
	auto_unified_diff struct unified_diff diff = { 0 };

	if (!has_checkpoints(session))
		return 0;

	auto_free char *id = take_checkpoint(session, err);

	if (!id || (text_equal(args->kind, "new") ? diff_new(args, review, &now, err)
						  : operation_diff(&compared, &now, err)) < 0)
		return -1;
	unified_diff_parse(&diff, &now.output);

	auto_free char *version = unified_diff_version(&diff);

	if (!text_equal(version, args->expected))
		return fail(err, 0, "its work has changed since the diff was shown");
	json_put_text(review, "checkpoint", id);
	return 0;
}

static int send_comments(const struct operation_args *args, const struct session *session,
			 cJSON *review, struct operation_result *result, struct error *err)
{
	int count = cJSON_GetArraySize(json_get(review, "comments"));
	auto_free char *text = review_message(review);
	const struct operation_args prompt = {
		.sessions = args->sessions, .text = text, .enter = true, .when_idle = true
	};

	if (!count)
		return fail(err, 0, "there are no comments to send");
	if (operation_send(&prompt, result, err) < 0)
		return fail_while(err, "the comments are kept");

	auto_free char *queued = take_ptr(&result->summary);

	result->summary =
		xasprintf("%s %s %d comment%s%s", session->record.name, queued ? "gets" : "got",
			  count, count == 1 ? "" : "s", queued ? " once it can take a prompt" : "");
	cJSON_DeleteItemFromObject(review, "comments");
	return 0;
}

static int change(const struct operation_args *args, const struct session *session, cJSON *review,
		  struct operation_result *result, struct error *err)
{
	bool sends = text_equal(args->choice, "send");

	if (text_equal(args->choice, "edit")) {
		auto_json cJSON *edit = cJSON_Parse(args->text);

		return review_edit(review, edit, err);
	}
	if (!sends && !text_equal(args->choice, "finish"))
		return fail(err, 0, "a review can only be read, edited, finished or sent");
	if (args->expected && finish(args, session, review, err) < 0)
		strlist_adopt(&result->warnings,
			      xasprintf("this does not count as the last review: %s", err->text));
	return sends ? send_comments(args, session, review, result, err) : 0;
}

int operation_review(const struct operation_args *args, struct operation_result *result,
		     struct error *err)
{
	auto_session struct session session = SESSION_INIT;
	auto_stored_review struct stored_review stored = { .lock = -1 };
	bool writes = !text_equal(args->choice, "get") && !text_equal(args->choice, "diff");

	if (operation_find_session(args, &session, err) < 0 ||
	    review_open(&stored, &session, writes, err) < 0)
		return -1;
	if (text_equal(args->choice, "diff"))
		return diff_new(args, stored.review, result, err);
	if (writes && (change(args, &session, stored.review, result, err) < 0 ||
		       review_save(&stored, err) < 0))
		return -1;

	auto_free char *text = json_to_string(stored.review);

	buffer_add_text(&result->output, text);
	return 0;
}
