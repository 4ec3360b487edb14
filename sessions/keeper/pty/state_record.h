/* state_record.h - write a program's state, question and `agent` attention item to its record. */
#pragma once

#include "core/registry/record.h"

/* It raises no item, since the budget has its own. */
#define STATE_SOURCE_BUDGET "budget"

/* Set `record`, and zero the rest. Setting STATE_NONE frees it. */
struct state_record {
	struct record *record;
	char *item;          /* the attention text for the present state, or NULL */
	int64_t question;    /* the caller's name for the record's question, or 0 */
	int64_t last_number; /* the latest that the record had */
};

/* These return whether the record changed. Another `question` gets a new number in the record. */
bool state_record_set(struct state_record *shown, enum state state, const char *source,
		      const char *message, int64_t question);
bool state_record_set_answers(struct state_record *shown, const struct strlist *answers);
