/*
 * registry.c - create, find, lock and remove session directories.
 *
 * A session appears and disappears by one rename, so exactly one of several starts with the same
 * name wins. Its lock file has two OFD byte locks, which survive a fork and can be tested without
 * being taken. The keeper holds both; a process that modifies an ended session holds the second.
 */
#include "core/registry/registry.h"

#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "core/base/fd.h"
#include "core/base/file.h"
#include "core/base/random.h"
#include "core/base/safe_fs.h"
#include "core/base/symlinks.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/registry/audit_log.h"
#include "core/storage/storage.h"

enum {
	BYTE_ALIVE,
	BYTE_WRITER
};

#define LOCK_TIMEOUT_MS 5000
#define LEFTOVER_AGE_MS 3600000
#define STRICT_PREFIX_MIN 4

void session_done(struct session *session)
{
	drop_fd(&session->lock);
	drop_fd(&session->dir);
	record_done(&session->record);
}

void records_done(struct records *records)
{
	for (size_t i = 0; i < records->count; i++)
		record_done(&records->items[i]);
	free(records->items);
	*records = (struct records){ 0 };
}

int registry_open(struct error *err)
{
	return storage_open(STORAGE_STATE, "sessions", err);
}

char *registry_real_path(const char *name)
{
	auto_free char *path = storage_path(STORAGE_STATE, "sessions");
	auto_free char *real = symlinks_resolve_new(path);

	return xasprintf("%s/%s", real, name);
}

static int open_session(int sessions, const char *name)
{
	return openat(sessions, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static int open_lock(int dir)
{
	return openat(dir, REGISTRY_LOCK_FILE, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
}

static int lock_byte(int lock, int byte)
{
	struct flock range = { .l_type = F_WRLCK, .l_start = byte, .l_len = 1 };

	return fcntl(lock, F_OFD_SETLK, &range);
}

bool registry_is_alive(int dir)
{
	auto_fd int lock = openat(dir, REGISTRY_LOCK_FILE, O_RDONLY | O_CLOEXEC);
	struct flock range = { .l_type = F_WRLCK, .l_start = BYTE_ALIVE, .l_len = 1 };

	return lock >= 0 && fcntl(lock, F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
}

/* Whether `dir` is still the registry's entry `name`. */
static bool is_registered(int dir, const char *name)
{
	auto_free char *path = xasprintf("../%s", name);

	return fd_is_at(dir, dir, path);
}

static void describe_unreadable(int dir, const struct error *cause, struct record *record)
{
	struct stat st = { 0 };

	fstat(dir, &st);
	record_done(record);
	record->status = registry_is_alive(dir) ? STATUS_RUNNING : STATUS_LOST;
	record->exit_code = -1;
	record->reason = xstrdup(cause->text);
	record->created_ms = record->started_ms = (int64_t)st.st_mtime * 1000;
}

static void mark_lost(struct record *record)
{
	record->status = STATUS_LOST;
	record->state = STATE_NONE;
	record->state_since_ms = record->question = 0;
	string_set(&record->asking, NULL);
	strlist_done(&record->answers);
	if (json_int(record->extra, REGISTRY_QUEUED_PROMPTS, 0))
		record_raise(record, ATTENTION_NOTICE,
			     "it was lost before a queued prompt was sent");
	cJSON_DeleteItemFromObject(record->extra, REGISTRY_QUEUED_PROMPTS);
	record->keeper_pid = record->init_pid = 0;
	if (record->check == CHECK_RUNNING)
		record->check = CHECK_NONE;
	record_clear(record, ATTENTION_AGENT, NULL);
	record_clear(record, ATTENTION_NETWORK, NULL);
	record_clear(record, ATTENTION_REQUEST, NULL);
	record_raise(record, ATTENTION_EXIT,
		     record_ticket(record) ? "lost while it was queued" : "lost: its keeper died");
}

bool registry_read(int dir, const char *name, struct record *record)
{
	char own_name[SESSION_NAME_MAX + 1];
	struct error cause;

	snprintf(own_name, sizeof(own_name), "%s", name);

	int result = record_load(dir, record, &cause);

	/* On a full disk a record is rewritten in place, and the read may have raced with that. */
	if (result < 0)
		result = record_load(dir, record, &cause);
	if (result == 0 && !record_has_ended(record) && !registry_is_alive(dir)) {
		/* The keeper may have written its exit status and exited since the read. */
		result = record_load(dir, record, &cause);
		if (result == 0 && !record_has_ended(record) && !registry_is_alive(dir))
			mark_lost(record);
	}
	if (result < 0 && !is_registered(dir, own_name))
		return false;
	if (result < 0)
		describe_unreadable(dir, &cause, record);
	memcpy(record->name, own_name, sizeof(own_name));
	return true;
}

/* A directory that is open follows its session to a new name. */
static void follow_rename(struct session *session)
{
	struct record stored = { 0 };

	if (!is_registered(session->dir, session->record.name) &&
	    record_load(session->dir, &stored, &(struct error){ 0 }) == 0 &&
	    is_registered(session->dir, stored.name))
		memcpy(session->record.name, stored.name, sizeof(stored.name));
	record_done(&stored);
}

bool registry_refresh(struct session *session)
{
	follow_rename(session);
	return registry_read(session->dir, session->record.name, &session->record);
}

int records_compare(const void *left, const void *right)
{
	const struct record *a = left, *b = right;

	if (a->started_ms != b->started_ms)
		return a->started_ms < b->started_ms ? 1 : -1;
	return strverscmp(b->name, a->name);
}

int registry_list(struct records *records, struct error *err)
{
	auto_free char *path = storage_path(STORAGE_STATE, "sessions");

	/* Listing must not create the directory. */
	if (access(path, F_OK) < 0 && errno == ENOENT)
		return 0;

	auto_fd int sessions = registry_open(err);
	auto_dir DIR *list = sessions < 0 ? NULL : fd_list(sessions);

	if (!list)
		return sessions < 0 ? -1 : fail(err, errno, "list the sessions");
	for (struct dirent *entry; (entry = fd_next_entry(list));) {
		if (!record_name_is_valid(entry->d_name))
			continue;

		auto_fd int dir = open_session(sessions, entry->d_name);
		struct record record = { 0 };

		if (dir >= 0 && registry_read(dir, entry->d_name, &record))
			*array_push(records->items, records->count) = record;
		else
			record_done(&record);
	}
	if (records->count)
		qsort(records->items, records->count, sizeof(struct record), records_compare);
	return 0;
}

static int fail_unknown(const char *wanted, const char *near, struct error *err)
{
	fail(err, 0, "find session %.*s: no such session", text_name_len(wanted), wanted);
	err->code = ENOENT;
	if (near)
		return fail_hint(err, "did you mean %s?", near);
	return fail_hint(err, "'agenttop list --all' shows the sessions");
}

static bool is_full_id(const char *text)
{
	return strspn(text, "0123456789abcdef") == SESSION_ID_LEN && !text[SESSION_ID_LEN];
}

static const struct record *find_id(const struct records *records, const char *id)
{
	for (size_t i = 0; i < records->count; i++)
		if (text_equal(records->items[i].id, id))
			return &records->items[i];
	return NULL;
}

static const struct record *pick_by_id(const struct records *records, const char *wanted,
				       size_t prefix_min, struct error *err)
{
	struct suggest nearest = { .typed = wanted };
	const struct record *found = NULL;

	for (size_t i = 0; i < records->count; i++) {
		const struct record *record = &records->items[i];

		suggest_add(&nearest, record->name);
		if (!*wanted || !skip_prefix(record->id, wanted))
			continue;
		if (strlen(wanted) < prefix_min) {
			fail_unknown(wanted, NULL, err);
			fail_hint(err, "give a name, or at least %zu digits of an id", prefix_min);
			return NULL;
		}
		if (found) {
			fail(err, 0, "find session %s: the ids of both %s and %s start with that",
			     wanted, found->name, record->name);
			fail_hint(err, "give more of the id, or the name");
			return NULL;
		}
		found = record;
	}
	if (!found)
		fail_unknown(wanted, nearest.best, err);
	return found;
}

static const struct record *pick_newest(const struct records *records, struct error *err)
{
	for (size_t i = 0; i < records->count; i++)
		if (!record_has_ended(&records->items[i]) &&
		    records->items[i].status != STATUS_QUEUED)
			return &records->items[i];
	fail(err, 0, "find a session: none is running");
	err->code = ENOENT;
	fail_hint(err, "'agenttop run' starts one");
	return NULL;
}

static bool open_and_read(int sessions, const char *name, struct session *session)
{
	drop_fd(&session->dir);
	session->dir = open_session(sessions, name);
	return session->dir >= 0 && registry_read(session->dir, name, &session->record);
}

static int find(const char *wanted, size_t prefix_min, struct records *records,
		struct session *session, struct error *err)
{
	auto_fd int sessions = registry_open(err);
	bool by_id = wanted && is_full_id(wanted);

	if (sessions < 0 || (by_id && !records->count && registry_list(records, err) < 0))
		return -1;

	const struct record *found = by_id ? find_id(records, wanted) : NULL;

	if (!found && wanted && record_name_is_valid(wanted) &&
	    open_and_read(sessions, wanted, session))
		return 0;
	if (!records->count && registry_list(records, err) < 0)
		return -1;
	if (!found)
		found = wanted ? pick_by_id(records, wanted, prefix_min, err)
			       : pick_newest(records, err);
	return found ? registry_find_same(found->name, found->id, session, err) : -1;
}

int registry_find(const char *wanted, struct session *session, struct error *err)
{
	auto_records struct records records = { 0 };

	return find(wanted, 1, &records, session, err);
}

int registry_find_strict(const char *wanted, struct records *cache, struct session *session,
			 struct error *err)
{
	auto_records struct records records = { 0 };

	return find(wanted, STRICT_PREFIX_MIN, cache ? cache : &records, session, err);
}

int registry_find_same(const char *name, const char *id, struct session *session, struct error *err)
{
	if (registry_find_named(name, session, err) < 0)
		return -1;
	/* An unreadable record has no id. */
	if (id && *id && *session->record.id && !text_equal(id, session->record.id))
		return fail_unknown(name, NULL, err);
	return 0;
}

int registry_find_named(const char *name, struct session *session, struct error *err)
{
	auto_fd int sessions = registry_open(err);

	if (sessions < 0)
		return -1;
	if (record_name_is_valid(name) && open_and_read(sessions, name, session))
		return 0;
	return fail_unknown(name, NULL, err);
}

int registry_fail_queued(const char *name, struct error *err)
{
	fail(err, 0, "session %s is queued, and has not started yet", name);
	return fail_hint(err, "it starts once fewer than agents.max_working agents are working");
}

int registry_find_running(const char *wanted, struct session *session, struct error *err)
{
	if (registry_find(wanted, session, err) < 0)
		return -1;
	if (session->record.status == STATUS_QUEUED)
		return registry_fail_queued(session->record.name, err);
	if (!record_has_ended(&session->record))
		return 0;

	const char *name = session->record.name;
	auto_free char *outcome = record_outcome(&session->record);

	fail(err, 0, "session %s is not running: %s", name, outcome);
	return fail_hint(err,
			 "'agenttop start %s' runs it again; 'agenttop logs %s' shows its output",
			 name, name);
}

static void number_name(char name[SESSION_NAME_MAX + 1], const char *base, unsigned number)
{
	char suffix[12];
	int len = snprintf(suffix, sizeof(suffix), "-%u", number);

	snprintf(name, SESSION_NAME_MAX + 1, "%.*s%s", SESSION_NAME_MAX - len, base, suffix);
}

/* Finds a free number just above a used one by exponential search: thousands may be in use. */
static void pick_free_name(int sessions, const char *base, char name[SESSION_NAME_MAX + 1])
{
	unsigned used = 1, unused = 0;

	while (unused != used + 1) {
		unsigned number = unused ? used + (unused - used) / 2 : used * 2;

		number_name(name, base, number);
		if (faccessat(sessions, name, F_OK, AT_SYMLINK_NOFOLLOW) == 0)
			used = number;
		else
			unused = number;
	}
	number_name(name, base, unused);
}

static bool is_id_in_use(const char *name)
{
	auto_records struct records records = { 0 };
	struct error ignored;

	return is_full_id(name) && registry_list(&records, &ignored) == 0 &&
	       find_id(&records, name);
}

static int fail_taken(const char *name, bool is_id, struct error *err)
{
	fail(err, 0, "name the session %s: %s", name,
	     is_id ? "that is another session's id" : "the name is in use");
	err->code = EEXIST;
	if (is_id)
		return fail_hint(err, "choose another name");
	return fail_hint(err, "choose another name, or free this one with 'agenttop rm %s'", name);
}

static int publish(int sessions, const char *temp, struct session *session, bool numbered,
		   struct error *err)
{
	char *name = session->record.name;
	auto_free char *base = xstrdup(name);

	if (is_id_in_use(name)) {
		if (!numbered)
			return fail_taken(name, true, err);
		pick_free_name(sessions, base, name);
	}
	for (;;) {
		if (numbered && faccessat(sessions, name, F_OK, AT_SYMLINK_NOFOLLOW) == 0)
			pick_free_name(sessions, base, name);
		if (record_save(session->dir, &session->record, err) < 0)
			return -1;
		/* A session's directory is never empty, so a rename cannot replace one. */
		if (renameat(sessions, temp, sessions, name) == 0)
			return 0;
		if (errno != ENOTEMPTY && errno != EEXIST && errno != ENOTDIR)
			return fail(err, errno, "name the session %s", name);
		if (!numbered)
			return fail_taken(name, false, err);
	}
}

static bool lock_new(struct session *session)
{
	session->lock = open_lock(session->dir);
	return session->lock >= 0 && lock_byte(session->lock, BYTE_WRITER) == 0 &&
	       lock_byte(session->lock, BYTE_ALIVE) == 0;
}

static int add_session(struct session *session, bool numbered, struct error *err)
{
	auto_fd int sessions = registry_open(err);
	auto_free char *temp = xasprintf(STORAGE_CREATING "%s", session->record.id);
	struct error ignored;

	if (sessions < 0)
		return -1;
	if (mkdirat(sessions, temp, 0700) == 0)
		session->dir = open_session(sessions, temp);
	if (session->dir < 0 || !lock_new(session))
		fail(err, errno, "create the session's directory");
	else if (publish(sessions, temp, session, numbered, err) == 0)
		return 0;
	safe_fs_remove(sessions, temp, &ignored);
	return -1;
}

int registry_create(struct session *session, bool numbered, struct error *err)
{
	random_hex(session->record.id, sizeof(session->record.id));
	return add_session(session, numbered, err);
}

bool registry_is_intact(const struct session *session)
{
	struct stat st;

	return fstat(session->lock, &st) == 0 && st.st_nlink;
}

int registry_restore(struct session *session, struct error *err)
{
	struct session fresh = { .dir = -1, .lock = -1, .record = session->record };
	int result;

	if (is_registered(session->dir, session->record.name)) {
		fresh.dir = open_session(session->dir, ".");
		result = lock_new(&fresh) ? 0
					  : fail(err, errno, "lock session %s", fresh.record.name);
	} else {
		result = add_session(&fresh, true, err);
	}
	if (result == 0) {
		dup3(fresh.dir, session->dir, O_CLOEXEC);
		dup3(fresh.lock, session->lock, O_CLOEXEC);
		memcpy(session->record.name, fresh.record.name, sizeof(fresh.record.name));
	}
	drop_fd(&fresh.dir);
	drop_fd(&fresh.lock);
	return result;
}

int registry_adopt(const char *path, char name[SESSION_NAME_MAX + 1], struct error *err)
{
	auto_fd int sessions = registry_open(err);
	auto_free char *base = xstrdup(name), *lock = xasprintf("%s/" REGISTRY_LOCK_FILE, path);

	if (sessions < 0)
		return -1;
	if (access(lock, F_OK) < 0)
		return fail(err, errno, "find a session in %s", path);
	while (renameat(AT_FDCWD, path, sessions, name) < 0) {
		if (errno != ENOTEMPTY && errno != EEXIST && errno != ENOTDIR)
			return fail(err, errno, "name the session %s", name);
		pick_free_name(sessions, base, name);
	}
	return 0;
}

/* Waits for another writer, or for a keeper that is exiting. */
static int lock_writer(struct session *session, int lock, struct error *err)
{
	const char *name = session->record.name;
	int64_t deadline_ms = units_monotonic_ms() + LOCK_TIMEOUT_MS;

	while (lock_byte(lock, BYTE_WRITER) < 0) {
		if (errno != EAGAIN && errno != EACCES)
			return fail(err, errno, "lock session %s", name);
		if (registry_refresh(session) && !record_has_ended(&session->record)) {
			fail(err, 0, "session %s is running", name);
			err->code = EBUSY;
			return -1;
		}
		if (units_monotonic_ms() > deadline_ms)
			return fail(err, 0, "lock session %s: another command is changing it",
				    name);
		poll(NULL, 0, 2);
	}
	return 0;
}

int registry_lock(struct session *session, struct error *err)
{
	const char *name = session->record.name;
	auto_fd int lock = open_lock(session->dir);

	if (lock < 0)
		return errno == ENOENT ? fail_unknown(name, NULL, err)
				       : fail(err, errno, "lock session %s", name);
	if (lock_writer(session, lock, err) < 0)
		return -1;
	if (!is_registered(session->dir, name) || !registry_refresh(session))
		return fail_unknown(name, NULL, err);
	file_remove_drafts(session->dir, RECORD_FILE);
	session->lock = take_fd(&lock);
	return 0;
}

void registry_unlock(struct session *session)
{
	fcntl(session->lock, F_OFD_SETLK, &(struct flock){ .l_type = F_UNLCK });
	drop_fd(&session->lock);
}

int registry_revive(struct session *session, struct error *err)
{
	if (lock_byte(session->lock, BYTE_ALIVE) < 0)
		return fail(err, errno, "lock session %s", session->record.name);
	return 0;
}

int registry_rename(struct session *session, const char *name, struct error *err)
{
	auto_fd int sessions = open_session(session->dir, "..");
	auto_fd int own = open_session(session->dir, ".");
	auto_json cJSON *data = cJSON_CreateObject();
	struct record *record = &session->record;
	struct error ignored;

	if (!name || !record_name_is_valid(name))
		return fail(err, EINVAL, "name the session");
	if (is_id_in_use(name))
		return fail_taken(name, true, err);
	if (!is_registered(session->dir, record->name))
		return fail_unknown(record->name, NULL, err);
	if (flock(own, LOCK_EX | LOCK_NB) < 0) {
		fail(err, 0, "another command is using its private copies");
		err->code = EAGAIN;
		return fail_hint(err, "try again once that has ended");
	}
	if (renameat(sessions, record->name, sessions, name) < 0)
		return errno == ENOTEMPTY || errno == EEXIST || errno == ENOTDIR
			       ? fail_taken(name, false, err)
			       : fail(err, errno, "name the session %s", name);
	json_put_text(data, "id", record->id);
	json_put_text(data, "from", record->name);
	audit_log_add(name, "renamed", data);
	snprintf(record->name, sizeof(record->name), "%s", name);
	/* Readers take the name from the directory. */
	record_save(session->dir, record, &ignored);
	return 0;
}

int registry_remove(struct session *session, struct error *err)
{
	auto_fd int sessions = open_session(session->dir, "..");
	const char *name = session->record.name;

	/* Its directory was deleted, and another session may have the name. */
	if (!registry_is_intact(session) && !is_registered(session->dir, name))
		return 0;

	auto_json cJSON *data = cJSON_CreateObject();
	auto_free char *renamed = sessions < 0 ? NULL : storage_discard(sessions, name);

	if (!renamed)
		return fail(err, errno, "remove session %s", name);
	json_put_text(data, "id", session->record.id);
	audit_log_add(name, "removed", data);
	if (safe_fs_remove(sessions, renamed, err) < 0)
		return fail_while(err, "remove session %s", name);
	return 0;
}

void registry_sweep(void)
{
	struct error ignored;
	auto_fd int sessions = registry_open(&ignored);

	storage_sweep(sessions, LEFTOVER_AGE_MS, LEFTOVER_AGE_MS);
}
