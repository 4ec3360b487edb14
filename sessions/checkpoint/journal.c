/*
 * journal.c - roll back or complete a write from its journal.
 *
 * The journal does not record progress. Each file's inode shows whether it was swapped, so a
 * rollback can itself be interrupted and run again. It only renames, and so works on a full disk.
 * A file that the user has edited since the interruption stays, with its original beside it.
 */
#include "sessions/checkpoint/journal.h"

#include <stdio.h>
#include <string.h>
#include <sys/file.h>

#include "core/base/fd.h"
#include "core/base/file.h"
#include "core/base/message.h"
#include "core/base/path.h"
#include "core/base/safe_fs.h"
#include "core/storage/storage.h"
#include "sessions/git/git_index.h"

#define JOURNAL_BYTES_MAX ((size_t)2 << 30)
#define ORIGINAL_SUFFIX ".agenttop-original"

struct file_stamp file_stamp_of(int dir, const char *name)
{
	struct stat st;

	if (fstatat(dir, name, &st, AT_SYMLINK_NOFOLLOW) < 0)
		return (struct file_stamp){ 0 };
	return (struct file_stamp){ st.st_ino, st.st_size, st.st_mtim.tv_sec, st.st_mtim.tv_nsec };
}

int journal_move(int from_dir, const char *from, int to_dir, const char *to)
{
	if (renameat2(from_dir, from, to_dir, to, RENAME_NOREPLACE) == 0)
		return 0;
	/* NFS has none of renameat2's flags. */
	if (errno != EINVAL)
		return -1;
	errno = EEXIST;
	return file_stamp_of(to_dir, to).inode ? -1 : renameat(from_dir, from, to_dir, to);
}

int journal_chmod_dir(struct dir_cursor *tree, const char *path, mode_t mode)
{
	auto_fd int fd =
		safe_fs_open(dir_cursor_open(tree, path), path_base(path), O_PATH | O_DIRECTORY, 0);
	auto_free char *self = xasprintf("/proc/self/fd/%d", fd);

	return fd < 0 ? -1 : chmod(self, mode & ALLPERMS);
}

int journal_sync(const struct transaction *tx, struct error *err)
{
	for (int root = 0; root < 2; root++)
		if (tx->roots[root] >= 0 && syncfs(tx->roots[root]) < 0)
			return fail(err, errno, "write to the disk");
	return 0;
}

static bool is_stamp(int dir, const char *name, const struct file_stamp *stamp)
{
	struct file_stamp found = file_stamp_of(dir, name);

	return stamp->inode && memcmp(&found, stamp, sizeof(found)) == 0;
}

static bool read_index(int dir, const char *name, struct git_index *index)
{
	auto_buffer struct buffer bytes = { 0 };
	struct error ignored;

	return safe_fs_read(dir, name, JOURNAL_BYTES_MAX, &bytes, &ignored) == 0 &&
	       git_index_parse(index, bytes.data, bytes.len) && !index->partial;
}

/* `git status` rewrites the index with the same entries. That is no edit, so ours replaces it. */
static void reclaim_index(struct dir_cursor *tree, const char *path, int removed, size_t position)
{
	__attribute__((cleanup(git_index_done))) struct git_index ours = { 0 }, found = { 0 };
	auto_free char *link = xasprintf(STAGE_INDEX_FORMAT, position);
	int dir = dir_cursor_open(tree, path);

	if (read_index(removed, link, &ours) && read_index(dir, path_base(path), &found) &&
	    ours.entries.len == found.entries.len &&
	    memcmp(buffer_text(&ours.entries), buffer_text(&found.entries), ours.entries.len) == 0)
		renameat(removed, link, dir, path_base(path));
}

/* Takes our new file or folder out of the tree. After an exchange, that puts the old file back. */
static void take_out(struct dir_cursor *tree, struct dir_cursor *staged,
		     const struct change *change, const struct file_stamp *stamp)
{
	const char *name = path_base(change->path);
	int dir = dir_cursor_open(tree, change->path);

	if (S_ISDIR(change->new.mode) && !S_ISDIR(change->old.mode)) {
		unlinkat(dir, name, AT_REMOVEDIR);
	} else if (is_stamp(dir, name, stamp)) {
		int stage = dir_cursor_open(staged, change->path);

		if (renameat2(stage, name, dir, name, RENAME_EXCHANGE) < 0)
			journal_move(dir, name, stage, name);
	}
}

static int put_back(struct dir_cursor *tree, const char *path, int from_dir, const char *from,
		    struct error *err)
{
	const char *in_git = path_within(path, EXTERNAL_GIT);
	auto_free char *parent = path_parent(in_git ?: path);
	int dir = dir_cursor_open(tree, path);
	auto_fd int created =
		dir >= 0 ? -1 : safe_fs_make_dirs(tree->roots[in_git != NULL], parent, 0777, err);

	if (journal_move(from_dir, from, MAX(dir, created), path_base(path)) == 0)
		return 0;

	auto_free char *beside = xasprintf("%s" ORIGINAL_SUFFIX, path);

	if (errno != EEXIST || journal_move(from_dir, from, dir, path_base(beside)) < 0)
		return fail(err, errno, "put back %s", path);
	message_warning("%s changed during the write and stays; the earlier file is %s", path,
			beside);
	return 0;
}

static int put_all_back(const struct transaction *tx, const struct changeset *set,
			const struct file_stamp *stamps, struct error *err)
{
	auto_dir_cursor struct dir_cursor tree = DIR_CURSOR(tx->roots[0], tx->roots[1]);
	auto_dir_cursor struct dir_cursor staged = DIR_CURSOR(tx->staged[0], tx->staged[1]);
	int result = 0;

	for (size_t i = 0; i < set->count; i++) {
		const struct change *change = &set->items[i];
		const char *name = path_base(change->path);
		auto_free char *number = xasprintf("%zu", i);
		int from = tx->removed[root_of(change)];

		if (file_stamp_of(from, number).inode) {
			result |= put_back(&tree, change->path, from, number, err);
		} else if (stamps[i].inode) {
			from = dir_cursor_open(&staged, change->path);
			if (file_stamp_of(from, name).inode && !is_stamp(from, name, &stamps[i]))
				result |= put_back(&tree, change->path, from, name, err);
		}
	}
	return result;
}

/* `git clean -x` deletes a staging folder that lies in the work tree. */
static bool is_gone(int dir)
{
	struct stat st;

	return fstat(dir, &st) < 0 || !st.st_nlink;
}

static int roll_back(const struct transaction *tx, struct error *err)
{
	auto_dir_cursor struct dir_cursor tree = DIR_CURSOR(tx->roots[0], tx->roots[1]);
	auto_dir_cursor struct dir_cursor staged = DIR_CURSOR(tx->staged[0], tx->staged[1]);
	auto_buffer struct buffer packed = { 0 }, stamps = { 0 };
	auto_changeset struct changeset set = { 0 };

	if (file_read(tx->journal, JOURNAL_CHANGES, JOURNAL_BYTES_MAX, &packed, err) < 0)
		return err->code == ENOENT ? 0 : -1;
	if (file_read(tx->journal, JOURNAL_STAMPS, JOURNAL_BYTES_MAX, &stamps, err) < 0)
		return -1;
	changeset_unpack(&set, &packed);
	if (stamps.len != set.count * sizeof(struct file_stamp))
		return fail(err, 0, "its journal is damaged");
	for (int root = 0; root < 2; root++)
		if ((!root || tx->stage_paths[root]) &&
		    (is_gone(tx->roots[root]) || is_gone(tx->staged[root]) ||
		     is_gone(tx->removed[root])))
			return fail(err, 0,
				    "the work tree has moved, or its staging folder is gone");
	changeset_each (change, &set) {
		mode_t mode = S_ISDIR(change->new.mode) ? change->new.mode : change->old.mode;

		if (S_ISDIR(mode))
			journal_chmod_dir(&tree, change->path, mode | S_IRWXU);
	}
	for (size_t i = set.count; i--;) {
		const struct file_stamp *stamp = (struct file_stamp *)stamps.data + i;
		const char *path = set.items[i].path;

		if (path_in_git(path) &&
		    !is_stamp(dir_cursor_open(&staged, path), path_base(path), stamp))
			reclaim_index(&tree, path, tx->removed[root_of(&set.items[i])], i);
		take_out(&tree, &staged, &set.items[i], stamp);
	}
	if (put_all_back(tx, &set, (struct file_stamp *)stamps.data, err) < 0)
		return -1;
	dir_cursor_reset(&tree);
	for (size_t i = set.count; i--;)
		if (S_ISDIR(set.items[i].old.mode))
			journal_chmod_dir(&tree, set.items[i].path, set.items[i].old.mode);
	if (journal_sync(tx, err) < 0)
		return -1;
	unlinkat(tx->journal, JOURNAL_CHANGES, 0);
	return fsync(tx->journal) < 0 ? fail(err, errno, "write to the disk") : 0;
}

static int finish_renames(const struct transaction *tx, bool committed, bool is_set_aside,
			  struct error *err)
{
	for (size_t i = 0; i + 1 < tx->renames.count; i += 2) {
		const char *from = tx->renames.items[i], *to = tx->renames.items[i + 1];
		auto_free char *parent = path_parent(to);
		auto_fd int dir = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

		if (!committed && !(is_set_aside && i + 2 == tx->renames.count))
			unlink(from);
		else if ((rename(from, to) < 0 || fsync(dir) < 0) && errno != ENOENT)
			return fail(err, errno, "write %s", to);
	}
	return 0;
}

/* Makes the files of a journal that cannot be closed permanent, so that it is reported once. */
static int set_aside(const struct transaction *tx, struct error *err)
{
	auto_free char *sub = path_join(JOURNALS_DIR, tx->name),
		       *from = storage_path(STORAGE_STATE, sub);
	auto_free char *name = xasprintf("interrupted-%s", tx->name),
		       *to = storage_path(STORAGE_STATE, name);
	const char *stage = tx->stage_paths[0];

	if (rename(from, to) == 0 && (!stage || path_within(stage, from)))
		stage = to;
	fail_while(err, "roll back an interrupted write");
	stage = stage ?: from;
	return fail_hint(err, "the files that it replaced are in the newest checkpoint%s%s",
			 access(stage, F_OK) ? "" : ", and in ", access(stage, F_OK) ? "" : stage);
}

int journal_close(struct transaction *tx, struct error *err)
{
	bool committed = faccessat(tx->journal, JOURNAL_DONE, F_OK, 0) == 0;
	auto_free char *journals = storage_path(STORAGE_STATE, JOURNALS_DIR);
	auto_free char *journal = path_join(journals, tx->name);
	int result = committed || roll_back(tx, err) == 0 ? 0 : set_aside(tx, err);

	if (finish_renames(tx, committed, result < 0, err) < 0)
		return -1;
	for (int root = 0; result == 0 && root < 2; root++)
		if (tx->stage_paths[root])
			result = safe_fs_remove(AT_FDCWD, tx->stage_paths[root], err);
	if (result == 0)
		result = safe_fs_remove(AT_FDCWD, journal, err);
	rmdir(journals);
	drop_fd(&tx->journal);
	return result;
}

static void load_plan(struct transaction *tx, struct strlist *roots)
{
	struct error ignored;
	auto_json cJSON *plan = json_load(tx->journal, JOURNAL_PLAN, JOURNAL_VERSION, &ignored);
	auto_json cJSON *renames =
		json_load(tx->journal, JOURNAL_RENAMES, JOURNAL_VERSION, &ignored);
	auto_strlist struct strlist stages = { 0 };

	json_strings(plan, "roots", roots);
	json_strings(plan, "stages", &stages);
	json_strings(renames, "renames", &tx->renames);
	for (size_t root = 0; root < MIN(MIN(roots->count, stages.count), 2); root++) {
		auto_fd int stage = safe_fs_open(AT_FDCWD, stages.items[root], O_PATH, 0);

		tx->stage_paths[root] = xstrdup(stages.items[root]);
		tx->roots[root] =
			safe_fs_open(AT_FDCWD, roots->items[root], O_RDONLY | O_DIRECTORY, 0);
		tx->staged[root] = safe_fs_open(stage, STAGE_NEW, O_PATH | O_DIRECTORY, 0);
		tx->removed[root] = safe_fs_open(stage, STAGE_OLD, O_PATH | O_DIRECTORY, 0);
	}
}

static void recover(int journals, const char *name)
{
	auto_transaction struct transaction tx = TRANSACTION_INIT;
	auto_fd int journal = safe_fs_open(journals, name, O_RDONLY | O_DIRECTORY, 0);
	auto_strlist struct strlist roots = { 0 };
	struct error err;

	if (journal < 0 || flock(journal, LOCK_EX | LOCK_NB) < 0 ||
	    !fd_is_at(journal, journals, name))
		return;
	tx.name = xstrdup(name);
	tx.journal = take_fd(&journal);
	load_plan(&tx, &roots);

	bool half_written = faccessat(tx.journal, JOURNAL_CHANGES, F_OK, 0) == 0;

	if (journal_close(&tx, &err) < 0)
		message_warning("%s%s%s", err.text, *err.hint ? "; " : "", err.hint);
	else if (half_written && roots.count)
		message_notice("a write to %s was interrupted, and has been rolled back",
			       roots.items[0]);
	drop_fd(&tx.journal);
}

void transaction_recover(void)
{
	auto_free char *path = storage_path(STORAGE_STATE, JOURNALS_DIR);
	auto_dir DIR *list = opendir(path);

	if (!list)
		return;

	/* A second command waits for the rollback, and a writer for its own journal's lock. */
	struct error ignored;
	__attribute__((unused)) auto_fd int lock = storage_lock(JOURNALS_DIR ".lock", &ignored);

	for (struct dirent *entry; (entry = fd_next_entry(list));)
		recover(dirfd(list), entry->d_name);
	rmdir(path);
}
