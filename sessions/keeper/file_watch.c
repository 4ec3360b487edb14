/*
 * file_watch.c - sync the private copies, and report changes to them and to agents' project files.
 *
 * Both are compared in a subprocess, after a change in one of their folders. Each F_NOTIFY fires
 * once and is set again before the next comparison, so a busy folder costs few signals.
 */
#include <signal.h>

#include "core/base/path.h"
#include "core/base/safe_fs.h"
#include "core/base/text.h"
#include "core/base/timer.h"
#include "core/exec/subprocess.h"
#include "sessions/keeper/keeper.h"
#include "sessions/mounts/watched_config.h"
#include "sessions/mounts/watched_files.h"
#include "sessions/private/unaccepted.h"

/* SIGIO and SIGURG are taken. The keeper has no terminal, and this one is ignored by default. */
#define CHANGE_SIGNAL SIGWINCH
#define CHANGES (DN_CREATE | DN_DELETE | DN_RENAME | DN_MODIFY | DN_ATTRIB)
/* A command that ends sooner is compared only at its end. */
#define FIRST_CHECK_S 0.1
#define CHECK_GAP_S 0.3
/* With more folders than this, everything is compared once a second. */
#define WATCHES_MAX 200
#define POLL_GAP_S 1.0
/* At the end, for an `accept` or a last subprocess that has the copies locked. */
#define LOCK_WAIT_MS 2000
/* A record has room for only so many items, and other alarms need some. */
#define ALERTS_MAX 8
#define RECORDED_MAX 64

struct file_watch {
	struct keeper *keeper;
	ev_signal change;
	ev_timer check;
	struct subprocess *child;
	bool check_again, finished;
	struct strlist dirs;
	int watches[WATCHES_MAX];
	size_t watch_count;
	struct watched_files watched;
	struct strlist stamps; /* of the watched files, at the last check */
	struct strlist items;  /* of the private copies, as they were last raised */
};

static void compare(const struct keeper *keeper, int wait_ms, cJSON *found)
{
	auto_private_copies struct private_copies copies = PRIVATE_COPIES_INIT;
	auto_strlist struct strlist stamps = { 0 }, items = { 0 };
	struct error err;

	if (keeper->policy->copies_dir &&
	    private_copies_open(&copies, keeper->record, wait_ms, &err) < 0) {
		json_put_text(found, "problem", err.code == ENOENT ? NULL : err.text);
	} else {
		auto_free char *risk = unaccepted_describe_risk(&copies, keeper->record->name);

		unaccepted_list_items(&copies, &items);
		json_put_strings(found, "items", &items);
		json_put_text(found, "risk", risk);
	}
	json_put_bool(found, "partial",
		      !watched_files_list(&keeper->files->watched, keeper->policy, &stamps,
					  &copies.dirs));
	json_put_strings(found, "stamps", &stamps);
	json_put_strings(found, "dirs", &copies.dirs);
}

static int compare_in_child(const void *keeper, cJSON *value, struct error *err)
{
	compare(keeper, -1, value);
	return 0;
}

static void report(struct keeper *keeper, const char *text)
{
	auto_free char *note = xasprintf("%s: the host may execute it, so read it first", text);

	strlist_add_once(&keeper->notes, note);
	keeper_raise(keeper, ATTENTION_FILES, text);
}

static void report_watched(struct keeper *keeper, const char *path)
{
	auto_strlist struct strlist paths = { 0 };
	auto_free char *text = xasprintf("%s changed", path);
	size_t rank = 0;

	json_strings(keeper->record->extra, WATCHED_FILES_KEY, &paths);
	while (rank < paths.count && !text_equal(paths.items[rank], path))
		rank++;
	if (rank == paths.count && rank < RECORDED_MAX) {
		strlist_add(&paths, path);
		json_put_strings(record_extra(keeper->record), WATCHED_FILES_KEY, &paths);
	}
	report(keeper, rank < ALERTS_MAX ? text : "another of the watched files changed");
}

static void report_config(struct keeper *keeper, const char *entry)
{
	auto_free char *text = xasprintf("%s was replaced", watched_files_path(entry));

	if (!watched_config_is_expected(entry))
		report(keeper, text);
}

static void take_stamps(struct file_watch *watch, const cJSON *found)
{
	auto_strlist struct strlist before = watch->stamps;
	size_t at = 0;

	watch->stamps = (struct strlist){ 0 };
	json_strings(found, "stamps", &watch->stamps);
	strlist_each (entry, &watch->stamps) {
		while (at < before.count && strcmp(before.items[at], entry) < 0)
			at++;
		if (at < before.count && text_equal(before.items[at], entry))
			continue;
		if (*entry == WATCHED_CONFIG_MARK)
			report_config(watch->keeper, entry);
		else
			report_watched(watch->keeper, watched_files_path(entry));
	}
	if (json_bool(found, "partial"))
		report(watch->keeper, "the files that the host may run are too many to watch");
}

/* An item that the user has dismissed is not raised again. */
static void take_items(struct file_watch *watch, const cJSON *found)
{
	struct keeper *keeper = watch->keeper;

	if (json_text(found, "problem"))
		keeper_raise(keeper, ATTENTION_FILES, json_text(found, "problem"));
	if (!json_get(found, "items"))
		return;

	auto_strlist struct strlist before = watch->items;

	watch->items = (struct strlist){ 0 };
	json_strings(found, "items", &watch->items);
	if (unaccepted_clear_items(keeper->record, &watch->items))
		keeper_save(keeper);
	strlist_each (text, &watch->items)
		if (!strlist_has(&before, text))
			keeper_raise(keeper, ATTENTION_FILES, text);
}

static void close_watches(struct file_watch *watch)
{
	while (watch->watch_count)
		close(watch->watches[--watch->watch_count]);
}

static void renew_watches(struct file_watch *watch)
{
	close_watches(watch);
	for (size_t i = 0; i < MIN(watch->dirs.count, WATCHES_MAX); i++) {
		auto_fd int fd =
			safe_fs_open(AT_FDCWD, watch->dirs.items[i], O_RDONLY | O_DIRECTORY, 0);

		if (fd >= 0 && fcntl(fd, F_SETSIG, CHANGE_SIGNAL) == 0 &&
		    fcntl(fd, F_NOTIFY, CHANGES) == 0)
			watch->watches[watch->watch_count++] = take_fd(&fd);
	}
}

static void on_compared(void *owner, struct subprocess_result *result)
{
	struct file_watch *watch = owner;
	struct keeper *keeper = watch->keeper;

	if (result->value) {
		auto_strlist struct strlist before = watch->dirs;

		take_stamps(watch, result->value);
		take_items(watch, result->value);
		watch->dirs = (struct strlist){ 0 };
		json_strings(result->value, "dirs", &watch->dirs);
		/* A new folder may change before its watch begins. */
		for (size_t i = 0; i < MIN(watch->dirs.count, WATCHES_MAX); i++)
			watch->check_again |= !strlist_has(&before, watch->dirs.items[i]);
	} else {
		keeper_raise(keeper, ATTENTION_FILES,
			     "a check of the watched files did not finish");
	}
	if (watch->check_again || !result->value || watch->dirs.count > WATCHES_MAX)
		timer_ensure(keeper->loop, &watch->check,
			     watch->check_again ? CHECK_GAP_S : POLL_GAP_S);
	subprocess_free(take_ptr(&watch->child));
}

static void on_check(struct ev_loop *loop, ev_timer *timer, int revents)
{
	struct file_watch *watch = timer->data;
	struct subprocess_options options = { compare_in_child, watch->keeper,
					      .on_done = on_compared, .owner = watch };
	struct error ignored;

	watch->check_again = watch->child;
	if (watch->child)
		return;
	renew_watches(watch);
	watch->child = subprocess_start(loop, &options, &ignored);
	if (!watch->child)
		timer_ensure(loop, timer, POLL_GAP_S);
}

static void on_change(struct ev_loop *loop, ev_signal *signal, int revents)
{
	timer_ensure(loop, &((struct file_watch *)signal->data)->check, CHECK_GAP_S);
}

void file_watch_prepare(struct keeper *keeper)
{
	if (!keeper->request->project)
		return;

	struct file_watch *watch = keeper->files = xcalloc(1, sizeof(*watch));

	watch->keeper = keeper;
	watched_files_begin(&watch->watched, keeper->policy, keeper->launch->searched);
	watched_files_list(&watch->watched, keeper->policy, &watch->stamps, NULL);
	ev_signal_init(&watch->change, on_change, CHANGE_SIGNAL);
	ev_init(&watch->check, on_check);
	watch->change.data = watch->check.data = watch;
}

void file_watch_start(struct keeper *keeper)
{
	if (!keeper->files)
		return;
	ev_signal_start(keeper->loop, &keeper->files->change);
	timer_ensure(keeper->loop, &keeper->files->check, FIRST_CHECK_S);
}

void file_watch_move(struct keeper *keeper, const char *from, const char *to)
{
	struct file_watch *watch = keeper->files;

	if (!watch)
		return;
	for (size_t i = 0; i < watch->dirs.count; i++)
		path_rebase(&watch->dirs.items[i], from, to);
	/* What it finds at the old path would look like a change. */
	subprocess_abandon(take_ptr(&watch->child));
	timer_ensure(keeper->loop, &watch->check, FIRST_CHECK_S);
}

void file_watch_finish(struct keeper *keeper)
{
	struct file_watch *watch = keeper->files;

	if (!watch || watch->finished)
		return;

	auto_json cJSON *found = cJSON_CreateObject();

	watch->finished = true;
	ev_signal_stop(keeper->loop, &watch->change);
	ev_timer_stop(keeper->loop, &watch->check);
	close_watches(watch);
	/* It is not killed, since it may hold git's lock on the host's configuration. */
	subprocess_abandon(take_ptr(&watch->child));
	compare(keeper, LOCK_WAIT_MS, found);
	take_stamps(watch, found);
	take_items(watch, found);
	keeper->unaccepted = watch->items.count || json_text(found, "problem");
	if (json_text(found, "risk"))
		strlist_add(&keeper->notes, json_text(found, "risk"));
	/* With --rm, the check before the removal says what becomes of them. */
	for (size_t i = 0; !keeper->request->remove && i < watch->items.count; i++)
		strlist_adopt(&keeper->notes,
			      xasprintf("%s: 'agenttop accept %s --dry-run' shows it",
					watch->items.items[i], keeper->record->name));
}
