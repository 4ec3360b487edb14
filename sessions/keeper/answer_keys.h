/* answer_keys.h - type the keys that answer an agent's question, or interrupt its turn. */
#pragma once

#include "sessions/keeper/peer.h"

struct answer_keys;

/* The "answer" request. */
int answer_keys_serve(struct peer *peer, const cJSON *request, struct error *err);
/* Call after each evaluation of the state. These two accept NULL. */
void answer_keys_advance(struct answer_keys *answer);
void answer_keys_free(struct answer_keys *answer);
