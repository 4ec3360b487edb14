/* unaccepted.c - name a session's unaccepted changes: in attention items, warnings and refusals. */
#include "sessions/private/unaccepted.h"

#include "core/base/fd.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/gc/trash.h"
#include "core/storage/storage.h"
#include "sessions/private/acceptances.h"

#define ITEM_STEM " changed in its private cop"
#define ITEM_MARK ITEM_STEM "y"
/* A record has room for only so many items, and other alarms need some. */
#define NAMES_SHOWN 8
#define KEYS_SHOWN 4
#define NAME_LEN_SHOWN 200
/* How long a start waits for the copies of another session. */
#define OTHER_WAIT_MS 200

/* Adds each changed file. `mark` follows its name, before the keys or the problem. */
static void add_names(const struct private_copy *copy, const char *mark, struct strlist *names)
{
	auto_free char *keys = strlist_join_some(&copy->changed, KEYS_SHOWN, NAME_LEN_SHOWN);

	if (*copy->problem.text || (copy->is_config && *keys)) {
		strlist_adopt(names, xasprintf("%.60s%s (%.100s)", copy->name, mark,
					       *copy->problem.text ? copy->problem.text : keys));
		return;
	}
	strlist_each (path, &copy->changed)
		strlist_adopt(names, xasprintf("%.60s/%.100s%s%s", copy->name, path, mark,
					       strlist_has(&copy->behind, path)
						       ? " (it lacks your edit, which a commit "
							 "inside would revert)"
						       : ""));
}

void unaccepted_list_items(const struct private_copies *copies, struct strlist *items)
{
	auto_strlist struct strlist all = { 0 };

	private_copies_each (copy, copies)
		add_names(copy, ITEM_MARK, &all);
	for (size_t i = 0; i < MIN(all.count, NAMES_SHOWN); i++)
		strlist_add(items, all.items[i]);
	if (all.count > NAMES_SHOWN)
		strlist_adopt(items, xasprintf("more than %d files" ITEM_STEM "ies", NAMES_SHOWN));
}

bool unaccepted_clear_items(struct record *record, const struct strlist *items)
{
	auto_strlist struct strlist gone = { 0 };

	for (size_t i = 0; i < record->attention_count; i++)
		if (record->attention[i].kind == ATTENTION_FILES &&
		    strstr(record->attention[i].text, ITEM_STEM) &&
		    !strlist_has(items, record->attention[i].text))
			strlist_add(&gone, record->attention[i].text);
	strlist_each (text, &gone)
		record_clear(record, ATTENTION_FILES, text);
	return gone.count;
}

void unaccepted_update_items(struct record *record)
{
	auto_private_copies struct private_copies copies = PRIVATE_COPIES_INIT;
	auto_strlist struct strlist items = { 0 };

	if (private_copies_open(&copies, record, -1, &(struct error){ 0 }) < 0)
		return;
	unaccepted_list_items(&copies, &items);
	unaccepted_clear_items(record, &items);
}

/* Either list may be the other. */
static int list_names(const struct record *record, struct strlist *in_git, struct strlist *in_tree,
		      struct error *err)
{
	auto_private_copies struct private_copies copies = PRIVATE_COPIES_INIT;

	if (private_copies_open(&copies, record, -1, err) < 0)
		return -1;
	private_copies_each (copy, &copies)
		add_names(copy, "", private_copy_is_git(copy) ? in_git : in_tree);
	return 0;
}

void unaccepted_warn(const struct record *record, bool only_git, const char *consequence,
		     struct strlist *warnings)
{
	auto_strlist struct strlist names = { 0 }, others = { 0 };
	struct error err;

	if (list_names(record, &names, only_git ? &others : &names, &err) < 0)
		strlist_add(warnings, err.text);

	auto_free char *joined = strlist_join_some(&names, NAMES_SHOWN, NAME_LEN_SHOWN);

	if (names.count)
		strlist_adopt(warnings, xasprintf("%s the changes to private copies: %s; 'agenttop "
						  "accept %s --dry-run' shows them",
						  consequence, joined, record->name));
}

char *unaccepted_describe_risk(const struct private_copies *copies, const char *session)
{
	auto_strlist struct strlist names = { 0 };

	private_copies_each (copy, copies)
		for (size_t i = 0;
		     !copies->clone && !private_copy_is_git(copy) && i < copy->changed.count; i++)
			strlist_adopt(&names, path_join(copy->name, copy->changed.items[i]));

	auto_free char *joined = strlist_join_some(&names, KEYS_SHOWN, NAME_LEN_SHOWN);

	return names.count ? xasprintf("only session %s has its changes to %s. If it has committed "
				       "or merged them, 'git commit -a' on the host or in another "
				       "session reverts them, and a checkout may be refused: "
				       "'agenttop accept %s' first",
				       session, joined, session)
			   : NULL;
}

void unaccepted_list_others(const struct record *record, struct strlist *warnings)
{
	auto_free char *path = storage_path(STORAGE_STATE, PRIVATE_MARKS_DIR);
	auto_dir DIR *list = opendir(path);
	struct error err;

	for (struct dirent *entry; list && (entry = fd_next_entry(list));) {
		auto_private_copies struct private_copies copies = PRIVATE_COPIES_INIT;
		auto_session struct session other = SESSION_INIT;
		const char *name = entry->d_name;
		bool found = registry_find_named(name, &other, &err) == 0;

		if (found && (text_equal(name, record->name) ||
			      !text_equal(other.record.project, record->project) ||
			      private_copies_open(&copies, &other.record, OTHER_WAIT_MS, &err) < 0))
			continue;

		char *risk = unaccepted_describe_risk(&copies, name);

		if (risk)
			strlist_adopt(warnings, risk);
		else
			unlinkat(dirfd(list), name, 0);
	}
}

void unaccepted_drop_accepted(const struct record *record, struct strlist *paths)
{
	auto_private_copies struct private_copies copies = PRIVATE_COPIES_INIT;

	if (!paths->count || private_copies_open(&copies, record, -1, &(struct error){ 0 }) < 0)
		return;
	for (size_t i = paths->count; i--;)
		if (acceptances_cover(&copies, paths->items[i]))
			strlist_remove(paths, i);
}

int unaccepted_check(const struct record *record, struct strlist *notices, struct error *err)
{
	auto_strlist struct strlist others = { 0 }, work = { 0 };
	/* The check of a clone finds the work in its folders. */
	bool is_clone = json_bool(record->extra, CLONE_MARK);
	const char *name = record->name;

	if (list_names(record, &others, is_clone ? &others : &work, err) < 0)
		return fail_hint(err, "'agenttop rm --force %s' moves it to the trash", name);

	auto_free char *names =
		strlist_join_some(work.count ? &work : &others, NAMES_SHOWN, NAME_LEN_SHOWN);

	if (work.count) {
		fail(err, 0, "it holds changes that are not accepted, to %s", names);
		return fail_hint(err,
				 "'agenttop accept %s' copies them to the project; 'agenttop rm "
				 "--force %s' moves it to the trash for %d days",
				 name, name, TRASH_DAYS);
	}
	if (others.count)
		strlist_adopt(notices,
			      xasprintf("%s goes to the trash with its changes to %s: for %d days, "
					"'agenttop restore %s' brings it back",
					name, names, TRASH_DAYS, name));
	return others.count > 0;
}
