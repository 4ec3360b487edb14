/*
 * watchdog.c - add up the memory of a session's processes, at intervals.
 *
 * It reads the sandbox's own /proc, which lists them all and no others. A process chooses its name
 * there, but the kernel escapes newlines in it, so it cannot forge a line.
 */
#include "sessions/keeper/watchdog.h"

#include <ctype.h>
#include <string.h>

#include "core/base/fd.h"
#include "core/base/file.h"
#include "core/base/text.h"
#include "sessions/keeper/life.h"

#define INTERVAL_S 0.1
#define REPORT_MAX ((size_t)1 << 20)

struct gauge {
	const char *file;
	const char *lines[3]; /* each in KiB */
};

/* The first is cheap, but counts a page once for each process that shares it. */
static const struct gauge rough = { "status", { "\nRssAnon:", "\nRssShmem:", "\nVmSwap:" } };
static const struct gauge exact = { "smaps_rollup",
				    { "\nPss_Anon:", "\nPss_Shmem:", "\nSwapPss:" } };

/* In bytes; -1 if the process does not tell. */
static int64_t read_gauge(int proc, const char *pid, const struct gauge *gauge)
{
	auto_free char *path = xasprintf("%s/%s", pid, gauge->file);
	auto_buffer struct buffer report = { 0 };
	struct error ignored;
	int64_t bytes = 0;

	if (file_read(proc, path, REPORT_MAX, &report, &ignored) < 0)
		return -1;
	for (size_t i = 0; i < ARRAY_LEN(gauge->lines); i++) {
		const char *line = strstr(buffer_text(&report), gauge->lines[i]);

		if (!line)
			return -1;
		bytes += strtoll(line + strlen(gauge->lines[i]), NULL, 10) * 1024;
	}
	return bytes;
}

static int64_t add_up(DIR *list, const struct gauge *gauge)
{
	int64_t total = 0;

	rewinddir(list);
	for (struct dirent *entry; (entry = fd_next_entry(list));) {
		if (!isdigit((unsigned char)entry->d_name[0]) || text_equal(entry->d_name, "1"))
			continue;

		int64_t bytes = read_gauge(dirfd(list), entry->d_name, gauge);

		if (bytes < 0)
			bytes = read_gauge(dirfd(list), entry->d_name, &rough);
		total += MAX(bytes, 0);
	}
	return total;
}

static void on_interval(struct ev_loop *loop, ev_timer *timer, int revents)
{
	struct keeper *keeper = timer->data;
	int64_t limit = keeper->launch->request.memory;

	if (add_up(keeper->processes, &rough) > limit && add_up(keeper->processes, &exact) > limit)
		life_stop(keeper, "memory", 0);
	/* Counted from now, so that a slow round leaves time for clients. */
	ev_now_update(loop);
	ev_timer_again(loop, timer);
}

void watchdog_start(struct keeper *keeper)
{
	struct error err;

	if (!keeper->launch->request.memory)
		return;

	auto_fd int proc = openat(keeper->sandbox.handles[HANDLE_ROOT], "proc",
				  O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

	keeper->processes = proc < 0 ? NULL : fd_list(proc);
	if (!keeper->processes) {
		fail(&err, errno, "watch the session's memory");
		fail_status(&err, EXIT_SANDBOX);
		life_fail(keeper, &err);
		return;
	}
	ev_timer_init(&keeper->watchdog, on_interval, INTERVAL_S, INTERVAL_S);
	keeper->watchdog.data = keeper;
	ev_timer_start(keeper->loop, &keeper->watchdog);
}

void watchdog_end(struct keeper *keeper)
{
	ev_timer_stop(keeper->loop, &keeper->watchdog);
	drop_dir(&keeper->processes);
}
