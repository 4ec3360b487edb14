/* interpreter.h - the Pythons to try, and what a session needs in order to run one. */
#pragma once

#include "sessions/eval/eval.h"

struct interpreter {
	const char *variable; /* that named its environment; NULL for the system's */
	char *program;        /* on the host, or a name to look up inside */
};

/* Finds the next that exists, best first. `*cursor` starts at 0. The caller frees `program`. */
bool interpreter_next(const struct eval_spec *spec, size_t *cursor, struct interpreter *found);

/* Before the policy is built: puts its environment, and no other, on the caller's PATH. */
void interpreter_request(const struct interpreter *interpreter, struct request *request);
/* After: mounts an installation of CERN's ROOT if the caller has one, and sets its variables. */
void interpreter_add_root(const struct interpreter *interpreter, struct policy *policy);
