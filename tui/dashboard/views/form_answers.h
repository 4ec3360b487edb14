/* form_answers.h - the fields of the new-session form, what they mean, and which are remembered. */
#pragma once

#include "core/base/json.h"
#include "tui/dashboard/widgets/line_edit.h"

enum form_field {
	FORM_TASK, /* an agent's prompt, or the command */
	FORM_AGENT,
	FORM_MODEL,
	FORM_YOLO,
	FORM_BUDGET,
	FORM_NAME,
	FORM_MACHINE, /* the first choice is this one; the form adds the hosts */
	FORM_PROJECT,
	FORM_NETWORK,
	FORM_HOSTS,
	FORM_CLONE,
	FORM_GITHUB,
	FORM_PUSH,
	FORM_SSH,
	FORM_CLOUD,
	FORM_SECRET,
	FORM_FIELDS,
};

struct form_item {
	const char *label, *help;
	const char *blank;      /* what an empty text means */
	struct line_edit field; /* unless there are choices */
	struct strlist choices; /* the first is the default, and adds no option */
	size_t chosen;
	bool edited; /* so it stays when the agent changes */
};

struct form_answers {
	struct form_item items[FORM_FIELDS];
	char *here;        /* the current directory, which is the initial project */
	cJSON *remembered; /* {agent, choices: {AGENT: {OPTION: text}}} */
};

/* What the answers mean: the option values, and the equivalent command line to show. */
struct form_output {
	struct strlist options; /* FIELD=VALUE */
	struct strlist words;   /* those after "agenttop" */
};

/* Starts with the last agent, or else `agents.default`, or else the first that is installed. */
void form_answers_init(struct form_answers *answers);
void form_answers_done(struct form_answers *answers);
/* Chooses what to run, and with it that agent's last choices. 0 is a command. */
void form_answers_choose(struct form_answers *answers, size_t agent);
/* Some fields depend on whether a command or an agent is to run. */
bool form_answers_show(const struct form_answers *answers, enum form_field field);
/* After a start: stores an agent's choices for the next form. */
int form_answers_remember(const struct form_answers *answers, struct error *err);

void form_output_init(struct form_output *out, const struct form_answers *answers);
void form_output_done(struct form_output *out);

#define auto_output __attribute__((cleanup(form_output_done)))
