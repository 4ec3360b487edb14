/* budget.h - a session's budget: its amount, and whether it can be enforced. */
#pragma once

#include "core/registry/record.h"
#include "sessions/policy/request.h"

/* Dollars, with or without "$"; "none" gives 0. Anything else is a usage error. */
int budget_parse(const char *text, double *usd, struct error *err);

/* Fails, with a remedy, if a budget would not stop this session. `profile` may be NULL. */
int budget_check(const struct request *request, const cJSON *profile, struct error *err);

/*
 * For a new session. Where it cannot be enforced, a budget from an option is an error, and one from
 * the settings is dropped with a warning.
 */
int budget_resolve(struct request *request, const cJSON *profile, struct error *err);

/* What a resolved request starts with; 0 for none. */
double budget_of(const struct request *request);

enum budget_level {
	BUDGET_AMPLE, /* or there is none */
	BUDGET_LOW,   /* 80% is spent */
	BUDGET_SPENT,
};

enum budget_level budget_level(const struct usage *usage);
/* The text of the attention item for a budget that is low or spent. */
char *budget_describe(const struct record *record);
