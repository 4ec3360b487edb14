/* state_rules.h - decide from its terminal whether a program is working, blocked or idle. */
#pragma once

#include "core/registry/record.h"
#include "sessions/terminal/terminal.h"

/* Output this recent means `working`. */
#define STATE_ACTIVITY_MS 2000

#define STATE_SOURCE_ACTIVITY "activity"
#define STATE_SOURCE_REPORT "OSC 7501"

/* Between the lines of a message, so that two commands do not read as one. */
#define STATE_LINE_BREAK " \\n "

/* In a list of keys: a menu entry's number, text to wait for, and the option that was chosen. */
#define STATE_KEY_MENU "menu:"
#define STATE_KEY_WAIT "wait:"
#define STATE_KEY_NUMBER "{n}"

/* The members of "keys", and NULL. */
extern const char *const state_answer_names[];

/* `member` is a profile's "state": see docs/state.md. On failure `*bad_item` is the invalid value.
 */
int state_rules_check(const cJSON *member, const cJSON **bad_item, struct error *err);

/* Whether a rule of `member` gives this state. */
bool state_rules_has(const cJSON *member, enum state state);

struct state_result {
	enum state state;
	char *source;          /* which rule decided */
	char *message;         /* what it asks or says, or NULL */
	const cJSON *rule;     /* NULL for a report or for activity */
	unsigned reports;      /* the number of OSC 7501 reports received */
	unsigned work_reports; /* and how many of them said `working` */
};

void state_result_done(struct state_result *result);

#define auto_state_result __attribute__((cleanup(state_result_done)))

/* `member` has passed `state_rules_check`, or is NULL. `active` means recent output. */
struct state_result state_rules_apply(const struct terminal *term, const cJSON *member,
				      bool active);

/*
 * Whether `answer` applies to `result`, which is of the present screen. If so, `keys` gets key
 * names and STATE_KEY_WAIT steps. `option` is from 1 to 9 for the answer "option".
 */
bool state_rules_keys(const struct terminal *term, const cJSON *member,
		      const struct state_result *result, const char *answer, int option,
		      struct strlist *keys);

/* For the session list: the OSC 7501 message, else the last line with text, else NULL. */
char *state_rules_summary(const struct terminal *term);
