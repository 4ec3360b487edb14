/* process.h - this process's title, environment, signals and limits; and pidfds. */
#pragma once

#include <sys/wait.h>

/* For waitid. glibc 2.35 lacks the name. */
#define P_PIDFD 3

/* Called once by main, to locate the argv and envp strings for the next two functions. */
void process_save_arguments(int argc, char **argv);
/* Overwrites the command line with `title`, which invalidates pointers into argv. */
void process_set_title(const char *title);
/* Erases the environment, from memory too. */
void process_wipe_environment(void);
/* getenv, but NULL for an empty value. */
const char *process_getenv(const char *name);

/* Default actions and an empty mask, as a new program expects. */
void process_reset_signals(void);
/* Raises RLIMIT_NOFILE to its hard limit, and returns it. Children inherit it. */
size_t process_raise_file_limit(void);

/*
 * Moves a new child to another core, and then lets it use all of ours again. The kernel may have
 * queued it behind this process, and can take a millisecond to notice a core that has become idle.
 */
void process_run_beside(pid_t child);

/* Gets that many bytes of free heap in one call, which is faster than a fault for each page. */
void process_prefault_heap(size_t size);
/* Returns unused heap and stack pages to the kernel. Call it after being idle this long. */
void process_trim_memory(void);
#define PROCESS_TRIM_MS 1000

/* pidfds. They return -1 and set errno. */
int xpidfd_open(pid_t pid);
int xpidfd_send_signal(int pidfd, int signal);

/* A wait status as a shell reports it: the exit code, or 128 plus the signal. */
int process_status(int wait_status);
