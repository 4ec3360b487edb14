/*
 * census.c - count in slices, and read no more than is needed.
 *
 * A process belongs to the session whose init it descends from; the pid namespace keeps orphans
 * there. One that is known to be outside every session is not read again.
 */
#include "tui/dashboard/census.h"

#include <stdio.h>
#include <string.h>

#include "core/base/fd.h"
#include "core/base/text.h"
#include "core/base/units.h"

#define READS_PER_STEP 100
#define DEPTH_MAX 4096

/* Fields of /proc/PID/stat, as proc(5) numbers them. */
enum {
	STAT_PARENT = 4,
	STAT_USER = 14,
	STAT_SYSTEM,
	STAT_CHILDREN_USER,
	STAT_CHILDREN_SYSTEM,
	STAT_RESIDENT = 24,
};

static int compare_pids(const void *left, const void *right)
{
	return *(const pid_t *)left - *(const pid_t *)right;
}

static struct census_process *find(const struct census_count *count, pid_t pid)
{
	if (!count->count)
		return NULL;
	return bsearch(&pid, count->items, count->count, sizeof(*count->items), compare_pids);
}

static size_t read_file(pid_t pid, const char *name, char *text, size_t size)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);

	auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t got = fd < 0 ? 0 : read(fd, text, size - 1);
	size_t len = got < 0 ? 0 : got;

	text[len] = '\0';
	return len;
}

static bool read_process(struct census_process *process)
{
	uint64_t fields[STAT_RESIDENT + 1];
	char text[1024];

	read_file(process->pid, "stat", text, sizeof(text));

	/* The name, which the process chooses, may hold anything. */
	char *at = strrchr(text, ')');

	if (!at || strlen(at) < strlen(") S "))
		return false;
	process->state = at[2];
	at += 3;
	for (int field = STAT_PARENT; field <= STAT_RESIDENT; field++)
		fields[field] = strtoull(at, &at, 10);
	process->parent = (pid_t)fields[STAT_PARENT];
	process->ticks = fields[STAT_USER] + fields[STAT_SYSTEM];
	process->reaped_ticks = fields[STAT_CHILDREN_USER] + fields[STAT_CHILDREN_SYSTEM];
	process->bytes = fields[STAT_RESIDENT] * getpagesize();
	return true;
}

/* Returns whether that took a read. */
static bool count_one(struct census *census, pid_t pid, ino_t inode)
{
	const struct census_process *known = find(&census->latest, pid);
	struct census_process process = { .pid = pid, .inode = inode };

	if (known && known->inode == inode && !known->init) {
		*array_push(census->next.items, census->next.count) = *known;
		return false;
	}
	if (read_process(&process))
		*array_push(census->next.items, census->next.count) = process;
	return true;
}

static pid_t find_init(const struct census_count *count, const struct census_process *process)
{
	for (int depth = 0; process && !process->init && depth < DEPTH_MAX; depth++)
		process = find(count, process->parent);
	return process ? process->init : 0;
}

static void complete(struct census *census, const struct records *records)
{
	struct census_count *next = &census->next;

	next->taken_ms = units_steady_ms();
	census->interval_ms = census->latest.count ? next->taken_ms - census->latest.taken_ms : 0;
	for (size_t i = 0; i < records->count; i++) {
		struct census_process *init = find(next, records->items[i].init_pid);

		if (init)
			init->init = init->pid;
	}
	for (size_t i = 0; i < next->count; i++) {
		struct census_process *process = &next->items[i];
		const struct census_process *before = find(&census->latest, process->pid);
		uint64_t ticks = before ? MIN(before->ticks, process->ticks) : 0;

		process->init = find_init(next, process);
		process->cpu = census_percent(census, process->ticks - ticks);
	}
	free(census->latest.items);
	census->latest = *next;
	*next = (struct census_count){ 0 };
}

bool census_step(struct census *census, const struct records *records)
{
	int reads = 0;

	if (!census->proc)
		census->proc = opendir("/proc");
	for (struct dirent *file; census->proc && (file = readdir(census->proc));) {
		pid_t pid = (pid_t)strtol(file->d_name, NULL, 10);

		if (pid > 0 && (reads += count_one(census, pid, file->d_ino)) == READS_PER_STEP)
			return false;
	}
	drop_dir(&census->proc);
	census->proc = NULL;
	complete(census, records);
	return true;
}

void census_done(struct census *census)
{
	drop_dir(&census->proc);
	free(census->latest.items);
	free(census->next.items);
}

double census_percent(const struct census *census, uint64_t ticks)
{
	if (census->interval_ms <= 0)
		return 0;
	return 100.0 * 1000 * (double)ticks / (double)(sysconf(_SC_CLK_TCK) * census->interval_ms);
}

char *census_command(pid_t pid)
{
	char text[512];
	size_t len = read_file(pid, "cmdline", text, sizeof(text));

	for (size_t i = 0; i < len; i++)
		if (!text[i] || text[i] == '\n')
			text[i] = ' ';
	if (!*text_trim(text))
		read_file(pid, "comm", text, sizeof(text));
	return xstrdup(text_trim(text));
}
