/*
 * undo.c - reverse a changeset by a three-way merge with the files as they are now.
 *
 * For each path, `before` and `after` come from the changeset, and `now` from the work tree. What
 * the user has changed since stays. A file whose content was not captured is never deleted or
 * replaced.
 */
#include "sessions/checkpoint/undo.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "core/base/fd.h"
#include "core/base/file.h"
#include "core/base/message.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/control/keeper_client.h"
#include "core/gc/session_gc.h"
#include "core/registry/registry.h"
#include "sessions/checkpoint/patch.h"
#include "sessions/checkpoint/turn.h"
#include "sessions/checkpoint/undo_plan.h"

#define WARNINGS_MAX 20
/* The time of a file lags behind the clock by up to one kernel tick. */
#define FILE_TIME_LAG_MS 10

void undo_result_done(struct undo_result *result)
{
	free(result->id);
	free(result->title);
	cJSON_Delete(result->files);
	strlist_done(&result->conflicts);
}

void undo_leave(struct undo *undo, const char *path, const char *why)
{
	if (++undo->left_count <= WARNINGS_MAX)
		message_warning("%s stays as it is: %s", path + (*path == '/'), why);
}

bool undo_created_repository(const struct undo *undo, const char *path)
{
	const char *rest = path_in_git(path);
	auto_free char *git_dir = xstrndup(path, rest - path - !!*rest);
	const struct change *created = changeset_find(undo->reversed, git_dir);

	return created && !created->old.mode;
}

static enum path_kind kind_of(const struct undo *undo, const char *path)
{
	enum path_kind kind = path_kind_of(path, undo->store->tree.index);

	if (kind == PATH_FILE)
		return kind;
	/* A repository that the changeset created goes whole, with its objects. */
	if (undo_created_repository(undo, path))
		return kind == PATH_GIT_OBJECT ? PATH_GIT_OTHER : kind;
	return undo_refs_is_foreign(undo, path) ? PATH_GIT_OBJECT : kind;
}

static bool is_chosen(const struct undo *undo, const char *path)
{
	return (*path != '/' || undo->tx->roots[1] >= 0) &&
	       path_is_chosen(path, undo->options->paths);
}

/* Behind a link or a file in place of its folder, a path does not exist. */
static int capture(struct undo *undo, const char *path, struct file_state *now, struct error *err)
{
	int dir = dir_cursor_open(&undo->cursor, path);

	*now = (struct file_state){ 0 };
	if (dir < 0)
		return errno == EACCES ? fail(err, errno, "read %s", path) : 0;
	return file_state_capture(undo->store->objects, dir, path_base(path),
				  checkpoints_file_limit(undo->store), now, err);
}

/* A git object may be stored as a hard link, which a write in place has damaged too. */
static bool is_intact(struct undo *undo, const char *path, const struct file_state *state)
{
	struct error why;

	if (!file_state_has_content(state) || state->mode & FILE_SKIPPED ||
	    object_store_copy(undo->store->objects, &state->id, -1, &why) == 0)
		return true;
	undo_leave(undo, path, why.text);
	return false;
}

static void restore_if_missing(struct undo *undo, const char *path, const struct file_state *before)
{
	struct stat st;

	if (!before->mode || fstatat(dir_cursor_open(&undo->cursor, path), path_base(path), &st,
				     AT_SYMLINK_NOFOLLOW) == 0)
		return;
	if (before->mode & FILE_SKIPPED)
		undo_leave(undo, path, "it is missing, and was too large to capture");
	else if (is_intact(undo, path, before))
		changeset_add(undo->plan, path, &(struct file_state){ 0 }, before);
}

/* Git never edits an object or a pack, so one whose content has changed is damaged. */
static bool is_overwritten(const struct undo *undo, const struct change *change)
{
	return S_ISREG(change->old.mode) && S_ISREG(change->new.mode) &&
	       !object_id_equal(&change->old.id, &change->new.id) &&
	       path_is_git_data(change->path) && !undo_refs_is_foreign(undo, change->path);
}

/* Each of the content and the permissions goes back unless the user has changed it since. */
static void merge_file(struct undo *undo, const struct change *change, const struct file_state *now)
{
	const struct file_state *before = &change->old, *after = &change->new;
	bool is_index = text_equal(change->path, undo->store->tree.index);
	struct file_state result = *now;

	if (!((now->mode ^ after->mode) & ALLPERMS))
		result.mode = before->mode;
	if (object_id_equal(&now->id, &after->id)) {
		result.id = before->id;
	} else if (!object_id_equal(&before->id, &after->id) &&
		   !object_id_equal(&now->id, &before->id)) {
		*array_push(undo->merges, undo->merge_count) =
			(struct merge){ change->path, after->id, now->id, before->id,
					.is_index = is_index };
		result.id = (struct object_id){ 0 };
	}
	changeset_add(undo->plan, change->path, now, &result);
}

/* Returns false if the path needs nothing more. */
static bool is_captured(struct undo *undo, struct change *change)
{
	bool both_dirs = S_ISDIR(change->old.mode) && S_ISDIR(change->new.mode);

	if (!((change->old.mode | change->new.mode) & FILE_SKIPPED))
		return true;
	if (both_dirs) {
		if (!(change->old.mode & FILE_SKIPPED))
			undo_leave(undo, change->path,
				   "what it holds could not be captured; only its mode goes back");
		change->old.mode &= ~FILE_SKIPPED;
		change->new.mode &= ~FILE_SKIPPED;
		return true;
	}
	if (!change->new.mode) {
		undo->lost_count++;
		if (++undo->left_count <= WARNINGS_MAX)
			message_warning(
				"%s was deleted or moved, and is in no checkpoint (too large, "
				"unreadable or generated)",
				change->path + (*change->path == '/'));
		return false;
	}
	undo_leave(undo, change->path,
		   change->old.mode & FILE_SKIPPED
			   ? "no checkpoint has what it held before (too large, unreadable or "
			     "generated)"
			   : "it is in no checkpoint (too large, unreadable or generated)");
	return false;
}

static int plan_change(struct undo *undo, struct change change, struct error *err)
{
	const struct file_state *before = &change.old, *after = &change.new;
	enum path_kind kind = kind_of(undo, change.path);
	struct file_state now;

	if (kind == PATH_GIT_OBJECT && is_overwritten(undo, &change)) {
		if (!is_intact(undo, change.path, before))
			return 0;
		kind = PATH_GIT_OTHER;
	} else if (kind == PATH_GIT_OBJECT) {
		restore_if_missing(undo, change.path, before);
		return 0;
	}
	if (!is_captured(undo, &change))
		return 0;
	if (capture(undo, change.path, &now, err) < 0 && err->code != EACCES)
		return -1;
	/* It is unreadable, or its folder is. */
	if (err->code == EACCES)
		now.mode = S_IFREG | FILE_SKIPPED;
	err->code = 0;

	int planned = kind == PATH_FILE ? 0 : undo_refs_plan(undo, &change, &now, err);

	if (planned)
		return planned;

	/* The scan names the index by its entries, so a rewrite by `git status` is no change. */
	struct file_state seen = now;

	if (undo->store->scanned && S_ISREG(now.mode) &&
	    text_equal(change.path, undo->store->tree.index))
		seen.id = undo->store->scan.index;
	if (file_state_equal(&now, before) || file_state_equal(&seen, before))
		return 0;
	undo->moves_git |= kind == PATH_GIT_STATE;
	if (file_state_equal(&now, after) || file_state_equal(&seen, after) ||
	    (!before->mode && S_ISDIR(after->mode) && S_ISDIR(now.mode)))
		changeset_add(undo->plan, change.path, &now, before);
	else if (kind == PATH_GIT_OTHER || (S_ISDIR(before->mode) && S_ISDIR(now.mode)) ||
		 (S_ISDIR(before->mode) && S_ISDIR(after->mode) && !now.mode))
		return 0;
	else if (S_ISREG(before->mode) && S_ISREG(after->mode) && S_ISREG(now.mode) &&
		 !(now.mode & FILE_SKIPPED))
		merge_file(undo, &change, &now);
	else
		strlist_add(&undo->tx->conflicts, change.path);
	return 0;
}

/* A reference that goes back needs its objects, which a `git gc` may have dropped since. */
static int restore_git_objects(struct undo *undo, struct error *err)
{
	auto_changeset struct changeset set = { 0 };
	struct object_id from;

	if (!undo->moves_git || !undo->store->scanned || undo->options->to ||
	    !object_id_parse(json_text(undo->entry, "from"), &from))
		return 0;
	if (changeset_diff(&set, undo->store->objects, &from, &undo->store->scan.tree, err) < 0)
		return -1;
	changeset_each (change, &set) {
		if (!change->new.mode && !changeset_find(undo->reversed, change->path) &&
		    is_chosen(undo, change->path) &&
		    path_kind_of(change->path, NULL) == PATH_GIT_OBJECT)
			restore_if_missing(undo, change->path, &change->old);
	}
	return 0;
}

static int compare_ids(const void *left, const void *right)
{
	return memcmp(left, right, sizeof(struct object_id));
}

/*
 * A file that seems new, but is older than the turn, was moved there. If something that was not
 * captured has gone, and the plan restores no file with that content, it may be the only copy.
 */
static void keep_moved_files(struct undo *undo)
{
	int64_t began_ms = json_int(undo->entry, undo->options->to ? "time_ms" : "began_ms", 0);
	auto_free struct object_id *restored = xcalloc(undo->plan->count + 1, sizeof(*restored));
	size_t count = 0;
	struct stat st;

	changeset_each (change, undo->plan)
		restored[count++] = change->new.id;
	qsort(restored, count, sizeof(*restored), compare_ids);
	changeset_each (change, undo->plan) {
		if (!file_state_has_content(&change->old) || change->new.mode ||
		    path_in_git(change->path) ||
		    bsearch(&change->old.id, restored, count, sizeof(*restored), compare_ids) ||
		    fstatat(dir_cursor_open(&undo->cursor, change->path), path_base(change->path),
			    &st, AT_SYMLINK_NOFOLLOW) < 0 ||
		    st.st_mtim.tv_sec * 1000 + st.st_mtim.tv_nsec / 1000000 + FILE_TIME_LAG_MS >
			    began_ms)
			continue;
		undo_leave(undo, change->path,
			   "it may have been moved from a path that is in no checkpoint");
		change->new = change->old;
	}
}

static int make_plan(struct undo *undo, struct error *err)
{
	struct checkpoints *store = undo->store;
	struct object_id tree;

	if (!undo->options->to && store->scanned &&
	    object_id_parse(json_text(undo->entry, "tree"), &tree) &&
	    changeset_diff(&undo->later, store->objects, &tree, &store->scan.tree, err) < 0)
		return -1;
	undo_refs_read(undo);
	err->code = 0;
	changeset_each (change, undo->reversed)
		if (is_chosen(undo, change->path) && plan_change(undo, *change, err) < 0)
			return -1;
	if (undo->lost_count)
		keep_moved_files(undo);
	if (restore_git_objects(undo, err) < 0 ||
	    patch_merge(store->objects, store->path, undo->merges, undo->merge_count,
			store->scan.git_hash_len, err) < 0)
		return -1;
	changeset_sort(undo->plan);
	for (const struct merge *merge = undo->merges;
	     merge && merge < undo->merges + undo->merge_count; merge++) {
		changeset_find(undo->plan, merge->path)->new.id = merge->result;
		if (!merge->clean)
			strlist_add(&undo->tx->conflicts, merge->path);
	}
	changeset_sort(undo->plan);
	undo_refs_check(undo);
	transaction_add_directories(undo->tx, undo->plan, false);
	if (undo->left_count > WARNINGS_MAX)
		message_warning("%zu more files stay as they are", undo->left_count - WARNINGS_MAX);
	return 0;
}

static const cJSON *last_reversible(const struct checkpoints *store, bool redo)
{
	const cJSON *entry, *found = NULL;

	cJSON_ArrayForEach (entry, store->entries) {
		bool is_undo = text_equal(json_text(entry, "cause"), "undo");

		if (checkpoint_is_here(store, entry, true) && json_text(entry, "changes") &&
		    is_undo == redo && !json_bool(entry, "redo") &&
		    !checkpoint_reversal(store, entry))
			found = entry;
	}
	return found;
}

static const cJSON *choose_entry(const struct checkpoints *store,
				 const struct undo_options *options, struct error *err)
{
	const cJSON *entry = options->to ? checkpoint_find(store, options->to, err)
					 : last_reversible(store, options->redo);

	if (!entry && !options->to) {
		fail(err, 0, "there is nothing to %s %s %s", options->redo ? "redo" : "undo",
		     store->session ? "for session" : "in", store->session ?: store->tree.project);
		if (!options->redo && *store->tree.clone)
			fail_hint(err, "this looks at the turns in its clone; 'agenttop undo' in "
				       "the project reverses an apply");
		else if (!options->redo)
			fail_hint(err, store->entries->child
					       ? "'agenttop checkpoint list' shows the "
						 "checkpoints, and --to ID returns to one"
					       : "an agent's session has checkpoints; give any "
						 "other --checkpoints");
	} else if (entry && options->to && !json_text(entry, "tree")) {
		fail(err, 0, "checkpoint %s has only the files that were written then",
		     options->to);
		return NULL;
	}
	return entry;
}

static char *title_of(const struct checkpoints *store, const cJSON *entry, bool to)
{
	/* The session may have been renamed since. */
	bool is_own =
		store->session_id && text_equal(store->session_id, json_text(entry, "session_id"));
	const char *session = is_own ? store->session : json_text(entry, "session");

	if (to)
		return xasprintf("checkpoint %s", json_text(entry, "id"));
	if (json_text(entry, "title"))
		return xstrdup(json_text(entry, "title"));
	if (json_get(entry, "turn"))
		return xasprintf("turn %" PRId64 " of session %s", json_int(entry, "turn", 0),
				 session);
	return xasprintf("the %s%s%s", json_text(entry, "cause"), session ? " of session " : "",
			 session ?: "");
}

static int refuse_working(const struct checkpoints *store, struct error *err)
{
	const cJSON *session;

	if (store->session_id)
		return checkpoints_refuse_working(store->session, store->session_id, err);
	cJSON_ArrayForEach (session, store->sessions)
		if (!json_bool(session, "clone") &&
		    checkpoints_refuse_working(json_text(session, "name"), session->string, err) <
			    0)
			return -1;
	return 0;
}

/* Only --to cannot do without a scan, so that an undo still works on a disk that is nearly full. */
static int scan_first(struct checkpoints *store, const struct undo_options *options,
		      struct error *err)
{
	if (store->dir < 0)
		return 0;
	if (checkpoints_scan(store, err) == 0)
		return checkpoints_end_turns(store, err);
	if (options->to || (err->code != ENOSPC && err->code != E2BIG))
		return -1;
	message_warning("only the files that are replaced are saved first: %s", err->text);
	return 0;
}

/*
 * Keeps automatic clean-up away from the clone; a running session's keeper checks at its end. False
 * if the session was removed.
 */
static bool mark_unapplied(const cJSON *reversed)
{
	auto_session struct session session = SESSION_INIT;
	struct error ignored;

	if (registry_find_same(json_text(reversed, "session") ?: "",
			       json_text(reversed, "session_id") ?: "", &session, &ignored) < 0)
		return false;
	if (registry_lock(&session, &ignored) == 0) {
		json_put_bool(record_extra(&session.record), RECORD_UNAPPLIED, true);
		unapplied_set_applied(&session.record, false);
		record_save(session.dir, &session.record, &ignored);
	} else {
		keeper_client_set_applied(&session, false);
	}
	return true;
}

static bool have_same_sync(const char *state, const char *other)
{
	const char *mine = strstr(state, "\nSYNC=") ?: "\nSYNC=\n";
	const char *theirs = strstr(other ?: "", "\nSYNC=") ?: "\nSYNC=\n";

	return strncmp(mine, theirs, strcspn(mine + 1, "\n") + 2) == 0;
}

/*
 * A clone's apply state, which common.sh describes, goes back too. In the clone, that is its base,
 * which belongs to all of its files. In the project it is what was applied: for a redo, unless it
 * has changed again.
 */
static void reverse_state_file(const cJSON *reversed, cJSON *entry)
{
	const char *path = json_text(reversed, "state_file"),
		   *after = json_text(reversed, "state_new");
	bool in_clone = !text_equal(json_text(entry, "clone"), "");
	auto_buffer struct buffer text = { 0 };
	struct error ignored;

	if (!path || (in_clone && json_bool(entry, "partial")) ||
	    file_read(AT_FDCWD, path, UNDO_STATE_FILE_MAX, &text, &ignored) < 0 ||
	    !(json_bool(entry, "redo") && !in_clone ? text_equal(buffer_text(&text), after)
						    : mark_unapplied(reversed)))
		return;
	json_put_text(entry, "state_file", path);
	json_put_text(entry, "state_old", buffer_text(&text));
	if (in_clone || have_same_sync(buffer_text(&text), after)) {
		json_put_text(entry, "state_new", json_text(reversed, "state_old"));
		return;
	}
	buffer_add_text(&text, "UNDONE=yes\n");
	json_put_text(entry, "state_new", buffer_text(&text));
}

/*
 * The write whose apply state this undo reverses. With --to, that is the first that has changed a
 * clone's base since the checkpoint, or NULL.
 */
static const cJSON *find_state_change(const struct undo *undo)
{
	const struct checkpoints *store = undo->store;
	const cJSON *entry = undo->entry;

	if (!undo->options->to)
		return entry;
	while (entry &&
	       !(checkpoint_is_here(store, entry, false) && json_text(entry, "state_file")))
		entry = entry->next;
	return *store->tree.clone ? entry : NULL;
}

static int write_plan(struct undo *undo, const cJSON *reversed, const char *title,
		      struct error *err)
{
	const struct undo_options *options = undo->options;
	auto_json cJSON *entry = checkpoint_new(undo->store, "undo");
	auto_free char *message = xasprintf("before %s %s",
					    options->to     ? "returning to"
					    : options->redo ? "redoing"
							    : "undoing",
					    title);
	auto_free char *returned = xasprintf("what followed %s", title);

	json_put_text(entry, "message", message);
	json_put_text(entry, "title", options->to ? returned : title);
	json_put_bool(entry, "redo", options->redo);
	json_put_bool(entry, "partial", options->paths->count);
	if (!options->to) {
		json_put_text(entry, "reverses", json_text(reversed, "id"));
		json_put_text(entry, "session", json_text(reversed, "session"));
		json_put_text(entry, "session_id", json_text(reversed, "session_id"));
	}
	reverse_state_file(find_state_change(undo), entry);
	if (transaction_begin(undo->tx, &undo->store->tree, err) < 0)
		return -1;
	return checkpoints_write(undo->store, undo->tx, undo->plan, entry, err);
}

static void warn_of_effect(const struct undo *undo, const char *title)
{
	const struct undo_options *options = undo->options;

	if (undo->plan->count && options->paths->count && *undo->store->tree.clone &&
	    json_text(find_state_change(undo), "state_file"))
		message_warning("the clone keeps the base of its sync, so an apply would take the "
				"project's changes to these files back too");
	if (!undo->plan->count && !undo->left_count && !options->to && !options->paths->count)
		message_warning("nothing of %s is in the work tree now. If a stash or another "
				"branch has it, %s; else the next undo takes the change before it",
				title,
				options->dry_run ? "get that back first"
						 : "run 'agenttop redo', and get that back first");
}

static int load_reversed(struct checkpoints *store, const cJSON *entry, bool to,
			 struct changeset *set, struct error *err)
{
	struct object_id tree;

	if (!to)
		return checkpoint_changes(store, entry, set, err);
	if (!object_id_parse(json_text(entry, "tree"), &tree))
		return fail(err, 0, "its checkpoint is damaged");
	return changeset_diff(set, store->objects, &tree, &store->scan.tree, err);
}

static char *fingerprint_of(const cJSON *entry, const cJSON *files)
{
	auto_free char *text = json_to_string(files);
	struct object_id hash = object_id_of(text, strlen(text));

	return xasprintf("%s-%s", json_text(entry, "id"), object_id_hex(&hash).text);
}

int undo_run(struct checkpoints *store, const struct undo_options *options,
	     struct undo_result *result, struct error *err)
{
	auto_transaction struct transaction tx = TRANSACTION_INIT;
	auto_changeset struct changeset reversed = { 0 }, plan = { 0 };
	const cJSON *entry;

	if (refuse_working(store, err) < 0 || scan_first(store, options, err) < 0 ||
	    !(entry = choose_entry(store, options, err)) ||
	    transaction_open(&tx, &store->tree, err) < 0 ||
	    load_reversed(store, entry, options->to, &reversed, err) < 0)
		return -1;
	result->title = title_of(store, entry, options->to);

	struct undo undo = {
		store,     options,      entry, &tx, DIR_CURSOR(tx.roots[0], tx.roots[1]),
		&reversed, .plan = &plan
	};
	int status = make_plan(&undo, err);

	result->files = changeset_describe(&plan, store->tree.index);
	undo_refs_describe(&undo, result->files);
	result->id = fingerprint_of(entry, result->files);
	if (status == 0 && options->expected && !text_equal(options->expected, result->id)) {
		fail(err, 0,
		     "the turns or the files have changed since the preview, so nothing was done");
		status = fail_hint(err, "preview it again");
	}
	if (status == 0 && !tx.conflicts.count && !options->dry_run &&
	    (plan.count || !(options->to || (options->paths->count))))
		status = write_plan(&undo, entry, result->title, err);
	if (status == 0 && !tx.conflicts.count && !options->redo)
		warn_of_effect(&undo, result->title);
	dir_cursor_reset(&undo.cursor);
	undo_refs_done(&undo.refs);
	changeset_done(&undo.later);
	free(undo.merges);
	strlist_each (path, &tx.conflicts)
		strlist_add(&result->conflicts, path + (*path == '/'));
	if (!tx.conflicts.count)
		return status;
	fail(err, 0, "%s conflicts with later changes, so nothing was changed", result->title);
	return fail_hint(err, options->redo ? "'agenttop undo --to ID' returns to a checkpoint, "
					      "and saves the present files first"
					    : "paths after -- undo only those; --to ID returns to "
					      "a checkpoint, and saves the present files first");
}
