/* requests.h - handle a client's requests, which control.h describes. */
#pragma once

#include "sessions/keeper/peer.h"

/* A peer's `awaited_states` has a bit for each state that it waits for, and these. */
enum {
	AWAIT_ATTENTION = 1U << STATES,
	AWAIT_READS_STATE = AWAIT_ATTENTION << 1, /* the client can tell `error` from success */
	AWAIT_ANSWER = AWAIT_ATTENTION << 2,
	AWAIT_PROMPT = AWAIT_ATTENTION << 3,
};

void requests_serve(struct peer *peer, const cJSON *request);

/* Send the replies that have become due: the record has changed, or the job has read input. */
void requests_record_changed(struct keeper *keeper);
void requests_input_drained(struct job *job);
/* Replies to the peers that wait for `awaited`, with `why` if that is not NULL. */
void requests_reply(struct keeper *keeper, unsigned awaited, const cJSON *reply,
		    const struct error *why);
