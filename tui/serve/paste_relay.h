/* paste_relay.h - carry a remote client's pictures to the agent that its command is attached to. */
#pragma once

#include <poll.h>

#include "core/ipc/frame.h"
#include "core/registry/record.h"

#define PASTE_RELAY_FDS 2

struct paste_relay {
	int announcements[2]; /* a pipe; see `paste_announce` */
	char id[SESSION_ID_LEN + 1];
	int keeper;
	bool opened; /* once only, until the client closes its side */
	struct buffer unwritten;
};

int paste_relay_init(struct paste_relay *relay, struct error *err);
void paste_relay_done(struct paste_relay *relay);

/* These two add frames for the client to `unsent`. The first takes a FRAME_PASTE_DATA. */
void paste_relay_take(struct paste_relay *relay, const struct frame *frame, struct buffer *unsent);
void paste_relay_step(struct paste_relay *relay, const struct pollfd fds[PASTE_RELAY_FDS],
		      struct buffer *unsent);
void paste_relay_watch(const struct paste_relay *relay, struct pollfd fds[PASTE_RELAY_FDS]);
