/* progress.h - wait for slow work, show how it goes, and let the user give up. */
#pragma once

#include <ev.h>

#include "core/base/memory.h"

/* The work's watchers go on `loop`. It must not move. */
struct progress {
	struct ev_loop *loop;
	ev_signal signals[3];
	int signal; /* that interrupted it, or 0 */
	bool on_terminal;
};

#define auto_progress __attribute__((cleanup(progress_done)))

/* Says `label`, on a line that stays. */
void progress_init(struct progress *progress, const char *label);
void progress_done(struct progress *progress);

/* On a terminal, these rewrite one line. A `total` of 0 is unknown, and `text` may be hostile. */
void progress_show_bytes(struct progress *progress, uint64_t done, uint64_t total);
void progress_show_text(struct progress *progress, const char *text);

/* Runs the loop until a watcher breaks it. Fails if a signal does. */
int progress_wait(struct progress *progress, struct error *err);
