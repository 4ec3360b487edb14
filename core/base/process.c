/* process.c - the command line, environment, signals and memory of this process. */
#include "core/base/process.h"

#include <malloc.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/memory.h"

/* The kernel maps nothing within a megabyte of the main thread's stack. */
#define STACK_TRIM_BYTES (512 << 10)
/* Room for the frames of the madvise call. */
#define STACK_KEPT_BYTES 512

/* The kernel stores the strings of argv, and of envp, contiguously. */
struct string_block {
	char *start;
	size_t size;
};

static struct string_block arguments, environment, moved;

static struct string_block block_of(char **list)
{
	struct string_block block = { list[0], 0 };

	for (; *list && *list == block.start + block.size; list++)
		block.size += strlen(*list) + 1;
	return block;
}

void process_save_arguments(int argc, char **argv)
{
	arguments = block_of(argv);
	environment = block_of(argv + argc + 1);
}

/* /proc/PID/cmdline may run on into the environment, so move the variables that are in the way. */
static void grow_arguments(size_t size)
{
	char *end = arguments.start + size;

	if (arguments.start + arguments.size != environment.start ||
	    size > arguments.size + environment.size)
		return;
	moved.size = (size_t)(end - environment.start) + strlen(end - 1);
	moved.start = memcpy(xmalloc(moved.size), environment.start, moved.size);
	for (char **variable = environ; variable && *variable; variable++)
		if (*variable >= environment.start && *variable < end)
			*variable = moved.start + (*variable - environment.start);
	arguments.size = size;
}

void process_set_title(const char *title)
{
	prctl(PR_SET_NAME, title);
	if (!arguments.size)
		return;
	if (strlen(title) >= arguments.size)
		grow_arguments(strlen(title) + 1);
	memset(arguments.start, 0, arguments.size);
	snprintf(arguments.start, arguments.size, "%s", title);
}

void process_wipe_environment(void)
{
	clearenv();
	if (environment.size)
		explicit_bzero(environment.start, environment.size);
	if (moved.size)
		explicit_bzero(moved.start, moved.size);
}

const char *process_getenv(const char *name)
{
	const char *value = getenv(name);

	return value && *value ? value : NULL;
}

void process_reset_signals(void)
{
	sigset_t none;

	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

size_t process_raise_file_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) < 0)
		return 0;
	if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max }) < 0)
		return limit.rlim_cur;
	return limit.rlim_max;
}

void process_run_beside(pid_t child)
{
	cpu_set_t all, others;
	int own = sched_getcpu();

	if (own < 0 || sched_getaffinity(0, sizeof(all), &all) < 0)
		return;
	others = all;
	CPU_CLR(own, &others);
	if (sched_setaffinity(child, sizeof(others), &others) == 0)
		sched_setaffinity(child, sizeof(all), &all);
}

void process_prefault_heap(size_t size)
{
	/* Freeing a mapped block raises malloc's thresholds, so the next stays in the heap. */
	free(xmalloc(size));

	auto_free char *block = xmalloc(size);

	madvise(block - (uintptr_t)block % getpagesize(), size, MADV_POPULATE_WRITE);
}

void process_trim_memory(void)
{
	char *frame = __builtin_frame_address(0), *top = frame - STACK_KEPT_BYTES;

	malloc_trim(0);
	top -= (uintptr_t)top % getpagesize();
	/* Only on the main stack. madvise skips the unmapped part of the range. */
	if ((uintptr_t)arguments.start - (uintptr_t)frame < STACK_TRIM_BYTES)
		madvise(top - STACK_TRIM_BYTES, STACK_TRIM_BYTES, MADV_DONTNEED);
}

int xpidfd_open(pid_t pid)
{
	return (int)syscall(SYS_pidfd_open, pid, 0);
}

int xpidfd_send_signal(int pidfd, int signal)
{
	return (int)syscall(SYS_pidfd_send_signal, pidfd, signal, NULL, 0);
}

int process_status(int wait_status)
{
	return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}
