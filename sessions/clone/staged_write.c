/*
 * staged_write.c - turn the files that a script has merged into a changeset, and commit it.
 *
 * The script cannot write the work tree. The clone's apply state is saved by the same transaction
 * as the files, so work counts as applied or synced if and only if it is on disk, and until it is
 * undone.
 */
#include "sessions/clone/staged_write.h"

#include <sys/stat.h>

#include "core/base/fd.h"
#include "core/base/file.h"
#include "core/base/message.h"
#include "core/base/path.h"
#include "core/base/symlinks.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "sessions/checkpoint/journal.h"
#include "sessions/clone/clone.h"

#define ATTEMPTS_MAX 3
#define STATE_BYTES_MAX ((size_t)1 << 20)
#define FILES_PER_PROGRESS 64

static void write_done(struct staged_write *write)
{
	dir_cursor_reset(&write->tree);
	dir_cursor_reset(&write->staged);
	changeset_done(&write->set);
	transaction_done(&write->tx);
	message_progress(NULL, 0, 0);
}

/* The time by the clock of the project's file system, which may be another machine's. */
static int64_t project_time_ns(const struct staged_write *write)
{
	struct stat st = { 0 };

	utimensat(write->tx.staged[0], ".", NULL, 0);
	fstat(write->tx.staged[0], &st);
	return units_ns(st.st_ctim);
}

/* Call this after reading the file. A time in the future was not set during this attempt. */
static bool was_saved_meanwhile(const struct staged_write *write, int dir, const char *name)
{
	struct stat st;

	return fstatat(dir, name, &st, AT_SYMLINK_NOFOLLOW) < 0 ||
	       (units_ns(st.st_ctim) >= write->began_ns &&
		units_ns(st.st_ctim) <= project_time_ns(write));
}

/* git knows only whether a file is executable. The other permissions stay the user's. */
static void keep_permissions(const struct file_state *old, struct file_state *new)
{
	mode_t mode = old->mode & ACCESSPERMS;

	if (!S_ISREG(old->mode) || !S_ISREG(new->mode))
		return;
	if ((mode ^ new->mode) & S_IXUSR)
		mode = mode & S_IXUSR ? mode & ~0111 : mode | S_IXUSR | (mode & 0044) >> 2;
	new->mode = (new->mode & ~ALLPERMS) | mode;
}

static int capture(struct staged_write *write, struct dir_cursor *cursor, const char *path,
		   struct file_state *state, struct error *err)
{
	int dir = dir_cursor_open(cursor, path);

	/* Behind a link or a file in place of its folder, a path does not exist. */
	if (dir < 0)
		return errno == EACCES ? fail(err, errno, "read %s", path) : 0;
	return file_state_capture(write->options->dry_run ? NULL : write->store->objects, dir,
				  path_base(path), checkpoints_file_limit(write->store), state,
				  err);
}

static bool is_writable(const struct staged_write *write, const char *path)
{
	auto_free char *absolute = path_resolve("/", path);

	if (!*path || !text_equal(absolute + 1, path))
		return false;
	if (!path_in_git(path))
		return true;
	split_each (own, write->options->git_paths ?: "", " ")
		if (path_within(path, own))
			return true;
	return false;
}

/* `existed` and `stays` are what the merge saw and made. */
static int add_file(struct staged_write *write, const char *path, bool existed, bool stays,
		    struct error *err)
{
	struct file_state old = { 0 }, new = { 0 };

	if (write->done++ % FILES_PER_PROGRESS == 0)
		message_progress("saving", write->done, write->total);
	if (!is_writable(write, path))
		return fail(err, 0, "git reported the invalid path %s", path);
	if (capture(write, &write->tree, path, &old, err) < 0 ||
	    (stays && capture(write, &write->staged, path, &new, err) < 0))
		return -1;
	if (stays && !file_state_has_content(&new))
		return fail(err, 0, "git did not write %s", path);
	if (existed ? !file_state_has_content(&old) ||
			      was_saved_meanwhile(write, write->tree.dir, path_base(path))
		    : old.mode && !S_ISDIR(old.mode))
		strlist_add(&write->tx.conflicts, path);
	keep_permissions(&old, &new);
	changeset_add(&write->set, path, &old, &new);
	return 0;
}

static bool exists(struct dir_cursor *cursor, const char *path)
{
	return file_stamp_of(dir_cursor_open(cursor, path), path_base(path)).inode;
}

static int add_files(struct staged_write *write, struct error *err)
{
	const struct script_result *result = &write->changes->result;

	write->tree = (struct dir_cursor)DIR_CURSOR(write->tx.roots[0], -1);
	write->staged = (struct dir_cursor)DIR_CURSOR(write->tx.staged[0], -1);
	write->total = result->added.count + result->changed.count + result->deleted.count +
		       result->placed.count;
	strlist_each (path, &result->added)
		if (add_file(write, path, false, true, err) < 0)
			return -1;
	strlist_each (path, &result->changed)
		if (add_file(write, path, true, true, err) < 0)
			return -1;
	strlist_each (path, &result->deleted)
		if (add_file(write, path, true, false, err) < 0)
			return -1;
	strlist_each (path, &result->placed)
		if (add_file(write, path, exists(&write->tree, path), exists(&write->staged, path),
			     err) < 0)
			return -1;
	changeset_sort(&write->set);
	if (write->tx.conflicts.count)
		return fail(err, EAGAIN, "merge");
	transaction_add_directories(&write->tx, &write->set, true);
	return write->tx.conflicts.count ? fail(err, 0, "merge") : 0;
}

/* A file takes its permissions to its new name. */
static void keep_renamed_permissions(struct changeset *set, const cJSON *files)
{
	const cJSON *file;

	cJSON_ArrayForEach (file, files)
		if (json_text(file, "from"))
			keep_permissions(&changeset_find(set, json_text(file, "from"))->old,
					 &changeset_find(set, json_text(file, "path"))->new);
}

static int commit(struct staged_write *write, struct error *err)
{
	const struct record *record = &write->changes->session.record;
	const char *state = write->changes->result.state.items[0];
	auto_free char *book = clone_path(&write->changes->request, CLONE_APPLY_STATE);
	auto_free char *state_file = path_join(book, "state");
	auto_fd int dir = open(book, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	auto_json cJSON *entry = checkpoint_new(write->store, write->options->cause);
	auto_buffer struct buffer before = { 0 };
	struct stat own, project;

	if (file_read(AT_FDCWD, state_file, STATE_BYTES_MAX, &before, err) < 0)
		return -1;
	if (!write->set.count && text_equal(state, buffer_text(&before)))
		return 0;
	/* The new state names objects that git has not synced. The write syncs its own disk. */
	if (fstat(dir, &own) < 0 || fstat(write->tx.roots[0], &project) < 0 ||
	    ((!write->set.count || own.st_dev != project.st_dev) && syncfs(dir) < 0))
		return fail(err, errno, "write %s", book);
	if (!write->set.count && write->options->script == SCRIPT_APPLY)
		return file_replace_durably(dir, "state", state, strlen(state), 0600, err);
	json_put_text(entry, "session", record->name);
	json_put_text(entry, "session_id", record->id);
	json_put_text(entry, "state_file", state_file);
	json_put_text(entry, "state_old", buffer_text(&before));
	json_put_text(entry, "state_new", state);
	if (checkpoints_write(write->store, &write->tx, &write->set, entry, err) < 0)
		return -1;
	changeset_each (change, &write->set)
		if ((change->old.mode | change->new.mode) & FILE_SKIPPED)
			message_warning(
				"%s is too large for a checkpoint, so undo will leave it as it is",
				change->path);
	return 0;
}

static int merge(struct staged_write *write, const struct strlist *arguments, struct error *err)
{
	auto_free char *journals = storage_path(STORAGE_STATE, JOURNALS_DIR);
	auto_free char *sub = xasprintf("%s/%s/scratch", journals, write->tx.name);
	auto_free char *scratch = symlinks_resolve_new(sub);
	auto_free char *stage = transaction_stage_path(&write->tx);

	if (mkdir(scratch, 0700) < 0)
		return fail(err, errno, "create %s", scratch);
	write->began_ns = project_time_ns(write);
	script_result_done(&write->changes->result);
	return git_script_stage(write->options->script, &(struct script_folders){ stage, scratch },
				&write->changes->request, arguments, &write->changes->result, err);
}

/* One merge and write. It fails with EAGAIN if the user saves one of its files meanwhile. */
static int try_once(struct staged_write initial, const struct strlist *arguments, cJSON **files,
		    struct error *err)
{
	__attribute__((cleanup(write_done))) struct staged_write write = initial;
	struct script_result *result = &write.changes->result;

	if (transaction_begin(&write.tx, &write.store->tree, err) < 0 ||
	    merge(&write, arguments, err) < 0)
		return -1;

	int status = add_files(&write, err);

	cJSON_Delete(*files);
	*files = changeset_describe(&write.set, NULL);
	keep_renamed_permissions(&write.set, *files);
	if (status == 0 && write.options->extend)
		status = write.options->extend(&write, write.options->context, err);
	if (status == 0 && !write.options->dry_run && (result->state.count || write.set.count))
		status = result->state.count ? commit(&write, err)
					     : fail(err, 0, "git reported no apply state");
	if (status < 0) {
		strlist_done(&result->conflicts);
		strlist_extend(&result->conflicts, &write.tx.conflicts);
	}
	return status;
}

int staged_write_run(struct changes *changes, struct checkpoints *store,
		     const struct staged_write_options *options, const struct strlist *arguments,
		     cJSON **files, struct error *err)
{
	struct staged_write write = { changes,
				      store,
				      options,
				      TRANSACTION_INIT,
				      DIR_CURSOR(-1, -1),
				      .staged = DIR_CURSOR(-1, -1) };

	for (int tries = 1; try_once(write, arguments, files, err) < 0; tries++)
		if (err->code != EAGAIN || tries == ATTEMPTS_MAX)
			return -1;
	return 0;
}
