/*
 * guard_watch.c - remount guarded paths, and report new paths that the host would execute.
 *
 * When the host renames a file over another, the kernel drops every mount on the old one, so it is
 * mounted again at once. Directories are watched with F_NOTIFY, because a user has only 128 inotify
 * instances; its signal does not say what changed, so each check covers every path. A slow search
 * for autorun paths runs in a subprocess.
 */

#include <search.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>

#include "core/base/path.h"
#include "core/base/safe_fs.h"
#include "core/base/text.h"
#include "core/base/timer.h"
#include "core/exec/subprocess.h"
#include "sessions/git/guarded_files.h"
#include "sessions/git/worktrees.h"
#include "sessions/keeper/keeper.h"
#include "sessions/mounts/autorun_paths.h"
#include "sessions/mounts/watched_files.h"
#include "sessions/sandbox/mounts.h"

/* A command that ends sooner never sets up the watches. */
#define FIRST_SEARCH_S 0.01
/* The least time between two checks of the mounts, and between two searches for new paths. */
#define CHECK_GAP_S 0.005
#define SEARCH_GAP_S 0.5
/* Leaves the keeper descriptors for its clients. */
#define WATCHES_MAX 400
/* With more directories than that, the time between two checks of everything. */
#define POLL_GAP_S 1.0
#define SEEN_MAX (2 * AUTORUN_PATHS_MAX)

struct watch {
	int fd;
	dev_t device;
	ino_t inode;
	bool wanted;
};

/* The file that was at an autorun path at the last check. */
struct seen_path {
	char *path;
	char *identity;
	char *pointer; /* the identity of a later one that was a work tree's ordinary file */
};

struct guard_watch {
	struct keeper *keeper;
	ev_signal change;
	ev_timer check, search, reread;
	bool changed; /* while the `check` timer ran */
	struct watch *watches;
	size_t watch_count;
	bool unwatched; /* some directory is past WATCHES_MAX */
	void *seen;     /* a tsearch tree, by path */
	size_t seen_count;
	struct strlist pointers;  /* the paths of those ordinary files */
	struct subprocess *child; /* while it searches */
	bool search_again;
};

static void report(struct guard_watch *guards, const char *text, const char *advice)
{
	struct keeper *keeper = guards->keeper;
	auto_free char *note = xasprintf("%s: %s", text, advice);

	if (keeper->notes.count < ATTENTION_MAX)
		strlist_add_once(&keeper->notes, note);
	keeper_raise(keeper, ATTENTION_FILES, text);
}

static void report_incomplete(struct guard_watch *guards, const char *why)
{
	report(guards, why, "a new hook may have gone unnoticed, so check .git before you run git");
}

static void alert(struct guard_watch *guards, const char *path, const char *what)
{
	const struct policy *policy = guards->keeper->policy;
	const char *project = policy->request->clone
				      ? mount_list_at(&policy->mounts, policy->project_guest)->host
				      : policy->request->project;
	const char *inside = project ? path_within(path, project) : NULL;
	auto_free char *text = xasprintf("%s %s", inside && *inside ? inside : path, what);

	report(guards, text, "the host may execute it, so read it first");
}

static char *identity_of(const char *path)
{
	struct statx st;

	if (statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_INO | STATX_BTIME, &st) < 0)
		return NULL;
	/* The birth time is included because inode numbers are soon reused. */
	return xasprintf("%llu %lld.%u", st.stx_ino, st.stx_btime.tv_sec, st.stx_btime.tv_nsec);
}

static int compare_seen(const void *left, const void *right)
{
	return strcmp(((const struct seen_path *)left)->path,
		      ((const struct seen_path *)right)->path);
}

/* NULL for a new path past SEEN_MAX. */
static struct seen_path *find_seen(struct guard_watch *guards, const char *path)
{
	struct seen_path key = { .path = (char *)path };
	struct seen_path **known = tfind(&key, &guards->seen, compare_seen);

	if (known || guards->seen_count == SEEN_MAX)
		return known ? *known : NULL;

	struct seen_path *seen = xcalloc(1, sizeof(*seen));

	seen->path = xstrdup(path);
	guards->seen_count++;
	if (!tsearch(seen, &guards->seen, compare_seen))
		abort();
	return seen;
}

/*
 * Whether it is what `git worktree add` writes, in a repository whose configuration is watched.
 * A write in place, perhaps through a hard link, sends no signal, so it is read again each second.
 */
static bool follow_pointer(struct guard_watch *guards, struct seen_path *seen, const char *identity)
{
	auto_free char *git_dir = worktree_check_pointer(seen->path);
	auto_free char *config = git_dir ? path_join(git_dir, "config") : NULL;

	if (!config || !tfind(&(struct seen_path){ .path = config }, &guards->seen, compare_seen))
		return false;
	if (!text_equal(seen->pointer, identity) &&
	    worktree_is_temporary(guards->keeper->policy, seen->path))
		report(guards, "a new git work tree is among the session's temporary files",
		       "only its commits outlast the session, so add the next one under ~");
	string_set(&seen->pointer, identity);
	strlist_add(&guards->pointers, seen->path);
	timer_ensure(guards->keeper->loop, &guards->reread, POLL_GAP_S);
	return true;
}

static void check_path(struct guard_watch *guards, const char *path)
{
	auto_free char *identity = identity_of(path);

	if (!identity || !mount_list_can_write(&guards->keeper->policy->mounts, path))
		return;

	struct seen_path *seen = find_seen(guards, path);

	if (!seen) {
		report_incomplete(guards,
				  "too many host-executed paths appeared to follow them all");
		return;
	}
	if (!text_equal(seen->identity, identity) && follow_pointer(guards, seen, identity))
		return;
	if (!text_equal(seen->identity, identity) &&
	    !watched_files_has_config(guards->keeper->policy, path))
		alert(guards, path, seen->identity ? "was replaced" : "appeared");
	string_set(&seen->identity, identity);
}

static void on_reread(struct ev_loop *loop, ev_timer *timer, int revents)
{
	struct guard_watch *guards = timer->data;
	auto_strlist struct strlist paths = guards->pointers;

	guards->pointers = (struct strlist){ 0 };
	strlist_each (path, &paths)
		check_path(guards, path);
}

/* Watches the nearest directory above `path` that exists. */
static void watch_parent(struct guard_watch *guards, int root, const char *path)
{
	auto_free char *dir = xstrdup(path);
	auto_fd int fd = -1;
	struct stat st;

	for (char *slash; fd < 0 && (slash = strrchr(dir, '/')) > dir;) {
		*slash = '\0';
		fd = safe_fs_open(root, dir + (root != AT_FDCWD), O_RDONLY | O_DIRECTORY, 0);
	}
	if (fd < 0 || fstat(fd, &st) < 0)
		return;
	for (size_t i = 0; i < guards->watch_count; i++) {
		if (guards->watches[i].device == st.st_dev &&
		    guards->watches[i].inode == st.st_ino) {
			guards->watches[i].wanted = true;
			return;
		}
	}
	guards->unwatched |= guards->watch_count == WATCHES_MAX;
	if (guards->watch_count == WATCHES_MAX ||
	    fcntl(fd, F_NOTIFY, DN_CREATE | DN_DELETE | DN_RENAME | DN_MULTISHOT) < 0)
		return;
	*array_push(guards->watches, guards->watch_count) =
		(struct watch){ take_fd(&fd), st.st_dev, st.st_ino, true };
	/* The directory may have changed just before the watch began. */
	ev_feed_event(guards->keeper->loop, &guards->change, EV_SIGNAL);
}

/* Adds the administrative directories of the work trees to `dirs`. */
static void watch_worktrees(struct guard_watch *guards, struct strlist *dirs)
{
	auto_free char *parent = worktree_list(guards->keeper->policy, dirs);
	auto_free char *next = parent ? path_join(parent, "next") : NULL;

	if (next)
		watch_parent(guards, AT_FDCWD, next);
	strlist_each (dir, dirs) {
		auto_free char *file = path_join(dir, "gitdir");

		watch_parent(guards, AT_FDCWD, file);
	}
}

static void renew_watches(struct guard_watch *guards, const struct strlist *paths)
{
	struct keeper *keeper = guards->keeper;
	const struct plan *plan = &keeper->launch->plan;
	auto_strlist struct strlist worktrees = { 0 };
	size_t kept = 0;

	guards->unwatched = false;
	for (size_t i = 0; i < plan->step_count; i++)
		if (plan->steps[i].kept)
			watch_parent(guards, keeper->sandbox.handles[HANDLE_ROOT],
				     plan->steps[i].guest);
	strlist_each (path, paths)
		if (mount_list_can_write(&keeper->policy->mounts, path))
			watch_parent(guards, AT_FDCWD, path);
	watch_worktrees(guards, &worktrees);
	for (size_t i = 0; i < guards->watch_count; i++) {
		struct watch watch = guards->watches[i];

		if (watch.wanted)
			guards->watches[kept++] =
				(struct watch){ watch.fd, watch.device, watch.inode, false };
		else
			close(watch.fd);
	}
	guards->watch_count = kept;
	if (!guards->unwatched)
		return;
	if (kept == WATCHES_MAX)
		report(guards, "guarded paths are in more than 400 directories",
		       "the rest are checked once a second, and not at each change");
	timer_ensure(keeper->loop, &guards->search, POLL_GAP_S);
	ev_feed_event(keeper->loop, &guards->change, EV_SIGNAL);
}

static void check_paths(struct guard_watch *guards, const struct strlist *paths, bool rewatch)
{
	worktree_lock_private(guards->keeper->policy);
	if (rewatch)
		renew_watches(guards, paths);
	strlist_done(&guards->pointers);
	strlist_each (path, paths)
		check_path(guards, path);
}

static void search(struct guard_watch *guards, bool rewatch)
{
	auto_strlist struct strlist paths = { 0 };
	struct error err;

	if (autorun_paths_list(guards->keeper->policy, &paths, NULL, &err) < 0)
		report_incomplete(guards, err.text);
	check_paths(guards, &paths, rewatch);
}

static int search_in_child(const void *policy, cJSON *value, struct error *err)
{
	auto_strlist struct strlist paths = { 0 };
	int status = autorun_paths_list(policy, &paths, NULL, err);

	json_put_strings(value, "paths", &paths);
	return status;
}

static void on_searched(void *owner, struct subprocess_result *result)
{
	struct guard_watch *guards = owner;
	auto_strlist struct strlist paths = { 0 };

	if (guards->search_again)
		timer_ensure(guards->keeper->loop, &guards->search, SEARCH_GAP_S);
	if (!result->value)
		report_incomplete(guards, "the search for host-executed paths did not finish");
	else if (result->status)
		report_incomplete(guards, result->error.text);
	json_strings(result->value, "paths", &paths);
	subprocess_free(take_ptr(&guards->child));
	check_paths(guards, &paths, true);
}

static void on_search(struct ev_loop *loop, ev_timer *timer, int revents)
{
	struct guard_watch *guards = timer->data;
	const struct policy *policy = guards->keeper->policy;
	struct subprocess_options options = { search_in_child, policy, .death_signal = SIGKILL,
					      .on_done = on_searched, .owner = guards };
	auto_strlist struct strlist paths = { 0 };
	struct error ignored;

	guards->search_again = guards->child;
	if (guards->child)
		return;
	if (autorun_paths_list_quickly(policy, &paths)) {
		check_paths(guards, &paths, true);
		return;
	}
	/* Watch the guarded mounts without waiting for the subprocess. */
	if (!guards->watch_count)
		renew_watches(guards, &paths);
	guards->child = subprocess_start(loop, &options, &ignored);
	if (!guards->child)
		search(guards, true);
}

static void restore_mounts(struct keeper *keeper, const struct plan *plan)
{
	struct error err;

	for (size_t i = 0; i < plan->step_count; i++) {
		if (!mounts_is_missing(keeper->sandbox.handles[HANDLE_ROOT], &plan->steps[i]))
			continue;
		if (sandbox_restore(&keeper->sandbox, plan, &err) < 0)
			keeper_raise(keeper, ATTENTION_FILES, err.text);
		return;
	}
}

/* This does not wait for a search, since a prune may follow the host's `git worktree add` at once.
 */
static void protect_worktrees(struct guard_watch *guards)
{
	auto_strlist struct strlist dirs = { 0 };
	auto_plan struct plan plan = { 0 };

	watch_worktrees(guards, &dirs);
	worktree_protect(guards->keeper->policy, &dirs, true, &plan);
	restore_mounts(guards->keeper, &plan);
}

static void on_change(struct ev_loop *loop, ev_signal *signal, int revents)
{
	struct guard_watch *guards = signal->data;

	guards->changed = ev_is_active(&guards->check);
	if (guards->changed)
		return;
	restore_mounts(guards->keeper, &guards->keeper->launch->plan);
	protect_worktrees(guards);
	timer_ensure(loop, &guards->check, CHECK_GAP_S);
	timer_ensure(loop, &guards->search, SEARCH_GAP_S);
}

static void on_check(struct ev_loop *loop, ev_timer *timer, int revents)
{
	struct guard_watch *guards = timer->data;

	if (guards->changed)
		on_change(loop, &guards->change, EV_SIGNAL);
}

void guard_watch_start(struct keeper *keeper)
{
	struct guard_watch *guards = keeper->guards = xcalloc(1, sizeof(*guards));

	guards->keeper = keeper;
	strlist_each (path, &keeper->policy->autorun_paths)
		find_seen(guards, path)->identity = identity_of(path);
	ev_signal_init(&guards->change, on_change, SIGIO);
	ev_init(&guards->check, on_check);
	ev_init(&guards->search, on_search);
	ev_init(&guards->reread, on_reread);
	guards->change.data = guards->check.data = guards->search.data = guards->reread.data =
		guards;
	ev_signal_start(keeper->loop, &guards->change);
	timer_ensure(keeper->loop, &guards->search, FIRST_SEARCH_S);
}

struct seen_list {
	struct seen_path **items;
	size_t count;
};

static void collect_seen(const void *node, VISIT visit, void *closure)
{
	struct seen_list *list = closure;

	if (visit == leaf || visit == postorder)
		list->items[list->count++] = *(struct seen_path *const *)node;
}

void guard_watch_move(struct keeper *keeper, const char *from, const char *to)
{
	struct guard_watch *guards = keeper->guards;
	struct seen_list list = { .items = xcalloc(guards->seen_count + 1, sizeof(void *)) };

	twalk_r(guards->seen, collect_seen, &list);
	for (size_t i = 0; i < list.count; i++) {
		tdelete(list.items[i], &guards->seen, compare_seen);
		path_rebase(&list.items[i]->path, from, to);
		if (!tsearch(list.items[i], &guards->seen, compare_seen))
			abort();
	}
	free(list.items);
	subprocess_free(take_ptr(&guards->child));
	timer_ensure(keeper->loop, &guards->search, FIRST_SEARCH_S);
}

void guard_watch_end(struct keeper *keeper)
{
	struct guard_watch *guards = keeper->guards;

	if (!guards)
		return;
	subprocess_free(take_ptr(&guards->child));
	search(guards, false);
	guarded_files_warn_marks(keeper->policy->repository, &keeper->notes);
	while (guards->watch_count)
		close(guards->watches[--guards->watch_count].fd);
	ev_signal_stop(keeper->loop, &guards->change);
	ev_timer_stop(keeper->loop, &guards->check);
	ev_timer_stop(keeper->loop, &guards->search);
	ev_timer_stop(keeper->loop, &guards->reread);
}
