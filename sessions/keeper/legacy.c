/* legacy.c - look at the clone once its session has ended, before anything may remove it. */
#include "sessions/keeper/legacy.h"

#include "sessions/clone/work.h"

void legacy_end(struct keeper *keeper)
{
	const struct request *request = &keeper->launch->request;
	const char *name = keeper->record->name;

	if (request->clone && work_is_unapplied(request, keeper->record) && request->remove)
		strlist_adopt(&keeper->notes,
			      xasprintf("session %s is kept, because it holds unapplied work: see "
					"'agenttop diff %s'",
					name, name));
}
