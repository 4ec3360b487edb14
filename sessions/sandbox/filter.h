/* filter.h - the system calls that a session may not make. */
#pragma once

#include "core/base/buffer.h"
#include "sessions/sandbox/plan.h"

/* Appends the plan's filter, as BPF instructions, to `program`. */
int filter_compile(const struct plan *plan, struct buffer *program, struct error *err);
/* Binds this process and its descendants for good. Needs no-new-privs. */
int filter_load(const struct buffer *program, struct error *err);
