/* budget_hold.h - apply a session's budget to its requests to model providers. */
#pragma once

#include "sessions/keeper/peer.h"

/* Where requests wait. Each numbers its own tickets. */
enum budget_gate {
	BUDGET_GATE_GATEWAY,
	BUDGET_GATE_HOST_PORTS,
	BUDGET_GATES,
};

/* Once the record has the session's usage. */
void budget_hold_prepare(struct keeper *keeper);
void budget_hold_end(struct keeper *keeper);

/* After the cost has changed: updates the attention item. The caller saves the record. */
void budget_hold_update(struct keeper *keeper);

/* Gives each gate the providers' hosts. Call it when a gateway has started. */
void budget_hold_set_up_gates(struct keeper *keeper);
/* A gateway has ended. */
void budget_hold_forget_gateway(struct keeper *keeper);
/* `ticket` is the gate's `request_gate_ticket`. */
void budget_hold_check(struct keeper *keeper, enum budget_gate gate, int64_t ticket);

/* The attention item has the session's name. The caller saves the record. */
void budget_hold_follow_rename(struct keeper *keeper);

/* Changes the budget; 0 is none. The caller saves the record. */
void budget_hold_set(struct keeper *keeper, double usd);
