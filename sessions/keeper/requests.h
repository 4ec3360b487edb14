/* requests.h - answer a client's requests. control.h describes them. */
#pragma once

#include "sessions/keeper/peer.h"

void requests_serve(struct peer *peer, const cJSON *request);
