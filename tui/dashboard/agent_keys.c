/*
 * agent_keys.c - answer an agent's question, interrupt it, or change its budget.
 *
 * An answer names the question that was on the screen, and the keeper types nothing at another. A
 * question counts as seen only after a person could have reacted to it.
 */
#include "tui/dashboard/agent_keys.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/base/text.h"
#include "sessions/usage/budget.h"
#include "tui/dashboard/message.h"

#define SEEN_MS 500
/* A letter so soon after another is part of a word that was meant for something else. */
#define WORD_MS 300

/* Indexes into a prompt's subjects. */
enum {
	SUBJECT_SESSION,
	SUBJECT_QUESTION,
	SUBJECT_ANSWER,
};

/* As in a record's `answers`. */
static const char *const answers[ACTIONS] = {
	[ACTION_APPROVE] = "approve", [ACTION_APPROVE_ALWAYS] = "always", [ACTION_REFUSE] = "deny",
	[ACTION_OPTION] = "option",   [ACTION_INTERRUPT] = "interrupt",
};

void agent_keys_note_frame(struct shown_question *shown, const struct session_row *row)
{
	int64_t question = row ? row->record->question : 0;

	if (question && (question != shown->question || !text_equal(shown->id, row->record->id))) {
		snprintf(shown->id, sizeof(shown->id), "%s", row->record->id);
		shown->since_ms = units_monotonic_ms();
	}
	shown->question = question;
}

void agent_keys_note_key(struct shown_question *shown, int key, enum action action)
{
	if (input_is_text(key) && !answers[action])
		shown->typed_ms = units_monotonic_ms();
}

bool agent_keys_can_answer(const struct session_row *row, enum action action)
{
	return answers[action] && !record_has_ended(row->record) && !session_row_is_stale(row) &&
	       strlist_has(&row->record->answers, answers[action]);
}

static void answer(struct dashboard *dash, const struct session_row *row, const char *choice,
		   const char *question, const char *reason)
{
	auto_free char *doing =
		xasprintf("%s %s", question ? "Answering" : "Interrupting", row->name);
	auto_free char *done = xasprintf("%s %s", question ? "Answered" : "Interrupted", row->name);
	struct operation_args args = { "answer", .choice = choice, .expected = question,
				       .text = reason && *reason ? reason : NULL };

	message_send(dash, row, (struct action_call){ args, .doing = doing, .done = done });
}

static int on_reason(struct dashboard *dash, const struct reply *reply, struct error *err)
{
	char *const *subjects = reply->subjects->items;
	const struct session_row *row = session_actions_find(dash, subjects[SUBJECT_SESSION]);

	if (row)
		answer(dash, row, "deny", subjects[SUBJECT_QUESTION], reply->text);
	return 0;
}

/* As at any prompt for a choice, another letter cancels. */
static int on_option(struct dashboard *dash, const struct reply *reply, struct error *err)
{
	char *const *subjects = reply->subjects->items;
	const struct session_row *row = session_actions_find(dash, subjects[SUBJECT_SESSION]);

	if (row && reply->key >= '1' && reply->key <= '9')
		answer(dash, row, input_name(reply->key).text, subjects[SUBJECT_QUESTION], NULL);
	return 0;
}

static int on_confirmed(struct dashboard *dash, const struct reply *reply, struct error *err)
{
	char *const *subjects = reply->subjects->items;
	const struct session_row *row = session_actions_find(dash, subjects[SUBJECT_SESSION]);

	if (row)
		answer(dash, row, subjects[SUBJECT_ANSWER], subjects[SUBJECT_QUESTION], NULL);
	return 0;
}

static void ask(struct dashboard *dash, const struct session_row *row, const char *question,
		enum action action)
{
	auto_strlist struct strlist subjects = { 0 };
	auto_buffer struct buffer text = { 0 };
	const char *asking = row->record->asking ?: "its question";
	struct prompt_options prompt = { .subjects = &subjects };

	if (action == ACTION_REFUSE) {
		buffer_printf(&text, "Deny %s (%s). Reason, if any:", row->name, asking);
		prompt.on_reply = on_reason;
	} else if (action == ACTION_OPTION) {
		buffer_printf(&text, "Answer %s (%s) with option 1 to 9", row->name, asking);
		prompt.on_reply = on_option;
		prompt.any_key = true;
	} else {
		buffer_printf(&text, "Approve %s (%s)%s?", row->name, asking,
			      action == ACTION_APPROVE ? "" : ", from now on");
		prompt.on_reply = on_confirmed;
		prompt.choices = prompt_yes;
	}
	session_actions_add_target(&subjects, row);
	strlist_add(&subjects, question);
	strlist_add(&subjects, answers[action]);
	prompt.text = text.data;
	prompt_open(dash, &prompt);
}

static void explain_no_answer(struct dashboard *dash, const struct session_row *row,
			      enum action action)
{
	const struct record *record = row->record;
	struct label type = layout_key(dash, ACTION_TYPE);

	if (record->state && !record->state_since_ms)
		dashboard_notice(
			dash, ROLE_ERROR,
			"%s runs under an older agenttop, which takes no answers · %s types "
			"into it",
			row->name, type.text);
	else if (text_equal(record->state_source, "budget") && action != ACTION_INTERRUPT)
		dashboard_notice(
			dash, ROLE_ERROR, "%s is held at its budget · %s changes that", row->name,
			keymap_label(&dash->keymap, layout_scopes(dash), ACTION_BUDGET).text);
	else if (record->state == STATE_BLOCKED ||
		 (action == ACTION_INTERRUPT && record->state == STATE_WORKING))
		dashboard_notice(dash, ROLE_ERROR, "%s has no key for '%s' here · %s types into it",
				 row->name, answers[action], type.text);
	else
		dashboard_notice(dash, ROLE_TEXT, "%s is not %s", row->name,
				 action == ACTION_INTERRUPT ? "working" : "asking anything");
}

static void answer_shown(struct dashboard *dash, const struct session_row *row, enum action action)
{
	const struct shown_question *shown = &dash->layout.shown;
	auto_free char *question = xasprintf("%" PRId64, shown->question);
	bool prompts = action == ACTION_REFUSE || action == ACTION_OPTION;
	int64_t now = units_monotonic_ms();

	if (!shown->question && !row->record->asking)
		dashboard_notice(dash, ROLE_BLOCKED,
				 "Not answered: the question of %s is not in view · %s shows it",
				 row->name, layout_key(dash, ACTION_PANE_SCREEN).text);
	else if (!shown->question || shown->question != row->record->question ||
		 !text_equal(shown->id, row->record->id) || now - shown->since_ms < SEEN_MS)
		dashboard_notice(dash, ROLE_BLOCKED,
				 "Not answered: the question of %s has only just appeared",
				 row->name);
	else if (!prompts && now - shown->typed_ms < WORD_MS)
		dashboard_notice(dash, ROLE_BLOCKED, "Not answered: that key came within a word");
	else if (prompts || (row->record->asking && !shown->is_whole))
		ask(dash, row, question, action);
	else
		answer(dash, row, answers[action], question, NULL);
}

static int on_budget(struct dashboard *dash, const struct reply *reply, struct error *err)
{
	const struct session_row *row =
		session_actions_find(dash, reply->subjects->items[SUBJECT_SESSION]);
	struct action_call call = { .args = { "budget", .text = reply->text } };
	double usd;

	if (!row || !*reply->text)
		return 0;
	if (budget_parse(reply->text, &usd, err) < 0)
		return -1;
	session_actions_start(dash, row, &call);
	return 0;
}

static void ask_budget(struct dashboard *dash, const struct session_row *row)
{
	const struct usage *usage = &row->record->usage;
	auto_strlist struct strlist subjects = { 0 };
	auto_buffer struct buffer text = { 0 };

	buffer_printf(&text, "%s has ", row->name);
	if (usage->has_cost)
		buffer_printf(&text, "used %s %s ", usage_dollars(usage->cost_usd).text,
			      usage->budget_usd > 0 ? "of" : "and has");
	else if (usage->budget_usd > 0)
		buffer_add_text(&text, "a budget of ");
	buffer_printf(&text, "%s. New budget, in dollars or none:",
		      usage->budget_usd > 0 ? usage_dollars(usage->budget_usd).text : "no budget");
	session_actions_add_target(&subjects, row);
	prompt_open(dash, &(struct prompt_options){ text.data, .subjects = &subjects,
						    .on_reply = on_budget });
}

bool agent_keys_run(struct dashboard *dash, const struct session_row *row, enum action action)
{
	if (action == ACTION_BUDGET)
		ask_budget(dash, row);
	else if (!answers[action])
		return false;
	else if (!agent_keys_can_answer(row, action))
		explain_no_answer(dash, row, action);
	else if (session_list_selection_jumped(&dash->sessions))
		dashboard_notice(dash, ROLE_BLOCKED,
				 "Not answered: the selection has only just moved to %s",
				 row->name);
	else if (action == ACTION_INTERRUPT)
		answer(dash, row, answers[action], NULL, NULL);
	else
		answer_shown(dash, row, action);
	return true;
}
