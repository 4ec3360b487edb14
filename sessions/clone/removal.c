/*
 * removal.c - check that a session's clone holds nothing that its project lacks.
 *
 * check.sh reads the clone afresh each time: the record's flag may predate an edit by hand. Its
 * findings, and the names in the clone, are untrusted.
 */
#include "sessions/clone/removal.h"

#include <sys/stat.h>

#include "core/base/fd.h"
#include "core/base/path.h"
#include "core/base/safe_fs.h"
#include "core/base/symlinks.h"
#include "core/base/text.h"
#include "core/gc/trash.h"
#include "sessions/checkpoint/scan.h"
#include "sessions/clone/clone.h"
#include "sessions/git/repository.h"
#include "sessions/private/unaccepted.h"

#define TREE_DIR "clone/" CLONE_TREE
#define HOME_DIR "clone/" CLONE_HOME "/files"
/* How many names a message lists: of each kind of work, and of other things. */
#define WORK_SHOWN 3
#define NAMES_SHOWN 20

enum finding {
	FOUND_UNREADABLE,
	FOUND_FILE,
	FOUND_LOST,
	FOUND_HEAD,
	FOUND_REF,
	FOUND_STAGED,
	FOUND_EDITS,
	/* The rest are not work. */
	FOUND_CONFLICT,  /* `apply` would not take the files */
	FOUND_UNSAVABLE, /* a shallow repository, or one with another hash */
	FOUND_CHANGED,   /* the clone is not as it began */
	FOUND_HISTORY,   /* commits that are not work, but that the project lacks */
	FOUND_EDITED,    /* applied work that the project has edited since, and has in no commit */
	FOUND_IGNORED,
	FOUND_SAVED,
	FINDINGS,
};

static const struct {
	const char *name, *phrase;
} kinds[FINDINGS] = {
	[FOUND_UNREADABLE] = { "unreadable ", "what cannot be read: " },
	[FOUND_FILE] = { "file ", "changes to " },
	[FOUND_LOST] = { "lost ", "applied changes that the project has lost, to " },
	[FOUND_HEAD] = { "head ", "commits on " },
	[FOUND_REF] = { "ref ", "commits or tags at " },
	[FOUND_STAGED] = { "staged ", "content that is only staged" },
	[FOUND_EDITS] = { "edits ", "uncommitted files in " },
	[FOUND_CONFLICT] = { "conflict ", NULL },
	[FOUND_UNSAVABLE] = { "unsavable ", NULL },
	[FOUND_CHANGED] = { "changed ", NULL },
	[FOUND_HISTORY] = { "history ", NULL },
	[FOUND_EDITED] = { "edited ", NULL },
	[FOUND_IGNORED] = { "ignored ", NULL },
	[FOUND_SAVED] = { "saved ", NULL },
};

struct check {
	struct changes changes; /* borrows its session */
	struct strlist found[FINDINGS];
};

static void check_done(struct check *check)
{
	check->changes.session = (struct session)SESSION_INIT;
	changes_done(&check->changes);
	for (int i = 0; i < FINDINGS; i++)
		strlist_done(&check->found[i]);
}

/*
 * Adds the unreadable folders, and with `files` the files too, which takes a stat of each. It goes
 * by the mode, since root can read here what it cannot read in a sandbox.
 */
static void find_unreadable(int parent, const char *name, const char *path, int depth, bool files,
			    struct strlist *paths)
{
	auto_fd int dir = safe_fs_open(parent, name, O_RDONLY | O_DIRECTORY, 0);

	if (dir < 0 && (errno == ENOENT || errno == ENOTDIR || errno == ELOOP))
		return;

	auto_dir DIR *list = dir < 0 ? NULL : fd_list(dir);
	struct stat st;

	if (!list || depth > SCAN_DEPTH_MAX || fstat(dir, &st) < 0 || (st.st_mode & 0500) != 0500) {
		strlist_add(paths, *path ? path : ".");
		return;
	}
	for (struct dirent *entry; (entry = fd_next_entry(list));) {
		if (files && fstatat(dir, entry->d_name, &st, AT_SYMLINK_NOFOLLOW) == 0 &&
		    S_ISREG(st.st_mode) && !(st.st_mode & S_IRUSR))
			strlist_adopt(paths, xasprintf("%s%s", path, entry->d_name));
		if (entry->d_type != DT_DIR && entry->d_type != DT_UNKNOWN)
			continue;

		auto_free char *inner = xasprintf("%s%s/", path, entry->d_name);

		find_unreadable(dir, entry->d_name, inner, depth + 1, files, paths);
	}
}

void removal_warn_unreadable(const struct changes *changes, struct strlist *warnings)
{
	auto_strlist struct strlist paths = { 0 };

	if (changes->session.dir >= 0)
		find_unreadable(changes->session.dir, TREE_DIR, "", 0, false, &paths);
	strlist_each (skipped, &changes->result.unreadable)
		strlist_adopt(&paths, xasprintf("%s/", skipped));
	strlist_sort(&paths);
	for (size_t i = paths.count; i > 1; i--)
		if (text_equal(paths.items[i - 1], paths.items[i - 2]))
			strlist_remove(&paths, i - 1);

	auto_free char *names = strlist_join_some(&paths, NAMES_SHOWN, -1);

	if (paths.count)
		strlist_adopt(warnings,
			      xasprintf("left out, because it cannot be read: %s", names));
}

/* A new folder such as `src/build` may be source code that a pattern ignores by accident. */
static bool is_generated(const char *project, const char *path, int dir)
{
	const char *name = path_base(path);
	auto_free char *in_project = path_join(project, path);

	return work_tree_is_generated(name, false) ||
	       (work_tree_is_generated(name, true) &&
		(name == path || *name == '.' || access(in_project, F_OK) == 0 ||
		 faccessat(dir, "CACHEDIR.TAG", F_OK, AT_SYMLINK_NOFOLLOW) == 0));
}

/* Adds the files at or below `path` that were modified after `since`, outside generated folders. */
static void find_modified(const char *project, int tree, const char *path,
			  const struct timespec *since, struct strlist *paths)
{
	auto_fd int fd = safe_fs_open(tree, path, O_PATH | O_NOFOLLOW, 0);
	struct stat st;

	if (fd < 0 || fstat(fd, &st) < 0)
		return;
	if (!S_ISDIR(st.st_mode) &&
	    (st.st_mtime != since->tv_sec ? st.st_mtime > since->tv_sec
					  : st.st_mtim.tv_nsec > since->tv_nsec))
		strlist_add(paths, path);
	if (!S_ISDIR(st.st_mode) || is_generated(project, path, fd) ||
	    text_equal(path_base(path), ".git"))
		return;

	auto_dir DIR *list = fd_list(fd);

	for (struct dirent *entry; list && (entry = fd_next_entry(list));) {
		auto_free char *inner = path_join(path, entry->d_name);

		find_modified(project, tree, inner, since, paths);
	}
}

/* The clone's object store is never modified, so its mtime is when the clone was made. */
static char *name_ignored(const struct check *check)
{
	const struct session *session = &check->changes.session;
	auto_fd int tree = safe_fs_open(session->dir, TREE_DIR, O_PATH | O_DIRECTORY, 0);
	auto_strlist struct strlist paths = { 0 };
	struct stat made = { 0 };

	fstatat(session->dir, "clone/" CLONE_OBJECTS, &made, 0);
	strlist_each (path, &check->found[FOUND_IGNORED])
		find_modified(check->changes.top, tree, path, &made.st_mtim, &paths);
	strlist_sort(&paths);
	return strlist_join_some(&paths, NAMES_SHOWN, -1);
}

/* Whether a clone with no work still has the only copy of something. A notice then says of what. */
static bool needs_trash(const struct check *check, struct strlist *notices)
{
	const char *name = check->changes.session.record.name;
	auto_free char *refs = strlist_join_some(&check->found[FOUND_HISTORY], NAMES_SHOWN, -1);
	auto_free char *edited = strlist_join_some(&check->found[FOUND_EDITED], NAMES_SHOWN, -1);
	auto_free char *ignored = name_ignored(check);

	if (!*refs && !*edited && !*ignored)
		return false;
	strlist_adopt(
		notices,
		xasprintf("%s goes to the trash: for %d days, 'agenttop restore %s' brings it back",
			  name, TRASH_DAYS, name));
	if (*refs)
		strlist_adopt(
			notices,
			xasprintf("commits of session %s that the project lacks go with it: %s",
				  name, refs));
	if (*edited)
		strlist_adopt(notices, xasprintf("work of session %s that the project has since "
						 "edited or moved goes with it: %s",
						 name, edited));
	if (*ignored)
		strlist_adopt(notices,
			      xasprintf("ignored files that session %s changed go with it: %s",
					name, ignored));
	return true;
}

static int run_script(struct check *check, enum removal_mode mode, struct error *err)
{
	static const char *const modes[] = { "first", "all", "save" };
	struct changes *changes = &check->changes;
	auto_strlist struct strlist arguments = { 0 };
	auto_free char *real = symlinks_resolve_new(changes->top);

	if (!text_equal(real, changes->top))
		return fail(err, 0, "%s has become a link to %s", changes->top, real);
	strlist_add(&arguments, modes[mode]);
	strlist_add(&arguments, changes->session.record.name);
	if (git_script_run(mode == REMOVAL_SAVE ? SCRIPT_SAVE : SCRIPT_CHECK, &changes->request,
			   changes->top, &arguments, &changes->result, err) < 0)
		return -1;
	strlist_each (finding, &changes->result.findings)
		for (int i = 0; i < FINDINGS; i++)
			if (skip_prefix(finding, kinds[i].name))
				strlist_add(&check->found[i], skip_prefix(finding, kinds[i].name));
	unaccepted_drop_accepted(&changes->session.record, &check->found[FOUND_FILE]);
	return 0;
}

/* A crash must not leave the clone deleted, and the project's copy of its work unwritten. */
static int sync_project(const char *top, struct error *err)
{
	auto_git_dirs struct git_dirs dirs = { 0 };
	const char *paths[] = { top, repository_find_dirs(top, &dirs) ? dirs.common : top };

	for (size_t i = 0; i < (path_within(paths[1], top) ? 1 : 2); i++) {
		auto_fd int dir = open(paths[i], O_RDONLY | O_DIRECTORY | O_CLOEXEC);

		if (dir < 0 || syncfs(dir) < 0)
			return fail(err, errno, "sync %s", paths[i]);
	}
	return 0;
}

/* A command that takes the work, and what it does. */
static char *remedy(const struct check *check, bool failed)
{
	const struct strlist *found = check->found;
	const char *name = check->changes.session.record.name;
	auto_free char *sub = xasprintf("sessions/%s/clone", name);
	auto_free char *path = storage_path(STORAGE_STATE, sub), *quoted = text_quote(path);
	bool only_head = !found[FOUND_REF].count && !found[FOUND_STAGED].count &&
			 !found[FOUND_EDITS].count && !found[FOUND_CONFLICT].count;

	if (found[FOUND_UNREADABLE].count)
		return xasprintf("'chmod -R u+rX %s' makes it readable", quoted);
	if (failed || found[FOUND_UNSAVABLE].count)
		return xasprintf("'cp -a %s %s-clone' copies it", quoted, name);
	if (only_head && found[FOUND_FILE].count &&
	    !changes_withholds_any(&check->changes, &found[FOUND_FILE]))
		return xasprintf("'agenttop apply %s' applies it", name);
	if (only_head && found[FOUND_LOST].count &&
	    !changes_withholds_any(&check->changes, &found[FOUND_LOST]))
		return xasprintf("'agenttop apply %s --again' applies it again", name);
	return xasprintf("'agenttop rm --save %s' saves it as branches of the project", name);
}

static char *describe_work(const struct check *check)
{
	auto_strlist struct strlist parts = { 0 };

	for (int i = 0; kinds[i].phrase; i++) {
		auto_free char *names = strlist_join_some(&check->found[i], WORK_SHOWN, -1);

		if (check->found[i].count)
			strlist_adopt(&parts, xasprintf("%s%s", kinds[i].phrase, names));
	}
	return strlist_join(&parts, "; ");
}

static bool has_unreadable(struct check *check, bool files)
{
	struct strlist *paths = &check->found[FOUND_UNREADABLE];

	find_unreadable(check->changes.session.dir, TREE_DIR, "", 0, files, paths);
	find_unreadable(check->changes.session.dir, HOME_DIR, "~/", 0, files, paths);
	return paths->count;
}

/* git skips a folder that it cannot read, and fails on such a file. */
static int inspect(struct check *check, enum removal_mode mode, struct error *err)
{
	struct changes *changes = &check->changes;

	if (has_unreadable(check, false))
		return 0;
	if (changes_load(changes, err) < 0)
		return -1;
	if (!changes->request.clone || !changes->top)
		return fail(err, 0, "%s does not describe it", LAUNCH_FILE);
	return run_script(check, mode, err) == 0 || has_unreadable(check, true) ? 0 : -1;
}

static int check_clone(const struct session *session, enum removal_mode mode,
		       struct strlist *notices, struct error *err)
{
	__attribute__((cleanup(check_done))) struct check check = { .changes.session = *session };
	const struct strlist *found = check.found;
	const char *name = session->record.name;

	/* The directory decides, because the record may be damaged. */
	if (faccessat(session->dir, "clone", F_OK, 0) < 0 && errno == ENOENT)
		return 0;

	bool failed = inspect(&check, mode, err) < 0;
	bool saved = mode == REMOVAL_SAVE && !found[FOUND_UNREADABLE].count &&
		     !found[FOUND_UNSAVABLE].count;
	auto_free char *work = describe_work(&check);
	auto_free char *branches = strlist_join_some(&found[FOUND_SAVED], NAMES_SHOWN, -1);

	if (*branches)
		strlist_adopt(notices, xasprintf("saved the work of %s as %s", name, branches));
	if (failed || (*work && !saved)) {
		auto_free char *command = remedy(&check, failed);

		if (failed)
			fail_while(err, "it may hold unapplied work: %s its clone",
				   mode == REMOVAL_SAVE ? "save" : "check");
		else
			fail(err, 0, "it holds unapplied work: %s", work);
		err->code = 0;
		return fail_hint(err,
				 "%s; 'agenttop rm --force %s' moves it to the trash for %d days",
				 command, name, TRASH_DAYS);
	}
	if (mode == REMOVAL_ASK)
		return 0;
	if (found[FOUND_CHANGED].count && sync_project(check.changes.top, err) < 0)
		return -1;
	return needs_trash(&check, notices);
}

int removal_check(const struct session *session, enum removal_mode mode, struct strlist *notices,
		  struct error *err)
{
	int clone = check_clone(session, mode, notices, err);

	if (clone < 0 || mode == REMOVAL_ASK)
		return clone;

	int copies = unaccepted_check(&session->record, notices, err);

	return copies < 0 ? -1 : clone || copies;
}

int removal_check_expired(const struct session *session, struct strlist *notices, struct error *err)
{
	return removal_check(session, REMOVAL_CHECK, notices, err);
}
