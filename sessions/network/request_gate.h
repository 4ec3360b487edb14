/* request_gate.h - make requests to model providers wait for the keeper's check of the budget. */
#pragma once

#include <ev.h>
#include <sys/queue.h>

#include "core/base/strlist.h"

/* One connection's part. Set the first three members, and zero the rest. */
struct gate_entry {
	void (*on_release)(void *owner);
	void (*on_abandon)(void *owner); /* the client closed while it was held; must leave */
	void *owner;

	LIST_ENTRY(gate_entry) siblings;
	int client;
	int64_t ticket; /* 0 unless it is waiting */
	bool is_held;   /* it is waiting, and the keeper has said to hold it */
	ev_tstamp cleared_until;
};

/* Set the first three members, and zero the rest. */
struct request_gate {
	struct ev_loop *loop;
	/* `request_gate_ticket` has changed. The decision must come from a later callback. */
	void (*on_ticket)(void *owner);
	void *owner;

	struct strlist hosts; /* the providers' rules; empty without a budget */
	LIST_HEAD(, gate_entry) waiting;
	int64_t last_ticket;
	ev_io hangups; /* an epoll descriptor, once a request has been held */
};

/* Whether `client` may send now. If not, the keeper is asked, and `on_release` follows. */
bool request_gate_admits(struct request_gate *gate, struct gate_entry *entry, int client);
/* The same for bytes that are not parsed, as a `tcp_relay_gate`. */
ssize_t request_gate_measure(struct request_gate *gate, struct gate_entry *entry, int client);
/* The server has sent something, so the client's next bytes may be another request. */
void request_gate_note_response(struct gate_entry *entry);
/* Call when its connection ends. */
void request_gate_leave(struct request_gate *gate, struct gate_entry *entry);

/* That of the newest request; 0 if none waits. */
int64_t request_gate_ticket(const struct request_gate *gate);
/* Either `holds` all requests, or releases those up to `ticket`. */
void request_gate_decide(struct request_gate *gate, int64_t ticket, bool holds);

/* Once every entry has left. */
void request_gate_done(struct request_gate *gate);
