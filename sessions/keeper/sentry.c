/*
 * sentry.c - watch the directories of guarded and host-executed paths.
 *
 * When the host saves a file by renaming another over it, the kernel drops every mount on the old
 * one. The sentry mounts it again at once. It uses F_NOTIFY, because a user has only 128 inotify
 * instances; the signal does not say what changed, so each check looks at everything.
 */
#include "sessions/keeper/sentry.h"

#include <signal.h>
#include <string.h>
#include <sys/stat.h>

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/base/timer.h"
#include "core/base/tree.h"
#include "sessions/launch/executed.h"
#include "sessions/sandbox/mounts.h"

/* A command that is over sooner never pays for the watches. */
#define FIRST_LOOK_S 0.01
/* The least time between two checks of the mounts, and between two searches for new paths. */
#define CHECK_GAP_S 0.005
#define SEARCH_GAP_S 0.5
/* Leaves the keeper descriptors for its clients. */
#define WATCHES_MAX 400
/* A session that makes up more paths than this has long been pointed out. */
#define SIGHTINGS_MAX 8192

struct watch {
	int fd;
	dev_t device;
	ino_t inode;
	bool wanted;
};

/* What was at a host-executed path when it was last looked at. */
struct sighting {
	char *path;
	char *mark;
};

struct sentry {
	struct keeper *keeper;
	ev_signal change;
	ev_timer check, search;
	bool changed; /* while `check` was holding off */
	struct watch *watches;
	size_t watch_count;
	struct sighting *sightings;
	size_t sighting_count;
};

static void alert(struct sentry *sentry, const char *path, const char *what)
{
	struct keeper *keeper = sentry->keeper;
	const char *project = keeper->launch->request.project;
	const char *inside = project ? path_within(path, project) : NULL;
	auto_free char *text = xasprintf("%s %s", inside && *inside ? inside : path, what);
	auto_free char *note = xasprintf("%s: the host may execute it, so read it first", text);

	if (keeper->notes.count < ATTENTION_MAX)
		strlist_add_once(&keeper->notes, note);
	keeper_raise(keeper, ATTENTION_FILES, text);
}

static char *mark_of(const char *path)
{
	struct statx st;

	if (statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_INO | STATX_BTIME, &st) < 0)
		return NULL;
	/* An inode's number is soon used again. */
	return xasprintf("%llu %lld.%u", st.stx_ino, st.stx_btime.tv_sec, st.stx_btime.tv_nsec);
}

static struct sighting *sighting_of(struct sentry *sentry, const char *path)
{
	for (size_t i = 0; i < sentry->sighting_count; i++)
		if (text_equal(sentry->sightings[i].path, path))
			return &sentry->sightings[i];

	struct sighting *sighting = array_push(sentry->sightings, sentry->sighting_count);

	sighting->path = xstrdup(path);
	return sighting;
}

static void look_at(struct sentry *sentry, const char *path)
{
	auto_free char *mark = mark_of(path);

	if (!mark || sentry->sighting_count >= SIGHTINGS_MAX ||
	    !policy_can_write(&sentry->keeper->launch->policy, path))
		return;

	struct sighting *sighting = sighting_of(sentry, path);

	if (!text_equal(sighting->mark, mark))
		alert(sentry, path, sighting->mark ? "was replaced" : "appeared");
	string_set(&sighting->mark, mark);
}

/* Watches the nearest directory above `path` that exists. */
static void watch_above(struct sentry *sentry, int root, const char *path)
{
	auto_free char *dir = xstrdup(path);
	auto_fd int fd = -1;
	struct stat st;

	for (char *slash; fd < 0 && (slash = strrchr(dir, '/')) > dir;) {
		*slash = '\0';
		fd = tree_open(root, dir + (root != AT_FDCWD), O_RDONLY | O_DIRECTORY, 0);
	}
	if (fd < 0 || fstat(fd, &st) < 0)
		return;
	for (size_t i = 0; i < sentry->watch_count; i++) {
		if (sentry->watches[i].device == st.st_dev &&
		    sentry->watches[i].inode == st.st_ino) {
			sentry->watches[i].wanted = true;
			return;
		}
	}
	if (sentry->watch_count == WATCHES_MAX ||
	    fcntl(fd, F_NOTIFY, DN_CREATE | DN_DELETE | DN_RENAME | DN_MULTISHOT) < 0)
		return;
	*array_push(sentry->watches, sentry->watch_count) =
		(struct watch){ take_fd(&fd), st.st_dev, st.st_ino, true };
	/* Something may have happened there just before. */
	ev_feed_event(sentry->keeper->loop, &sentry->change, EV_SIGNAL);
}

static void renew_watches(struct sentry *sentry, const struct strlist *executed)
{
	struct keeper *keeper = sentry->keeper;
	const struct plan *plan = &keeper->launch->plan;
	size_t kept = 0;

	for (size_t i = 0; i < plan->step_count; i++)
		if (plan->steps[i].kept)
			watch_above(sentry, keeper->sandbox.handles[HANDLE_ROOT],
				    plan->steps[i].guest);
	strlist_each (path, executed)
		if (policy_can_write(&keeper->launch->policy, path))
			watch_above(sentry, AT_FDCWD, path);
	for (size_t i = 0; i < sentry->watch_count; i++) {
		struct watch watch = sentry->watches[i];

		if (watch.wanted)
			sentry->watches[kept++] =
				(struct watch){ watch.fd, watch.device, watch.inode, false };
		else
			close(watch.fd);
	}
	sentry->watch_count = kept;
}

static void search(struct sentry *sentry, bool go_on)
{
	auto_strlist struct strlist executed = { 0 };

	executed_list(&sentry->keeper->launch->policy, &executed);
	if (go_on)
		renew_watches(sentry, &executed);
	strlist_each (path, &executed)
		look_at(sentry, path);
}

static void on_search(struct ev_loop *loop, ev_timer *timer, int revents)
{
	search(timer->data, true);
}

static void restore_mounts(struct keeper *keeper)
{
	const struct plan *plan = &keeper->launch->plan;
	struct error err;

	for (size_t i = 0; i < plan->step_count; i++) {
		if (!mounts_is_missing(keeper->sandbox.handles[HANDLE_ROOT], &plan->steps[i]))
			continue;
		if (sandbox_restore(&keeper->sandbox, plan, &err) < 0)
			keeper_raise(keeper, ATTENTION_FILES, err.text);
		return;
	}
}

static void on_change(struct ev_loop *loop, ev_signal *signal, int revents)
{
	struct sentry *sentry = signal->data;

	sentry->changed = ev_is_active(&sentry->check);
	if (sentry->changed)
		return;
	restore_mounts(sentry->keeper);
	timer_ensure(sentry->keeper->loop, &sentry->check, CHECK_GAP_S);
	timer_ensure(sentry->keeper->loop, &sentry->search, SEARCH_GAP_S);
}

static void on_check(struct ev_loop *loop, ev_timer *timer, int revents)
{
	struct sentry *sentry = timer->data;

	if (sentry->changed)
		on_change(loop, &sentry->change, EV_SIGNAL);
}

void sentry_start(struct keeper *keeper)
{
	struct sentry *sentry = keeper->sentry = xcalloc(1, sizeof(*sentry));

	sentry->keeper = keeper;
	strlist_each (path, &keeper->launch->policy.executed)
		sighting_of(sentry, path)->mark = mark_of(path);
	ev_signal_init(&sentry->change, on_change, SIGIO);
	ev_init(&sentry->check, on_check);
	ev_init(&sentry->search, on_search);
	sentry->change.data = sentry->check.data = sentry->search.data = sentry;
	ev_signal_start(keeper->loop, &sentry->change);
	timer_ensure(sentry->keeper->loop, &sentry->search, FIRST_LOOK_S);
}

void sentry_end(struct keeper *keeper)
{
	struct sentry *sentry = keeper->sentry;

	if (!sentry)
		return;
	search(sentry, false);
	while (sentry->watch_count)
		close(sentry->watches[--sentry->watch_count].fd);
	ev_signal_stop(keeper->loop, &sentry->change);
	ev_timer_stop(keeper->loop, &sentry->check);
	ev_timer_stop(keeper->loop, &sentry->search);
}
