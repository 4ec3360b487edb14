/*
 * transaction.c - stage, journal, swap, verify and commit a changeset.
 *
 * No old file is deleted or written before the commit: each is renamed into the staging folder, and
 * then compared with what the changeset expected. So an edit that races with the write is found
 * and put back. Every path is opened without following links, because a session may be running.
 */
#include "sessions/checkpoint/transaction.h"

#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>

#include "core/base/fd.h"
#include "core/base/file.h"
#include "core/base/message.h"
#include "core/base/path.h"
#include "core/base/random.h"
#include "core/base/safe_fs.h"
#include "core/base/symlinks.h"
#include "core/base/text.h"
#include "core/storage/storage.h"
#include "sessions/checkpoint/journal.h"
#include "sessions/checkpoint/scan.h"

/* How many items pass between two looks at the signals and the progress line. */
#define ITEMS_PER_POLL 64

struct write {
	struct transaction *tx;
	struct object_store *objects;
	const struct changeset *set;
	struct dir_cursor tree, staged;
	struct file_stamp *stamps;
	sigset_t stopping; /* blocked during the write */
};

typedef int write_step(struct write *write, const struct change *change, struct error *err);

int transaction_open(struct transaction *tx, const struct work_tree *tree, struct error *err)
{
	const char *paths[] = { tree->top, tree->git_dir };

	for (int root = 0; root < 2 && paths[root]; root++)
		if (tx->roots[root] < 0 &&
		    (tx->roots[root] =
			     safe_fs_open(AT_FDCWD, paths[root], O_RDONLY | O_DIRECTORY, 0)) < 0)
			return fail(err, errno, "open %s", paths[root]);
	return 0;
}

static uint64_t mount_of(int fd)
{
	struct statx st;

	return statx(fd, "", AT_EMPTY_PATH, STATX_MNT_ID, &st) == 0 ? st.stx_mnt_id : 0;
}

static int create_journal(struct transaction *tx, struct error *err)
{
	char name[13];
	auto_fd int lock = storage_lock(JOURNALS_DIR ".lock", err);

	random_hex(name, sizeof(name));
	tx->name = xstrdup(name);

	auto_free char *sub = path_join(JOURNALS_DIR, name);

	/* Another writer removes JOURNALS_DIR when it finds it empty. */
	do
		tx->journal = lock < 0 ? -1 : storage_open(STORAGE_STATE, sub, err);
	while (lock >= 0 && tx->journal < 0 && err->code == ENOENT);
	if (tx->journal >= 0 && flock(tx->journal, LOCK_EX) < 0)
		return fail(err, errno, "lock a journal");
	return tx->journal < 0 ? -1 : 0;
}

static int create_stage(struct transaction *tx, int root, struct error *err)
{
	auto_fd int stage = safe_fs_make_dirs(AT_FDCWD, tx->stage_paths[root], 0700, err);

	if (stage < 0 || (tx->staged[root] = safe_fs_make_dirs(stage, STAGE_NEW, 0700, err)) < 0 ||
	    (tx->removed[root] = safe_fs_make_dirs(stage, STAGE_OLD, 0700, err)) < 0)
		return -1;

	auto_fd int ignore = safe_fs_open(stage, ".gitignore", O_WRONLY | O_CREAT | O_EXCL, 0600);

	return ignore < 0 || fd_write_all(ignore, "*\n", 2) < 0
		       ? fail(err, errno, "write in %s", tx->stage_paths[root])
		       : 0;
}

int transaction_begin(struct transaction *tx, const struct work_tree *tree, struct error *err)
{
	const char *paths[] = { tree->top, tree->git_dir };
	auto_strlist struct strlist roots = { 0 }, stages = { 0 };
	auto_json cJSON *plan = cJSON_CreateObject();

	if (transaction_open(tx, tree, err) < 0 || create_journal(tx, err) < 0)
		return -1;

	auto_free char *journals = storage_path(STORAGE_STATE, JOURNALS_DIR);
	auto_free char *real = symlinks_resolve_new(journals);

	/* A rename cannot leave its mount. Within the journal, no session or editor sees a stage.
	 */
	for (int root = 0; root < 2 && paths[root]; root++) {
		tx->stage_paths[root] =
			mount_of(tx->journal) == mount_of(tx->roots[root])
				? xasprintf("%s/%s/stage-%d", real, tx->name, root)
				: xasprintf("%s/" SCAN_STAGE_PREFIX "%s", paths[root], tx->name);
		strlist_add(&roots, paths[root]);
		strlist_add(&stages, tx->stage_paths[root]);
	}
	json_put_strings(plan, "roots", &roots);
	json_put_strings(plan, "stages", &stages);
	if (json_save_durably(tx->journal, JOURNAL_PLAN, JOURNAL_VERSION, plan, err) < 0)
		return -1;
	for (int root = 0; root < 2 && paths[root]; root++)
		if (create_stage(tx, root, err) < 0)
			return fail_hint(err, "nothing was changed");
	return 0;
}

void transaction_done(struct transaction *tx)
{
	struct error err;

	if (tx->journal >= 0 && journal_close(tx, &err) < 0)
		message_warning("%s%s%s", err.text, *err.hint ? "; " : "", err.hint);
	for (int root = 0; root < 2; root++) {
		drop_fd(&tx->roots[root]);
		drop_fd(&tx->staged[root]);
		drop_fd(&tx->removed[root]);
		free(tx->stage_paths[root]);
	}
	drop_fd(&tx->journal);
	free(tx->name);
	strlist_done(&tx->renames);
	strlist_done(&tx->conflicts);
	*tx = (struct transaction)TRANSACTION_INIT;
}

char *transaction_stage_path(const struct transaction *tx)
{
	return path_join(tx->stage_paths[0], STAGE_NEW);
}

void transaction_add_rename(struct transaction *tx, const char *from, const char *to)
{
	strlist_add(&tx->renames, from);
	strlist_add(&tx->renames, to);
}

static mode_t mode_at(struct dir_cursor *tree, const char *path)
{
	struct stat st;

	return fstatat(dir_cursor_open(tree, path), path_base(path), &st, AT_SYMLINK_NOFOLLOW) == 0
		       ? st.st_mode
		       : 0;
}

static void add_directory(struct changeset *added, const char *path, mode_t old, mode_t new)
{
	changeset_add(added, path, &(struct file_state){ .mode = old },
		      &(struct file_state){ .mode = new });
}

/* For a folder that a file replaces: all that the changeset does not remove must be folders. */
static void clear_directory(struct transaction *tx, struct dir_cursor *tree,
			    const struct changeset *set, const char *path, struct changeset *added)
{
	auto_fd int dir =
		safe_fs_open(dir_cursor_open(tree, path), path_base(path), O_PATH | O_DIRECTORY, 0);
	auto_dir DIR *list = dir < 0 ? NULL : fd_list(dir);

	for (struct dirent *entry; list && (entry = fd_next_entry(list));) {
		auto_free char *inner = path_join(path, entry->d_name);
		mode_t mode = mode_at(tree, inner);
		bool listed = changeset_find(set, inner);

		if (!listed && (!S_ISDIR(mode) || text_equal(entry->d_name, ".git")))
			strlist_add(&tx->conflicts, inner);
		else if (S_ISDIR(mode))
			clear_directory(tx, tree, set, inner, added);
		if (!listed && S_ISDIR(mode))
			add_directory(added, inner, mode, 0);
	}
}

/* Cuts `path` down to its parent. False if that is a root. */
static bool go_up(char *path)
{
	char *slash = strrchr(path, '/');

	if (slash)
		*slash = '\0';
	return slash && *path && !text_equal(path, EXTERNAL_GIT);
}

static void add_parents(struct transaction *tx, struct dir_cursor *tree, struct changeset *set,
			const struct change *change, struct changeset *added)
{
	auto_free char *path = xstrdup(change->path);
	mode_t mask = umask(0);

	umask(mask);
	while (go_up(path)) {
		struct change *listed = changeset_find(set, path);
		mode_t mode = listed ? listed->new.mode : mode_at(tree, path);

		if (S_ISDIR(mode))
			return;
		if (mode)
			strlist_add_once(&tx->conflicts, path);
		else if (listed)
			listed->new.mode = S_ISDIR(listed->old.mode) ? listed->old.mode
								     : S_IFDIR | (0777 & ~mask);
		else
			add_directory(added, path, 0, S_IFDIR | (0777 & ~mask));
	}
}

static void add_emptied(struct dir_cursor *tree, const struct changeset *set,
			const struct change *change, struct changeset *added)
{
	auto_free char *path = xstrdup(change->path);

	while (go_up(path) && !changeset_find(set, path) && S_ISDIR(mode_at(tree, path)))
		add_directory(added, path, mode_at(tree, path), 0);
}

static bool is_sibling(const struct change *a, const struct change *b)
{
	size_t len = path_base(a->path) - a->path;

	return b && b->path + len == path_base(b->path) && strncmp(a->path, b->path, len) == 0;
}

static void merge_added(struct changeset *set, struct changeset *added)
{
	changeset_sort(added);
	changeset_each (change, added)
		if (change == added->items || !text_equal(change->path, change[-1].path))
			changeset_add(set, change->path, &change->old, &change->new);
	changeset_done(added);
	changeset_sort(set);
}

void transaction_add_directories(struct transaction *tx, struct changeset *set, bool prune)
{
	auto_dir_cursor struct dir_cursor tree = DIR_CURSOR(tx->roots[0], tx->roots[1]);
	struct changeset added = { 0 };
	const struct change *last = NULL;

	changeset_each (change, set)
		if (S_ISDIR(change->old.mode) && file_state_has_content(&change->new))
			clear_directory(tx, &tree, set, change->path, &added);
	merge_added(set, &added);
	changeset_each (change, set) {
		if (prune && !change->new.mode && !is_sibling(change, last)) {
			add_emptied(&tree, set, change, &added);
			last = change;
		}
	}
	merge_added(set, &added);
	last = NULL;
	changeset_each (change, set) {
		if (change->new.mode && !is_sibling(change, last)) {
			add_parents(tx, &tree, set, change, &added);
			last = change;
		}
	}
	merge_added(set, &added);
}

static int conflict(struct write *write, const struct change *change, struct error *err)
{
	strlist_add(&write->tx->conflicts, change->path);
	fail(err, 0, "%s changed meanwhile", change->path);
	err->code = EAGAIN;
	return -1;
}

static int fail_at(struct write *write, const struct change *change, struct error *err)
{
	if (errno == EACCES)
		return fail(err, 0, "the folder of %s is not writable", change->path);
	if (errno == ENOENT || errno == EEXIST || errno == ELOOP || errno == ENOTDIR)
		return conflict(write, change, err);
	return fail(err, errno, "write %s", change->path);
}

static int create_staged(struct write *write, const struct change *change, int dir,
			 struct error *err)
{
	const char *name = path_base(change->path);
	auto_buffer struct buffer target = { 0 };

	if (S_ISLNK(change->new.mode)) {
		if (object_store_read(write->objects, &change->new.id, &target, err) < 0)
			return -1;
		return symlinkat(buffer_text(&target), dir, name) < 0 ? fail(err, errno, "write")
								      : 0;
	}

	auto_fd int fd = safe_fs_open(dir, name, O_WRONLY | O_CREAT | O_EXCL, 0600);

	return fd < 0 ? fail(err, errno, "write")
		      : object_store_copy(write->objects, &change->new.id, fd, err);
}

/* A file keeps its owner and group where we may set them. A new one gets its folder's. */
static void copy_owner(struct write *write, const struct change *change, int dir,
		       const struct stat *staged)
{
	auto_free char *path = xstrdup(change->path);
	int root = write->tx->roots[root_of(change)];
	struct stat st;
	bool found;

	do
		found = fstatat(dir_cursor_open(&write->tree, path), path_base(path), &st,
				AT_SYMLINK_NOFOLLOW) == 0;
	while (!found && go_up(path));
	if ((!found && fstat(root, &st) < 0) ||
	    (S_ISDIR(st.st_mode) && !(st.st_mode & S_ISGID) && geteuid() != 0) ||
	    (st.st_uid == staged->st_uid && st.st_gid == staged->st_gid))
		return;
	(void)!fchownat(dir, path_base(change->path), geteuid() == 0 ? st.st_uid : (uid_t)-1,
			st.st_gid, AT_SYMLINK_NOFOLLOW);
}

static int stage_file(struct write *write, const struct change *change, struct error *err)
{
	const char *name = path_base(change->path),
		   *in_git = path_within(change->path, EXTERNAL_GIT);
	struct stat st;

	if (!file_state_has_content(&change->new))
		return 0;
	if (dir_cursor_open(&write->staged, change->path) < 0) {
		auto_free char *parent = path_parent(in_git ?: change->path);
		auto_fd int made =
			safe_fs_make_dirs(write->tx->staged[root_of(change)], parent, 0700, err);

		if (made < 0)
			return -1;
	}

	int dir = dir_cursor_open(&write->staged, change->path);

	if (fstatat(dir, name, &st, AT_SYMLINK_NOFOLLOW) < 0 &&
	    (create_staged(write, change, dir, err) < 0 ||
	     (fstatat(dir, name, &st, AT_SYMLINK_NOFOLLOW) < 0 && fail(err, errno, "write"))))
		return fail_while(err, "%s", change->path);
	copy_owner(write, change, dir, &st);
	if (S_ISREG(st.st_mode) && (st.st_mode ^ change->new.mode) & ALLPERMS) {
		auto_fd int fd = safe_fs_open(dir, name, O_RDONLY, 0);

		if (fd < 0 || fchmod(fd, change->new.mode &ALLPERMS) < 0)
			return fail(err, errno, "set the mode of %s", change->path);
	}
	if (path_in_git(change->path) && text_equal(name, "index")) {
		auto_free char *link =
			xasprintf(STAGE_INDEX_FORMAT, (size_t)(change - write->set->items));

		(void)!linkat(dir, name, write->tx->removed[root_of(change)], link, 0);
	}
	write->stamps[change - write->set->items] =
		(struct file_stamp){ st.st_ino, st.st_size, st.st_mtim.tv_sec, st.st_mtim.tv_nsec };
	return 0;
}

/* A folder of the changeset is writable until the last step gives it its mode. */
static int unlock_directory(struct write *write, const struct change *change, struct error *err)
{
	if (!S_ISDIR(change->old.mode) || (change->old.mode & S_IRWXU) == S_IRWXU ||
	    journal_chmod_dir(&write->tree, change->path, change->old.mode | S_IRWXU) == 0)
		return 0;
	return fail_at(write, change, err);
}

static bool is_empty(int dir, const char *name)
{
	auto_fd int fd = safe_fs_open(dir, name, O_PATH | O_DIRECTORY, 0);
	auto_dir DIR *list = fd < 0 ? NULL : fd_list(fd);

	return list && !fd_next_entry(list);
}

static int move_out(struct write *write, const struct change *change, struct error *err)
{
	auto_free char *number = xasprintf("%zu", (size_t)(change - write->set->items));

	if (renameat(dir_cursor_open(&write->tree, change->path), path_base(change->path),
		     write->tx->removed[root_of(change)], number) == 0)
		return 0;
	errno = errno == EBADF ? ENOENT : errno;
	return fail_at(write, change, err);
}

static int remove_old(struct write *write, const struct change *change, struct error *err)
{
	bool was_dir = S_ISDIR(change->old.mode);

	if (!change->old.mode || (change->new.mode &&was_dir == S_ISDIR(change->new.mode)))
		return 0;
	if (!was_dir ||
	    is_empty(dir_cursor_open(&write->tree, change->path), path_base(change->path)))
		return move_out(write, change, err);
	return change->new.mode ? conflict(write, change, err) : 0;
}

static int place_new(struct write *write, const struct change *change, struct error *err)
{
	const char *name = path_base(change->path);

	if (!change->new.mode || (S_ISDIR(change->new.mode) && S_ISDIR(change->old.mode)))
		return 0;

	int dir = dir_cursor_open(&write->tree, change->path);

	if (dir < 0)
		return fail_at(write, change, err);
	if (S_ISDIR(change->new.mode)) {
		struct stat st;

		if (fstat(dir, &st) < 0 || mkdirat(dir, name, 0700) < 0)
			return fail_at(write, change, err);
		if (geteuid() == 0)
			(void)!fchownat(dir, name, st.st_uid, st.st_gid, AT_SYMLINK_NOFOLLOW);
		return 0;
	}

	int stage = dir_cursor_open(&write->staged, change->path);

	if (file_state_has_content(&change->old)) {
		if (renameat2(stage, name, dir, name, RENAME_EXCHANGE) == 0)
			return 0;
		if (errno != EINVAL)
			return fail_at(write, change, err);
		if (move_out(write, change, err) < 0)
			return -1;
	}
	return journal_move(stage, name, dir, name) < 0 ? fail_at(write, change, err) : 0;
}

static int verify_old(struct write *write, const struct change *change, struct error *err)
{
	auto_free char *number = xasprintf("%zu", (size_t)(change - write->set->items));
	int removed = write->tx->removed[root_of(change)];
	struct file_state found, expected = change->old;

	if (S_ISDIR(expected.mode) && file_stamp_of(removed, number).inode &&
	    !is_empty(removed, number))
		return conflict(write, change, err);
	if (!file_state_has_content(&expected))
		return 0;
	if (file_state_capture(NULL, removed, number, INT64_MAX, &found, err) < 0 ||
	    (!found.mode &&
	     file_state_capture(NULL, dir_cursor_open(&write->staged, change->path),
				path_base(change->path), INT64_MAX, &found, err) < 0))
		return -1;
	expected.mode &= ~FILE_SKIPPED;
	return file_state_equal(&found, &expected) ? 0 : conflict(write, change, err);
}

static int set_directory_mode(struct write *write, const struct change *change, struct error *err)
{
	/* One that was to go and was not empty gets its old mode back. */
	mode_t mode = change->new.mode ?: change->old.mode;

	if (!S_ISDIR(mode) || (!change->new.mode && (mode & S_IRWXU) == S_IRWXU) ||
	    journal_chmod_dir(&write->tree, change->path, mode) == 0 || !change->new.mode)
		return 0;
	return fail_at(write, change, err);
}

static int check_signals(const struct write *write, struct error *err)
{
	sigset_t pending, stopping;

	sigpending(&pending);
	sigandset(&stopping, &pending, &write->stopping);
	return sigisemptyset(&stopping) ? 0 : fail(err, 0, "interrupted");
}

static int each_item(struct write *write, const char *doing, write_step *step, bool backwards,
		     struct error *err)
{
	size_t count = write->set->count;

	dir_cursor_reset(&write->tree);
	for (size_t i = 0; i < count; i++) {
		if (i % ITEMS_PER_POLL == 0) {
			if (check_signals(write, err) < 0)
				return -1;
			message_progress(doing, i, count);
		}
		if (step(write, &write->set->items[backwards ? count - 1 - i : i], err) < 0)
			return -1;
	}
	return 0;
}

static int write_journal(struct write *write, struct error *err)
{
	struct transaction *tx = write->tx;
	auto_json cJSON *renames = cJSON_CreateObject();
	auto_buffer struct buffer packed = { 0 };

	json_put_strings(renames, "renames", &tx->renames);
	changeset_pack(write->set, &packed);
	if (json_save_durably(tx->journal, JOURNAL_RENAMES, JOURNAL_VERSION, renames, err) < 0 ||
	    file_replace_durably(tx->journal, JOURNAL_STAMPS, write->stamps,
				 write->set->count * sizeof(*write->stamps), 0600, err) < 0 ||
	    journal_sync(tx, err) < 0)
		return -1;
	return file_replace_durably(tx->journal, JOURNAL_CHANGES, buffer_text(&packed), packed.len,
				    0600, err);
}

static int write_all(struct write *write, struct error *err)
{
	struct transaction *tx = write->tx;

	if (each_item(write, "staging", stage_file, false, err) < 0 ||
	    write_journal(write, err) < 0 ||
	    each_item(write, "writing", unlock_directory, false, err) < 0 ||
	    each_item(write, "writing", remove_old, true, err) < 0 ||
	    each_item(write, "writing", place_new, false, err) < 0 ||
	    each_item(write, "writing", set_directory_mode, true, err) < 0 ||
	    journal_sync(tx, err) < 0 ||
	    each_item(write, "verifying", verify_old, false, err) < 0 ||
	    check_signals(write, err) < 0)
		return -1;
	if (renameat(tx->journal, JOURNAL_CHANGES, tx->journal, JOURNAL_DONE) < 0)
		return fail(err, errno, "write the journal");
	fsync(tx->journal);
	return 0;
}

int transaction_commit(struct transaction *tx, struct object_store *objects,
		       const struct changeset *set, struct error *err)
{
	static const int numbers[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT };
	auto_free struct file_stamp *stamps = xcalloc(set->count + 1, sizeof(*stamps));
	struct write write = { tx,
			       objects,
			       set,
			       DIR_CURSOR(tx->roots[0], tx->roots[1]),
			       DIR_CURSOR(tx->staged[0], tx->staged[1]),
			       .stamps = stamps };
	struct sigaction action;
	struct error closing;
	sigset_t before;

	sigemptyset(&write.stopping);
	for (size_t i = 0; i < ARRAY_LEN(numbers); i++)
		if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
			sigaddset(&write.stopping, numbers[i]);
	sigprocmask(SIG_BLOCK, &write.stopping, &before);

	int result = write_all(&write, err);

	dir_cursor_reset(&write.tree);
	dir_cursor_reset(&write.staged);
	message_progress(NULL, 0, 0);
	if (result < 0)
		fail_hint(err, "nothing was changed%s",
			  err->code == ENOSPC || err->code == EDQUOT
				  ? "; it needs room for a copy of each changed file"
				  : "");
	if (journal_close(tx, &closing) < 0) {
		message_warning("%s%s%s", closing.text, *closing.hint ? "; " : "", closing.hint);
		/* The caller must neither try again nor report a conflict that changed nothing. */
		if (result < 0) {
			fail_hint(err, "the files may be half written");
			err->code = 0;
			strlist_done(&tx->conflicts);
		}
		drop_fd(&tx->journal);
	}
	/* The signal ends this process as soon as it is unblocked. */
	if (check_signals(&write, &closing) < 0)
		message_notice("interrupted: %s",
			       result < 0 ? err->hint : "all files were written");
	sigprocmask(SIG_SETMASK, &before, NULL);
	return result;
}
