/* forecasts.c - find the clones whose forecast is stale, and refresh them without delaying a key.
 */
#include "tui/model/forecasts.h"

#include <sys/resource.h>
#include <unistd.h>

#include "core/base/fd.h"
#include "core/base/message.h"
#include "core/base/units.h"
#include "core/registry/unapplied.h"
#include "sessions/clone/forecast.h"

#define SEARCH_MS 2
#define NICENESS 10
#define COMMAND_WAIT_MS 10000
#define BACKGROUND_MAX_S 300

/* An ended session with nothing to land needs none. */
static bool is_due(const struct record *record)
{
	return (record->status == STATUS_RUNNING || unapplied_has_work(record)) &&
	       forecast_is_stale(record);
}

static int refresh(const void *argument, cJSON *value, struct error *err)
{
	const struct records *records = argument;

	setpriority(PRIO_PROCESS, 0, NICENESS);
	for (size_t i = 0; i < records->count; i++)
		if (is_due(&records->items[i]))
			forecast_refresh(&records->items[i]);
	return 0;
}

static void on_refreshed(void *owner, struct subprocess_result *result)
{
	subprocess_free(take_ptr(&((struct forecasts *)owner)->child));
}

void forecasts_update(struct forecasts *forecasts, struct ev_loop *loop,
		      const struct records *records)
{
	struct subprocess_options options = { refresh, records, .on_done = on_refreshed,
					      .owner = forecasts };
	int64_t until_ms = units_monotonic_ms() + SEARCH_MS;
	struct error ignored;

	for (size_t seen = 0; !forecasts->child && seen < records->count; seen++) {
		forecasts->next = (forecasts->next + 1) % records->count;
		if (is_due(&records->items[forecasts->next])) {
			forecasts->child = subprocess_start(loop, &options, &ignored);
			break;
		}
		if (units_monotonic_ms() > until_ms)
			break;
	}
}

void forecasts_done(struct forecasts *forecasts)
{
	subprocess_cancel(take_ptr(&forecasts->child));
}

/* Returns false if it is not done in time. The child then goes on by itself. */
static bool refresh_in_time(struct record *const *due, size_t count)
{
	pid_t pid = child_fork(&(struct child_options){ .new_session = true });

	if (pid == 0) {
		fd_silence_stdio();
		/* Those of earlier commands may still be waiting for the same clone. */
		alarm(BACKGROUND_MAX_S);
		for (size_t i = 0; i < count; i++)
			forecast_refresh(due[i]);
		_exit(0);
	}
	if (pid < 0 || !child_ends_within(pid, COMMAND_WAIT_MS))
		return false;
	child_wait(pid);
	return true;
}

static void reload(struct record *record)
{
	auto_session struct session session = SESSION_INIT;

	if (registry_find_same(record->name, record->id, &session, &(struct error){ 0 }) < 0)
		return;
	record_done(record);
	*record = session.record;
	session.record = (struct record){ 0 };
}

void forecasts_refresh_now(struct records *records)
{
	auto_free struct record **due = xcalloc(records->count, sizeof(struct record *));
	size_t count = 0;

	for (size_t i = 0; i < records->count; i++)
		if (is_due(&records->items[i]))
			due[count++] = &records->items[i];
	if (!count)
		return;

	bool in_time = refresh_in_time(due, count);

	for (size_t i = 0; i < count; i++) {
		struct record *record = due[i];

		reload(record);
		if (in_time || !is_due(record))
			continue;
		record->forecast.known = false;
		strlist_done(&record->forecast.conflicts);
		message_warning("%s is still being compared with its project; "
				"ask again for how far behind it is, and for its conflicts",
				record->name);
	}
}
