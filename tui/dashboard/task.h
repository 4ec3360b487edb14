/* task.h - work that may take time, done by a child process while the loop goes on. */
#pragma once

#include <ev.h>

#include "core/base/buffer.h"
#include "core/base/strlist.h"

/* Of what a child prints, no more is read. */
#define TASK_OUTPUT_MAX ((size_t)8 << 20)

/* What stands between two remarks, and what one that warns starts with. */
#define TASK_REMARK_GAP " · "
#define TASK_WARNING "warning: "

struct task;

struct task_result {
	int status;
	struct buffer output; /* a callback may take it */
	bool cut;             /* there was more */
	const char *remarks;  /* its stderr as one line; after a failure, never empty */
};

/* Runs in the child, on its copy of `argument`. Returns an exit status, or -1 with `err` set. */
typedef int task_work(const void *argument, struct error *err);

struct task_order {
	task_work *work;
	const void *argument;
	const char *input; /* its stdin, or NULL */
	bool has_terminal; /* it keeps our stdin and stdout; else it outlives our terminal */
	/* Called once, from the loop, even if no child could be made. The task then is gone. */
	void (*on_done)(void *owner, struct task_result *result);
	void *owner;
};

struct task *task_start(struct ev_loop *loop, const struct task_order *order) never_null;
void task_signal(const struct task *task, int signal);
/* Ends the child, and calls nobody. Accepts NULL. */
void task_cancel(struct task *task);

/* Work that runs this program, with our global options and then the `struct strlist` given. */
task_work task_agenttop;
