/*
 * registry_watch.c - keep a copy of the registry up to date with inotify.
 *
 * Replacing a record and a keeper's exit (which closes its lock file) are both events, and only
 * that session is reread. If inotify's limits are reached, a timer rereads everything.
 */
#include "core/registry/registry_watch.h"

#include <string.h>
#include <sys/inotify.h>

#include "core/base/fd.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/base/timer.h"
#include "core/registry/clone_forecast.h"
#include "core/storage/storage.h"

/* The kernel reports a close slightly before it releases the file's locks. */
#define RECHECK_S 0.1
#define FALLBACK_S 1.0

struct dir_watch {
	int descriptor;
	char name[SESSION_NAME_MAX + 1];
};

struct registry_watch {
	struct ev_loop *loop;
	void (*on_change)(void *owner);
	void *owner;
	char *path;
	struct records records;
	ev_io events;
	int top; /* the watch on the registry itself */
	struct dir_watch *watches;
	size_t watch_count;
	struct strlist closed; /* sessions whose lock file was just closed */
	ev_timer recheck, fallback;
};

static int compare_watches(const void *descriptor, const void *watch)
{
	return *(const int *)descriptor - ((const struct dir_watch *)watch)->descriptor;
}

/* The kernel allocates increasing numbers, so the list is sorted. */
static struct dir_watch *find_watch(struct registry_watch *watcher, int descriptor)
{
	if (!watcher->watch_count)
		return NULL;
	return bsearch(&descriptor, watcher->watches, watcher->watch_count,
		       sizeof(struct dir_watch), compare_watches);
}

static int add_watch(struct registry_watch *watcher, const char *name, uint32_t mask)
{
	auto_free char *path = path_join(watcher->path, name);
	int descriptor = inotify_add_watch(watcher->events.fd, path, mask | IN_ONLYDIR);

	if (descriptor < 0 && errno != ENOENT && errno != ENOTDIR)
		ev_timer_again(watcher->loop, &watcher->fallback);
	return descriptor;
}

static void watch_session(struct registry_watch *watcher, const char *name)
{
	int descriptor = add_watch(watcher, name, IN_MOVED_TO | IN_CLOSE_WRITE);

	if (descriptor < 0)
		return;

	/* A renamed session keeps its watch. */
	struct dir_watch *watch = find_watch(watcher, descriptor)
					  ?: array_push(watcher->watches, watcher->watch_count);

	*watch = (struct dir_watch){ .descriptor = descriptor };
	memcpy(watch->name, name, strnlen(name, SESSION_NAME_MAX));
}

/* Adds the watches before reading, so that no change is missed. */
static int read_all(struct registry_watch *watcher, struct error *err)
{
	auto_fd int sessions = registry_open(err);
	auto_dir DIR *list = sessions < 0 ? NULL : fd_list(sessions);

	ev_timer_stop(watcher->loop, &watcher->fallback);
	watcher->top = add_watch(watcher, "", IN_MOVE | IN_DELETE | IN_DELETE_SELF | IN_MOVE_SELF);
	if (watcher->top < 0)
		ev_timer_again(watcher->loop, &watcher->fallback);
	for (struct dirent *entry; list && (entry = fd_next_entry(list));)
		if (record_name_is_valid(entry->d_name))
			watch_session(watcher, entry->d_name);
	records_done(&watcher->records);
	return registry_list(&watcher->records, err);
}

static void read_one(struct registry_watch *watcher, const char *name)
{
	struct records *records = &watcher->records;
	auto_free char *path = path_join(watcher->path, name);
	auto_fd int dir = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	struct record fresh = { 0 };
	size_t at = 0;

	while (at < records->count && strcmp(records->items[at].name, name) != 0)
		at++;
	if (at < records->count) {
		record_done(&records->items[at]);
		memmove(&records->items[at], &records->items[at + 1],
			(--records->count - at) * sizeof(fresh));
	}
	if (dir < 0 || !registry_read(dir, name, &fresh)) {
		record_done(&fresh);
		return;
	}
	(void)array_push(records->items, records->count);
	for (at = records->count - 1; at && records_compare(&fresh, &records->items[at - 1]) < 0;
	     at--)
		records->items[at] = records->items[at - 1];
	records->items[at] = fresh;
}

static void read_some(struct registry_watch *watcher, const struct strlist *names)
{
	strlist_each (name, names)
		read_one(watcher, name);
	if (names->count)
		watcher->on_change(watcher->owner);
}

static void on_fallback(struct ev_loop *loop, ev_timer *timer, int revents)
{
	struct registry_watch *watcher = timer->data;
	struct error ignored;

	read_all(watcher, &ignored);
	watcher->on_change(watcher->owner);
}

static void on_recheck(struct ev_loop *loop, ev_timer *timer, int revents)
{
	struct registry_watch *watcher = timer->data;
	auto_strlist struct strlist names = watcher->closed;

	watcher->closed = (struct strlist){ 0 };
	read_some(watcher, &names);
}

static void handle_event(struct registry_watch *watcher, const struct inotify_event *event,
			 struct strlist *changed)
{
	struct dir_watch *watch = find_watch(watcher, event->wd);
	const char *file = event->len ? event->name : "";

	if (event->mask & (IN_Q_OVERFLOW | IN_DELETE_SELF | IN_MOVE_SELF)) {
		ev_timer_again(watcher->loop, &watcher->fallback);
	} else if (event->wd == watcher->top && record_name_is_valid(file)) {
		if (event->mask & IN_MOVED_TO)
			watch_session(watcher, file);
		strlist_add_once(changed, file);
	} else if (watch && event->mask & IN_IGNORED) {
		memmove(watch, watch + 1,
			(watcher->watches + --watcher->watch_count - watch) * sizeof(*watch));
	} else if (watch && (text_equal(file, RECORD_FILE) || text_equal(file, FORECAST_FILE))) {
		strlist_add_once(changed, watch->name);
	} else if (watch && text_equal(file, REGISTRY_LOCK_FILE)) {
		strlist_add_once(changed, watch->name);
		strlist_add_once(&watcher->closed, watch->name);
		timer_ensure(watcher->loop, &watcher->recheck, RECHECK_S);
	}
}

static void on_events(struct ev_loop *loop, ev_io *io, int revents)
{
	_Alignas(struct inotify_event) char bytes[16384];
	auto_strlist struct strlist changed = { 0 };
	ssize_t n = read(io->fd, bytes, sizeof(bytes));

	for (ssize_t at = 0; at < n;) {
		const struct inotify_event *event = (const void *)(bytes + at);

		handle_event(io->data, event, &changed);
		at += (ssize_t)(sizeof(*event) + event->len);
	}
	read_some(io->data, &changed);
}

struct registry_watch *registry_watch_new(struct ev_loop *loop, void (*on_change)(void *owner),
					  void *owner, struct error *err)
{
	struct registry_watch *watcher = xmalloc(sizeof(*watcher));

	*watcher = (struct registry_watch){ .loop = loop, .on_change = on_change, .owner = owner };
	watcher->path = storage_path(STORAGE_STATE, "sessions");
	ev_io_init(&watcher->events, on_events, inotify_init1(IN_NONBLOCK | IN_CLOEXEC), EV_READ);
	ev_init(&watcher->recheck, on_recheck);
	ev_timer_init(&watcher->fallback, on_fallback, 0, FALLBACK_S);
	watcher->events.data = watcher->recheck.data = watcher->fallback.data = watcher;
	if (watcher->events.fd >= 0)
		ev_io_start(loop, &watcher->events);
	if (read_all(watcher, err) < 0) {
		registry_watch_free(watcher);
		return NULL;
	}
	return watcher;
}

void registry_watch_free(struct registry_watch *watcher)
{
	if (!watcher)
		return;
	ev_io_stop(watcher->loop, &watcher->events);
	ev_timer_stop(watcher->loop, &watcher->recheck);
	ev_timer_stop(watcher->loop, &watcher->fallback);
	drop_fd(&watcher->events.fd);
	records_done(&watcher->records);
	strlist_done(&watcher->closed);
	free(watcher->watches);
	free(watcher->path);
	free(watcher);
}

const struct records *registry_watch_records(const struct registry_watch *watcher)
{
	return &watcher->records;
}
