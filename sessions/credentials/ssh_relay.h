/* ssh_relay.h - lend a session the use of the user's ssh-agent, but not its control. */
#pragma once

#include <ev.h>

/* As ssh-agent's own limit. */
#define SSH_MESSAGE_MAX ((size_t)256 << 10)
/* Further clients wait in the listener's queue. */
#define SSH_CLIENTS_MAX 64

struct ssh_relay;

/* Takes `listener` over. `agent` is the path of the agent's socket. */
struct ssh_relay *ssh_relay_new(struct ev_loop *loop, int listener, const char *agent);
void ssh_relay_free(struct ssh_relay *relay);

/* Later requests go to `agent`, also those of clients that are already connected. */
void ssh_relay_switch(struct ssh_relay *relay, const char *agent);
