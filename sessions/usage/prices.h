/* prices.h - what models cost: the built-in table, with the user's prices.json over it. */
#pragma once

#include "sessions/usage/model_call.h"

struct prices;

/*
 * Loads `*prices` if it is NULL or the user's file has changed. If that file is invalid, this fails
 * once, and `*prices` stays as it was, or is the built-in table.
 */
int prices_refresh(struct prices **prices, struct error *err);
/* Only checks the user's file. */
int prices_check(struct error *err);
void prices_free(struct prices *prices);

struct call_price {
	double cost_usd;
	bool estimated;         /* the model has no price, so each token has the highest known */
	int64_t context_window; /* 0 if it is unknown */
};

struct call_price prices_of_call(const struct prices *prices, const struct model_call *call);
