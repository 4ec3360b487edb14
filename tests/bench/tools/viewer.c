/*
 * viewer.c - time a full-screen program on a terminal of 200x60, from when it shows TEXT.
 *
 *   viewer paint TEXT COMMAND...   milliseconds from its start until then
 *   viewer keys TEXT COMMAND...    the 99th percentile, in milliseconds, from an arrow key to
 *                                  the next TEXT
 *   viewer idle TEXT COMMAND...    its CPU time in percent of one core, with no input
 *   viewer search TEXT COMMAND...  its CPU time in milliseconds for the log viewer to find TEXT,
 *                                  from the log's start
 */
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEYS 300
#define RUN_KEYS 20 /* in one direction */
#define TIMEOUT_S 60
#define KEY_GAP_MS 15
#define WARMUP_MS 1000
/* A whole number of refreshes, both of htop's and of the dashboard's. */
#define IDLE_MS 6000

static char bytes[1 << 20];

static double clock_ms(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
}

static void read_until(int master, const char *text)
{
	for (size_t len = 0; !memmem(bytes, len, text, strlen(text));) {
		ssize_t got = read(master, bytes + len, sizeof(bytes) - len);

		if (got <= 0)
			exit(1);
		len += got;
	}
}

static void read_for(int master, double ms)
{
	struct pollfd readable = { .fd = master, .events = POLLIN };
	double end = clock_ms(CLOCK_MONOTONIC) + ms;

	while ((ms = end - clock_ms(CLOCK_MONOTONIC)) > 0)
		if (poll(&readable, 1, (int)ms + 1) > 0 && read(master, bytes, sizeof(bytes)) <= 0)
			exit(1);
}

static int compare(const void *left, const void *right)
{
	return (*(const double *)left > *(const double *)right) -
	       (*(const double *)left < *(const double *)right);
}

static double time_keys(int master, const char *text)
{
	static double times[KEYS];

	for (int i = 0; i < KEYS; i++) {
		read_for(master, KEY_GAP_MS);

		double start = clock_ms(CLOCK_MONOTONIC);

		if (write(master, i / RUN_KEYS % 2 ? "\033OA" : "\033OB", 3) != 3)
			exit(1);
		read_until(master, text);
		times[i] = clock_ms(CLOCK_MONOTONIC) - start;
	}
	qsort(times, KEYS, sizeof(*times), compare);
	return times[KEYS * 99 / 100];
}

static clockid_t cpu_clock(pid_t pid)
{
	clockid_t clock;

	if (clock_getcpuclockid(pid, &clock))
		exit(1);
	return clock;
}

static double time_idle(int master, clockid_t cpu)
{
	read_for(master, WARMUP_MS);

	double before = clock_ms(cpu);

	read_for(master, IDLE_MS);
	return 100 * (clock_ms(cpu) - before) / IDLE_MS;
}

static double time_search(int master, clockid_t cpu, const char *text)
{
	dprintf(master, "lg/%s", text);
	read_until(master, "Search:");
	read_for(master, KEY_GAP_MS);

	double start = clock_ms(cpu);

	dprintf(master, "\r");
	read_until(master, "▶");
	return clock_ms(cpu) - start;
}

int main(int argc, char **argv)
{
	struct winsize size = { .ws_col = 200, .ws_row = 60 };
	double start = clock_ms(CLOCK_MONOTONIC);
	int master;
	pid_t child = argc < 4 ? -1 : forkpty(&master, NULL, NULL, &size);

	if (child < 0)
		return 2;
	if (child == 0) {
		execvp(argv[3], argv + 3);
		_exit(127);
	}

	clockid_t cpu = cpu_clock(child);

	alarm(TIMEOUT_S);
	read_until(master, argv[2]);
	printf("%.3f\n", strcmp(argv[1], "keys") == 0     ? time_keys(master, argv[2])
			 : strcmp(argv[1], "search") == 0 ? time_search(master, cpu, argv[2])
			 : strcmp(argv[1], "idle") == 0   ? time_idle(master, cpu)
							  : clock_ms(CLOCK_MONOTONIC) - start);
	kill(child, SIGKILL);
	return waitpid(child, NULL, 0) < 0;
}
