/* agent_keys.h - the keys that answer an agent's question, interrupt it, or change its budget. */
#pragma once

#include "core/registry/record.h"
#include "tui/dashboard/term/keymap.h"

struct dashboard;
struct session_row;

/* The question that the frames have shown for the selected session. */
struct shown_question {
	char id[SESSION_ID_LEN + 1];
	int64_t question; /* 0 if there is none */
	int64_t since_ms;
	bool is_whole;    /* the pane shows all of it */
	int64_t typed_ms; /* of the last letter that was no answer */
};

/* Call after each frame, with the selected row if its question was visible, and else NULL. */
void agent_keys_note_frame(struct shown_question *shown, const struct session_row *row);
/* Call after each key. */
void agent_keys_note_key(struct shown_question *shown, int key, enum action action);

/* Whether `action` is an answer that the session takes now. */
bool agent_keys_can_answer(const struct session_row *row, enum action action);
/* Returns false for an action that is not one of these keys. */
bool agent_keys_run(struct dashboard *dash, const struct session_row *row, enum action action);
