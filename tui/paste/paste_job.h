/* paste_job.h - copy the clipboard's picture, or pasted files, into a session, in a child process.
 */
#pragma once

#include <sys/types.h>

#include "core/base/strlist.h"

#define PASTE_FILE_MAX ((size_t)32 << 20)
#define PASTE_FILES_MAX 16

typedef int paste_copy_fn(int sock, const void *argument, struct error *err);

/* How the child reaches the session. It does so only once it has a picture. */
struct paste_route {
	/* Calls `fn` with a socket that takes the requests of session_copy.h. */
	int (*open)(const void *owner, const char *what, paste_copy_fn *fn, const void *argument,
		    struct error *err);
	const void *owner;
	int keep; /* a descriptor that it needs, or -1 */
};

struct paste_job {
	pid_t pid; /* 0 if none runs */
	int fd;    /* readable once it has finished */
};

/* The setting ui.paste_images. */
bool paste_is_enabled(void);

/* `text` is what was pasted, or NULL for Ctrl-V. */
int paste_job_start(struct paste_job *job, const char *text, const struct paste_route *route,
		    struct error *err);
/* Gives the paths to paste, one at a time. With none, the person's input passes unchanged. */
int paste_job_finish(struct paste_job *job, struct strlist *paths, struct error *err);
/* Does nothing if none runs. */
void paste_job_cancel(struct paste_job *job);

/*
 * With --host, the person's clipboard and files are on another machine, whose agenttop does the
 * pasting. `serve` gives this process a pipe, on which it names the agent that has the keys.
 */
void paste_set_announcements(const char *pipe_path);
/* `id` is "" when the keys no longer go to one. Returns false if the person is on this machine. */
bool paste_announce(const char *id);
