/*
 * checkpoint.c - open a checkpoint store, and read and extend its log.
 *
 * The log is replaced as a whole, and only after the objects that it names are on disk. A write to
 * the user's files logs its entry through PENDING_FILE, which its transaction renames into place.
 */
#include "sessions/checkpoint/checkpoint.h"

#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "core/base/fd.h"
#include "core/base/file.h"
#include "core/base/message.h"
#include "core/base/path.h"
#include "core/base/random.h"
#include "core/base/safe_fs.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/registry/registry.h"
#include "core/settings/settings.h"
#include "core/storage/volume.h"
#include "sessions/checkpoint/checkpoint_gc.h"
#include "sessions/checkpoint/journal.h"
#include "sessions/checkpoint/patch.h"

#define LOG_FILE "log.json"
#define LOG_VERSION 1
#define PENDING_FILE "pending.json"
#define ID_PREFIX_MIN 4
#define MS_PER_DAY (24.0 * 3600 * 1000)

static char *volume_of(const char *project)
{
	auto_free char *key = volume_key(project, NULL);

	return path_join(CHECKPOINTS_DIR, key);
}

static bool has_store(const char *project)
{
	auto_free char *sub = volume_of(project), *path = volume_path(STORAGE_DATA, sub);

	return access(path, F_OK) == 0;
}

int checkpoints_save(struct checkpoints *store, struct error *err)
{
	if (object_store_flush(store->objects, err) < 0)
		return -1;
	return json_save_durably(store->dir, LOG_FILE, LOG_VERSION, store->log, err);
}

const cJSON *checkpoint_with_id(const struct checkpoints *store, const char *id)
{
	const cJSON *entry;

	cJSON_ArrayForEach (entry, store->entries)
		if (text_equal(json_text(entry, "id"), id))
			return entry;
	return NULL;
}

static int merge_pending(struct checkpoints *store, struct error *err)
{
	auto_json cJSON *entry = json_load(store->dir, PENDING_FILE, LOG_VERSION, err);

	if (!entry)
		return err->code == ENOENT ? 0 : -1;
	if (!checkpoint_with_id(store, json_text(entry, "id")))
		cJSON_AddItemToArray(store->entries, take_ptr(&entry));
	if (checkpoints_save(store, err) < 0)
		return -1;
	unlinkat(store->dir, PENDING_FILE, 0);
	return 0;
}

/* Removes the scratch folder and the temporary files of a process that died. */
static void remove_leftovers(int dir)
{
	struct error ignored;

	file_remove_drafts(dir, "");
	safe_fs_remove(dir, PATCH_SCRATCH_DIR, &ignored);
}

static struct settings *settings_of(const char *project)
{
	return settings_load(project, &(struct error){ 0 }) ?: settings_load_or_defaults();
}

bool checkpoints_are_enabled(const char *project)
{
	auto_settings struct settings *settings = settings_of(project);

	return settings_bool(settings, "checkpoints.enabled");
}

static void read_settings(struct checkpoints *store)
{
	auto_settings struct settings *settings = settings_of(store->tree.project);

	store->enabled = settings_bool(settings, "checkpoints.enabled");
	store->max_bytes = settings_int(settings, "checkpoints.max_size");
	store->keep_ms = (int64_t)(MIN(settings_number(settings, "checkpoints.keep_days"), 1e6) *
				   MS_PER_DAY);
}

static int lock_store(struct checkpoints *store, struct error *err)
{
	auto_free char *sub = volume_of(store->tree.project);
	auto_json cJSON *meta = cJSON_CreateObject();

	json_put_text(meta, "project", store->tree.project);
	store->path = volume_path(STORAGE_DATA, sub);
	if ((store->volume = volume_open(STORAGE_DATA, sub, meta, NULL, NULL, err)) < 0 ||
	    (store->dir = file_make_dirs(store->volume, "files", 0700, err)) < 0)
		return -1;
	if (TEMP_FAILURE_RETRY(flock(store->dir, LOCK_EX)) < 0)
		return fail(err, errno, "lock %s", store->path);
	/* The lock's last holder may have died in the middle of a write. */
	transaction_recover();
	remove_leftovers(store->dir);

	auto_fd int caches = file_make_dirs(store->dir, SCAN_CACHES_DIR, 0700, err);
	int objects = caches < 0 ? -1 : file_make_dirs(store->dir, SCAN_OBJECTS_DIR, 0700, err);

	if (objects < 0 || !(store->objects = object_store_open(objects, err)))
		return -1;
	remove_leftovers(caches);
	store->log = json_load(store->dir, LOG_FILE, LOG_VERSION, err);
	if (store->log || err->code == ENOENT)
		return 0;
	fail_while(err, "open the checkpoints of %s", store->tree.project);
	return *err->hint ? -1 : fail_hint(err, "removing %s starts them afresh", store->path);
}

/* The log is replaced by a rename, so a reader needs no lock. */
static int peek_log(struct checkpoints *store, struct error *err)
{
	auto_free char *sub = volume_of(store->tree.project), *dir = volume_path(STORAGE_DATA, sub);
	auto_free char *path = path_join(dir, LOG_FILE);

	store->log = json_load(AT_FDCWD, path, LOG_VERSION, err);
	return store->log || err->code == ENOENT ? 0 : -1;
}

static int open_store(struct checkpoints *store, bool create, struct error *err)
{
	if (!store->peeks)
		read_settings(store);
	if ((create || has_store(store->tree.project)) &&
	    (store->peeks ? peek_log(store, err) : lock_store(store, err)) < 0)
		return -1;
	store->log = store->log ?: cJSON_CreateObject();
	store->entries = json_get(store->log, "entries");
	store->sessions = json_get(store->log, "sessions");
	if (!cJSON_IsArray(store->entries))
		store->entries = json_put(store->log, "entries", cJSON_CreateArray());
	if (!cJSON_IsObject(store->sessions))
		store->sessions = json_put(store->log, "sessions", cJSON_CreateObject());
	return store->dir < 0 ? 0 : merge_pending(store, err);
}

int checkpoints_open_project(struct checkpoints *store, const char *project, struct error *err)
{
	work_tree_of_project(&store->tree, project);
	return open_store(store, true, err);
}

static void choose_session(struct checkpoints *store, const char *project, const char *name,
			   const char *id, bool is_clone)
{
	if (is_clone)
		work_tree_of_clone(&store->tree, project, name, id);
	else
		work_tree_of_project(&store->tree, project);
	store->session = xstrdup(name);
	store->session_id = xstrdup(id);
}

static int open_session(struct checkpoints *store, const struct record *record, bool create,
			struct error *err)
{
	if (!record->project)
		return fail(err, 0, "session %s has no project, and so no checkpoints",
			    record->name);
	choose_session(store, record->project, record->name, record->id,
		       json_bool(record->extra, CLONE_MARK));
	return open_store(store, create, err);
}

int checkpoints_open_session(struct checkpoints *store, const struct record *record,
			     struct error *err)
{
	return open_session(store, record, true, err);
}

/* The nearest directory with a store, from the current one upwards; else the current one. */
static char *current_project(struct error *err)
{
	auto_free char *here = realpath(".", NULL);

	if (!here) {
		fail(err, errno, "find the current directory");
		return NULL;
	}
	for (auto_free char *dir = xstrdup(here); dir[1];) {
		if (has_store(dir))
			return take_ptr(&dir);

		auto_free char *dot_git = path_join(dir, ".git"), *parent = path_parent(dir);

		if (access(dot_git, F_OK) == 0)
			break;
		string_set(&dir, parent);
	}
	return take_ptr(&here);
}

/* Chooses the newest session of that name or id in any store, preferring the current project's. */
static bool find_removed(struct checkpoints *store, const char *wanted, const char *here)
{
	auto_free char *path = storage_path(STORAGE_DATA, CHECKPOINTS_DIR);
	auto_dir DIR *list = opendir(path);
	struct error ignored;
	int64_t best = -1;

	for (struct dirent *entry; list && (entry = fd_next_entry(list));) {
		auto_fd int volume = safe_fs_open(dirfd(list), entry->d_name, O_PATH, 0);
		auto_json cJSON *meta = volume_read_meta(volume);
		auto_json cJSON *log = json_load(volume, "files/" LOG_FILE, LOG_VERSION, &ignored);
		const char *project = json_text(meta, "project");
		const cJSON *session;

		cJSON_ArrayForEach (session, json_get(log, "sessions")) {
			const char *name = json_text(session, "name");
			int64_t rank = json_int(session, "started_ms", 0) +
				       (text_equal(project, here) ? INT64_MAX / 2 : 0);

			if (!project || !name || !session->string || rank <= best ||
			    (!text_equal(name, wanted) && (strlen(wanted) < ID_PREFIX_MIN ||
							   !skip_prefix(session->string, wanted))))
				continue;
			best = rank;
			checkpoints_done(store);
			choose_session(store, project, name, session->string,
				       json_bool(session, "clone"));
		}
	}
	return best >= 0;
}

int checkpoints_find(struct checkpoints *store, const char *wanted, bool strict, bool create,
		     struct error *err)
{
	auto_session struct session session = SESSION_INIT;
	struct error ignored;
	auto_free char *here = current_project(wanted ? &ignored : err);

	if (!wanted) {
		if (here)
			work_tree_of_project(&store->tree, here);
		return here ? open_store(store, create, err) : -1;
	}
	if ((strict ? registry_find_strict(wanted, NULL, &session, err)
		    : registry_find(wanted, &session, err)) == 0)
		return open_session(store, &session.record, create, err);
	return err->code == ENOENT && find_removed(store, wanted, here)
		       ? open_store(store, false, err)
		       : -1;
}

void checkpoints_done(struct checkpoints *store)
{
	object_store_free(store->objects);
	drop_fd(&store->dir);
	drop_fd(&store->volume);
	cJSON_Delete(store->log);
	work_tree_done(&store->tree);
	free(store->session);
	free(store->session_id);
	free(store->path);
	*store = (struct checkpoints){ .volume = -1, .dir = -1, .peeks = store->peeks };
}

uint64_t checkpoints_file_limit(const struct checkpoints *store)
{
	return store->max_bytes / SCAN_FILE_SHARE;
}

bool checkpoints_session_runs(const char *name, const char *id, struct record *record)
{
	auto_session struct session session = SESSION_INIT;
	struct error ignored;

	if (!name || registry_find_same(name, id, &session, &ignored) < 0)
		return false;

	bool runs = !record_has_ended(&session.record);

	if (record) {
		*record = session.record;
		session.record = (struct record){ 0 };
	}
	return runs;
}

int checkpoints_refuse_working(const char *name, const char *id, struct error *err)
{
	struct record record = { 0 };
	bool works = checkpoints_session_runs(name, id, &record) &&
		     (record.state == STATE_WORKING || !record.tty);

	record_done(&record);
	if (!works)
		return 0;
	fail(err, 0, "session %s is working", name);
	return fail_hint(err, "'agenttop wait %s --for idle' or 'agenttop stop %s' first", name,
			 name);
}

int checkpoints_scan(struct checkpoints *store, struct error *err)
{
	auto_session struct session owner = SESSION_INIT;
	struct statvfs disk;

	if (store->dir < 0)
		return fail(err, 0, "%s has no checkpoints", store->tree.project);
	/* Another session may have taken the name, and so the path, of a removed clone. */
	if (*store->tree.clone &&
	    registry_find_same(store->session, store->tree.clone, &owner, err) < 0) {
		fail(err, 0, "the clone of session %s was removed", store->session);
		return fail_hint(err, "'agenttop restore %s' brings it back if it is in the trash",
				 store->session);
	}
	if (access(store->tree.top, F_OK) < 0 && errno == ENOENT) {
		fail(err, 0, "%s no longer exists", store->tree.top);
		return fail_hint(
			err,
			"checkpoints belong to a path; if you moved the project, move it back");
	}
	if (fstatvfs(store->dir, &disk) == 0 &&
	    disk.f_bavail * disk.f_frsize < CHECKPOINTS_FREE_MIN) {
		fail(err, 0, "less than %s is free in %s", units_size(CHECKPOINTS_FREE_MIN).text,
		     store->path);
		err->code = ENOSPC;
		return fail_hint(err, "'agenttop cache gc' makes room");
	}
	store->scanned = scan_work_tree(&store->tree, store->path, store->objects, store->max_bytes,
					&store->scan, err) == 0;
	return store->scanned ? 0 : -1;
}

bool checkpoint_is_here(const struct checkpoints *store, const cJSON *entry, bool own)
{
	return text_equal(json_text(entry, "clone"), store->tree.clone) &&
	       (!own || !store->session_id ||
		text_equal(json_text(entry, "session_id"), store->session_id));
}

const cJSON *checkpoint_find(const struct checkpoints *store, const char *id, struct error *err)
{
	const cJSON *entry, *found = NULL;
	int count = 0;

	cJSON_ArrayForEach (entry, store->entries) {
		if (checkpoint_is_here(store, entry, false) && strlen(id) >= ID_PREFIX_MIN &&
		    skip_prefix(json_text(entry, "id") ?: "", id)) {
			found = entry;
			count++;
		}
	}
	if (count == 1)
		return found;
	fail(err, 0, "%s checkpoint of this work tree has the id %s",
	     count ? "more than one" : "no", id);
	fail_hint(err, "'agenttop checkpoint list%s%s' shows them; give at least %d digits",
		  store->session ? " " : "", store->session ?: "", ID_PREFIX_MIN);
	return NULL;
}

const cJSON *checkpoint_reversal(const struct checkpoints *store, const cJSON *entry)
{
	for (const cJSON *later = entry->next; later; later = later->next)
		if (text_equal(json_text(later, "reverses"), json_text(entry, "id")) &&
		    !json_bool(later, "partial") &&
		    (json_bool(later, "redo") || !checkpoint_reversal(store, later)))
			return later;
	return NULL;
}

int checkpoint_changes(const struct checkpoints *store, const cJSON *entry, struct changeset *set,
		       struct error *err)
{
	struct object_id id;

	return object_id_parse(json_text(entry, "changes"), &id)
		       ? changeset_load(set, store->objects, &id, err)
		       : 0;
}

cJSON *checkpoint_new(const struct checkpoints *store, const char *cause)
{
	cJSON *entry = cJSON_CreateObject();
	char id[13];

	random_hex(id, sizeof(id));
	json_put_text(entry, "id", id);
	json_put_int(entry, "time_ms", units_now_ms());
	json_put_text(entry, "cause", cause);
	json_put_text(entry, "session", store->session);
	json_put_text(entry, "session_id", store->session_id);
	json_put_text(entry, "clone", store->tree.clone);
	if (store->scanned) {
		json_put_text(entry, "tree", object_id_hex(&store->scan.tree).text);
		json_put_text(entry, "skipped", object_id_hex(&store->scan.skipped).text);
		json_put_int(entry, "files", store->scan.files);
	}
	return entry;
}

static void add_skipped(const struct checkpoints *store, const cJSON *entry, cJSON *list)
{
	auto_buffer struct buffer names = { 0 };
	struct object_id id;
	struct error ignored;

	if (object_id_parse(json_text(entry, "skipped"), &id) &&
	    object_store_read(store->objects, &id, &names, &ignored) == 0)
		for (size_t at = 0; at < names.len; at += strlen(names.data + at) + 1)
			cJSON_AddItemToArray(list, cJSON_CreateString(names.data + at));
}

cJSON *checkpoints_list(const struct checkpoints *store)
{
	static const char *const copied[] = { "cause", "session", "turn", "files", "message" };
	cJSON *list = cJSON_CreateArray();
	const cJSON *entry;

	cJSON_ArrayForEach (entry, store->entries) {
		if (!checkpoint_is_here(store, entry, false))
			continue;

		cJSON *item = json_push_object(list);

		json_put_text(item, "id", json_text(entry, "id"));
		json_put_text(item, "time", units_timestamp(json_int(entry, "time_ms", 0)).text);
		for (size_t i = 0; i < ARRAY_LEN(copied); i++)
			json_put(item, copied[i],
				 cJSON_Duplicate(json_get(entry, copied[i]), true)
					 ?: cJSON_CreateNull());
		add_skipped(store, entry, json_put(item, "skipped", cJSON_CreateArray()));
		json_put_text(item, "session_id", json_text(entry, "session_id"));
		json_put(item, "changes",
			 cJSON_Duplicate(json_get(entry, "counts"), true) ?: cJSON_CreateNull());
		json_put_bool(item, "undone",
			      json_text(entry, "changes") && checkpoint_reversal(store, entry));
	}
	return list;
}

int checkpoints_write(struct checkpoints *store, struct transaction *tx,
		      const struct changeset *set, cJSON *entry, struct error *err)
{
	const char *state_file = json_text(entry, "state_file"),
		   *state = json_text(entry, "state_new");
	auto_free char *pending = path_join(store->path, PENDING_FILE);
	auto_free char *draft = xasprintf("%s.new", pending);
	struct object_id id;
	struct error later;

	if (transaction_check_exposure(tx, set, err) < 0 ||
	    changeset_save(set, store->objects, &id, err) < 0 ||
	    object_store_flush(store->objects, err) < 0)
		return -1;
	json_put_text(entry, "changes", object_id_hex(&id).text);
	json_put_text(entry, "from", json_text(entry, "tree"));
	if (state_file && state) {
		/* In the journal, it is removed with all else that a killed write leaves. */
		auto_free char *sub = xasprintf(JOURNALS_DIR "/%s/state", tx->name);
		auto_free char *next = storage_path(STORAGE_STATE, sub);

		transaction_add_rename(tx, next, state_file);
		if (file_replace_durably(AT_FDCWD, next, state, strlen(state), 0600, err) < 0)
			return -1;
	}
	transaction_add_rename(tx, draft, pending);
	if (json_save_durably(AT_FDCWD, draft, LOG_VERSION, entry, err) < 0 ||
	    transaction_commit(tx, store->objects, set, err) < 0)
		return -1;
	store->scanned = false;
	if (merge_pending(store, &later) < 0 || checkpoint_gc_if_due(store, &later) < 0)
		message_warning("%s", later.text);
	return 0;
}
