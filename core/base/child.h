/* child.h - fork a child process with clean descriptors and signals, and wait for it. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct child_options {
	const int *stdio; /* optional: its stdin, stdout and stderr; -1 leaves one as it is */
	const int *keep;  /* optional: other descriptors that stay open, ending with -1 */
	bool keep_all;    /* in place of `keep`: every descriptor stays open */
	bool new_session; /* setsid: the terminal's signals do not reach it */
	int death_signal; /* optional: it gets this signal when the parent dies */
};

/*
 * Like fork. In the child every signal has its default action, and no handler of the parent has
 * run. Descriptors above stderr are closed, except for those that are kept.
 */
pid_t child_fork(const struct child_options *options);
/* Waits for the child, and returns its status as a shell does; or -1, also if `pid` is -1. */
int child_wait(pid_t pid);
/* Waits that long at most, and leaves the child for `child_wait`. */
bool child_ends_within(pid_t pid, int ms);
