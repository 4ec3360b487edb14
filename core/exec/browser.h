/* browser.h - open an address in the user's browser. */
#pragma once

#include <sys/types.h>

#include "core/base/strlist.h"

/* `serve` sets it for a command, to the name that its user gave to --host. */
#define HOST_VARIABLE "AGENTTOP_DEPUTY"

/* That name, if the process was started with one: its user's browser is on another machine. */
char *browser_remote_name(pid_t pid);
/* ui.browser, else $BROWSER, else xdg-open if there is a display; else NULL. */
char *browser_command(void);
/* Takes the display and $BROWSER of that process, for a child that opens an address for it. */
void browser_follow(pid_t pid);
/*
 * Starts it, and waits a moment to see whether it fails. With no browser the code is ENODEV.
 * `address` must begin with its scheme. For `writable`, see host_command.h.
 */
int browser_open(const char *address, const struct strlist *writable, struct error *err);
