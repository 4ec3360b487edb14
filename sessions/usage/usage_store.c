/*
 * usage_store.c - read and write usage/ID.json, and merge its rows as they age.
 *
 * A file holds the rows and the number of the last call together, and is replaced atomically, so a
 * call is counted once whenever its keeper dies. Rows are in the order of their slots.
 */
#include "sessions/usage/usage_store.h"

#include <string.h>
#include <sys/stat.h>

#include "core/base/fd.h"
#include "core/base/text.h"
#include "core/storage/storage.h"
#include "sessions/usage/model_call.h"
#include "sessions/usage/usage_today.h"

#define USAGE_DIR "usage"
#define USAGE_VERSION 1
#define MINUTE_MS INT64_C(60000)
#define HOUR_MS (60 * MINUTE_MS)
#define DAY_MS (24 * HOUR_MS)
/* Beyond this, the oldest rows of a model merge. */
#define ROWS_MAX 2048
/* Sums stay exact as JSON numbers, whatever a session claims. */
#define TOKENS_MAX INT64_C(999999999999999)

void usage_history_done(struct usage_history *history)
{
	for (size_t i = 0; i < history->row_count; i++)
		free(history->rows[i].model);
	free(history->rows);
	free(history->id);
	free(history->name);
	free(history->project);
	free(history->agent);
	*history = (struct usage_history){ 0 };
}

/* Every time zone's midnight is at a quarter of an hour. */
int64_t usage_slot_start(int64_t time_ms, int64_t now_ms)
{
	int64_t age_ms = now_ms - time_ms;

	if (age_ms > 2 * DAY_MS)
		return units_midnight_ms(time_ms);
	return time_ms - time_ms % (age_ms > 2 * HOUR_MS ? 15 * MINUTE_MS : MINUTE_MS);
}

static int64_t add_count(int64_t sum, int64_t count)
{
	return MIN(sum + MAX(MIN(count, TOKENS_MAX), 0), TOKENS_MAX);
}

static void add_tokens(struct tokens *sum, const struct tokens *more)
{
	*sum = (struct tokens){ add_count(sum->input, more->input),
				add_count(sum->output, more->output),
				add_count(sum->cache_read, more->cache_read),
				add_count(sum->cache_write, more->cache_write) };
}

void usage_add_row(struct usage *total, const struct usage_row *row)
{
	add_tokens(&total->tokens, &row->tokens);
	total->has_tokens = total->has_cost = true;
	total->cost_usd += row->cost_usd;
	total->list_price |= row->list_price;
	total->estimated |= row->estimated;
}

struct usage usage_history_total(const struct usage_history *history, int64_t since_ms)
{
	struct usage total = { 0 };

	for (size_t i = 0; i < history->row_count; i++)
		if (history->rows[i].start_ms >= since_ms)
			usage_add_row(&total, &history->rows[i]);
	return total;
}

static void merge_row(struct usage_row *into, const struct usage_row *row)
{
	add_tokens(&into->tokens, &row->tokens);
	into->cost_usd += row->cost_usd;
	into->list_price |= row->list_price;
	into->estimated |= row->estimated;
}

static void insert_row(struct usage_history *history, const struct usage_row *row)
{
	size_t at = history->row_count;

	for (; at && history->rows[at - 1].start_ms >= row->start_ms; at--) {
		struct usage_row *same = &history->rows[at - 1];

		if (same->start_ms == row->start_ms && text_equal(same->model, row->model)) {
			merge_row(same, row);
			return;
		}
	}
	*array_push(history->rows, history->row_count) = (struct usage_row){ 0 };

	struct usage_row *slot = &history->rows[at];

	memmove(slot + 1, slot, (history->row_count - 1 - at) * sizeof(*slot));
	*slot = (struct usage_row){ .start_ms = row->start_ms, .model = xstrdup(row->model) };
	merge_row(slot, row);
}

/* Puts each row in the slot for its age. At the limit, the oldest quarter share one slot. */
static void merge_old_rows(struct usage_history *history, int64_t now_ms)
{
	struct usage_history old = { .rows = take_ptr(&history->rows),
				     .row_count = history->row_count };
	size_t surplus = old.row_count >= ROWS_MAX ? ROWS_MAX / 4 : 0;

	history->row_count = 0;
	for (size_t i = 0; i < old.row_count; i++) {
		old.rows[i].start_ms =
			usage_slot_start(old.rows[i < surplus ? 0 : i].start_ms, now_ms);
		insert_row(history, &old.rows[i]);
	}
	usage_history_done(&old);
}

static bool has_room_for(const struct usage_history *history, const char *model)
{
	auto_strlist struct strlist models = { 0 };

	for (size_t i = history->row_count; i--;) {
		if (text_equal(history->rows[i].model, model))
			return true;
		strlist_add_once(&models, history->rows[i].model);
	}
	return models.count < USAGE_MODELS_MAX;
}

void usage_history_add(struct usage_history *history, struct usage_row row, int64_t now_ms)
{
	auto_free char *model =
		xstrndup(row.model && *row.model ? row.model : "unknown", MODEL_NAME_MAX);
	size_t count = history->row_count;

	row.model = has_room_for(history, model) ? model : "other";
	row.start_ms = usage_slot_start(row.start_ms, now_ms);
	insert_row(history, &row);
	if (history->row_count > count)
		merge_old_rows(history, now_ms);
}

static void read_rows(const cJSON *rows, struct usage_history *history)
{
	const cJSON *item;

	cJSON_ArrayForEach (item, rows) {
		struct usage used = usage_from_json(item);

		*array_push(history->rows, history->row_count) = (struct usage_row){
			.start_ms = MAX(json_int(item, "start_ms", 0), 0),
			.model = xstrdup(json_text(item, "model") ?: "unknown"),
			.tokens = used.tokens,
			.cost_usd = used.cost_usd,
			.list_price = used.list_price,
			.estimated = used.estimated,
		};
	}
}

int usage_store_load(const char *id, struct usage_history *history, struct error *err)
{
	auto_free char *sub = xasprintf(USAGE_DIR "/%s.json", id);
	auto_free char *path = storage_path(STORAGE_STATE, sub);
	auto_json cJSON *json = json_load(AT_FDCWD, path, USAGE_VERSION, err);

	if (!json)
		return -1;
	string_set(&history->id, id);
	string_set(&history->name, json_text(json, "name") ?: id);
	string_set(&history->project, json_text(json, "project"));
	string_set(&history->agent, json_text(json, "agent"));
	history->last_call = json_int(json, "last_call", 0);
	history->latest = usage_from_json(json_get(json, "latest"));
	history->quota_ms = json_int(json, "quota_ms", 0);
	read_rows(json_get(json, "rows"), history);
	return 0;
}

static cJSON *history_json(const struct usage_history *history)
{
	cJSON *json = cJSON_CreateObject(), *rows = json_put(json, "rows", cJSON_CreateArray());

	json_put_text(json, "name", history->name);
	json_put_text(json, "project", history->project);
	json_put_text(json, "agent", history->agent);
	json_put_int(json, "last_call", history->last_call);
	json_put(json, "latest", usage_json(&history->latest));
	json_put_int(json, "quota_ms", history->quota_ms);
	for (size_t i = 0; i < history->row_count; i++) {
		const struct usage_row *row = &history->rows[i];
		cJSON *item = json_push_object(rows);

		json_put_int(item, "start_ms", row->start_ms);
		json_put_text(item, "model", row->model);
		tokens_put(item, &row->tokens);
		json_put(item, "cost_usd", cJSON_CreateNumber(row->cost_usd));
		json_put_bool(item, "list_price", row->list_price);
		json_put_bool(item, "estimated", row->estimated);
	}
	return json;
}

static int64_t changed_ms(int dir, const char *name)
{
	struct stat st;

	if (fstatat(dir, name, &st, AT_SYMLINK_NOFOLLOW) < 0 || !S_ISREG(st.st_mode))
		return -1;
	return units_ns(st.st_mtim) / 1000000;
}

static void remove_old_files(int dir, int64_t now_ms)
{
	auto_dir DIR *list = fd_list(dir);

	for (struct dirent *entry; list && (entry = fd_next_entry(list));) {
		int64_t time_ms = changed_ms(dir, entry->d_name);

		if (time_ms >= 0 && time_ms < now_ms - USAGE_KEPT_DAYS * DAY_MS)
			unlinkat(dir, entry->d_name, 0);
	}
}

int usage_store_save(const struct usage_history *history, struct error *err)
{
	int64_t now_ms = units_now_ms();
	auto_fd int dir = storage_open(STORAGE_STATE, USAGE_DIR, err);
	auto_free char *name = xasprintf("%s.json", history->id);
	auto_json cJSON *json = history_json(history);
	struct usage today = usage_history_total(history, units_midnight_ms(now_ms));

	if (dir < 0)
		return -1;
	/* First, since a call that the file lacks is read again, and gives the same sum. */
	if (today.has_cost && usage_today_set(history->id, today.cost_usd))
		remove_old_files(dir, now_ms);
	return json_save(dir, name, USAGE_VERSION, json, err);
}

void usage_store_rename(const struct record *record)
{
	auto_usage_history struct usage_history history = { 0 };
	struct error ignored;

	if (usage_store_load(record->id, &history, &ignored) < 0)
		return;
	string_set(&history.name, record->name);
	usage_store_save(&history, &ignored);
}

int usage_store_list(int64_t since_ms, struct strlist *ids, struct error *err)
{
	auto_free char *path = storage_path(STORAGE_STATE, USAGE_DIR);
	auto_dir DIR *list = opendir(path);

	if (!list)
		return errno == ENOENT ? 0 : fail(err, errno, "list %s", path);
	for (struct dirent *entry; (entry = fd_next_entry(list));) {
		const char *name = entry->d_name;

		if (strlen(name) > SESSION_ID_LEN && text_equal(name + SESSION_ID_LEN, ".json") &&
		    (since_ms <= 0 || changed_ms(dirfd(list), name) >= since_ms))
			strlist_adopt(ids, xstrndup(name, SESSION_ID_LEN));
	}
	return 0;
}
