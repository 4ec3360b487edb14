/* collect.c - the operations that list volumes, and remove them and old sessions. */
#include <errno.h>
#include <sys/stat.h>

#include "core/base/fd.h"
#include "core/base/safe_fs.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/settings/settings.h"
#include "sessions/checkpoint/checkpoint_gc.h"
#include "sessions/clone/removal.h"
#include "sessions/operations/operation.h"

#define DAY_MS INT64_C(86400000)
#define DAYS_MAX 100000

int64_t collect_days_ms(int64_t days)
{
	return MIN(days, DAYS_MAX) * DAY_MS;
}

static int compare_sizes(const void *left, const void *right)
{
	const struct volume_info *a = left, *b = right;

	return (a->bytes < b->bytes) - (a->bytes > b->bytes);
}

int operation_volumes(const struct operation_args *args, struct operation_result *result,
		      struct error *err)
{
	auto_volume_list struct volume_list list = { 0 };
	auto_json cJSON *json = cJSON_CreateObject();
	cJSON *volumes = json_put(json, "volumes", cJSON_CreateArray());
	uint64_t bytes = 0;

	if (volume_list_load(&list, NULL, err) < 0)
		return -1;
	if (list.count)
		qsort(list.items, list.count, sizeof(*list.items), compare_sizes);
	for (size_t i = 0; i < list.count; i++) {
		auto_free char *title = volume_info_title(&list.items[i]);
		cJSON *item = volume_info_json(&list.items[i]);

		json_put_text(item, "title", title);
		json_put_int(item, "used_ms", list.items[i].used_ms);
		cJSON_AddItemToArray(volumes, item);
		bytes += list.items[i].bytes;
	}
	json_put_int(json, "bytes", (int64_t)bytes);

	auto_free char *text = json_to_string(json);

	buffer_add_text(&result->output, text);
	return 0;
}

void collect_volume(const struct volume_info *volume, const char *reason, bool dry_run,
		    struct operation_result *result)
{
	auto_free char *title = volume_info_title(volume);
	struct error err;

	if (dry_run || volume_info_remove(volume, &err) == 0) {
		struct operation_item *item = operation_add_item(result, title);

		item->bytes = (int64_t)volume->bytes;
		item->detail = xasprintf("%s%s", units_size(volume->bytes).text, reason);
	} else if (err.code == EBUSY) {
		strlist_adopt(&result->notices, xasprintf("kept %s: a session is using it", title));
	} else {
		operation_add_error(result, &err);
	}
}

void collect_finish(bool dry_run, struct operation_result *result)
{
	uint64_t bytes = 0;

	if (!dry_run)
		volume_gc_sweep();
	for (size_t i = 0; i < result->item_count; i++)
		bytes += result->items[i].bytes;
	result->summary = result->item_count ? xasprintf("%s %s", dry_run ? "would free" : "freed",
							 units_size(bytes).text)
					     : xstrdup("nothing removed");
}

static bool may_remove_orphan(const struct operation_args *args, const struct volume_info *volume,
			      struct operation_result *result)
{
	auto_free char *title = volume_info_title(volume);

	if (args->force || args->dry_run)
		return true;
	if (args->confirm)
		return args->confirm(volume);
	strlist_adopt(&result->notices,
		      xasprintf("kept %s, whose project is gone: --yes removes it", title));
	return false;
}

/* For a dry run: how many entries are too old. Over the size limit, at least one goes. */
static int count_due(const struct checkpoints *store, uint64_t bytes)
{
	const cJSON *entry;
	int count = 0;

	cJSON_ArrayForEach (entry, store->entries)
		count += store->keep_ms &&
			 units_now_ms() - json_int(entry, "time_ms", 0) > store->keep_ms;
	return count ?: bytes > store->max_bytes;
}

static int collect_checkpoints(const struct volume_info *volume, bool dry_run,
			       struct operation_result *result, struct error *err)
{
	auto_checkpoints struct checkpoints store = CHECKPOINTS_INIT;
	const char *project = json_text(volume->about, "project");
	struct timespec used = { volume->used_ms / 1000, volume->used_ms % 1000 * 1000000 };

	if (!project)
		return 0;
	if (checkpoints_open_project(&store, project, err) < 0)
		return -1;
	/* Collecting is not a use. */
	futimens(store.volume, (struct timespec[]){ used, used });

	int before = cJSON_GetArraySize(store.entries);
	uint64_t bytes = safe_fs_size(store.volume, "files");

	if (!dry_run && checkpoint_gc(&store, err) < 0)
		return -1;

	int left = dry_run ? before - count_due(&store, bytes) : cJSON_GetArraySize(store.entries);

	if (left <= 0 && (dry_run || !store.sessions->child)) {
		/* The store's own lock is still held, so nothing is added before it is removed. */
		drop_fd(&store.volume);
		collect_volume(volume, ", none is left", dry_run, result);
	} else if (left < before) {
		auto_free char *title = xasprintf("the oldest checkpoints of %s", project);
		struct operation_item *item = operation_add_item(result, title);

		item->bytes = (int64_t)(bytes - MIN(bytes, safe_fs_size(store.volume, "files")));
		item->detail = xstrdup("past checkpoints.keep_days or max_size");
	}
	return 0;
}

int operation_collect(const struct operation_args *args, struct operation_result *result,
		      struct error *err)
{
	static const char *const reasons[] = {
		[GC_UNUSED] = ", not used lately",
		[GC_OVER_LIMIT] = ", over cache.max_total_gb",
		[GC_ORPHAN] = ", its project is gone",
		[GC_EXPIRED] = ", removed over a week ago",
	};
	auto_settings struct settings *settings = settings_load(NULL, err);
	auto_volume_list struct volume_list volumes = { 0 };
	auto_strlist struct strlist expired = { 0 };

	if (!settings || volume_list_load(&volumes, NULL, err) < 0)
		return -1;
	settings_print_warnings(settings);

	int64_t days = settings_int(settings, "cache.gc_days") ?: -1;
	int64_t unused_ms = args->has_time ? args->time_ms : collect_days_ms(days);
	uint64_t limit = (uint64_t)(settings_number(settings, "cache.max_total_gb") * (1 << 30));
	auto_free enum gc_decision *decisions = volume_gc_decide(&volumes, unused_ms, limit);

	for (size_t i = 0; i < volumes.count; i++)
		if (decisions[i] != GC_KEEP && (decisions[i] != GC_ORPHAN ||
						may_remove_orphan(args, &volumes.items[i], result)))
			collect_volume(&volumes.items[i], reasons[decisions[i]], args->dry_run,
				       result);
	for (size_t i = 0; i < volumes.count; i++)
		if (volumes.items[i].kind->rule == VOLUME_CHECKPOINTS &&
		    collect_checkpoints(&volumes.items[i], args->dry_run, result, err) < 0)
			operation_add_error(result, err);
	session_gc_run(settings_number(settings, "session.auto_cleanup_hours"), args->dry_run,
		       removal_check_expired, &expired, &result->notices);
	strlist_each (name, &expired) {
		auto_free char *title = xasprintf("the session %s", name);

		operation_add_item(result, title)->detail = xstrdup("ended long ago");
	}
	collect_finish(args->dry_run, result);
	return 0;
}

int operation_remove_volume(const struct operation_args *args, struct operation_result *result,
			    struct error *err)
{
	auto_volume_list struct volume_list volumes = { 0 };
	auto_session struct session session = SESSION_INIT;

	/* A clone goes only with its session, and after the same check. */
	if (text_equal(args->kind, "clone"))
		return registry_find_named(args->text ?: "", &session, err) < 0
			       ? -1
			       : operation_remove(
					 &(struct operation_args){
						 .sessions = { &session.record, 1 } },
					 result, err);
	if (volume_list_load(&volumes, NULL, err) < 0)
		return -1;
	for (size_t i = 0; i < volumes.count; i++)
		if (text_equal(volumes.items[i].kind->name, args->kind) &&
		    text_equal(volumes.items[i].name, args->text))
			return volume_info_remove(&volumes.items[i], err);
	return 0;
}
