/*
 * forecast.c - keep a clone's forecast current, with no process that watches.
 *
 * Only a file that the session changed can conflict. So a forecast stores those paths, and a stamp
 * of each side: its commit, and the times of those files. Whoever shows a forecast compares the
 * stamps.
 */
#include "sessions/clone/forecast.h"

#include <inttypes.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>

#include "core/base/fd.h"
#include "core/base/path.h"
#include "core/base/safe_fs.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/registry/clone_forecast.h"
#include "sessions/clone/changes.h"
#include "sessions/clone/clone.h"
#include "sessions/git/repository.h"

/* Edits to further paths show with the next commit, apply or turn. */
#define WATCHED_MAX 500
#define CONFLICTS_MAX 100

#define FNV_BASIS UINT64_C(0xcbf29ce484222325)
#define FNV_PRIME UINT64_C(0x100000001b3)

struct stamp {
	uint64_t hash;
	int64_t newest_ns; /* the latest change of a file that is not in the future */
};

static void add_number(struct stamp *stamp, int64_t number)
{
	for (int shift = 0; shift < 64; shift += 8)
		stamp->hash = (stamp->hash ^ (uint8_t)((uint64_t)number >> shift)) * FNV_PRIME;
}

static int64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return units_ns(now);
}

static void add_file(struct stamp *stamp, int dir, const char *path)
{
	struct stat st = { 0 };

	fstatat(dir, path, &st, AT_SYMLINK_NOFOLLOW);

	int64_t changed_ns = units_ns(st.st_ctim);

	add_number(stamp, (int64_t)st.st_ino);
	add_number(stamp, st.st_size);
	add_number(stamp, changed_ns);
	if (changed_ns <= clock_ns(CLOCK_REALTIME))
		stamp->newest_ns = MAX(stamp->newest_ns, changed_ns);
}

static void add_files(struct stamp *stamp, const char *top, const struct strlist *paths)
{
	auto_fd int dir = open(top, O_PATH | O_DIRECTORY | O_CLOEXEC);

	strlist_each (path, paths)
		add_file(stamp, dir, path);
}

/* Where only git can read the references, the list of their tables stands for the commit. */
static char *commit_of(const char *top)
{
	auto_git_dirs struct git_dirs dirs = { 0 };
	struct stamp stamp = { .hash = FNV_BASIS };
	char *commit = git_head_read(top);

	if (commit || !repository_find_dirs(top, &dirs))
		return commit ?: xstrdup("");
	add_files(&stamp, dirs.common,
		  &(struct strlist){ (char *[]){ "reftable/tables.list", NULL }, 1 });
	return xasprintf("%" PRIx64, stamp.hash);
}

static char *session_path(const struct record *record, const char *name)
{
	auto_free char *sub = xasprintf("sessions/%s/%s", record->name, name);

	return storage_path(STORAGE_STATE, sub);
}

static bool is_working(const struct record *record)
{
	return !record_has_ended(record) && (record->state == STATE_WORKING || !record->tty);
}

/* A side that changed at `since_ns` or later gets a stamp that matches nothing. */
static char *stamp_text(const struct stamp *stamp, int64_t since_ns)
{
	return stamp->newest_ns >= since_ns ? xstrdup("") : xasprintf("%" PRIx64, stamp->hash);
}

static char *stamp_project(const struct record *record, const char *commit,
			   const struct strlist *paths, int64_t since_ns)
{
	auto_free char *state = session_path(record, "clone/" CLONE_APPLY_STATE "/state");
	struct stamp stamp = { .hash = FNV_BASIS };

	for (const char *digit = commit; *digit; digit++)
		add_number(&stamp, *digit);
	add_file(&stamp, AT_FDCWD, state);
	add_files(&stamp, record->project, paths);
	return stamp_text(&stamp, since_ns);
}

/* The index changes with each `git status`, and is left out. */
static char *stamp_clone(const struct record *record, const struct strlist *paths, int64_t since_ns)
{
	auto_free char *tree = session_path(record, "clone/" CLONE_TREE);
	int64_t turn[] = { record->state_since_ms, record->ended_ms, record->changes.files,
			   record->changes.added, record->changes.removed };
	struct stamp stamp = { .hash = FNV_BASIS };

	for (size_t i = 0; i < ARRAY_LEN(turn); i++)
		add_number(&stamp, turn[i]);
	add_files(&stamp, tree, &(struct strlist){ (char *[]){ ".", ".git/logs/HEAD", NULL }, 2 });
	add_files(&stamp, tree, paths);
	return stamp_text(&stamp, since_ns);
}

static bool has_same_clone(const struct record *record, const cJSON *stored)
{
	auto_strlist struct strlist paths = { 0 };

	json_strings(stored, "watched", &paths);

	auto_free char *stamp = stamp_clone(record, &paths, INT64_MAX);

	return text_equal(stamp, json_text(stored, "clone_stamp"));
}

static cJSON *load(const struct record *record)
{
	auto_free char *path = session_path(record, FORECAST_FILE);

	return json_load(AT_FDCWD, path, FORECAST_VERSION, &(struct error){ 0 });
}

bool forecast_is_stale(const struct record *record)
{
	if (!json_bool(record->extra, CLONE_MARK) || !record->project ||
	    (record->status != STATUS_RUNNING && !record_has_ended(record)))
		return false;

	auto_json cJSON *stored = load(record);
	auto_strlist struct strlist paths = { 0 };

	json_strings(stored, "watched", &paths);

	auto_free char *commit = commit_of(record->project);
	auto_free char *stamp = stamp_project(record, commit, &paths, INT64_MAX);

	/* What a turn changes counts at its end. */
	return !text_equal(stamp, json_text(stored, "project_stamp")) ||
	       (!is_working(record) && !has_same_clone(record, stored));
}

static void run_git(struct changes *changes, cJSON *stored, struct strlist *watched)
{
	struct script_result *found = &changes->result;
	struct clone_forecast forecast = { .bytes = json_int(stored, "bytes", 0) };
	struct error ignored;

	forecast.known = changes_load(changes, &ignored) == 0 &&
			 git_script_run(SCRIPT_FORECAST, &changes->request, changes->top,
					&(struct strlist){ 0 }, found, &ignored) == 0 &&
			 found->behind.count;
	if (forecast.known) {
		forecast.behind = strtoll(found->behind.items[0], NULL, 10);
		forecast.unapplied = script_result_has_work(found);
	}
	strlist_each (path, &found->conflicts)
		if (forecast.conflicts.count < CONFLICTS_MAX)
			strlist_add_once(&forecast.conflicts, path);
	strlist_extend(watched, &forecast.conflicts);
	strlist_each (path, &found->changed)
		if (watched->count < WATCHED_MAX)
			strlist_add_once(watched, path);
	clone_forecast_put(stored, &forecast);
	strlist_done(&forecast.conflicts);
}

void forecast_refresh(const struct record *wanted)
{
	auto_changes struct changes changes = CHANGES_INIT;
	const struct record *record = &changes.session.record;
	auto_strlist struct strlist watched = { 0 };
	struct error ignored;

	if (registry_find_same(wanted->name, wanted->id, &changes.session, &ignored) < 0)
		return;

	/* A second caller waits, and then finds it current. */
	auto_fd int clone = safe_fs_open(changes.session.dir, "clone", O_RDONLY | O_DIRECTORY, 0);

	if (clone < 0 || TEMP_FAILURE_RETRY(flock(clone, LOCK_EX)) < 0 ||
	    !forecast_is_stale(record))
		return;

	auto_json cJSON *stored = load(record) ?: cJSON_CreateObject();
	auto_free char *commit = commit_of(record->project);

	if (!has_same_clone(record, stored))
		json_put_int(stored, "bytes", (int64_t)safe_fs_size(changes.session.dir, "clone"));

	/* Files get their times from this clock. */
	int64_t began_ns = clock_ns(CLOCK_REALTIME_COARSE);

	run_git(&changes, stored, &watched);

	auto_free char *project_stamp = stamp_project(record, commit, &watched, began_ns);
	auto_free char *clone_stamp = stamp_clone(record, &watched, began_ns);

	json_put_strings(stored, "watched", &watched);
	json_put_text(stored, "project_stamp", project_stamp);
	json_put_text(stored, "clone_stamp", clone_stamp);
	json_save(changes.session.dir, FORECAST_FILE, FORECAST_VERSION, stored, &ignored);
}
