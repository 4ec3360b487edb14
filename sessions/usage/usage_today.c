/*
 * usage_today.c - keep and sum each session's cost for the present day.
 *
 * usage/days/YYYY-MM-DD/ID is a symlink whose target is that cost, so reading one takes a single
 * system call. Each has one writer, and replacing it changes the time of the directory.
 */
#include "sessions/usage/usage_today.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "core/base/fd.h"
#include "core/base/path.h"
#include "core/base/safe_fs.h"
#include "core/storage/storage.h"

#define DAYS_DIR "usage/days"
#define NANODOLLARS 1e9
/* File times are coarse: a second change this soon after the first may leave the same time. */
#define SETTLED_MS 50
/* Keepers may differ in their time zones. */
#define KEPT_MS (INT64_C(2) * 86400000)

static double sum_links(const char *path)
{
	auto_dir DIR *list = opendir(path);
	double sum = 0;

	for (struct dirent *entry; list && (entry = fd_next_entry(list));) {
		char target[32] = "";

		if (entry->d_name[0] != '.' &&
		    readlinkat(dirfd(list), entry->d_name, target, sizeof(target) - 1) > 0)
			sum += (double)strtoull(target, NULL, 10);
	}
	return sum / NANODOLLARS;
}

double usage_today(struct usage_today *cache)
{
	int64_t now_ms = units_now_ms();
	struct label day = units_date(now_ms);
	auto_free char *days = storage_path(STORAGE_STATE, DAYS_DIR);
	auto_free char *path = path_join(days, day.text);
	struct stat st;

	if (stat(path, &st) < 0)
		return 0;

	int64_t changed_ns = units_ns(st.st_mtim);
	bool is_settled = llabs(now_ms - changed_ns / 1000000) > SETTLED_MS;

	if (changed_ns != cache->changed_ns || strcmp(day.text, cache->day.text) != 0)
		*cache = (struct usage_today){ day, is_settled ? changed_ns : 0, sum_links(path) };
	return cache->cost_usd;
}

static void remove_old_days(int days)
{
	struct label oldest = units_date(units_now_ms() - KEPT_MS);
	auto_dir DIR *list = fd_list(days);
	struct error ignored;

	for (struct dirent *entry; list && (entry = fd_next_entry(list));)
		if (strcmp(entry->d_name, oldest.text) < 0)
			safe_fs_remove(days, entry->d_name, &ignored);
}

bool usage_today_set(const char *id, double cost_usd)
{
	struct label day = units_date(units_now_ms());
	struct error ignored;
	auto_fd int days = storage_open(STORAGE_STATE, DAYS_DIR, &ignored);
	bool is_first = days >= 0 && mkdirat(days, day.text, 0700) == 0;
	auto_free char *link = path_join(day.text, id), *draft = xasprintf("%s/.%s", day.text, id);
	auto_free char *target = xasprintf("%.0f", MIN(cost_usd * NANODOLLARS, 1e18));

	if (days < 0)
		return false;
	unlinkat(days, draft, 0);
	if (symlinkat(target, days, draft) == 0)
		renameat(days, draft, days, link);
	if (is_first)
		remove_old_days(days);
	return is_first;
}
