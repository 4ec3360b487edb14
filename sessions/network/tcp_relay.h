/* tcp_relay.h - relay bytes both ways between two TCP sockets, without parsing them. */
#pragma once

#include <ev.h>

#include "core/base/buffer.h"

struct tcp_relay;

/* Called only from the event loop. */
struct tcp_relay_events {
	/* Optional. Bytes since the last call: `in` towards the client, `out` from it. */
	void (*on_bytes)(void *owner, size_t in, size_t out);
	/* Both directions reached EOF, or one failed. The owner must free the relay. */
	void (*on_close)(void *owner);
};

/*
 * Takes ownership of two non-blocking sockets and of the content of `preface` (optional): bytes
 * already read from the client. SIGPIPE must be ignored.
 */
struct tcp_relay *tcp_relay_new(struct ev_loop *loop, int client, int server,
				struct buffer *preface, const struct tcp_relay_events *events,
				void *owner);

/*
 * How many of the client's next bytes may pass; 0 to pause; or -1 with errno set. The relay asks
 * again once they have.
 */
typedef ssize_t tcp_relay_gate(void *owner, int client);
/* `gate` may be NULL. After a pause, call this again to go on. */
void tcp_relay_set_gate(struct tcp_relay *relay, tcp_relay_gate *gate);

/* Unless both directions reached EOF, both peers get a TCP reset rather than a false EOF. */
void tcp_relay_free(struct tcp_relay *relay);

/* Closes a socket with a TCP reset. */
void tcp_reset(int *sock);
