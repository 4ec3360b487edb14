/* allow_list.h - limit a helper process to the system calls that it needs. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* By name, since not every architecture has all of them. */
struct allowed_calls {
	const char *calls; /* separated by spaces */
	/* With a mask, they are allowed only if (argument & mask) == value. */
	unsigned argument;
	uint32_t mask, value;
};

/* Drops all capabilities for good, and makes the process non-dumpable. Sets errno. */
int allow_list_drop_privileges(void);
/* Every other call then fails with ENOSYS. Returns 0 or a negative errno, as libseccomp does. */
int allow_list_load(const struct allowed_calls *allowed, size_t count);
