/* agent_state.h - derive a record's state and `agent` attention from a terminal. */
#pragma once

#include <ev.h>

#include "sessions/terminal/state_rules.h"

struct agent_state;

/* Why a program seems to be working. */
enum evidence {
	EVIDENCE_ECHO,   /* output that may only be a reaction to a key, a resize or an attach */
	EVIDENCE_OUTPUT, /* other output, of a program whose rules cannot tell */
	EVIDENCE_RULE,   /* a rule, or the program's own report */
};

struct state_reading {
	enum state state;
	enum evidence evidence;
	bool reported; /* the program has sent a report since the last reading */
};

/* What the agent's conversation says of a turn that has ended on the screen. */
enum turn_record {
	TURN_RECORD_PENDING,
	TURN_RECORD_READ,   /* or there is nothing to wait for */
	TURN_RECORD_FAILED, /* the record's `last` is the error */
};

struct agent_events {
	/* Before each update. If it returns false, the record stays as it is. */
	bool (*on_reading)(void *owner, const struct state_reading *reading);
	void (*on_change)(void *owner);
	/* After each evaluation, whatever came of it. */
	void (*on_evaluated)(void *owner);
	/* Whether the conversation ends in a reply or an error. */
	bool (*has_replied)(void *owner);
	/* It is asked again while the answer is pending. `ended_ms` is monotonic. */
	enum turn_record (*find_turn)(void *owner, int64_t ended_ms);
};

struct agent_setup {
	struct ev_loop *loop;
	struct terminal *term;
	int pty;
	cJSON *rules;  /* owned; see state_rules.h */
	bool prompted; /* its command line has a prompt */
	bool resumed;  /* it has had turns, but none since this start */
	struct record *record;
	const struct agent_events *events;
	void *owner;
};

/* Updates `record` at once, with no event. */
struct agent_state *agent_state_new(const struct agent_setup *setup);
/* Leaves the record with no state. */
void agent_state_free(struct agent_state *agent);

/* Reads the state now. */
void agent_state_evaluate(struct agent_state *agent);

void agent_state_note_output(struct agent_state *agent);
/* The redraw that follows is not work. */
void agent_state_note_resize(struct agent_state *agent);
/* Any input. Unless it ends a line, the program may just redraw. */
void agent_state_note_input(struct agent_state *agent, const char *bytes, size_t len);
/* An Enter that was held has now reached the program. */
void agent_state_note_release(struct agent_state *agent);
/* `entered` is whether the typing ended a line. */
void agent_state_note_typing(struct agent_state *agent, bool entered);
/*
 * After `send --enter`, the state is `working` until the program has reacted, unless it is blocked.
 * A `command`, such as /clear, may begin no turn, and gets less time.
 */
void agent_state_note_submission(struct agent_state *agent, bool command);
/* A client has attached, which clears a `done` item. */
void agent_state_note_attach(struct agent_state *agent);

/* The last key completed an answer, so a dialog that follows has its first selection. */
void agent_state_note_answer(struct agent_state *agent);
/* After a submission: if an agent begins no turn, that is an `error`, and it is not ready. */
void agent_state_expect_turn(struct agent_state *agent);
/* While prompts are queued, the state stays `working` between turns. */
void agent_state_set_queued(struct agent_state *agent, bool queued);
/* Unless `why` is NULL, the state is `blocked` in place of `working` or of silence. */
void agent_state_set_hold(struct agent_state *agent, const char *why);

/*
 * 0 unless the program is blocked; else a number that differs for each question. It is read from
 * the terminal, since the record lags behind that.
 */
int64_t agent_state_question(const struct agent_state *agent);

/* Whether the program's question waits for the text in its input box to be sent. */
bool agent_state_input_has_focus(const struct agent_state *agent);
/* Whether the question is erased, and may be about to be drawn again. */
bool agent_state_is_redrawing(const struct agent_state *agent);
/* Whether the record's question is the one on the terminal. */
bool agent_state_shows_question(const struct agent_state *agent);
/* Whether a key has gone to the record's question, and the program may yet react to it. */
bool agent_state_is_answered(const struct agent_state *agent);
/* `state_rules_keys`, if the answer applies to the record's state. */
bool agent_state_keys(const struct agent_state *agent, const char *answer, int option,
		      struct strlist *keys);

/* Whether the terminal shows a turn now. The record lags behind it. */
bool agent_state_can_interrupt(const struct agent_state *agent);
/* The process group whose report gives the state, or 0. */
pid_t agent_state_reporter(const struct agent_state *agent);
/* Whether the program can take a prompt, and its last turn has been drawn and checkpointed. */
bool agent_state_is_ready(const struct agent_state *agent);
/* Whether a rule or report says that it works, or it has a prompt that it has not yet begun. */
bool agent_state_is_in_turn(const struct agent_state *agent);
/* Whether an agent that sends no reports still looks as it did before a submission. */
bool agent_state_has_ignored_enter(const struct agent_state *agent);
/* Whether it has not begun the prompt on its command line. */
bool agent_state_owes_first_prompt(const struct agent_state *agent);
/* Whether it is an agent that has not yet shown that it is ready, or begun its first prompt. */
bool agent_state_is_starting(const struct agent_state *agent);
/* May be NULL. */
const cJSON *agent_state_rules(const struct agent_state *agent);
/* Whether the program is known to be an agent: there are rules for it, or it reports. */
bool agent_state_is_agent(const struct agent_state *agent);
