/*
 * unapplied.c - keep in a record whether its clone has unapplied work.
 *
 * RECORD_UNAPPLIED guards against removal, so it stays true while the session runs, whatever is
 * applied meanwhile. A second mark says that nothing has changed since the last `apply`.
 */
#include "core/registry/unapplied.h"

#define RECORD_APPLIED "applied"

bool unapplied_has_work(const struct record *record)
{
	/* The marks miss an `undo` of work that the clone has since been synced with. */
	if (record->forecast.known && record->forecast.unapplied && !record_has_ended(record) &&
	    record->changes.files <= 0)
		return true;
	if (!json_bool(record->extra, CLONE_MARK) || !json_bool(record->extra, RECORD_UNAPPLIED))
		return false;
	/* A start that failed has had no check, and has changed nothing. */
	if (record_has_ended(record) && record->status != STATUS_FAILED)
		return true;
	return record->changes.files > 0 && !json_bool(record->extra, RECORD_APPLIED);
}

void unapplied_set_applied(struct record *record, bool applied)
{
	cJSON_DeleteItemFromObject(record->extra, RECORD_APPLIED);
	if (applied)
		json_put_bool(record_extra(record), RECORD_APPLIED, true);
}

cJSON *unapplied_copy_marks(const struct record *record)
{
	static const char *const marks[] = { CLONE_MARK, RECORD_UNAPPLIED, RECORD_APPLIED };
	cJSON *copy = json_bool(record->extra, CLONE_MARK) ? cJSON_CreateObject() : NULL;

	for (size_t i = 0; copy && i < ARRAY_LEN(marks); i++)
		json_put_bool(copy, marks[i], json_bool(record->extra, marks[i]));
	return copy;
}
