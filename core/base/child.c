/* child.c - fork a child process with clean descriptors and signals, and wait for it. */
#include "core/base/child.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "core/base/error.h"
#include "core/base/fd.h"
#include "core/base/process.h"

static void set_up(const struct child_options *options, pid_t parent)
{
	size_t kept = 0;

	if (options->new_session)
		setsid();
	/* The parent may have died before the prctl. */
	if (options->death_signal &&
	    (prctl(PR_SET_PDEATHSIG, options->death_signal) < 0 || getppid() != parent))
		_exit(EXIT_CANNOT_RUN);
	for (int fd = 0; options->stdio && fd <= STDERR_FILENO; fd++)
		if (options->stdio[fd] >= 0 && dup2(options->stdio[fd], fd) < 0)
			_exit(EXIT_CANNOT_RUN);
	while (options->keep && options->keep[kept] >= 0)
		kept++;
	if (!options->keep_all)
		fd_close_others(options->keep, kept);
	process_reset_signals();
}

pid_t child_fork(const struct child_options *options)
{
	pid_t parent = getpid();
	sigset_t all, before;

	fflush(NULL);
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);

	pid_t pid = fork();

	if (pid == 0)
		set_up(options, parent);
	else
		sigprocmask(SIG_SETMASK, &before, NULL);
	return pid;
}

int child_wait(pid_t pid)
{
	int status;

	if (pid < 0 || TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0)
		return -1;
	return process_status(status);
}

bool child_ends_within(pid_t pid, int ms)
{
	auto_fd int pidfd = xpidfd_open(pid);

	return poll(&(struct pollfd){ .fd = pidfd, .events = POLLIN }, 1, ms) > 0;
}
