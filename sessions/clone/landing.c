/*
 * landing.c - run the scripts that make commits, and have those signed.
 *
 * A script that needs signatures reports the commits and writes nothing. It runs again once they
 * are signed, and makes the same commits, since it is given the time.
 */
#include "sessions/clone/landing.h"

#include <time.h>

#include "core/base/fd.h"
#include "core/base/message.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "sessions/clone/clone.h"
#include "sessions/clone/signing.h"

#define SUBJECT_MAX 72
/* A session that changes its files meanwhile needs another round. */
#define SIGNING_ROUNDS_MAX 3
/* In the apply state, from commit.sh. */
#define NEW_INDEX "index.new"
#define GIT_FILE_MAX ((uint64_t)1 << 30)

void landing_init_git(const struct changes *changes, struct host_git *git)
{
	auto_free char *folder = clone_path(&changes->request, "");

	host_git_init(git, changes->top, folder);
}

char *landing_message(const struct changes *changes, const char *typed)
{
	const char *task = changes->session.record.task;

	if (typed && typed[strspn(typed, " \t\n")])
		return xstrdup(typed);
	if (!task || !*task)
		return NULL;
	if (strlen(task) <= SUBJECT_MAX)
		return xstrdup(task);

	const char *space = memrchr(task, ' ', SUBJECT_MAX - 2);
	size_t len = space ? (size_t)(space - task) : text_whole_len(task, SUBJECT_MAX - 3);

	return xasprintf("%.*s...\n\n%s", (int)len, task, task);
}

/* The first arguments of both scripts: FLAGS BRANCH MESSAGE DATE. */
static void add_arguments(const struct changes *changes, const struct host_git *git,
			  const struct apply_options *options, const char *flags,
			  struct strlist *arguments)
{
	time_t now = time(NULL);
	char date[64];

	strftime(date, sizeof(date), "@%s %z", localtime(&now));
	strlist_adopt(arguments, xasprintf("%s,%s", flags, signing_is_on(git) ? "sign" : ""));
	strlist_add(arguments, options->branch ?: git->branch);
	strlist_adopt(arguments,
		      landing_message(changes, options->message)
			      ?: xasprintf(options->branch
						   ? "Take the uncommitted work of session %s"
						   : "Take the work of session %s",
					   changes->session.record.name));
	strlist_add(arguments, date);
}

static int open_state(const struct changes *changes)
{
	auto_free char *path = clone_path(&changes->request, CLONE_APPLY_STATE);

	return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

static int run_signed(enum git_script script, const struct changes *changes,
		      const struct host_git *git, const struct strlist *arguments,
		      struct script_result *result, struct error *err)
{
	auto_fd int state = open_state(changes);

	for (int round = 0;; round++) {
		script_result_done(result);

		int status = git_script_run(script, &changes->request, changes->top, arguments,
					    result, err);

		message_progress(NULL, 0, 0);
		if (status < 0 || !result->to_sign.count)
			return status;
		if (round == SIGNING_ROUNDS_MAX) {
			fail(err, 0, "its work kept changing while it was signed");
			return fail_hint(err, "'agenttop wait %s --for idle' first",
					 changes->session.record.name);
		}
		if (signing_sign_all(git, &result->to_sign, state, err) < 0)
			return -1;
	}
}

int landing_write_branch(struct changes *changes, const struct apply_options *options,
			 const char *flags, struct error *err)
{
	const struct landing_push *push = options->push;
	/* A pull request also takes its title from the message. */
	auto_free char *all_flags = xasprintf(
		"%s,%s", flags, options->message && *options->message && !push ? "typed" : "");
	auto_strlist struct strlist arguments = { 0 };
	auto_host_git struct host_git git;

	landing_init_git(changes, &git);
	if (options->paths.count || options->hunks.count) {
		fail_usage(err, "a branch takes all of a session's work, not a part");
		return fail_hint(err, "--commit takes paths");
	}
	add_arguments(changes, &git, options, all_flags, &arguments);
	if (push) {
		strlist_add(&arguments, push->remote);
		strlist_add(&arguments, push->known);
		strlist_add(&arguments, push->tip);
		strlist_add(&arguments, push->plan);
	}
	return run_signed(SCRIPT_BRANCH, changes, &git, &arguments, &changes->result, err);
}

enum git_file {
	GIT_INDEX,
	GIT_BRANCH,
	GIT_HEAD_LOG,
	GIT_BRANCH_LOG,
};

/* They are read before the script reads them, so the write fails if git changes one meanwhile. */
static int capture_git_files(struct checkpoints *store, const struct transaction *tx,
			     const char *branch, struct changeset *files, struct error *err)
{
	auto_dir_cursor struct dir_cursor cursor = DIR_CURSOR(tx->roots[0], tx->roots[1]);
	const char *common = store->tree.git_dir ? EXTERNAL_GIT : ".git";
	auto_free char *own = path_parent(store->tree.index);
	auto_strlist struct strlist paths = { 0 };

	/* In the order of `enum git_file`. */
	strlist_add(&paths, store->tree.index);
	strlist_adopt(&paths, xasprintf("%s/refs/heads/%s", common, branch));
	strlist_adopt(&paths, xasprintf("%s/logs/HEAD", own));
	strlist_adopt(&paths, xasprintf("%s/logs/refs/heads/%s", common, branch));
	strlist_each (path, &paths) {
		int dir = dir_cursor_open(&cursor, path);
		struct file_state state = { 0 };

		if (dir >= 0 && file_state_capture(store->objects, dir, path_base(path),
						   GIT_FILE_MAX, &state, err) < 0)
			return -1;
		if (state.mode && (!S_ISREG(state.mode) || state.mode & FILE_SKIPPED))
			return fail(err, 0, "%s is not a file that git wrote", path);
		changeset_add(files, path, &state, &state);
	}
	return 0;
}

/* Sets the new content to `text`, after the old one with `appends`. */
static int set_text(struct checkpoints *store, struct change *file, const char *text, bool appends,
		    struct error *err)
{
	auto_buffer struct buffer bytes = { 0 };

	if (appends && !file->old.mode)
		return 0;
	if (appends && object_store_read(store->objects, &file->old.id, &bytes, err) < 0)
		return -1;
	buffer_printf(&bytes, "%s\n", text);
	file->new.mode = file->old.mode ?: S_IFREG | 0644;
	return object_store_add(store->objects, bytes.data, bytes.len, &file->new.id, err);
}

static int update_git_files(const struct changes *changes, const struct script_result *made,
			    struct checkpoints *store, struct change *files, struct error *err)
{
	auto_fd int state = open_state(changes);
	struct change *index = &files[GIT_INDEX];
	int status = file_state_capture(store->objects, state, NEW_INDEX, GIT_FILE_MAX, &index->new,
					err);

	unlinkat(state, NEW_INDEX, 0);
	if (status < 0)
		return -1;
	if (!S_ISREG(index->new.mode) || !made->reflog.count)
		return fail(err, 0, "git did not write the index");
	index->new.mode = index->old.mode ?: index->new.mode;
	if (set_text(store, &files[GIT_BRANCH], made->branch.items[0], false, err) < 0 ||
	    set_text(store, &files[GIT_HEAD_LOG], made->reflog.items[0], true, err) < 0)
		return -1;
	return set_text(store, &files[GIT_BRANCH_LOG], made->reflog.items[0], true, err);
}

static int run_commit_script(struct changes *changes, const struct apply_options *options,
			     const struct host_git *git, struct script_result *made,
			     struct error *err)
{
	const struct strlist *applying = &changes->result.applying;
	auto_free char *flags = xasprintf(
		"%s,%s,%s", options->dry_run ? "dry-run" : "", options->hunks.count ? "hunks" : "",
		options->paths.count || (options->message && *options->message) ? "single" : "");
	auto_strlist struct strlist arguments = { 0 };

	add_arguments(changes, git, options, flags, &arguments);
	strlist_add(&arguments, applying->count ? applying->items[0] : "");
	strlist_extend(&arguments, &options->paths);
	if (run_signed(SCRIPT_COMMIT, changes, git, &arguments, made, err) < 0)
		return -1;
	strlist_each (warning, &made->warnings)
		strlist_add_once(&changes->result.warnings, warning);
	strlist_extend(&changes->result.landed, &made->landed);
	return 0;
}

int landing_add_commit(struct staged_write *write, void *apply_options, struct error *err)
{
	const struct apply_options *options = apply_options;
	struct changes *changes = write->changes;
	struct checkpoints *store = write->store;
	struct transaction *tx = &write->tx;
	struct changeset *set = &write->set;
	auto_script_result struct script_result made = { 0 };
	auto_changeset struct changeset files = { 0 };
	auto_host_git struct host_git git;

	landing_init_git(changes, &git);
	if (!git.branch) {
		fail(err, 0, "the project is not on a branch");
		return fail_hint(err, "switch to one, or use --branch");
	}
	if ((!options->dry_run && capture_git_files(store, tx, git.branch, &files, err) < 0) ||
	    run_commit_script(changes, options, &git, &made, err) < 0)
		return -1;
	if (!files.items || !made.branch.count)
		return 0;
	if (update_git_files(changes, &made, store, files.items, err) < 0)
		return -1;
	changeset_each (file, &files)
		changeset_add(set, file->path, &file->old, &file->new);
	changeset_sort(set);
	transaction_add_directories(tx, set, false);
	return tx->conflicts.count ? fail(err, 0, "commit") : 0;
}
