/*
 * forker COUNT [wait|spin] - try to start COUNT children, and say how many there are.
 *
 * Then exit, wait, or have each process ask for one more for a minute. Children never have children
 * that last, so it is bounded even where no limit holds.
 */
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define LIFE_S 60

static _Noreturn void spin(void)
{
	for (time_t end = time(NULL) + LIFE_S; time(NULL) < end; sched_yield()) {
		pid_t pid = fork();

		if (pid == 0)
			_exit(0);
		if (pid > 0)
			waitpid(pid, NULL, 0);
	}
	_exit(0);
}

int main(int argc, char **argv)
{
	const char *then = argc > 2 ? argv[2] : "";
	long count = argc > 1 ? strtol(argv[1], NULL, 10) : 0, forked = 0;
	int gate[2];
	char byte;

	if (pipe2(gate, O_CLOEXEC) < 0 || nice(19) < 0)
		return 1;
	for (pid_t pid; forked < count && (pid = fork()) >= 0; forked++) {
		if (pid > 0)
			continue;
		close(gate[1]);
		if (read(gate[0], &byte, 1) == 0 && strcmp(then, "spin") == 0)
			spin();
		_exit((int)sleep(LIFE_S));
	}
	printf("%ld forked\n", forked);
	fflush(stdout);
	close(gate[1]);
	if (strcmp(then, "spin") == 0)
		spin();
	return strcmp(then, "wait") == 0 ? (int)sleep(LIFE_S) : 0;
}
