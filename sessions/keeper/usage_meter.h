/* usage_meter.h - price a session's model calls, store them, and apply its budget. */
#pragma once

#include "sessions/keeper/peer.h"
#include "sessions/usage/model_call.h"

/* Restores the record's usage from the store, and sets a new session's budget. */
int usage_meter_prepare(struct keeper *keeper, struct error *err);
void usage_meter_end(struct keeper *keeper);

/* Updates the record's usage. The caller saves the record. */
void usage_meter_add(struct keeper *keeper, const struct model_call *calls, size_t count);

/* The keeper request "budget". */
int usage_meter_serve_budget(struct peer *peer, const cJSON *request, struct error *err);
