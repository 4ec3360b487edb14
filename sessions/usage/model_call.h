/* model_call.h - one call to a model, as an agent recorded it. */
#pragma once

#include "core/registry/usage.h"

/* Of a longer name, only this much counts. */
#define MODEL_NAME_MAX 200

/* What one call to a model used. It comes from files that the session can write. */
struct model_call {
	/* Counts from 1 over all runs of the session. One that is already stored is ignored. */
	int64_t number;
	int64_t time_ms;
	const char *model; /* NULL if the agent did not record it */
	/* An agent may record a call in steps. Each step is a call here, with only what it adds. */
	struct tokens tokens;
	int64_t long_cache_write; /* the part of `tokens.cache_write` that is kept for an hour */
	int64_t prompt_tokens;    /* the whole call's input and both cache counts */
	int64_t context_window;   /* 0 unless the agent records it */
	bool is_main;             /* of the main conversation, so it sets the context fill */
};
