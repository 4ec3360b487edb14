/* session_report.c - count a session's changes for its record, and name files that are too large.
 */
#include "sessions/checkpoint/session_report.h"

#include <string.h>

#include "core/base/fd.h"
#include "core/base/safe_fs.h"
#include "core/base/units.h"
#include "core/control/keeper_client.h"
#include "sessions/checkpoint/patch.h"
#include "sessions/checkpoint/turn.h"

#define LINES_MAX 5
/* The log's "named" holds this many paths, and then forgets the oldest. */
#define NAMED_MAX 1000

void session_report_changes(struct checkpoints *store, const char *name, const char *id,
			    change_counter *count)
{
	auto_session struct session session = SESSION_INIT;
	auto_changeset struct changeset set = { 0 };
	struct error ignored;

	if (registry_find_same(name, id, &session, &ignored) < 0)
		return;

	/* A turn that pulls changes other people's files too. */
	auto_json cJSON *counts = count(&session.record);

	if (!counts && checkpoints_session_changes(store, id, &set, NULL, &ignored) == 0)
		counts = patch_count(store->objects, store->path, &set);
	/* A keeper that is just exiting drops the request. */
	if (keeper_client_set_changes(&session, counts, &ignored) < 0)
		keeper_client_set_changes(&session, counts, &ignored);
}

static char *describe(const struct checkpoints *store, const char *path, uint64_t size)
{
	uint64_t limit = checkpoints_file_limit(store);

	if (size > limit)
		return xasprintf(
			"%s (%s) is too large for a checkpoint, so undo cannot restore it: "
			"the limit is %s, an eighth of checkpoints.max_size",
			path, units_size(size).text, units_size(limit).text);
	return xasprintf("%s (%s) is too large for a checkpoint, so undo cannot restore it: the "
			 "limit is %s for a file that git ignores",
			 path, units_size(size).text, units_size(SCAN_IGNORED_BYTES_MAX).text);
}

void session_report_large_files(struct checkpoints *store, bool ignored_too, struct strlist *lines)
{
	uint64_t limit = checkpoints_file_limit(store);
	auto_fd int top = open(store->tree.top, O_PATH | O_CLOEXEC);
	auto_buffer struct buffer skipped = { 0 };
	auto_strlist struct strlist named = { 0 };
	struct error ignored;
	size_t count = 0;

	if (!store->scanned ||
	    object_store_read(store->objects, &store->scan.skipped, &skipped, &ignored) < 0)
		return;
	json_strings(store->log, "named", &named);
	for (size_t at = 0; at < skipped.len; at += strlen(skipped.data + at) + 1) {
		const char *path = skipped.data + at;
		auto_fd int fd = safe_fs_open(top, path, O_PATH, 0);
		struct stat st;

		if (fstat(fd, &st) < 0 || !S_ISREG(st.st_mode) ||
		    (uint64_t)st.st_size <=
			    (ignored_too ? MIN(limit, SCAN_IGNORED_BYTES_MAX) : limit) ||
		    strlist_has(&named, path))
			continue;
		if (++count <= LINES_MAX)
			strlist_adopt(lines, describe(store, path, st.st_size));
		if (count <= NAMED_MAX)
			strlist_add(&named, path);
	}
	if (count > LINES_MAX)
		strlist_adopt(lines, xasprintf("%zu more files are too large for a checkpoint: "
					       "'agenttop checkpoint list %s -f json' names them",
					       count - LINES_MAX, store->session));
	if (!count)
		return;

	size_t kept = MIN(named.count, NAMED_MAX);

	json_put_strings(store->log, "named",
			 &(struct strlist){ named.items + named.count - kept, kept });
	checkpoints_save(store, &ignored);
}
