/* libexec.h - find agenttop's helper executables. */
#pragma once

#include <sys/types.h>

#include "core/base/error.h"

/* The real paths of this program and of the directory of its helpers; NULL if there is none. */
char *libexec_program_path(void);
char *libexec_directory(void);

/* Opens a helper for `fexecve`. Call it before a session that could write its path starts. */
int libexec_open(const char *name, struct error *err);
/*
 * Runs an opened helper in "/", with `fds` as its descriptors from 3 on and no others above stderr.
 * Returns its pid, or -1 with errno set.
 */
pid_t libexec_start(int program, const char *name, const int *fds, size_t count, char *const *env);
