/* notify.h - notify the user through the terminal that a session needs attention. */
#pragma once

#include "tui/model/remote_hosts.h"

struct notify {
	const char *sequence; /* the start of the OSC payload, or NULL */
	bool bell;
	bool in_tmux;
	char latest[REMOTE_NAME_MAX + 1];
	int64_t latest_ms;
};

/* `setting` is the value of `ui.notify`. */
void notify_init(struct notify *notify, const char *setting);
/* Safe while a child uses the terminal. Repeats for a session within a second are dropped. */
void notify_send(struct notify *notify, const char *session, const struct attention *item);
