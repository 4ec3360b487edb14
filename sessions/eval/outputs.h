/* outputs.h - the files that the code left in _output_dir. */
#pragma once

#include "sessions/eval/eval.h"

/* Opens the directory at a real path, making it if need be. */
int outputs_open_target(const char *path, struct error *err);

/*
 * In the keeper, once every process is dead: copies them from the sandbox's `root` to the real path
 * `target` (NULL: into the session's directory), and notes there what was kept and dropped.
 */
void outputs_collect(const struct eval_spec *spec, const struct launch *launch, int root,
		     const char *target);
/* Afterwards: the paths of the copies, and a line for each thing that was left out. */
void outputs_list(const struct session *session, struct strlist *kept, struct strlist *dropped);
