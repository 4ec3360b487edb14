/* murmur.h - what ssh writes to its stderr, on the way to a terminal. */
#pragma once

#include <sys/types.h>

#include "core/base/error.h"

struct murmur {
	int fd;       /* to become ssh's stderr */
	int lifeline; /* the sifter ends when this closes */
	pid_t sifter; /* 0 if our stderr is no terminal: `fd` is then that itself */
};

int murmur_open(struct murmur *murmur, struct error *err);
/* Returns once what was written so far has been shown. */
void murmur_done(struct murmur *murmur);

#define auto_murmur __attribute__((cleanup(murmur_done)))
