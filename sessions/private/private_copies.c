/*
 * private_copies.c - keep a session's private copies in step with the originals.
 *
 * The copies are untrusted. Nothing of them reaches an original here, except git's harmless keys.
 * The bases are in a file that no session can reach.
 */
#include "sessions/private/private_copies.h"

#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <sys/file.h>

#include "core/base/fd.h"
#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/symlinks.h"
#include "core/base/text.h"
#include "core/storage/storage.h"
#include "sessions/private/acceptances.h"
#include "sessions/private/config_sync.h"

/* In the session's directory. */
#define COPIES_DIR "private"
#define BASES_FILE "private.base"
#define BASES_FORMAT "agenttop private copies 1"

#define LOCK_RETRY_MS 5

static void forget_bases(struct private_copies *copies)
{
	private_copies_each (copy, copies) {
		free(copy->name);
		file_set_done(&copy->base);
		file_set_done(&copy->now);
		strlist_done(&copy->changed);
		strlist_done(&copy->behind);
		for (size_t i = 0; i < copy->taken_count; i++) {
			file_set_done(&copy->taken[i].before);
			file_set_done(&copy->taken[i].after);
		}
		free(copy->taken);
	}
	free(take_ptr(&copies->items));
	copies->count = 0;
	copies->accepted = 0;
	file_set_done(&copies->gitmodules);
}

void private_copies_done(struct private_copies *copies)
{
	forget_bases(copies);
	free(copies->path);
	free(copies->clone);
	work_tree_done(&copies->project);
	strlist_done(&copies->dirs);
	drop_fd(&copies->dir);
}

bool private_copy_is_git(const struct private_copy *copy)
{
	return path_within(copy->name, ".git");
}

char *private_copy_path(const struct private_copies *copies, const struct private_copy *copy)
{
	char *path = path_join(copies->path, copy->name);

	for (char *slash = path + strlen(copies->path) + 1; (slash = strchr(slash, '/'));)
		*slash = '%';
	return path;
}

char *private_copy_in_project(const struct private_copies *copies, const struct private_copy *copy)
{
	const char *in_git = copies->project.git_dir ? path_within(copy->name, ".git") : NULL;

	return in_git ? path_join(copies->project.git_dir, in_git)
		      : path_join(copies->project.top, copy->name);
}

char *private_copy_original(const struct private_copies *copies, const struct private_copy *copy)
{
	return copies->clone ? path_join(copies->clone, copy->name)
			     : private_copy_in_project(copies, copy);
}

static void pack_number(struct buffer *bytes, char letter, int64_t number)
{
	buffer_printf(bytes, "%c%lld", letter, (long long)number);
	buffer_add_byte(bytes, '\0');
}

/*
 * After its format and .gitmodules, the file has entries of a letter and a text: a copy's name and
 * base, each of its acceptances, and the number of the last in effect.
 */
int private_copies_save(struct private_copies *copies, struct error *err)
{
	auto_buffer struct buffer bytes = { 0 };

	buffer_add(&bytes, BASES_FORMAT, sizeof(BASES_FORMAT));
	file_set_pack(&copies->gitmodules, &bytes);
	private_copies_each (copy, copies) {
		buffer_add_byte(&bytes, copy->is_config ? 'c' : copy->is_unused ? 'u' : 'd');
		buffer_add(&bytes, copy->name, strlen(copy->name) + 1);
		file_set_pack(&copy->base, &bytes);
		for (size_t i = 0; i < copy->taken_count; i++) {
			pack_number(&bytes, 'a', copy->taken[i].number);
			file_set_pack(&copy->taken[i].before, &bytes);
			file_set_pack(&copy->taken[i].after, &bytes);
		}
	}
	pack_number(&bytes, 'n', copies->accepted);
	copies->unsaved = false;
	return file_replace_lazily(copies->dir, BASES_FILE, bytes.data, bytes.len, 0600, err);
}

static bool unpack_entry(struct private_copies *copies, struct buffer *bytes)
{
	char letter = *bytes->data;
	auto_free char *text = xstrdup(bytes->data + 1);

	buffer_consume(bytes, MIN(strlen(text) + 2, bytes->len));
	if (letter == 'n') {
		copies->accepted = strtoll(text, NULL, 10);
		return true;
	}
	if (letter != 'a')
		*array_push(copies->items, copies->count) =
			(struct private_copy){ take_ptr(&text), letter == 'c',
					       .is_unused = letter == 'u' };
	if (!copies->count)
		return false;

	struct private_copy *copy = &copies->items[copies->count - 1];

	if (letter != 'a')
		return file_set_unpack(&copy->base, bytes);

	struct acceptance *taken = array_push(copy->taken, copy->taken_count);

	taken->number = strtoll(text, NULL, 10);
	return file_set_unpack(&taken->before, bytes) && file_set_unpack(&taken->after, bytes);
}

static int load(struct private_copies *copies, struct error *err)
{
	auto_buffer struct buffer bytes = { 0 };

	if (file_read(copies->dir, BASES_FILE, INT_MAX, &bytes, err) < 0)
		return err->code == ENOENT ? 0 : -1;

	bool whole = bytes.len > sizeof(BASES_FORMAT) && text_equal(bytes.data, BASES_FORMAT);

	buffer_consume(&bytes, whole ? sizeof(BASES_FORMAT) : 0);
	whole = whole && file_set_unpack(&copies->gitmodules, &bytes);
	while (whole && bytes.len)
		whole = unpack_entry(copies, &bytes);
	if (whole)
		return 0;
	forget_bases(copies);
	return fail(err, EBADMSG, "read " BASES_FILE);
}

int private_copies_load(struct private_copies *copies, const struct record *record, int wait_ms,
			struct error *err)
{
	auto_free char *sub = path_join("sessions", record->name);
	auto_free char *typed = storage_path(STORAGE_STATE, sub);
	auto_free char *dir = symlinks_resolve_new(typed);

	copies->path = path_join(dir, COPIES_DIR);
	copies->clone = json_bool(record->extra, CLONE_MARK) ? path_join(dir, "clone/tree") : NULL;
	if ((copies->dir = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
		return fail(err, errno, "open %s", dir);
	for (int waited = 0; flock(copies->dir, LOCK_EX | (wait_ms < 0 ? 0 : LOCK_NB)) < 0;
	     waited += LOCK_RETRY_MS) {
		if (errno != EINTR && (errno != EWOULDBLOCK || waited >= wait_ms))
			return fail(err, errno, "lock %s", dir);
		poll(NULL, 0, LOCK_RETRY_MS);
	}
	/* The lock keeps the session's name, but it may have been renamed during the wait. */
	if (!fd_is_at(copies->dir, AT_FDCWD, dir))
		return fail(err, ENOENT, "open %s", dir);
	work_tree_of_project(&copies->project, record->project);
	return load(copies, err);
}

int private_copies_open(struct private_copies *copies, const struct record *record, int wait_ms,
			struct error *err)
{
	if (record->project && (private_copies_load(copies, record, wait_ms, err) < 0 ||
				private_copies_sync(copies, err) < 0))
		return fail_while(err, "compare the private copies");
	return 0;
}

/* Git never runs its sample hooks, and copying them would slow every start. */
int private_copy_read_original(const struct private_copy *copy, const char *path,
			       struct file_set *files, struct strlist *dirs, struct error *err)
{
	return file_set_read(files, path, private_copy_is_git(copy) ? ".sample" : NULL, dirs, err);
}

void private_copy_set_base(struct private_copies *copies, struct private_copy *copy,
			   const char *path, const struct held_file *file)
{
	if (held_file_equal(file, file_set_find(&copy->base, path)))
		return;
	file_set_put(&copy->base, path, file);
	copies->unsaved = true;
}

/* Returns whether the copy now has the change that made `theirs`. */
static bool refresh_file(struct private_copy *copy, const char *own, const char *path,
			 const struct held_file *theirs)
{
	const struct held_file *base = file_set_find(&copy->base, path),
			       *now = file_set_find(&copy->now, path);
	auto_buffer struct buffer text = { 0 };
	struct held_file merged;

	if (held_file_equal(now, theirs))
		return true;
	if (!held_file_equal(now, base)) {
		if (!held_file_merge(base, now, theirs, &text))
			return false;
		merged = (struct held_file){ .mode = (now->mode ^ base->mode) & S_IXUSR
							     ? now->mode
							     : theirs->mode,
					     .data = text };
		theirs = &merged;
	}
	if (!*path || file_set_write_one(own, path, theirs, &(struct error){ 0 }) < 0)
		return false;
	file_set_put(&copy->now, path, theirs);
	return true;
}

static int sync_folder(struct private_copies *copies, struct private_copy *copy,
		       const struct file_set *original, struct error *err)
{
	auto_free char *own = private_copy_path(copies, copy);
	auto_free char *target = copies->clone ? private_copy_in_project(copies, copy) : NULL;
	auto_strlist struct strlist theirs = { 0 }, ours = { 0 };
	auto_file_set struct file_set project = { 0 };
	struct error ignored;

	if (file_set_find(&copy->now, ""))
		return fail(err, 0, "it is no longer a folder");
	file_set_compare(&copy->base, original, &theirs);
	strlist_each (path, &theirs) {
		if (refresh_file(copy, own, path, file_set_find(original, path)))
			private_copy_set_base(copies, copy, path, file_set_find(original, path));
		else
			strlist_add(&copy->behind, path);
	}
	file_set_compare(&copy->base, &copy->now, &ours);

	/* `apply` may have taken a clone's changes. */
	bool known =
		target && ours.count &&
		private_copy_read_original(copy, target, &project, &copies->dirs, &ignored) == 0;

	strlist_each (path, &ours)
		if (!known || !held_file_equal(file_set_find(&project, path),
					       file_set_find(&copy->now, path)))
			strlist_add(&copy->changed, path);
	return 0;
}

static int sync_copy(struct private_copies *copies, struct private_copy *copy, struct error *err)
{
	auto_free char *own = private_copy_path(copies, copy),
		       *path = private_copy_original(copies, copy);
	auto_free char *parent = path_parent(path);
	auto_file_set struct file_set original = { 0 };

	strlist_add_once(&copies->dirs, parent);
	file_set_done(&copy->now);
	strlist_done(&copy->changed);
	strlist_done(&copy->behind);
	if (file_set_read(&copy->now, own, NULL, &copies->dirs, err) < 0)
		return -1;
	/* The session can still read it, and a file of the original may now be hidden. */
	if (copy->is_unused)
		return sync_folder(copies, copy, &original, err);
	/* The copy stays as it is until its original can be read again. */
	if (private_copy_read_original(copy, path, &original, &copies->dirs, &(struct error){ 0 }) <
		    0 ||
	    access(copies->clone ?: copies->project.top, F_OK) < 0) {
		file_set_done(&original);
		file_set_each (file, &copy->base)
			file_set_put(&original, file->path, file);
	}
	return (copy->is_config ? config_sync : sync_folder)(copies, copy, &original, err);
}

/* A start finds the few sessions with such changes without reading every record. */
static void mark_session(const struct private_copies *copies)
{
	bool any = false;

	private_copies_each (copy, copies)
		any |= !copies->clone && !private_copy_is_git(copy) && copy->changed.count;
	if (!any)
		return;

	auto_free char *session = path_parent(copies->path);
	auto_fd int dir = storage_open(STORAGE_STATE, PRIVATE_MARKS_DIR, &(struct error){ 0 });

	mknodat(dir, path_base(session), S_IFREG | 0600, 0);
}

int private_copies_sync(struct private_copies *copies, struct error *err)
{
	strlist_done(&copies->dirs);
	if (copies->count)
		strlist_add(&copies->dirs, copies->path);
	acceptances_follow(copies);
	private_copies_each (copy, copies)
		if (sync_copy(copies, copy, &copy->problem) == 0)
			copy->problem.text[0] = '\0';
	mark_session(copies);
	return copies->unsaved ? private_copies_save(copies, err) : 0;
}
